#include "thread_team.hpp"

namespace gpuabi::bench {

ThreadTeam::ThreadTeam(int size) : outcomes_(size), meeting_(size + 1) {
    for (int member = 0; member < size; ++member) {
        threads_.emplace_back([this, member] { serve(member); });
    }
}

ThreadTeam::~ThreadTeam() {
    job_ = nullptr;
    meeting_.arrive_and_wait();
}

double ThreadTeam::meanOf(const Job &job) {
    job_ = &job;
    awake_ = 0;
    meeting_.arrive_and_wait();
    meeting_.arrive_and_wait();
    double sum = 0;
    for (const Outcome &outcome : outcomes_) {
        if (outcome.error) {
            std::rethrow_exception(outcome.error);
        }
        sum += outcome.value;
    }
    return sum / static_cast<double>(outcomes_.size());
}

void ThreadTeam::serve(int member) {
    for (meeting_.arrive_and_wait(); job_ != nullptr; meeting_.arrive_and_wait()) {
        // Waking from the barrier can take as long as a whole job, so line up once more.
        ++awake_;
        while (awake_ < outcomes_.size()) {
            std::this_thread::yield();
        }
        try {
            outcomes_[member] = {(*job_)(member), nullptr};
        } catch (...) {
            outcomes_[member] = {0, std::current_exception()};
        }
        meeting_.arrive_and_wait();
    }
}

} // namespace gpuabi::bench
