#include "api/node_kinds.hpp"

#include "api/copy_work.hpp"
#include "api/launch_work.hpp"
#include "api/pitched.hpp"
#include "api/vendor_runtimes.hpp"

namespace gpuabi {

KernelWork::KernelWork(Runtime &runtime, Context &own, const Parameters &given)
    : WorkWith(runtime, own, given),
      native_{nullptr,
              {{given.gridDim.x, given.gridDim.y, given.gridDim.z},
               {given.blockDim.x, given.blockDim.y, given.blockDim.z},
               given.sharedMemBytes,
               given.kernelParams,
               {}}} {
    Function *function = runtime.modules.find(static_cast<gpuFunction_t>(given.func));
    function ? takeFromModule(*function) : takeCompiled();
    native_.launch.arguments = parameters_.kernelParams = arguments_.get();
    native_.launch.packed = {};
    parameters_.extra = nullptr;
}

void KernelWork::takeFromModule(Function &function) {
    const Kernel &kernel = function.in(*context);
    if (parameters_.extra != nullptr) {
        const Extras extras = extrasIn(parameters_.extra, parameters_.kernelParams);
        native_.launch.packed = extras.packed;
        if (extras.types != nullptr) {
            kernel.checkTypes(extras.types);
        }
    }
    kernel.check(native_.launch);
    if (!kernel.knowsParameters()) {
        fail(gpuErrorNotSupported, "the sizes of the kernel's arguments are not known, so they "
                                   "cannot be copied. Capture its launch instead.");
    }
    native_.kernel = kernel.native();
    code_ = kernel.code();
    arguments_ = backend::keepArguments(kernel.parameters(), native_.launch);
    if (!runtime_.observers.isEmpty()) {
        name_ = function.name();
        kernelParameters_.assign(kernel.parameters().begin(), kernel.parameters().end());
    }
}

void KernelWork::takeCompiled() {
    const auto entered = context->enter();
    const auto relaxed = context->relaxCaptureMode();
    backend::Driver &driver = *context->driver;
    if (parameters_.func != nullptr) {
        native_.kernel = askKernelSources(driver.kind, &KernelSource::functionOf, parameters_.func);
    }
    if (native_.kernel == nullptr) {
        fail(gpuErrorInvalidDeviceFunction, parameters_.func,
             " is neither a function of a live module nor a __global__ function for device ",
             context->device->id, ". A file that defines one must include gpuabi.h.");
    }
    if (parameters_.extra != nullptr) {
        fail(gpuErrorInvalidValue, "a __global__ function takes no extra. Use kernelParams.");
    }
    arguments_ = driver.graphs->keepArgumentsOf(native_.kernel, native_.launch);
}

void KernelWork::enrolIn(Capture &capture) const {
    capture.keep(code_);
    capture.noteKernel(native_.kernel, parameters_.func);
}

void KernelWork::queue(const Stream &stream) const {
    runtime_.crossSync.submitIn(*context, stream, [this](const Stream &workStream) {
        if (code_) {
            workStream.launch(native_.kernel, native_.launch);
        } else {
            const auto entered = context->enter();
            context->driver->graphs->launchCompiled(workStream.ref().native, native_.kernel,
                                                    native_.launch);
        }
    });
}

std::optional<VendorNode> KernelWork::asVendorNode() const {
    return VendorNode{native_, context};
}

void KernelWork::describe(const Stream &, const VisitWork &visit) const {
    const Stream own(StreamTable::legacyOf(*context));
    visit(LaunchWork(own, name_, kernelParameters_, native_.launch));
}

CopyWork::CopyWork(Runtime &runtime, Context &own, const Parameters &given)
    : WorkWith(runtime, own, given) {
    CopyWork::check();
}

void CopyWork::check() const {
    const StridedCopy box = boxOf(parameters_);
    checkKind(parameters_.kind);
    if (!box.isEmpty()) {
        ResolvedCopy resolved = runtime_.planner.bounds().resolve(box, context);
        checkDirection(runtime_.planner, resolved, parameters_.kind, *context->device);
        runtime_.planner.bounds().check(resolved);
    }
}

CopyWork::Parameters CopyWork::ofRow(void *dst, const void *src, size_t bytes, gpuMemcpyKind kind) {
    Parameters row{};
    row.srcPtr = {const_cast<void *>(src), bytes, bytes, 1};
    row.dstPtr = {dst, bytes, bytes, 1};
    row.extent = {bytes, 1, 1};
    row.kind = kind;
    return row;
}

void CopyWork::queue(const Stream &stream) const {
    const StridedCopy box = boxOf(parameters_);
    if (box.isEmpty() || runtime_.fastPath.copy(box, stream, false)) {
        return;
    }
    ResolvedCopy resolved = runtime_.planner.bounds().resolve(box, &stream.context());
    checkDirection(runtime_.planner, resolved, parameters_.kind, *context->device);
    // A small upload reads pageable memory at once, and an earlier node may have yet to write it.
    if (resolved.at[sourceSide].isPageable()) {
        awaitTurn(stream);
    }
    runtime_.planner.copy(resolved, stream);
}

std::optional<VendorNode> CopyWork::asVendorNode() const {
    const StridedCopy box = boxOf(parameters_);
    if (box.isEmpty()) {
        return VendorNode{};
    }
    ResolvedCopy resolved = runtime_.planner.bounds().resolve(box, context);
    const std::optional<CopyRoute> route = runtime_.planner.routeAsNode(resolved, *context);
    if (!route) {
        return std::nullopt;
    }
    return VendorNode{backend::CopyNode{resolved.copy}, route->executor, route->peer};
}

void CopyWork::describe(const Stream &stream, const VisitWork &visit) const {
    if (const StridedCopy box = boxOf(parameters_); !box.isEmpty()) {
        visit(StridedWork(runtime_, stream, Work::Kind::copy, box));
    }
}

FillWork::FillWork(Runtime &runtime, Context &own, const Parameters &given)
    : WorkWith(runtime, own, given) {
    if (given.elementSize != 1 && given.elementSize != 2 && given.elementSize != 4) {
        fail(gpuErrorInvalidValue, "elementSize is ", given.elementSize, ". Pass 1, 2 or 4.");
    }
    FillWork::check();
}

void FillWork::check() const {
    const StridedCopy shape = plane();
    if (!shape.isEmpty() &&
        !runtime_.fastPath.canFill(shape, Stream(StreamTable::legacyOf(*context)))) {
        ResolvedCopy resolved = resolveFill(runtime_.planner, shape, *context);
        runtime_.planner.bounds().checkFill(resolved,
                                            runtime_.planner.copiesInPlace(*context->device));
    }
}

StridedCopy FillWork::plane() const {
    gpuMemsetParams fill = parameters_;
    fill.pitch = fill.height > 1 ? fill.pitch : SIZE_MAX;
    return planeOf(fill);
}

void FillWork::queue(const Stream &stream) const {
    if (const StridedCopy shape = plane(); !shape.isEmpty()) {
        queueFill(runtime_, shape, FillValue::of(parameters_.value, parameters_.elementSize),
                  stream);
    }
}

std::optional<VendorNode> FillWork::asVendorNode() const {
    const StridedCopy shape = plane();
    if (shape.isEmpty()) {
        return VendorNode{};
    }
    ResolvedCopy resolved = resolveFill(runtime_.planner, shape, *context);
    Context *executor = runtime_.planner.executorAsFillNode(resolved, *context);
    if (executor == nullptr) {
        return std::nullopt;
    }
    const auto value = FillValue::of(parameters_.value, parameters_.elementSize);
    return VendorNode{backend::FillNode{resolved.copy, value}, executor};
}

void FillWork::describe(const Stream &stream, const VisitWork &visit) const {
    if (const StridedCopy shape = plane(); !shape.isEmpty()) {
        visit(StridedWork(runtime_, stream, Work::Kind::fill, shape));
    }
}

HostWork::HostWork(Runtime &runtime, Context &own, const Parameters &given)
    : WorkWith(runtime, own, given) {
    checkNotNull(reinterpret_cast<void *>(given.fn), "the function");
}

void HostWork::queue(const Stream &stream) const {
    FailedWaits::callUnlessAny(stream, parameters_.fn, parameters_.userData);
}

std::optional<VendorNode> HostWork::asVendorNode() const {
    return VendorNode{parameters_, context};
}

void HostWork::describe(const Stream &stream, const VisitWork &visit) const {
    visit(Work(stream, Work::Kind::hostCall));
}

Graph::Node &nodeOfType(const Runtime &runtime, gpuGraphNode_t handle, gpuGraphNodeType type) {
    Graph::Node &node = runtime.graphs.resolve(handle);
    if (node.type != type) {
        fail(gpuErrorInvalidValue, "the node is of another kind. gpuGraphNodeGetType tells which.");
    }
    if (node.position && type != gpuGraphNodeTypeKernel) {
        fail(gpuErrorNotSupported, "of the captured nodes, only kernels have parameters. Capture "
                                   "the work again, and use gpuGraphExecUpdate.");
    }
    return node;
}

void describeInstance(const Runtime &runtime, gpuGraphExec_t handle) {
    if (runtime.observers.isEmpty()) [[likely]] {
        return;
    }
    const Instance &instance = runtime.graphs.resolve(handle);
    const Stream stream(StreamTable::legacyOf(instance.context()));
    const Observer::ForEachWork forEach = [&](const VisitWork &visit) {
        for (const Step &step : instance.steps()) {
            step.recording ? visit(Work::launchOf(stream, handle))
                           : step.work->describe(stream, visit);
        }
    };
    Observers(runtime.observers)
        .tell(&Observer::instanceDefined, handle, &instance.context(), std::cref(forEach));
}

} // namespace gpuabi
