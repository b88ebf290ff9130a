// Owns a module of LLVM's IR, and reads the values in it.
#pragma once

#include "cc/llvm/api.hpp"

#include <memory>
#include <string_view>
#include <vector>

namespace gpuabi::cc::llvm {

using Values = std::vector<Value *>;

// Each has a context of its own, so different threads may work on different modules. Failures are
// gpuErrorCompilationFailed.
class Module {
public:
    explicit Module(std::string_view bitcode);
    Module(const Module &) = delete;
    Module &operator=(const Module &) = delete;

    RawModule *get() const { return module_.get(); }
    Context *context() const { return context_.get(); }

    Values functions() const;
    Values variables() const;
    // Returns the kernels that a module for NVPTX or AMD's GPUs defines.
    Values kernels() const;
    // Returns the operands of a named list of metadata.
    Values metadata(const char *name) const;

    // Returns a node of metadata that has no operands and equals no other.
    Metadata *newDistinctNode() const;

    Size sizeOf(Type *type) const { return ABISizeOfType(GetModuleDataLayout(get()), type); }
    unsigned alignmentOf(Type *type) const {
        return ABIAlignmentOfType(GetModuleDataLayout(get()), type);
    }

    // Adds the contents of another module.
    void link(std::string_view bitcode);
    // The pipeline is in the syntax of `opt -passes`. A threshold of -1 is LLVM's own.
    void runPasses(const std::string &pipeline, int inlinerThreshold = -1);
    // Fails if the IR is not valid.
    std::string bitcode() const;

private:
    RawModule *parse(std::string_view bitcode) const;

    std::string diagnostics_;
    std::unique_ptr<Context, void (*)(Context *)> context_;
    std::unique_ptr<RawModule, void (*)(RawModule *)> module_;
};

// The lists are copies, so the IR may be changed while one is read.
std::vector<BasicBlock *> blocksOf(Value *function);
std::vector<BasicBlock *> successorsOf(BasicBlock *block);
Values instructionsOf(BasicBlock *block);
Values instructionsOf(Value *function);
Values parametersOf(Value *function);
Values operandsOf(Value *user);
Values usersOf(Value *value);
// The operands of a node of metadata, some of which may be null.
Values elementsOf(Value *node);

std::string_view nameOf(Value *value);
// Returns a string of metadata, or nothing if the value is not one.
std::string_view textOf(Value *metadata);
// It is Opcode::none unless the value is an instruction or a constant expression.
Opcode opcodeOf(Value *value);
// Returns null unless the value is a direct call.
Value *calleeOf(Value *value);
Value *functionOf(Value *instruction);
// Returns "file:line" for an instruction, a function or a variable, or nothing if it is not known.
std::string placeOf(Value *value);

// An attribute's index is one of these, or 1 more than a parameter's.
inline constexpr unsigned functionIndex = ~0U;
inline constexpr unsigned resultIndex = 0;

// The attribute is one of LLVM's own, such as "noinline". The first returns null if it is absent.
// The others take a function or a call.
Attribute *attributeOf(Value *function, std::string_view name, unsigned index = functionIndex);
void addAttribute(Context *context, Value *holder, std::string_view name,
                  unsigned index = functionIndex, std::uint64_t value = 0);
// The names are separated by spaces. Those that this release does not know are skipped.
void removeAttributes(Value *holder, std::string_view names, unsigned index = functionIndex);

} // namespace gpuabi::cc::llvm
