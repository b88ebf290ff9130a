#include "arena.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sys/mman.h>
#include <unistd.h>

namespace rig {
namespace {

std::byte *reserve(std::size_t bytes, int protection) {
    void *start =
        mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        std::perror("rig: cannot reserve addresses for device memory");
        std::_Exit(EXIT_FAILURE);
    }
    madvise(start, bytes, MADV_DONTDUMP);
    return static_cast<std::byte *>(start);
}

} // namespace

std::size_t pageBytes() {
    return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

void speedUpLargeFills(std::byte *start, std::size_t bytes) {
    constexpr std::size_t inSmallPages = std::size_t{1} << 30;
    if (bytes > inSmallPages) {
        madvise(start + inSmallPages, bytes - inSmallPages, MADV_HUGEPAGE);
    }
}

Arena::Arena()
    : base_(reinterpret_cast<Address>(reserve(arenaBytes, PROT_NONE))),
      backing_(reserve(arenaBytes, PROT_READ | PROT_WRITE)), gaps_{{base_, base_ + arenaBytes}} {
    speedUpLargeFills(backing_, arenaBytes);
}

std::optional<Address> Arena::take(std::size_t bytes, std::size_t alignment) {
    for (const auto &[start, end] : gaps_) {
        const Address base = roundUp(start, alignment);
        if (base > end || bytes > end - base) {
            continue;
        }
        if (base + bytes < end) {
            gaps_.emplace(base + bytes, end);
        }
        if (start < base) {
            gaps_[start] = base;
        } else {
            gaps_.erase(start);
        }
        return base;
    }
    return std::nullopt;
}

void Arena::giveBack(Address base, std::size_t bytes) {
    clear(base, bytes);
    const auto gap = gaps_.emplace(base, base + bytes).first;
    if (const auto next = gaps_.find(gap->second); next != gaps_.end()) {
        gap->second = next->second;
        gaps_.erase(next);
    }
    if (gap != gaps_.begin() && std::prev(gap)->second == base) {
        std::prev(gap)->second = gap->second;
        gaps_.erase(gap);
    }
}

// Old bytes at a reused address could pass for the result of a copy that never happened.
void Arena::clear(Address base, std::size_t bytes) const {
    const Address end = base + bytes;
    const Address pagesStart = roundUp(base, pageBytes());
    const Address pagesEnd = end - end % pageBytes();
    if (pagesStart >= pagesEnd) {
        std::memset(backing(base), 0, bytes);
        return;
    }
    std::memset(backing(base), 0, pagesStart - base);
    madvise(backing(pagesStart), pagesEnd - pagesStart, MADV_DONTNEED);
    std::memset(backing(pagesEnd), 0, end - pagesEnd);
}

} // namespace rig
