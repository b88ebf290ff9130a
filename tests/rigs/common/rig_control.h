/* Declares the controls with which a test asks a rig what has happened, and makes it misbehave.
 *
 * A rig stands in for a vendor's library: the simulated libcuda.so.1, or the HSA layer under AMD's
 * real HIP runtime. Each has its own GPUs, numbered from 0, and its own table of controls, so both
 * can be in one process:
 *
 *     const RigControl *rig = rigControlOf(dlopen("libcuda.so.1", RTLD_NOW));
 *     if (rig == NULL) { ... this is a real driver ... }
 *     rig->setLinkFault(0, 1, rigLinkDrops);
 *
 * A link is directed. The link from A to B carries the reads and writes that GPU A makes in the
 * memory of GPU B.
 *
 * Both rigs run the library's copy kernels, and those in kernels/, which a test launches through
 * the vendor's API. If one touches memory without access or alignment it ends there, with a
 * violation. On CUDA its GPU then has the fault 700.
 *
 * Processes that run the same rig can share device memory. Each has its own controls, and reserved
 * addresses count towards its 64 GiB.
 *
 * The environment is read once, at the first call of the rig or of a control. A value that cannot
 * be understood ends the process.
 *
 *     GPUABI_RIG_GPUS         1 to 16 GPUs (2), of 16 GiB each and 64 GiB in all
 *     GPUABI_RIG_LINKS        "all" (the default), "none", or a list such as "0>1,1>2"
 *     GPUABI_RIG_LINK_FAULTS  faults from the start, such as "0>1:drops,1>0:zeroes,1>2:corrupts"
 *     GPUABI_RIG_PEER_LIMIT   how many GPUs one GPU may enable access to (8); CUDA only
 *     GPUABI_RIG_PROCESSOR    such as gfx90a (the default), gfx942, gfx950 or gfx1100; HSA only
 *     GPUABI_RIG_BLIT_CACHE   a folder that keeps HIP's build of its own kernels for later
 *                             processes of the same HIP; HSA only
 *     GPUABI_RIG_UUIDS        0 for GPUs that have no unique id; HSA only
 *     GPUABI_RIG_SLOW_LOADS   1 to stall every 40th load of a signal for 3 ms, as if the thread had
 *                             lost its core in the middle of a query; HSA only
 *     GPUABI_RIG_PAGEABLE     how GPUs reach pageable memory: "none" (the default), "faults" as
 *                             over PCIe with HMM, or "shared" as GH200 and MI300A do
 *     GPUABI_RIG_DELAY_SEED   if not 0, the seed of random pauses before each piece of work
 */
#ifndef GPUABI_RIG_CONTROL_H
#define GPUABI_RIG_CONTROL_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A process exits with this status if it has violations that nobody has taken. */
enum { rigViolationExitStatus = 86 };

/* A faulty link is still advertised, and every call still succeeds. */
typedef enum RigLinkFault {
    rigLinkSound,
    rigLinkDrops,   /* the destination keeps its old bytes */
    rigLinkZeroes,  /* zeroes arrive */
    rigLinkCorrupts /* the first 4 KiB of a copy or kernel are right, and the rest is wrong */
} RigLinkFault;

typedef enum RigObject {
    rigContexts,    /* open ones, primary or not; CUDA only */
    rigStreams,     /* created ones, without null and per-thread streams; on HSA, queues */
    rigEvents,      /* on HSA, signals */
    rigGraphs,      /* graphs and executable graphs; CUDA only */
    rigAllocations, /* device and managed memory, with reservations, mappings and imports */
    rigPinnedRanges /* host memory, allocated or registered */
} RigObject;

/* Every control may be called from any thread. A GPU that does not exist is a violation. */
typedef struct RigControl {
    /* GPUs and links */
    int (*gpuCount)(void);
    bool (*canAccess)(int from, int to);
    /* Says whether `from` has been let into any memory of `to`, and not shut out again. */
    bool (*isAccessEnabled)(int from, int to);
    /* The fault applies to the copies, fills and kernels that run from now on. */
    void (*setLinkFault)(int from, int to, RigLinkFault fault);
    /* Counts the bytes that have been read and written over the link so far. */
    uint64_t (*linkBytes)(int from, int to);
    /* Counts the bytes that the driver itself has carried between two GPUs through the host. Only
     * CUDA does that. */
    uint64_t (*bouncedBytes)(void);
    /* This count rises whenever a GPU touches memory that is neither allocated nor pinned. */
    uint64_t (*pageableAccesses)(void);
    /* Breaks a GPU as a kernel's illegal access would. From now on, calls that use a context of the
     * GPU give `code`, which is the vendor's (700 on CUDA), and its streams signal nothing. On HSA
     * its queues report the code to HIP. Only a code of 0 mends the GPU. */
    void (*setDeviceFault)(int gpu, int code);

    /* Time. The copies, fills and kernels of a held GPU do not start until it is released. */
    void (*holdGpu)(int gpu);
    void (*releaseGpu)(int gpu);
    void (*setDelaySeed)(uint64_t seed); /* 0 ends the pauses */

    /* Calls. `calls` is an exported name ("cuMemAlloc_v2"), a prefix and a star ("cuMemcpy*"), or
     * "*" for all. A whole name that the rig does not export is a violation. HSA calls that return
     * no status, such as the loads and stores of signals, are neither counted nor failed. */
    uint64_t (*callCount)(const char *calls);
    /* The nth of these calls from now (1 is the next) does nothing and gives the vendor's `code`.
     * One failure is planned at a time: each plan replaces the last. */
    void (*failCall)(const char *calls, uint64_t nth, int code);
    void (*failEveryCall)(const char *calls, int code);
    /* Until stopFailing, plans neither count nor fail these calls. A sweep spares the calls that
     * undo things, since nothing can make up for those. */
    void (*spareCalls)(const char *calls);
    /* Ends the plan. Returns the name of the call that it failed, or NULL if it failed none. */
    const char *(*stopFailing)(void);

    /* Resources */
    size_t (*liveCount)(RigObject kind);
    size_t (*pinnedBytes)(void);

    /* A violation is misuse that real hardware may punish or let pass, such as a destroyed handle
     * or memory touched without access. Each is printed on stderr as it happens. This returns how
     * many there were since it was last called, and forgives them. */
    size_t (*takeViolations)(void);
} RigControl;

/* Returns the controls of a library that dlopen returned, or NULL if that is no rig. */
static inline const RigControl *rigControlOf(void *library) {
    return (const RigControl *)(library ? dlsym(library, "rigControl") : library);
}

#endif
