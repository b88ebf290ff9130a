#pragma once

#include "order/lane.hpp"

#include <list>
#include <set>

namespace gpuabi {

// What captured work needs besides the vendor's nodes. It lives as long as the capture, its graph
// and the graph's instances, since memory that two graphs shared would be corrupted silently.
class Capture {
public:
    using Count = std::atomic<std::uint64_t>;

    explicit Capture(Context &origin) : members_{&origin} {}

    std::uint64_t serial() const { return serial_; }

    // Each stream has lanes of its own, since the graph may run their work side by side, and one
    // for each purpose.
    template <class Use>
    void withLane(const void *purpose, const Queue &user, Use use) {
        const std::lock_guard lock(mutex_);
        hasMemory_ = true;
        use(lanes_.try_emplace({purpose, &user.context(), user.identity()}, Lane::Work::captured)
                .first->second);
    }

    // Captures a host function that runs the work.
    void run(const Queue &user, std::function<void()> work);

    // For what the graph uses and the program may let go of first.
    void keep(std::shared_ptr<const void> object);

    // If so, launches must follow one another, and end before this does.
    bool hasMemory() const { return hasMemory_; }
    void noteMemory() { hasMemory_ = true; }

    // Tells later frees where the members' work now runs.
    void noteLaunch(const Queue &user);
    // The count outlives this object.
    std::shared_ptr<const Count> launches() const { return launches_; }

    void noteMember(Context &context);
    bool involves(const Context &context) const;
    bool spansContexts() const;
    // For when one of those contexts ends.
    void abandon();
    bool isAbandoned() const { return abandoned_; }

private:
    static inline std::atomic<std::uint64_t> made_{0};
    const std::uint64_t serial_ = ++made_;
    const std::shared_ptr<Count> launches_ = std::make_shared<Count>(0);
    std::atomic<bool> hasMemory_{false};
    std::atomic<bool> abandoned_{false};

    mutable std::recursive_mutex mutex_; // The use of a lane may need another, or the CPU.
    std::set<Context *, std::less<>> members_;
    std::set<std::shared_ptr<const void>> kept_;
    std::map<std::tuple<const void *, Context *, std::uintptr_t>, Lane> lanes_;
    std::list<std::function<void()>> hostWork_;
};

} // namespace gpuabi
