#include "cc/cpu/debug_info.hpp"

#include "cc/cpu/services.hpp"

namespace gpuabi::cc::cpu {

using namespace llvm;

DebugInfo::DebugInfo(const Module &module, bool isWanted)
    : module_(module), builder_(nullptr, DisposeDIBuilder) {
    if (!isWanted || module.metadata("llvm.dbg.cu").empty()) {
        return;
    }
    constexpr int cPlusPlus = 3;
    constexpr int full = 1;
    constexpr std::string_view name = "<gpuabi>";
    builder_.reset(CreateDIBuilder(module.get()));
    file_ = DIBuilderCreateFile(builder_.get(), name.data(), name.size(), "", 0);
    unit_ = DIBuilderCreateCompileUnit(builder_.get(), cPlusPlus, file_, name.data(), name.size(),
                                       0, "", 0, 0, "", 0, full, 0, 0, 0, "", 0, "", 0);
    describeIndices();
}

Metadata *DebugInfo::indexType() {
    constexpr unsigned unsignedEncoding = 8;
    constexpr std::string_view wordName = "unsigned int";
    Metadata *word = DIBuilderCreateBasicType(builder_.get(), wordName.data(), wordName.size(), 32,
                                              unsignedEncoding, 0);
    std::array<Metadata *, 3> members{};
    for (std::size_t axis = 0; axis < members.size(); ++axis) {
        members[axis] = DIBuilderCreateMemberType(builder_.get(), unit_, &"xyz"[axis], 1, file_, 0,
                                                  32, 0, 32 * axis, 0, word);
    }
    constexpr std::string_view name = "uint3";
    return DIBuilderCreateStructType(builder_.get(), unit_, name.data(), name.size(), file_, 0, 96,
                                     0, 0, nullptr, members.data(), members.size(), 0, nullptr, "",
                                     0);
}

// Each variable's location is a path of pointers that starts at a pointer of its own, since the
// C API can attach only one description to a variable.
void DebugInfo::describeIndices() {
    using host_code::Span;
    using host_code::Thread;
    constexpr std::uint64_t dereference = 0x06;
    constexpr std::uint64_t plus = 0x23;
    Metadata *type = indexType();
    const auto add = [&](std::string_view name, std::initializer_list<std::uint64_t> offsets) {
        std::vector<std::uint64_t> path;
        for (const std::uint64_t offset : offsets) {
            path.insert(path.end(), {dereference, plus, offset});
        }
        threadPointers_.push_back(newThreadPointer(module_));
        GlobalSetMetadata(
            threadPointers_.back(), GetMDKindIDInContext(module_.context(), "dbg", 3),
            DIBuilderCreateGlobalVariableExpression(
                builder_.get(), unit_, name.data(), name.size(), "", 0, file_, 0, type, 0,
                DIBuilderCreateExpression(builder_.get(), path.data(), path.size()), nullptr, 0));
    };
    add("threadIdx", {offsetof(Thread, index)});
    add("blockIdx", {offsetof(Thread, span), offsetof(Span, blockIdx)});
    add("blockDim", {offsetof(Thread, span), offsetof(Span, blockDim)});
    add("gridDim", {offsetof(Thread, span), offsetof(Span, gridDim)});
}

void DebugInfo::describe(Value *function) {
    if (builder_) {
        const std::string_view name = nameOf(function);
        Metadata *type = DIBuilderCreateSubroutineType(builder_.get(), file_, nullptr, 0, 0);
        SetSubprogram(function,
                      DIBuilderCreateFunction(builder_.get(), file_, name.data(), name.size(), "",
                                              0, file_, 0, type, 1, 1, 0, 0, 0));
        // Passes must not meet unfinished metadata.
        DIBuilderFinalizeSubprogram(builder_.get(), GetSubprogram(function));
    }
}

void DebugInfo::finish() {
    if (builder_) {
        DIBuilderFinalize(builder_.get());
    }
}

} // namespace gpuabi::cc::cpu
