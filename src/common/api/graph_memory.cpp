// The nodes that allocate and free. An allocation node has its block from the moment that it is
// added, so in a launch neither it nor the graph's own free of that block has anything to do.
#include "api/node_kinds.hpp"
#include "api/pool_handles.hpp"

using namespace gpuabi;

namespace {

// A block of the default pool. As with one that a capture allocates, a free takes effect only when
// this object has ended, and a launch cancels it. An instance keeps the object until its launches
// have ended.
class GraphBlock {
public:
    GraphBlock(Pools &pools, Context &context, size_t bytes)
        : bytes(bytes), pools_(pools), holder_(std::make_shared<Capture>(context)),
          address_(pools.withRoom(*context.device, Allocation::Kind::device,
                                  [&] { return pools.allocateNow(context, bytes, holder_); })) {
        // Nothing is allocated until the first launch. A failure must not lose the block.
        ScopeExit again([this] { noteFree(); });
        pools_.freeNow(address_);
        again.dismiss();
    }

    void *address() const { return address_; }

    void noteAllocation(const Stream &stream) { holder_->noteLaunch(stream); }
    // If two threads launch at once, the second finds the block freed already.
    void noteFree() {
        attempt([this] { pools_.freeNow(address_); });
    }

    const size_t bytes;

private:
    Pools &pools_;
    const std::shared_ptr<Capture> holder_;
    void *const address_;
};

class AllocationWork final : public WorkWith<gpuGraphNodeTypeMemAlloc, gpuMemAllocNodeParams> {
public:
    AllocationWork(Runtime &runtime, Context &context, const Parameters &given,
                   std::shared_ptr<GraphBlock> block)
        : WorkWith(runtime, context, given), block(std::move(block)),
          access_(given.accessDescs, given.accessDescs + given.accessDescCount) {
        parameters_.accessDescs = access_.data();
        parameters_.dptr = this->block->address();
    }

    void noteLaunch(const Stream &stream) const override { block->noteAllocation(stream); }

    void enrolIn(Capture &capture) const override {
        capture.keep(block);
        capture.noteMemory();
    }

    const std::shared_ptr<GraphBlock> block;

private:
    const std::vector<gpuMemAccessDesc> access_;
};

class FreeWork final : public WorkWith<gpuGraphNodeTypeMemFree, void *> {
public:
    // `block` is null for memory that the graph does not allocate.
    FreeWork(Runtime &runtime, Context &context, void *address, std::shared_ptr<GraphBlock> block)
        : WorkWith(runtime, context, address), block_(std::move(block)) {}

    void noteLaunch(const Stream &) const override {
        if (block_) {
            block_->noteFree();
        }
    }

    void queue(const Stream &stream) const override {
        if (block_) {
            return;
        }
        Observers(runtime_.observers)
            .around([&] { return FreeRequest{parameters_, FreeRequest::Timing::inStream, stream}; },
                    [&] { runtime_.pools.free(parameters_, stream); });
    }

    std::optional<VendorNode> asVendorNode() const override {
        return block_ ? std::optional(VendorNode{}) : std::nullopt;
    }

