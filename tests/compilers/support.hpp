// The contract suite's checks, for C++. A failed one jumps, so cases hold nothing with a
// destructor.
#pragma once

#include <gpuabi.h>

extern "C" {
#include "cases.h"
#include "scope.h"
}
