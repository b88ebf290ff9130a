#include "cc/cpu/arithmetic.hpp"

#include "cc/llvm/builder.hpp"

#include <algorithm>
#include <cmath>

namespace gpuabi::cc::cpu {

using namespace llvm;

namespace {

Value *mostNegative(Builder &builder, Type *type) {
    return builder.binary(Opcode::shl, ConstInt(type, 1, 0),
                          ConstInt(type, GetIntTypeWidth(type) - 1, 0));
}

// LLVM has an intrinsic for this, but x86's back end does not vectorize it. GPUs convert to a
// narrow integer by way of 32 bits.
void saturate(Builder &builder, Value *cast) {
    const bool isSigned = opcodeOf(cast) == Opcode::fpToSi;
    const unsigned bits = std::max(GetIntTypeWidth(TypeOf(cast)), 32U);
    Type *wide = builder.integer(bits);
    Value *real = GetOperand(cast, 0);
    const auto is = [&](RealPredicate predicate, double bound) {
        return BuildFCmp(builder.get(), predicate, real, ConstReal(TypeOf(real), bound), "");
    };
    const double end = std::ldexp(1.0, static_cast<int>(isSigned ? bits - 1 : bits));
    Value *least = isSigned ? mostNegative(builder, wide) : ConstNull(wide);
    Value *result = BuildCast(builder.get(), opcodeOf(cast), real, wide, "");
    result = builder.select(is(RealPredicate::oge, end),
                            builder.binary(Opcode::bitXor, least, ConstAllOnes(wide)), result);
    result = builder.select(is(RealPredicate::ogt, isSigned ? -end : 0), result, least);
    if (isSigned) {
        result = builder.select(is(RealPredicate::uno, 0), ConstNull(wide), result);
    }
    replace(cast, builder.resize(result, TypeOf(cast)));
}

// A division by zero gives all ones, as on NVIDIA's GPUs. Dividing the least number by -1 wraps.
void guardDivision(Builder &builder, Value *division) {
    const Opcode opcode = opcodeOf(division);
    Type *type = TypeOf(division);
    Value *dividend = GetOperand(division, 0);
    Value *divisor = GetOperand(division, 1);
    if (IsAConstantInt(divisor) != nullptr && divisor != ConstNull(type) &&
        divisor != ConstAllOnes(type)) {
        return;
    }
    Value *isZero = builder.compare(IntPredicate::eq, divisor, ConstNull(type));
    Value *traps = isZero;
    if (opcode == Opcode::sdiv || opcode == Opcode::srem) {
        Value *wraps = builder.binary(
            Opcode::bitAnd, builder.compare(IntPredicate::eq, divisor, ConstAllOnes(type)),
            builder.compare(IntPredicate::eq, dividend, mostNegative(builder, type)));
        traps = builder.binary(Opcode::bitOr, isZero, wraps);
    }
    Value *result =
        builder.binary(opcode, dividend, builder.select(traps, ConstInt(type, 1, 0), divisor));
    replace(division, builder.select(isZero, ConstAllOnes(type), result));
}

// On NVIDIA's GPUs a shift by the width or more leaves none of the bits. Masks of lanes such as
// (1 << n) - 1 count on that.
void clampShift(Builder &builder, Value *shift) {
    Type *type = TypeOf(shift);
    const unsigned most = GetIntTypeWidth(type) - 1;
    Value *value = GetOperand(shift, 0);
    Value *amount = GetOperand(shift, 1);
    if (IsAConstantInt(amount) != nullptr && ConstIntGetZExtValue(amount) <= most) {
        return;
    }
    const Opcode opcode = opcodeOf(shift);
    Value *last = ConstInt(type, most, 0);
    Value *fits = builder.compare(IntPredicate::ule, amount, last);
    replace(shift,
            opcode == Opcode::ashr
                ? builder.binary(opcode, value, builder.select(fits, amount, last))
                : builder.select(fits, builder.binary(opcode, value, amount), ConstNull(type)));
}

} // namespace

void defineArithmetic(const Module &module) {
    Builder builder(module);
    for (Value *function : module.functions()) {
        for (Value *instruction : instructionsOf(function)) {
            if (GetTypeKind(TypeOf(instruction)) != TypeKind::integer) {
                continue;
            }
            switch (opcodeOf(instruction)) {
            case Opcode::fpToSi:
            case Opcode::fpToUi:
                builder.moveBefore(instruction);
                saturate(builder, instruction);
                break;
            case Opcode::sdiv:
            case Opcode::udiv:
            case Opcode::srem:
            case Opcode::urem:
                builder.moveBefore(instruction);
                guardDivision(builder, instruction);
                break;
            case Opcode::shl:
            case Opcode::lshr:
            case Opcode::ashr:
                builder.moveBefore(instruction);
                clampShift(builder, instruction);
                break;
            default:
                break;
            }
        }
    }
}

} // namespace gpuabi::cc::cpu
