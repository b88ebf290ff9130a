// The wrappers that every exported function runs its body in. They start the library, tell the
// observers of the call, and turn exceptions into error codes, since no exception may cross the C
// ABI. The common checks of arguments are here too.
#pragma once

#include "api/runtime.hpp"

#include <atomic>
#include <type_traits>

namespace gpuabi {

struct Startup;

// This is null whenever a call needs more than its body: before start-up, after a failed start-up,
// in a forked child, at exit, and while calls are logged or observed. So an ordinary call rules all
// of those out with one test.
extern std::atomic<Runtime *> directRuntime;

// Both start the library if need be. startup() succeeds even if there is no device, and admit()
// does not.
const Startup &startup();
Runtime &admit(const char *call);

// In a forked child, this sets the last error and returns true. It takes no lock and allocates
// nothing, since another thread may have held a lock, or been in malloc, at the fork.
bool refuseIfForked(const char *call) noexcept;
[[gnu::cold]] void recordWithoutMemory(const char *call, gpuError_t code, const char *text,
                                       const char *advice = "") noexcept;

// Records the exception in flight as this thread's last error, and returns its code.
[[gnu::cold, gnu::noinline]] gpuError_t recordFailure(const char *call) noexcept;

// Runs the body of an exported function, and catches its exceptions. The body returns nothing, or a
// status that is not a failure, such as gpuErrorNotReady.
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

// Says what a call returns once the process is exiting. A free or a destroy succeeds, since it has
// nothing left to do.
enum class AtExit { fail, succeed };

// Surrounds a call for which directRuntime is null. The call is logged, and the observers see it
// begin and end. None of this is inlined, or a flattened entry point would take in all of start-up.
class CallScope {
public:
    [[gnu::cold, gnu::noinline]] CallScope(const char *name, const void *returnAddress,
                                           AtExit atExit) noexcept;
    CallScope(const CallScope &) = delete;
    CallScope &operator=(const CallScope &) = delete;
    [[gnu::noinline]] ~CallScope();

    // Returns null if the call is refused, in which case result() has been set.
    Runtime *runtime() const { return runtime_; }
    gpuError_t &result() { return call_.result; }

private:
    ApiCall call_;
    Runtime *runtime_ = nullptr;
};

// Returns null unless the library had started and the process is now exiting.
[[gnu::cold, gnu::noinline]] const ObserverList *observersAtExit();

// These two are for what happens outside a call, and do not start the library. The first is true
// before start-up too. The second gives null before start-up, in a forked child and at exit.
bool mayBeObserved();
const ObserverList *observersIfStarted();

// A body takes the Runtime, and also `auto observers` if it has something to tell them.
template <class Body>
auto runBody(const Body &body, Runtime &runtime, auto observers) {
    if constexpr (std::is_invocable_v<Body, Runtime &>) {
        return body(runtime);
    } else {
        return body(runtime, observers);
    }
}

// Wraps every entry point that needs the Runtime. The body is compiled twice, with and without
// observers, so that an ordinary call pays nothing for them after the one test.
template <class Body, class Tell = std::nullptr_t>
gpuError_t call(const char *name, Body body, AtExit atExit = AtExit::fail, Tell tellAtExit = {}) {
    if (Runtime *direct = directRuntime.load(std::memory_order_acquire)) [[likely]] {
        return guard(name, [&] { return runBody(body, *direct, Unobserved()); });
    }
    CallScope scope(name, __builtin_return_address(0), atExit);
    if (Runtime *runtime = scope.runtime()) {
        scope.result() =
            guard(name, [&] { return runBody(body, *runtime, Observers(runtime->observers)); });
    } else if constexpr (!std::is_null_pointer_v<Tell>) {
        if (const ObserverList *observers = observersAtExit()) {
            tellAtExit(Observers(*observers));
        }
    }
    return scope.result();
}

// Invalidates the stream's capture, if it has one.
[[gnu::cold, gnu::noinline]] void spoilCaptureIn(Runtime &runtime, gpuStream_t stream,
                                                 const char *call,
                                                 const std::exception &failure) noexcept;

// The stream that a call puts its work in, and whether the call then waits for that work.
struct Submission {
    constexpr Submission(gpuStream_t stream, bool blocks = false, bool onlyForHost = false)
        : stream(stream), blocks(blocks), onlyForHost(onlyForHost) {}

    gpuStream_t stream;
    bool blocks;
    bool onlyForHost; // The call does not wait after all if its work is all in device memory.
};

inline constexpr Submission blocking{nullptr, true};
// This is the timing of CUDA's own copies and fills.
inline constexpr Submission blockingForHost{nullptr, true, true};

// Wraps the body of a call that puts work in a stream. Programs seldom read the status of each call
// in a capture, so a failure makes the end of the capture fail too.
template <class Body>
auto inStream(const char *name, Submission submission, Body body) {
    return [name, submission, body](Runtime &runtime, auto observers) {
        if (!submission.blocks) {
            runtime.streams.noteQueuedWork(submission.stream);
        }
        try {
            return runBody(body, runtime, observers);
        } catch (const std::exception &failure) {
            spoilCaptureIn(runtime, submission.stream, name, failure);
            throw;
        }
    };
}

template <class Body>
gpuError_t callInStream(const char *name, Submission submission, Body body) {
    return call(name, inStream(name, submission, body));
}

// Works as call() does, for a free or a destroy, which succeeds while the process is exiting.
template <class Body, class Tell = std::nullptr_t>
gpuError_t callToRelease(const char *name, Body body, Tell tellAtExit = {}) {
    const auto unlessUnloading = [&](Runtime &runtime, auto observers) {
        try {
            runBody(body, runtime, observers);
        } catch (const Error &error) {
            if (error.code() != gpuErrorCudartUnloading) {
                throw;
            }
        }
    };
    return call(name, unlessUnloading, AtExit::succeed, tellAtExit);
}

// These two also tell the observers of a release in an exit handler, so that the checker does not
// report a leak.
template <class Body>
gpuError_t callToFree(const char *name, const void *ptr, Body body) {
    return callToRelease(
        name, body, [ptr](Observers observers) { observers.tell(&Observer::freedAtExit, ptr); });
}

template <class Body>
gpuError_t callToEndContext(const char *name, Body body) {
    return callToRelease(
        name, body, [](Observers observers) { observers.tell(&Observer::contextEndedAtExit); });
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

// Works as call() does, and stores what the body returns in `*result`. A failure leaves that
// untouched.
template <class Result, class Body>
gpuError_t callToGet(const char *name, Result *result, Body body) {
    return call(name, [&](Runtime &runtime, auto observers) {
        Result &checked = required(result);
        checked = runBody(body, runtime, observers);
    });
}

// Does the same, but a failure leaves `*result` zero or null, as suits a new handle.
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
