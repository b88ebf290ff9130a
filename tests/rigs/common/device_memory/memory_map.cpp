#include "memory_map.h"

#include <iterator>
#include <sys/mman.h>

namespace rig {
namespace {

constexpr std::size_t deviceGranule = 512;

// More than this is refused, as it would be on a real machine, though unbacked pages cost nothing.
constexpr std::size_t largestHostAllocation = std::size_t{64} << 30;

} // namespace

PagesPtr Allocation::pages() const {
    const std::lock_guard lock(pagesMutex_);
    return pages_;
}

void Allocation::moveTo(PagesPtr pages) {
    const std::lock_guard lock(pagesMutex_);
    backing_ = pages->data();
    pages_ = std::move(pages);
}

bool Allocation::admits(int gpu, Permission needed) const {
    if (origin == Origin::Mapped) {
        return permissions_.at(gpu) >= needed;
    }
    return kind != MemoryKind::Device || gpu == owner.gpu || (guests_ >> gpu & 1U) != 0;
}

void Allocation::shutOut(int gpu) {
    guests_ &= ~(1U << gpu);
    revise();
}

void Allocation::permit(int gpu, Permission permission) {
    permissions_.at(gpu) = permission;
    revise();
}

AllocationPtr MemoryMap::allocate(MemoryKind kind, Owner owner, std::size_t bytes,
                                  std::size_t alignment) {
    const std::lock_guard lock(mutex_);
    AllocationPtr allocation = kind == MemoryKind::Device
                                   ? allocateOnDevice(owner, bytes, alignment)
                                   : allocateOnHost(kind, owner, bytes);
    if (allocation) {
        allocations_[allocation->base] = allocation;
    }
    return allocation;
}

AllocationPtr MemoryMap::allocateOnDevice(Owner owner, std::size_t bytes, std::size_t alignment) {
    std::size_t &used = usedBytes_.at(owner.gpu);
    if (bytes > gpuMemoryBytes - used) {
        return nullptr;
    }
    const std::size_t taken = roundUp(bytes, deviceGranule);
    const std::optional<Address> base = arena_.take(taken, alignment);
    if (!base) {
        return nullptr;
    }
    used += taken;
    return std::make_shared<Allocation>(MemoryKind::Device, owner, *base, bytes,
                                        arena_.backing(*base));
}

AllocationPtr MemoryMap::allocateOnHost(MemoryKind kind, Owner owner, std::size_t bytes) {
    if (bytes > largestHostAllocation) {
        return nullptr;
    }
    void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        return nullptr;
    }
    speedUpLargeFills(static_cast<std::byte *>(start), bytes);
    return std::make_shared<Allocation>(kind, owner, reinterpret_cast<Address>(start), bytes,
                                        static_cast<std::byte *>(start));
}

AllocationPtr MemoryMap::registerHost(Owner owner, Address base, std::size_t bytes) {
    return registerAlias(owner, base, bytes, base);
}

AllocationPtr MemoryMap::registerAlias(Owner owner, Address base, std::size_t bytes, Address host) {
    const auto allocation = std::make_shared<Allocation>(MemoryKind::Registered, owner, base, bytes,
                                                         reinterpret_cast<std::byte *>(host));
    return add(allocation) ? allocation : nullptr;
}

AllocationPtr MemoryMap::adopt(Owner owner, const PagesPtr &pages) {
    const std::lock_guard lock(mutex_);
    const std::optional<Address> base =
        arena_.take(roundUp(pages->size(), deviceGranule), pageBytes());
    if (!base) {
        return nullptr;
    }
    return allocations_[*base] =
               std::make_shared<Allocation>(Origin::Imported, owner, *base, pages->size(), pages);
}

bool MemoryMap::add(const AllocationPtr &allocation) {
    const std::lock_guard lock(mutex_);
    const Address base = allocation->base;
    const auto next = allocations_.lower_bound(base);
    const bool overlapsNext = next != allocations_.end() && next->first - base < allocation->size;
    if (overlapsNext || (next != allocations_.begin() && std::prev(next)->second->holds(base, 1))) {
        return false;
    }
    allocations_.emplace(base, allocation);
    return true;
}

bool MemoryMap::release(const AllocationPtr &allocation) {
    const std::lock_guard lock(mutex_);
    const auto entry = allocations_.find(allocation->base);
    if (entry == allocations_.end() || entry->second != allocation) {
        return false;
    }
    Allocation::revise();
    if (allocation->kind == MemoryKind::Device) {
        releaseOnDevice(*allocation);
    } else if (allocation->kind != MemoryKind::Registered) {
        munmap(allocation->backing(allocation->base), allocation->size);
    }
    allocations_.erase(entry);
    return true;
}

void MemoryMap::releaseOnDevice(const Allocation &allocation) {
    const std::size_t taken = roundUp(allocation.size, deviceGranule);
    if (allocation.origin != Origin::Mapped) {
        arena_.giveBack(allocation.base, taken);
    }
    if (allocation.origin == Origin::Allocated) {
        usedBytes_.at(allocation.owner.gpu) -= taken;
        if (const PagesPtr exported = allocation.pages()) {
            exported->withdraw();
        }
    }
}

AllocationPtr MemoryMap::find(Address address) const {
    const std::lock_guard lock(mutex_);
    const auto next = allocations_.upper_bound(address);
    if (next == allocations_.begin() || !std::prev(next)->second->holds(address, 1)) {
        return nullptr;
    }
    return std::prev(next)->second;
}

Pieces MemoryMap::piecesOf(Address address, std::size_t bytes) const {
    Pieces pieces{find(address)};
    if (!pieces.front()) {
        return {};
    }
    while (pieces.back()->end() - address < bytes) {
        AllocationPtr next = find(pieces.back()->end());
        if (!next || next->origin != Origin::Mapped || pieces.back()->origin != Origin::Mapped) {
            return {};
        }
        pieces.push_back(std::move(next));
    }
    return pieces;
}

std::vector<AllocationPtr>
MemoryMap::select(const std::function<bool(const Allocation &)> &wanted) const {
    const std::lock_guard lock(mutex_);
    std::vector<AllocationPtr> selected;
    for (const auto &[base, allocation] : allocations_) {
        if (wanted(*allocation)) {
            selected.push_back(allocation);
        }
    }
    return selected;
}

std::size_t MemoryMap::freeBytes(int gpu) const {
    const std::lock_guard lock(mutex_);
    return gpuMemoryBytes - usedBytes_.at(gpu);
}

std::optional<Address> MemoryMap::takeAddresses(std::size_t bytes, std::size_t alignment) {
    const std::lock_guard lock(mutex_);
    return arena_.take(bytes, alignment);
}

void MemoryMap::giveBackAddresses(Address base, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    arena_.giveBack(base, bytes);
}

bool MemoryMap::takeRoom(int gpu, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes > gpuMemoryBytes - usedBytes_.at(gpu)) {
        return false;
    }
    usedBytes_.at(gpu) += bytes;
    return true;
}

void MemoryMap::giveBackRoom(int gpu, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    usedBytes_.at(gpu) -= bytes;
}

} // namespace rig
