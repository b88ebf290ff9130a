// Stands in for <type_traits> in kernels that are compiled at run time. It has the traits that
// kernels commonly use.
#pragma once

#include <gpuabi/language/traits.h>
#include <stddef.h>

#if __cplusplus >= 201402L
#define GPUABI_VALUE(name, parameters, ...)                                                        \
    template <GPUABI_UNWRAPPED parameters>                                                         \
    constexpr bool name##_v = name<__VA_ARGS__>::value;
#else
#define GPUABI_VALUE(...)
#endif
#define GPUABI_UNWRAPPED(...) __VA_ARGS__
#define GPUABI_PROPERTY(name, ...)                                                                 \
    template <class Value>                                                                         \
    struct name : bool_constant<(__VA_ARGS__)> {};                                                 \
    GPUABI_VALUE(name, (class Value), Value)
#define GPUABI_RELATION(name, ...)                                                                 \
    template <class From, class To>                                                                \
    struct name : bool_constant<(__VA_ARGS__)> {};                                                 \
    GPUABI_VALUE(name, (class From, class To), From, To)
#define GPUABI_CHANGE(name, ...)                                                                   \
    template <class Value>                                                                         \
    struct name {                                                                                  \
        typedef __VA_ARGS__ type;                                                                  \
    };                                                                                             \
    template <class Value>                                                                         \
    using name##_t = typename name<Value>::type;
#define GPUABI_STRIP(name, ...)                                                                    \
    template <class Value>                                                                         \
    struct name<__VA_ARGS__> {                                                                     \
        typedef Value type;                                                                        \
    };

