// Stands in for <complex> in kernels that are compiled at run time.
#pragma once

#include <cmath>
#include <gpuabi/language/traits.h>

namespace std {

template <class Value>
class complex {
public:
    typedef Value value_type;

    __device__ constexpr complex(const Value &real = Value(), const Value &imaginary = Value())
        : real_(real), imaginary_(imaginary) {}

    // Only a conversion that loses nothing is implicit.
    template <class Other, __gpuabi::If<(sizeof(Other) < sizeof(Value)), int> = 0>
    __device__ constexpr complex(const complex<Other> &z) : complex(z.real(), z.imag()) {}
    template <class Other, __gpuabi::If<(sizeof(Other) > sizeof(Value)), int> = 0>
    __device__ constexpr explicit complex(const complex<Other> &z) : complex(z.real(), z.imag()) {}

    __device__ constexpr Value real() const { return real_; }
    __device__ constexpr Value imag() const { return imaginary_; }
    __device__ void real(Value value) { real_ = value; }
    __device__ void imag(Value value) { imaginary_ = value; }

#define GPUABI_ASSIGNMENT(sign)                                                                    \
    __device__ complex &operator sign##=(const Value & x) { return *this = *this sign x; }         \
    template <class Other>                                                                         \
    __device__ complex &operator sign##=(const complex<Other> &z) {                                \
        return *this = *this sign complex(z);                                                      \
    }
    GPUABI_ASSIGNMENT(+)
    GPUABI_ASSIGNMENT(-)
    GPUABI_ASSIGNMENT(*)
    GPUABI_ASSIGNMENT(/)
#undef GPUABI_ASSIGNMENT

private:
    Value real_;
    Value imaginary_;
};

#define GPUABI_UNARY(Result, name, ...)                                                            \
    template <class Value>                                                                         \
    __device__ Result name(const complex<Value> &z) {                                              \
        const Value x = z.real(), y = z.imag();                                                    \
        static_cast<void>(x), static_cast<void>(y);                                                \
        return __VA_ARGS__;                                                                        \
    }
#define GPUABI_BINARY(Result, name, Left, Right, ...)                                              \
    template <class Value>                                                                         \
    __device__ constexpr Result name(const Left &a, const Right &b) {                              \
        return __VA_ARGS__;                                                                        \
    }

GPUABI_UNARY(Value, real, x)
GPUABI_UNARY(Value, imag, y)
GPUABI_UNARY(Value, abs, ::hypot(x, y))
GPUABI_UNARY(Value, arg, ::atan2(y, x))
GPUABI_UNARY(Value, norm, (x * x + y * y))
GPUABI_UNARY(complex<Value>, conj, {x, -y})
GPUABI_UNARY(complex<Value>, operator+, z)
GPUABI_UNARY(complex<Value>, operator-, {-x, -y})

GPUABI_BINARY(complex<Value>, operator+, complex<Value>, complex<Value>,
              {a.real() + b.real(), a.imag() + b.imag()})
GPUABI_BINARY(complex<Value>, operator+, complex<Value>, Value, {a.real() + b, a.imag()})
GPUABI_BINARY(complex<Value>, operator+, Value, complex<Value>, b + a)
GPUABI_BINARY(complex<Value>, operator-, complex<Value>, complex<Value>,
              {a.real() - b.real(), a.imag() - b.imag()})
GPUABI_BINARY(complex<Value>, operator-, complex<Value>, Value, {a.real() - b, a.imag()})
GPUABI_BINARY(complex<Value>, operator-, Value, complex<Value>, {a - b.real(), -b.imag()})
GPUABI_BINARY(complex<Value>, operator*, complex<Value>, complex<Value>,
              {a.real() * b.real() - a.imag() * b.imag(),
               a.real() * b.imag() + a.imag() * b.real()})
GPUABI_BINARY(complex<Value>, operator*, complex<Value>, Value, {a.real() * b, a.imag() * b})
GPUABI_BINARY(complex<Value>, operator*, Value, complex<Value>, (b * a))
GPUABI_BINARY(complex<Value>, operator/, complex<Value>, Value, {a.real() / b, a.imag() / b})

