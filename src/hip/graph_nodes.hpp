#pragma once

#include "hip/api.hpp"

namespace gpuabi::hip {

// Appends an empty node to what the stream has captured.
void captureNothing(const Api &api, Stream stream);

// Makes the capturing stream follow every branch that it does not yet. False if there is none.
bool joinLooseBranches(const Api &api, Stream stream);

} // namespace gpuabi::hip
