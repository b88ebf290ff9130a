/*
 * gpuabi: one C interface to NVIDIA GPUs, AMD GPUs and devices simulated on the CPU.
 *
 * gpuX has the arguments and meaning of cudaX in the CUDA 12.0 runtime. No vendor header is needed.
 * Include this file, and not the headers that it includes. It compiles as C99 and as C++11.
 *
 * Each function's comment is its contract. These rules hold for all of them, and are not repeated:
 *
 * - Any thread may make any call. The first call that needs a device starts the library. If that
 *   fails (with gpuErrorNoDevice, or with gpuErrorInvalidValue for a bad setting), later calls give
 *   the same error.
 * - A null output pointer gives gpuErrorInvalidValue, unless its comment says that it may be NULL.
 * - After a failure, outputs that are handles or pointers are NULL. Other outputs are unchanged,
 *   unless their comments say otherwise. gpuGetLastErrorMessage tells you the cause, and what to do
 *   about it.
 * - A call may pass on an error from the vendor, such as the failure of an earlier kernel.
 * - A call that acts on a destroyed current context gives gpuErrorContextIsDestroyed, and a call in
 *   a child process that was forked after start-up gives gpuErrorForkedProcess.
 *
 * The comments use these terms, which gpuabi(7) and gpuabi-peer(7) explain further:
 *
 * - A back end is the part of the library that drives one kind of device: CUDA, HIP or host.
 * - A host device is a device that is simulated on the CPU.
 * - A split GPU is one that the setting GPUABI_SPLIT shows as several devices.
 * - The null stream is what CUDA calls the legacy default stream.
 * - A device has a link to another if it can access that device's memory directly.
 * - A staged copy is a copy between two devices that goes through pinned host memory.
 * - A handle is valid if the library knows it and its object has not been destroyed.
 */
#ifndef GPUABI_H
#define GPUABI_H

#include "gpuabi/batches.h"
#include "gpuabi/compilers.h"
#include "gpuabi/contexts.h"
#include "gpuabi/copies.h"
#include "gpuabi/devices.h"
#include "gpuabi/errors.h"
#include "gpuabi/events.h"
#include "gpuabi/fills.h"
#include "gpuabi/graph_nodes.h"
#include "gpuabi/graph_updates.h"
#include "gpuabi/graphs.h"
#include "gpuabi/info.h"
#include "gpuabi/ipc.h"
#include "gpuabi/kernels.h"
#include "gpuabi/memory.h"
#include "gpuabi/modules.h"
#include "gpuabi/native.h"
#include "gpuabi/overloads.h"
#include "gpuabi/peers.h"
#include "gpuabi/pointers.h"
#include "gpuabi/pool_handles.h"
#include "gpuabi/pools.h"
#include "gpuabi/properties.h"
#include "gpuabi/ranges.h"
#include "gpuabi/ranks.h"
#include "gpuabi/registry.h"
#include "gpuabi/sources.h"
#include "gpuabi/spellings.h"
#include "gpuabi/stream_attributes.h"
#include "gpuabi/streams.h"
#include "gpuabi/types.h"
#include "gpuabi/virtual_memory.h"

#endif
