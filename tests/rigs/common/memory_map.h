// Every range of memory that the rig knows, and who may touch it. All of it is thread-safe.
#pragma once

#include "arena.h"
#include "config.h"

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace rig {

enum class MemoryKind {
    Device,     // the host faults on it
    Managed,    // belongs to a GPU, but the host and every GPU may touch it
    Pinned,     // host memory that the rig mapped
    Registered, // host memory that the program mapped
};

// What a driver wants remembered about an allocation.
struct Owner {
    int gpu = 0;
    const void *context = nullptr;
    unsigned flags = 0;
};

class Allocation {
public:
    Allocation(MemoryKind kind, Owner owner, Address base, std::size_t size, std::byte *backing)
        : kind(kind), owner(owner), base(base), size(size), backing_(backing) {}

    bool isHost() const { return kind == MemoryKind::Pinned || kind == MemoryKind::Registered; }
    bool holds(Address address, std::size_t bytes) const {
        return address - base < size && bytes <= size - (address - base);
    }
    // Where the rig itself reads and writes the byte at this address.
    std::byte *backing(Address address) const { return backing_ + (address - base); }

    // Device memory is closed to other GPUs until they are admitted. The rest is open to all.
    bool admits(int gpu) const {
        return kind != MemoryKind::Device || gpu == owner.gpu || (guests_ >> gpu & 1U) != 0;
    }
    void admit(int gpu) { guests_ |= 1U << gpu; }
    void shutOut(int gpu) { guests_ &= ~(1U << gpu); }

    const MemoryKind kind;
    const Owner owner;
    const Address base;
    const std::size_t size;
    const std::uint64_t id = ++made_; // unlike the address, never used again

private:
    static inline std::atomic<std::uint64_t> made_ = 0;
    std::byte *backing_;
    std::atomic<unsigned> guests_ = 0;
};

using AllocationPtr = std::shared_ptr<Allocation>;

class MemoryMap {
public:
    // Any kind but Registered, and at least one byte. Gives null when there is no room. Only
    // device memory heeds `alignment`; the other kinds start on a page.
    AllocationPtr allocate(MemoryKind kind, Owner owner, std::size_t bytes,
                           std::size_t alignment = 512);
    // Gives null if the range overlaps a known one.
    AllocationPtr registerHost(Owner owner, Address base, std::size_t bytes);
    // The same, for host memory at `host` that the GPUs see at `base`, which the caller reserves.
    AllocationPtr registerAlias(Owner owner, Address base, std::size_t bytes, Address host);
    // Frees or unregisters. Gives false if that has already happened.
    bool release(const AllocationPtr &allocation);

    // The allocation that holds this address, or null.
    AllocationPtr find(Address address) const;
    // `wanted` must not call back.
    std::vector<AllocationPtr> select(const std::function<bool(const Allocation &)> &wanted) const;
    // True also where nothing is allocated.
    bool isDeviceAddress(Address address) const { return arena_.contains(address); }
    std::size_t freeBytes(int gpu) const;

private:
    AllocationPtr allocateOnDevice(Owner owner, std::size_t bytes, std::size_t alignment);
    AllocationPtr allocateOnHost(MemoryKind kind, Owner owner, std::size_t bytes);

    mutable std::mutex mutex_;
    Arena arena_;
    std::map<Address, AllocationPtr> allocations_;
    std::array<std::size_t, maxGpus> usedBytes_{};
};

} // namespace rig
