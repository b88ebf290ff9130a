#pragma once

#include "program.hpp"

namespace programs {

// Makes the program's calls on threads of their own. Returns only if every answer is right.
void run(const Program &program);

} // namespace programs
