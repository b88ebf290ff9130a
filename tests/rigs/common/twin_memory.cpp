#include "twin_memory.h"

#include "engine.h"

#include <csetjmp>
#include <mutex>
#include <pthread.h>
#include <set>
#include <sys/mman.h>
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

class TwinMemory {
public:
    explicit TwinMemory(int gpu) : gpu_(gpu) {}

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
        if (addressOf(bytes) - addressOf(stack_) < stack_.size()) {
            return;
        }
        const std::byte *backing = reach(gpu_, addressOf(bytes), bytes.size());
        if (backing == nullptr) {
            std::longjmp(onViolation_, 1);
        }
        if (backing == bytes.data()) {
            return; // the host's own memory
        }
        pages_.cover(bytes);
        if (access == Access::Load) {
            load(gpu_, bytes, addressOf(bytes));
        } else {
            announcedStore_ = bytes;
        }
    }

private:
    // The twin says nothing once it has stored, so the bytes move at its next access or its end.
    void finishStore() {
        if (const Bytes bytes = std::exchange(announcedStore_, {}); !bytes.empty()) {
            store(gpu_, addressOf(bytes), bytes);
        }
    }

    const int gpu_;
    const Bytes stack_ = stackOfThisThread();
    LentPages pages_;
    Bytes announcedStore_;
    std::jmp_buf onViolation_{};
};

std::mutex turn;
TwinMemory *running = nullptr;

} // namespace

bool runWithMemoryOf(int gpu, const std::function<void()> &twin) {
    const std::lock_guard lock(turn);
    TwinMemory memory(gpu);
    running = &memory;
    const bool finished = memory.run(twin);
    running = nullptr;
    return finished;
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
