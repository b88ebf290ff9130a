#include "graph/recording.hpp"

namespace gpuabi {

// Makes launches run one after another, whatever their streams, and knows when they have ended.
class LaunchSequence {
public:
    template <class Launch>
    void add(const Stream &workStream, Launch launch) {
        const std::lock_guard lock(mutex_);
        helpers_.run(workStream, launch);
    }

    // Waits for the launches so far. Other threads may go on launching meanwhile.
    void await() noexcept {
        std::unique_lock lock(mutex_);
        const bool waited = attempt([&] {
            if (const std::optional<Fence> end = helpers_.endOfUses()) {
                const Unlocked unlocked(lock);
                end->await();
            }
        });
        if (!waited) {
            helpers_.await();
        }
    }

private:
    Mutex<LockRank::graphLaunches> mutex_;
    HelperStreams helpers_;
};

Recording::Recording(Context &context, Captures::Ended ended)
    : context_(context), capture_(std::move(ended.capture)),
      sequence_(capture_->hasMemory() ? std::make_shared<LaunchSequence>() : nullptr),
      native_(std::move(ended.graph)) {}

Recording::Recording(const Recording &original)
    : context_(original.context_), capture_(original.capture_), sequence_(original.sequence_),
      native_(
          context_,
          [&](backend::Driver &driver) {
              return driver.graphs->cloneGraph(original.native_.get());
          },
          [](backend::Driver &driver, void *graph) { driver.graphs->destroyGraph(graph); }) {}

const std::vector<Recording::Node> &Recording::nodes() const {
    const std::lock_guard lock(listing_);
    if (!nodes_) {
        const auto entered = context_.enter();
        const backend::Graphs &vendor = *context_.driver->graphs;
        std::vector<Node> nodes;
        for (void *node : vendor.nodesOf(native_.get())) {
            if (const gpuGraphNodeType type = vendor.typeOf(node); type != gpuGraphNodeTypeEmpty) {
                nodes.push_back({node, type});
            }
        }
        nodes_ = std::move(nodes);
    }
    return *nodes_;
}

gpuKernelNodeParams Recording::kernelAt(std::size_t position) const {
    void *node = nodes()[position].native;
    const auto entered = context_.enter();
    return context_.driver->graphs->kernelOf(node);
}

// HIP crashes on a graph with another GPU's kernel.
void Recording::admit(const NodeWork &kernel) const {
    const Device &device = *kernel.context->device;
    if (kernel.context != &context_ && !Captures::canJoin(device, *context_.device)) {
        fail(gpuErrorInvalidDevice, "the node was captured on device ", context_.device->id,
             ", and cannot have a kernel of device ", device.id, ". Make the first one current.");
    }
    capture_->noteMember(*kernel.context);
    kernel.enrolIn(*capture_);
}

void Recording::setKernel(std::size_t position, const NodeWork &kernel) {
    admit(kernel);
    void *node = nodes()[position].native;
    const auto &[handle, launch] = *kernel.nativeLaunch();
    const auto entered = kernel.context->enter();
    context_.driver->graphs->setKernel(node, handle, launch);
}

Executable::Executable(const GraphServices &services, std::shared_ptr<const Recording> recording,
                       unsigned long long flags)
    : services_(services), flags_(flags) {
    replace(std::move(recording));
}

Executable::~Executable() {
    if (sequence_ && launched_) {
        sequence_->await();
    }
}

void Executable::replace(std::shared_ptr<const Recording> recording) {
    Context &context = recording->context_;
    Resource<void *> native(
        context,
        [&](backend::Driver &driver) {
            return driver.graphs->instantiate(recording->native_.get(), flags_);
        },
        [](backend::Driver &driver, void *made) { driver.graphs->destroyInstance(made); });
    std::shared_ptr<LaunchSequence> sequence = recording->sequence_;
    if (!sequence && !context.driver->traits.tendsGraphLaunches) {
        sequence = std::make_shared<LaunchSequence>();
    }
    // The new instance's launches must follow the old one's. Without a sequence, nothing tells
    // which streams those are in.
    if (launched_) {
        sequence_ ? sequence_->await()
                  : awaitAllStreams(services_.streams, services_.captures, context);
    }
    launched_ = false;
    native_ = std::move(native);
    sequence_ = std::move(sequence);
    original_ = latest_ = std::move(recording);
}

bool Executable::launch(const Stream &stream) {
    Capture &capture = latest_->capture();
    // This is read before the launch, since another thread may destroy the instance as soon as it
    // sees the launch run.
    const bool waits = capture.usesPageableMemory();
    launched_ = true;
    capture.noteLaunch(stream);
    services_.crossSync.submitIn(latest_->context_, stream, [this](const Stream &workStream) {
        const auto launch = [&] { workStream.launchGraph(native_.get()); };
        if (sequence_) {
            sequence_->add(workStream, launch);
        } else {
            launch();
        }
    });
    if (waits) {
        stream.synchronizeBesideCaptures();
    }
    return waits;
}

void Executable::upload(const Stream &stream) const {
    services_.crossSync.submitIn(latest_->context_, stream, [this](const Stream &workStream) {
        const auto entered = workStream.context().enter();
        workStream.context().driver->graphs->upload(workStream.ref().native, native_.get());
    });
}

void Executable::setKernel(std::size_t position, const NodeWork &kernel) {
    void *node = original_->nodes()[position].native;
    latest_->admit(kernel);
    backend::Driver &driver = *latest_->context_.driver;
    if (!driver.traits.tendsGraphLaunches && launched_) {
        sequence_->await();
    }
    const auto &[handle, launch] = *kernel.nativeLaunch();
    const auto entered = kernel.context->enter();
    driver.graphs->setKernelIn(native_.get(), node, handle, launch);
}

bool Executable::tryToSetNode(void *node, const backend::NodeSpec &spec, const Context &executor) {
    const auto entered = executor.enter();
    return executor.driver->graphs->setNodeIn(native_.get(), node, spec, executor.native.handle);
}

gpuGraphExecUpdateResult
Executable::updateInPlace(const std::shared_ptr<const Recording> &recording) {
    const Context &context = recording->context_;
    const auto entered = context.enter();
    const auto relaxed = context.relaxCaptureMode();
    const gpuGraphExecUpdateResult result =
        context.driver->graphs->update(native_.get(), recording->native_.get());
    if (result == gpuGraphExecUpdateSuccess) {
        latest_ = recording;
    }
    return result;
}

// With a sequence, the memory of the old graph would have to outlive its launches.
bool Executable::mayUpdateInPlace(const Recording &recording) const {
    return &recording.context_ == &latest_->context_ && !sequence_ && !recording.sequence_;
}

bool Executable::tryToUpdateInPlace(const std::shared_ptr<const Recording> &recording) {
    return mayUpdateInPlace(*recording) && updateInPlace(recording) == gpuGraphExecUpdateSuccess;
}

gpuGraphExecUpdateResult Executable::compareWith(const Recording &recording) const {
    if (&recording.context_ != &latest_->context_) {
        return gpuGraphExecUpdateErrorParametersChanged;
    }
    const std::vector<Recording::Node> &before = original_->nodes();
    const std::vector<Recording::Node> &after = recording.nodes();
    if (before.size() != after.size()) {
        return gpuGraphExecUpdateErrorTopologyChanged;
    }
    return std::ranges::equal(before, after, {}, &Recording::Node::type, &Recording::Node::type)
               ? gpuGraphExecUpdateSuccess
               : gpuGraphExecUpdateErrorNodeTypeChanged;
}

gpuGraphExecUpdateResult Executable::update(const std::shared_ptr<const Recording> &recording) {
    if (mayUpdateInPlace(*recording)) {
        return updateInPlace(recording);
    }
    const gpuGraphExecUpdateResult result = compareWith(*recording);
    if (result == gpuGraphExecUpdateSuccess) {
        replace(recording);
    }
    return result;
}

} // namespace gpuabi
