// The record of misuse. A process that ends with violations that no test has taken fails.
#pragma once

#include <cstddef>

namespace rig {

[[gnu::format(printf, 1, 2)]] void violation(const char *format, ...);

// Returns the number of violations since the last call, and forgives them.
std::size_t takeViolations();

} // namespace rig
