// HIP's operators on the vector types, which work on each component. Programs written for CUDA have
// their own, often with another meaning, such as a complex product. So one operand of each operator
// here needs a user-defined conversion, which makes any of the program's the better match.
#pragma once

#include "traits.h"

#ifndef __CUDACC_RTC__
#include "vector_types.h"
#endif

namespace __gpuabi {

// This has members only for the vector types.
template <class Vector>
struct Shape {};

#define GPUABI_SHAPE(Vector, size)                                                                 \
    template <>                                                                                    \
    struct Shape<Vector> {                                                                         \
        typedef decltype(Vector::x) Component;                                                     \
        typedef Vector Type;                                                                       \
        static constexpr int count = size;                                                         \
    };
#define GPUABI_SHAPES(stem)                                                                        \
    GPUABI_SHAPE(stem##1, 1)                                                                       \
    GPUABI_SHAPE(stem##2, 2) GPUABI_SHAPE(stem##3, 3) GPUABI_SHAPE(stem##4, 4)
#define GPUABI_SIGNED_AND_UNSIGNED(stem) GPUABI_SHAPES(stem) GPUABI_SHAPES(u##stem)

// CUDA 13 marks some of the types as deprecated.
#ifdef __CUDACC_RTC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif
GPUABI_SIGNED_AND_UNSIGNED(char)
GPUABI_SIGNED_AND_UNSIGNED(short)
GPUABI_SIGNED_AND_UNSIGNED(int)
GPUABI_SIGNED_AND_UNSIGNED(long)
GPUABI_SIGNED_AND_UNSIGNED(longlong)
GPUABI_SHAPES(float)
GPUABI_SHAPES(double)
#ifdef __CUDACC_RTC__
#pragma nv_diagnostic pop
#endif

#undef GPUABI_SIGNED_AND_UNSIGNED
#undef GPUABI_SHAPES
#undef GPUABI_SHAPE

template <class Vector>
using IfVector = typename Shape<Vector>::Type;

// The components of a vector, or a number that stands for each of them.
template <class Vector>
struct Operand {
    GPUABI_ANYWHERE Operand(const Vector &vector) { copyBytes(parts, &vector, sizeof parts); }

    template <class T, class = IfNumbers<T, T, void>>
    GPUABI_ANYWHERE Operand(T number) {
        for (auto &part : parts) {
            part = number;
        }
    }

    GPUABI_ANYWHERE Vector whole() const { return bitCast<Vector>(*this); }

    typename Shape<Vector>::Component parts[Shape<Vector>::count];
};

template <class Vector>
struct Number : Operand<Vector> {
    template <class T, class = IfNumbers<T, T, void>>
    GPUABI_ANYWHERE Number(T number) : Operand<Vector>(number) {}
};

template <class Vector>
using OperandFor = Operand<IfVector<Vector>>;

template <class Vector>
using NumberFor = Number<IfVector<Vector>>;

} // namespace __gpuabi

#define GPUABI_OPERATOR(sign)                                                                      \
    template <class Vector>                                                                        \
    GPUABI_ANYWHERE Vector operator sign(const Vector &left, __gpuabi::OperandFor<Vector> right) { \
        __gpuabi::Operand<Vector> result(left);                                                    \
        for (int part = 0; part < __gpuabi::Shape<Vector>::count; ++part) {                        \
            result.parts[part] sign## = right.parts[part];                                         \
        }                                                                                          \
        return result.whole();                                                                     \
    }                                                                                              \
    template <class Vector>                                                                        \
    GPUABI_ANYWHERE Vector operator sign(__gpuabi::NumberFor<Vector> left, const Vector &right) {  \
        return left.whole() sign __gpuabi::Operand<Vector>(right);                                 \
    }                                                                                              \
    template <class Vector>                                                                        \
    GPUABI_ANYWHERE Vector &operator sign##=(Vector & left, __gpuabi::OperandFor<Vector> right) {  \
        return left = left sign right;                                                             \
    }

GPUABI_OPERATOR(+)
GPUABI_OPERATOR(-)
GPUABI_OPERATOR(*)
GPUABI_OPERATOR(/)
GPUABI_OPERATOR(%)
GPUABI_OPERATOR(&)
GPUABI_OPERATOR(|)
GPUABI_OPERATOR(^)
GPUABI_OPERATOR(<<)
GPUABI_OPERATOR(>>)

#undef GPUABI_OPERATOR

template <class Vector>
GPUABI_ANYWHERE bool operator==(const Vector &left, __gpuabi::OperandFor<Vector> right) {
    const __gpuabi::Operand<Vector> own(left);
    bool areEqual = true;
    for (int part = 0; part < __gpuabi::Shape<Vector>::count; ++part) {
        areEqual &= own.parts[part] == right.parts[part];
    }
    return areEqual;
}

// From C++20 on, the compiler derives this from ==, and so from the program's own if it has one.
#if __cplusplus < 202002L
template <class Vector>
GPUABI_ANYWHERE bool operator!=(const Vector &left, __gpuabi::OperandFor<Vector> right) {
    return !(left == right);
}
#endif

// A unary operator has no second operand to convert. Negation is the one that programs define, so
// each signed type has its own, with its operand converted.
namespace __gpuabi {

template <class Vector>
struct Negated {
    GPUABI_ANYWHERE Negated(const Vector &vector) : value(vector) {}

    Vector value;
};

} // namespace __gpuabi

#define GPUABI_NEGATION(Vector)                                                                    \
    template <class T = Vector>                                                                    \
    GPUABI_ANYWHERE Vector operator-(__gpuabi::Negated<Vector> operand) {                          \
        return operand.value * __gpuabi::Operand<T>(-1);                                           \
    }
#define GPUABI_NEGATIONS(stem)                                                                     \
    GPUABI_NEGATION(stem##1)                                                                       \
    GPUABI_NEGATION(stem##2) GPUABI_NEGATION(stem##3) GPUABI_NEGATION(stem##4)

#ifdef __CUDACC_RTC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif
GPUABI_NEGATIONS(char)
GPUABI_NEGATIONS(short)
GPUABI_NEGATIONS(int)
GPUABI_NEGATIONS(long)
GPUABI_NEGATIONS(longlong)
GPUABI_NEGATIONS(float)
GPUABI_NEGATIONS(double)
#ifdef __CUDACC_RTC__
#pragma nv_diagnostic pop
#endif

#undef GPUABI_NEGATIONS
#undef GPUABI_NEGATION

template <class Vector>
GPUABI_ANYWHERE __gpuabi::IfVector<Vector> operator~(const Vector &operand) {
    return operand ^ __gpuabi::Operand<Vector>(-1);
}

#define GPUABI_STEP(twice, sign)                                                                   \
    template <class Vector>                                                                        \
    GPUABI_ANYWHERE __gpuabi::IfVector<Vector> &operator twice(Vector & operand) {                 \
        return operand = operand sign __gpuabi::Operand<Vector>(1);                                \
    }                                                                                              \
    template <class Vector>                                                                        \
    GPUABI_ANYWHERE __gpuabi::IfVector<Vector> operator twice(Vector & operand, int) {             \
        const Vector before = operand;                                                             \
        twice operand;                                                                             \
        return before;                                                                             \
    }

GPUABI_STEP(++, +)
GPUABI_STEP(--, -)

#undef GPUABI_STEP
