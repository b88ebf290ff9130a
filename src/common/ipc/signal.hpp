#pragma once

#include "base/shared_pages.hpp"
#include "core/guest_pin.hpp"
#include "order/queue.hpp"

namespace gpuabi {

// An event in memory that processes share, for a back end that has none of its own that works.
//
// Each record draws a ticket, which its stream posts when it gets there. Records in different
// streams can finish out of turn, so each pending one has a slot of its own.
class Signal {
public:
    Signal() : pages_(sizeof(Board)) {}
    explicit Signal(const SharedPages::Name &name) : pages_(name) {}

    SharedPages::Name name() const { return pages_.name(); }

    // Blocks while every slot is pending, as a full queue does.
    void record(const Queue &queue);
    void holdUp(const Queue &queue);
    bool isComplete() const { return isPosted(board().latest); }
    // Blocks.
    void await() const;

    // For the context's teardown.
    void unpinIn(const Context &context) { pins_[context.driver->kind].dropIfPinnedBy(context); }

private:
    using Word = std::atomic<std::uint64_t>;

    struct Slot {
        Word due;
        Word posted;
    };

    struct Board {
        Word drawn;
        Word latest;
        std::array<Slot, 1023> slots;
    };

    Board &board() const { return *reinterpret_cast<Board *>(pages_.data()); }
    Slot &slotOf(std::uint64_t ticket) const {
        return board().slots[ticket % board().slots.size()];
    }
    bool isPosted(std::uint64_t ticket) const { return slotOf(ticket).posted >= ticket; }
    std::uint64_t draw();
    std::uint64_t *aliasOf(std::uint64_t ticket, Context &context);

    SharedPages pages_;
    std::array<GuestPin, backend::kindCount> pins_;
};

} // namespace gpuabi
