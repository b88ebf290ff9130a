// What a twin sees of the rig. A twin is a kernel's own source, compiled for the CPU.
#pragma once

namespace rig {

struct Dim3 {
    unsigned x;
    unsigned y;
    unsigned z;
};

namespace twin {

// The index variables of the thread that is running.
Dim3 blocks();
Dim3 threads();
Dim3 block();
Dim3 thread();

} // namespace twin
} // namespace rig

// The compiler holds each kernel's source to its declaration here.
extern "C" void scaledAdd(unsigned char bias, unsigned *y, unsigned short scale, unsigned count,
                          const unsigned *x);
