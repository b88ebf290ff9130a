#include "cc/cpu/regions.hpp"

#include "base/text.hpp"
#include "cc/cpu/nvptx.hpp"
#include "cc/cpu/splitting.hpp"

#include <algorithm>

namespace gpuabi::cc::cpu {

using namespace llvm;
using host_code::Span;
using host_code::Thread;

namespace {

constexpr unsigned regionParameterCount = 5;

// Between two waits, a GPU gives threads no order, except by atomics and volatile accesses. But all
// threads of a loop use the same stack.
bool isIndependent(Value *instruction) {
    switch (opcodeOf(instruction)) {
    case Opcode::load:
    case Opcode::store:
        return GetVolatile(instruction) == 0 && GetOrdering(instruction) == 0;
    case Opcode::atomicRmw:
    case Opcode::cmpXchg:
    case Opcode::fence:
    case Opcode::allocate:
        return false;
    default:
        return !Services::mayBeUsedBy(instruction);
    }
}

// A CPU's thread runs a whole block, so additions to shared memory need no lock.
void unlockSharedAdditions(Builder &builder, Value *body) {
    constexpr int add = 1;
    constexpr int addReal = 11;
    for (Value *each : instructionsOf(body)) {
        if (opcodeOf(each) != Opcode::atomicRmw) {
            continue;
        }
        Value *address = GetOperand(each, 0);
        Value *variable = IsAGlobalVariable(baseOf(address));
        const int operation = GetAtomicRMWBinOp(each);
        if (variable != nullptr && IsThreadLocal(variable) != 0 &&
            (operation == add || operation == addReal)) {
            builder.moveBefore(each);
            Value *old = builder.load(TypeOf(each), address);
            Value *sum = builder.binary(operation == add ? Opcode::add : Opcode::fadd, old,
                                        GetOperand(each, 1));
            // This keeps the loop over the threads in order.
            SetVolatile(builder.store(sum, address), 1);
            replace(each, old);
        }
    }
}

} // namespace

Value *Regions::newFunction(const Kernel &kernel, std::string_view role, bool isBody) {
    std::vector<Type *> types(regionParameterCount, builder_.pointer());
    if (isBody) {
        Type *word = builder_.integer();
        types.insert(types.end(), {word, builder_.integer(64), word, word, word});
    }
    Value *function = AddFunction(module_.get(), concat("gpuabi.", role, ".", kernel.name).c_str(),
                                  Builder::signature(builder_.none(), types));
    SetLinkage(function, isBody ? Linkage::external : Linkage::internal);
    addAttribute(module_.context(), function, "nounwind");
    debugInfo_.describe(function);
    builder_.moveToEnd(builder_.newBlock(function));
    return function;
}

// Promises that nothing else points to the parameter's memory, and that some of it is constant.
void Regions::promise(Value *function, BodyParameter which, std::size_t constantBytes) {
    const unsigned index = static_cast<unsigned>(which) + 1;
    addAttribute(module_.context(), function, "noalias", index);
    if (constantBytes > 0) {
        addAttribute(module_.context(), function, "readonly", index);
        addAttribute(module_.context(), function, "dereferenceable", index, constantBytes);
    }
    const std::size_t alignment = which == BodyParameter::span ? alignof(Span) : 16;
    addAttribute(module_.context(), function, "align", index, alignment);
}

void Regions::wrap(Kernel &kernel, bool optimizes) {
    kernel.body = newFunction(kernel, "thread", true);
    promise(kernel.body, BodyParameter::arguments, kernel.facts.argumentBytes);
    Values arguments = parametersOf(kernel.function);
    for (unsigned index = 0; index < arguments.size(); ++index) {
        const host_code::Parameter &parameter = kernel.parameters[index];
        Type *type = TypeOf(arguments[index]);
        Value *address =
            builder_.offset(parameterOf(kernel.body, BodyParameter::arguments), parameter.offset);
        if (attributeOf(kernel.function, "byval", index + 1) != nullptr) {
            arguments[index] = address;
        } else if (type == builder_.integer(1)) {
            arguments[index] = builder_.resize(builder_.load(builder_.integer(8), address), type);
        } else {
            arguments[index] = builder_.load(type, address);
        }
    }
    Value *call = builder_.call(kernel.function, arguments);
    for (unsigned index = 1; index <= arguments.size(); ++index) {
        for (const char *name : {"byval", "align", "signext", "zeroext"}) {
            if (Attribute *attribute = attributeOf(kernel.function, name, index)) {
                AddCallSiteAttribute(call, index, attribute);
            }
        }
    }
    BuildRetVoid(builder_.get());
    if (optimizes) {
        SetLinkage(kernel.function, Linkage::internal);
        removeAttributes(kernel.function, "noinline optnone");
        addAttribute(module_.context(), kernel.function, "alwaysinline");
    }
}

void Regions::readIndicesFromParameters(Value *body) {
    for (Value *call : instructionsOf(body)) {
        Value *callee = calleeOf(call);
        const std::string_view name = callee != nullptr ? nameOf(callee) : "";
        if (name == laneFunction) {
            builder_.moveBefore(call);
            Value *rank = builder_.resize(parameterOf(body, BodyParameter::rank), TypeOf(call));
            replace(call,
                    builder_.binary(Opcode::urem, rank, builder_.number(host_code::warpSize)));
        } else if (name == indexFunction && IsAConstantInt(GetOperand(call, 0)) != nullptr &&
                   IsAConstantInt(GetOperand(call, 1)) != nullptr) {
            const auto what = ConstIntGetZExtValue(GetOperand(call, 0));
            const auto axis = static_cast<unsigned>(ConstIntGetZExtValue(GetOperand(call, 1)));
            builder_.moveBefore(call);
            replace(call, what == 0 ? GetParam(body, static_cast<unsigned>(BodyParameter::x) + axis)
                                    : wordAt(builder_, parameterOf(body, BodyParameter::span),
                                             what * sizeof(host_code::Extent), axis));
        }
    }
}

// Returns false if the body calls nothing that could ask.
bool Regions::tellCalleesOfThread(Value *body) {
    Values calls = instructionsOf(body);
    std::erase_if(calls, [](Value *each) { return !Services::mayBeUsedBy(each); });
    Value *thread = parameterOf(body, BodyParameter::thread);
    for (Value *call : calls) {
        builder_.moveBefore(call);
        for (unsigned axis = 0; axis < 3; ++axis) {
            builder_.store(
                GetParam(body, static_cast<unsigned>(BodyParameter::x) + axis),
                builder_.offset(thread, offsetof(Thread, index) + axis * sizeof(std::uint32_t)));
        }
        builder_.store(builder_.resize(parameterOf(body, BodyParameter::rank), builder_.integer()),
                       builder_.offset(thread, offsetof(Thread, rank)));
    }
    return !calls.empty();
}

// The store is volatile so that it stays even if nothing reads it. The back end then finds the
// thread-local memory once, here, and not at each access to a shared variable.
void Regions::noteThread(Value *region) {
    Value *thread = parameterOf(region, BodyParameter::thread);
    SetVolatile(builder_.store(thread, services_.currentThread()), 1);
    for (Value *pointer : debugInfo_.threadPointers()) {
        builder_.store(thread, pointer);
    }
}

Value *Regions::buildFiber(const Kernel &kernel) {
    Value *region = newFunction(kernel, "fiber", false);
    noteThread(region);
    Value *thread = parameterOf(region, BodyParameter::thread);
    Values arguments = parametersOf(region);
    arguments.push_back(builder_.number(0));
    arguments.push_back(
        builder_.resize(wordAt(builder_, thread, offsetof(Thread, rank)), builder_.integer(64)));
    for (std::size_t axis = 0; axis < 3; ++axis) {
        arguments.push_back(wordAt(builder_, thread, offsetof(Thread, index), axis));
    }
    builder_.call(kernel.body, arguments);
    BuildRetVoid(builder_.get());
    return region;
}

Value *Regions::buildLoop(const Kernel &kernel, const LoopPlan &plan, bool needsThread) {
    Value *region = newFunction(kernel, "loop", false);
    promise(region, BodyParameter::span, sizeof(Span));
    promise(region, BodyParameter::arguments, kernel.facts.argumentBytes);
    promise(region, BodyParameter::rows);
    if (needsThread) {
        noteThread(region);
    }
    buildLoops(module_, builder_, plan);
    return region;
}

void Regions::build(Kernel &kernel, const Waiters &waiters, bool optimizes) {
    Value *body = kernel.body;
    if (!optimizes) {
        SetLinkage(kernel.function, Linkage::internal);
    }
    // The optimizer has described a body that did not yet use its parameters.
    SetLinkage(body, Linkage::internal);
    removeAttributes(body, "noreturn nosync");
    for (unsigned index = 1; index <= regionParameterCount; ++index) {
        removeAttributes(body, "noalias readnone readonly nocapture captures", index);
    }
    addAttribute(module_.context(), body, "alwaysinline");
    readIndicesFromParameters(body);
    unlockSharedAdditions(builder_, body);

    const Values instructions = instructionsOf(body);
    kernel.facts.waits = waiters.functions().contains(body);
    kernel.facts.usesFibers =
        kernel.facts.waits != 0 &&
        (!optimizes || !canBeSplit(body) || std::ranges::any_of(instructions, [&](Value *each) {
            return waiters.mayBeCalledBy(each);
        }));
    if (kernel.facts.usesFibers != 0) {
        kernel.start = buildFiber(kernel);
        return;
    }
    const bool hasCalls = tellCalleesOfThread(body);
    if (kernel.facts.waits == 0) {
        LoopPlan plan{body, 0, std::ranges::all_of(instructions, isIndependent), true};
        if (plan.isParallel) {
            plan.guards = Guards(builder_, body);
        }
        kernel.start = buildLoop(kernel, plan, hasCalls || kernel.facts.sharedBytes > 0);
        return;
    }
    for (const auto &[site, entry] : splitAtWaits(module_, kernel, sites_)) {
        const bool isParallel = std::ranges::all_of(instructionsFrom(entry), isIndependent);
        (site == 0 ? kernel.start : sites_[site].resume) =
            buildLoop(kernel, {body, site, isParallel}, true);
    }
}

} // namespace gpuabi::cc::cpu
