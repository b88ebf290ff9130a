// The contract suite's checks, for calls that return a vendor's type of status. A failed check
// leaves by a jump, so a case must hold nothing that has a destructor.
#pragma once

#include <gpuabi.h>

extern "C" {
#include "buffer.h"
#include "gate.h"
#include "machine.h"
#include "scope.h"
#include "worker.h"
}

#define SUCCEEDS(call) checkSuccess(HERE, #call, static_cast<gpuError_t>(call))

// The rigs cannot execute a GPU's code. They run their own builds of the kernels that they know.
inline void skipIfEmulated(int device) {
    SKIP_IF(rigOf(device) != nullptr, "the rigs do not know this kernel");
}
