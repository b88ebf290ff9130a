#include "transfer/short_way.hpp"

namespace gpuabi {

bool ShortWay::copyPageable(backend::Box line, gpuMemcpyKind kind, const Queue &user) const {
    constexpr std::size_t mostBytes = std::size_t{1} << 20;
    const std::size_t bytes = line.extent[backend::Box::bytes];
    if (bytes > mostBytes || kind == gpuMemcpyDeviceToDevice) {
        return false;
    }
    const auto isOnDevice = [&](const backend::Box::Side &side) {
        return placeOf(side.address, bytes, user) == Place::device;
    };
    const backend::Traits &traits = user.context().driver->traits;
    backend::Box::Side *host = nullptr;
    if (kind != gpuMemcpyDeviceToHost && bytes <= traits.bufferedUploadBytes &&
        isOnDevice(line.target)) {
        host = &line.source;
    } else if (kind != gpuMemcpyHostToDevice && traits.downloadsBlock && isOnDevice(line.source)) {
        host = &line.target;
    }
    if (host == nullptr || host->address == nullptr || wordOf(host->address) > SIZE_MAX - bytes) {
        return false;
    }
    const Location location = locator_.locate(host->address, &user.context());
    if (!location.isPageable() || location.freed ||
        allocations_.find(host->address + bytes - 1).allocation != nullptr || user.isCapturing()) {
        return false;
    }
    host->pageable = true;
    user.copy(line);
    return true;
}

} // namespace gpuabi
