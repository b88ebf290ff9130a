#include "cc/cpu/services.hpp"

#include "base/text.hpp"

namespace gpuabi::cc::cpu {

using namespace llvm;
using host_code::Thread;

namespace {

constexpr const char *trapFunction = "__gpuabi_trap";

} // namespace

Value *newThreadPointer(const Module &module) {
    constexpr int hidden = 1;
    Type *type = PointerTypeInContext(module.context(), 0);
    Value *pointer = AddGlobal(module.get(), type, "gpuabi.thread");
    SetInitializer(pointer, ConstNull(type));
    SetThreadLocal(pointer, 1);
    SetVisibility(pointer, hidden);
    // With a smaller alignment of the module's thread-local memory, older sanitizers can mistake
    // the bytes before it for a header, and crash.
    SetAlignment(pointer, 64);
    return pointer;
}

Services::Services(const Module &module)
    : module_(module), builder_(module), current_(newThreadPointer(module)) {
    for (const char *name : {indexFunction, laneFunction}) {
        if (Value *function = GetNamedFunction(module.get(), name)) {
            // The value 0 of "memory" means that the function uses none.
            for (const char *attribute : {"memory", "speculatable", "willreturn", "nounwind"}) {
                addAttribute(module.context(), function, attribute);
            }
        }
    }
    for (const char *name : {"llvm.trap", "llvm.debugtrap"}) {
        if (Value *trap = GetNamedFunction(module.get(), name)) {
            ReplaceAllUsesWith(trap, builder_.function(trapFunction, GlobalGetValueType(trap)));
        }
    }
}

bool Services::mayBeUsedBy(Value *instruction) {
    if (IsACallInst(instruction) == nullptr) {
        return false;
    }
    Value *callee = calleeOf(instruction);
    return callee == nullptr || IsDeclaration(callee) == 0 ||
           nameOf(callee).starts_with("__gpuabi_") || nameOf(callee) == "vprintf" ||
           nameOf(callee) == "__assertfail";
}

Value *Services::member(Type *type, std::size_t offset) {
    return builder_.load(type, builder_.offset(thread(), offset));
}

Value *Services::callLibrary(std::size_t offset, Type *result, Values arguments) {
    arguments.insert(arguments.begin(), thread());
    std::vector<Type *> types;
    for (Value *argument : arguments) {
        types.push_back(TypeOf(argument));
    }
    return builder_.call(Builder::signature(result, types), member(builder_.pointer(), offset),
                         arguments);
}

// Returns null if the module has no need of the function. The new name hides it from an optimizer
// that knows the C library's function.
Value *Services::beginDefinition(const char *name) {
    Value *function = GetNamedFunction(module_.get(), name);
    if (function == nullptr || IsDeclaration(function) == 0) {
        return nullptr;
    }
    const std::string own = concat("gpuabi.", name);
    SetValueName2(function, own.data(), own.size());
    SetSubprogram(function, nullptr);
    SetLinkage(function, Linkage::internal);
    builder_.moveToEnd(builder_.newBlock(function));
    return function;
}

void Services::defineIndex() {
    using host_code::Span;
    static_assert(offsetof(Span, blockIdx) == 1 * sizeof(host_code::Extent) &&
                  offsetof(Span, gridDim) == 3 * sizeof(host_code::Extent));
    if (Value *function = beginDefinition(indexFunction)) {
        Type *word = builder_.integer();
        Value *what = GetParam(function, 0);
        Value *extent = builder_.select(
            builder_.compare(IntPredicate::eq, what, builder_.number(0)),
            builder_.offset(thread(), offsetof(Thread, index)),
            builder_.element(ArrayType2(word, 3),
                             member(builder_.pointer(), offsetof(Thread, span)), what));
        BuildRet(builder_.get(),
                 builder_.load(word, builder_.element(word, extent, GetParam(function, 1))));
    }
}

void Services::endWith(host_code::Outcome outcome) {
    builder_.store(builder_.number(static_cast<std::uint64_t>(outcome)),
                   builder_.offset(thread(), offsetof(Thread, outcome)));
    callLibrary(offsetof(Thread, leave), builder_.none());
    BuildRetVoid(builder_.get());
}

void Services::switchFibersAt(Value *call, std::vector<Site> &sites) {
    const WaitCall wait(call);
    builder_.moveBefore(call);
    Value *rows = member(builder_.pointer(), offsetof(Thread, rows));
    Value *rank = member(builder_.integer(), offsetof(Thread, rank));
    wait.announce(builder_, rows, rank, sites.size());
    sites.push_back({wait.site()});
    callLibrary(offsetof(Thread, leave), builder_.none());
    wait.replaceByResult(builder_, rows, rank);
}

void Services::define(std::vector<Site> &sites) {
    for (Value *function : module_.functions()) {
        // What the optimizer has inferred is not true once indices are read from memory.
        if (IsDeclaration(function) == 0 || nameOf(function).starts_with("__gpuabi_")) {
            removeAttributes(function, "memory speculatable");
        }
        for (Value *instruction : instructionsOf(function)) {
            if (isWait(instruction)) {
                switchFibersAt(instruction, sites);
            } else if (mayBeUsedBy(instruction)) {
                removeAttributes(instruction, "memory");
            }
        }
    }
    defineIndex();
    if (beginDefinition(laneFunction) != nullptr) {
        BuildRet(builder_.get(),
                 builder_.binary(Opcode::urem, member(builder_.integer(), offsetof(Thread, rank)),
                                 builder_.number(host_code::warpSize)));
    }
    if (beginDefinition("__gpuabi_is_cooperative") != nullptr) {
        BuildRet(builder_.get(), member(builder_.integer(), offsetof(Thread, isCooperative)));
    }
    if (beginDefinition("__gpuabi_clock") != nullptr) {
        BuildRet(builder_.get(), callLibrary(offsetof(Thread, clock), builder_.integer(64)));
    }
    if (Value *function = beginDefinition("vprintf")) {
        BuildRet(builder_.get(),
                 callLibrary(offsetof(Thread, print), builder_.integer(), parametersOf(function)));
    }
    if (Value *function = beginDefinition("__assertfail")) {
        Values arguments = parametersOf(function);
        arguments.pop_back(); // It is the size of a character.
        callLibrary(offsetof(Thread, reportAssertion), builder_.none(), arguments);
        endWith(host_code::Outcome::assertionFailed);
    }
    for (const char *name : {trapFunction, "__cxa_pure_virtual", "__cxa_deleted_virtual"}) {
        if (beginDefinition(name) != nullptr) {
            endWith(host_code::Outcome::trapped);
        }
    }
}

} // namespace gpuabi::cc::cpu
