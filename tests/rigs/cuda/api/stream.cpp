// Streams, and the work on them that moves no data: host functions and words in memory.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/claim.h"
#include "driver/contexts.h"
#include "driver/graphs.h"
#include "driver/polling.h"
#include "driver/streams.h"

#include <algorithm>
#include <atomic>
#include <shared_mutex>

using namespace rig;
using namespace rig::cuda;

namespace {

constexpr std::size_t mostWindowBytes = 128 << 20;

int nearestPriority(int priority) {
    return std::clamp(priority, greatestStreamPriority, leastStreamPriority);
}

CUresult createStream(const char *name, CUstream *handle, unsigned flags, int priority) {
    return serve(name, [&] {
        const ContextPtr context = currentContext();
        require(handle != nullptr && flags <= CU_STREAM_NON_BLOCKING);
        const StreamPtr stream = makeStream(context, flags == CU_STREAM_DEFAULT);
        stream->priority = nearestPriority(priority);
        stream->created.emplace();
        *handle = driver().streams.add(stream);
    });
}

bool isValid(const CUaccessPolicyWindow &window) {
    return window.num_bytes <= mostWindowBytes && window.hitRatio >= 0 && window.hitRatio <= 1 &&
           window.hitProp >= CU_ACCESS_PROPERTY_NORMAL &&
           window.hitProp <= CU_ACCESS_PROPERTY_PERSISTING &&
           window.missProp >= CU_ACCESS_PROPERTY_NORMAL &&
           window.missProp <= CU_ACCESS_PROPERTY_STREAMING;
}

// The stream of a call that asks how far it has got.
StreamPtr observedStream(CUstream handle) {
    StreamPtr stream = namedStream(handle);
    forbidCapturing(*stream);
    forbidUnsafeCall();
    return stream;
}

// `function` is given the GPU's sticky error.
void submitHostFunction(Stream &stream, std::function<void(CUresult)> function) {
    auto task = [context = stream.context, function = std::move(function)] {
        const std::lock_guard turn(context->hostFunctionTurn);
        thisThread().isInHostFunction = true;
        function(machine().gpus.at(context->gpu).fault);
        thisThread().isInHostFunction = false;
    };
    submit(stream, std::move(task), CU_GRAPH_NODE_TYPE_HOST);
}

class Word {
public:
    Word(const Stream &stream, Address address, Permission needed)
        : claim_(claimOnGpu(stream, {address}, {sizeof(std::uint64_t)}, needed)) {
        require(address % sizeof(std::uint64_t) == 0);
    }

    void write(std::uint64_t value) const {
        withCell([&](Cell cell) { cell = value; });
    }

    void await(std::uint64_t value, unsigned condition) const {
        pollUntil([&] {
            bool isOver = true; // if the memory is gone
            withCell([&](Cell cell) { isOver = satisfies(cell, value, condition); });
            return isOver;
        });
    }

private:
    using Cell = std::atomic_ref<std::uint64_t>;

    static bool satisfies(std::uint64_t found, std::uint64_t value, unsigned condition) {
        switch (condition) {
        case CU_STREAM_WAIT_VALUE_EQ:
            return found == value;
        case CU_STREAM_WAIT_VALUE_AND:
            return (found & value) != 0;
        case CU_STREAM_WAIT_VALUE_NOR:
            return ~(found | value) != 0;
        default:
            return static_cast<std::int64_t>(found - value) >= 0;
        }
    }

    template <typename Use>
    void withCell(Use use) const {
        const Address address = claim_.region().address;
        const AllocationPtr allocation = machine().memory.find(address);
        if (claim_.stillHolds() && allocation) {
            const std::shared_lock unmoved(machine().backingInUse);
            use(Cell(*reinterpret_cast<std::uint64_t *>(allocation->backing(address))));
        }
    }

    Claim claim_;
};

void submitCall(Stream &stream, CUhostFn function, void *data) {
    require(function != nullptr);
    submitHostFunction(stream, [=](CUresult status) {
        if (status == CUDA_SUCCESS) {
            function(data);
        }
    });
}

Node hostNode(const CUDA_HOST_NODE_PARAMS *call) {
    require(call != nullptr);
    return nodeOf(currentContext(),
                  [&](Stream &stream) { submitCall(stream, call->fn, call->userData); });
}

} // namespace

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    return createStream(__func__, handle, flags, leastStreamPriority);
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority) {
    return createStream(__func__, handle, flags, priority);
}

