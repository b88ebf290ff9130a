#pragma once

#include "host/polling.hpp"
#include "host/shared_pages.hpp"

#include <atomic>

namespace gpuabi::host {

// An event in a page that processes share. Each record draws a ticket, and posts it when its stream
// gets there. Records in different streams can finish out of turn, so tickets are posted in a ring.
class SharedEvent {
public:
    SharedEvent() : pages_(sizeof(Page)) { page().alive = true; }
    explicit SharedEvent(const backend::SharedName &name) : pages_(name) {}

    backend::SharedName name() const { return pages_.name(); }

    std::uint64_t draw() { return ++page().drawn; }
    std::uint64_t latest() const { return page().drawn; }

    void post(std::uint64_t ticket) {
        std::atomic<std::uint64_t> &slot = slotOf(ticket);
        for (std::uint64_t seen = slot; seen < ticket;) {
            slot.compare_exchange_weak(seen, ticket);
        }
    }

    // Nobody waits for an event that its owner has destroyed, which zeroes the page.
    bool hasPassed(std::uint64_t ticket) const { return slotOf(ticket) >= ticket || !page().alive; }

    void await(std::uint64_t ticket) const {
        pollUntil([&] { return hasPassed(ticket); });
    }

private:
    struct Page {
        std::atomic<bool> alive;
        std::atomic<std::uint64_t> drawn;
        std::array<std::atomic<std::uint64_t>, 510> posted;
    };

    Page &page() const { return *reinterpret_cast<Page *>(pages_.data()); }

    std::atomic<std::uint64_t> &slotOf(std::uint64_t ticket) const {
        return page().posted[ticket % page().posted.size()];
    }

    SharedPages pages_;
};

} // namespace gpuabi::host
