#pragma once

#include "core/events.hpp"
#include "ipc/ledger.hpp"
#include "ipc/signal.hpp"

#include <list>

namespace gpuabi {

// Events that this process shares, or has opened. Where the vendor cannot share one, an ordinary
// event gives the handle and a Signal does the work.
class SharedEvents {
public:
    SharedEvents(const DeviceList &devices, ContextTable &contexts, CurrentContext &current,
                 Events &events, Ledger &ledger);

    // The flags include gpuEventInterprocess.
    gpuEvent_t create(Context &context, unsigned flags);
    void share(gpuEvent_t event, HandleBytes handle);
    gpuEvent_t open(HandleBytes handle);

    // Null for nearly every event.
    Signal *signalOf(gpuEvent_t event) const { return any_ ? findSignal(event) : nullptr; }

private:
    Signal *findSignal(gpuEvent_t event) const;
    std::shared_ptr<Signal> spareSignal();
    std::shared_ptr<Signal> signalNamed(const SharedPages::Name &name);
    gpuEvent_t addWith(std::shared_ptr<Signal> signal, Context &context, bool shareable);
    Context &contextFor(const Offer &offer);

    const DeviceList &devices_;
    ContextTable &contexts_;
    CurrentContext &current_;
    Events &events_;
    Ledger &ledger_;

    // A signal is used again and never freed, since a stream of any process may still wait on it.
    std::atomic<bool> any_{false};
    std::mutex mutex_;
    std::list<std::shared_ptr<Signal>> own_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<Signal>> opened_;
};

} // namespace gpuabi
