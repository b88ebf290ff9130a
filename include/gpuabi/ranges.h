/* Named ranges of a thread's time, for profilers and the trace. */
#ifndef GPUABI_RANGES_H
#define GPUABI_RANGES_H

#include "types.h"

GPUABI_BEGIN_DECLS

/**
 * Begin a named range on this thread.
 *
 * Ranges nest. They reach a profiler that listens to NVTX or ROCTx, and the trace of
 * `GPUABI_TRACE`. The trace has each range that ends after the library has started. Calls of NVTX
 * and ROCTx port to this one and to gpuRangePop.
 *
 * @param[in] name The name, which is copied. NULL counts as an empty one.
 * @returns How many ranges were open on this thread before.
 * @blocking Never waits, and does not start the library. It needs no device.
 * @twin none
 * @see gpuRangePop, gpuabi-env(7)
 * @since 1.1
 */
GPUABI_API int gpuRangePush(const char *name);

/**
 * End this thread's innermost range.
 *
 * @returns How many ranges stay open on this thread, or -1 if there was none to end.
 * @blocking Never waits, and does not start the library.
 * @twin none
 * @see gpuRangePush
 * @since 1.1
 */
GPUABI_API int gpuRangePop(void);

GPUABI_END_DECLS

#endif
