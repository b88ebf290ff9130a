// The benchmark's own kernels. NVRTC compiles them at run time, so building needs no GPU compiler.
#pragma once

#include "race.hpp"

namespace gpuabi::bench {

/// A face, an edge or a corner of a cube, as lines of doubles that are packed one after another.
struct HaloPart {
    void *target;
    const void *source;
    unsigned length;
    /// In the source, in doubles.
    unsigned elementStep;
    unsigned lineStep;
};
/// The six faces come first.
using HaloParts = std::array<HaloPart, 26>;

class Kernels {
public:
    Kernels(const Session &session, const Race &race);

    /// Why there are no kernels, if there are none.
    [[nodiscard]] const std::string &obstacle() const { return obstacle_; }

    [[nodiscard]] Contender emptyLaunch() const;
    [[nodiscard]] Contender packHalo(const HaloParts &parts, unsigned edge,
                                     const Outcome &outcome) const;
    /// A kernel in another stream takes every thread of the GPU for `seconds`, in `waves` of blocks
    /// that end by the clock. A side starts once the GPU is full. Needs the kernels.
    [[nodiscard]] Race::Setting fullGpu(double seconds, unsigned waves) const;

private:
    [[nodiscard]] void *function(const char *name) const;

    template <typename... Arguments>
    void launch(void *kernel, unsigned blocks, unsigned threads, gpuStream_t stream,
                Arguments... arguments) const {
        std::array<void *, sizeof...(Arguments)> addresses{static_cast<void *>(&arguments)...};
        race_.driver().launchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream,
                                    addresses.data(), nullptr);
    }

    const Race &race_;
    Owned<void> module_;
    std::string obstacle_;
};

} // namespace gpuabi::bench
