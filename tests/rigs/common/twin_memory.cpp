#include "twin_memory.h"

#include "engine.h"

#include <csetjmp>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <set>
#include <sys/mman.h>
#include <thread>
#include <utility>

namespace rig {
namespace {

using Bytes = std::span<std::byte>;

Address addressOf(Bytes bytes) {
    return reinterpret_cast<Address>(bytes.data());
}

Bytes stackOfThisThread() {
    pthread_attr_t attributes;
    void *start = nullptr;
    std::size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    return {static_cast<std::byte *>(start), size};
}

// Pages at which the host faults, opened for as long as this lives.
class LentPages {
public:
    LentPages() = default;
    LentPages(const LentPages &) = delete;
    LentPages &operator=(const LentPages &) = delete;

    ~LentPages() {
        for (void *page : pages_) {
            madvise(page, pageBytes_, MADV_DONTNEED);
            mprotect(page, pageBytes_, PROT_NONE);
        }
    }

    void cover(Bytes bytes) {
        for (std::byte *end : {&bytes.front(), &bytes.back()}) {
            std::byte *page = end - reinterpret_cast<Address>(end) % pageBytes_;
            if (pages_.insert(page).second) {
                mprotect(page, pageBytes_, PROT_READ | PROT_WRITE);
            }
        }
    }

private:
    const std::size_t pageBytes_ = pageBytes();
    std::set<void *> pages_;
};

enum class Access { Load, Store };

bool isWithin(Bytes inner, Bytes outer) {
    return addressOf(inner) - addressOf(outer) < outer.size();
}

std::mutex turnMutex;

// While this lives, no other twin runs.
struct Turn {
    const std::lock_guard<std::mutex> lock{turnMutex};
    LentPages pages;
};

class TwinMemory {
public:
    TwinMemory(int gpu, std::span<const Proxy> proxies) : gpu_(gpu), proxies_(proxies) {}

    bool run(const std::function<void()> &twin) {
        if (setjmp(onViolation_) != 0) {
            return false;
        }
        twin();
        finishStore();
        return true;
    }

    void prepare(Access access, Bytes bytes) {
        finishStore();
        if (isWithin(bytes, stack_)) {
            return;
        }
        const Address address = addressOnGpu(bytes);
        const std::byte *backing =
            reach(gpu_, address, bytes.size(),
                  access == Access::Load ? Permission::Read : Permission::ReadWrite);
        if (backing == nullptr) {
            std::longjmp(onViolation_, 1);
        }
        if (backing == bytes.data()) {
            return; // the host's own memory
        }
        if (address == addressOf(bytes)) {
            turn_->pages.cover(bytes);
        }
        if (access == Access::Load) {
            load(gpu_, bytes, address);
        } else {
            announcedStore_ = bytes;
        }
    }

    void stepAside(std::chrono::microseconds pause) {
        finishStore();
        turn_.reset();
        std::this_thread::sleep_for(pause);
        turn_ = std::make_unique<Turn>();
    }

private:
    Address addressOnGpu(Bytes bytes) const {
        for (const Proxy &proxy : proxies_) {
            if (isWithin(bytes, proxy.variable)) {
                return proxy.address + (bytes.data() - proxy.variable.data());
            }
        }
        return addressOf(bytes);
    }

    // The twin says nothing once it has stored, so the bytes move at its next access or its end.
    void finishStore() {
        if (const Bytes bytes = std::exchange(announcedStore_, {}); !bytes.empty()) {
            store(gpu_, addressOnGpu(bytes), bytes);
        }
    }

    const int gpu_;
    const std::span<const Proxy> proxies_;
    const Bytes stack_ = stackOfThisThread();
    std::unique_ptr<Turn> turn_ = std::make_unique<Turn>();
    Bytes announcedStore_;
    std::jmp_buf onViolation_{};
};

thread_local TwinMemory *running = nullptr;

} // namespace

bool runWithMemoryOf(int gpu, std::span<const Proxy> proxies, const std::function<void()> &twin) {
    TwinMemory memory(gpu, proxies);
    running = &memory;
    const bool finished = memory.run(twin);
    running = nullptr;
    return finished;
}

void stepAside(std::chrono::microseconds pause) {
    running->stepAside(pause);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chose the names
#define ANNOUNCEMENTS(size)                                                                        \
    extern "C" void __sanitizer_cov_load##size(std::byte *address) {                               \
        running->prepare(Access::Load, {address, size});                                           \
    }                                                                                              \
    extern "C" void __sanitizer_cov_store##size(std::byte *address) {                              \
        running->prepare(Access::Store, {address, size});                                          \
    }
ANNOUNCEMENTS(1)
ANNOUNCEMENTS(2)
ANNOUNCEMENTS(4)
ANNOUNCEMENTS(8)
ANNOUNCEMENTS(16)
// NOLINTEND(bugprone-reserved-identifier)

} // namespace rig
