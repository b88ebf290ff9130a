#include "cc/driver/device_code.hpp"

#include "base/error.hpp"
#include "cc/cpu/cpu.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/managed.hpp"
#include "cc/driver/symbols.hpp"
#include "cc/driver/words.hpp"

#include <set>

namespace gpuabi::cc {
namespace {

llvm::Values symbolsOf(const llvm::Module &module) {
    llvm::Values symbols = module.functions();
    std::ranges::copy(module.variables(), std::back_inserter(symbols));
    return symbols;
}

// The debug information spells a lambda's type as "(lambda at file:line:column)".
Words lambdasOf(const llvm::Module &module, llvm::Value *kernel) {
    llvm::Metadata *subprogram = llvm::GetSubprogram(kernel);
    if (subprogram == nullptr) {
        return {};
    }
    constexpr std::size_t nameOperand = 2;
    std::string_view name = llvm::textOf(
        llvm::elementsOf(llvm::MetadataAsValue(module.context(), subprogram)).at(nameOperand));
    constexpr std::string_view mark = "(lambda at ";
    Words places;
    for (std::size_t at = name.find(mark); at != name.npos; at = name.find(mark)) {
        name.remove_prefix(at + mark.size());
        const std::size_t column = name.find(':', name.find(':') + 1);
        places.emplace_back(name.substr(0, column));
    }
    return places;
}

std::vector<std::size_t> parameterSizesOf(const llvm::Module &module, llvm::Value *kernel) {
    std::vector<std::size_t> sizes;
    for (llvm::Value *parameter : llvm::parametersOf(kernel)) {
        llvm::Type *type = llvm::TypeOf(parameter);
        for (const char *passing : {"byval", "byref"}) {
            if (llvm::Attribute *attribute = llvm::attributeOf(kernel, passing, sizes.size() + 1)) {
                type = llvm::GetTypeAttributeValue(attribute);
            }
        }
        sizes.push_back(module.sizeOf(type));
    }
    return sizes;
}

std::string_view assemblyOf(llvm::Value *instruction) {
    if (llvm::IsACallInst(instruction) == nullptr ||
        llvm::IsAInlineAsm(llvm::GetCalledValue(instruction)) == nullptr) {
        return {};
    }
    std::size_t size = 0;
    const char *text = llvm::GetInlineAsmAsmString(llvm::GetCalledValue(instruction), &size);
    return trimmed({text, size});
}

bool isSupplied(llvm::Value *symbol, Target::Kind kind) {
    constexpr unsigned sharedSpace = 3;
    const std::string_view name = llvm::nameOf(symbol);
    if (name.starts_with("llvm.") ||
        llvm::GetPointerAddressSpace(llvm::TypeOf(symbol)) == sharedSpace) {
        return true;
    }
    return kind == Target::Kind::host
               ? cpu::supplies(std::string(name))
               : kind == Target::Kind::nvidia &&
                     matches(name, "vprintf malloc free __assertfail __nvvm_reflect*");
}

void makeInternal(llvm::Value *symbol) {
    llvm::SetLinkage(symbol, llvm::Linkage::internal);
    llvm::SetVisibility(symbol, 0);
    llvm::SetComdat(symbol, nullptr);
}

// Clang copies each constant of the host to the device, even one that holds the address of a host
// function. Once internal, it is dropped unless a kernel reads it or the host registers it.
void makeHoldersInternal(llvm::Value *constant, std::set<llvm::Value *> &seen) {
    for (llvm::Value *user : llvm::usersOf(constant)) {
        if (llvm::IsAConstant(user) == nullptr || llvm::nameOf(user).starts_with("llvm.") ||
            !seen.insert(user).second) {
            continue;
        }
        if (llvm::IsAGlobalVariable(user) != nullptr) {
            makeInternal(user);
        }
        makeHoldersInternal(user, seen);
    }
}

} // namespace

std::string foreignAssembly(std::string_view place, const Target &target) {
    if (target.kind == Target::Kind::nvidia) {
        return concat(place, ": error: AMD's assembly cannot run on NVIDIA's GPUs.\nPut it under "
                             "#ifdef GPUABI_TARGET_AMD with C++ for the others, or build with "
                             "--targets=amd.\n");
    }
    return concat(place, ": error: this inline assembly cannot run on ",
                  target.kind == Target::Kind::amd ? "AMD's GPUs" : "host devices",
                  ".\nPut PTX under #ifdef GPUABI_TARGET_NVIDIA with C++ for the others, or build "
                  "with --targets=nvidia.\n");
}

DeviceCode::DeviceCode(const Session &session, Target target, std::string_view bitcode)
    : session_(session), target_(std::move(target)), module_(bitcode) {}

void DeviceCode::adaptFrontEndOutput(const std::string &unit) {
    if (!unit.empty()) {
        for (llvm::Value *symbol : symbolsOf(module_)) {
            rename(symbol, withCommonSuffix(llvm::nameOf(symbol), unit));
        }
        // Clang gives a static variable its suffix when it sees host code use it. A kernel that
        // comes earlier in the file is left with the old name, which nothing defines.
        for (llvm::Value *variable : module_.variables()) {
            const std::string later = withUnitSuffix(llvm::nameOf(variable), unit);
            if (llvm::Value *definition = llvm::GetNamedGlobal(module_.get(), later.c_str())) {
                llvm::ReplaceAllUsesWith(
                    variable, llvm::ConstPointerCast(definition, llvm::TypeOf(variable)));
                llvm::DeleteGlobal(variable);
            }
        }
    }
    lowerManagedVariables(module_, unit, session_.installation);
}

// Clang exposes a static variable only if this pass sees host code use it, and such code may be
// under #ifndef __CUDA_ARCH__. The optimizer would then take the initial value for a constant.
void DeviceCode::exposeVariables(const Interface &host, const std::string &unit) {
    constexpr int protectedVisibility = 2;
    for (llvm::Value *variable : module_.variables()) {
        const std::string own(llvm::nameOf(variable));
        const std::string name = unit.empty() ? own : withUnitSuffix(own, unit);
        if (llvm::GetLinkage(variable) == llvm::Linkage::internal &&
            host.variableSizes.contains(name)) {
            rename(variable, name);
            llvm::SetLinkage(variable, llvm::Linkage::external);
            llvm::SetVisibility(variable,
                                target_.kind == Target::Kind::amd ? protectedVisibility : 0);
            llvm::SetExternallyInitialized(variable, 1);
        }
    }
}

Interface DeviceCode::interface() const {
    Interface interface;
    for (llvm::Value *kernel : module_.kernels()) {
        interface.kernels[std::string(llvm::nameOf(kernel))] = {llvm::placeOf(kernel),
                                                                parameterSizesOf(module_, kernel),
                                                                false, lambdasOf(module_, kernel)};
    }
    for (llvm::Value *variable : module_.variables()) {
        if (llvm::IsDeclaration(variable) == 0) {
            interface.variableSizes[std::string(llvm::nameOf(variable))] =
                module_.sizeOf(llvm::GlobalGetValueType(variable));
        }
    }
    return interface;
}

Words DeviceCode::definedSymbols() const {
    Words names;
    for (llvm::Value *symbol : symbolsOf(module_)) {
        const llvm::Linkage linkage = llvm::GetLinkage(symbol);
        if (llvm::IsDeclaration(symbol) == 0 &&
            (linkage == llvm::Linkage::external || linkage == llvm::Linkage::weakOdr)) {
            names.emplace_back(llvm::nameOf(symbol));
        }
    }
    return names;
}

llvm::Values DeviceCode::undefined() const {
    llvm::Values symbols = symbolsOf(module_);
    std::erase_if(symbols, [this](llvm::Value *symbol) {
        return llvm::IsDeclaration(symbol) == 0 || llvm::GetFirstUse(symbol) == nullptr ||
               isSupplied(symbol, target_.kind);
    });
    return symbols;
}

Words DeviceCode::neededSymbols() const {
    Words names;
    for (llvm::Value *symbol : undefined()) {
        names.emplace_back(llvm::nameOf(symbol));
    }
    return names;
}

void DeviceCode::link(std::string_view bitcode, const std::string &source) {
    try {
        module_.link(bitcode);
    } catch (const Error &error) {
        const Words quoted = wordsOf(error.what(), "'");
        if (contains(error.what(), "multiply defined") && quoted.size() > 1) {
            refuseAt(source, "another file also defines ", readableName(quoted[1]),
                     " in device code. Make it static or inline, or keep one definition.");
        }
        throw;
    }
}

llvm::Values DeviceCode::assemblyCalls() const {
    llvm::Values calls;
    for (llvm::Value *function : module_.functions()) {
        std::ranges::copy_if(llvm::instructionsOf(function), std::back_inserter(calls),
                             [](llvm::Value *each) { return !assemblyOf(each).empty(); });
    }
    return calls;
}

std::string DeviceCode::refusalOf(llvm::Value *assemblyCall) const {
    return foreignAssembly(userPlaceOf(assemblyCall, session_.installation), target_);
}

// Whether AMD's assembler takes a text is known only when it has tried. Its own instructions all
// have an underscore in their names, and few of PTX's do.
std::optional<std::string> DeviceCode::refusalOfAssembly() const {
    for (llvm::Value *call : assemblyCalls()) {
        const bool isAmds =
            matches(assemblyOf(call), "v_* s_* ds_* global_* flat_* buffer_* scratch_* image_*");
        const bool isComment = matches(assemblyOf(call), ";* //*");
        if (target_.kind == Target::Kind::host ||
            (!isComment && isAmds != (target_.kind == Target::Kind::amd))) {
            return refusalOf(call);
        }
    }
    return std::nullopt;
}

void DeviceCode::finish(const std::string &source, bool isLinked) {
    const llvm::Values kernels = module_.kernels();
    for (llvm::Value *function : module_.functions()) {
        if (llvm::IsDeclaration(function) == 0 && std::ranges::count(kernels, function) == 0) {
            makeInternal(function);
        }
    }
    std::set<llvm::Value *> seen;
    for (llvm::Value *symbol : undefined()) {
        makeHoldersInternal(symbol, seen);
    }
    module_.runPasses("globaldce");
    for (llvm::Value *symbol : undefined()) {
        const std::string place = userPlaceOf(symbol, session_.installation);
        refuseAt(place.empty() ? source : place, "device code uses ",
                 readableName(llvm::nameOf(symbol)),
                 isLinked ? ", which no file of the device link defines. Compile its file with "
                            "-rdc=true, and link it too."
                          : ", which this file does not define. If another does, compile both "
                            "with -rdc=true.");
    }
    if (const auto refusal = refusalOfAssembly(); refusal && target_.kind != Target::Kind::amd) {
        throw Failure(*refusal);
    }
}

std::string DeviceCode::bitcode(bool keepsDebugInfo) {
    if (!keepsDebugInfo) {
        llvm::StripModuleDebugInfo(module_.get());
    }
    return module_.bitcode();
}

} // namespace gpuabi::cc
