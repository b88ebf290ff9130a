// Makes copies whose two sides one context can reach. It chooses between our blit kernels, which
// suit many short rows, and the vendor's DMA engines, which suit long ones.
#pragma once

#include "copy/blit/blit_loader.hpp"
#include "copy/direct/dma_copies.hpp"

namespace gpuabi {

// Gives the offset from the host's address of pinned memory to the address at which the context's
// kernels see it, or nothing if they cannot see it.
std::optional<std::ptrdiff_t> aliasOffsetOf(const Context &context, std::byte *pinned);

class DirectCopier {
public:
    DirectCopier(ContextTable &contexts, const StreamTable &streams, const Captures &captures,
                 HelperPool &helpers, bool useKernels)
        : captures_(captures), useKernels_(useKernels), loader_(contexts, useKernels),
          dma_(streams, captures, helpers) {}

    // No side may be pageable, and at most one may be in host memory.
    void copy(CopySpan copies, const CopyRoute &route, const Stream &stream);

    // Says whether the vendor's one call for so many rows is as quick as any kernel launch.
    static bool isSmallPlane(std::size_t width, std::size_t rows) {
        return rows <= 2048 && width <= (std::size_t{256} << 10) / rows;
    }

    static bool hasEvenPitches(const StridedCopy &pitched, const backend::Traits &traits) {
        const std::size_t bits = pitched.pitch(targetSide) | pitched.pitch(sourceSide);
        return (bits & (traits.pitchAlignment - 1)) == 0;
    }

    // Says whether a kernel would be chosen for any of the copies, if the context has kernels.
    static bool wantsKernels(CopySpan copies, const CopyRoute &route, const Context &executor);

    // Says whether copies of any shape are cheap in the context. The first call may block, since it
    // loads the kernels.
    bool hasKernels(Context &context) {
        return context.driver->traits.onHost ? useKernels_ : loader_.kernelsIn(context) != nullptr;
    }

private:
    bool copyByKernel(CopySpan copies, const CopyRoute &route, const Stream &stream);

    const Captures &captures_;
    const bool useKernels_;
    BlitLoader loader_;
    DmaCopies dma_;
};

} // namespace gpuabi
