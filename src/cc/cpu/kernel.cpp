#include "cc/cpu/kernel.hpp"

#include "base/checked.hpp"
#include "cc/cpu/nvptx.hpp"

#include <algorithm>
#include <charconv>
#include <set>

namespace gpuabi::cc::cpu {

using namespace llvm;
using host_code::Kind;

namespace {

Kind kindOf(Type *type) {
    switch (GetTypeKind(type)) {
    case TypeKind::integer:
        return Kind::integer;
    case TypeKind::single:
    case TypeKind::real:
        return Kind::real;
    case TypeKind::pointer:
        return Kind::pointer;
    case TypeKind::structure:
        return Kind::aggregate;
    default:
        return Kind::other;
    }
}

bool is(Value *node, MetadataKind kind) {
    return node != nullptr && GetMetadataKind(ValueAsMetadata(node)) == kind;
}

// The base follows the file, the scope and the name, at a position that differs between releases.
Value *baseOfType(Value *type) {
    const Values parts = elementsOf(type);
    const auto base = std::find_if(parts.begin() + 3, parts.end(), [](Value *part) {
        return is(part, MetadataKind::basicType) || is(part, MetadataKind::derivedType) ||
               is(part, MetadataKind::compositeType);
    });
    return base != parts.end() ? *base : nullptr;
}

bool hasTag(Value *type, unsigned tag) {
    return type != nullptr && GetDINodeTag(ValueAsMetadata(type)) == tag;
}

constexpr unsigned enumerationTag = 0x04;
constexpr unsigned pointerTag = 0x0F;

Value *withoutQualifiers(Value *type) {
    while (is(type, MetadataKind::derivedType) && !hasTag(type, pointerTag)) {
        type = baseOfType(type);
    }
    return type;
}

// A pointer to bytes, or to structs such as float4, may be given any memory, so only other numbers
// are described.
void describePointee(host_code::Parameter &parameter, Value *declared) {
    Value *pointer = withoutQualifiers(declared);
    Value *pointee = hasTag(pointer, pointerTag) ? withoutQualifiers(baseOfType(pointer)) : nullptr;
    if (!is(pointee, MetadataKind::basicType) && !hasTag(pointee, enumerationTag)) {
        return;
    }
    Size length = 0;
    const char *text = DITypeGetName(ValueAsMetadata(pointee), &length);
    const std::string_view name(text, length);
    if (name != "char" && name != "unsigned char" && name != "byte" && !name.starts_with('_')) {
        parameter.pointeeKind = name == "float" || name == "double" ? Kind::real : Kind::integer;
        parameter.pointeeBytes = DITypeGetSizeInBits(ValueAsMetadata(pointee)) / 8;
    }
}

// Returns the result's type and then the parameters', or nothing.
Values declaredTypesOf(const Module &module, Value *function) {
    Metadata *subprogram = GetSubprogram(function);
    if (subprogram == nullptr) {
        return {};
    }
    constexpr std::size_t signatureIndex = 4;
    Value *signature = elementsOf(MetadataAsValue(module.context(), subprogram))[signatureIndex];
    for (Value *part : signature != nullptr ? elementsOf(signature) : Values()) {
        if (is(part, MetadataKind::tuple)) {
            return elementsOf(part);
        }
    }
    return {};
}

void describeParameters(const Module &module, Kernel &kernel) {
    const Values parameters = parametersOf(kernel.function);
    const Values declared = declaredTypesOf(module, kernel.function);
    host_code::Kernel &facts = kernel.facts;
    facts.argumentAlignment = 1;
    for (unsigned index = 1; index <= parameters.size(); ++index) {
        Attribute *byValue = attributeOf(kernel.function, "byval", index);
        Attribute *aligned = attributeOf(kernel.function, "align", index);
        Type *type =
            byValue != nullptr ? GetTypeAttributeValue(byValue) : TypeOf(parameters[index - 1]);
        const std::uint64_t alignment = byValue != nullptr && aligned != nullptr
                                            ? GetEnumAttributeValue(aligned)
                                            : module.alignmentOf(type);
        host_code::Parameter parameter{roundedUp(facts.argumentBytes, alignment),
                                       module.sizeOf(type), kindOf(type), Kind::other, 0};
        if (declared.size() == parameters.size() + 1) {
            describePointee(parameter, declared[index]);
        }
        kernel.parameters.push_back(parameter);
        facts.argumentBytes = parameter.offset + parameter.bytes;
        facts.argumentAlignment = std::max(facts.argumentAlignment, alignment);
    }
}

// Clang has __launch_bounds__ in metadata up to release 20, and then in an attribute.
std::uint64_t mostThreadsOf(const Module &module, Value *function) {
    std::uint64_t bound = 0;
    constexpr std::string_view key = "nvvm.maxntid";
    if (Attribute *found =
            GetStringAttributeAtIndex(function, functionIndex, key.data(), key.size())) {
        unsigned length = 0;
        const char *text = GetStringAttributeValue(found, &length);
        std::from_chars(text, text + length, bound);
    }
    for (Value *annotation : module.metadata("nvvm.annotations")) {
        const Values parts = elementsOf(annotation);
        if (parts.size() == 3 && parts[0] == function && textOf(parts[1]) == "maxntidx") {
            bound = ConstIntGetZExtValue(parts[2]);
        }
    }
    constexpr std::uint64_t most = host_code::mostThreadsPerBlock;
    return bound == 0 ? most : std::min(bound, most);
}

// Adds every function and variable that the constant refers to, directly or not.
void addReachable(Value *constant, std::set<Value *> &reached) {
    for (Values pending{constant}; !pending.empty();) {
        Value *next = pending.back();
        pending.pop_back();
        if (!reached.insert(next).second) {
            continue;
        }
        for (Value *user : IsAFunction(next) != nullptr ? instructionsOf(next) : Values{next}) {
            std::ranges::copy_if(operandsOf(user), std::back_inserter(pending), IsAConstant);
        }
    }
}

} // namespace

std::vector<Kernel> describeKernels(const Module &module) {
    std::vector<Kernel> kernels;
    for (Value *function : module.kernels()) {
        Kernel &kernel = kernels.emplace_back();
        kernel.name = nameOf(function);
        kernel.place = placeOf(function);
        kernel.function = function;
        kernel.facts.mostThreads = mostThreadsOf(module, function);
        describeParameters(module, kernel);
    }
    return kernels;
}

void countSharedMemory(const Module &module, Kernel &kernel) {
    std::set<Value *> reached;
    addReachable(kernel.body, reached);
    for (Value *value : reached) {
        if (isStaticShared(value)) {
            kernel.facts.sharedBytes += module.sizeOf(GlobalGetValueType(value));
        }
    }
    if (kernel.facts.sharedBytes > host_code::mostSharedBytes) {
        fail(gpuErrorCompilationFailed, errorAt(kernel.place), "this kernel needs ",
             kernel.facts.sharedBytes, " bytes of shared memory, and a block has ",
             host_code::mostSharedBytes, ". Make the __shared__ variables of ", kernel.name,
             " smaller.");
    }
}

std::string errorAt(const std::string &place) {
    return concat(place, place.empty() ? "" : ": ", "error: ");
}

} // namespace gpuabi::cc::cpu
