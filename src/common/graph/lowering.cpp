#include "graph/lowering.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

// Further branches share these streams, which only orders them more than they need.
constexpr std::size_t mostBranches = 16;

// Gives each step a branch. A step goes on where one of its dependencies has ended, if it can.
std::vector<std::size_t> branchesOf(std::span<const Step> steps, std::size_t most) {
    std::vector<std::size_t> branches;
    std::vector<std::size_t> lastSteps;
    for (const Step &step : steps) {
        auto last = std::ranges::find_first_of(lastSteps, step.follows);
        if (last == lastSteps.end()) {
            last = lastSteps.size() < most ? lastSteps.emplace(last)
                                           : std::ranges::min_element(lastSteps);
        }
        *last = branches.size();
        branches.push_back(last - lastSteps.begin());
    }
    return branches;
}

bool meansLostCapture(gpuError_t code) {
    return code == gpuErrorStreamCaptureInvalidated || code == gpuErrorCapturedEvent;
}

class Lowering {
public:
    Lowering(const GraphServices &services, Context &context)
        : services_(services), context_(context) {
        streams_.reserve(mostBranches);
    }
    Lowering(const Lowering &) = delete;
    Lowering &operator=(const Lowering &) = delete;

    ~Lowering() {
        if (!streams_.empty()) {
            attempt([this] { joinBranches(); });
            services_.captures.cancel(streams_.front());
        }
        for (const Stream &stream : streams_) {
            attempt([&] { services_.streams.destroy(stream.ref().native, false); });
        }
    }

    Lowered run(std::span<const Step> steps) {
        const bool mayBranch = Captures::canJoin(*context_.device, *context_.device);
        const std::vector<std::size_t> branches = branchesOf(steps, mayBranch ? mostBranches : 1);
        const std::vector<bool> isAwaited = awaitedAcross(steps, branches);
        begin(steps.empty() ? 1 : std::ranges::max(branches) + 1);

        Lowered lowered{nullptr, std::vector<void *>(steps.size())};
        std::vector<gpuEvent_t> ends(steps.size());
        for (std::size_t index = 0; index < steps.size(); ++index) {
            const Stream &stream = streams_[branches[index]];
            for (const std::size_t earlier : steps[index].follows) {
                if (branches[earlier] != branches[index]) {
                    services_.captures.wait(stream, ends[earlier], 0);
                }
            }
            lowered.kernelNodes[index] = capture(*steps[index].work, stream);
            ends[index] = isAwaited[index] ? endOf(stream) : nullptr;
        }
        joinBranches();
        lowered.recording =
            std::make_shared<Recording>(context_, services_.captures.end(streams_.front()));
        release();
        return lowered;
    }

private:
    static std::vector<bool> awaitedAcross(std::span<const Step> steps,
                                           std::span<const std::size_t> branches) {
        std::vector<bool> isAwaited(steps.size());
        for (std::size_t index = 0; index < steps.size(); ++index) {
            for (const std::size_t earlier : steps[index].follows) {
                isAwaited[earlier] = isAwaited[earlier] || branches[earlier] != branches[index];
            }
        }
        return isAwaited;
    }

    // The mode is relaxed, so that only a wait for the whole context can disturb the capture.
    void begin(std::size_t branchCount) {
        while (streams_.size() < branchCount) {
            gpuStream_t made = services_.streams.create(context_, gpuStreamNonBlocking, 0);
            streams_.emplace_back(StreamRef{&context_, made, true});
        }
        services_.captures.begin(streams_.front(), gpuStreamCaptureModeRelaxed, false);
        gpuEvent_t start = branchCount > 1 ? endOf(streams_.front()) : nullptr;
        for (const Stream &branch : std::span(streams_).subspan(1)) {
            services_.captures.wait(branch, start, 0);
            ++openBranches_;
        }
    }

    void joinBranches() {
        for (; openBranches_ > 0; --openBranches_) {
            services_.captures.wait(streams_.front(), endOf(streams_[openBranches_]), 0);
        }
    }

    // If this fails, the destructor tries what is left once more.
    void release() {
        for (OwnedEvent &event : events_) {
            event.reset();
        }
        for (; !streams_.empty(); streams_.pop_back()) {
            services_.streams.destroy(streams_.back().ref().native, false);
        }
    }

    void *capture(const NodeWork &work, const Stream &stream) const {
        work.queue(stream);
        if (work.nativeLaunch() == nullptr || work.context != &context_) {
            return nullptr;
        }
        const auto entered = context_.enter();
        return context_.driver->graphs->lastNodeOf(stream.ref().native);
    }

    gpuEvent_t endOf(const Stream &stream) {
        gpuEvent_t event = events_.emplace_back(makeEvent(context_, gpuEventDisableTiming)).get();
        services_.captures.record(stream, event);
        return event;
    }

    const GraphServices &services_;
    Context &context_;
    std::vector<OwnedEvent> events_;
    std::vector<Stream> streams_;
    // These follow the first stream, and have yet to be joined to it.
    std::size_t openBranches_ = 0;
};

} // namespace

Lowered lower(const GraphServices &services, Context &context, std::span<const Step> steps) {
    // A wait for the whole context that another thread had already decided on invalidates the
    // capture. Our later waits spare it, so only another library can use up the tries.
    constexpr int mostTries = 64;
    const Captures::Hidden hidden(services.captures);
    for (int tries = 1;; ++tries) {
        try {
            return Lowering(services, context).run(steps);
        } catch (const Error &error) {
            if (!meansLostCapture(error.code()) || tries == mostTries) {
                throw;
            }
        }
    }
}

} // namespace gpuabi
