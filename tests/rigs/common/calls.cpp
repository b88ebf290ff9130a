#include "calls.h"

#include <algorithm>

namespace rig {
namespace {

bool matches(std::string_view pattern, std::string_view name) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
}

} // namespace

int Calls::enter(const char *name) {
    const std::lock_guard lock(mutex_);
    ++counts_[name];
    if (!plan_ || !isDue(name, *plan_)) {
        return 0;
    }
    plan_->victim = name;
    return plan_->code;
}

bool Calls::isDue(std::string_view name, Plan &plan) const {
    const auto covers = [name](std::string_view pattern) { return matches(pattern, name); };
    if (!covers(plan.pattern) || std::ranges::any_of(spared_, covers)) {
        return false;
    }
    ++plan.seen;
    return !plan.nth || plan.seen == *plan.nth;
}

std::uint64_t Calls::count(std::string_view pattern) const {
    const std::lock_guard lock(mutex_);
    std::uint64_t total = 0;
    for (const auto &[name, calls] : counts_) {
        total += matches(pattern, name) ? calls : 0;
    }
    return total;
}

void Calls::failNth(std::string_view pattern, std::uint64_t nth, int code) {
    const std::lock_guard lock(mutex_);
    plan_ = Plan{std::string(pattern), nth, code};
}

void Calls::failEvery(std::string_view pattern, int code) {
    const std::lock_guard lock(mutex_);
    plan_ = Plan{std::string(pattern), std::nullopt, code};
}

void Calls::spare(std::string_view pattern) {
    const std::lock_guard lock(mutex_);
    spared_.emplace_back(pattern);
}

const char *Calls::stopFailing() {
    const std::lock_guard lock(mutex_);
    const char *victim = plan_ ? plan_->victim : nullptr;
    plan_.reset();
    spared_.clear();
    return victim;
}

} // namespace rig
