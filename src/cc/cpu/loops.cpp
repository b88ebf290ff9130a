#include "cc/cpu/loops.hpp"

#include "cc/cpu/body.hpp"
#include "support/host_code.hpp"

namespace gpuabi::cc::cpu {

using namespace llvm;
using host_code::Span;

namespace {

class Loops {
public:
    Loops(const Module &module, Builder &builder, const LoopPlan &plan)
        : module_(module), builder_(builder), plan_(plan), region_(GetBasicBlockParent(here())) {}

    void build() {
        width_ = numberInSpan(offsetof(Span, blockDim), 0);
        height_ = numberInSpan(offsetof(Span, blockDim), 1);
        if (!plan_.isWholeBlock) {
            forEachRowOfSpan([&] { runThreads(plan_.site, true); });
        } else if (plan_.guards.isEmpty()) {
            forEachRowOfBlock([&] { runThreads(plan_.site, true); });
        } else {
            BasicBlock *inside = builder_.newBlock(region_);
            BasicBlock *atEdge = builder_.newBlock(region_);
            BuildCondBr(builder_.get(), testGuards(), inside, atEdge);
            builder_.moveToEnd(inside);
            forEachRowOfBlock([&] { runThreads(Guards::passedSite, true); });
            BuildRetVoid(builder_.get());
            builder_.moveToEnd(atEdge);
            forEachRowOfBlock([&] { runThreads(plan_.site, false); });
        }
        BuildRetVoid(builder_.get());
    }

private:
    struct Row {
        Value *rankOfX0;
        Value *firstX;
        Value *endX;
        Value *y;
        Value *z;
    };

    BasicBlock *here() const { return GetInsertBlock(builder_.get()); }
    Value *sum(Value *left, Value *right) { return BuildNSWAdd(builder_.get(), left, right, ""); }

    // The mask changes nothing, but tells the optimizer that the number is small.
    Value *small(Value *number) {
        return builder_.binary(Opcode::bitAnd, number,
                               builder_.number(2 * host_code::mostThreadsPerBlock - 1));
    }

    Value *numberInSpan(std::size_t offset, std::size_t index = 0) {
        return small(wordAt(builder_, parameterOf(region_, BodyParameter::span), offset, index));
    }

    // Returns the loop's variables, which start with these values.
    Values beginLoop(Values values) {
        BasicBlock *before = here();
        BasicBlock *head = builder_.newBlock(region_);
        BuildBr(builder_.get(), head);
        builder_.moveToEnd(head);
        for (Value *&value : values) {
            Value *phi = BuildPhi(builder_.get(), TypeOf(value), "");
            AddIncoming(phi, &value, &before, 1);
            value = phi;
        }
        return values;
    }

    // Returns the loop's branch.
    Value *endLoop(const Values &variables, Values next, Value *isLast) {
        BasicBlock *end = here();
        for (std::size_t index = 0; index < variables.size(); ++index) {
            AddIncoming(variables[index], &next[index], &end, 1);
        }
        BasicBlock *after = builder_.newBlock(region_);
        Value *branch =
            BuildCondBr(builder_.get(), isLast, after, GetInstructionParent(variables[0]));
        builder_.moveToEnd(after);
        return branch;
    }

    // The loop runs at least once. Returns its branch.
    Value *count(Value *first, Value *end, const auto &buildBody) {
        const Values counter = beginLoop({first});
        buildBody(counter[0]);
        Value *next = sum(counter[0], builder_.number(1));
        return endLoop(counter, {next}, builder_.compare(IntPredicate::sge, next, end));
    }

    // These two set row_ for the code that the action builds.
    void forEachRowOfBlock(const auto &action) {
        Value *zero = builder_.number(0);
        count(zero, numberInSpan(offsetof(Span, blockDim), 2), [&](Value *z) {
            Value *branch = count(zero, height_, [&](Value *y) {
                Value *rows = sum(builder_.binary(Opcode::mul, z, height_), y);
                row_ = {builder_.binary(Opcode::mul, rows, width_), zero, width_, y, z};
                action();
            });
            annotate(branch, nullptr, true);
        });
    }

