#include "ipc/signal.hpp"

#include "base/polling.hpp"
#include "base/scope_exit.hpp"

namespace gpuabi {

std::uint64_t *Signal::aliasOf(std::uint64_t ticket, Context &context) {
    pins_[context.driver->kind].ensure(context, pages_.data(), pages_.size(), 0);
    return static_cast<std::uint64_t *>(deviceAlias(context, &slotOf(ticket)));
}

void Signal::record(const Queue &queue) {
    queue.refuseCapture("the record of an event that processes share");
    const std::uint64_t ticket = ++page().drawn;
    ScopeExit giveUp([&] { slotOf(ticket) = ticket; });
    queue.writeFlag(aliasOf(ticket, queue.context()), ticket);
    giveUp.dismiss();
}

void Signal::holdUp(const Queue &queue) {
    queue.refuseCapture("a wait for an event that processes share");
    const std::uint64_t ticket = page().drawn;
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
    pollUntil([this, ticket = page().drawn.load()] { return isPosted(ticket); });
}

} // namespace gpuabi
