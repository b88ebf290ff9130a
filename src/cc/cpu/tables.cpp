#include "cc/cpu/tables.hpp"

#include "base/error.hpp"
#include "cc/cpu/nvptx.hpp"

#include <algorithm>

namespace gpuabi::cc::cpu {

using namespace llvm;

namespace {

bool isDeviceVariable(Value *value) {
    return IsAGlobalVariable(value) != nullptr && IsDeclaration(value) == 0 &&
           GetLinkage(value) != Linkage::unnamed && !nameOf(value).starts_with("llvm.") &&
           (isIn(value, AddressSpace::global) || isIn(value, AddressSpace::constant));
}

} // namespace

Tables::Tables(const Module &module, const std::vector<Kernel> &kernels)
    : module_(module), builder_(module) {
    for (const Kernel &kernel : kernels) {
        kernels_.emplace_back(kernel.name, kernels_.size());
        roots_.push_back(kernel.function);
    }
    for (Value *variable : module.variables()) {
        if (!isDeviceVariable(variable)) {
            continue;
        }
        const std::string name(nameOf(variable));
        Value *named =
            name.starts_with(host_code::aliasPrefix) ? baseOf(GetInitializer(variable)) : variable;
        const auto kernel = std::ranges::find(kernels, named, &Kernel::function);
        if (kernel != kernels.end()) {
            kernels_.emplace_back(name, kernel - kernels.begin());
        } else if (IsAGlobalVariable(named) != nullptr && IsDeclaration(named) == 0 &&
                   !isIn(named, AddressSpace::shared)) {
            variables_.emplace_back(name, named);
            roots_.push_back(named);
        } else {
            fail(gpuErrorCompilationFailed, errorAt(placeOf(variable)),
                 "this is neither a kernel nor a device variable that the source defines.");
        }
    }
}

Value *Tables::constant(Value *contents) const {
    Value *variable = AddGlobal(module_.get(), TypeOf(contents), "gpuabi.table");
    SetInitializer(variable, contents);
    SetGlobalConstant(variable, 1);
    SetLinkage(variable, Linkage::unnamed);
    return variable;
}

Value *Tables::text(const std::string &characters) const {
    return constant(
        ConstStringInContext2(module_.context(), characters.data(), characters.size(), 0));
}

Value *Tables::table(const Values &entries) const {
    return constant(builder_.structure(entries));
}

Value *Tables::entryOf(const std::string &name, const Kernel &kernel) const {
    Values parameters;
    for (const host_code::Parameter &each : kernel.parameters) {
        parameters.push_back(
            builder_.structure({word(each.offset), word(each.bytes), word(each.kind),
                                word(each.pointeeKind), word(each.pointeeBytes)}));
    }
    const host_code::Kernel &facts = kernel.facts;
    return builder_.structure({text(name), kernel.start, word(parameters.size()), table(parameters),
                               word(facts.argumentBytes), word(facts.argumentAlignment),
                               word(facts.mostThreads), word(facts.sharedBytes), word(facts.waits),
                               word(facts.usesFibers), word(facts.ownRowBytes),
                               word(facts.localBytes), word(facts.localAlignment)});
}

// On a GPU a copy to a const variable does not fault, so it must not here either.
Value *Tables::entryOf(const std::string &name, Value *variable) const {
    SetLinkage(variable, Linkage::internal);
    if (IsGlobalConstant(variable) != 0) {
        SetSection(variable, ".data.gpuabi");
    }
    return builder_.structure({text(name), ConstPointerCast(variable, builder_.pointer()),
                               word(module_.sizeOf(GlobalGetValueType(variable)))});
}

void Tables::write(const std::vector<Kernel> &kernels, const std::vector<Site> &sites,
                   bool needsAvx2) {
    Values siteEntries;
    for (const auto &[facts, resume] : sites) {
        siteEntries.push_back(
            builder_.structure({resume != nullptr ? resume : word(0), word(facts.wait),
                                word(facts.order), word(facts.keys)}));
    }
    Values kernelEntries;
    for (const auto &[name, index] : kernels_) {
        kernelEntries.push_back(entryOf(name, kernels[index]));
    }
    Values variableEntries;
    for (const auto &[name, variable] : variables_) {
        variableEntries.push_back(entryOf(name, variable));
    }
    const auto calls = [&](const char *name) {
        return GetNamedFunction(module_.get(), name) != nullptr;
    };
    // The optimizer turns a malloc whose memory is cleared into calloc.
    Value *whole = table({word(host_code::version), word(needsAvx2), word(calls("gpuabi.vprintf")),
                          word(calls("malloc") || calls("calloc")), table(siteEntries),
                          word(kernelEntries.size()), table(kernelEntries),
                          word(variableEntries.size()), table(variableEntries)});
    const std::string_view name = host_code::moduleSymbol;
    SetValueName2(whole, name.data(), name.size());
    SetLinkage(whole, Linkage::external);
}

} // namespace gpuabi::cc::cpu
