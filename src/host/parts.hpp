#pragma once

#include "backend/driver.hpp"

namespace gpuabi::host {

inline constexpr std::size_t bufferedUploadBytes = std::size_t{64} << 10;

std::size_t physicalMemory();

std::unique_ptr<backend::Devices> makeDevices(int count);
std::unique_ptr<backend::Contexts> makeContexts();
std::unique_ptr<backend::Memory> makeMemory(int deviceCount);

// The two share their streams.
void addQueuesAndFlags(backend::Driver &driver);

} // namespace gpuabi::host
