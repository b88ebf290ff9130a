// Launches of kernels, in streams and as nodes of graphs.
#include "driver/functions.h"
#include "driver/graphs.h"
#include "driver/streams.h"
#include "violations.h"
#include "work/engine.h"

#include <algorithm>
#include <span>
#include <utility>

using namespace rig;
using namespace rig::cuda;

namespace {

constexpr Dim3 mostBlocks{0x7fff'ffff, 0xffff, 0xffff};
constexpr Dim3 mostThreads{1024, 1024, 64};

using Arguments = std::vector<std::byte>;
using CallPtr = std::shared_ptr<KernelCall>;

bool fits(Dim3 size, Dim3 most) {
    return std::min({size.x, size.y, size.z}) > 0 && size.x <= most.x && size.y <= most.y &&
           size.z <= most.z;
}

bool isLaunchable(const Function &function, Grid grid) {
    return fits(grid.blocks, mostBlocks) && fits(grid.threads, mostThreads) &&
           grid.threads.x * grid.threads.y * grid.threads.z <= function.entry.mostThreads;
}

Arguments argumentsFromValues(const Kernel &kernel, void *const *values) {
    Arguments bytes(kernel.argumentBytes);
    for (const Parameter parameter : kernel.parameters) {
        misuseUnless(values != nullptr, CUDA_ERROR_INVALID_VALUE,
                     "the kernel has parameters, and the launch has no arguments");
        std::memcpy(&bytes[parameter.offset], *values++, parameter.size);
    }
    return bytes;
}

// `extra` lists keys, each with its value.
Arguments argumentsFromExtra(const Kernel &kernel, void *const *extra) {
    const std::byte *buffer = nullptr;
    std::size_t size = 0;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = static_cast<const std::byte *>(extra[1]);
        } else {
            require(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr);
            size = *static_cast<const std::size_t *>(extra[1]);
        }
    }
    require(size <= kernel.argumentBytes, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    misuseUnless(size == kernel.argumentBytes && (buffer != nullptr || size == 0),
                 CUDA_ERROR_INVALID_VALUE, "the buffer holds too few of the kernel's arguments");
    return {buffer, buffer + size};
}

// Gives false after a violation.
bool run(const Function &function, Grid grid, const Arguments &arguments) {
    const Kernel &kernel = function.entry.kernel;
    if (function.module->isUnloaded) {
        violation("the kernel %s runs after its module was unloaded", kernel.name.c_str());
        return false;
    }
    return runEmulated({kernel, function.context->gpu, grid, arguments.data()});
}

bool isResidentAtOnce(const Function &function, Grid grid, unsigned sharedBytes) {
    const auto threads = static_cast<int>(grid.threads.x * grid.threads.y * grid.threads.z);
    return std::cmp_less_equal(std::uint64_t{grid.blocks.x} * grid.blocks.y * grid.blocks.z,
                               multiprocessors * residentBlocks(function, threads, sharedBytes));
}

CallPtr checkedCall(CUfunction handle, Grid grid, unsigned sharedBytes, void **values, void **extra,
                    bool isCooperative) {
    const std::shared_ptr<Function> function = namedFunction(handle);
    require(isLaunchable(*function, grid) && sharedBytes <= function->mostDynamicSharedBytes);
    require(!isCooperative || isResidentAtOnce(*function, grid, sharedBytes),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    require(values == nullptr || extra == nullptr);
    const Kernel &kernel = function->entry.kernel;
    CallPtr call = std::make_shared<KernelCall>(handle, function, grid, sharedBytes, isCooperative,
                                                extra ? argumentsFromExtra(kernel, extra)
                                                      : argumentsFromValues(kernel, values));
    for (const Parameter parameter : kernel.parameters) {
        call->values.push_back(&call->arguments[parameter.offset]);
    }
    return call;
}

std::function<void()> taskOf(const CallPtr &call) {
    return [call] {
        const int gpu = call->function->context->gpu;
        std::atomic<int> &fault = machine().gpus.at(gpu).fault;
        awaitTurn(gpu);
        if (fault == CUDA_SUCCESS && !run(*call->function, call->grid, call->arguments)) {
            fault = CUDA_ERROR_ILLEGAL_ADDRESS;
        }
    };
}

void launch(CUfunction handle, Grid grid, unsigned sharedBytes, CUstream streamHandle,
            void **values, void **extra, bool isCooperative = false) {
    const StreamPtr stream = namedStream(streamHandle);
    misuseUnless(namedFunction(handle)->context == stream->context, CUDA_ERROR_INVALID_HANDLE,
                 "the function and the stream belong to different contexts");
    const CallPtr call = checkedCall(handle, grid, sharedBytes, values, extra, isCooperative);
    waitFor(stream->context->stall);
    // Another thread may begin a capture while a launch waits for room in the queue.
    const CapturePtr capture = stream->captured ? stream->captured->capture : nullptr;
    submit(*stream, taskOf(call), CU_GRAPH_NODE_TYPE_KERNEL);
    if (capture) {
        capture->nodes.back().kernel = call;
    }
}

void setKernel(Node &node, const CUDA_KERNEL_NODE_PARAMS &parameters) {
    require(node.type == CU_GRAPH_NODE_TYPE_KERNEL);
    const Grid grid{{parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ},
                    {parameters.blockDimX, parameters.blockDimY, parameters.blockDimZ}};
    node.kernel =
        checkedCall(parameters.func, grid, parameters.sharedMemBytes, parameters.kernelParams,
                    parameters.extra, node.kernel && node.kernel->isCooperative);
    node.context = node.kernel->function->context;
    node.task = taskOf(node.kernel);
}

} // namespace

CUresult cuLaunchKernel(CUfunction handle, unsigned blocksX, unsigned blocksY, unsigned blocksZ,
                        unsigned threadsX, unsigned threadsY, unsigned threadsZ,
                        unsigned sharedBytes, CUstream streamHandle, void **values, void **extra) {
    return serve(__func__, [&] {
        launch(handle, {{blocksX, blocksY, blocksZ}, {threadsX, threadsY, threadsZ}}, sharedBytes,
               streamHandle, values, extra);
    });
}

// Kernels take turns as they come, so a priority changes nothing.
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction handle, void **values,
                          void **extra) {
    return serve(__func__, [&] {
        require(config != nullptr && (config->numAttrs == 0 || config->attrs != nullptr));
        for (const CUlaunchAttribute &attribute : std::span(config->attrs, config->numAttrs)) {
            misuseUnless(attribute.id == CU_LAUNCH_ATTRIBUTE_PRIORITY, CUDA_ERROR_NOT_SUPPORTED,
                         "of a launch's attributes, only the priority is simulated");
        }
        const Grid grid{{config->gridDimX, config->gridDimY, config->gridDimZ},
                        {config->blockDimX, config->blockDimY, config->blockDimZ}};
        launch(handle, grid, config->sharedMemBytes, config->hStream, values, extra);
    });
}

