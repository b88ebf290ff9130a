// What a twin sees of the rig. A twin is a kernel's own source, compiled for the CPU.
//
// To add one, list its source in kernels/meson.build, declare it here and name it in launch.cpp.
#pragma once

#include "../kernels/rig_kernels.h"
#include "dim3.h"

namespace rig::twin {

// The index variables of the thread that is running.
Dim3 blocks();
Dim3 threads();
Dim3 block();
Dim3 thread();

unsigned long long nanoseconds();
// Lets other twins run for a moment. A twin that polls must call this between its looks.
void relax();

} // namespace rig::twin

// The compiler holds each kernel's source to its declaration here.
extern "C" {
extern unsigned addends[addendCount];
extern unsigned total;

void scaledAdd(unsigned char bias, unsigned *y, unsigned short scale, unsigned count,
               const unsigned *x);
void addToTotal();
void boundedIncrement(unsigned *words, unsigned count);
void borrowMemory(volatile Mailbox *mailbox);
}
