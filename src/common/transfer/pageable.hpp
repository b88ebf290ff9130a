#pragma once

#include "base/settings.hpp"
#include "order/crossings.hpp"
#include "transfer/mover.hpp"

namespace gpuabi {

// Copies between a device and memory that it cannot reach.
class PageableCopies {
public:
    PageableCopies(const DeviceList &devices, ContextTable &contexts, Crossings &crossings,
                   Mover &mover, const Settings &settings);

    // The user's stream is not capturing, and may be of any context. The copy is ordered in it, and
    // the pageable side is done with on return.
    void copy(Cargo cargo, Side hostSide, Context &device, const Queue &user);

private:
    Crossings &crossings_;
    Mover &mover_;
};

} // namespace gpuabi
