// Defines assert for gpuModuleCompile, whose sources need not include <assert.h>.
#pragma once

#if !defined(assert) && defined(NDEBUG)
#define assert(...) static_cast<void>(0)
#elif !defined(assert)
#define assert(...)                                                                                \
    ((__VA_ARGS__) ? void() : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
