#include "expect.h"

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>

template <class T>
static __device__ typename std::enable_if<std::is_floating_point<T>::value, int>::type weight(T) {
    return 2;
}

template <class T>
static __device__ std::enable_if_t<std::is_integral_v<T>, int> weight(T) {
    return std::is_signed<T>::value ? 1 : 0;
}

CASE(standard_library) {
    using std::is_same_v;
    static_assert(is_same_v<std::decay_t<const int(&)[3]>, const int *>, "");
    static_assert(is_same_v<std::common_type_t<char, float, long>, float>, "");
    static_assert(is_same_v<std::make_unsigned_t<const long>, const unsigned long>, "");
    static_assert(is_same_v<std::conditional_t<std::is_pointer_v<int *const>, int, char>, int>, "");
    static_assert(std::is_convertible_v<int, double> && !std::is_convertible_v<int *, float>, "");
    static_assert(std::is_trivially_copyable_v<float4> && std::is_unsigned_v<bool>, "");
    EXPECT(weight(1.0F) == 2 && weight(1) == 1 && weight(1UL) == 0);

    static_assert(std::numeric_limits<int>::min() == -2147483647 - 1, "");
    static_assert(std::numeric_limits<unsigned char>::max() == 255, "");
    static_assert(std::numeric_limits<long long>::digits10 == 18, "");
    static_assert(std::numeric_limits<double>::epsilon() == 0x1p-52, "");
    static_assert(std::numeric_limits<float>::lowest() == -0x1.FFFFFEp127F, "");
    EXPECT(isinf(std::numeric_limits<float>::infinity() + t));
    EXPECT(isnan(std::numeric_limits<double>::quiet_NaN() + t));

    EXPECT(std::min(t, -1) == -1 && std::max(2.5, 1.0 * t) == 2.5 && std::max({1, t + 7, 3}) == 7);
    const double two = 2 + t;
    unsigned long long bits = 0;
    std::memcpy(&bits, &two, sizeof bits);
    EXPECT(bits == 1ULL << 62);
    std::memset(&bits, 1, 2);
    EXPECT(bits == (1ULL << 62) + 0x101);
    assert(t == 0);
    if (tally.zero != 0) {
        std::printf("%d is not zero\n", tally.zero);
    }
}

struct Shape {
    virtual __device__ int corners() const = 0;
};

template <int count>
struct Polygon : Shape {
    __device__ int corners() const override { return count; }
};

__constant__ int primes[] = {2, 3, 5, 7};

template <class Function>
static __device__ __noinline__ int sumOf(int count, Function function) {
    return count == 0 ? 0 : function(count - 1) + sumOf(count - 1, function);
}

CASE(classes_and_lambdas) {
    EXPECT(sumOf(4, [=](int i) { return t * primes[i]; }) == 17 * t);
    const Polygon<3> triangle{};
    const Polygon<4> square{};
    const Shape *const shapes[] = {&triangle, &square};
    EXPECT(shapes[t % 2]->corners() == 3 + t % 2);

    int *volatile words = new int[3]{1, 2, t};
    EXPECT(words[2] == t);
    delete[] words;
}
