#pragma once

#include "order/lane_pool.hpp"

namespace gpuabi {

// Copies between two contexts through pinned host memory. The source downloads into a ring of
// slots while the target uploads from it, which keeps both directions of the bus busy. All of it
// is queued before the call returns: a thread of ours that fed it later would deadlock with a
// free in the program.
class Staging {
public:
    Staging(const DeviceList &devices, ContextTable &contexts, const Captures &captures);

    void copy(const backend::Box &box, Context &target, Context &source, const Queue &user);

private:
    LanePool lanes_;
};

} // namespace gpuabi
