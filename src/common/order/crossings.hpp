#pragma once

#include "order/lane_pool.hpp"

namespace gpuabi {

// Order between a stream and what lies outside its context.
class Crossings {
public:
    Crossings(const DeviceList &devices, ContextTable &contexts, Captures &captures)
        : captures_(captures), relays_(devices, contexts, captures, lanesPerDevice),
          detours_(devices, contexts, captures, lanesPerDevice) {}

    // For an event of any context, on any back end.
    void wait(const Queue &user, const EventRef &event, unsigned flags);

    // Has `submit` queue work in the given context, at this point in the user's stream.
    template <class Submit>
    void submitIn(Context &context, const Queue &user, const Submit &submit) {
        if (&context == &user.context()) [[likely]] {
            submit(user);
        } else {
            detour(context, user, submit);
        }
    }

private:
    static constexpr std::size_t lanesPerDevice = 16;

    void detour(Context &context, const Queue &user,
                const std::function<void(const Queue &)> &submit);

    Captures &captures_;
    // Apart, since a relay's helper signals without waiting for the lane's earlier uses.
    LanePool relays_;
    LanePool detours_;
};

} // namespace gpuabi
