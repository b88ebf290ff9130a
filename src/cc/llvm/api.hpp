// LLVM's C API, from the library of the Clang in use. It is opened at run time, so the build needs
// no part of LLVM. Each function has its usual name without the prefix: llvm::GetOperand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace gpuabi::cc::llvm {

using Bool = int;
using Size = std::size_t;

struct Attribute;
struct BasicBlock;
struct Buffer;
struct Comdat;
struct Context;
struct DataLayout;
struct DebugBuilder;
struct Diagnostic;
struct Failure;
struct Metadata;
struct MetadataList;
struct PassOptions;
struct RawBuilder;
struct RawModule;
struct TargetMachine;
struct Type;
struct Use;
struct Value;

// The enumerations have only the members that we use.
enum class Opcode {
    none = 0,
    ret = 1,
    br = 2,
    add = 8,
    fadd = 9,
    sub = 10,
    mul = 12,
    udiv = 14,
    sdiv = 15,
    urem = 17,
    srem = 18,
    shl = 20,
    lshr = 21,
    ashr = 22,
    bitAnd = 23,
    bitOr = 24,
    bitXor = 25,
    allocate = 26,
    load = 27,
    store = 28,
    getElementPtr = 29,
    fpToUi = 33,
    fpToSi = 34,
    fpExt = 38,
    icmp = 42,
    fcmp = 43,
    phi = 44,
    call = 45,
    select = 46,
    fence = 55,
    cmpXchg = 56,
    atomicRmw = 57,
    addrSpaceCast = 60,
    freeze = 68,
};
enum class TypeKind {
    none = 0,
    half = 1,
    single = 2,
    real = 3,
    extended = 4,
    quadruple = 5,
    integer = 8,
    structure = 10,
    array = 11,
    pointer = 12,
};
enum class Linkage { external = 0, weakOdr = 6, internal = 8, unnamed = 9 };
enum class IntPredicate { eq = 32, ne = 33, ule = 37, sge = 39 };
enum class RealPredicate { ogt = 2, oge = 3, olt = 4, uno = 8 };
enum class MetadataKind : unsigned {
    tuple = 4,
    basicType = 11,
    derivedType = 12,
    compositeType = 13
};

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define FUNCTION(Result, name, parameters) inline Result(*name) parameters = nullptr;
#include "cc/llvm/functions.inc"
#undef FUNCTION
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

// Call this once, before any other thread uses LLVM. The library stays loaded.
void load(const std::string &library);

} // namespace gpuabi::cc::llvm
