/* Lists the kinds of call that the library depends on, and lets a sweep fail each. */
#pragma once

#include "scenario.h"

typedef struct Fault {
    const char *label;
    gpuError_t code; /* what the library should make of it */
    bool isNamed;    /* whether its message should name the call that failed */

    /* Plans that the nth such call from now fails. */
    void (*plan)(uint64_t nth, bool isIrreversible);
    /* Ends the plan. Returns the name of the call that it failed, or NULL if it failed none. */
    const char *(*stop)(void);
} Fault;

/* These are the calls of the one vendor in GPUABI_BACKENDS. */
extern const Fault vendorCalls;

/* These count only the calls that libgpuabi.so itself makes. */
extern const Fault heapAllocations;
/* Only the first allocation from each call stack, for a step that has long loops and is slow. */
extern const Fault distinctHeapAllocations;
extern const Fault mappings;
extern const Fault threadStarts;

/* Call this once, before the library starts. */
void openVendorRig(void);

/* Checks that the library has given back all that it took from the vendor. */
void checkVendorIsRepaid(void);

/* Returns how many pages the library still has mapped. */
long liveMappedPages(void);

/* Stops counting pages that the library keeps until the process ends. */
void writeOffMappedPages(long pages);
