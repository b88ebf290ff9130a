// What captured work needs besides the vendor's nodes: staging buffers, host functions and modules.
// These belong to one graph, since two graphs that shared a buffer would silently corrupt each
// other's data.
#pragma once

#include "base/mutex.hpp"
#include "stream/helper_streams.hpp"

#include <list>
#include <set>

namespace gpuabi {

// It lives as long as the capture, its graph or any instance of that graph.
class Capture {
public:
    using Count = std::atomic<std::uint64_t>;

    explicit Capture(Context &origin) : members_{&origin} {}

    std::uint64_t serial() const { return serial_; }

    // Each stream has a set of helpers of its own for each job, since the graph may run their work
    // side by side. The set may be used in the stream's context and in the others that are named.
    template <class Use>
    void withHelpers(HelperJob job, const Stream &stream, std::initializer_list<Context *> others,
                     Use use) {
        noteMember(stream.context());
        for (Context *other : others) {
            noteMember(*other);
        }
        const std::lock_guard lock(helpersMutex_);
        hasMemory_ = true;
        const std::tuple key(job, &stream.context(), stream.identity());
        use(helpers_.try_emplace(key, HelperStreams::Mode::captured).first->second);
    }

    // Captures a host function that runs the work.
    void run(const Stream &stream, std::function<void()> work);

    // Keeps alive something that the graph uses, and that the program may let go of first.
    void keep(std::shared_ptr<const void> object);

    // These map the vendor's handle of a captured kernel to the program's. The second gives null
    // for any other.
    void noteKernel(void *native, void *programs);
    void *kernelFor(void *native) const;

    // If the graph has memory of its own, its launches must follow one another, and must end before
    // this object does.
    bool hasMemory() const { return hasMemory_; }
    void noteMemory() { hasMemory_ = true; }

    // If the graph uses pageable memory, a launch must wait for it to end, since the program may
    // reuse that memory as soon as the launch returns.
    bool usesPageableMemory() const { return usesPageableMemory_; }
    void notePageableMemory() { usesPageableMemory_ = true; }

    // Says whether a host function that has been captured so far may write pageable memory.
    bool mayWritePageableMemory() const { return usesPageableMemory_ || hasProgramsFunction_; }
    void noteProgramsFunction() { hasProgramsFunction_ = true; }

    // Tells later frees where the members' work now runs.
    void noteLaunch(const Stream &stream);
    // The count outlives this object.
    std::shared_ptr<const Count> launches() const { return launches_; }

    // The members are the contexts that have work or resources in the graph.
    void noteMember(Context &context);
    std::vector<Context *> members() const;
    bool involves(const Context &context) const;
    bool spansContexts() const;
    bool hasEndedMember() const;
    // This is called when a member ends. It spoils the capture, and waits for any thread that is
    // using its helpers.
    void abandon();

    // Marks the graph as lacking a piece, so that it is never handed out. The first cause is kept.
    void spoil(std::string_view cause) noexcept;
    bool isSpoilt() const { return isSpoilt_; }
    void failIfSpoilt() const;

private:
    static inline std::atomic<std::uint64_t> made_{0};
    const std::uint64_t serial_ = ++made_;
    const std::shared_ptr<Count> launches_ = std::make_shared<Count>(0);
    std::atomic<bool> hasMemory_{false};
    std::atomic<bool> usesPageableMemory_{false};
    std::atomic<bool> hasProgramsFunction_{false};
    std::atomic<bool> isSpoilt_{false};

    // Nothing is called under this mutex, so Captures can take it under its own.
    mutable Mutex<LockRank::innermost> mutex_;
    std::set<Context *, std::less<>> members_;
    std::set<std::shared_ptr<const void>> kept_;
    std::map<void *, void *> kernels_;
    std::list<std::function<void()>> hostWork_;
    std::string cause_;

    // It is recursive because one job may need the helpers of another.
    RecursiveMutex<LockRank::captureHelpers> helpersMutex_;
    std::map<std::tuple<HelperJob, Context *, std::uintptr_t>, HelperStreams> helpers_;
};

} // namespace gpuabi
