#include "cc/llvm/module.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace gpuabi::cc::llvm {
namespace {

template <class Item>
std::vector<Item *> listFrom(Item *first, Item *(*next)(Item *)) {
    std::vector<Item *> items;
    for (Item *item = first; item != nullptr; item = next(item)) {
        items.push_back(item);
    }
    return items;
}

template <class Item>
std::vector<Item *> listOf(Value *owner, unsigned count, Item *(*at)(Value *, unsigned)) {
    std::vector<Item *> items(count);
    for (unsigned index = 0; index < count; ++index) {
        items[index] = at(owner, index);
    }
    return items;
}

std::string taken(char *message, void (*dispose)(char *) = DisposeMessage) {
    const std::unique_ptr<char, void (*)(char *)> owned(message, dispose);
    return message != nullptr ? message : "";
}

// Without a handler, LLVM would print an error and end the process.
void noteDiagnostic(Diagnostic *diagnostic, void *text) {
    *static_cast<std::string *>(text) += taken(GetDiagInfoDescription(diagnostic)) + "\n";
}

unsigned attributeKind(std::string_view name) {
    return GetEnumAttributeKindForName(name.data(), name.size());
}

} // namespace

Module::Module(std::string_view bitcode)
    : context_(ContextCreate(), ContextDispose), module_(nullptr, DisposeModule) {
    ContextSetDiagnosticHandler(context(), noteDiagnostic, &diagnostics_);
    module_.reset(parse(bitcode));
}

RawModule *Module::parse(std::string_view bitcode) const {
    Buffer *buffer = CreateMemoryBufferWithMemoryRangeCopy(bitcode.data(), bitcode.size(), "IR");
    RawModule *module = nullptr;
    char *message = nullptr;
    if (ParseIRInContext(context(), buffer, &module, &message) != 0) {
        fail(gpuErrorCompilationFailed,
             "LLVM cannot read the device code: ", trimmed(taken(message)));
    }
    return module;
}

Values Module::functions() const {
    return listFrom(GetFirstFunction(get()), GetNextFunction);
}

Values Module::variables() const {
    return listFrom(GetFirstGlobal(get()), GetNextGlobal);
}

// Clang 19 lists NVPTX's kernels in metadata. Otherwise they have a calling convention.
Values Module::kernels() const {
    constexpr unsigned ptxKernel = 71;
    constexpr unsigned amdKernel = 91;
    Values listed;
    for (Value *annotation : metadata("nvvm.annotations")) {
        if (const Values parts = elementsOf(annotation);
            parts.size() > 1 && textOf(parts[1]) == "kernel") {
            listed.push_back(parts[0]);
        }
    }
    Values found = functions();
    std::erase_if(found, [&](Value *function) {
        const unsigned convention = GetFunctionCallConv(function);
        return IsDeclaration(function) != 0 ||
               (convention != ptxKernel && convention != amdKernel &&
                std::ranges::count(listed, function) == 0);
    });
    return found;
}

Values Module::metadata(const char *name) const {
    Values nodes(GetNamedMetadataNumOperands(get(), name));
    GetNamedMetadataOperands(get(), name, nodes.data());
    return nodes;
}

// The C API can make such a node only by reading one. It belongs to the context, and so outlives
// the module that it came in.
Metadata *Module::newDistinctNode() const {
    const std::unique_ptr<RawModule, void (*)(RawModule *)> holder(
        parse("!node = !{!0}\n!0 = distinct !{}\n"), DisposeModule);
    Value *node = nullptr;
    GetNamedMetadataOperands(holder.get(), "node", &node);
    return ValueAsMetadata(node);
}

void Module::link(std::string_view bitcode) {
    diagnostics_.clear();
    if (LinkModules2(get(), parse(bitcode)) != 0) {
        fail(gpuErrorCompilationFailed, trimmed(diagnostics_));
    }
}

void Module::runPasses(const std::string &pipeline, int inlinerThreshold) {
    const std::unique_ptr<PassOptions, void (*)(PassOptions *)> options(CreatePassBuilderOptions(),
                                                                        DisposePassBuilderOptions);
    PassBuilderOptionsSetInlinerThreshold(options.get(), inlinerThreshold);
    if (Failure *failure = RunPasses(get(), pipeline.c_str(), nullptr, options.get())) {
        fail(gpuErrorCompilationFailed,
             "LLVM cannot run its passes: ", taken(GetErrorMessage(failure), DisposeErrorMessage));
    }
}