CUresult cuStreamDestroy_v2(CUstream handle) {
    return serve(__func__, [&] {
        misuseUnless(!isDefaultStream(handle), CUDA_ERROR_INVALID_HANDLE,
                     "a default stream cannot be destroyed");
        const StreamPtr stream = namedStream(handle);
        abandonCaptureOf(*stream);
        stream->created.reset();
        driver().streams.remove(handle);
        reapStreams(*stream->context);
    });
}

CUresult cuStreamSynchronize(CUstream handle) {
    return serve(__func__, [&] {
        const StreamPtr stream = observedStream(handle);
        waitFor(unfinishedWork(*stream));
        requireSound(stream->context->gpu);
    });
}

CUresult cuStreamQuery(CUstream handle) {
    return serve(__func__, [&] {
        const Marks work = unfinishedWork(*observedStream(handle));
        require(std::ranges::all_of(work, &WorkQueue::Mark::isReached), CUDA_ERROR_NOT_READY);
    });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context) {
    return serve(__func__, [&] {
        output(context) =
            (isDefaultStream(handle) ? queriedContext() : namedStream(handle)->context)->handle;
    });
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags) {
    return serve(__func__, [&] {
        output(flags) =
            namedStream(handle)->isBlocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    });
}

CUresult cuStreamGetPriority(CUstream handle, int *priority) {
    return serve(__func__, [&] { output(priority) = namedStream(handle)->priority; });
}

CUresult cuStreamGetAttribute(CUstream handle, int attribute, CUstreamAttrValue *value) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(handle);
        if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
            output(value).accessPolicyWindow = stream->window;
        } else if (attribute == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) {
            output(value).syncPolicy = stream->syncPolicy;
        } else {
            require(attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY);
            output(value).priority = stream->priority;
        }
    });
}

CUresult cuStreamSetAttribute(CUstream handle, int attribute, const CUstreamAttrValue *value) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(handle);
        require(value != nullptr);
        if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
            require(isValid(value->accessPolicyWindow));
            stream->window = value->accessPolicyWindow;
        } else if (attribute == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) {
            require(value->syncPolicy >= CU_SYNC_POLICY_AUTO &&
                    value->syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC);
            stream->syncPolicy = value->syncPolicy;
        } else {
            require(attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY);
            stream->priority = nearestPriority(value->priority);
        }
    });
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *data) {
    return serve(__func__, [&] { submitCall(*namedStream(handle), function, data); });
}

CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                            size_t count, const CUDA_HOST_NODE_PARAMS *parameters) {
    return serve(__func__, [&] {
        output(node) = addNode(graph, {dependencies, count}, hostNode(parameters));
    });
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS *parameters) {
    return serve(__func__, [&] { setNodeIn(exec, node, hostNode(parameters)); });
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void *data,
                             unsigned flags) {
    return serve(__func__, [&] {
        require(callback != nullptr && flags == 0);
        const StreamPtr stream = namedStream(handle);
        forbidCapturing(*stream);
        submitHostFunction(*stream, [=](CUresult status) { callback(handle, status, data); });
    });
}

CUresult cuStreamWriteValue64_v2(CUstream handle, CUdeviceptr address, uint64_t value,
                                 unsigned flags) {
    return serve(__func__, [&] {
        require(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
        const StreamPtr stream = namedStream(handle);
        // A faulted GPU signals nothing.
        auto task = [=, gpu = stream->context->gpu,
                     word = Word(*stream, address, Permission::ReadWrite)] {
            if (machine().gpus.at(gpu).fault == CUDA_SUCCESS) {
                word.write(value);
            }
        };
        submit(*stream, std::move(task), CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
    });
}

CUresult cuStreamWaitValue64_v2(CUstream handle, CUdeviceptr address, uint64_t value,
                                unsigned flags) {
    return serve(__func__, [&] {
        require(flags <= CU_STREAM_WAIT_VALUE_NOR);
        const StreamPtr stream = namedStream(handle);
        auto task = [=, word = Word(*stream, address, Permission::Read)] {
            word.await(value, flags);
        };
        submit(*stream, std::move(task), CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
    });
}
