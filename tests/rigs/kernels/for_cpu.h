// What a kernel's source needs in order to compile as its twin. Shared memory, barriers and atomics
// are left undefined, since a twin's threads run one after another.
#pragma once

#include "twins.h"

#define __global__ // NOLINT(bugprone-reserved-identifier): the vendors chose the name
#define gridDim rig::twin::blocks()
#define blockDim rig::twin::threads()
#define blockIdx rig::twin::block()
#define threadIdx rig::twin::thread()
