// The few type traits that the language needs. It cannot rely on a C++ library.
#pragma once

#include "attributes.h"

namespace __gpuabi {

typedef decltype(sizeof 0) Size;

template <bool condition, class Then, class Else>
struct Choice {
    typedef Then Type;
};
template <class Then, class Else>
struct Choice<false, Then, Else> {
    typedef Else Type;
};

template <bool condition, class Result>
struct Enabled {};
template <class Result>
struct Enabled<true, Result> {
    typedef Result Type;
};

template <bool condition, class Result>
using If = typename Enabled<condition, Result>::Type;

// A parameter of this type takes no part in deduction, so its argument is converted.
template <class T>
using Converted = typename Enabled<true, T>::Type;

template <class T, class... List>
struct IsAmong {
    static constexpr bool value = false;
};
template <class T, class First, class... Rest>
struct IsAmong<T, First, Rest...> : IsAmong<T, Rest...> {};
template <class T, class... Rest>
struct IsAmong<T, T, Rest...> {
    static constexpr bool value = true;
};

template <class T>
using IsInteger = IsAmong<T, int, unsigned, long, unsigned long, long long, unsigned long long,
                          short, unsigned short, char, signed char, unsigned char, bool>;

template <class T>
struct IsNumber {
    static constexpr bool value = IsAmong<T, float, double>::value || IsInteger<T>::value;
};

template <class A, class B, class Result>
using IfNumbers = If<IsNumber<A>::value && IsNumber<B>::value, Result>;

// The unsigned integer that has the size of T.
template <class T>
using BitsOf =
    typename Choice<sizeof(T) == 8, unsigned long long,
                    typename Choice<sizeof(T) == 4, unsigned, unsigned short>::Type>::Type;

GPUABI_ANYWHERE void copyBytes(void *target, const void *source, Size bytes) {
#ifdef __CUDACC_RTC__
    memcpy(target, source, bytes);
#else
    __builtin_memcpy(target, source, bytes);
#endif
}

template <class To, class From>
GPUABI_ANYWHERE To bitCast(From from) {
    static_assert(sizeof(To) == sizeof(From), "the sizes differ");
    To to;
    copyBytes(&to, &from, sizeof to);
    return to;
}

} // namespace __gpuabi
