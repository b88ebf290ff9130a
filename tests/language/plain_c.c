/* Programs include the vendors' complex headers in files that have no kernels. */
#include "support.h"

#include <cuComplex.h>
#include <hip/hip_complex.h>

TEST(complex_numbers_work_in_c) {
    const cuDoubleComplex product =
        cuCmul(make_cuDoubleComplex(3, 4), make_hipDoubleComplex(1, -2));
    CHECK(cuCreal(product) == 11 && hipCimag(product) == -2);
    CHECK(cuCabsf(make_cuComplex(3, 4)) == 5);
}
