/* Launches the cases from modules that gpuModuleCompile makes. */
#include "launcher.h"
#include "support.h"

#include <stdlib.h>

/* Each module is compiled once, for all cases and devices. */
static gpuModule_t modules[2];

static void unloadModules(void) {
    FOR_EACH(module, modules) {
        if (*module != NULL && gpuModuleUnload(*module) != gpuSuccess) {
            abort();
        }
    }
}

static gpuModule_t moduleOf(const Kernel *kernel) {
    gpuModule_t *module = &modules[kernel->isNative];
    if (*module == NULL) {
        const char *options[] = {"-I", getenv("LANGUAGE_KERNELS")};
        const char *source = kernel->isNative ? "#include <native.hip>" : "#include <all.cu>";
        OK(gpuModuleCompile(module, source, options, COUNT_OF(options)));
        if (modules[!kernel->isNative] == NULL) {
            CHECK_EQ(atexit(unloadModules), 0);
        }
    }
    return *module;
}

int launchCase(const Kernel *kernel, Tally *tally) {
    gpuFunction_t function = functionOf(moduleOf(kernel), scopedText("case_%s", kernel->label));
    void *arguments[] = {&tally};
    return kernel->isCooperative
               ? gpuModuleLaunchCooperativeKernel(function, kernel->blocks, 1, 1, kernel->width,
                                                  kernel->height, 1, 0, NULL, arguments)
               : gpuModuleLaunchKernel(function, kernel->blocks, 1, 1, kernel->width,
                                       kernel->height, 1, 0, NULL, arguments, NULL);
}

bool lacksCase(const Kernel *kernel) {
    (void)kernel;
    return false;
}
