/* Start-up, and what devices say about themselves. */
#include "harness.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void initWantsNoFlags(void **state) {
    (void)state;
    GIVES(CUDA_ERROR_INVALID_VALUE, cuInit(1));
    OK(cuInit(0));
}

static void errorsHaveTheirNames(void **state) {
    (void)state;
    const char *name = NULL;
#define CHECK_NAME(code, value)                                                                    \
    OK(cuGetErrorName(value, &name));                                                              \
    assert_string_equal(name, #code);
    DRIVER_RESULTS(CHECK_NAME)
    GIVES(CUDA_ERROR_INVALID_VALUE, cuGetErrorName(12345, &name));
    assert_null(name);
}

static void anOrdinalPastTheLastIsNoDevice(void **state) {
    (void)state;
    int count = 0;
    int answer = 0;
    OK(cuDeviceGetCount(&count));
    GIVES(CUDA_ERROR_INVALID_DEVICE, cuDeviceGet(&answer, count));
    GIVES(CUDA_ERROR_INVALID_DEVICE, cuDeviceCanAccessPeer(&answer, 0, count));
    GIVES(CUDA_ERROR_INVALID_DEVICE,
          cuDeviceGetAttribute(&answer, CU_DEVICE_ATTRIBUTE_MAX_PITCH, count));
}

static int attribute(int which) {
    int value = -1;
    OK(cuDeviceGetAttribute(&value, which, 0));
    return value;
}

static void attributesAgreeWithTheBusId(void **state) {
    (void)state;
    char expected[32];
    char id[32];
    snprintf(
        expected, sizeof expected, "%04X:%02X:%02X.0", attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
        attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID), attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    OK(cuDeviceGetPCIBusId(id, sizeof id, 0));
    assert_string_equal(id, expected);
    assert_int_equal(attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH), INT32_MAX);
    int value = 0;
    GIVES(CUDA_ERROR_INVALID_VALUE, cuDeviceGetAttribute(&value, 9999, 0));
}

static void aDeviceHasANameAndAUuid(void **state) {
    (void)state;
    char name[256] = "";
    CUuuid uuid = {{0}};
    OK(cuDeviceGetName(name, sizeof name, 0));
    OK(cuDeviceGetUuid_v2(&uuid, 0));
    assert_true(name[0] != '\0');
    assert_false(isAll(uuid.bytes, sizeof uuid.bytes, 0));
}

static void aForkedChildFindsTheDriverUninitialized(void **state) {
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        alarm(10);
        CUdeviceptr address = 0;
        const bool refused = cuInit(0) == CUDA_ERROR_NOT_INITIALIZED &&
                             cuMemAlloc_v2(&address, 1) == CUDA_ERROR_NOT_INITIALIZED;
        _exit(refused ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static const struct CMUnitTest cases[] = {
    CASE(initWantsNoFlags),
    CASE(errorsHaveTheirNames),
    CASE(anOrdinalPastTheLastIsNoDevice),
    CASE(attributesAgreeWithTheBusId),
    CASE(aDeviceHasANameAndAUuid),
    CASE(aForkedChildFindsTheDriverUninitialized),
};

const Cases deviceCases = {cases, COUNT_OF(cases)};
