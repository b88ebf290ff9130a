#include "order/capture.hpp"

#include <algorithm>

namespace gpuabi {

void Capture::run(const Queue &user, std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    hasMemory_ = true;
    user.call([](void *kept) { (*static_cast<std::function<void()> *>(kept))(); },
              &hostWork_.emplace_back(std::move(work)));
}

void Capture::keep(std::shared_ptr<const void> object) {
    const std::lock_guard lock(mutex_);
    kept_.insert(std::move(object));
}

void Capture::noteLaunch(const Queue &user) {
    ++*launches_;
    const std::lock_guard lock(mutex_);
    for (Context *member : members_) {
        (user.stream().ours ? member->standIns : member->hiddenStandIns)
            .add(*user.context().device);
    }
}

void Capture::noteMember(Context &context) {
    const std::lock_guard lock(mutex_);
    members_.insert(&context);
}

bool Capture::involves(const Context &context) const {
    const std::lock_guard lock(mutex_);
    return members_.contains(&context) || std::ranges::any_of(lanes_, [&](const auto &entry) {
               return entry.second.involves(context);
           });
}

bool Capture::spansContexts() const {
    const std::lock_guard lock(mutex_);
    return members_.size() > 1 || !lanes_.empty();
}

void Capture::abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    lanes_.clear();
}

} // namespace gpuabi
