#include "cc/driver/host_code.hpp"

#include "cc/driver/managed.hpp"
#include "cc/driver/symbols.hpp"
#include "cc/llvm/builder.hpp"

namespace gpuabi::cc {
namespace {

bool holdsLongDouble(llvm::Type *type) {
    const llvm::TypeKind kind = llvm::GetTypeKind(type);
    if (kind == llvm::TypeKind::array) {
        return holdsLongDouble(llvm::GetElementType(type));
    }
    const unsigned members =
        kind == llvm::TypeKind::structure ? llvm::CountStructElementTypes(type) : 0;
    for (unsigned index = 0; index < members; ++index) {
        if (holdsLongDouble(llvm::StructGetTypeAtIndex(type, index))) {
            return true;
        }
    }
    return kind == llvm::TypeKind::extended || kind == llvm::TypeKind::quadruple;
}

// Returns null for a class that is passed by a hidden reference, whose type the IR does not have.
llvm::Type *typeAt(llvm::Value *address, llvm::Value *stub) {
    if (llvm::opcodeOf(address) == llvm::Opcode::allocate) {
        return llvm::GetAllocatedType(address);
    }
    const llvm::Values parameters = llvm::parametersOf(stub);
    const auto index = std::ranges::find(parameters, address) - parameters.begin();
    llvm::Attribute *byValue = llvm::attributeOf(stub, "byval", index + 1);
    return byValue != nullptr ? llvm::GetTypeAttributeValue(byValue) : nullptr;
}

// A stub stores the address of each argument in an array, which it passes to hipLaunchKernel.
std::vector<llvm::Type *> parameterTypesOf(llvm::Value *stub) {
    std::vector<llvm::Type *> types;
    for (llvm::Value *store : llvm::instructionsOf(stub)) {
        llvm::Value *slot =
            llvm::opcodeOf(store) == llvm::Opcode::store ? llvm::GetOperand(store, 1) : nullptr;
        if (slot == nullptr || llvm::opcodeOf(slot) != llvm::Opcode::getElementPtr) {
            continue;
        }
        const auto isLaunch = [](llvm::Value *user) {
            llvm::Value *callee = llvm::calleeOf(user);
            return callee != nullptr && llvm::nameOf(callee).starts_with("hipLaunchKernel");
        };
        if (std::ranges::any_of(llvm::usersOf(llvm::GetOperand(slot, 0)), isLaunch)) {
            types.push_back(typeAt(llvm::GetOperand(store, 0), stub));
        }
    }
    return types;
}

bool looksAlike(llvm::Value *first, llvm::Value *second) {
    const auto isSame = [](llvm::Value *one, llvm::Value *other) {
        return llvm::IsAConstantInt(one) == nullptr || llvm::IsAConstantInt(other) == nullptr ||
               llvm::ConstIntGetZExtValue(one) == llvm::ConstIntGetZExtValue(other);
    };
    return llvm::opcodeOf(first) == llvm::opcodeOf(second) &&
           std::ranges::equal(llvm::operandsOf(first), llvm::operandsOf(second), isSame);
}

std::string placeOfDifference(const llvm::Module &first, const llvm::Module &second,
                              const Installation &installation) {
    for (llvm::Value *function : first.functions()) {
        const std::string name(llvm::nameOf(function));
        llvm::Value *twin = llvm::GetNamedFunction(second.get(), name.c_str());
        const llvm::Values ours = llvm::instructionsOf(function);
        const llvm::Values theirs = twin != nullptr ? llvm::instructionsOf(twin) : llvm::Values();
        if (const auto found = std::ranges::mismatch(ours, theirs, looksAlike).in1;
            found != ours.end()) {
            return userPlaceOf(*found, installation);
        }
    }
    return {};
}

} // namespace

std::optional<std::string> differenceOf(std::string_view first, std::string_view second,
                                        const Installation &installation) {
    if (first == second) {
        return std::nullopt;
    }
    const llvm::Module one(first);
    const llvm::Module other(second);
    std::string place = placeOfDifference(one, other, installation);
    // Debug information has the names of the passes' own files.
    llvm::StripModuleDebugInfo(one.get());
    llvm::StripModuleDebugInfo(other.get());
    return one.bitcode() == other.bitcode() ? std::nullopt : std::optional(std::move(place));
}

HostCode::HostCode(const Session &session, std::string_view bitcode, const std::string &unit)
    : session_(session), module_(bitcode) {
    if (llvm::Value *all = llvm::GetNamedFunction(module_.get(), "__hip_register_globals")) {
        for (llvm::Value *instruction : llvm::instructionsOf(all)) {
            if (llvm::calleeOf(instruction) != nullptr) {
                readRegistration(instruction, unit);
            }
        }
    }
}

void HostCode::readRegistration(llvm::Value *call, const std::string &unit) {
    const std::string_view hook = llvm::nameOf(llvm::calleeOf(call));
    llvm::Value *text = llvm::GetOperand(call, 3);
    std::size_t size = 0;
    std::string name = llvm::GetAsString(llvm::GetInitializer(text), &size);
    if (!unit.empty()) {
        name = withCommonSuffix(name, unit);
        llvm::Value *bytes =
            llvm::ConstStringInContext2(module_.context(), name.data(), name.size(), 0);
        llvm::Value *respelt = llvm::AddGlobal(module_.get(), llvm::TypeOf(bytes), "");
        llvm::SetInitializer(respelt, bytes);
        llvm::SetGlobalConstant(respelt, 1);
        llvm::SetLinkage(respelt, llvm::Linkage::unnamed);
        const llvm::Values operands = llvm::operandsOf(call);
        for (unsigned index = 0; index < operands.size(); ++index) {
            llvm::SetOperand(call, index, operands[index] == text ? respelt : operands[index]);
        }
    }
    if (hook == "__hipRegisterFunction") {
        interface_.kernels[name] = kernelOf(llvm::GetOperand(call, 1));
    } else if (hook == "__hipRegisterVar") {
        interface_.variableSizes[name] = llvm::ConstIntGetZExtValue(llvm::GetOperand(call, 5));
    } else {
        interface_.variableSizes[name] = sizeof(void *); // Devices have a managed one's address.
    }
}

Interface::Kernel HostCode::kernelOf(llvm::Value *handle) const {
    llvm::Value *stub = llvm::GetInitializer(handle);
    Interface::Kernel kernel;
    kernel.place = userPlaceOf(stub, session_.installation);
    if (kernel.place.empty()) {
        kernel.place = userPlaceOf(handle, session_.installation);
    }
    for (llvm::Type *type : parameterTypesOf(stub)) {
        kernel.parameterSizes.push_back(type != nullptr ? module_.sizeOf(type) : 0);
        kernel.takesLongDouble |= type != nullptr && holdsLongDouble(type);
    }
    return kernel;
}

// As under nvcc, the constructor of a static object may launch a kernel.
void HostCode::registerFirst() {
    llvm::Value *constructors = llvm::GetNamedGlobal(module_.get(), "llvm.global_ctors");
    if (constructors == nullptr) {
        return;
    }
    constexpr int firstForPrograms = 101;
    const llvm::Builder builder(module_);
    llvm::Values entries = llvm::operandsOf(llvm::GetInitializer(constructors));
    for (llvm::Value *&entry : entries) {
        llvm::Values fields = llvm::operandsOf(entry);
        if (llvm::nameOf(fields[1]) == "__hip_module_ctor") {
            fields[0] = builder.number(firstForPrograms);
            entry = builder.structure(fields);
        }
    }
    llvm::SetInitializer(constructors, llvm::ConstArray2(llvm::TypeOf(entries.front()),
                                                         entries.data(), entries.size()));
}

std::string HostCode::finish(const std::string &imageSymbol, const std::string &assembly) {
    // Nothing may be left that HIP's own linker or tools would take for theirs.
    for (llvm::Value *variable : module_.variables()) {
        const std::string_view name = llvm::nameOf(variable);
        if (name == "__hip_fatbin_wrapper") {
            llvm::SetSection(variable, "");
        } else if (name.starts_with("__hip_fatbin")) {
            llvm::SetSection(variable, "");
            rename(variable, imageSymbol);
        } else if (name.starts_with("__hip_gpubin_handle") || name.starts_with("__hip_cuid")) {
            llvm::SetInitializer(variable, llvm::ConstNull(llvm::GlobalGetValueType(variable)));
            llvm::SetVisibility(variable, 0);
            llvm::SetLinkage(variable, llvm::Linkage::internal);
        }
    }
    registerFirst();
    allocateManagedVariablesOnUse(module_);
    llvm::AppendModuleInlineAsm(module_.get(), assembly.data(), assembly.size());
    if (!session_.options.code.hasDebugInfo) {
        llvm::StripModuleDebugInfo(module_.get());
    }
    return module_.bitcode();
}

} // namespace gpuabi::cc
