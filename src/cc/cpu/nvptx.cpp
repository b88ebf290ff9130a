#include "cc/cpu/nvptx.hpp"

#include "base/error.hpp"
#include "cc/cpu/kernel.hpp"
#include "cc/llvm/builder.hpp"

#include <algorithm>

namespace gpuabi::cc::cpu {

using namespace llvm;

namespace {

// The names of our own symbols have a dot, so that no source can have the same.
constexpr std::string_view ownPrefix = "gpuabi.";
constexpr const char *dynamicSharedName = "gpuabi.dynamic";

void keepOnly(Module &module, const Values &roots) {
    for (const char *list : {"llvm.used", "llvm.compiler.used"}) {
        if (Value *used = GetNamedGlobal(module.get(), list)) {
            DeleteGlobal(used);
        }
    }
    for (const Values &symbols : {module.functions(), module.variables()}) {
        for (Value *symbol : symbols) {
            if (IsDeclaration(symbol) == 0 && GetLinkage(symbol) != Linkage::unnamed) {
                const bool isRoot = std::ranges::count(roots, symbol) > 0;
                SetLinkage(symbol, isRoot ? Linkage::external : Linkage::internal);
                SetComdat(symbol, nullptr);
            }
        }
    }
    module.runPasses("globaldce");
}

// Assembly with no text only constrains the optimizer, and may name NVPTX's registers.
bool removeIfBlank(Value *call) {
    Size length = 0;
    const char *text = GetInlineAsmAsmString(GetCalledValue(call), &length);
    if (!trimmed({text, length}).empty()) {
        return false;
    }
    if (GetTypeKind(TypeOf(call)) == TypeKind::none) {
        if (GetNumArgOperands(call) > 0) {
            InstructionEraseFromParent(call);
        }
        return true;
    }
    if (GetNumArgOperands(call) == 1 && TypeOf(GetOperand(call, 0)) == TypeOf(call)) {
        replace(call, GetOperand(call, 0));
        return true;
    }
    return false;
}

std::string refusalOf(Value *call) {
    Value *callee = calleeOf(call);
    // NVPTX's va_list is one pointer, and a CPU would write a whole structure to it.
    if (callee != nullptr && nameOf(callee).starts_with("llvm.va_start")) {
        return concat(errorAt(placeOf(call)), "va_start is not supported on host devices. Use a "
                                              "variadic template.\n");
    }
    const bool isBuiltin = callee != nullptr && nameOf(callee).starts_with("llvm.nvvm.");
    if (!isBuiltin && (IsAInlineAsm(GetCalledValue(call)) == nullptr || removeIfBlank(call))) {
        return "";
    }
    return concat(errorAt(placeOf(call)), isBuiltin ? nameOf(callee) : "inline PTX",
                  " is not supported on host devices. Put it under #ifdef GPUABI_TARGET_NVIDIA, "
                  "with C++ for the other targets.\n");
}

void translateInstructions(const Module &module) {
    std::string log;
    for (Value *function : module.functions()) {
        for (Value *instruction : instructionsOf(function)) {
            const Opcode opcode = opcodeOf(instruction);
            if (opcode == Opcode::call) {
                removeAttributes(instruction, "convergent");
                log += refusalOf(instruction);
            } else if (opcode == Opcode::fence && IsAtomicSingleThread(instruction) == 0) {
                // This gives the fence the system's scope. CPUs ignore one with any other.
                SetAtomicSingleThread(instruction, 0);
            }
        }
    }
    if (!log.empty()) {
        fail(gpuErrorCompilationFailed, trimmed(log));
    }
}

// NVPTX's locations name an address space, which a CPU's debugger does not understand.
void copyDebugInfo(const Module &module, Value *from, Value *to) {
    const unsigned debugKind = GetMDKindIDInContext(module.context(), "dbg", 3);
    const std::unique_ptr<DebugBuilder, void (*)(DebugBuilder *)> builder(
        CreateDIBuilder(module.get()), DisposeDIBuilder);
    Size count = 0;
    const std::unique_ptr<MetadataList, void (*)(MetadataList *)> list(
        GlobalCopyAllMetadata(from, &count), DisposeValueMetadataEntries);
    for (unsigned index = 0; index < count; ++index) {
        if (ValueMetadataEntriesGetKind(list.get(), index) == debugKind) {
            Metadata *location = ValueMetadataEntriesGetMetadata(list.get(), index);
            ReplaceMDNodeOperandWith(MetadataAsValue(module.context(), location), 1,
                                     DIBuilderCreateExpression(builder.get(), nullptr, 0));
            GlobalSetMetadata(to, debugKind, location);
        }
    }
}

// Other threads write it, so the optimizer must assume nothing about its contents.
Value *newSharedVariable(const Module &module, Type *type, const char *name) {
    Value *variable = AddGlobal(module.get(), type, name);
    SetInitializer(variable, ConstNull(type));
    SetLinkage(variable, Linkage::internal);
    SetThreadLocal(variable, 1);
    SetExternallyInitialized(variable, 1);
    return variable;
}

void translateVariables(const Module &module) {
    const Builder builder(module);
    Value *dynamic = newSharedVariable(
        module, ArrayType2(builder.integer(8), host_code::mostSharedBytes), dynamicSharedName);
    SetAlignment(dynamic, 256);
    for (Value *variable : module.variables()) {
        if (!isIn(variable, AddressSpace::shared)) {
            if (IsExternallyInitialized(variable) != 0) {
                SetGlobalConstant(variable, 0);
            }
            copyDebugInfo(module, variable, variable);
            continue;
        }
        const std::string name(nameOf(variable));
        SetValueName2(variable, "", 0);
        Value *local = dynamic;
        if (IsDeclaration(variable) == 0) {
            local = newSharedVariable(module, GlobalGetValueType(variable), name.c_str());
            copyDebugInfo(module, variable, local);
        }
        SetAlignment(local, std::max(GetAlignment(local), GetAlignment(variable)));
        ReplaceAllUsesWith(variable, ConstPointerCast(local, TypeOf(variable)));
        DeleteGlobal(variable);
    }
}

void addTextAttribute(const Module &module, Value *function, std::string_view key,
                      std::string_view text) {
    AddAttributeAtIndex(function, functionIndex,
                        CreateStringAttribute(module.context(), key.data(),
                                              static_cast<unsigned>(key.size()), text.data(),
                                              static_cast<unsigned>(text.size())));
}

} // namespace

bool isIn(Value *variable, AddressSpace space) {
    return GetPointerAddressSpace(TypeOf(variable)) == static_cast<unsigned>(space);
}

void leaveNvptx(Module &module, const Values &roots) {
    SetTarget(module.get(), "unknown-unknown-linux-gnu");
    SetModuleInlineAsm2(module.get(), "", 0);
    keepOnly(module, roots);
    translateInstructions(module);
    translateVariables(module);
    for (Value *function : module.functions()) {
        SetFunctionCallConv(function, 0);
        removeAttributes(function, "convergent");
        for (const std::string_view key : {"target-cpu", "target-features", "frame-pointer"}) {
            RemoveStringAttributeAtIndex(function, functionIndex, key.data(),
                                         static_cast<unsigned>(key.size()));
        }
    }
}

bool isStaticShared(Value *value) {
    return IsAGlobalVariable(value) != nullptr && IsThreadLocal(value) != 0 &&
           !nameOf(value).starts_with(ownPrefix);
}

// A large frame is probed page by page, so that it cannot jump over the stack's guard page.
void finishFunctions(Module &module) {
    constexpr std::uint64_t asynchronous = 2;
    module.runPasses("globaldce");
    for (Value *function : module.functions()) {
        if (IsDeclaration(function) == 0) {
            addTextAttribute(module, function, "probe-stack", "inline-asm");
            addAttribute(module.context(), function, "uwtable", functionIndex, asynchronous);
        }
    }
}

Value *baseOf(Value *address) {
    while (opcodeOf(address) == Opcode::getElementPtr ||
           opcodeOf(address) == Opcode::addrSpaceCast) {
        address = GetOperand(address, 0);
    }
    return address;
}

} // namespace gpuabi::cc::cpu
