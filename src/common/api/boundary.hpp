#pragma once

#include "api/runtime.hpp"

#include <atomic>
#include <type_traits>

namespace gpuabi {

struct Startup;

// Null unless calls can go straight through: before start-up, after a failed one, in a forked
// child, at exit and while calls are logged. All of those cost a healthy call this one test.
extern std::atomic<Runtime *> directRuntime;

// Starts the library if need be. The first succeeds even if there is no device.
const Startup &startup();
[[gnu::cold]] Runtime &admit(const char *call);

// In a forked child, records that as the last error. It takes no lock and no memory, since another
// thread may have held either at the fork.
[[gnu::cold]] bool refuseIfForked(const char *call) noexcept;
[[gnu::cold]] void recordWithoutMemory(const char *call, gpuError_t code, const char *text,
                                       const char *advice = "") noexcept;

// Records the exception in flight as this thread's last error, and returns its code.
[[gnu::cold]] gpuError_t recordFailure(const char *call) noexcept;

// Runs the body of an exported function. It returns nothing, or a status that is no failure.
template <class Body>
gpuError_t guard(const char *name, Body body) {
    try {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
            return gpuSuccess;
        } else {
            return body();
        }
    } catch (const std::exception &) {
        return recordFailure(name);
    }
}

// The same for a body that takes the Runtime.
template <class Body>
gpuError_t call(const char *name, Body body) {
    Runtime *direct = directRuntime.load(std::memory_order_acquire);
    if (direct == nullptr && refuseIfForked(name)) [[unlikely]] {
        return gpuErrorForkedProcess;
    }
    return guard(name, [&] { return body(direct ? *direct : admit(name)); });
}

// The same for a free or a destroy, which at exit has nothing left to do.
template <class Body>
gpuError_t callToRelease(const char *name, Body body) {
    Runtime *direct = directRuntime.load(std::memory_order_acquire);
    if (direct == nullptr && refuseIfForked(name)) [[unlikely]] {
        return gpuErrorForkedProcess;
    }
    return guard(name, [&] {
        try {
            body(direct ? *direct : admit(name));
        } catch (const Error &error) {
            if (error.code() != gpuErrorCudartUnloading) {
                throw;
            }
        }
    });
}

inline void checkNotNull(const void *pointer, const char *what) {
    if (pointer == nullptr) {
        fail(gpuErrorInvalidValue, what, " is NULL. Pass a valid address.");
    }
}

template <class Value>
Value &required(Value *pointer, const char *what = "the output pointer") {
    checkNotNull(pointer, what);
    return *pointer;
}

template <class Value>
void storeIfWanted(Value *output, std::type_identity_t<Value> value) {
    if (output != nullptr) {
        *output = value;
    }
}

// As call(), for a body that returns the one result. A failure leaves it untouched.
template <class Result, class Body>
gpuError_t callToGet(const char *name, Result *result, Body body) {
    return call(name, [&](Runtime &runtime) {
        Result &checked = required(result);
        checked = body(runtime);
    });
}

// The same where a failure leaves it zero or null, as for a new handle.
template <class Result, class Body>
gpuError_t callToMake(const char *name, Result *result, Body body) {
    if (result != nullptr) {
        *result = {};
    }
    return callToGet(name, result, body);
}

inline void checkNotEmpty(std::size_t bytes) {
    if (bytes == 0) {
        fail(gpuErrorInvalidValue, "the size is 0. Pass at least one byte.");
    }
}

inline void checkFlags(unsigned long long flags, unsigned long long allowed) {
    if ((flags & ~allowed) != 0) {
        fail(gpuErrorInvalidValue, "flags is ", flags,
             allowed == 0 ? ". Pass 0." : ", which has an unknown bit. Use those on the man page.");
    }
}

template <class Enum>
void checkEnumerator(Enum value, Enum first, Enum last, const char *type,
                     gpuError_t code = gpuErrorInvalidValue) {
    if (value < first || value > last) {
        fail(code, static_cast<int>(value), " is not a ", type, ". Use one of its enumerators.");
    }
}

inline gpuError_t readiness(bool ready) {
    return ready ? gpuSuccess : gpuErrorNotReady;
}

} // namespace gpuabi
