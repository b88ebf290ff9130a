#include "cc/cpu/waits.hpp"

#include "cc/cpu/nvptx.hpp"

#include <algorithm>
#include <map>

namespace gpuabi::cc::cpu {

using namespace llvm;
using host_code::Rows;
using host_code::Wait;

namespace {

constexpr const char *waitName = "gpuabi.wait";
enum WaitOperand : unsigned { kindOperand, orderOperand, maskOperand, valueOperand, laneOperand };

struct WaitFunction {
    const char *name;
    Wait wait;
    WaitOperand firstOperand; // The function's arguments are this operand and those after it.
};

constexpr auto waitFunctions = std::to_array<WaitFunction>({
    {"__gpuabi_sync_block", Wait::vote, valueOperand},
    {"__gpuabi_sync_grid", Wait::grid, valueOperand},
    {"__gpuabi_ballot", Wait::ballot, maskOperand},
    {"__gpuabi_shuffle", Wait::shuffle, maskOperand},
    {"__gpuabi_active_mask", Wait::activeMask, valueOperand},
    {"__gpuabi_sleep", Wait::sleep, valueOperand},
});

Value *waitBefore(Builder &builder, Value *instruction, Wait wait) {
    Type *word = builder.integer();
    Value *function = builder.function(waitName, Builder::signature(word, std::vector(5, word)));
    Values operands(5, builder.number(0));
    operands[kindOperand] = builder.number(static_cast<std::uint64_t>(wait));
    builder.moveBefore(instruction);
    return builder.call(function, operands);
}

void translateCalls(const Module &module, Builder &builder) {
    for (const auto &[name, wait, firstOperand] : waitFunctions) {
        Value *function = GetNamedFunction(module.get(), name);
        for (Value *call : function != nullptr ? usersOf(function) : Values()) {
            if (calleeOf(call) != function) {
                continue;
            }
            Value *translated = waitBefore(builder, call, wait);
            for (unsigned index = 0; index < GetNumArgOperands(call); ++index) {
                SetOperand(translated, firstOperand + index, GetOperand(call, index));
            }
            if (GetFirstUse(call) != nullptr) {
                ReplaceAllUsesWith(call, translated);
            }
            InstructionEraseFromParent(call);
        }
    }
}

// A constant that nothing uses, such as a list that was deleted, does not count.
bool isPointedTo(Value *function) {
    return std::ranges::any_of(usersOf(function), [&](Value *user) {
        if (IsAInstruction(user) == nullptr) {
            return IsAGlobalValue(user) != nullptr || isPointedTo(user);
        }
        return calleeOf(user) != function || std::ranges::count(operandsOf(user), function) > 1;
    });
}

bool isVolatileAccess(Value *instruction) {
    const Opcode opcode = opcodeOf(instruction);
    return (opcode == Opcode::load || opcode == Opcode::store) && GetVolatile(instruction) != 0 &&
           opcodeOf(baseOf(GetOperand(instruction, opcode == Opcode::load ? 0 : 1))) !=
               Opcode::allocate;
}

// Old reductions count on a warp's lanes making each volatile access together. Two loads in a row
// need only one step.
void stepAtVolatileAccesses(Builder &builder, Value *function) {
    for (BasicBlock *block : blocksOf(function)) {
        bool followsLoad = false;
        for (Value *instruction : instructionsOf(block)) {
            if (isVolatileAccess(instruction)) {
                const bool isLoad = opcodeOf(instruction) == Opcode::load;
                if (!isLoad || !followsLoad) {
                    waitBefore(builder, instruction, Wait::step);
                }
                followsLoad = isLoad;
            } else if (opcodeOf(instruction) == Opcode::call) {
                followsLoad = false;
            }
        }
    }
}

// Finds the instructions by which a thread may learn of another's progress, or else of which lanes
// are with it. An atomic whose result is dropped is not one, so histograms stay plain loops.
class Polls {
public:
    enum class Subject { progress, activeLanes };

    Polls(const Module &module, Subject subject) : subject_(subject) {
        for (bool hasChanged = true; hasChanged;) {
            hasChanged = false;
            for (Value *function : module.functions()) {
                for (Value *instruction : instructionsOf(function)) {
                    hasChanged = learnFrom(function, instruction) || hasChanged;
                }
            }
        }
    }

    bool has(Value *instruction) const {
        const Level level = levelOf(instruction);
        return level == Level::always ||
               (level == Level::byResult && GetFirstUse(instruction) != nullptr);
    }

private:
    enum class Level { never, byResult, always };

