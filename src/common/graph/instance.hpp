// An instance of a graph. It launches one graph of the vendor's where it can. Otherwise it replays
// its steps, which means that each launch queues them one after another.
#pragma once

#include "graph/lowering.hpp"

namespace gpuabi {

class Instance {
public:
    // `fallback` gives the context for a graph whose work needs none.
    Instance(const GraphServices &services, const Graph &graph, unsigned long long flags,
             const std::function<Context &()> &fallback);
    Instance(const Instance &) = delete;
    Instance &operator=(const Instance &) = delete;
    ~Instance();

    Context &context() const { return *context_; }
    const Members &members() const { return members_; }
    std::span<const Step> steps() const { return steps_; }

    // If so, a launch is done with this object once its work is in the stream.
    bool launchesDirectly() const { return direct_ != nullptr; }
    // Returns whether it may have waited for work.
    bool launch(const Stream &stream);
    void upload(const Stream &stream);

    void change(const Graph::Node &node, SharedWork work);
    // These give the work of a graph to the whole instance, and to one child node. They do nothing
    // if the steps differ.
    gpuGraphExecUpdateResultInfo update(const Graph &graph);
    gpuGraphExecUpdateResultInfo updateChild(const Graph::Node &node, const Graph &child);

private:
    std::size_t stepOf(const Graph::Node &node) const;
    gpuGraphExecUpdateResultInfo take(std::span<Step> newer, std::size_t first);
    gpuGraphExecUpdateResult takeCaptured(std::span<const Step> newer, std::size_t first);
    void setWork(std::size_t index, SharedWork work);
    bool tryToSetInPlace(std::size_t index, const NodeWork &work);
    void prepare();
    bool tryToLower();
    void replay(const Stream &stream);
    void awaitReplaysIfNeeded() const;

    const GraphServices &services_;
    const unsigned long long flags_;
    Members members_;
    Context *context_ = nullptr;
    std::vector<Step> steps_;
    std::vector<std::size_t> memorySteps_;
    std::vector<std::pair<gpuGraphNode_t, std::size_t>> byNode_; // It is sorted.
    std::map<std::size_t, Executable> captured_;                 // The key is the step.

    // Launches hold this unless they are direct.
    Mutex<LockRank::graphInstance> mutex_;
    bool replays_ = false;
    std::optional<Executable> lowered_;
    std::vector<Lowered::Node> loweredNodes_;
    // It is null while the instance replays, and from a change until it has been lowered again.
    std::atomic<Executable *> direct_{nullptr};
    std::optional<Fence> lastReplay_;
    std::uintptr_t lastStream_ = 0;
};

} // namespace gpuabi
