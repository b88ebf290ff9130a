#pragma once

#include "model.hpp"

namespace programs {

// A correctly ordered program, which depends on nothing but the arguments. It frees all that it
// allocates, and disables all that it enables.
Program generate(std::uint64_t seed, const Links &links);

} // namespace programs
