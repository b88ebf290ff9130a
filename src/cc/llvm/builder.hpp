// Makes types, constants and instructions in a module.
#pragma once

#include "cc/llvm/module.hpp"

#include <map>

namespace gpuabi::cc::llvm {

class Builder {
public:
    explicit Builder(const Module &module)
        : module_(module), builder_(CreateBuilderInContext(module.context()), DisposeBuilder) {}

    RawBuilder *get() const { return builder_.get(); }

    Type *none() const { return VoidTypeInContext(module_.context()); }
    Type *integer(unsigned bits = 32) const { return IntTypeInContext(module_.context(), bits); }
    Type *pointer() const { return PointerTypeInContext(module_.context(), 0); }
    static Type *signature(Type *result, std::vector<Type *> parameters);

    Value *number(std::uint64_t value, unsigned bits = 32) const {
        return ConstInt(integer(bits), value, 0);
    }
    Value *structure(Values members) const;
    // Returns the function of this name, and declares it if there is none.
    Value *function(const std::string &name, Type *signature) const;
    BasicBlock *newBlock(Value *function) const;

    // New instructions get the debug location of this one.
    void moveBefore(Value *instruction);
    // New instructions get the location of the function, if it has one.
    void moveToEnd(BasicBlock *block);

    // Returns the address at a number of bytes after `base`.
    Value *offset(Value *base, Size bytes);
    Value *element(Type *type, Value *base, Value *index);
    Value *load(Type *type, Value *address) { return BuildLoad2(get(), type, address, ""); }
    Value *store(Value *value, Value *address) { return BuildStore(get(), value, address); }
    Value *binary(Opcode opcode, Value *left, Value *right) {
        return BuildBinOp(get(), opcode, left, right, "");
    }
    Value *compare(IntPredicate predicate, Value *left, Value *right) {
        return BuildICmp(get(), predicate, left, right, "");
    }
    Value *select(Value *condition, Value *ifTrue, Value *ifFalse) {
        return BuildSelect(get(), condition, ifTrue, ifFalse, "");
    }
    // Truncates an integer, or extends it with zeros.
    Value *resize(Value *value, Type *type) { return BuildIntCast2(get(), value, type, 0, ""); }
    // Copies an instruction, with other values for the operands that are in the map.
    Value *copy(Value *instruction, const std::map<Value *, Value *> &operands);
    Value *call(Value *function, Values arguments);
    Value *call(Type *signature, Value *address, Values arguments);

private:
    const Module &module_;
    std::unique_ptr<RawBuilder, void (*)(RawBuilder *)> builder_;
};

// Gives the instruction's users another value, and erases it.
void replace(Value *instruction, Value *value);

// It changes no phi.
void redirect(Value *branch, BasicBlock *from, BasicBlock *to);

} // namespace gpuabi::cc::llvm
