#pragma once

#include "core/events.hpp"
#include "ipc/ledger.hpp"

namespace gpuabi {

// Events that this process shares, or has opened.
class SharedEvents {
public:
    SharedEvents(const DeviceList &devices, ContextTable &contexts, CurrentContext &current,
                 Events &events, Ledger &ledger)
        : devices_(devices), contexts_(contexts), current_(current), events_(events),
          ledger_(ledger) {}

    void share(gpuEvent_t event, HandleBytes handle);
    gpuEvent_t open(HandleBytes handle);

private:
    Context &contextFor(const Offer &offer);

    const DeviceList &devices_;
    ContextTable &contexts_;
    CurrentContext &current_;
    Events &events_;
    Ledger &ledger_;
};

} // namespace gpuabi
