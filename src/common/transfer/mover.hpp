#pragma once

#include "transfer/kernel_copies.hpp"
#include "transfer/vendor_copies.hpp"

namespace gpuabi {

// Moves cargo within one context's reach: by kernel where that is faster, and else by the vendor.
class Mover {
public:
    Mover(const DeviceList &devices, ContextTable &contexts, const Captures &captures,
          bool useKernels)
        : kernels_(devices, contexts, captures, useKernels), vendor_(devices, contexts, captures) {}

    // No side is pageable, and at most one is on the host.
    void move(Cargo cargo, const Ends &ends, const Queue &queue);

    // Whether any shape is cheap there. The first call for a context may block.
    bool hasKernels(Context &context) { return kernels_.areIn(context); }

    KernelCopies &kernels() { return kernels_; }

private:
    KernelCopies kernels_;
    VendorCopies vendor_;
};

} // namespace gpuabi
