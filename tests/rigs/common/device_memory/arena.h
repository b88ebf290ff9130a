// Hands out device addresses. The host faults on them, as it would on a real GPU's. Their bytes lie
// in a second mapping that only the rig knows, whose pages are backed when first written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

namespace rig {

using Address = std::uintptr_t;

constexpr std::size_t roundUp(std::size_t value, std::size_t unit) {
    return (value + unit - 1) / unit * unit;
}

std::size_t pageBytes();

// Asks for huge pages in all but the first GiB of a mapping. Page faults would otherwise take much
// of the time of a case that fills gigabytes, and smaller cases never get that far.
void speedUpLargeFills(std::byte *start, std::size_t bytes);

// Callers serialise take and giveBack. The mappings last as long as the process.
class Arena {
public:
    Arena();

    // Takes the lowest addresses that fit, so that freed ones soon come back, as on real drivers.
    // The range reads as zeroes.
    std::optional<Address> take(std::size_t bytes, std::size_t alignment);
    void giveBack(Address base, std::size_t bytes);

    bool contains(Address address) const { return address - base_ < arenaBytes; }
    std::byte *backing(Address address) const { return backing_ + (address - base_); }

private:
    static constexpr std::size_t arenaBytes = std::size_t{64} << 30;

    void clear(Address base, std::size_t bytes) const;

    Address base_;
    std::byte *backing_;
    std::map<Address, Address> gaps_; // from start to end; no two touch
};

} // namespace rig