    Level levelOf(Value *instruction) const {
        if (subject_ == Subject::activeLanes && opcodeOf(instruction) != Opcode::call) {
            return Level::never;
        }
        switch (opcodeOf(instruction)) {
        case Opcode::load:
            return GetOrdering(instruction) != 0 ? Level::byResult : Level::never;
        case Opcode::atomicRmw:
        case Opcode::cmpXchg:
            return Level::byResult;
        case Opcode::fence:
            return Level::always;
        case Opcode::call:
            return levelOfCall(instruction);
        default:
            return Level::never;
        }
    }

    Level levelOfCall(Value *call) const {
        Value *callee = calleeOf(call);
        if (callee == nullptr) {
            const bool isIndirect = IsAInlineAsm(GetCalledValue(call)) == nullptr;
            return isIndirect && isAnyPointedTo_ ? Level::always : Level::never;
        }
        if (isWait(call)) {
            const Wait wait = WaitCall(call).site().wait;
            const bool counts =
                subject_ == Subject::progress ? wait >= Wait::step : wait == Wait::activeMask;
            return counts ? Level::always : Level::never;
        }
        if (subject_ == Subject::progress && nameOf(callee) == "__gpuabi_clock") {
            return Level::byResult;
        }
        const auto found = levels_.find(callee);
        return found != levels_.end() ? found->second : Level::never;
    }

    bool learnFrom(Value *function, Value *instruction) {
        if (!has(instruction)) {
            return false;
        }
        const bool isOnlyReturned = levelOf(instruction) == Level::byResult &&
                                    std::ranges::all_of(usersOf(instruction), [](Value *user) {
                                        return opcodeOf(user) == Opcode::ret;
                                    });
        const Level level = isOnlyReturned ? Level::byResult : Level::always;
        if (levels_[function] >= level) {
            return false;
        }
        levels_[function] = level;
        isAnyPointedTo_ = isAnyPointedTo_ || isPointedTo(function);
        return true;
    }

