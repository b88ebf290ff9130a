#pragma once

#include "hip/api.hpp"

namespace gpuabi::hip {

// Nodes that HIP does not capture by itself, appended to a stream that is capturing.
void captureHostFunction(const Api &api, Stream stream, gpuHostFn_t function, void *data);
void captureNothing(const Api &api, Stream stream);

// Makes the capturing stream follow every branch that it does not yet. False if there is none.
bool joinLooseBranches(const Api &api, Stream stream);

} // namespace gpuabi::hip
