/* Kernels from source. A compile makes the same allocations for each of the language's headers. */
#include "libraries.h"
#include "sweep.h"

#include <unistd.h>

static void compileWithCacheIn(const char *folder, const char *preamble) {
    static const char source[] = "__device__ int answer = N;\n"
                                 "template <int n> __global__ void add() { answer += n; }\n";
    const gpuCompileInfo info = {.size = sizeof info,
                                 .source = scopedText("%s\n%s", preamble, source),
                                 .options = (const char *[]){"-DN=42", "-I", scratchPath("")},
                                 .nameExpressions = (const char *[]){"add<1>"},
                                 .optionCount = 3,
                                 .nameExpressionCount = 1};
    set("GPUABI_CACHE_DIR", scratchPath(folder));
    OK(gpuSetDevice(0));
    gpuModule_t module = NULL;
    gpuFunction_t add = NULL;
    void *address = NULL;
    int answer = 0;
    STEP(gpuModuleCompileEx(&module, &info));
    STEP(gpuModuleGetFunction(&add, module, "add< 1 >"));
    OK(gpuModuleGetGlobal(&address, NULL, module, "answer"));
    OK(gpuMemcpyDtoH(&answer, address, sizeof answer));
    CHECK_EQ(answer, 42);
    OK(gpuModuleUnload(module));
}

/* The first trial fills it. */
SWEEP(a_module_from_the_cache, &vendorCalls, &distinctHeapAllocations) {
    placeFile("on_disk.h", "\n", 1);
    compileWithCacheIn("shared", "#include <on_disk.h>");
}

SWEEP(a_module_from_the_compiler, &distinctHeapAllocations) {
    compileWithCacheIn(scopedText("%d", getpid()), "");
}
