// The program's own ranges. Programs begin one before they fork or choose a GPU, and some have no
// GPU, so these calls do not start the library.
#include "api/boundary.hpp"
#include "base/containers/per_thread.hpp"
#include "trace/profilers.hpp"

using namespace gpuabi;

namespace {

struct OpenRange {
    int level;
    std::string name;
    std::chrono::steady_clock::time_point beginning;
};

// It has only the ranges that an observer may want.
using OpenRanges = std::vector<OpenRange>;

constinit thread_local int rangeDepth = 0;

} // namespace

int gpuRangePush(const char *name) {
    name = name ? name : "";
    pushProfilerRange(name);
    if (mayBeObserved()) {
        attempt([&] {
            PerThread<OpenRanges>::get().push_back(
                {rangeDepth, name, std::chrono::steady_clock::now()});
        });
    }
    return rangeDepth++;
}

int gpuRangePop() {
    if (rangeDepth == 0) {
        return -1;
    }
    --rangeDepth;
    OpenRanges *open = PerThread<OpenRanges>::find();
    if (open != nullptr && !open->empty() && open->back().level == rangeDepth) {
        if (const ObserverList *observers = observersIfStarted()) {
            Observers(*observers)
                .tell(&Observer::rangeEnded, std::string_view(open->back().name),
                      open->back().beginning);
        }
        open->pop_back();
    }
    popProfilerRange();
    return rangeDepth;
}
