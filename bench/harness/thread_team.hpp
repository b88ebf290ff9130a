// Threads that do timed work at the same moment.
#pragma once

#include <atomic>
#include <barrier>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace gpuabi::bench {

/// The threads outlive each job, so that no job pays for a thread's first call into the driver.
class ThreadTeam {
public:
    using Job = std::function<double(int member)>;

    explicit ThreadTeam(int size);
    ~ThreadTeam();
    ThreadTeam(const ThreadTeam &) = delete;
    ThreadTeam &operator=(const ThreadTeam &) = delete;

    /// Runs `job` on every member, and returns the mean of their results or throws what one threw.
    double meanOf(const Job &job);

private:
    struct Outcome {
        double value = 0;
        std::exception_ptr error;
    };

    void serve(int member);

    /// Null tells the members to end.
    const Job *job_ = nullptr;
    std::vector<Outcome> outcomes_;
    /// The members and the caller meet here before and after each job.
    std::barrier<> meeting_;
    std::atomic<std::size_t> awake_ = 0;
    std::vector<std::jthread> threads_;
};

} // namespace gpuabi::bench
