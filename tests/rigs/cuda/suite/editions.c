/* The other editions of the library, and starting with devices hidden. */
#include "harness.h"

#include <stdlib.h>

static void *openEdition(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    return library;
}

static CUresult initialize(void *library) {
    CUresult (*init)(unsigned) = dlsym(library, "cuInit");
    return init(0);
}

static void theOldEditionLacksOnlyOptionalCalls(void **state) {
    (void)state;
    void *library = openEdition(OLD_EDITION);
    assert_null(dlsym(library, "cuCtxGetId"));
    assert_non_null(dlsym(library, "cuMemcpyAsync"));
    OK(initialize(library));
}

static void theIncompleteEditionLacksARequiredCall(void **state) {
    (void)state;
    assert_null(dlsym(openEdition(INCOMPLETE_EDITION), "cuMemcpyAsync"));
}

static void theStubSaysThatItIsOne(void **state) {
    (void)state;
    GIVES(CUDA_ERROR_STUB_LIBRARY, initialize(openEdition(STUB_EDITION)));
}

/* This takes a driver that has not started yet, and any edition will do. */
static void devicesCanBeHidden(void **state) {
    (void)state;
    void *library = openEdition(INCOMPLETE_EDITION);
    CUresult (*getCount)(int *) = dlsym(library, "cuDeviceGetCount");
    int count = 0;
    setenv("CUDA_VISIBLE_DEVICES", "", true);
    GIVES(CUDA_ERROR_NO_DEVICE, initialize(library));
    GIVES(CUDA_ERROR_NOT_INITIALIZED, getCount(&count));
    setenv("CUDA_VISIBLE_DEVICES", "2,0,9,1", true);
    OK(initialize(library));
    OK(getCount(&count));
    assert_int_equal(count, 2);
    unsetenv("CUDA_VISIBLE_DEVICES");
}

static const struct CMUnitTest cases[] = {
    cmocka_unit_test(theOldEditionLacksOnlyOptionalCalls),
    cmocka_unit_test(theIncompleteEditionLacksARequiredCall),
    cmocka_unit_test(theStubSaysThatItIsOne),
    cmocka_unit_test(devicesCanBeHidden),
};

const Cases editionCases = {cases, COUNT_OF(cases)};
