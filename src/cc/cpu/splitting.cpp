#include "cc/cpu/splitting.hpp"

#include "base/checked.hpp"
#include "cc/cpu/body.hpp"
#include "cc/cpu/live_values.hpp"

#include <algorithm>

namespace gpuabi::cc::cpu {

using namespace llvm;
using host_code::Rows;

namespace {

Values instructionsUntilWaits(Value *first) {
    Values found;
    std::set<BasicBlock *> seen;
    for (Values pending{first}; !pending.empty();) {
        Value *each = pending.back();
        pending.pop_back();
        BasicBlock *block = GetInstructionParent(each);
        for (; each != nullptr && !isWait(each); each = GetNextInstruction(each)) {
            found.push_back(each);
        }
        for (BasicBlock *next :
             each == nullptr ? successorsOf(block) : std::vector<BasicBlock *>()) {
            if (seen.insert(next).second) {
                pending.push_back(GetFirstInstruction(next));
            }
        }
    }
    return found;
}

class Splitter {
public:
    Splitter(const Module &module, Kernel &kernel)
        : module_(module), facts_(kernel.facts), body_(kernel.body), builder_(module),
          rows_(parameterOf(body_, BodyParameter::rows)),
          rank_(parameterOf(body_, BodyParameter::rank)) {}

    std::map<std::size_t, BasicBlock *> split(std::vector<Site> &sites) {
        moveLocalsOffStack();
        const std::vector<Cut> cuts = cutAtWaits(sites);
        const LiveValues live(body_);
        std::vector<Values> liveAtCuts;
        liveAtCuts.reserve(cuts.size());
        for (const Cut &cut : cuts) {
            liveAtCuts.push_back(live.atStartOf(cut.after()));
        }

        BasicBlock *start = GetFirstBasicBlock(body_);
        entry_ = InsertBasicBlockInContext(module_.context(), start, "");
        builder_.moveToEnd(entry_);
        Value *dispatch =
            BuildSwitch(builder_.get(), parameterOf(body_, BodyParameter::site), start, 0);
        std::map<std::size_t, BasicBlock *> entries{{0, start}};
        std::vector<std::pair<Value *, Values>> usersBefore;
        for (Value *value : instructionsOf(body_)) {
            usersBefore.emplace_back(value, usersOf(value));
        }
        for (std::size_t index = 0; index < cuts.size(); ++index) {
            const Cut &cut = cuts[index];
            entries[cut.site] = carryAcross(cut, liveAtCuts[index], live, sites[cut.site].facts);
            AddCase(dispatch, builder_.number(cut.site), entries[cut.site]);
        }
        for (const auto &[value, users] : usersBefore) {
            if (variables_.contains(value)) {
                keepInVariable(value, users);
            }
        }
        return entries;
    }

private:
    // The block before a wait still branches to the one after it.
    struct Cut {
        std::size_t site;
        Value *branch;

        BasicBlock *after() const { return GetSuccessor(branch, 0); }
    };

    // The rows of a key, or else the offset of an ordinary row.
    struct Place {
        unsigned firstKey = 0;
        unsigned keyCount = 0;
        std::size_t offset = 0;
    };

    void moveLocalsOffStack() {
        std::vector<std::pair<Value *, std::size_t>> locals;
        facts_.localAlignment = 1;
        for (Value *each : instructionsOf(body_)) {
            Value *callee = calleeOf(each);
            if (callee != nullptr && nameOf(callee).starts_with("llvm.lifetime.")) {
                InstructionEraseFromParent(each);
            } else if (opcodeOf(each) == Opcode::allocate) {
                locals.emplace_back(each, roundedUp(facts_.localBytes, GetAlignment(each)));
                facts_.localBytes =
                    locals.back().second + module_.sizeOf(GetAllocatedType(each)) *
                                               ConstIntGetZExtValue(GetOperand(each, 0));
                facts_.localAlignment =
                    std::max<std::uint64_t>(facts_.localAlignment, GetAlignment(each));
            }
        }
        facts_.localBytes = roundedUp(facts_.localBytes, facts_.localAlignment);
        for (const auto &[local, offset] : locals) {
            builder_.moveBefore(local);
            Value *own = builder_.element(ArrayType2(builder_.integer(8), facts_.localBytes),
                                          parameterOf(body_, BodyParameter::locals), rank_);
            replace(local, builder_.offset(own, offset));
        }
    }

