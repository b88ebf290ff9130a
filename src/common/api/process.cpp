// Starts the library on its first call, and handles fork and exit.

#include "api/boundary.hpp"
#include "api/startup.hpp"
#include "base/log.hpp"
#include "base/mutex.hpp"
#include "stream/watchdog.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <thread>

namespace gpuabi {

std::atomic<Runtime *> directRuntime{nullptr};

namespace {

enum class Phase { running, forked, exiting };

std::atomic<Phase> phase{Phase::running};
std::atomic<const Startup *> started{nullptr};
Mutex<LockRank::startUp> starting;
// This is set in place of directRuntime while calls are observed, and need nothing else.
std::atomic<Runtime *> observedRuntime{nullptr};

template <Phase next>
void enterPhase() {
    // A forked child stays in that phase while it exits.
    Phase running = Phase::running;
    phase.compare_exchange_strong(running, next);
    directRuntime = nullptr;
    observedRuntime = nullptr;
}

// Some vendors' exit handlers crash while work is running. This waits only briefly, since the work
// may itself be waiting for this process.
void letWorkEnd(Runtime &runtime) {
    const auto needsIt = [](const backend::Driver *driver) {
        return driver->traits.exitsOnlyWhenIdle;
    };
    if (std::ranges::none_of(runtime.devices.drivers(), needsIt)) {
        return;
    }
    std::packaged_task<void()> await([&runtime, needsIt] {
        runtime.contexts.forEachOpen([&](const Context &context) {
            if (needsIt(context.driver)) {
                attempt([&] { context.synchronize(); });
            }
        });
        for (const backend::Driver *driver : runtime.devices.drivers()) {
            attempt([&] { driver->streamOps->awaitCompletionThread(); });
        }
    });
    const std::future<void> ended = await.get_future();
    std::thread waiter(std::move(await));
    if (ended.wait_for(std::chrono::seconds(2)) == std::future_status::ready) {
        waiter.join();
    } else {
        waiter.detach();
    }
}

void prepareForExit() {
    enterPhase<Phase::exiting>();
    const Startup *done = started;
    if (phase == Phase::exiting && done && done->runtime) {
        attempt([done] { letWorkEnd(*done->runtime); });
        Watchdog::leaveVendorsAlone();
        Observers(done->runtime->observers).tell(&Observer::exiting);
    }
}

const Startup &start() {
    // This comes before the lock, which a child that is forked during start-up would find held.
    [[maybe_unused]] static const int watching =
        pthread_atfork(nullptr, nullptr, enterPhase<Phase::forked>);
    const std::lock_guard lock(starting);
    if (const Startup *done = started) {
        return *done;
    }
    const auto *startup = new Startup;
    // This is registered after the vendors have loaded, so that it runs before their own exit
    // handlers.
    std::atexit(prepareForExit);
    started = startup;
    if (Runtime *runtime = startup->runtime.get(); runtime && !log::isEnabled(log::api)) {
        (runtime->observers.isEmpty() ? directRuntime : observedRuntime) = runtime;
    }
    return *startup;
}

constexpr const char *forkedText =
    "this process was forked after the library had started, and GPU state does not survive that. "
    "Fork before the first call, or exec.";

} // namespace

const Startup &startup() {
    if (const Startup *done = started) {
        return *done;
    }
    if (phase == Phase::forked) {
        fail(gpuErrorForkedProcess, forkedText);
    }
    return start();
}

bool refuseIfForked(const char *call) noexcept {
    if (phase == Phase::forked) {
        recordWithoutMemory(call, gpuErrorForkedProcess, forkedText);
    }
    return phase == Phase::forked;
}

Runtime &admit(const char *call) {
    if (phase == Phase::exiting) {
        fail(gpuErrorCudartUnloading,
             "the process is exiting, and the vendors' libraries may be gone. "
             "Make this call before main returns.");
    }
    const Startup &done = startup();
    log::write(log::api, call);
    if (done.failure) {
        throw Error(*done.failure);
    }
    return *done.runtime;
}

const ObserverList *observersAtExit() {
    const Startup *done = started;
    return phase == Phase::exiting && done && done->runtime ? &done->runtime->observers : nullptr;
}

bool mayBeObserved() {
    const Startup *done = started;
    return phase == Phase::running &&
           (done == nullptr || (done->runtime && !done->runtime->observers.isEmpty()));
}

const ObserverList *observersIfStarted() {
    const Startup *done = started;
    return phase == Phase::running && done && done->runtime ? &done->runtime->observers : nullptr;
}

CallScope::CallScope(const char *name, const void *returnAddress, AtExit atExit) noexcept
    : call_(name, returnAddress), runtime_(observedRuntime.load(std::memory_order_acquire)) {
    if (runtime_ == nullptr) {
        if (refuseIfForked(name)) {
            call_.result = gpuErrorForkedProcess;
        } else if (phase == Phase::exiting && atExit == AtExit::succeed) {
            call_.result = gpuSuccess;
        } else if (const gpuError_t refusal = guard(name, [&] { runtime_ = &admit(name); })) {
            call_.result = refusal;
        }
    }
    if (runtime_ != nullptr) {
        runtime_->observers.enter(call_);
    }
}

CallScope::~CallScope() {
    if (runtime_ == nullptr) {
        return;
    }
    runtime_->observers.leave(call_);
    // A failure has already been logged, with its cause.
    if (log::isEnabled(log::api) &&
        (call_.result == gpuSuccess || call_.result == gpuErrorNotReady)) {
        log::write(log::api, call_.name, " returned ", errorName(call_.result));
    }
}

} // namespace gpuabi
