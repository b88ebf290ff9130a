// Prints for a kernel on a host device.
#pragma once

#include "support/host_code.hpp"

namespace gpuabi::host {

// This is CUDA's vprintf, whose arguments lie in one buffer, each at its own alignment. It returns
// how many there were.
int printForKernel(const host_code::Thread *thread, const char *format,
                   const std::byte *arguments) noexcept;

void reportAssertion(const host_code::Thread *thread, const char *text, const char *file,
                     unsigned line, const char *function) noexcept;

} // namespace gpuabi::host
