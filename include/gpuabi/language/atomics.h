// The atomic functions, for a block, the device and the system. As on a GPU, none of them orders
// other accesses.
#pragma once

#include "target.h"

#if defined(GPUABI_TARGET_AMD)
#define GPUABI_SCOPED(operation, ...)                                                              \
    __hip_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED,                                        \
                             scope == Scope::block    ? __HIP_MEMORY_SCOPE_WORKGROUP               \
                             : scope == Scope::device ? __HIP_MEMORY_SCOPE_AGENT                   \
                                                      : __HIP_MEMORY_SCOPE_SYSTEM)
#define GPUABI_EXCHANGE(...) GPUABI_SCOPED(exchange, __VA_ARGS__)
#define GPUABI_COMPARE(...) GPUABI_SCOPED(compare_exchange_strong, __VA_ARGS__, __ATOMIC_RELAXED)
#else
#ifdef GPUABI_TARGET_NVIDIA
#define GPUABI_SCOPED(operation, ...)                                                              \
    __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#else
#define GPUABI_SCOPED(operation, ...) __atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED)
#endif
#define GPUABI_EXCHANGE(...) GPUABI_SCOPED(exchange_n, __VA_ARGS__)
#define GPUABI_COMPARE(...) GPUABI_SCOPED(compare_exchange_n, __VA_ARGS__, false, __ATOMIC_RELAXED)
#endif

