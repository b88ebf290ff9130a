// No host code refers to this file, so only a device link can find it in a static library.
extern __constant__ int factor;

__device__ int scaled(int value) {
    return factor * value;
}
