// Programs include the vendors' half headers in files that have no kernels.
extern "C" {
#include "cases.h"
}

#include <cuda_fp16.h>

TEST(halves_work_in_plain_cxx) {
    const half third = half(1) / half(3.0);
    CHECK_EQ(__half_as_ushort(third), 0x3555);
    CHECK(__high2float(__floats2half2_rn(1, 2.5F) * __half2half2(4)) == 10);
}