// The operands are scaled first, so that no square overflows or underflows.
template <class Value>
__device__ complex<Value> operator/(const complex<Value> &a, const complex<Value> &b) {
    const Value scale = ::fmax(::fabs(b.real()), ::fabs(b.imag()));
    return scale == 0 ? a / scale : a / scale * conj(b / scale) / norm(b / scale);
}

template <class Value>
__device__ complex<Value> operator/(const Value &a, const complex<Value> &b) {
    return complex<Value>(a) / b;
}

GPUABI_BINARY(bool, operator==, complex<Value>, complex<Value>,
              a.real() == b.real() && a.imag() == b.imag())
GPUABI_BINARY(bool, operator==, complex<Value>, Value, a == complex<Value>(b))
GPUABI_BINARY(bool, operator==, Value, complex<Value>, complex<Value>(a) == b)
GPUABI_BINARY(bool, operator!=, complex<Value>, complex<Value>, !(a == b))
GPUABI_BINARY(bool, operator!=, complex<Value>, Value, !(a == b))
GPUABI_BINARY(bool, operator!=, Value, complex<Value>, !(a == b))

template <class Value>
__device__ complex<Value> polar(const Value &radius, const Value &angle = Value()) {
    return {radius * ::cos(angle), radius * ::sin(angle)};
}

// The larger part is found first, since finding the other one directly would cancel.
template <class Value>
__device__ complex<Value> sqrt(const complex<Value> &z) {
    const Value larger = ::sqrt(abs(z) / 2 + ::fabs(z.real()) / 2);
    const Value smaller = larger == 0 ? 0 : ::fabs(z.imag()) / (2 * larger);
    return {z.real() < 0 ? smaller : larger, ::copysign(z.real() < 0 ? larger : smaller, z.imag())};
}

// From 20 on, the real part of the result is 1 to the last bit, and the squares could overflow.
template <class Value>
__device__ complex<Value> tanh(const complex<Value> &z) {
    const Value x = ::fmin(::fabs(z.real()), Value(20)), cosine = ::cos(z.imag()),
                hyperbolic = ::sinh(x);
    return complex<Value>(::copysign(hyperbolic * ::cosh(x), z.real()), ::sin(z.imag()) * cosine) /
           (hyperbolic * hyperbolic + cosine * cosine);
}

GPUABI_UNARY(complex<Value>, exp, polar(::exp(x), y))
GPUABI_UNARY(complex<Value>, log, {::log(abs(z)), arg(z)})
GPUABI_UNARY(complex<Value>, log10, log(z) / Value(M_LN10))
GPUABI_UNARY(complex<Value>, sin, {::sin(x) * ::cosh(y), ::cos(x) * ::sinh(y)})
GPUABI_UNARY(complex<Value>, cos, {::cos(x) * ::cosh(y), -::sin(x) * ::sinh(y)})
GPUABI_UNARY(complex<Value>, tan, tanh(complex<Value>(-y, x)) * complex<Value>(0, -1))
GPUABI_UNARY(complex<Value>, sinh, {::sinh(x) * ::cos(y), ::cosh(x) * ::sin(y)})
GPUABI_UNARY(complex<Value>, cosh, {::cosh(x) * ::cos(y), ::sinh(x) * ::sin(y)})

template <class Value>
__device__ complex<Value> pow(const complex<Value> &base, const complex<Value> &exponent) {
    return base == Value(0) ? complex<Value>(exponent == Value(0)) : exp(exponent * log(base));
}

template <class Value, class Other>
__device__ __gpuabi::IfNumbers<Value, Other, complex<Value>> pow(const complex<Value> &base,
                                                                 Other exponent) {
    return pow(base, complex<Value>(exponent));
}

template <class Value, class Other>
__device__ __gpuabi::IfNumbers<Value, Other, complex<Value>> pow(Other base,
                                                                 const complex<Value> &exponent) {
    return pow(complex<Value>(base), exponent);
}

#undef GPUABI_BINARY
#undef GPUABI_UNARY

} // namespace std