    // The instructions before this one move to a new block. So the old block keeps its branch, and
    // the phis that name it stay right. Returns the new block's branch.
    Value *splitBefore(Value *instruction) {
        BasicBlock *block = GetInstructionParent(instruction);
        BasicBlock *before = InsertBasicBlockInContext(module_.context(), block, "");
        for (Value *branch : usersOf(BasicBlockAsValue(block))) {
            redirect(branch, block, before);
        }
        builder_.moveToEnd(before);
        SetCurrentDebugLocation2(builder_.get(), nullptr);
        for (Value *each = nullptr; (each = GetFirstInstruction(block)) != instruction;) {
            InstructionRemoveFromParent(each);
            InsertIntoBuilderWithName(builder_.get(), each, "");
        }
        return BuildBr(builder_.get(), block);
    }

    std::vector<Cut> cutAtWaits(std::vector<Site> &sites) {
        std::vector<Cut> cuts;
        for (Value *each : instructionsOf(body_)) {
            if (isWait(each)) {
                const WaitCall wait(each);
                builder_.moveBefore(each);
                wait.announce(builder_, rows_, rank_, sites.size());
                cuts.push_back({sites.size(), splitBefore(each)});
                sites.push_back({wait.site()});
                builder_.moveBefore(each);
                wait.replaceByResult(builder_, rows_, rank_);
            } else if (opcodeOf(each) == Opcode::ret) {
                builder_.moveBefore(each);
                builder_.store(builder_.number(0), elementAt(offsetof(Rows, sites)));
            }
        }
        return cuts;
    }

    Value *elementAt(std::size_t offset, Type *type = nullptr) {
        return elementOfRow(builder_, rows_, offset, rank_,
                            type != nullptr ? type : builder_.integer());
    }

    // Rows of single bits would not be vectorized.
    Type *storedType(Value *value) const {
        return TypeOf(value) == builder_.integer(1) ? builder_.integer(8) : TypeOf(value);
    }

    const Place &placeOf(Value *value, const LiveValues &live) {
        const auto [found, isNew] = places_.try_emplace(value);
        Place &place = found->second;
        if (!isNew) {
            return place;
        }
        const unsigned words = module_.sizeOf(TypeOf(value)) > sizeof(std::uint32_t) ? 2 : 1;
        if (live.isKey(value) && keyCount_ + words <= host_code::mostKeys) {
            place = {keyCount_, words, 0};
            keyCount_ += words;
        } else {
            place.offset = sizeof(Rows) + facts_.ownRowBytes;
            facts_.ownRowBytes +=
                roundedUp(module_.sizeOf(TypeOf(value)) * host_code::rowLength, alignof(Rows));
        }
        return place;
    }

    void save(Value *value, const Place &place) {
        Value *now = builder_.load(TypeOf(value), variables_.at(value));
        if (place.keyCount == 0) {
            Type *type = storedType(value);
            builder_.store(type == TypeOf(value) ? now : builder_.resize(now, type),
                           elementAt(place.offset, type));
        }
        for (unsigned word = 0; word < place.keyCount; ++word) {
            Value *part =
                word == 0 ? now : builder_.binary(Opcode::lshr, now, ConstInt(TypeOf(now), 32, 0));
            builder_.store(
                builder_.resize(part, builder_.integer()),
                elementAt(offsetof(Rows, keys) + (place.firstKey + word) * sizeof(host_code::Row)));
        }
    }

    Value *restore(Value *value, const Place &place) {
        Type *type = TypeOf(value);
        if (place.keyCount == 0) {
            Type *stored = storedType(value);
            Value *loaded = builder_.load(stored, elementAt(place.offset, stored));
            return stored == type ? loaded : builder_.resize(loaded, type);
        }
        Value *key = builder_.load(builder_.integer(32 * place.keyCount),
                                   builder_.offset(parameterOf(body_, BodyParameter::span),
                                                   offsetof(host_code::Span, keys) +
                                                       place.firstKey * sizeof(std::uint32_t)));
        SetAlignment(key, alignof(std::uint32_t));
        return builder_.resize(key, type);
    }

