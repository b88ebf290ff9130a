#include "cc/llvm/builder.hpp"

namespace gpuabi::cc::llvm {

Type *Builder::signature(Type *result, std::vector<Type *> parameters) {
    return FunctionType(result, parameters.data(), static_cast<unsigned>(parameters.size()), 0);
}

Value *Builder::structure(Values members) const {
    return ConstStructInContext(module_.context(), members.data(),
                                static_cast<unsigned>(members.size()), 0);
}

Value *Builder::function(const std::string &name, Type *signature) const {
    Value *found = GetNamedFunction(module_.get(), name.c_str());
    return found != nullptr ? found : AddFunction(module_.get(), name.c_str(), signature);
}

BasicBlock *Builder::newBlock(Value *function) const {
    return AppendBasicBlockInContext(module_.context(), function, "");
}

void Builder::moveBefore(Value *instruction) {
    moveToEnd(GetInstructionParent(instruction));
    Metadata *fallback = GetCurrentDebugLocation2(get());
    PositionBuilderBefore(get(), instruction);
    Metadata *own = InstructionGetDebugLoc(instruction);
    SetCurrentDebugLocation2(get(), own != nullptr ? own : fallback);
}

// In a function with debug information, LLVM requires a location of each call that it may inline.
void Builder::moveToEnd(BasicBlock *block) {
    PositionBuilderAtEnd(get(), block);
    Metadata *scope = GetSubprogram(GetBasicBlockParent(block));
    SetCurrentDebugLocation2(get(), scope != nullptr ? DIBuilderCreateDebugLocation(
                                                           module_.context(), 0, 0, scope, nullptr)
                                                     : nullptr);
}

Value *Builder::offset(Value *base, Size bytes) {
    return element(integer(8), base, number(bytes, 64));
}

Value *Builder::element(Type *type, Value *base, Value *index) {
    return BuildInBoundsGEP2(get(), type, base, &index, 1, "");
}

Value *Builder::copy(Value *instruction, const std::map<Value *, Value *> &operands) {
    Value *clone = InstructionClone(instruction);
    InstructionSetDebugLoc(clone, GetCurrentDebugLocation2(get()));
    for (unsigned index = 0; index < static_cast<unsigned>(GetNumOperands(clone)); ++index) {
        if (const auto found = operands.find(GetOperand(clone, index)); found != operands.end()) {
            SetOperand(clone, index, found->second);
        }
    }
    InsertIntoBuilderWithName(get(), clone, "");
    return clone;
}

Value *Builder::call(Value *function, Values arguments) {
    return call(GlobalGetValueType(function), function, std::move(arguments));
}

Value *Builder::call(Type *signature, Value *address, Values arguments) {
    return BuildCall2(get(), signature, address, arguments.data(),
                      static_cast<unsigned>(arguments.size()), "");
}

void replace(Value *instruction, Value *value) {
    ReplaceAllUsesWith(instruction, value);
    InstructionEraseFromParent(instruction);
}

void redirect(Value *branch, BasicBlock *from, BasicBlock *to) {
    for (unsigned index = 0; index < GetNumSuccessors(branch); ++index) {
        if (GetSuccessor(branch, index) == from) {
            SetSuccessor(branch, index, to);
        }
    }
}

} // namespace gpuabi::cc::llvm
