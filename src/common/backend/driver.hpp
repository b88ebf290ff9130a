#pragma once

#include "backend/contexts.hpp"
#include "backend/devices.hpp"
#include "backend/memory.hpp"
#include "backend/queues.hpp"

#include <memory>

namespace gpuabi::backend {

inline constexpr std::size_t kindCount = gpuBackendHost + 1;

// How back ends differ, so that common code never asks for a vendor's name.
struct Traits {
    // The devices are the CPU, and reach any host memory.
    bool onHost = false;
    // Each context has streams and memory of its own. If not, it stands for its whole device.
    bool separateContexts = true;
    // Over a one-way link, a copy that reads may crash.
    bool readsNeedLinkBack = false;
    // It fills managed memory wrongly, or only after making the caller wait.
    bool avoidManagedFills = false;
    // Using an event touches the stream that it was last recorded on, even if that stream has been
    // destroyed since, and ends a capture that it has begun since.
    bool eventsTouchTheirStream = false;
    // Its own exit handler can crash while work is running.
    bool exitsOnlyWhenIdle = false;
    // An upload from pageable memory of up to this size has read its source when it returns.
    std::size_t bufferedUploadBytes = 0;
    // Bounds the pitches and extents of a box that is not linear.
    std::size_t largestPitch = SIZE_MAX;
};

// A loaded back end.
struct Driver {
    gpuBackend_t kind{};
    int version = 0;
    Traits traits;
    std::shared_ptr<const void> binding; // The vendor's entry points, which the parts refer to.
    std::unique_ptr<Devices> devices;
    std::unique_ptr<Contexts> contexts;
    std::unique_ptr<Memory> memory;
    std::unique_ptr<Queues> queues;
    std::unique_ptr<Flags> flags; // Null where the library or a device lacks them.
};

} // namespace gpuabi::backend
