#include "engine.h"

#include "machine.h"
#include "violations.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>

namespace rig {
namespace {

constexpr int onHost = -1;

// What a corrupting link gets right: the first page, as behind a half-mapped IOMMU window.
constexpr std::size_t soundPrefixBytes = 4096;

// A range that has passed its checks.
struct Place {
    std::byte *bytes;
    int gpu; // or onHost
};

Place placeIn(const Allocation &allocation, Address address) {
    const bool onDevice = allocation.kind == MemoryKind::Device;
    return {allocation.backing(address), onDevice ? allocation.owner.gpu : onHost};
}

std::optional<Place> placeForGpu(int gpu, Address address, std::size_t bytes) {
    const AllocationPtr allocation = machine().memory.find(address);
    const char *problem = nullptr;
    if (!allocation) {
        problem = "which are neither allocated nor pinned";
    } else if (!allocation->holds(address, bytes)) {
        problem = "which leave their allocation";
    } else if (!allocation->admits(gpu)) {
        problem = "which belong to another GPU that has not let it in";
    } else {
        return placeIn(*allocation, address);
    }
    violation("GPU %d touches %zu bytes at %#" PRIxPTR ", %s", gpu, bytes, address, problem);
    return std::nullopt;
}

std::optional<Place> placeForDriver(Address address, std::size_t bytes) {
    if (!machine().memory.isDeviceAddress(address)) {
        return Place{reinterpret_cast<std::byte *>(address), onHost};
    }
    const AllocationPtr allocation = machine().memory.find(address);
    if (!allocation || !allocation->holds(address, bytes)) {
        violation("a copy touches %zu bytes of device memory at %#" PRIxPTR
                  ", which are not in one live allocation",
                  bytes, address);
        return std::nullopt;
    }
    return placeIn(*allocation, address);
}

RigLinkFault cross(Link link, std::size_t bytes) {
    LinkState &state = machine().topology[link];
    if (!state.exists) {
        violation("GPU %d touches the memory of GPU %d, to which it has no link", link.from,
                  link.to);
        return rigLinkDrops;
    }
    state.bytes += bytes;
    return state.fault;
}

RigLinkFault crossTo(const Place &place, int gpu, std::size_t bytes) {
    return place.gpu == onHost || place.gpu == gpu ? rigLinkSound : cross({gpu, place.gpu}, bytes);
}

std::byte *rowOf(const Place &place, Region region, std::size_t y, std::size_t z) {
    return place.bytes + y * region.rowPitch + z * region.slicePitch;
}

// Has `write(row, y, z)` produce each row of the destination, and then damages it as `fault` says.
template <typename Write>
void writeRows(const Place &place, Region region, Extent extent, RigLinkFault fault, Write write) {
    if (fault == rigLinkDrops) {
        return;
    }
    std::size_t soundBytes = soundPrefixBytes;
    for (std::size_t z = 0; z < extent.depth; ++z) {
        for (std::size_t y = 0; y < extent.height; ++y) {
            const std::span row(rowOf(place, region, y, z), extent.width);
            write(row, y, z);
            if (fault == rigLinkZeroes) {
                std::ranges::fill(row, std::byte{0});
            } else if (fault == rigLinkCorrupts) {
                const std::size_t spared = std::min(soundBytes, row.size());
                soundBytes -= spared;
                // Not an inversion, which a trip there and back would undo.
                for (std::byte &byte : row.subspan(spared)) {
                    byte = static_cast<std::byte>(std::to_integer<unsigned>(byte) + 1);
                }
            }
        }
    }
}

void copyRows(const Place &to, Region dst, const Place &from, Region src, Extent extent,
              RigLinkFault fault) {
    writeRows(to, dst, extent, fault, [&](std::span<std::byte> row, std::size_t y, std::size_t z) {
        std::memmove(row.data(), rowOf(from, src, y, z), row.size());
    });
}

// Doubles what is already written, which is quick even in an unoptimised build.
void repeat(std::span<const std::byte> pattern, std::span<std::byte> row) {
    std::size_t done = std::min(pattern.size(), row.size());
    std::memcpy(row.data(), pattern.data(), done);
    for (; done < row.size(); done *= 2) {
        std::memcpy(row.data() + done, row.data(), std::min(done, row.size() - done));
    }
}

} // namespace

std::size_t Region::span(Extent extent) const {
    if (extent.isEmpty()) {
        return 0;
    }
    std::size_t rows = 0;
    std::size_t slices = 0;
    std::size_t total = 0;
    const bool overflows = __builtin_mul_overflow(extent.height - 1, rowPitch, &rows) ||
                           __builtin_mul_overflow(extent.depth - 1, slicePitch, &slices) ||
                           __builtin_add_overflow(rows, slices, &total) ||
                           __builtin_add_overflow(total, extent.width, &total);
    return overflows ? SIZE_MAX : total;
}

void awaitTurn(int gpu) {
    machine().gpus.at(gpu).gate.pass();
    machine().delays.pause();
}

std::byte *reach(int gpu, Address address, std::size_t bytes) {
    const std::optional<Place> place = placeForGpu(gpu, address, bytes);
    return place ? place->bytes : nullptr;
}

void copy(int gpu, Region dst, Region src, Extent extent) {
    if (extent.isEmpty()) {
        return;
    }
    const std::optional<Place> to = placeForGpu(gpu, dst.address, dst.span(extent));
    const std::optional<Place> from = placeForGpu(gpu, src.address, src.span(extent));
    if (to && from) {
        const RigLinkFault reading = crossTo(*from, gpu, extent.bytes());
        const RigLinkFault writing = crossTo(*to, gpu, extent.bytes());
        copyRows(*to, dst, *from, src, extent, writing != rigLinkSound ? writing : reading);
    }
}

void fill(int gpu, Region dst, Extent extent, std::span<const std::byte> pattern) {
    if (extent.isEmpty()) {
        return;
    }
    if (const std::optional<Place> to = placeForGpu(gpu, dst.address, dst.span(extent))) {
        writeRows(
            *to, dst, extent, crossTo(*to, gpu, extent.bytes()),
            [&](std::span<std::byte> row, std::size_t, std::size_t) { repeat(pattern, row); });
    }
}

void load(int gpu, std::span<std::byte> value, Address address) {
    if (const std::optional<Place> from = placeForGpu(gpu, address, value.size())) {
        copyRows({value.data(), onHost}, {}, *from, {}, {value.size()},
                 crossTo(*from, gpu, value.size()));
    }
}

void store(int gpu, Address address, std::span<const std::byte> value) {
    fill(gpu, {address}, {value.size()}, value);
}

void driverCopy(Region dst, Region src, Extent extent, std::optional<Link> link) {
    if (extent.isEmpty()) {
        return;
    }
    const std::optional<Place> to = placeForDriver(dst.address, dst.span(extent));
    const std::optional<Place> from = placeForDriver(src.address, src.span(extent));
    if (!to || !from) {
        return;
    }
    RigLinkFault fault = rigLinkSound;
    if (link) {
        fault = cross(*link, extent.bytes());
    } else if (to->gpu != onHost && from->gpu != onHost && to->gpu != from->gpu) {
        machine().bouncedBytes += extent.bytes();
    }
    copyRows(*to, dst, *from, src, extent, fault);
}

} // namespace rig
