#pragma once

#include "base/shared_pages.hpp"
#include "core/guest_pin.hpp"
#include "order/queue.hpp"

namespace gpuabi {

// An event in a page that processes share, for a back end that has none of its own that works.
//
// Each record draws a ticket, which its stream posts when it gets there. Records in different
// streams can finish out of turn, so the tickets are posted in a ring.
class Signal {
public:
    Signal() : pages_(sizeof(Page)) {}
    explicit Signal(const SharedPages::Name &name) : pages_(name) {}

    SharedPages::Name name() const { return pages_.name(); }

    void record(const Queue &queue);
    void holdUp(const Queue &queue);
    bool isComplete() const { return isPosted(page().drawn); }
    // Blocks.
    void await() const;

    // For the context's teardown.
    void unpinIn(const Context &context) { pins_[context.driver->kind].dropIfPinnedBy(context); }

private:
    struct Page {
        std::atomic<std::uint64_t> drawn;
        std::array<std::atomic<std::uint64_t>, 511> posted;
    };

    Page &page() const { return *reinterpret_cast<Page *>(pages_.data()); }
    std::atomic<std::uint64_t> &slotOf(std::uint64_t ticket) const {
        return page().posted[ticket % page().posted.size()];
    }
    bool isPosted(std::uint64_t ticket) const { return slotOf(ticket) >= ticket; }
    std::uint64_t *aliasOf(std::uint64_t ticket, Context &context);

    SharedPages pages_;
    std::array<GuestPin, backend::kindCount> pins_;
};

} // namespace gpuabi
