// A kernel's body is a function of ours, into which the kernel is inlined. It runs one thread.
#pragma once

#include "cc/llvm/builder.hpp"

namespace gpuabi::cc::cpu {

// A host_code::Region has the first five of these parameters.
enum class BodyParameter : unsigned { span, thread, arguments, rows, locals, site, rank, x, y, z };

inline llvm::Value *parameterOf(llvm::Value *function, BodyParameter which) {
    return llvm::GetParam(function, static_cast<unsigned>(which));
}

// Loads an element of an array of 32-bit words that lies at an offset in a Span or a Thread.
inline llvm::Value *wordAt(llvm::Builder &builder, llvm::Value *base, std::size_t offset,
                           std::size_t index = 0) {
    return builder.load(builder.integer(),
                        builder.offset(base, offset + index * sizeof(std::uint32_t)));
}

} // namespace gpuabi::cc::cpu
