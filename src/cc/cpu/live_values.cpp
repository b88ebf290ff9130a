#include "cc/cpu/live_values.hpp"

#include "cc/cpu/body.hpp"
#include "cc/cpu/nvptx.hpp"

#include <algorithm>

namespace gpuabi::cc::cpu {

using namespace llvm;

namespace {

constexpr std::size_t highestCost = 48;

} // namespace

LiveValues::LiveValues(Value *body) : body_(body) {
    for (BasicBlock *block : blocksOf(body)) {
        for (BasicBlock *next : successorsOf(block)) {
            predecessors_[next].push_back(block);
        }
    }
    const Values instructions = instructionsOf(body);
    findUniformValues(instructions);
    for (Value *value : instructions) {
        findLiveBlocks(value);
        if (isPure(value) && costOf(value) <= highestCost) {
            recomputed_.insert(value);
        }
    }
}

Values LiveValues::atStartOf(BasicBlock *block) const {
    const auto found = live_.find(block);
    return found != live_.end() ? found->second : Values();
}

bool LiveValues::isKey(Value *value) const {
    return !varying_.contains(value) && !isPure(value) &&
           GetTypeKind(TypeOf(value)) == TypeKind::integer && GetIntTypeWidth(TypeOf(value)) <= 64;
}

// The arguments and the block's indices do not change while a block runs.
bool LiveValues::isPure(Value *instruction) const {
    switch (opcodeOf(instruction)) {
    case Opcode::getElementPtr:
    case Opcode::icmp:
    case Opcode::select:
        return true;
    case Opcode::load: {
        Value *base = baseOf(GetOperand(instruction, 0));
        return base == parameterOf(body_, BodyParameter::span) ||
               base == parameterOf(body_, BodyParameter::arguments);
    }
    default:
        // Real numbers are left out, since the back end might fuse a copy differently.
        return IsACastInst(instruction) != nullptr ||
               (IsABinaryOperator(instruction) != nullptr &&
                GetTypeKind(TypeOf(instruction)) == TypeKind::integer);
    }
}

void LiveValues::findLiveBlocks(Value *value) {
    std::vector<BasicBlock *> pending;
    for (Value *user : usersOf(value)) {
        const Values operands = operandsOf(user);
        for (unsigned index = 0; index < operands.size(); ++index) {
            if (operands[index] == value) {
                pending.push_back(GetInstructionParent(pointOfUse(user, index)));
            }
        }
    }
    while (!pending.empty()) {
        BasicBlock *block = pending.back();
        pending.pop_back();
        Values &live = live_[block];
        if (block != GetInstructionParent(value) && (live.empty() || live.back() != value)) {
            live.push_back(value);
            pending.insert(pending.end(), predecessors_[block].begin(), predecessors_[block].end());
        }
    }
}

// Whatever is computed from a thread's index or from an atomic varies. Branches are ignored.
void LiveValues::findUniformValues(const Values &instructions) {
    Values pending;
    for (const BodyParameter each :
         {BodyParameter::rank, BodyParameter::x, BodyParameter::y, BodyParameter::z}) {
        pending.push_back(parameterOf(body_, each));
    }
    std::ranges::copy_if(instructions, std::back_inserter(pending), [](Value *each) {
        Value *callee = calleeOf(each);
        const Opcode opcode = opcodeOf(each);
        return opcode == Opcode::atomicRmw || opcode == Opcode::cmpXchg ||
               (opcode == Opcode::call &&
                (callee == nullptr || !nameOf(callee).starts_with("llvm.")));
    });
    while (!pending.empty()) {
        Value *value = pending.back();
        pending.pop_back();
        if (varying_.insert(value).second) {
            const Values users = usersOf(value);
            pending.insert(pending.end(), users.begin(), users.end());
        }
    }
}

std::size_t LiveValues::costOf(Value *value) {
    if (IsAInstruction(value) == nullptr || isKey(value)) {
        return 0;
    }
    const auto [found, isNew] = costs_.try_emplace(value, highestCost + 1);
    if (isNew && isPure(value)) {
        std::size_t cost = 1;
        for (Value *operand : operandsOf(value)) {
            cost += costOf(operand);
        }
        found->second = std::min(cost, highestCost + 1);
    }
    return found->second;
}

void LiveValues::addWithOperands(Value *value, Values &list) const {
    if (IsAInstruction(value) == nullptr || std::ranges::count(list, value) > 0) {
        return;
    }
    for (Value *operand : isRecomputed(value) ? operandsOf(value) : Values()) {
        addWithOperands(operand, list);
    }
    list.push_back(value);
}

Values LiveValues::withOperands(const Values &values) const {
    Values list;
    for (Value *value : values) {
        addWithOperands(value, list);
    }
    return list;
}

Value *pointOfUse(Value *user, unsigned operand) {
    return opcodeOf(user) == Opcode::phi ? GetBasicBlockTerminator(GetIncomingBlock(user, operand))
                                         : user;
}

} // namespace gpuabi::cc::cpu
