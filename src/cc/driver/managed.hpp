// Makes __managed__ variables into pointers, which the library sets to managed memory. Clang does
// that itself only in the passes that it takes for HIP.
#pragma once

#include "cc/driver/installation.hpp"
#include "cc/llvm/module.hpp"

namespace gpuabi::cc {

// For NVPTX, where the prelude has put them in a section of their own. Static ones become external,
// with the unit's suffix if there is a unit. For AMD it only drops the initial values.
void lowerManagedVariables(const llvm::Module &module, const std::string &unit,
                           const Installation &installation);

// For the host, where each use must first see to it that the memory is allocated.
void allocateManagedVariablesOnUse(const llvm::Module &module);

} // namespace gpuabi::cc
