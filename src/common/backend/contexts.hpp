// The interface through which a back end makes, switches and ends the vendor's contexts. It also
// has the scope guards that common code puts around a vendor's call.
#pragma once

#include <gpuabi.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace gpuabi::backend {

// Tells contexts apart. With Traits::separateContexts, an id is never used again after a reset.
using ContextId = std::uint64_t;
inline constexpr ContextId noContext = 0;
inline constexpr ContextId destroyedContext = ~ContextId{0};

// Counts a context's resets, for back ends whose ids stay the same through a reset.
using Generation = std::uint64_t;
inline constexpr Generation anyGeneration = 0;

struct NativeContext {
    void *handle = nullptr;
    ContextId id = noContext;
    Generation generation = anyGeneration;

    // Use this for what survives a reset as long as the id does, such as peer access and registered
    // memory.
    NativeContext inAnyGeneration() const { return {handle, id}; }
};

struct ContextFacts {
    NativeContext native;
    int ordinal;
    bool primary;
    unsigned flags;
};

struct PrimaryState {
    unsigned flags;
    bool active;
};

class Contexts {
public:
    // This is what leave() needs to undo an enter(). 0 means that there is nothing to undo.
    using Undo = std::uintptr_t;

    virtual ~Contexts() = default;

    // These read and set the calling thread's current context at the vendor. None of them blocks.
    virtual ContextId initialId() const = 0;
    virtual ContextId currentId() const = 0;
    virtual NativeContext current() const = 0;
    virtual void makeCurrent(const NativeContext &context) = 0;
    // Fails with gpuErrorContextIsDestroyed if someone else has destroyed or reset the context.
    virtual Undo enter(const NativeContext &context) = 0;
    virtual void leave(Undo undo) noexcept = 0;
    // Sets the thread's capture mode, which decides whether its calls are exempt from graph
    // captures. Returns the old mode.
    virtual int exchangeCaptureMode(int mode) noexcept = 0;

    // These begin and end contexts. They may block, and they leave the thread's current context
    // alone.
    virtual NativeContext retainPrimary(int ordinal) = 0;
    virtual void releasePrimary(const NativeContext &context, int ordinal) = 0;
    virtual void resetPrimary(int ordinal) = 0;
    virtual NativeContext create(int ordinal, unsigned flags) = 0;
    virtual void destroy(const NativeContext &context) = 0;

    // None of these blocks or makes a context.
    virtual bool isAlive(const NativeContext &context) const noexcept = 0;
    virtual ContextFacts identify(void *handle) = 0;
    // Returns nothing if the vendor keeps no such state.
    virtual std::optional<PrimaryState> primaryState(int ordinal) const = 0;
    virtual void setPrimaryFlags(int ordinal, unsigned flags) = 0;

    // The rest act on the context that was entered, and may block.
    virtual void synchronize() = 0;
    // Enables peer access to the owner's memory. Returns false if it was enabled already.
    virtual bool grant(const NativeContext &owner) = 0;
    // Disables peer access. It is no error if another library has done so already.
    virtual void revoke(const NativeContext &owner) = 0;
    virtual std::size_t limit(gpuLimit limit) const = 0;
    virtual void setLimit(gpuLimit limit, std::size_t value) = 0;
    virtual void preferCache(gpuFuncCache preference) = 0;
    virtual void resetPersistingCache() {}
    virtual void setProfiling(bool on) = 0;
};

// Makes a context current for a scope, and then leaves the thread as it was found.
class [[nodiscard]] ScopedContext {
public:
    ScopedContext(Contexts &contexts, const NativeContext &context)
        : contexts_(contexts), undo_(contexts.enter(context)) {}
    ScopedContext(const ScopedContext &) = delete;
    ScopedContext &operator=(const ScopedContext &) = delete;

    ~ScopedContext() {
        if (undo_ != 0) [[unlikely]] {
            contexts_.leave(undo_);
        }
    }

private:
    Contexts &contexts_;
    Contexts::Undo undo_;
};

// Puts the thread in relaxed capture mode for a scope. Without that, an allocation, a query or a
// wait of ours would invalidate a graph capture on any thread.
class [[nodiscard]] RelaxedCaptureScope {
public:
    explicit RelaxedCaptureScope(Contexts &contexts)
        : contexts_(contexts), previousMode_(contexts.exchangeCaptureMode(relaxed)) {}
    RelaxedCaptureScope(const RelaxedCaptureScope &) = delete;
    RelaxedCaptureScope &operator=(const RelaxedCaptureScope &) = delete;
    ~RelaxedCaptureScope() { contexts_.exchangeCaptureMode(previousMode_); }

    static constexpr int relaxed = 2;

private:
    Contexts &contexts_;
    int previousMode_;
};

} // namespace gpuabi::backend