namespace __gpuabi {

template <Scope scope, class T>
GPUABI_DEVICE T compareAndSwap(T *address, T expected, T value) {
    auto bits = bitCast<BitsOf<T>>(expected);
#ifdef GPUABI_TARGET_NVIDIA
    // Clang 19 gives every atomic the device's scope, whichever is asked for.
    if (scope == Scope::system && sizeof(T) >= 4) {
        const auto fresh = bitCast<BitsOf<T>>(value);
        bits = sizeof(T) == 8
                   ? __nvvm_atom_sys_cas_gen_ll(reinterpret_cast<long long *>(address), bits, fresh)
                   : __nvvm_atom_sys_cas_gen_i(reinterpret_cast<int *>(address), bits, fresh);
        return bitCast<T>(bits);
    }
#endif
    GPUABI_COMPARE(reinterpret_cast<BitsOf<T> *>(address), &bits, bitCast<BitsOf<T>>(value));
    return bitCast<T>(bits);
}

// Does what the hardware has no instruction for. It returns the old value.
template <Scope scope, class T, class Change>
GPUABI_DEVICE T update(T *address, Change change) {
    for (T old = *address;;) {
        const T found = compareAndSwap<scope, T>(address, old, change(old));
        if (bitCast<BitsOf<T>>(found) == bitCast<BitsOf<T>>(old)) {
            return old;
        }
        old = found;
    }
}

#ifdef GPUABI_TARGET_NVIDIA
// With the scope of the system, a sum has a built-in function, and the rest swap in a loop.
template <class T>
GPUABI_DEVICE T addInSystem(T *address, T value) {
    void *const place = address;
    if (IsAmong<T, float>::value) {
        return __nvvm_atom_sys_add_gen_f(static_cast<float *>(place), value);
    }
    if (IsAmong<T, double>::value) {
        return __nvvm_atom_sys_add_gen_d(static_cast<double *>(place), value);
    }
    return sizeof(T) == 8 ? __nvvm_atom_sys_add_gen_ll(static_cast<long long *>(place), value)
                          : __nvvm_atom_sys_add_gen_i(static_cast<int *>(place), value);
}
#define GPUABI_BY_SCOPE(usual, inSystem) (scope == Scope::system ? inSystem : usual)
#else
#define GPUABI_BY_SCOPE(usual, inSystem) usual
#endif

// Some of AMD's instructions do nothing on pinned, managed or a peer's memory, and a newer Clang
// uses them unless it is told that the address may lie there.
#if defined(GPUABI_TARGET_AMD) && __has_extension(clang_atomic_attributes)
#define GPUABI_ON_ANY_MEMORY [[clang::atomic(fine_grained_memory, remote_memory)]]
#else
#define GPUABI_ON_ANY_MEMORY
#endif

#define GPUABI_OPERATION(name, instruction, inSystem)                                              \
    template <Scope scope, class T>                                                                \
    GPUABI_DEVICE T name(T *address, T value) {                                                    \
        GPUABI_ON_ANY_MEMORY {                                                                     \
            return GPUABI_BY_SCOPE(instruction, inSystem);                                         \
        }                                                                                          \
    }
#define GPUABI_LOOP(next) update<scope>(address, [value](T old) { return next; })

GPUABI_OPERATION(fetchAdd, GPUABI_SCOPED(fetch_add, address, value), addInSystem(address, value))
GPUABI_OPERATION(fetchAnd, GPUABI_SCOPED(fetch_and, address, value), GPUABI_LOOP((old & value)))
GPUABI_OPERATION(fetchOr, GPUABI_SCOPED(fetch_or, address, value), GPUABI_LOOP(old | value))
GPUABI_OPERATION(fetchXor, GPUABI_SCOPED(fetch_xor, address, value), GPUABI_LOOP(old ^ value))
GPUABI_OPERATION(fetchMin, GPUABI_SCOPED(fetch_min, address, value),
                 GPUABI_LOOP(value < old ? value : old))
GPUABI_OPERATION(fetchMax, GPUABI_SCOPED(fetch_max, address, value),
                 GPUABI_LOOP(old < value ? value : old))
GPUABI_OPERATION(exchange,
                 bitCast<T>(GPUABI_EXCHANGE(reinterpret_cast<BitsOf<T> *>(address),
                                            bitCast<BitsOf<T>>(value))),
                 GPUABI_LOOP(value))

template <Scope scope, class T>
GPUABI_DEVICE T fetchSubtract(T *address, T value) {
    return fetchAdd<scope, T>(address, IsInteger<T>::value ? T(0 - BitsOf<T>(value)) : -value);
}

template <Scope scope>
GPUABI_DEVICE unsigned increment(unsigned *address, unsigned most) {
    if (scope != Scope::system) {
#if defined(GPUABI_TARGET_NVIDIA)
        return __nvvm_atom_inc_gen_ui(address, most);
#elif defined(GPUABI_TARGET_AMD)
        return __builtin_amdgcn_atomic_inc32(address, most, __ATOMIC_RELAXED, "agent");
#endif
    }
    return update<scope>(address, [most](unsigned old) { return old >= most ? 0 : old + 1; });
}

template <Scope scope>
GPUABI_DEVICE unsigned decrement(unsigned *address, unsigned most) {
    if (scope != Scope::system) {
#if defined(GPUABI_TARGET_NVIDIA)
        return __nvvm_atom_dec_gen_ui(address, most);
#elif defined(GPUABI_TARGET_AMD)
        return __builtin_amdgcn_atomic_dec32(address, most, __ATOMIC_RELAXED, "agent");
#endif
    }
    return update<scope>(address,
                         [most](unsigned old) { return old == 0 || old > most ? most : old - 1; });
}

} // namespace __gpuabi

#undef GPUABI_LOOP
#undef GPUABI_OPERATION
#undef GPUABI_BY_SCOPE
#undef GPUABI_ON_ANY_MEMORY
#undef GPUABI_COMPARE
#undef GPUABI_EXCHANGE
#undef GPUABI_SCOPED

// Programs write generic atomics that call the built-in ones. So each type has its own overload of
// the plain names, which is a better match than theirs.
#define GPUABI_ATOMIC(T, name, operation)                                                          \
    GPUABI_REPLACEABLE GPUABI_DEVICE T name(T *address, T value) {                                 \
        return __gpuabi::operation<__gpuabi::Scope::device>(address, value);                       \
    }
