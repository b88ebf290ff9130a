// The one kernel that needs nothing of a vendor but the index variables.
namespace {

__device__ unsigned threadInBlock() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ unsigned threadInGrid() {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return block * (blockDim.x * blockDim.y * blockDim.z) + threadInBlock();
}

} // namespace

// The parameters have every size and leave gaps, so that a launch which packs them wrongly gives
// wrong words. Each thread takes one word, so the same holds for a wrong grid.
extern "C" __global__ void scaledAdd(unsigned char bias, unsigned *y, unsigned short scale,
                                     unsigned count, const unsigned *x) {
    const unsigned i = threadInGrid();
    if (i < count) {
        y[i] += scale * x[i] + bias;
    }
}
