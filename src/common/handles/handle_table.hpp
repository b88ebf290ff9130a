// Maps handles that the library makes up itself, such as those of modules and graphs, to their
// objects. A handle is a serial number and not a pointer, so a bad one is found out without a
// crash.
#pragma once

#include "base/containers/word_map.hpp"
#include "base/mutex.hpp"

#include <map>
#include <memory>

namespace gpuabi {

// Handles are this far apart, so that an object can give the values between to its parts.
inline constexpr std::uintptr_t handleSpacing = 8;

// No value is used twice, in any table, so a stale handle or one of another kind is never found.
inline std::uintptr_t nextHandleValue() {
    static std::atomic<std::uintptr_t> last{std::uintptr_t{0xC3} << 56};
    return last += handleSpacing;
}

// Owns the objects behind one kind of handle. No object is destroyed while the lock is held.
template <class Handle, class Object>
class HandleTable {
public:
    // This takes no lock.
    Object *find(Handle handle) const { return byValue_.find(wordOf(handle)); }

    std::shared_ptr<Object> share(Handle handle) const {
        const std::lock_guard lock(mutex_);
        const auto found = owners_.find(handle);
        return found == owners_.end() ? nullptr : found->second;
    }

    Handle add(const std::shared_ptr<Object> &object) {
        const auto handle = reinterpret_cast<Handle>(nextHandleValue());
        const std::lock_guard lock(mutex_);
        byValue_.reserveOne();
        owners_.emplace(handle, object);
        byValue_.insert(wordOf(handle), object.get());
        return handle;
    }

    // Returns null for an unknown handle.
    std::shared_ptr<Object> remove(Handle handle) {
        const std::lock_guard lock(mutex_);
        const auto node = owners_.extract(handle);
        byValue_.erase(wordOf(handle));
        return node ? node.mapped() : nullptr;
    }

    // These two allocate nothing, so that a context's teardown can use them.
    template <class Predicate>
    void removeIf(Predicate matches) {
        forEachEntry([&](Handle handle, Object &object) {
            if (matches(object)) {
                remove(handle);
            }
        });
    }

    template <class Visit>
    void forEach(Visit visit) const {
        forEachEntry([&](Handle, Object &object) { visit(object); });
    }

private:
    template <class Visit>
    void forEachEntry(Visit visit) const {
        for (auto entry = after(nullptr); entry.second; entry = after(entry.first)) {
            visit(entry.first, *entry.second);
        }
    }

    std::pair<Handle, std::shared_ptr<Object>> after(Handle handle) const {
        const std::lock_guard lock(mutex_);
        const auto next = owners_.upper_bound(handle);
        if (next == owners_.end()) {
            return {};
        }
        return *next;
    }

    mutable Mutex<LockRank::innermost> mutex_;
    std::map<Handle, std::shared_ptr<Object>> owners_;
    WordMap<Object> byValue_;
};

} // namespace gpuabi