    void needVariable(Value *value) {
        if (!variables_.contains(value)) {
            builder_.moveBefore(GetBasicBlockTerminator(entry_));
            variables_[value] = BuildAlloca(builder_.get(), TypeOf(value), "");
        }
    }

    // Ends the block before the wait with a return, and returns the block that resumes the thread.
    // A value that can be computed again is not saved, so that the optimizer still sees how it
    // depends on the thread's index.
    BasicBlock *carryAcross(const Cut &cut, const Values &liveValues, const LiveValues &live,
                            host_code::Site &site) {
        BasicBlock *resume = InsertBasicBlockInContext(module_.context(), cut.after(), "");
        std::map<Value *, Value *> restored;
        for (Value *value : live.withOperands(liveValues)) {
            if (live.isRecomputed(value)) {
                builder_.moveToEnd(resume);
                Value *copy = builder_.copy(value, restored);
                restored[value] = copy;
            } else {
                const Place &place = placeOf(value, live);
                site.keys |= ((std::uint64_t{1} << place.keyCount) - 1) << place.firstKey;
                needVariable(value);
                builder_.moveBefore(cut.branch);
                save(value, place);
                builder_.moveToEnd(resume);
                restored[value] = restore(value, place);
            }
            if (!live.isRecomputed(value) || std::ranges::count(liveValues, value) > 0) {
                needVariable(value);
                builder_.moveToEnd(resume);
                builder_.store(restored[value], variables_[value]);
            }
        }
        builder_.moveToEnd(resume);
        BuildBr(builder_.get(), cut.after());
        builder_.moveBefore(cut.branch);
        BuildRetVoid(builder_.get());
        InstructionEraseFromParent(cut.branch);
        return resume;
    }

    // The value no longer dominates its users, so they read it from its variable. The optimizer
    // turns the variable back into registers.
    void keepInVariable(Value *value, const Values &users) {
        Value *variable = variables_.at(value);
        BasicBlock *home = GetInstructionParent(value);
        Value *next = GetNextInstruction(value);
        while (opcodeOf(next) == Opcode::phi) {
            next = GetNextInstruction(next);
        }
        builder_.moveBefore(next);
        builder_.store(value, variable);
        // A phi must get one value from a block, however many edges come from it.
        std::map<Value *, Value *> loadsBefore;
        for (Value *user : users) {
            const Values operands = operandsOf(user);
            for (unsigned index = 0; index < operands.size(); ++index) {
                Value *point = operands[index] == value ? pointOfUse(user, index) : nullptr;
                if (point == nullptr || GetInstructionParent(point) == home) {
                    continue;
                }
                if (!loadsBefore.contains(point)) {
                    builder_.moveBefore(point);
                    loadsBefore[point] = builder_.load(TypeOf(value), variable);
                }
                SetOperand(user, index, loadsBefore[point]);
            }
        }
    }

    const Module &module_;
    host_code::Kernel &facts_;
    Value *const body_;
    Builder builder_;
    Value *const rows_;
    Value *const rank_;
    BasicBlock *entry_ = nullptr;
    std::map<Value *, Value *> variables_;
    std::map<Value *, Place> places_;
    unsigned keyCount_ = 0;
};

} // namespace

bool canBeSplit(Value *body) {
    const Values instructions = instructionsOf(body);
    constexpr std::size_t costOfLoop = 40;
    std::size_t cost = 0;
    for (Value *each : instructions) {
        if (opcodeOf(each) == Opcode::allocate &&
            (GetInstructionParent(each) != GetFirstBasicBlock(body) ||
             IsAConstantInt(GetOperand(each, 0)) == nullptr)) {
            return false;
        }
        if (isWait(each)) {
            cost += costOfLoop + instructionsUntilWaits(GetNextInstruction(each)).size();
        }
    }
    return cost <= 4 * instructions.size() + 64 * costOfLoop;
}

std::map<std::size_t, BasicBlock *> splitAtWaits(const Module &module, Kernel &kernel,
                                                 std::vector<Site> &sites) {
    return Splitter(module, kernel).split(sites);
}

Values instructionsFrom(BasicBlock *block) {
    return instructionsUntilWaits(GetFirstInstruction(block));
}

} // namespace gpuabi::cc::cpu
