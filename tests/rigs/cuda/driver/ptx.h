// Reads what a launch needs from PTX. The instructions are never looked at.
#pragma once

#include "launch.h"

#include <string_view>
#include <vector>

namespace rig::cuda {

// Fails the call if the text is no PTX, or if a kernel's parameters cannot be understood.
std::vector<Kernel> kernelsIn(std::string_view ptx);

} // namespace rig::cuda
