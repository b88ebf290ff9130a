/* A C program whose own gpu* names are the library's too. It checks its results itself, since the
 * suite's checks need the library's names. Streams default to the thread's own. */
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#define gpuSuccess cudaSuccess
#define gpuGetLastError cudaGetLastError

#include <cuda.h>
#include <cuda_runtime.h>
#include <nvToolsExt.h>

#include <stdio.h>

typedef int gpuError_t;
typedef struct {
    cudaStream_t handle;
} gpuStream_t;

static int ownCalls;

void *gpuMalloc(size_t bytes) {
    void *memory = NULL;
    ++ownCalls;
    return cudaMalloc(&memory, bytes) == gpuSuccess ? memory : NULL;
}

void gpuFree(void *memory) {
    ++ownCalls;
    cuMemFree((CUdeviceptr)memory);
}

void gpuMemcpyAsync(void *target, const void *source, gpuStream_t stream) {
    ++ownCalls;
    cudaMemcpyAsync(target, source, sizeof(int), cudaMemcpyDefault, stream.handle);
}

int main(void) {
    const gpuStream_t none = {NULL};
    int value = 0;
    const nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = "all"};
    nvtxRangePushEx(&range);
    void *memory = gpuMalloc(2 * sizeof value);
    cuMemsetD32((CUdeviceptr)memory + sizeof value, 42, 1);
    /* Only the thread's own stream can be captured, so this fails for the legacy one. */
    cudaGraph_t graph = NULL;
    cudaStreamBeginCapture(none.handle, cudaStreamCaptureModeGlobal);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphDestroy(graph);
    gpuMemcpyAsync(&value, (int *)memory + 1, none);
    cudaStreamSynchronize(none.handle);
    gpuFree(memory);
    nvtxRangePop();
    const cudaError_t status = gpuGetLastError();
    printf("%d after %d calls: %s\n", value, ownCalls, cudaGetErrorString(status));
    return value == 42 && ownCalls == 3 && status == gpuSuccess ? EXIT_SUCCESS : EXIT_FAILURE;
}
