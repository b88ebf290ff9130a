// What the allocation nodes of graphs share with the calls for pools.
#pragma once

#include "api/boundary.hpp"

namespace gpuabi {

inline PoolHandles::Named &defaultPoolOf(const Runtime &runtime, const Device &device) {
    return runtime.poolHandles.resolve(runtime.poolHandles.defaultOf(device));
}

void checkPoolProperties(const gpuMemPoolProps &properties);
void setPoolAccess(Runtime &runtime, const PoolHandles::Named &named,
                   const gpuMemAccessDesc *descriptions, size_t count);

} // namespace gpuabi
