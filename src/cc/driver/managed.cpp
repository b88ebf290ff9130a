#include "cc/driver/managed.hpp"

#include "cc/driver/failure.hpp"
#include "cc/driver/symbols.hpp"
#include "cc/llvm/builder.hpp"

#include <map>
#include <set>

namespace gpuabi::cc {
namespace {

using llvm::Value;

// An instruction may use a variable within a constant expression, which cannot hold a load. Such
// expressions are rebuilt as instructions at the start of the function.
class Indirection {
public:
    Indirection(const llvm::Module &module, Value *variable, const Installation &installation)
        : builder_(module), variable_(variable) {
        constexpr unsigned globalSpace = 1;
        pointer_ =
            llvm::AddGlobalInAddressSpace(module.get(), llvm::TypeOf(variable), "", globalSpace);
        if (llvm::IsDeclaration(variable) == 0) {
            llvm::SetInitializer(pointer_, llvm::ConstNull(llvm::TypeOf(variable)));
        }
        llvm::SetExternallyInitialized(pointer_, 1);
        findUses(variable, installation);
    }

    Value *apply() {
        for (Value *instruction : instructions_) {
            Value *function = llvm::functionOf(instruction);
            const llvm::Values operands = llvm::operandsOf(instruction);
            for (unsigned index = 0; index < operands.size(); ++index) {
                if (constants_.contains(operands[index])) {
                    llvm::SetOperand(instruction, index, rebuilt(operands[index], function));
                }
            }
        }
        return pointer_;
    }

private:
    void findUses(Value *constant, const Installation &installation) {
        constants_.insert(constant);
        for (Value *user : llvm::usersOf(constant)) {
            if (llvm::IsAInstruction(user) != nullptr) {
                instructions_.push_back(user);
            } else if (llvm::IsAConstantExpr(user) != nullptr) {
                findUses(user, installation);
            } else if (!isOnlyKeptAlive(user)) {
                refuseAt(userPlaceOf(variable_, installation), "the address of the __managed__ ",
                         "variable ", readableName(llvm::nameOf(variable_)),
                         " is not a constant, so it cannot initialize another. Assign it instead.");
            }
        }
    }

    static bool isOnlyKeptAlive(Value *user) {
        if (llvm::IsAGlobalVariable(user) != nullptr) {
            return llvm::nameOf(user).starts_with("llvm.") ||
                   llvm::nameOf(user).starts_with("__clang_gpu_used");
        }
        return std::ranges::all_of(llvm::usersOf(user), isOnlyKeptAlive);
    }

    Value *rebuilt(Value *constant, Value *function) {
        if (!constants_.contains(constant)) {
            return constant;
        }
        if (const auto done = rebuilt_.find({constant, function}); done != rebuilt_.end()) {
            return done->second;
        }
        llvm::Values operands = constant == variable_ ? llvm::Values() : llvm::operandsOf(constant);
        for (Value *&operand : operands) {
            operand = rebuilt(operand, function);
        }
        Value *first = llvm::GetFirstInstruction(llvm::GetFirstBasicBlock(function));
        builder_.moveBefore(starts_.try_emplace(function, first).first->second);
        return rebuilt_[{constant, function}] = build(constant, operands);
    }

    Value *build(Value *constant, llvm::Values &operands) {
        const llvm::Opcode opcode = llvm::opcodeOf(constant);
        if (constant == variable_) {
            return builder_.load(llvm::TypeOf(variable_), pointer_);
        }
        if (opcode == llvm::Opcode::getElementPtr) {
            return llvm::BuildGEP2(builder_.get(), llvm::GetGEPSourceElementType(constant),
                                   operands[0], operands.data() + 1, operands.size() - 1, "");
        }
        return operands.size() == 1 ? llvm::BuildCast(builder_.get(), opcode, operands[0],
                                                      llvm::TypeOf(constant), "")
                                    : builder_.binary(opcode, operands[0], operands[1]);
    }

    llvm::Builder builder_;
    Value *variable_;
    Value *pointer_;
    std::set<Value *> constants_; // The variable, and the expressions that hold it.
    llvm::Values instructions_;
    std::map<Value *, Value *> starts_; // Each function's first instruction, as it was.
    std::map<std::pair<Value *, Value *>, Value *> rebuilt_;
};

} // namespace

void lowerManagedVariables(const llvm::Module &module, const std::string &unit,
                           const Installation &installation) {
    for (Value *variable : module.variables()) {
        // Clang's pass for AMD has made the pointer, and keeps the initial value beside it. HIP
        // would find that by its name, give it other memory, and hide the pointer from the library.
        if (const std::string name(llvm::nameOf(variable)); name.ends_with(".managed")) {
            const std::string pointer = name.substr(0, name.rfind('.'));
            llvm::ReplaceAllUsesWith(variable, llvm::GetNamedGlobal(module.get(), pointer.c_str()));
            llvm::DeleteGlobal(variable);
            continue;
        }
        const char *section = llvm::GetSection(variable);
        if (section == nullptr || std::string_view(section) != "gpuabi_managed") {
            continue;
        }
        const std::string name(llvm::nameOf(variable));
        const llvm::Linkage linkage = llvm::GetLinkage(variable);
        const bool isStatic = linkage == llvm::Linkage::internal;
        Value *pointer = Indirection(module, variable, installation).apply();
        llvm::ReplaceAllUsesWith(variable, pointer);
        llvm::DeleteGlobal(variable);
        rename(pointer, isStatic && !unit.empty() ? withUnitSuffix(name, unit) : name);
        llvm::SetLinkage(pointer, isStatic ? llvm::Linkage::external : linkage);
    }
}

void allocateManagedVariablesOnUse(const llvm::Module &module) {
    Value *addressOf = llvm::GetNamedFunction(module.get(), "__gpuabi_managed_address");
    llvm::Builder builder(module);
    for (Value *pointer : module.variables()) {
        const std::string initialValue = concat(llvm::nameOf(pointer), ".managed");
        if (llvm::GetNamedGlobal(module.get(), initialValue.c_str()) == nullptr) {
            continue;
        }
        for (Value *user : llvm::usersOf(pointer)) {
            if (llvm::opcodeOf(user) == llvm::Opcode::load) {
                builder.moveBefore(user);
                llvm::replace(user, builder.call(addressOf, {pointer}));
            }
        }
    }
}

} // namespace gpuabi::cc
