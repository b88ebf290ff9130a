// Stands in for <algorithm> and <utility> in kernels that are compiled at run time. It has only the
// functions on single values.
#pragma once

#include <type_traits>

namespace std {

// NVRTC has these built in.
#ifndef __CUDACC_RTC__
template <class Value>
constexpr remove_reference_t<Value> &&move(Value &&value) noexcept {
    return static_cast<remove_reference_t<Value> &&>(value);
}

template <class Value>
constexpr Value &&forward(remove_reference_t<Value> &value) noexcept {
    return static_cast<Value &&>(value);
}

template <class Value>
class initializer_list {
public:
    constexpr const Value *begin() const { return first_; }
    constexpr const Value *end() const { return first_ + size_; }
    constexpr size_t size() const { return size_; }

private:
    const Value *first_ = nullptr;
    size_t size_ = 0;
};
#endif

template <class Value>
__device__ void swap(Value &a, Value &b) {
    Value held = std::move(a);
    a = std::move(b);
    b = std::move(held);
}

#define GPUABI_EXTREME(name, first, second)                                                        \
    template <class Value, class Compare>                                                          \
    __device__ constexpr const Value &name(const Value &a, const Value &b, Compare isLess) {       \
        return isLess(first, second) ? b : a;                                                      \
    }                                                                                              \
    template <class Value>                                                                         \
    __device__ constexpr const Value &name(const Value &a, const Value &b) {                       \
        return first < second ? b : a;                                                             \
    }                                                                                              \
    template <class Value>                                                                         \
    __device__ Value name(initializer_list<Value> values) {                                        \
        Value best = *values.begin();                                                              \
        for (const Value &value : values) {                                                        \
            best = std::name(best, value);                                                         \
        }                                                                                          \
        return best;                                                                               \
    }

GPUABI_EXTREME(min, b, a)
GPUABI_EXTREME(max, a, b)

#undef GPUABI_EXTREME

template <class Value>
__device__ constexpr const Value &clamp(const Value &value, const Value &least, const Value &most) {
    return value < least ? least : most < value ? most : value;
}

} // namespace std
