// A kernel's body is a function of ours, into which the kernel is inlined. It runs one thread.
#pragma once

#include "cc/llvm/module.hpp"

namespace gpuabi::cc::cpu {

// A host_code::Region has the first five of these parameters.
enum class BodyParameter : unsigned { span, thread, arguments, rows, locals, site, rank, x, y, z };

inline llvm::Value *parameterOf(llvm::Value *function, BodyParameter which) {
    return llvm::GetParam(function, static_cast<unsigned>(which));
}

} // namespace gpuabi::cc::cpu
