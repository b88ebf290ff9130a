// Its static kernel and variable have the names of those in launcher.cu.
__constant__ int factor;
__managed__ int total = 1000;

static __managed__ int own = 100;

static __global__ void add(int value) {
    total += value + own;
}

extern "C" void addInOtherFile() {
    own *= 2;
    add<<<1, 1>>>(0);
}
