// Turns Clang's unoptimized IR for NVPTX into code for host devices. NVPTX is the starting point
// because there a kernel's parameters are those of the source, while a CPU's calling convention
// splits and merges structures.
#pragma once

#include "cc/toolchain.hpp"
#include "support/host_code.hpp"

namespace gpuabi::cc::cpu {

// All of these need llvm::load. They fail with gpuErrorCompilationFailed and a compiler's log.

struct Options {
    int optimization = 3;
    bool keepsDebugInfo = false;
    bool needsAvx2 = host_code::hasAvx2();
};

// Writes bitcode for any 64-bit CPU, which Clang builds with host_code::backEndFlags.
void retargetInto(const std::string &output, std::string_view bitcode, const Options &options);

// Writes the shared object for this machine to `output`, and its bitcode beside it.
void compile(const Toolchain &toolchain, std::string_view bitcode, const Options &options,
             const std::string &output);

// Says whether device code may leave this symbol undefined.
bool supplies(const std::string &name);

} // namespace gpuabi::cc::cpu
