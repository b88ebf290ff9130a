// y += scale * x + bias, over `count` words.
//
// The parameters have every size and leave gaps, so that a launch which packs them wrongly gives
// wrong words. Each thread takes one word, so the same holds for a wrong grid.
extern "C" __global__ void scaledAdd(unsigned char bias, unsigned *y, unsigned short scale,
                                     unsigned count, const unsigned *x) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const unsigned i = block * (blockDim.x * blockDim.y * blockDim.z) + thread;
    if (i < count) {
        y[i] += scale * x[i] + bias;
    }
}