    const Subject subject_;
    std::map<Value *, Level> levels_;
    bool isAnyPointedTo_ = false;
};

// In a while loop, `continue` branches straight back to the start. Lanes can meet after a round
// only if the loop has one end. This must come before any pass adds phis.
void joinEndsOfLoops(const Module &module, Builder &builder, Value *function) {
    std::map<BasicBlock *, Values> branchesBack;
    for (BasicBlock *block : blocksOf(function)) {
        branchesBack.try_emplace(block);
        for (BasicBlock *target : successorsOf(block)) {
            if (branchesBack.contains(target)) {
                branchesBack[target].push_back(GetBasicBlockTerminator(block));
            }
        }
    }
    const unsigned loopKind = GetMDKindIDInContext(module.context(), "llvm.loop", 9);
    for (BasicBlock *start : blocksOf(function)) {
        const Values &branches = branchesBack[start];
        if (branches.size() < 2 || opcodeOf(GetFirstInstruction(start)) == Opcode::phi) {
            continue;
        }
        BasicBlock *end = builder.newBlock(function);
        MoveBasicBlockAfter(end, GetInstructionParent(branches.back()));
        builder.moveToEnd(end);
        SetMetadata(BuildBr(builder.get(), start), loopKind,
                    GetMetadata(branches.back(), loopKind));
        for (Value *branch : branches) {
            redirect(branch, start, end);
        }
    }
}

// Returns the branches that close a loop with a poll in it. The blocks are still in the source's
// order, so those are branches to an earlier block.
Values endsOfLoops(Value *function, const Polls &polls) {
    Values branches;
    std::map<BasicBlock *, std::size_t> pollsBefore;
    std::size_t count = 0;
    for (BasicBlock *block : blocksOf(function)) {
        pollsBefore[block] = count;
        count += std::ranges::any_of(instructionsOf(block),
                                     [&](Value *each) { return polls.has(each); });
        if (std::ranges::any_of(successorsOf(block), [&](BasicBlock *target) {
                return pollsBefore.contains(target) && pollsBefore[target] < count;
            })) {
            branches.push_back(GetBasicBlockTerminator(block));
        }
    }
    return branches;
}

// A wait at the end of a loop keeps lanes that skip the body from getting a round ahead. A step
// also lets other threads run. A loop may need both, since lanes leave a step sooner.
void waitAtEndsOfLoops(const Module &module, Builder &builder) {
    const Polls converging(module, Polls::Subject::activeLanes);
    const Polls spinning(module, Polls::Subject::progress);
    for (Value *function : module.functions()) {
        for (Value *branch : endsOfLoops(function, converging)) {
            waitBefore(builder, branch, Wait::activeMask);
        }
        for (Value *branch : endsOfLoops(function, spinning)) {
            waitBefore(builder, branch, Wait::step);
        }
    }
}

// Across a barrier, other threads do write what a __restrict__ parameter points to. The bodies of
// kernels are external, and have only our own parameters.
void dropRestrictions(const Module &module) {
    const Waiters waiters(module);
    for (Value *function : waiters.functions()) {
        for (unsigned index = 1; index <= CountParams(function); ++index) {
            if (GetLinkage(function) != Linkage::external) {
                removeAttributes(function, "noalias", index);
            }
        }
    }
}

void inlineWaiters(Module &module) {
    const Waiters waiters(module);
    for (Value *function : waiters.functions()) {
        if (GetLinkage(function) != Linkage::external) {
            removeAttributes(function, "noinline optnone");
            addAttribute(module.context(), function, "alwaysinline");
        }
        for (Value *user : usersOf(function)) {
            if (calleeOf(user) == function) {
                removeAttributes(user, "noinline");
            }
        }
    }
    module.runPasses("always-inline");
}

} // namespace

void gatherWaits(Module &module, bool optimizes) {
    Builder builder(module);
    translateCalls(module, builder);
    dropRestrictions(module);
    for (Value *function : module.functions()) {
        joinEndsOfLoops(module, builder, function);
    }
    // These passes show which results are used and which memory is local, and move no block.
    module.runPasses(optimizes ? "function(sroa),always-inline,function(sroa,dce)"
                               : "always-inline");
    for (Value *function : module.functions()) {
        stepAtVolatileAccesses(builder, function);
    }
    waitAtEndsOfLoops(module, builder);
    Value *wait = GetNamedFunction(module.get(), waitName);
    if (wait == nullptr) {
        return;
    }
    for (const char *attribute : {"convergent", "nomerge", "nounwind"}) {
        addAttribute(module.context(), wait, attribute);
    }
    inlineWaiters(module);
    std::uint64_t order = 0;
    for (Value *function : module.functions()) {
        for (Value *instruction : instructionsOf(function)) {
            if (isWait(instruction)) {
                SetOperand(instruction, orderOperand, builder.number(++order));
            }
        }
    }
}

bool isWait(Value *instruction) {
    Value *callee = calleeOf(instruction);
    return callee != nullptr && nameOf(callee) == waitName;
}

host_code::Site WaitCall::site() const {
    auto wait = static_cast<Wait>(ConstIntGetZExtValue(GetOperand(call_, kindOperand)));
    Value *value = GetOperand(call_, valueOperand);
    if (wait == Wait::vote && GetFirstUse(call_) == nullptr && value == ConstNull(TypeOf(value))) {
        wait = Wait::barrier;
    }
    return {nullptr, wait, ConstIntGetZExtValue(GetOperand(call_, orderOperand)), 0};
}

void WaitCall::announce(Builder &builder, Value *rows, Value *rank, std::size_t index) const {
    const auto write = [&](std::size_t offset, Value *word) {
        builder.store(word, elementOfRow(builder, rows, offset, rank, TypeOf(word)));
    };
    const Wait wait = site().wait;
    const bool hasMask = wait == Wait::ballot || wait == Wait::shuffle;
    write(offsetof(Rows, sites), builder.number(index));
    if (hasMask) {
        write(offsetof(Rows, masks), GetOperand(call_, maskOperand));
    }
    if (hasMask || wait == Wait::vote || wait == Wait::sleep) {
        write(offsetof(Rows, values), GetOperand(call_, valueOperand));
    }
    if (wait == Wait::shuffle) {
        write(offsetof(Rows, lanes), GetOperand(call_, laneOperand));
    }
}

void WaitCall::replaceByResult(Builder &builder, Value *rows, Value *rank) const {
    Type *word = TypeOf(call_);
    replace(call_,
            builder.load(word, elementOfRow(builder, rows, offsetof(Rows, results), rank, word)));
}

Value *elementOfRow(Builder &builder, Value *rows, std::size_t offset, Value *rank, Type *type) {
    return builder.element(type, builder.offset(rows, offset),
                           builder.resize(rank, builder.integer(64)));
}

Waiters::Waiters(const Module &module) {
    const auto waits = [this](Value *each) { return isWait(each) || mayBeCalledBy(each); };
    for (bool hasChanged = true; hasChanged;) {
        hasChanged = false;
        for (Value *function : module.functions()) {
            if (!functions_.contains(function) &&
                std::ranges::any_of(instructionsOf(function), waits)) {
                functions_.insert(function);
                isAnyPointedTo_ = isAnyPointedTo_ || isPointedTo(function);
                hasChanged = true;
            }
        }
    }
}

bool Waiters::mayBeCalledBy(Value *instruction) const {
    if (IsACallInst(instruction) == nullptr) {
        return false;
    }
    Value *callee = calleeOf(instruction);
    return callee != nullptr
               ? functions_.contains(callee)
               : isAnyPointedTo_ && IsAInlineAsm(GetCalledValue(instruction)) == nullptr;
}

} // namespace gpuabi::cc::cpu
