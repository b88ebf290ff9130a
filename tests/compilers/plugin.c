/* A shared library that adds an error source when it is loaded, as one with kernels does. */
#include <gpuabi.h>

gpuError_t pendingInPlugin;

static gpuError_t takePending(const char **cause) {
    const gpuError_t code = pendingInPlugin;
    pendingInPlugin = gpuSuccess;
    *cause = "pluginError";
    return code;
}

__attribute__((constructor)) static void addSource(void) {
    (void)gpuAddErrorSource(takePending);
}
