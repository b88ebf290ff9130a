#include "transfer/batch.hpp"

#include "base/per_thread.hpp"

namespace gpuabi {
namespace {

using Memory = std::span<std::byte>;

// Other libraries' device memory that this thread's batches have met, by the address that they
// named. Batches tend to come again, and confirming by an id is cheaper than asking anew.
class Acquaintances {
public:
    void remember(const Location &location) {
        Bucket &bucket = bucketOf(location.address);
        if (bucket.first.memory.data() != location.base) {
            bucket.second = bucket.first;
        }
        bucket.first = {{location.base, location.size},
                        location.context->native.id,
                        location.identity().vendors};
    }

    // Empty unless the address lies in one that still exists, in this context.
    Memory recall(const void *address, const Context &context) {
        Bucket &bucket = bucketOf(address);
        for (const Entry *entry : {&bucket.first, &bucket.second}) {
            if (contains(entry->memory, address, 1) && entry->context == context.native.id &&
                entry->id != 0 && context.driver->memory->identify(address) == entry->id) {
                return entry->memory;
            }
        }
        return {};
    }

private:
    struct Entry {
        Memory memory;
        backend::ContextId context;
        backend::AllocationId id;
    };
    using Bucket = std::pair<Entry, Entry>;
    static constexpr int bucketBits = 12; // 256 KiB.

    Bucket &bucketOf(const void *address) {
        return buckets_[wordOf(address) * goldenRatio >> (64 - bucketBits)];
    }

    std::array<Bucket, std::size_t{1} << bucketBits> buckets_{};
};

// Finds how far one side of a batch stays like that of a copy which the planner has seen, so that
// it goes the same way: in the same allocation, or in other plain memory of the same context. That
// takes a few nanoseconds a copy, as long as the loop stores nothing.
class Likeness {
public:
    Likeness(const Location &model, const void *given, const Allocations &allocations,
             const Queue &user)
        : allocations_(allocations), user_(user),
          first_(model.base, model.address == given ? model.size : 0),
          context_(model.type == gpuMemoryTypeDevice && model.followsGrant ? model.context
                                                                           : nullptr) {
        if (context_ != nullptr && model.allocation == nullptr) {
            PerThread<Acquaintances>::get().remember(model);
        }
    }

    [[gnu::noinline]] std::size_t endOfRun(const void *const *addresses, const std::size_t *sizes,
                                           std::size_t index, std::size_t count) {
        for (Memory memory = first_; index < count; ++index) {
            const void *address = addresses[index];
            const std::size_t bytes = sizes[index];
            if (!contains(memory, address, bytes) && bytes > 0) {
                memory = likeMemoryAt(address);
                if (!contains(memory, address, bytes)) {
                    break;
                }
            }
        }
        return index;
    }

private:
    Memory likeMemoryAt(const void *address) {
        if (context_ == nullptr) {
            return {};
        }
        Allocation *allocation = allocations_.find(address).allocation;
        if (allocation == nullptr) {
            return foreignMemoryAt(address);
        }
        const Allocation::Shape &shape = allocation->shape;
        if (shape.context != context_ || shape.kind != Allocation::Kind::device || shape.imported) {
            return {};
        }
        allocation->noteUse(user_.context(), user_.stream().ours);
        return allocation->memoryAround(address);
    }

    // Other libraries' pools cut many small arrays out of a few large pages.
    [[gnu::noinline]] Memory foreignMemoryAt(const void *address) {
        constexpr int largePageBits = 21;
        Memory &confirmed = confirmed_[(wordOf(address) >> largePageBits) % confirmed_.size()];
        if (Acquaintances *known = PerThread<Acquaintances>::find();
            known != nullptr && !contains(confirmed, address, 1)) {
            confirmed = known->recall(address, *context_);
        }
        return confirmed;
    }

    const Allocations &allocations_;
    const Queue &user_;
    const Memory first_;
    const Context *const context_;
    std::array<Memory, 16> confirmed_{};
};

void append(std::vector<Line> &lines, const Batch &batch, std::size_t first, std::size_t end) {
    const auto [targets, sources, sizes, count] = batch;
    const std::size_t before = lines.size();
    lines.resize(before + end - first);
    Line *next = lines.data() + before;
    for (std::size_t index = first; index < end; ++index) {
        if (sizes[index] > 0) {
            *next++ = lineOf(targets[index], sources[index], sizes[index]);
        }
    }
    lines.resize(next - lines.data());
}

} // namespace

Manifest manifestOf(const Batch &batch, Planner &planner, const Allocations &allocations,
                    const Queue &user) {
    const std::array<const void *const *, 2> addresses{batch.targets, batch.sources};
    Manifest manifest;
    std::array<std::size_t, 2> alikeUntil{};
    for (std::size_t index = 0; index < batch.count;) {
        const std::size_t model = index++;
        const Line line = lineOf(batch.targets[model], batch.sources[model], batch.bytes[model]);
        if (line.bytes == 0) {
            continue;
        }
        try {
            Located located = planner.ranges().locate(Strided(line), &user.context());
            Load *load = planner.add(manifest, located, user);
            if (load == nullptr) {
                continue;
            }
            for (const Side side : bothSides) {
                if (alikeUntil[side] <= model) {
                    alikeUntil[side] =
                        Likeness(located.at[side], line.address[side], allocations, user)
                            .endOfRun(addresses[side], batch.bytes, index, batch.count);
                }
            }
            index = std::ranges::min(alikeUntil);
            append(load->lines, batch, model + 1, index);
        } catch (const Error &error) {
            fail(error.code(), "in copy ", model, ", ", error.what());
        }
    }
    return manifest;
}

} // namespace gpuabi
