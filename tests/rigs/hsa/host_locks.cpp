// Locked host memory. HIP locks what a program registers, and pageable memory while it copies it.
//
// As on a discrete GPU, the GPUs see locked memory at an address of their own, on which the host
// faults. That also lets locks overlap, which HIP's do.
#include "entry.h"

#include <cinttypes>
#include <map>
#include <mutex>
#include <sys/mman.h>

namespace rig::hsa {
namespace {

struct Pages {
    void *start;
    std::size_t bytes;
};

Pages pagesAround(Address address, std::size_t bytes) {
    const std::size_t offset = address % pageBytes();
    return {reinterpret_cast<void *>(address - offset), offset + bytes};
}

bool isHostMemory(Address address, std::size_t bytes) {
    const Pages pages = pagesAround(address, bytes);
    // An asynchronous msync does nothing but check that every page is mapped.
    return !machine().memory.isDeviceAddress(address) &&
           msync(pages.start, pages.bytes, MS_ASYNC) == 0;
}

// The GPUs' view of one range of host memory.
class Window {
public:
    Window(Address host, std::size_t bytes) {
        const std::size_t offset = host % pageBytes();
        void *pages = mmap(nullptr, offset + bytes, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (pages != MAP_FAILED) {
            view_ = machine().memory.registerAlias({}, addressOf(pages) + offset, bytes, host);
        }
    }

    ~Window() {
        if (view_) {
            machine().memory.release(view_);
            const Pages pages = pagesAround(view_->base, view_->size);
            munmap(pages.start, pages.bytes);
        }
    }

    Window(const Window &) = delete;
    Window &operator=(const Window &) = delete;

    // Null if no addresses could be had.
    void *address() const { return view_ ? reinterpret_cast<void *>(view_->base) : nullptr; }

private:
    AllocationPtr view_;
};

class Locks {
public:
    // Gives the GPUs' address, or null. Locks of the same range share it, whichever GPU asks.
    void *lock(Address host, std::size_t bytes) {
        const std::lock_guard guard(mutex_);
        Start &start = starts_[host];
        void *address = start.windows.try_emplace(bytes, host, bytes).first->second.address();
        if (address) {
            ++start.locks;
        } else {
            start.windows.erase(bytes);
        }
        return address;
    }

    bool unlock(Address host) {
        const std::lock_guard guard(mutex_);
        const auto start = starts_.find(host);
        if (start == starts_.end() || start->second.locks == 0) {
            return false;
        }
        if (--start->second.locks == 0) {
            starts_.erase(start);
        }
        return true;
    }

private:
    // An unlock names no size, so the windows that start at one address all close together.
    struct Start {
        std::size_t locks = 0;
        std::map<std::size_t, Window> windows; // by size
    };

    std::mutex mutex_;
    std::map<Address, Start> starts_;
};

Locks &locks() {
    static Locks &instance = *new Locks;
    return instance;
}

} // namespace

extern "C" {

hsa_status_t hsa_amd_memory_lock_to_pool(void *host, std::size_t bytes, hsa_agent_t *, int,
                                         hsa_amd_memory_pool_t, std::uint32_t, void **out) {
    return serve(__func__, [&] {
        if (bytes == 0 || !isHostMemory(addressOf(host), bytes)) {
            return HSA_STATUS_ERROR_INVALID_ARGUMENT;
        }
        *out = locks().lock(addressOf(host), bytes);
        return *out ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    });
}

hsa_status_t hsa_amd_memory_unlock(void *host) {
    return serve(__func__, [&] {
        if (!locks().unlock(addressOf(host))) {
            violation("HIP unlocks %#" PRIxPTR ", which is not locked", addressOf(host));
            return HSA_STATUS_ERROR_INVALID_ARGUMENT;
        }
        return HSA_STATUS_SUCCESS;
    });
}

} // extern "C"
} // namespace rig::hsa
