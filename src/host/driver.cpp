#include "host/driver.hpp"

#include "host/parts.hpp"

namespace gpuabi::host {

std::unique_ptr<backend::Driver> open(int deviceCount) {
    auto driver = std::make_unique<backend::Driver>();
    driver->kind = gpuBackendHost;
    // Programs rely on CUDA's small pageable uploads not waiting for the stream.
    driver->traits = {.onHost = true, .bufferedUploadBytes = bufferedUploadBytes};
    driver->devices = makeDevices(deviceCount);
    driver->contexts = makeContexts();
    driver->memory = makeMemory(deviceCount);
    addQueuesAndFlags(*driver);
    return driver;
}

} // namespace gpuabi::host
