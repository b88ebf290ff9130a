// A file of plain C++, linked with one that a vendor's compiler built.
#include "launch_checks.h"
#include "support.hpp"

TEST(plainCxxSeesAFailedLaunch) {
    launchTooLarge();
    CHECK(isShapeError(gpuPeekAtLastError()));
    CHECK(isShapeError(gpuGetLastError()));
    OK(gpuPeekAtLastError());
}
