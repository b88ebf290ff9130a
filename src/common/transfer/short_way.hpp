#pragma once

#include "core/locator.hpp"
#include "order/queue.hpp"

namespace gpuabi {

// Most copies need no plan: bytes in a row, within memory that the stream's own context reaches.
// A vendor queues one in about 1,200 ns, so each hundred instructions here cost 1.5%.
class ShortWay {
public:
    ShortWay(ContextTable &contexts, const Allocations &allocations)
        : contexts_(contexts), allocations_(allocations) {}

    // False, with nothing queued, for every other copy and every wrong one.
    bool copy(void *target, const void *source, std::size_t bytes, const Queue &user) const {
        const Side to = sideOf(target, bytes, user);
        if (to == Side::elsewhere) [[unlikely]] {
            return false;
        }
        const Side from = sideOf(source, bytes, user);
        if (from == Side::elsewhere || (to == Side::host && from == Side::host)) [[unlikely]] {
            return false;
        }
        user.copyBytes(target, source, bytes, kindOf(to, from));
        return true;
    }

private:
    enum class Side { host, device, managed, elsewhere };

    static Side sideOf(gpuMemoryType type) {
        static_assert(gpuMemoryTypeHost == 1 && gpuMemoryTypeDevice == 2 &&
                      gpuMemoryTypeManaged == 3);
        return static_cast<Side>(type - gpuMemoryTypeHost);
    }

    static gpuMemcpyKind kindOf(Side to, Side from) {
        if (to == Side::managed || from == Side::managed) [[unlikely]] {
            return gpuMemcpyDefault;
        }
        static_assert(gpuMemcpyHostToDevice == 1 && gpuMemcpyDeviceToHost == 2 &&
                      gpuMemcpyDeviceToDevice == 3);
        return static_cast<gpuMemcpyKind>(static_cast<int>(to) + 2 * static_cast<int>(from));
    }

    static bool fits(const void *address, std::size_t bytes, const void *base, std::size_t size) {
        const std::size_t offset = wordOf(address) - wordOf(base);
        return offset < size && bytes <= size - offset;
    }

    static bool fitsPart(const void *address, std::size_t bytes, const Parts &parts) {
        const Part *part = parts.around(address);
        return part != nullptr && fits(address, bytes, part->base, part->size);
    }

    Side sideOf(const void *address, std::size_t bytes, const Queue &user) const {
        Allocation *ours = allocations_.find(address).allocation;
        if (ours == nullptr) {
            return sideOfForeign(address, bytes, user.context());
        }
        const Allocation::Shape &shape = ours->shape;
        if (ours->parts ? !fitsPart(address, bytes, *ours->parts)
                        : !fits(address, bytes, shape.base, shape.size)) [[unlikely]] {
            return Side::elsewhere;
        }
        if (shape.context != &user.context()) [[unlikely]] {
            return sideOfNeighbours(*ours, user.stream());
        }
        return sideOf(ours->type());
    }

    // Memory that this thread has not met lately is left to the planner, which asks the vendors.
    static Side sideOfForeign(const void *address, std::size_t bytes, const Context &context) {
        const ForeignMemory *memory = RecentMemory::ofThisThread().recall(address);
        if (memory == nullptr || memory->isAlias() || memory->driver != context.driver)
            [[unlikely]] {
            return Side::elsewhere;
        }
        const backend::MemoryFacts &facts = memory->facts;
        const bool reached = facts.type == gpuMemoryTypeHost || memory->mayBelongTo(context);
        return reached && fits(address, bytes, facts.base, facts.size) ? sideOf(facts.type)
                                                                       : Side::elsewhere;
    }

    // Pinned memory serves all contexts of its back end.
    [[gnu::noinline]] Side sideOfNeighbours(Allocation &allocation, StreamRef user) const {
        Context &owner = *allocation.shape.context;
        if (!allocation.isOnHost() || owner.driver != user.context->driver ||
            !contexts_.verify(owner)) {
            return Side::elsewhere;
        }
        allocation.noteUse(*user.context, user.ours);
        return Side::host;
    }

    ContextTable &contexts_;
    const Allocations &allocations_;
};

} // namespace gpuabi