#define GPUABI_SWAP(T)                                                                             \
    GPUABI_REPLACEABLE GPUABI_DEVICE T atomicCAS(T *address, T expected, T value) {                \
        return __gpuabi::compareAndSwap<__gpuabi::Scope::device>(address, expected, value);        \
    }
#define GPUABI_ARITHMETIC(X, T)                                                                    \
    X(T, atomicAdd, fetchAdd) X(T, atomicSub, fetchSubtract) X(T, atomicExch, exchange)
#define GPUABI_INTEGRAL(X, T)                                                                      \
    X(T, atomicAnd, fetchAnd)                                                                      \
    X(T, atomicOr, fetchOr)                                                                        \
    X(T, atomicXor, fetchXor)                                                                      \
    X(T, atomicMin, fetchMin)                                                                      \
    X(T, atomicMax, fetchMax)
#define GPUABI_COUNTING(X) X(unsigned, atomicInc, increment) X(unsigned, atomicDec, decrement)

#define GPUABI_REAL_ATOMICS(T) GPUABI_ARITHMETIC(GPUABI_ATOMIC, T) GPUABI_SWAP(T)
#define GPUABI_INTEGER_ATOMICS(T) GPUABI_REAL_ATOMICS(T) GPUABI_INTEGRAL(GPUABI_ATOMIC, T)

GPUABI_INTEGER_ATOMICS(int)
GPUABI_INTEGER_ATOMICS(unsigned)
GPUABI_INTEGER_ATOMICS(long)
GPUABI_INTEGER_ATOMICS(unsigned long)
GPUABI_INTEGER_ATOMICS(long long)
GPUABI_INTEGER_ATOMICS(unsigned long long)
GPUABI_REAL_ATOMICS(float)
GPUABI_REAL_ATOMICS(double)
GPUABI_SWAP(unsigned short)
GPUABI_COUNTING(GPUABI_ATOMIC)

#define GPUABI_WITH_SCOPE(scope, name, operation, condition)                                       \
    template <class T>                                                                             \
    GPUABI_DEVICE __gpuabi::If<__gpuabi::condition<T>::value && sizeof(T) >= 4, T> name##_##scope( \
        T *address, __gpuabi::Converted<T> value) {                                                \
        return __gpuabi::operation<__gpuabi::Scope::scope>(address, value);                        \
    }
#define GPUABI_WITH_SCOPES(condition, name, operation)                                             \
    GPUABI_WITH_SCOPE(block, name, operation, condition)                                           \
    GPUABI_WITH_SCOPE(system, name, operation, condition)
#define GPUABI_COUNTING_WITH_SCOPES(T, name, operation)                                            \
    GPUABI_WITH_SCOPES(IsInteger, name, operation)

GPUABI_ARITHMETIC(GPUABI_WITH_SCOPES, IsNumber)
GPUABI_INTEGRAL(GPUABI_WITH_SCOPES, IsInteger)
GPUABI_COUNTING(GPUABI_COUNTING_WITH_SCOPES)

template <class T>
GPUABI_DEVICE T atomicCAS_block(T *address, __gpuabi::Converted<T> expected,
                                __gpuabi::Converted<T> value) {
    return __gpuabi::compareAndSwap<__gpuabi::Scope::block>(address, expected, value);
}

template <class T>
GPUABI_DEVICE T atomicCAS_system(T *address, __gpuabi::Converted<T> expected,
                                 __gpuabi::Converted<T> value) {
    return __gpuabi::compareAndSwap<__gpuabi::Scope::system>(address, expected, value);
}

#undef GPUABI_COUNTING_WITH_SCOPES
#undef GPUABI_WITH_SCOPES
#undef GPUABI_WITH_SCOPE
#undef GPUABI_INTEGER_ATOMICS
#undef GPUABI_REAL_ATOMICS
#undef GPUABI_COUNTING
#undef GPUABI_INTEGRAL
#undef GPUABI_ARITHMETIC
#undef GPUABI_SWAP
#undef GPUABI_ATOMIC
