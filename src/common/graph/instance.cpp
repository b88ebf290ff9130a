#include "graph/instance.hpp"

#include "base/log.hpp"
#include "base/scope_exit.hpp"

#include <ranges>

namespace gpuabi {

Instance::Instance(const GraphServices &services, const Graph &graph, unsigned long long flags,
                   const std::function<Context &()> &fallback)
    : services_(services), flags_(flags) {
    graph.unfoldInto(steps_, std::nullopt);
    byNode_.reserve(steps_.size());
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        const Step &step = steps_[index];
        step.work->check();
        byNode_.emplace_back(step.node, index);
        Context *context = step.recording ? &step.recording->context() : step.work->context;
        context_ = context_ ? context_ : context;
        members_.add(context);
        if (step.recording) {
            members_.addAllOf(step.recording->capture());
            captured_.try_emplace(index, services, step.recording, flags);
        } else if (step.work->isAboutMemory()) {
            memorySteps_.push_back(index);
        }
    }
    std::ranges::sort(byNode_);
    context_ = context_ ? context_ : &fallback();
    members_.add(context_);
    if (graph.isOnlyCaptured()) {
        direct_ = &captured_.begin()->second;
    } else if (!captured_.empty()) {
        log::write(log::fallback, "a graph is launched node by node: a part of it was captured");
    }
    replays_ =
        !captured_.empty() || context_->driver->traits.graphNodes == backend::GraphNodes::none;
    prepare();
}

Instance::~Instance() {
    awaitReplaysIfNeeded();
}

// A node's memory must outlive the launches that are queued. So must its module, unless the vendor
// sees to that.
void Instance::awaitReplaysIfNeeded() const {
    const auto mustOutlive = [](const Step &step) {
        const Context *context = step.work->context;
        return step.work->isAboutMemory() ||
               (context != nullptr && !context->driver->traits.tendsGraphLaunches);
    };
    if (lastReplay_ && std::ranges::any_of(steps_, mustOutlive)) {
        attempt([this] { lastReplay_->await(); });
    }
}

void Instance::prepare() {
    if (direct_ == nullptr && !replays_) {
        replays_ = !tryToLower();
    }
}

bool Instance::tryToLower() {
    std::optional<Lowered> lowered = lower(*context_, steps_);
    if (!lowered) {
        // The replays must follow the launches so far.
        if (lowered_) {
            awaitAllStreams(services_.streams, services_.captures, *context_);
            lowered_.reset();
        }
        return false;
    }
    members_.addAllOf(lowered->recording->capture());
    if (!lowered_) {
        lowered_.emplace(services_, lowered->recording, flags_);
    } else if (lowered_->tryToUpdateInPlace(lowered->recording)) {
        for (std::size_t index = 0; index < steps_.size(); ++index) {
            lowered->nodes[index].native = loweredNodes_[index].native;
        }
    } else {
        lowered_->replace(lowered->recording);
    }
    loweredNodes_ = std::move(lowered->nodes);
    direct_ = &*lowered_;
    return true;
}

bool Instance::launch(const Stream &stream) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (direct_ == nullptr) [[unlikely]] {
        lock.lock();
        prepare();
    }
    for (const std::size_t index : memorySteps_) {
        steps_[index].work->noteLaunch(stream);
    }
    if (direct_ != nullptr) [[likely]] {
        lock = {};
        return direct_.load()->launch(stream);
    }
    services_.crossSync.submitIn(*context_, stream,
                                 [this](const Stream &workStream) { replay(workStream); });
    return true;
}

void Instance::replay(const Stream &stream) {
    if (!lastReplay_) {
        lastReplay_.emplace(stream);
    } else if (lastStream_ != stream.identity()) {
        lastReplay_->holdUp(stream);
    }
    lastStream_ = stream.identity();
    // After a failure, the next launch must still follow the steps that were queued.
    ScopeExit markAnyway([&] { attempt([&] { lastReplay_->moveTo(stream); }); });
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        if (steps_[index].recording) {
            captured_.at(index).launch(stream);
        } else {
            steps_[index].work->queue(stream);
        }
    }
    markAnyway.dismiss();
    lastReplay_->moveTo(stream);
}

void Instance::upload(const Stream &stream) {
    const std::lock_guard lock(mutex_);
    prepare();
    if (lowered_) {
        lowered_->upload(stream);
    }
    for (const auto &[index, executable] : captured_) {
        executable.upload(stream);
    }
}

