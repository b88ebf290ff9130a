#include "ipc/signal.hpp"

#include "base/polling.hpp"
#include "base/scope_exit.hpp"

namespace gpuabi {

std::uint64_t *Signal::aliasOf(std::uint64_t ticket, Context &context) {
    pins_[context.driver->kind].ensure(context, pages_.data(), pages_.size(), 0);
    return static_cast<std::uint64_t *>(deviceAlias(context, &slotOf(ticket).posted));
}

std::uint64_t Signal::draw() {
    std::uint64_t ticket = 0;
    pollUntil([&] {
        ticket = ++board().drawn;
        Slot &slot = slotOf(ticket);
        std::uint64_t last = slot.posted;
        return last < ticket && slot.due.compare_exchange_strong(last, ticket);
    });
    return ticket;
}

void Signal::record(const Queue &queue) {
    queue.refuseCapture("the record of an event that processes share");
    const std::uint64_t ticket = draw();
    ScopeExit giveUp([&] { slotOf(ticket).posted = ticket; });
    queue.writeFlag(aliasOf(ticket, queue.context()), ticket);
    giveUp.dismiss();
    board().latest = ticket;
}

void Signal::holdUp(const Queue &queue) {
    queue.refuseCapture("a wait for an event that processes share");
    const std::uint64_t ticket = board().latest;
    if (isPosted(ticket)) {
        return;
    }
    if (queue.context().driver->flags) {
        queue.awaitFlag(aliasOf(ticket, queue.context()), ticket);
    } else {
        await();
    }
}

void Signal::await() const {
    pollUntil([this, ticket = board().latest.load()] { return isPosted(ticket); });
}

} // namespace gpuabi
