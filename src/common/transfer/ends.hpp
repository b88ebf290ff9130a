#pragma once

#include "core/resource.hpp"
#include "transfer/strided.hpp"

namespace gpuabi {

// What the context that carries a copy must know of its two sides.
struct Ends {
    // Between the context's own memory and pinned memory, which lies on this side.
    static Ends overBus(const Context &context, Side hostSide, std::byte *pinned) {
        Ends ends{.host = hostSide};
        ends.allowsKernels = attempt([&] {
            ends.aliasOffset = static_cast<std::byte *>(deviceAlias(context, pinned)) - pinned;
        });
        return ends;
    }

    std::optional<Side> host = {};
    std::ptrdiff_t aliasOffset = 0; // From the host's addresses to those that kernels use.
    bool allowsKernels = true;

    auto operator<=>(const Ends &) const = default;
};

} // namespace gpuabi
