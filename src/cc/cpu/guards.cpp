#include "cc/cpu/guards.hpp"

#include "cc/cpu/body.hpp"
#include "cc/cpu/live_values.hpp"
#include "cc/cpu/splitting.hpp"

#include <algorithm>

namespace gpuabi::cc::cpu {

using namespace llvm;

namespace {

bool hasLoop(Value *function) {
    return std::ranges::any_of(blocksOf(function), [](BasicBlock *block) {
        return std::ranges::any_of(successorsOf(block), [&](BasicBlock *next) {
            return std::ranges::count(instructionsFrom(next), GetFirstInstruction(block)) > 0;
        });
    });
}

bool hasFixedOffset(Value *address) {
    if (opcodeOf(address) != Opcode::getElementPtr) {
        return IsAArgument(address) != nullptr;
    }
    const Values operands = operandsOf(address);
    return std::all_of(operands.begin() + 1, operands.end(), IsAConstant) &&
           hasFixedOffset(operands[0]);
}

// Keys come from memory. A division, or an index into an argument, may rely on an earlier guard.
bool canBeTestedFirst(const LiveValues &live, Value *condition) {
    return std::ranges::all_of(live.withOperands({condition}), [&](Value *each) {
        const Opcode opcode = opcodeOf(each);
        return live.isRecomputed(each) && (opcode < Opcode::udiv || opcode > Opcode::srem) &&
               (opcode != Opcode::load || hasFixedOffset(GetOperand(each, 0)));
    });
}

bool dependsOn(const LiveValues &live, Value *condition, Value *parameter) {
    return std::ranges::any_of(live.withOperands({condition}), [&](Value *each) {
        return std::ranges::count(operandsOf(each), parameter) > 0;
    });
}

// A condition is taken apart where both parts must pass, as in `a && b` or `!(a || b)`. LLVM also
// writes those with a select.
bool isSeparable(const LiveValues &live, Value *body, Value *condition, bool passesIfTrue) {
    const auto uses = [&](BodyParameter which) {
        return dependsOn(live, condition, parameterOf(body, which));
    };
    if (!uses(BodyParameter::rank) &&
        (!uses(BodyParameter::x) || (!uses(BodyParameter::y) && !uses(BodyParameter::z)))) {
        return true;
    }
    Values parts = operandsOf(condition);
    if (opcodeOf(condition) == Opcode::select) {
        const auto constant = parts.begin() + (passesIfTrue ? 2 : 1);
        if (*constant != ConstInt(TypeOf(condition), passesIfTrue ? 0 : 1, 0)) {
            return false;
        }
        parts.erase(constant);
    } else if (opcodeOf(condition) != (passesIfTrue ? Opcode::bitAnd : Opcode::bitOr)) {
        return false;
    }
    return std::ranges::all_of(
        parts, [&](Value *part) { return isSeparable(live, body, part, passesIfTrue); });
}

} // namespace

// The side of a branch that has more code is taken for the usual one.
Guards::Guards(Builder &builder, Value *body) : body_(body) {
    constexpr std::size_t mostInstructions = 500;
    if (instructionsOf(body).size() > mostInstructions || hasLoop(body)) {
        return;
    }
    const LiveValues live(body);
    for (BasicBlock *block = GetFirstBasicBlock(body);;) {
        Value *branch = GetBasicBlockTerminator(block);
        const std::vector<BasicBlock *> sides = successorsOf(block);
        if (sides.size() != 2 || TypeOf(GetOperand(branch, 0)) != builder.integer(1) ||
            !canBeTestedFirst(live, GetOperand(branch, 0))) {
            return;
        }
        const Guard guard{GetOperand(branch, 0),
                          instructionsFrom(sides[0]).size() >= instructionsFrom(sides[1]).size()};
        builder.moveBefore(branch);
        Value *hasPassed = builder.compare(IntPredicate::eq, parameterOf(body, BodyParameter::site),
                                           builder.number(passedSite));
        SetOperand(
            branch, 0,
            builder.select(hasPassed, builder.number(guard.passesIfTrue, 1), guard.condition));
        guards_.push_back(guard);
        areSeparable_ =
            areSeparable_ && isSeparable(live, body, guard.condition, guard.passesIfTrue);
        block = sides[guard.passesIfTrue ? 0 : 1];
    }
}

Value *Guards::test(Builder &builder, const Values &arguments) const {
    const LiveValues live(body_);
    std::map<Value *, Value *> copies;
    for (unsigned index = 0; index < arguments.size(); ++index) {
        copies[GetParam(body_, index)] = arguments[index];
    }
    Value *passes = builder.number(1, 1);
    for (const auto &[condition, passesIfTrue] : guards_) {
        copies.try_emplace(condition, condition);
        for (Value *each : live.withOperands({condition})) {
            Value *copy = builder.copy(each, copies);
            copies[each] = copy;
        }
        passes = builder.select(
            passes,
            builder.compare(IntPredicate::eq, copies[condition], builder.number(passesIfTrue, 1)),
            builder.number(0, 1));
    }
    return passes;
}

} // namespace gpuabi::cc::cpu
