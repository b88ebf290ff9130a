/* The behaviour that the simulation claims to share with NVIDIA's driver. It runs on both, so that
 * the simulation cannot drift:
 *
 *     cuda-driver-suite [LIBRARY]
 */
#include "harness.h"

extern const Cases deviceCases, contextCases, memoryCases, copyCases, streamCases, captureCases,
    peerCases, launchCases;

int main(int argc, char **argv) {
    const Cases *const topics[] = {&deviceCases, &contextCases, &memoryCases, &copyCases,
                                   &streamCases, &captureCases, &peerCases,   &launchCases};
    return runSuite(argc > 1 ? argv[1] : "libcuda.so.1", topics, COUNT_OF(topics));
}
