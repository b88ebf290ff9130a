#pragma once

#include "core/locator.hpp"
#include "order/lane_pool.hpp"

namespace gpuabi {

// For a vendor that may run a copy of virtual memory on a GPU that has no access to it. Such memory
// then meets only plain memory of its own context, which is copied onward as any other.
class ScratchRoute {
public:
    using Copy =
        std::function<void(const backend::Box &, const Location &target, const Location &source)>;

    ScratchRoute(const DeviceList &devices, ContextTable &contexts, const Captures &captures);

    static bool isNeeded(const Location &target, const Location &source) {
        return mayStray(target, source) || mayStray(source, target);
    }

    void copy(const backend::Box &box, const Location &target, const Location &source,
              const Queue &user, const Copy &copyPlainly);

private:
    static bool mayStray(const Location &side, const Location &other) {
        return side.isMapped() && side.context->driver->traits.mappedCopiesStray &&
               !other.isPageable() && other.context != side.context;
    }

    LanePool lanes_;
};

} // namespace gpuabi