namespace std {

template <class Value, Value constant>
struct integral_constant {
    typedef Value value_type;
    typedef integral_constant type;
    static constexpr Value value = constant;
    __device__ constexpr operator Value() const { return constant; }
    __device__ constexpr Value operator()() const { return constant; }
};

template <bool truth>
using bool_constant = integral_constant<bool, truth>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <class...>
using void_t = void;

template <bool condition, class Value = void>
struct enable_if {};
GPUABI_STRIP(enable_if, true, Value)
template <bool condition, class Value = void>
using enable_if_t = typename enable_if<condition, Value>::type;

template <bool condition, class Then, class Else>
struct conditional {
    typedef typename __gpuabi::Choice<condition, Then, Else>::Type type;
};
template <bool condition, class Then, class Else>
using conditional_t = typename conditional<condition, Then, Else>::type;

template <class Value>
__device__ Value &&declval() noexcept;

GPUABI_CHANGE(type_identity, Value)
GPUABI_CHANGE(add_const, const Value)
GPUABI_CHANGE(underlying_type, __underlying_type(Value))
GPUABI_CHANGE(remove_const, Value)
GPUABI_STRIP(remove_const, const Value)
GPUABI_CHANGE(remove_volatile, Value)
GPUABI_STRIP(remove_volatile, volatile Value)
GPUABI_CHANGE(remove_cv, remove_const_t<remove_volatile_t<Value>>)
GPUABI_CHANGE(remove_reference, Value)
GPUABI_STRIP(remove_reference, Value &)
GPUABI_STRIP(remove_reference, Value &&)
GPUABI_CHANGE(remove_cvref, remove_cv_t<remove_reference_t<Value>>)
GPUABI_CHANGE(add_pointer, remove_reference_t<Value> *)
GPUABI_CHANGE(remove_pointer, Value)
GPUABI_STRIP(remove_pointer, Value *)
GPUABI_STRIP(remove_pointer, Value *const)
GPUABI_STRIP(remove_pointer, Value *volatile)
GPUABI_STRIP(remove_pointer, Value *const volatile)
GPUABI_CHANGE(remove_extent, Value)
GPUABI_STRIP(remove_extent, Value[])
template <class Value, size_t length>
struct remove_extent<Value[length]> : type_identity<Value> {};

GPUABI_RELATION(is_same, __gpuabi::IsAmong<From, To>::value)
GPUABI_RELATION(is_base_of, __is_base_of(From, To))
GPUABI_RELATION(is_convertible, __is_convertible_to(From, To))
GPUABI_PROPERTY(is_void, is_same<remove_cv_t<Value>, void>::value)
GPUABI_PROPERTY(is_integral,
                __gpuabi::IsInteger<remove_cv_t<Value>>::value ||
                    __gpuabi::IsAmong<remove_cv_t<Value>, wchar_t, char16_t, char32_t>::value)
GPUABI_PROPERTY(is_floating_point,
                __gpuabi::IsAmong<remove_cv_t<Value>, float, double, long double>::value)
GPUABI_PROPERTY(is_arithmetic, is_integral<Value>::value || is_floating_point<Value>::value)
GPUABI_PROPERTY(is_signed, conditional_t<is_arithmetic<Value>::value, Value, unsigned>(-1) < 1 &&
                               !is_same<remove_cv_t<Value>, bool>::value)
GPUABI_PROPERTY(is_unsigned, is_arithmetic<Value>::value && !is_signed<Value>::value)
GPUABI_PROPERTY(is_const, !is_same<Value, remove_const_t<Value>>::value)
GPUABI_PROPERTY(is_volatile, !is_same<Value, remove_volatile_t<Value>>::value)
GPUABI_PROPERTY(is_pointer, !is_same<Value, remove_pointer_t<Value>>::value)
GPUABI_PROPERTY(is_array, !is_same<Value, remove_extent_t<Value>>::value)
GPUABI_PROPERTY(is_reference, !is_same<Value, remove_reference_t<Value>>::value)
GPUABI_PROPERTY(is_lvalue_reference, false)
template <class Value>
struct is_lvalue_reference<Value &> : true_type {};
GPUABI_PROPERTY(is_rvalue_reference,
                is_reference<Value>::value && !is_lvalue_reference<Value>::value)
GPUABI_PROPERTY(is_function, !is_const<const Value>::value && !is_reference<Value>::value)
GPUABI_PROPERTY(is_class, __is_class(Value))
GPUABI_PROPERTY(is_union, __is_union(Value))
GPUABI_PROPERTY(is_enum, __is_enum(Value))
GPUABI_PROPERTY(is_empty, __is_empty(Value))
GPUABI_PROPERTY(is_pod, __is_pod(Value))
GPUABI_PROPERTY(is_trivial, __is_trivial(Value))
GPUABI_PROPERTY(is_trivially_copyable, __is_trivially_copyable(Value))
GPUABI_PROPERTY(is_standard_layout, __is_standard_layout(Value))
GPUABI_PROPERTY(is_default_constructible, __is_constructible(Value))

GPUABI_CHANGE(decay,
              conditional_t<is_array<remove_reference_t<Value>>::value ||
                                is_function<remove_reference_t<Value>>::value,
                            remove_extent_t<remove_reference_t<Value>> *, remove_cvref_t<Value>>)

template <class First, class... Rest>
struct common_type : decay<First> {};
template <class From, class To, class... Rest>
struct common_type<From, To, Rest...>
    : common_type<decltype(true ? declval<From>() : declval<To>()), Rest...> {};
template <class... Types>
using common_type_t = typename common_type<Types...>::type;

#define GPUABI_WITH_SIGN(name, sign)                                                               \
    GPUABI_CHANGE(                                                                                 \
        name,                                                                                      \
        conditional_t<                                                                             \
            sizeof(Value) == 1, sign char,                                                         \
            conditional_t<                                                                         \
                sizeof(Value) == 2, sign short,                                                    \
                conditional_t<                                                                     \
                    sizeof(Value) == 4, sign int,                                                  \
                    conditional_t<__gpuabi::IsAmong<Value, long long, unsigned long long>::value,  \
                                  sign long long, sign long>>>>)                                   \
    template <class Value>                                                                         \
    struct name<const Value> : add_const<name##_t<Value>> {};
GPUABI_WITH_SIGN(make_signed, signed)
GPUABI_WITH_SIGN(make_unsigned, unsigned)

template <class Value>
struct alignment_of : integral_constant<size_t, alignof(Value)> {};

template <class... Traits>
struct conjunction : true_type {};
template <class First, class... Rest>
struct conjunction<First, Rest...> : conditional_t<First::value, conjunction<Rest...>, First> {};
GPUABI_VALUE(conjunction, (class... Traits), Traits...)

template <class... Traits>
struct disjunction : false_type {};
template <class First, class... Rest>
struct disjunction<First, Rest...> : conditional_t<First::value, First, disjunction<Rest...>> {};
GPUABI_VALUE(disjunction, (class... Traits), Traits...)

GPUABI_PROPERTY(negation, !Value::value)

} // namespace std

#undef GPUABI_WITH_SIGN
#undef GPUABI_STRIP
#undef GPUABI_CHANGE
#undef GPUABI_RELATION
#undef GPUABI_PROPERTY
#undef GPUABI_UNWRAPPED
#undef GPUABI_VALUE
