#include "copy/fast_path.hpp"

#include "base/log.hpp"
#include "stream/failed_waits.hpp"

namespace gpuabi {
namespace {

// The pages that this thread has lately found pageable. To ask a vendor again would add 5% to a
// small copy. An entry may be stale, so it serves only where the program calls the memory the
// host's, and the vendor's call then copes with whatever host memory it is.
std::uintptr_t &pageableEntryFor(std::uintptr_t page) {
    static constinit thread_local std::array<std::uintptr_t, 32> pages{};
    return pages[page * goldenRatio >> 59];
}

} // namespace

[[gnu::hot, gnu::flatten]] bool
FastPath::copyPageable(const StridedCopy &pitched, gpuMemcpyKind kind, const Stream &stream) const {
    constexpr std::size_t mostPageableBytes = std::size_t{1} << 20;
    constexpr std::size_t mostRows = 16; // The vendor is slow with some kinds of row.
    const bool isSmall = pitched.rank == 0
                             ? pitched.width <= mostPageableBytes
                             : pitched.height() <= mostRows && isSmallPitched(pitched, stream);
    if (!isSmall || kind == gpuMemcpyDeviceToDevice) {
        return false;
    }
    const auto isOnDevice = [&](Side side) {
        return placeOf(pitched.bounds(side), stream) == Place::device;
    };
    const backend::Traits &traits = stream.context().driver->traits;
    const bool isUpload = kind != gpuMemcpyDeviceToHost &&
                          pitched.volume() <= traits.bufferedUploadBytes && isOnDevice(targetSide);
    if (!isUpload &&
        (kind == gpuMemcpyHostToDevice || !traits.downloadsBlock || !isOnDevice(sourceSide))) {
        return false;
    }
    const Side hostSide = isUpload ? sourceSide : targetSide;
    constexpr int pageBits = 12;
    const auto [host, bytes] = pitched.bounds(hostSide);
    const std::uintptr_t page = wordOf(host) >> pageBits;
    if (page == 0 || wordOf(host) > SIZE_MAX - bytes) {
        return false;
    }
    for (const std::byte *end : {host, host + bytes - 1}) {
        if (const auto found = allocations_.find(end); found.allocation || found.freed) {
            return false;
        }
    }
    std::uintptr_t &entry = pageableEntryFor(page);
    if (entry != page || kind == gpuMemcpyDefault || kind == gpuMemcpyHostToHost) {
        const PointerInfo info = resolver_.resolve(host, &stream.context());
        entry = info.isPageable() && !info.freed ? page : 0;
    }
    if (entry != page || stream.isCapturing()) {
        return false;
    }
    try {
        stream.copy(pitched, hostSide);
        FailedWaits::report(stream.context());
    } catch (const Error &error) {
        if (error.code() != gpuErrorInvalidValue) {
            throw;
        }
        // Perhaps the memory has been pinned in part since.
        log::write(log::fallback, "a small pageable copy is left to the planner: ", error.what());
        entry = 0;
    }
    return entry == page;
}

} // namespace gpuabi
