#include "transfer/batch.hpp"

#include "base/per_thread.hpp"

namespace gpuabi {
namespace {

// Other libraries' device memory that this thread's batches have met, by the address that they
// named. Batches tend to come again, and confirming by an id costs a third of asking anew.
class Acquaintances {
public:
    void remember(const Location &location) {
        Bucket &bucket = bucketOf(location.address);
        bucket.second = bucket.first;
        bucket.first = {{location.base, location.size},
                        location.context->native.id,
                        location.identity().vendors};
    }

    // Empty unless the address lies in one that still exists, in this context.
    std::span<std::byte> recall(const void *address, const Context &context) {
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
        std::span<std::byte> memory;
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

// Tells in a few nanoseconds that one side of a copy is like that of the copy before, so that the
// two go the same way: it is in the same allocation, or in other plain memory of the same context.
class Likeness {
public:
    Likeness(const Allocations &allocations, const Queue &user)
        : allocations_(allocations), user_(user) {}

    void becomeThatOf(const Location &location, const void *given) {
        const bool isPlain = location.type == gpuMemoryTypeDevice && location.followsGrant;
        memory_ = {location.base, location.address == given ? location.size : 0};
        context_ = isPlain ? location.context : nullptr;
        if (isPlain && location.allocation == nullptr && isNew_) {
            PerThread<Acquaintances>::get().remember(location);
        }
    }

    // `soon` is an address that will be asked about a few copies later.
    bool holdsFor(const void *address, std::size_t bytes, const void *soon) {
        isNew_ = !contains(memory_, address, bytes) && !movesTo(address, bytes, soon);
        return !isNew_;
    }

private:
    bool movesTo(const void *address, std::size_t bytes, const void *soon) {
        if (context_ == nullptr) {
            return false;
        }
        if (Allocation *allocation = allocations_.find(address).allocation) {
            __builtin_prefetch(allocations_.find(soon).allocation);
            const Allocation::Shape &shape = allocation->shape;
            if (shape.context != context_ || shape.kind != Allocation::Kind::device ||
                shape.imported) {
                return false;
            }
            allocation->noteUse(user_.context(), user_.stream().ours);
            memory_ = allocation->memoryAround(address);
        } else if (Acquaintances *acquaintances = PerThread<Acquaintances>::find()) {
            memory_ = acquaintances->recall(address, *context_);
        }
        return contains(memory_, address, bytes);
    }

    const Allocations &allocations_;
    const Queue &user_;
    std::span<std::byte> memory_;
    const Context *context_ = nullptr;
    bool isNew_ = true;
};

} // namespace

Manifest manifestOf(const Batch &batch, Planner &planner, const Allocations &allocations,
                    const Queue &user) {
    constexpr std::size_t mostReserved = std::size_t{1} << 20;
    constexpr std::size_t lookAhead = 8;
    const auto [targets, sources, sizes, count] = batch;
    Manifest manifest;
    Load *load = nullptr; // Of the copy before.
    Likeness targetsLike(allocations, user);
    Likeness sourcesLike(allocations, user);
    std::size_t index = 0;
    try {
        for (; index < count; ++index) {
            const std::size_t bytes = sizes[index];
            if (bytes == 0) {
                continue;
            }
            void *target = targets[index];
            const void *source = sources[index];
            const std::size_t soon = std::min(index + lookAhead, count - 1);
            const bool targetIsAlike = targetsLike.holdsFor(target, bytes, targets[soon]);
            const bool sourceIsAlike = sourcesLike.holdsFor(source, bytes, sources[soon]);
            if (targetIsAlike && sourceIsAlike && load != nullptr) [[likely]] {
                load->lines.emplace_back() = lineOf(target, source, bytes);
                continue;
            }
            Located located =
                planner.ranges().locate(Strided(lineOf(target, source, bytes)), &user.context());
            load = planner.add(manifest, located, user);
            targetsLike.becomeThatOf(located.at[targetSide], target);
            sourcesLike.becomeThatOf(located.at[sourceSide], source);
            if (load != nullptr && manifest.loads.size() == 1) {
                load->lines.reserve(std::min(count, mostReserved));
            }
        }
    } catch (const Error &error) {
        fail(error.code(), "in copy ", index, ", ", error.what());
    }
    return manifest;
}

} // namespace gpuabi