    void forEachRowOfSpan(const auto &action) {
        Values first{numberInSpan(offsetof(Span, firstRank))};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            first.push_back(numberInSpan(offsetof(Span, firstThread), axis));
        }
        first[0] = builder_.binary(Opcode::sub, first[0], first[1]);
        Value *endRank = numberInSpan(offsetof(Span, endRank));
        const Values row = beginLoop(first);
        Value *rest = builder_.binary(Opcode::sub, endRank, row[0]);
        Value *isLast = builder_.compare(IntPredicate::ule, rest, width_);
        row_ = {row[0], row[1], small(builder_.select(isLast, rest, width_)), row[2], row[3]};
        action();

        Value *zero = builder_.number(0);
        Value *nextY = sum(row_.y, builder_.number(1));
        Value *endsLayer = builder_.compare(IntPredicate::eq, nextY, height_);
        endLoop(row,
                {sum(row_.rankOfX0, width_), zero, builder_.select(endsLayer, zero, nextY),
                 sum(row_.z, builder_.resize(endsLayer, builder_.integer()))},
                isLast);
    }

    Values argumentsFor(std::size_t site, Value *x) {
        Type *wide = builder_.integer(64);
        Values arguments = parametersOf(region_);
        arguments.insert(arguments.end(),
                         {builder_.number(site),
                          sum(builder_.resize(row_.rankOfX0, wide), builder_.resize(x, wide)), x,
                          row_.y, row_.z});
        return arguments;
    }

    void runThreads(std::size_t site, bool vectorizes) {
        Value *call = nullptr;
        Value *branch = count(row_.firstX, row_.endX, [&](Value *x) {
            call = builder_.call(plan_.body, argumentsFor(site, x));
        });
        annotate(branch, vectorizes && plan_.isParallel ? call : nullptr, vectorizes);
    }

    // Returns whether all threads of the block pass the guards.
    Value *testGuards() {
        Value *zero = builder_.number(0);
        Value *strays = BuildAlloca(builder_.get(), builder_.integer(), "");
        builder_.store(zero, strays);
        const auto testThread = [&](Value *x) {
            Value *passes = plan_.guards.test(builder_, argumentsFor(plan_.site, x));
            builder_.store(builder_.binary(Opcode::bitOr, builder_.load(builder_.integer(), strays),
                                           builder_.select(passes, zero, builder_.number(~0U))),
                           strays);
        };
        const auto testRow = [&] { annotate(count(zero, width_, testThread), nullptr, true); };
        if (plan_.guards.areSeparable()) {
            row_ = {zero, zero, width_, zero, zero};
            testRow();
            forEachRowOfBlock([&] { testThread(zero); });
        } else {
            forEachRowOfBlock(testRow);
        }
        return builder_.compare(IntPredicate::eq, builder_.load(builder_.integer(), strays), zero);
    }

    // Rows are often short, so an unrolled loop would seldom run, and only take time to compile.
    void annotate(Value *branch, Value *parallelCall, bool vectorizes) {
        Context *context = module_.context();
        const auto attach = [&](Value *instruction, std::string_view kind, Metadata *node) {
            SetMetadata(
                instruction,
                GetMDKindIDInContext(context, kind.data(), static_cast<unsigned>(kind.size())),
                MetadataAsValue(context, node));
        };
        std::vector<Metadata *> parts{TemporaryMDNode(context, nullptr, 0)};
        const auto add = [&](std::string_view name, Metadata *value = nullptr) {
            std::array property{MDStringInContext2(context, name.data(), name.size()), value};
            parts.push_back(MDNodeInContext2(context, property.data(), value != nullptr ? 2 : 1));
        };
        add("llvm.loop.unroll.disable");
        add("llvm.loop.interleave.count", ValueAsMetadata(builder_.number(1)));
        if (!vectorizes) {
            add("llvm.loop.vectorize.width", ValueAsMetadata(builder_.number(1)));
        }
        if (parallelCall != nullptr) {
            Metadata *group = module_.newDistinctNode();
            add("llvm.loop.parallel_accesses", group);
            attach(parallelCall, "llvm.access.group", group);
        }
        Metadata *loop = MDNodeInContext2(context, parts.data(), parts.size());
        MetadataReplaceAllUsesWith(parts[0], loop);
        attach(branch, "llvm.loop", loop);
    }

    const Module &module_;
    Builder &builder_;
    const LoopPlan &plan_;
    Value *const region_;
    Value *width_ = nullptr;
    Value *height_ = nullptr;
    Row row_{};
};

} // namespace

void buildLoops(const Module &module, Builder &builder, const LoopPlan &plan) {
    Loops(module, builder, plan).build();
}

} // namespace gpuabi::cc::cpu
