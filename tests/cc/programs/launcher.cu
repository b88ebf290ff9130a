// Its kernels use a function and variables of other files.
extern __device__ int scaled(int value);
extern __constant__ int factor;
extern __managed__ int total;
extern "C" void addInOtherFile();

static __device__ int own;

static __global__ void add(int value) {
    total += scaled(value) + own;
}

extern "C" int launch(int value) {
    const int one = 1;
    const int three = 3;
    cudaMemcpyToSymbol(own, &one, sizeof one);
    cudaMemcpyToSymbol(factor, &three, sizeof three);
    add<<<1, 1>>>(value);
    addInOtherFile();
    return cudaDeviceSynchronize() == cudaSuccess ? total : -1;
}
