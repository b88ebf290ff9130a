// One kernel as it is loaded in one context. It checks each launch against the kernel's limits,
// because the vendors would refuse a bad launch in different ways, cut it short or crash on it.
#pragma once

#include "stream/stream.hpp"

namespace gpuabi {

// A module as one context has loaded it. A graph that launches its kernels keeps it alive.
struct Code {
    std::shared_ptr<const backend::Image> image;
    Resource<void *> native;
};

class Kernel {
public:
    Kernel(Context &context, std::shared_ptr<const Code> code, const backend::FoundKernel &found);

    const std::shared_ptr<const Code> &code() const { return code_; }
    void *native() const { return handle_; }
    bool knowsParameters() const { return knowsParameters_; }
    std::span<const backend::Parameter> parameters() const { return parameters_; }

    // This does nothing if the kernel's parameters are not known.
    void checkTypes(const gpuArgumentType *given) const;

    // `ifBadShape` is the error for the grid or the block, for which CUDA's two APIs differ.
    void check(const backend::Launch &launch, gpuError_t ifBadShape = gpuErrorInvalidValue) const {
        if (!allows(launch)) [[unlikely]] {
            refuse(launch, ifBadShape);
        }
    }

    void launch(const Stream &stream, const backend::Launch &launch,
                gpuError_t ifBadShape = gpuErrorInvalidValue) {
        check(launch, ifBadShape);
        if (!stream.ref().ours && !usedOnUnlistedStream_) [[unlikely]] {
            usedOnUnlistedStream_ = true;
        }
        stream.launch(handle_, launch);
    }

    // Tells whether the kernel may have work in a stream that we did not make, and so cannot list.
    bool wasUsedOnUnlistedStream() const { return usedOnUnlistedStream_; }

    int attribute(gpuFuncAttribute attribute) const;
    void setAttribute(gpuFuncAttribute attribute, int value);
    int activeBlocks(int blockSize, std::size_t sharedBytes) const;
    backend::Occupancy bestShape(std::size_t sharedBytes, int blockSizeLimit) const;

private:
    static std::size_t threadsIn(const backend::Launch &launch) {
        return std::size_t{launch.block[0]} * launch.block[1] * launch.block[2];
    }

    bool allowsDimension(const backend::Launch &launch, std::size_t axis) const {
        // Subtracting 1 makes 0 wrap around, so that it is refused too.
        return launch.grid[axis] - 1 < largestGrid_[axis] &&
               launch.block[axis] - 1 < largestBlock_[axis] &&
               std::size_t{launch.grid[axis]} * launch.block[axis] <= widestLaunch_;
    }

    // Returns how many of the kernel's arguments come before the first null address.
    std::size_t countGiven(void *const *arguments) const {
        std::size_t count = 0;
        while (count < parameters_.size() && arguments[count] != nullptr) {
            ++count;
        }
        return count;
    }

    bool hasEveryArgument(const backend::Launch &launch) const {
        return launch.arguments != nullptr ? countGiven(launch.arguments) == parameters_.size()
                                           : launch.packed.size() >= argumentBytes_;
    }

    bool allows(const backend::Launch &launch) const {
        return allowsDimension(launch, 0) && allowsDimension(launch, 1) &&
               allowsDimension(launch, 2) && threadsIn(launch) <= mostThreads_ &&
               launch.sharedBytes <= mostSharedBytes_ && hasEveryArgument(launch);
    }

    [[noreturn]] void refuse(const backend::Launch &launch, gpuError_t ifBadShape) const;
    backend::Modules &vendor() const { return *context_.driver->modules; }

    Context &context_;
    const std::shared_ptr<const Code> code_;
    void *const handle_;
    const bool knowsParameters_;
    const std::vector<backend::Parameter> parameters_;
    const std::size_t argumentBytes_;
    const std::size_t widestLaunch_;
    std::array<unsigned, 3> largestGrid_{};
    std::array<unsigned, 3> largestBlock_{};
    unsigned mostThreads_;
    std::atomic<unsigned> mostSharedBytes_;
    std::atomic<int> carveout_{-1};
    std::atomic<bool> usedOnUnlistedStream_{false};
};

} // namespace gpuabi
