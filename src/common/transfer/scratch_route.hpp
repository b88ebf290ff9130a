#pragma once

#include "order/lane_pool.hpp"
#include "transfer/ranges.hpp"

namespace gpuabi {

// For a vendor that may run a copy of virtual memory on a GPU that has no access to it. Such memory
// then meets only plain memory of its own context, which is copied onward as any other.
class ScratchRoute {
public:
    static constexpr const char *work =
        "on this back end, a copy between virtual memory and another context";

    ScratchRoute(const DeviceList &devices, ContextTable &contexts, const Captures &captures);

    static bool isNeeded(const Located &copy) {
        const auto &[target, source] = copy.at;
        return mayStray(target, source) || mayStray(source, target);
    }

    void copy(const Located &copy, const Queue &user,
              const std::function<void(const Located &)> &copyPlainly);

private:
    static bool mayStray(const Location &side, const Location &other) {
        return side.isMapped() && side.context->driver->traits.mappedCopiesStray &&
               !other.isPageable() && other.context != side.context;
    }

    LanePool lanes_;
};

} // namespace gpuabi
