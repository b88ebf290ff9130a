// Copies and fills pageable memory with blit kernels and no staging, on GPUs that reach it as they
// do their own memory: GH200 and MI300A. Other devices leave work within host memory to the CPU.
#pragma once

#include "copy/direct/direct_copier.hpp"
#include "sync/cross_context_sync.hpp"

namespace gpuabi {

// No stream that comes here is capturing. Each call has finished with the memory when it returns.
class InPlaceCopies {
public:
    InPlaceCopies(const DeviceList &devices, CrossContextSync &crossSync, DirectCopier &copier)
        : crossSync_(crossSync), copier_(copier),
          reach_(static_cast<std::size_t>(devices.count())) {}

    bool serves(const Device &device);

    // Copies between the device's memory and the host's. It copies nothing and returns false where
    // the vendor's engines are faster, or there are no kernels.
    bool copy(CopySpan copies, const CopyRoute &route, Context &device, const Stream &stream);

    // In these two the CPU does the work if the stream's device cannot, or if there is too little
    // to be worth a launch.
    void copyWithinHost(CopySpan copies, const CopyRoute &route, const Stream &stream);
    void fill(const StridedCopy &shape, FillValue value, const Stream &stream);

private:
    enum class Answer : char { unknown, no, yes };

    void launchAndWait(CopySpan copies, Context &device, const Stream &stream);

    CrossContextSync &crossSync_;
    DirectCopier &copier_;
    std::vector<std::atomic<Answer>> reach_; // By device.
};

} // namespace gpuabi
