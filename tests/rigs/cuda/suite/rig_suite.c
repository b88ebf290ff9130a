/* What the simulation adds to a driver. These cases would crash a real one, so the library is
 * fixed. */
#include "harness.h"

#include <stdlib.h>

extern const Cases strictnessCases, wildKernelCases, controlCases, editionCases;

int main(void) {
    const Cases *const topics[] = {&strictnessCases, &wildKernelCases, &controlCases,
                                   &editionCases};
    unsetenv("CUDA_VISIBLE_DEVICES");
    setenv("GPUABI_RIG_GPUS", "4", true);
    setenv("GPUABI_RIG_LINKS", "0>1,0>2,0>3", true);
    setenv("GPUABI_RIG_PEER_LIMIT", "2", true);
    return runSuite(CURRENT_EDITION, topics, COUNT_OF(topics));
}
