// What the allocation nodes of graphs share with the calls for pools.
#pragma once

#include "api/boundary.hpp"

namespace gpuabi {

inline PoolHandles::Named &defaultPoolOf(const Runtime &runtime, const Device &device) {
    return runtime.poolHandles.resolve(runtime.poolHandles.defaultOf(device));
}

void checkPoolProperties(const gpuMemPoolProps &properties);
void setPoolAccess(Runtime &runtime, const PoolHandles::Named &named,
                   std::span<const gpuMemAccessDesc> changes);
std::span<const gpuMemAccessDesc> descriptionsAt(const gpuMemAccessDesc *first, size_t count);

} // namespace gpuabi