std::string Module::bitcode() const {
    constexpr int returnStatus = 2;
    char *message = nullptr;
    const bool isBroken = VerifyModule(get(), returnStatus, &message) != 0;
    if (const std::string faults = taken(message); isBroken) {
        fail(gpuErrorCompilationFailed, "gpuabi has made invalid IR, which is a bug: ", faults);
    }
    const std::unique_ptr<Buffer, void (*)(Buffer *)> buffer(WriteBitcodeToMemoryBuffer(get()),
                                                             DisposeMemoryBuffer);
    return {GetBufferStart(buffer.get()), GetBufferSize(buffer.get())};
}

std::vector<BasicBlock *> blocksOf(Value *function) {
    return listFrom(GetFirstBasicBlock(function), GetNextBasicBlock);
}

std::vector<BasicBlock *> successorsOf(BasicBlock *block) {
    Value *terminator = GetBasicBlockTerminator(block);
    return listOf(terminator, GetNumSuccessors(terminator), GetSuccessor);
}

Values instructionsOf(BasicBlock *block) {
    return listFrom(GetFirstInstruction(block), GetNextInstruction);
}

Values instructionsOf(Value *function) {
    Values all;
    for (BasicBlock *block : blocksOf(function)) {
        const Values some = instructionsOf(block);
        all.insert(all.end(), some.begin(), some.end());
    }
    return all;
}

Values parametersOf(Value *function) {
    return listOf(function, CountParams(function), GetParam);
}

Values operandsOf(Value *user) {
    return listOf(user, static_cast<unsigned>(GetNumOperands(user)), GetOperand);
}

Values usersOf(Value *value) {
    Values users;
    for (Use *use : listFrom(GetFirstUse(value), GetNextUse)) {
        users.push_back(GetUser(use));
    }
    return users;
}

Values elementsOf(Value *node) {
    Values elements(GetMDNodeNumOperands(node));
    GetMDNodeOperands(node, elements.data());
    return elements;
}

std::string_view nameOf(Value *value) {
    Size length = 0;
    const char *name = GetValueName2(value, &length);
    return {name, length};
}

std::string_view textOf(Value *metadata) {
    unsigned length = 0;
    const char *text = metadata != nullptr ? GetMDString(metadata, &length) : nullptr;
    return {text, length};
}

Opcode opcodeOf(Value *value) {
    return IsAConstantExpr(value) != nullptr ? GetConstOpcode(value) : GetInstructionOpcode(value);
}

Value *calleeOf(Value *value) {
    return IsACallInst(value) != nullptr ? IsAFunction(GetCalledValue(value)) : nullptr;
}

Value *functionOf(Value *instruction) {
    return GetBasicBlockParent(GetInstructionParent(instruction));
}

std::string placeOf(Value *value) {
    unsigned length = 0;
    const char *file = GetDebugLocFilename(value, &length);
    return length == 0 ? "" : concat(std::string_view(file, length), ":", GetDebugLocLine(value));
}

Attribute *attributeOf(Value *function, std::string_view name, unsigned index) {
    return GetEnumAttributeAtIndex(function, index, attributeKind(name));
}

void addAttribute(Context *context, Value *holder, std::string_view name, unsigned index,
                  std::uint64_t value) {
    const auto add = IsAFunction(holder) != nullptr ? AddAttributeAtIndex : AddCallSiteAttribute;
    add(holder, index, CreateEnumAttribute(context, attributeKind(name), value));
}

void removeAttributes(Value *holder, std::string_view names, unsigned index) {
    const auto remove =
        IsAFunction(holder) != nullptr ? RemoveEnumAttributeAtIndex : RemoveCallSiteEnumAttribute;
    for (const std::string_view name : split(names, " ")) {
        if (const unsigned kind = attributeKind(name); kind != 0) {
            remove(holder, index, kind);
        }
    }
}

} // namespace gpuabi::cc::llvm
