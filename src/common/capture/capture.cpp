#include "capture/capture.hpp"

#include <algorithm>

namespace gpuabi {

void Capture::run(const Stream &stream, std::function<void()> work) {
    hasMemory_ = true;
    std::unique_lock lock(mutex_);
    std::function<void()> &kept = hostWork_.emplace_back(std::move(work));
    lock.unlock();
    stream.call([](void *function) { (*static_cast<std::function<void()> *>(function))(); }, &kept);
}

void Capture::keep(std::shared_ptr<const void> object) {
    const std::lock_guard lock(mutex_);
    kept_.insert(std::move(object));
}

void Capture::noteKernel(void *native, void *programs) {
    const std::lock_guard lock(mutex_);
    kernels_.insert_or_assign(native, programs);
}

void *Capture::kernelFor(void *native) const {
    const std::lock_guard lock(mutex_);
    const auto found = kernels_.find(native);
    return found != kernels_.end() ? found->second : nullptr;
}

void Capture::noteLaunch(const Stream &stream) {
    ++*launches_;
    const std::lock_guard lock(mutex_);
    for (Context *member : members_) {
        (stream.ref().ours ? member->graphLaunchers : member->unlistedGraphLaunchers)
            .add(*stream.context().device);
    }
}

void Capture::noteMember(Context &context) {
    const std::lock_guard lock(mutex_);
    members_.insert(&context);
}

std::vector<Context *> Capture::members() const {
    const std::lock_guard lock(mutex_);
    return {members_.begin(), members_.end()};
}

bool Capture::involves(const Context &context) const {
    const std::lock_guard lock(mutex_);
    return members_.contains(&context);
}

bool Capture::spansContexts() const {
    const std::lock_guard lock(mutex_);
    return members_.size() > 1;
}

bool Capture::hasEndedMember() const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(members_, [](const Context *member) { return !member->live; });
}

void Capture::abandon() {
    spoil("a context that took part in it has ended. Capture the work again.");
    const std::lock_guard lock(helpersMutex_);
    helpers_.clear();
}

void Capture::spoil(std::string_view cause) noexcept {
    const std::lock_guard lock(mutex_);
    if (!isSpoilt_.exchange(true)) {
        attempt([&] { cause_ = cause; });
    }
}

void Capture::failIfSpoilt() const {
    const std::lock_guard lock(mutex_);
    if (isSpoilt_) {
        fail(gpuErrorStreamCaptureInvalidated, "the graph would lack some of its work: ", cause_);
    }
}

} // namespace gpuabi
