#pragma once

#include <utility>

namespace gpuabi {

// Runs an action when the scope ends, unless dismissed.
template <class Action>
class [[nodiscard]] ScopeExit {
public:
    explicit ScopeExit(Action action) : action_(std::move(action)) {}
    ScopeExit(const ScopeExit &) = delete;
    ScopeExit &operator=(const ScopeExit &) = delete;

    ~ScopeExit() {
        if (armed_) {
            action_();
        }
    }

    void dismiss() { armed_ = false; }

private:
    Action action_;
    bool armed_ = true;
};

} // namespace gpuabi
