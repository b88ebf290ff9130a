#pragma once

#include "backend/modules.hpp"

#include <string_view>

namespace gpuabi::backend {

struct SourceFile {
    const char *name;
    std::string_view text;
};

// Builds CUDA/HIP C++ at run time. It needs no context.
class Compiler {
public:
    virtual ~Compiler() = default;

    // Blocks. Fails with the compiler's log, or with gpuErrorNotSupported if there is no compiler,
    // or none that can be trusted with the device's architecture.
    virtual Image compile(int ordinal, const SourceFile &source,
                          std::span<const SourceFile> headers) = 0;
};

} // namespace gpuabi::backend
