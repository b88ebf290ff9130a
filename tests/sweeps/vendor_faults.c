/* Failing the vendor's calls: CUDA's in the simulated driver, and HIP's in a forwarder. */
#include "fault.h"
#include "vendor.h"

#include <stdlib.h>
#include <string.h>

/* Both vendors have this code, and the library never expects it of a call. */
enum { InjectedCode = gpuErrorOperatingSystem };

/* The calls that make a kind of object, and the one that releases it. */
typedef struct Account {
    const char *makers[2];
    const char *releaser;
} Account;

/* Every list ends with an empty entry. */
typedef struct VendorCalls {
    /* These are never failed. They undo something or tell of a failure, and nothing can make up for
     * them. */
    const char *spared[8];
    /* A release starts with these. Where a step is irreversible, they are spared with the releases.
     */
    const char *entering[4];
    Account accounts[16];
} VendorCalls;

static const VendorCalls cudaCalls = {
    .spared = {"cuGetErrorName", "cuCtxPopCurrent_v2", "cuThreadExchangeStreamCaptureMode",
               "cuCtxDisablePeerAccess", "cuDevicePrimaryCtxRelease_v2"},
    .entering = {"cuCtxPushCurrent_v2"},
    .accounts = {{{"cuMemAlloc_v2", "cuMemAllocManaged"}, "cuMemFree_v2"},
                 {{"cuMemHostAlloc"}, "cuMemFreeHost"},
                 {{"cuMemHostRegister_v2"}, "cuMemHostUnregister"},
                 {{"cuStreamCreateWithPriority"}, "cuStreamDestroy_v2"},
                 {{"cuEventCreate"}, "cuEventDestroy_v2"},
                 {{"cuCtxEnablePeerAccess"}, "cuCtxDisablePeerAccess"},
                 {{"cuCtxCreate_v2"}, "cuCtxDestroy_v2"},
                 {{"cuDevicePrimaryCtxRetain"}, "cuDevicePrimaryCtxRelease_v2"},
                 {{"cuModuleLoadDataEx"}, "cuModuleUnload"},
                 {{"cuStreamEndCapture", "cuGraphCreate"}, "cuGraphDestroy"},
                 {{"cuGraphInstantiateWithFlags"}, "cuGraphExecDestroy"},
                 {{"cuMemAddressReserve"}, "cuMemAddressFree"},
                 {{"cuMemCreate"}, "cuMemRelease"},
                 {{"cuMemMap"}, "cuMemUnmap"}}};

static const VendorCalls hipCalls = {
    .spared = {"hipGetLastError", "hipThreadExchangeStreamCaptureMode",
               "hipDeviceDisablePeerAccess", "hipGetStreamDeviceId"},
    .entering = {"hipGetDevice", "hipSetDevice"},
    .accounts = {{{"hipMalloc", "hipMallocManaged"}, "hipFree"},
                 {{"hipHostMalloc"}, "hipHostFree"},
                 {{"hipHostRegister"}, "hipHostUnregister"},
                 {{"hipStreamCreateWithPriority"}, "hipStreamDestroy"},
                 {{"hipEventCreateWithFlags"}, "hipEventDestroy"},
                 {{"hipDeviceEnablePeerAccess"}, "hipDeviceDisablePeerAccess"},
                 {{"hipModuleLoadData"}, "hipModuleUnload"},
                 {{"hipStreamEndCapture", "hipGraphCreate"}, "hipGraphDestroy"},
                 {{"hipGraphInstantiate"}, "hipGraphExecDestroy"},
                 {{"hipMemCreate"}, "hipMemRelease"},
                 {{"hipMemMap"}, "hipMemUnmap"}}};

static const RigControl *rig;
static const VendorCalls *calls;
/* By account, how much the calls that were failed have put it out. */
static long long failedBalance[COUNT_OF(calls->accounts)];

void openVendorRig(void) {
    rig = openVendorCalls();
    calls = firstBackendIs(gpuBackendHip) ? &hipCalls : &cudaCalls;
}

static void spareAll(const char *const *names) {
    for (; *names != NULL; ++names) {
        rig->spareCalls(*names);
    }
}

static void plan(uint64_t nth, bool isIrreversible) {
    spareAll(calls->spared);
    if (getenv("SPARED_CALL") != NULL) {
        rig->spareCalls(getenv("SPARED_CALL"));
    }
    if (isIrreversible) {
        spareAll(calls->entering);
        for (const Account *account = calls->accounts; account->releaser != NULL; ++account) {
            rig->spareCalls(account->releaser);
        }
    }
    rig->failCall("*", nth, InjectedCode);
}

static bool isSame(const char *name, const char *other) {
    return name != NULL && other != NULL && strcmp(name, other) == 0;
}

static const char *stop(void) {
    const char *victim = rig->stopFailing();
    for (size_t i = 0; calls->accounts[i].releaser != NULL; ++i) {
        FOR_EACH (maker, calls->accounts[i].makers) {
            failedBalance[i] += isSame(victim, *maker);
        }
        failedBalance[i] -= isSame(victim, calls->accounts[i].releaser);
    }
    return victim;
}

const Fault vendorCalls = {"vendor calls", (gpuError_t)InjectedCode, true, plan, stop};

void checkVendorIsRepaid(void) {
    /* Leaks are found by counting calls, since the driver's reset would hide one from the counts of
     * live objects. */
    for (size_t i = 0; calls->accounts[i].releaser != NULL; ++i) {
        const Account *account = &calls->accounts[i];
        long long owed = -failedBalance[i] - (long long)rig->callCount(account->releaser);
        FOR_EACH (maker, account->makers) {
            owed += *maker != NULL ? (long long)rig->callCount(*maker) : 0;
        }
        if (owed != 0) {
            FAIL("%lld calls of %s are owed", owed, account->releaser);
        }
    }
    if (calls == &cudaCalls) {
        for (RigObject kind = rigContexts; kind <= rigPinnedRanges; ++kind) {
            CHECK_EQ(rig->liveCount(kind), 0);
        }
        CHECK_EQ(rig->pinnedBytes(), 0);
    }
}