// Blocks are emulated one after another, so a kernel that waits for its whole grid cannot run.
CUresult cuLaunchCooperativeKernel(CUfunction handle, unsigned blocksX, unsigned blocksY,
                                   unsigned blocksZ, unsigned threadsX, unsigned threadsY,
                                   unsigned threadsZ, unsigned sharedBytes, CUstream streamHandle,
                                   void **values) {
    return serve(__func__, [&] {
        launch(handle, {{blocksX, blocksY, blocksZ}, {threadsX, threadsY, threadsZ}}, sharedBytes,
               streamHandle, values, nullptr, true);
    });
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode *handle, CUgraph graph,
                                 const CUgraphNode *dependencies, size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS *parameters) {
    return serve(__func__, [&] {
        require(parameters != nullptr);
        Node node{CU_GRAPH_NODE_TYPE_KERNEL, nullptr, 0, {}, {}};
        setKernel(node, *parameters);
        output(handle) = addNode(graph, {dependencies, count}, std::move(node));
    });
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *parameters) {
    return serve(__func__, [&] {
        const CallPtr call = namedNode(handle).kernel;
        require(call != nullptr);
        const auto [blocks, threads] = call->grid;
        output(parameters) = {call->handle, blocks.x,          blocks.y,
                              blocks.z,     threads.x,         threads.y,
                              threads.z,    call->sharedBytes, call->values.data(),
                              nullptr,      nullptr,           call->function->context->handle};
    });
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode handle,
                                       const CUDA_KERNEL_NODE_PARAMS *parameters) {
    return serve(__func__, [&] {
        require(parameters != nullptr);
        setKernel(namedNode(handle), *parameters);
    });
}

// The node's own graph must still exist, and stays as it is.
CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec exec, CUgraphNode handle,
                                           const CUDA_KERNEL_NODE_PARAMS *parameters) {
    return serve(__func__, [&] {
        Node *node = findNode(namedExec(exec)->nodes, namedNode(handle).handle);
        require(node != nullptr && parameters != nullptr);
        require(namedFunction(parameters->func)->context == node->context);
        setKernel(*node, *parameters);
    });
}