std::size_t Instance::stepOf(const Graph::Node &node) const {
    gpuGraphNode_t handle = node.graph.at(node.index).handle;
    const auto found = std::ranges::lower_bound(byNode_, std::pair(handle, std::size_t{0}));
    if (found == byNode_.end() || found->first != handle) {
        fail(gpuErrorInvalidValue, "the instance was not made from this node. Pass a node of the "
                                   "graph as it was instantiated.");
    }
    return found->second;
}

void Instance::change(const Graph::Node &node, SharedWork work) {
    const std::size_t index = stepOf(node);
    if (node.position) {
        members_.add(work->context);
        captured_.at(index).setKernel(*node.position, *work);
    } else {
        awaitReplaysIfNeeded();
        setWork(index, std::move(work));
    }
}

void Instance::setWork(std::size_t index, SharedWork work) {
    members_.add(work->context);
    SharedWork &present = steps_[index].work;
    if (work == present || work->type == gpuGraphNodeTypeEmpty) {
        return;
    }
    if (direct_ != nullptr && !tryToSetInPlace(index, *work)) {
        direct_ = nullptr;
    }
    present = std::move(work);
}

// The vendor's graph keeps the memory and knows the contexts of the work that it was built from. So
// new work must need no others.
bool Instance::tryToSetInPlace(std::size_t index, const NodeWork &work) {
    const Lowered::Node &present = loweredNodes_[index];
    const std::optional<VendorNode> node = work.asVendorNode();
    return node && node->executor != nullptr && node->executor == present.executor &&
           node->peer == present.peer &&
           direct_.load()->tryToSetNode(present.native, node->spec, *node->executor);
}

gpuGraphExecUpdateResultInfo Instance::update(const Graph &graph) {
    std::vector<Step> newer;
    graph.unfoldInto(newer, std::nullopt);
    if (newer.size() != steps_.size()) {
        return {gpuGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
    }
    return take(newer, 0);
}

gpuGraphExecUpdateResultInfo Instance::updateChild(const Graph::Node &node, const Graph &child) {
    const std::size_t opening = stepOf(node);
    // The padding makes the new steps refer to each other by the same indices as the old ones.
    std::vector<Step> newer(opening + 1);
    child.unfoldInto(newer, opening);
    if (newer.size() != opening + 1 + steps_[opening].childSteps) {
        return {gpuGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
    }
    return take(newer, opening + 1);
}

gpuGraphExecUpdateResultInfo Instance::take(std::span<Step> newer, std::size_t first) {
    for (std::size_t index = first; index < newer.size(); ++index) {
        const Step &before = steps_[index];
        const Step &after = newer[index];
        if (before.follows != after.follows || before.childSteps != after.childSteps ||
            !before.recording != !after.recording) {
            return {gpuGraphExecUpdateErrorTopologyChanged, after.recording ? nullptr : after.node,
                    nullptr};
        }
        if (before.work->type != after.work->type) {
            return {gpuGraphExecUpdateErrorNodeTypeChanged, after.node, nullptr};
        }
        if (after.work != before.work) {
            after.work->check();
        }
    }
    if (const gpuGraphExecUpdateResult result = takeCaptured(newer, first)) {
        return {result, nullptr, nullptr};
    }
    awaitReplaysIfNeeded();
    for (std::size_t index = first; index < newer.size(); ++index) {
        setWork(index, std::move(newer[index].work));
    }
    return {gpuGraphExecUpdateSuccess, nullptr, nullptr};
}

// An update that is refused must change nothing. So only the first part can be refused once the
// parts have been compared, and a later one that the vendor will not update is replaced.
gpuGraphExecUpdateResult Instance::takeCaptured(std::span<const Step> newer, std::size_t first) {
    const std::ranges::subrange parts(captured_.lower_bound(first),
                                      captured_.lower_bound(newer.size()));
    for (const auto &[index, executable] : parts | std::views::drop(1)) {
        if (const gpuGraphExecUpdateResult result =
                executable.compareWith(*newer[index].recording)) {
            return result;
        }
    }
    for (auto &[index, executable] : parts) {
        const std::shared_ptr<const Recording> &recording = newer[index].recording;
        members_.addAllOf(recording->capture());
        if (const gpuGraphExecUpdateResult result = executable.update(recording)) {
            if (index == parts.front().first) {
                return result;
            }
            executable.replace(recording);
        }
        steps_[index].recording = recording;
    }
    return gpuGraphExecUpdateSuccess;
}

} // namespace gpuabi
