/* The behaviour that the simulation claims to share with NVIDIA's driver. It runs on both, so that
 * the simulation cannot drift:
 *
 *     cuda-driver-suite [LIBRARY]
 */
#include "second_process.h"

#include <dlfcn.h>
#include <stdio.h>

extern const Cases deviceCases, contextCases, memoryCases, virtualMemoryCases, copyCases,
    streamCases, captureCases, graphCases, peerCases, processCases, launchCases;
extern const Part processParts[];

enum { skipStatus = 77 };

static bool machineHasAGpu(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    CUresult (*start)(unsigned) = library ? dlsym(library, "cuInit") : NULL;
    return start != NULL && start(0) == CUDA_SUCCESS;
}

int main(int argc, char **argv) {
    if (isSecondProcess(argc, argv)) {
        return playPart(argv, processParts);
    }
    if (argc == 1 && !machineHasAGpu()) {
        puts("1..0 # SKIP there is no NVIDIA driver that starts");
        return skipStatus;
    }
    const Cases *const topics[] = {&deviceCases, &contextCases, &memoryCases,  &virtualMemoryCases,
                                   &copyCases,   &streamCases,  &captureCases, &graphCases,
                                   &peerCases,   &processCases, &launchCases};
    return runSuite(argc > 1 ? argv[1] : "libcuda.so.1", topics, COUNT_OF(topics));
}