    // The checker cannot place a free within a launch, so it must not judge the launch.
    void describe(const Stream &stream, const VisitWork &visit) const override {
        if (!block_) {
            visit(Work(stream, Work::Kind::nativeCall));
        }
    }

private:
    const std::shared_ptr<GraphBlock> block_;
};

const AllocationWork &allocationAt(const Graph &graph, std::size_t index) {
    return static_cast<const AllocationWork &>(*graph.at(index).work);
}

// Gives the smallest block that is large enough and that an earlier node has freed, or null.
std::shared_ptr<GraphBlock> vacantBlock(const Graph &graph, std::span<const std::size_t> follows,
                                        const Context &context, size_t bytes) {
    std::shared_ptr<GraphBlock> best;
    std::vector<bool> isAncestor;
    for (const auto &[address, use] : graph.blocks) {
        const AllocationWork &earlier = allocationAt(graph, use.allocatedBy);
        if (use.freedBy && earlier.context == &context && earlier.block->bytes >= bytes &&
            (!best || earlier.block->bytes < best->bytes)) {
            if (isAncestor.empty()) {
                isAncestor = graph.ancestorsOf(follows);
            }
            best = isAncestor[*use.freedBy] ? earlier.block : best;
        }
    }
    return best;
}

Graph::Node &addAllocation(Runtime &runtime, Graph &graph, std::vector<std::size_t> follows,
                           gpuMemAllocNodeParams &parameters) {
    checkPoolProperties(parameters.poolProps);
    checkNotEmpty(parameters.bytesize);
    Device &device = runtime.virtualMemory.deviceAt(parameters.poolProps.location);
    // The pool is shared, so a node must not take away the access that others have to it.
    std::vector<gpuMemAccessDesc> grants;
    std::ranges::remove_copy(descriptionsAt(parameters.accessDescs, parameters.accessDescCount),
                             std::back_inserter(grants), gpuMemAccessFlagsProtNone,
                             &gpuMemAccessDesc::flags);
    setPoolAccess(runtime, defaultPoolOf(runtime, device), grants);
    Context &context = runtime.contexts.primary(device);
    std::shared_ptr<GraphBlock> block = vacantBlock(graph, follows, context, parameters.bytesize);
    if (!block) {
        block = std::make_shared<GraphBlock>(runtime.pools, context, parameters.bytesize);
        Observers(runtime.observers).tell(&Observer::reserved, block->address(), block->bytes);
    }
    // The entry is made first, so that nothing can fail once the node has been added.
    auto entry = std::map<void *, Graph::Block>{{block->address(), {}}}.extract(block->address());
    Graph::Node &node = graph.add(
        std::make_shared<AllocationWork>(runtime, context, parameters, block), std::move(follows));
    graph.blocks.insert(std::move(entry)).position->second = {node.index};
    parameters.dptr = block->address();
    return node;
}

Graph::Node &addFree(Runtime &runtime, Graph &graph, std::vector<std::size_t> follows, void *ptr) {
    const auto own = graph.blocks.find(ptr);
    if (own == graph.blocks.end()) {
        const PointerInfo info = runtime.resolver.resolveExactly(ptr);
        if (info.type != gpuMemoryTypeDevice || info.allocation == nullptr || info.base != ptr) {
            fail(gpuErrorInvalidValue, ptr,
                 " is not the first byte of device memory that gpuabi has allocated.");
        }
        return graph.add(std::make_shared<FreeWork>(runtime, *info.context, ptr, nullptr),
                         std::move(follows));
    }
    Graph::Block &use = own->second;
    if (use.freedBy) {
        fail(gpuErrorInvalidValue, "the graph frees ", ptr,
             " already. Add one node for each free.");
    }
    if (!graph.ancestorsOf(follows)[use.allocatedBy]) {
        fail(gpuErrorInvalidValue, "the free of ", ptr,
             " would not follow its allocation. Add that node, or a later one, as a dependency.");
    }
    const AllocationWork &allocation = allocationAt(graph, use.allocatedBy);
    Graph::Node &node =
        graph.add(std::make_shared<FreeWork>(runtime, *allocation.context, ptr, allocation.block),
                  std::move(follows));
    use.freedBy = node.index;
    return node;
}

template <class Kind>
const auto &parametersOf(const Runtime &runtime, gpuGraphNode_t node) {
    return static_cast<const Kind &>(*nodeOfType(runtime, node, Kind::nodeType).work).parameters();
}

} // namespace

gpuError_t gpuGraphAddMemAllocNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                   const gpuGraphNode_t *dependencies, size_t count,
                                   gpuMemAllocNodeParams *parameters) {
    return callToAddNode(
        __func__, node, graph, dependencies, count,
        [&](Runtime &runtime, Graph &into, std::vector<std::size_t> follows) -> Graph::Node & {
            return addAllocation(runtime, into, std::move(follows),
                                 required(parameters, "parameters"));
        });
}

gpuError_t gpuGraphAddMemFreeNode(gpuGraphNode_t *node, gpuGraph_t graph,
                                  const gpuGraphNode_t *dependencies, size_t count, void *ptr) {
    return callToAddNode(
        __func__, node, graph, dependencies, count,
        [&](Runtime &runtime, Graph &into, std::vector<std::size_t> follows) -> Graph::Node & {
            checkNotNull(ptr, "the address");
            return addFree(runtime, into, std::move(follows), ptr);
        });
}

gpuError_t gpuGraphMemAllocNodeGetParams(gpuGraphNode_t node, gpuMemAllocNodeParams *parameters) {
    return callToGet(__func__, parameters,
                     [&](Runtime &runtime) { return parametersOf<AllocationWork>(runtime, node); });
}

gpuError_t gpuGraphMemFreeNodeGetParams(gpuGraphNode_t node, void *ptr) {
    return callToMake(__func__, static_cast<void **>(ptr),
                      [&](Runtime &runtime) { return parametersOf<FreeWork>(runtime, node); });
}
