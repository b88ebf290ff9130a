#include "ipc/shared_events.hpp"

namespace gpuabi {

void SharedEvents::share(gpuEvent_t event, HandleBytes handle) {
    const Context &context = *events_.resolveVerified(event).context;
    const std::shared_ptr<MadeEvent> made = events_.ownerOf(event);
    if (!made || !made->shareable) {
        fail(gpuErrorInvalidResourceHandle, "this process did not create the event for sharing. "
                                            "Use gpuEventInterprocess | gpuEventDisableTiming.");
    }
    Offer offer = ledger_.offer(Offer::Kind::event, *context.device, &made->ticket);
    offer.home = wordOf(event);
    const auto entered = context.enter();
    const auto spared = context.spareCaptures();
    offer.name = context.driver->sharing->shareEvent(event);
    seal(offer, handle);
}

gpuEvent_t SharedEvents::open(HandleBytes handle) {
    const Offer offer = unseal(handle, Offer::Kind::event);
    contexts_.verifyAll();
    ledger_.checkFresh(offer);
    // The vendors refuse a process its own handles.
    if (ledger_.isOwn(offer)) {
        auto *event = reinterpret_cast<gpuEvent_t>(offer.home);
        events_.borrow(event, *events_.resolve(event).context->device);
        return event;
    }
    return events_.open(contextFor(offer), offer.name);
}

Context &SharedEvents::contextFor(const Offer &offer) {
    if (current_.device().driver.kind == offer.backend) {
        return current_.implicit();
    }
    Device *owner = deviceOf(offer, devices_);
    if (owner == nullptr) {
        failNoDeviceFor(offer);
    }
    return contexts_.primary(*owner);
}

} // namespace gpuabi
