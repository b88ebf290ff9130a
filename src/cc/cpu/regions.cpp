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

Value *Regions::wordOf(Value *base, std::size_t offset, std::size_t index) {
    return builder_.load(builder_.integer(),
                         builder_.offset(base, offset + index * sizeof(std::uint32_t)));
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
                                    : wordOf(parameterOf(body, BodyParameter::span),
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

// The place is the site, the rank and the three indices.
Value *Regions::callBody(const Kernel &kernel, Value *region, const Values &place) {
    Values arguments = parametersOf(region);
    arguments.insert(arguments.end(), place.begin(), place.end());
    return builder_.call(kernel.body, arguments);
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
    Values place{builder_.number(0),
                 builder_.resize(wordOf(thread, offsetof(Thread, rank)), builder_.integer(64))};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        place.push_back(wordOf(thread, offsetof(Thread, index), axis));
    }
    callBody(kernel, region, place);
    BuildRetVoid(builder_.get());
    return region;
}

// The inner loop runs along a row of the block, which is what the vectorizer works on.
Value *Regions::buildLoop(const Kernel &kernel, std::size_t site, bool isParallel,
                          bool needsThread) {
    Value *region = newFunction(kernel, "loop", false);
    promise(region, BodyParameter::span, sizeof(Span));
    promise(region, BodyParameter::arguments, kernel.facts.argumentBytes);
    promise(region, BodyParameter::rows);
    if (needsThread) {
        noteThread(region);
    }
    Builder &b = builder_;
    Type *wide = b.integer(64);
    // The mask changes nothing, but tells the optimizer that the number is small.
    const auto small = [&](std::size_t offset, std::size_t index = 0) {
        Value *word = wordOf(parameterOf(region, BodyParameter::span), offset, index);
        return b.binary(Opcode::bitAnd, b.resize(word, wide),
                        b.number(2 * host_code::mostThreadsPerBlock - 1, 64));
    };
    const auto narrow = [&](Value *value) { return b.resize(value, b.integer()); };
    const auto sum = [&](Value *left, Value *right) {
        return BuildNSWAdd(b.get(), left, right, "");
    };
    const auto startAt = [&](Value *first, BasicBlock *from) {
        Value *phi = BuildPhi(b.get(), wide, "");
        AddIncoming(phi, &first, &from, 1);
        return phi;
    };
    const auto goOnWith = [&](Value *phi, Value *next) {
        BasicBlock *from = GetInsertBlock(b.get());
        AddIncoming(phi, &next, &from, 1);
    };
    BasicBlock *entry = GetInsertBlock(b.get());
    BasicBlock *row = b.newBlock(region);
    BasicBlock *thread = b.newBlock(region);
    BasicBlock *rowEnd = b.newBlock(region);
    BasicBlock *exit = b.newBlock(region);
    Value *zero = b.number(0, 64);
    Value *one = b.number(1, 64);
    const Values first{small(offsetof(Span, firstRank)), small(offsetof(Span, firstThread), 0),
                       small(offsetof(Span, firstThread), 1),
                       small(offsetof(Span, firstThread), 2)};
    Value *end = small(offsetof(Span, endRank));
    Value *width = small(offsetof(Span, blockDim), 0);
    Value *height = small(offsetof(Span, blockDim), 1);
    BuildBr(b.get(), row);

    b.moveToEnd(row);
    Value *rank = startAt(first[0], entry);
    Value *x = startAt(first[1], entry);
    Value *y = startAt(first[2], entry);
    Value *z = startAt(first[3], entry);
    Value *inSpan = b.binary(Opcode::sub, end, rank);
    Value *inRow = b.binary(Opcode::sub, width, x);
    Value *count = b.binary(Opcode::bitAnd,
                            b.select(b.compare(IntPredicate::ult, inSpan, inRow), inSpan, inRow),
                            b.number(2 * host_code::mostThreadsPerBlock - 1, 64));
    BuildBr(b.get(), thread);

    b.moveToEnd(thread);
    Value *step = startAt(zero, row);
    Value *call =
        callBody(kernel, region,
                 {b.number(site), sum(rank, step), narrow(sum(x, step)), narrow(y), narrow(z)});
    Value *nextStep = sum(step, one);
    goOnWith(step, nextStep);
    annotateLoop(
        BuildCondBr(b.get(), b.compare(IntPredicate::ult, nextStep, count), thread, rowEnd), call,
        isParallel);

    b.moveToEnd(rowEnd);
    Value *nextRank = sum(rank, count);
    Value *endsLayer = b.compare(IntPredicate::eq, sum(y, one), height);
    goOnWith(rank, nextRank);
    goOnWith(x, zero);
    goOnWith(y, b.select(endsLayer, zero, sum(y, one)));
    goOnWith(z, sum(z, b.resize(endsLayer, wide)));
    BuildCondBr(b.get(), b.compare(IntPredicate::ult, nextRank, end), row, exit);

    b.moveToEnd(exit);
    BuildRetVoid(b.get());
    return region;
}

// Rows are often short, so an unrolled loop would seldom run, and would only take time to compile.
void Regions::annotateLoop(Value *branch, Value *call, bool isParallel) {
    Context *context = module_.context();
    const auto attach = [&](Value *instruction, std::string_view kind, Metadata *node) {
        SetMetadata(instruction,
                    GetMDKindIDInContext(context, kind.data(), static_cast<unsigned>(kind.size())),
                    MetadataAsValue(context, node));
    };
    std::vector<Metadata *> parts{TemporaryMDNode(context, nullptr, 0)};
    const auto add = [&](std::string_view name, Metadata *value = nullptr) {
        std::array property{MDStringInContext2(context, name.data(), name.size()), value};
        parts.push_back(MDNodeInContext2(context, property.data(), value != nullptr ? 2 : 1));
    };
    add("llvm.loop.unroll.disable");
    add("llvm.loop.interleave.count", ValueAsMetadata(builder_.number(1)));
    if (isParallel) {
        Metadata *group = module_.newDistinctNode();
        add("llvm.loop.parallel_accesses", group);
        attach(call, "llvm.access.group", group);
    }
    Metadata *loop = MDNodeInContext2(context, parts.data(), parts.size());
    MetadataReplaceAllUsesWith(parts[0], loop);
    attach(branch, "llvm.loop", loop);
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
        kernel.start = buildLoop(kernel, 0, std::ranges::all_of(instructions, isIndependent),
                                 hasCalls || kernel.facts.sharedBytes > 0);
        return;
    }
    for (const auto &[site, entry] : splitAtWaits(module_, kernel, sites_)) {
        const bool isParallel = std::ranges::all_of(instructionsFrom(entry), isIndependent);
        (site == 0 ? kernel.start : sites_[site].resume) =
            buildLoop(kernel, site, isParallel, true);
    }
}

} // namespace gpuabi::cc::cpu
