// The sticky error of a context on a host device. As on a GPU, the first kernel that fails sets it
// for good, and no later kernel runs.
#pragma once

#include "base/error.hpp"
#include "support/host_code.hpp"

#include <atomic>

namespace gpuabi::host {

class Fault {
public:
    using Outcome = host_code::Outcome;

    gpuError_t code() const {
        const Outcome outcome = outcome_;
        if (outcome == Outcome::finished) {
            return gpuSuccess;
        }
        return outcome == Outcome::assertionFailed ? gpuErrorAssert : gpuErrorLaunchFailure;
    }

    void note(Outcome outcome) {
        Outcome none = Outcome::finished;
        outcome_.compare_exchange_strong(none, outcome);
    }

    void report() const {
        if (const gpuError_t error = code(); error != gpuSuccess) {
            fail(error, cause(), errorAdvice(error));
        }
    }

private:
    const char *cause() const {
        switch (outcome_) {
        case Outcome::assertionFailed:
            return "an assertion failed in a kernel on a host device, which has printed it. ";
        case Outcome::trapped:
            return "a kernel on a host device called __trap. ";
        case Outcome::deadlocked:
            return "the threads of a block on a host device are deadlocked, since they wait in "
                   "different operations. Each live lane in the mask of a warp operation must make "
                   "it with the same mask. ";
        case Outcome::notCooperative:
            return "a kernel on a host device synchronized its grid, which needs a cooperative "
                   "launch. ";
        default:
            return "a kernel on a host device had no memory for its threads. ";
        }
    }

    std::atomic<Outcome> outcome_{Outcome::finished};
};

} // namespace gpuabi::host
