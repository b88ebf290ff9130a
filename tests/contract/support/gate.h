/* Gates hold a stream still, so that tests show order and waiting without measuring time.
 *
 * A gate is a host function that blocks. On NVIDIA's driver that stalls other streams' host
 * functions and every free, so a test that may run on hardware holds one stream at a time. The end
 * of the scope opens any gate that is still shut. */
#pragma once

#include <gpuabi.h>
#include <stdbool.h>

typedef struct Gate Gate;

/* Holds the stream until openGate(). For showing that calls do not wait. */
Gate *holdStream(gpuStream_t stream);

/* Fails if the gate has given up, which means that some call waited for the held stream. */
void openGate(Gate *gate);

/* Holds the stream for a moment. For showing that a call does wait: if it does, hasPassed() is true
 * when it returns, however slow the machine. */
Gate *delayStream(gpuStream_t stream);

bool hasPassed(Gate *gate);

/* Gives work that wrongly ignores a gate the time to show itself. */
void letStrayWorkRun(void);
