#include "transfer/batch.hpp"

namespace gpuabi {
namespace {

// Tells in a few nanoseconds that one side of a copy is like that of the copy before, so that the
// two go the same way: it is in the same allocation, or in other device memory of the same context.
class Likeness {
public:
    Likeness() = default;

    Likeness(const Location &location, const void *given)
        : memory_(location.base, location.address == given ? location.size : 0),
          context_(location.allocation && isPlain(*location.allocation) ? location.context
                                                                        : nullptr) {}

    bool holdsFor(const void *address, std::size_t bytes, const Allocations &allocations,
                  const Queue &user) {
        if (contains(memory_, address, bytes)) {
            return true;
        }
        Allocation *allocation = context_ ? allocations.find(address).allocation : nullptr;
        if (allocation == nullptr || allocation->shape.context != context_ ||
            !isPlain(*allocation)) {
            return false;
        }
        allocation->noteUse(user.context(), user.stream().ours);
        memory_ = allocation->memoryAround(address);
        return contains(memory_, address, bytes);
    }

private:
    static bool isPlain(const Allocation &allocation) {
        return allocation.shape.kind == Allocation::Kind::device && !allocation.shape.imported;
    }

    std::span<std::byte> memory_;
    const Context *context_ = nullptr;
};

} // namespace

Manifest manifestOf(const Batch &batch, Planner &planner, const Allocations &allocations,
                    const Queue &user) {
    constexpr std::size_t mostReserved = std::size_t{1} << 20;
    Manifest manifest;
    Load *load = nullptr; // Of the copy before.
    std::array<Likeness, 2> like;
    std::size_t index = 0;
    try {
        for (; index < batch.count; ++index) {
            void *target = batch.targets[index];
            const void *source = batch.sources[index];
            const Line line = lineOf(target, source, batch.bytes[index]);
            if (line.bytes == 0) {
                continue;
            }
            if (load && like[targetSide].holdsFor(target, line.bytes, allocations, user) &&
                like[sourceSide].holdsFor(source, line.bytes, allocations, user)) [[likely]] {
                load->lines.push_back(line);
                continue;
            }
            Located located = planner.ranges().locate(Strided(line), &user.context());
            load = planner.add(manifest, located, user);
            like = {Likeness(located.at[targetSide], target),
                    Likeness(located.at[sourceSide], source)};
            if (load && index == 0) {
                load->lines.reserve(std::min(batch.count, mostReserved));
            }
        }
    } catch (const Error &error) {
        fail(error.code(), "in copy ", index, ", ", error.what());
    }
    return manifest;
}

} // namespace gpuabi
