#include "host/workers.hpp"

#include "base/scope_exit.hpp"

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

namespace gpuabi::host {
namespace {

thread_local bool onWorker = false;

class Workers {
public:
    void run(std::function<void()> job) {
        const std::lock_guard lock(mutex_);
        if (jobs_.size() == idle_) {
            startThread();
            ++idle_;
        }
        jobs_.push_back(std::move(job));
        jobWaiting_.notify_one();
    }

private:
    static constexpr std::chrono::seconds idleLifetime{1};

    // The thread inherits a full mask, so that the program's signals go to the program's threads.
    void startThread() {
        sigset_t blocked;
        sigset_t previous;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
            sigdelset(&blocked, fault);
        }
        pthread_sigmask(SIG_BLOCK, &blocked, &previous);
        const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });
        std::thread([this] { serve(); }).detach();
    }

    void serve() {
        onWorker = true;
        pthread_setname_np(pthread_self(), "gpuabi-host");
        std::unique_lock lock(mutex_);
        while (jobWaiting_.wait_for(lock, idleLifetime, [this] { return !jobs_.empty(); })) {
            std::function<void()> job = std::move(jobs_.front());
            jobs_.pop_front();
            --idle_;
            lock.unlock();
            job();
            job = nullptr;
            lock.lock();
            ++idle_;
        }
        --idle_;
    }

    std::mutex mutex_;
    std::condition_variable jobWaiting_;
    std::deque<std::function<void()>> jobs_;
    std::size_t idle_ = 0; // Never fewer than there are jobs.
};

} // namespace

void runOnWorker(std::function<void()> job) {
    // Never destroyed: its threads outlive the program's destructors.
    static auto *const workers = new Workers;
    workers->run(std::move(job));
}

bool isWorkerThread() {
    return onWorker;
}

} // namespace gpuabi::host
