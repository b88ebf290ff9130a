// Stands in for <cstdio>, <cstdlib> and <cstring> in kernels that are compiled at run time.
#pragma once

#include <stddef.h>

namespace std {
using ::abs;
using ::free;
using ::labs;
using ::llabs;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
} // namespace std
