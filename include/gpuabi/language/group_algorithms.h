// Reductions and scans over the tiles and coalesced groups of cooperative groups.
#pragma once

#include "groups.h"

namespace cooperative_groups {

#define GPUABI_COMBINATION(name, result)                                                           \
    template <class Value>                                                                         \
    struct name {                                                                                  \
        GPUABI_METHOD Value operator()(Value a, Value b) const {                                   \
            return result;                                                                         \
        }                                                                                          \
    };

// Unlike the standard library's, less and greater give a value and not a truth.
GPUABI_COMBINATION(plus, a + b)
GPUABI_COMBINATION(less, b < a ? b : a)
GPUABI_COMBINATION(greater, a < b ? b : a)
GPUABI_COMBINATION(bit_and, (a & b))
GPUABI_COMBINATION(bit_or, a | b)
GPUABI_COMBINATION(bit_xor, a ^ b)

#undef GPUABI_COMBINATION

} // namespace cooperative_groups

namespace __gpuabi {

template <class Group, class Value, class Combine>
GPUABI_DEVICE Value scanOver(const Votes<Group> &group, Value value, Combine combine) {
    const Group &own = static_cast<const Group &>(group);
    for (unsigned step = 1; step < own.size(); step *= 2) {
        const Value before = own.shfl_up(value, step);
        value = step <= own.thread_rank() ? Value(combine(before, value)) : value;
    }
    return value;
}

template <unsigned tileThreads, class Value, class Combine>
GPUABI_DEVICE Value scanOver(const WideTile<tileThreads> &tile, Value value, Combine combine) {
    const unsigned warp = tile.thread_rank() / GPUABI_LANES;
    value = scanOver(WarpTile<GPUABI_LANES>({}), value, combine);
    const Value before = tile.gather(value, GPUABI_LANES - 1, 0, warp, combine);
    return warp > 0 ? Value(combine(before, value)) : value;
}

// Returns the value of the thread before this one.
template <class Group, class Value>
GPUABI_DEVICE Value previous(const Votes<Group> &group, Value value) {
    return static_cast<const Group &>(group).shfl_up(value, 1);
}

template <unsigned tileThreads, class Value>
GPUABI_DEVICE Value previous(const WideTile<tileThreads> &tile, Value value) {
    const Value inWarp = shuffled(Shuffle::up, allLanes, value, 1);
    const Value ofLastWarp =
        tile.gather(value, GPUABI_LANES - 1, 0, tile.thread_rank() / GPUABI_LANES,
                    [](Value, Value later) { return later; });
    return lane() > 0 ? inWarp : ofLastWarp;
}

template <unsigned tileThreads, class Value, class Combine>
GPUABI_DEVICE Value reduceOver(const WarpTile<tileThreads> &tile, Value value, Combine combine) {
    for (unsigned step = tileThreads / 2; step > 0; step /= 2) {
        value = combine(value, tile.shfl_xor(value, step));
    }
    return value;
}

template <unsigned tileThreads, class Value, class Combine>
GPUABI_DEVICE Value reduceOver(const WideTile<tileThreads> &tile, Value value, Combine combine) {
    value = reduceOver(WarpTile<GPUABI_LANES>({}), value, combine);
    return tile.gather(value, 0, 0, tile.warpCount, combine);
}

template <class Value, class Combine>
GPUABI_DEVICE Value reduceOver(const cooperative_groups::coalesced_group &group, Value value,
                               Combine combine) {
    return reduced(group.lanes(), value, combine);
}

} // namespace __gpuabi

namespace cooperative_groups {

template <class Group, class Value, class Combine>
GPUABI_DEVICE Value reduce(const Group &group, Value value, Combine combine) {
    return __gpuabi::reduceOver(group, value, combine);
}

template <class Group, class Value, class Combine = plus<Value>>
GPUABI_DEVICE Value inclusive_scan(const Group &group, Value value, Combine combine = Combine()) {
    return __gpuabi::scanOver(group, value, combine);
}

template <class Group, class Value, class Combine = plus<Value>>
GPUABI_DEVICE Value exclusive_scan(const Group &group, Value value, Combine combine = Combine()) {
    const Value before = __gpuabi::previous(group, inclusive_scan(group, value, combine));
    return group.thread_rank() > 0 ? before : Value();
}

} // namespace cooperative_groups
