/* Captures, graphs and their instances, which belong to the test's scope. */
#pragma once

#include <gpuabi.h>

/* In the global mode, which any unsafe call of the library's would spoil. */
void startCapture(gpuStream_t stream);
void startCaptureInMode(gpuStream_t stream, gpuStreamCaptureMode mode);
gpuStreamCaptureStatus captureStatusOf(gpuStream_t stream);

gpuGraph_t capturedGraph(gpuStream_t stream);
gpuGraphExec_t newInstance(gpuGraph_t graph);

/* Ends the capture, and gives an instance whose graph has been destroyed. */
gpuGraphExec_t finishCapture(gpuStream_t stream);

/* Launches the instance and waits for it. */
void runGraph(gpuGraphExec_t instance, gpuStream_t stream);

/* For before the end of the scope. */
void destroyGraphNow(gpuGraph_t graph);
void destroyInstanceNow(gpuGraphExec_t instance);
