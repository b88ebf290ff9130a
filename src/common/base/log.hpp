#pragma once

#include "base/error.hpp"

namespace gpuabi::log {

enum Topic : unsigned { load = 1U << 0, peer = 1U << 1, api = 1U << 2, all = load | peer | api };

void enable(unsigned topics);
bool isEnabled(Topic topic);
void writeLine(std::string_view text);

template <class... Parts>
void write(Topic topic, const Parts &...parts) noexcept {
    if (isEnabled(topic)) {
        attempt([&] { writeLine(concat(parts...)); });
    }
}

} // namespace gpuabi::log
