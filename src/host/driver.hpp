#pragma once

#include "backend/driver.hpp"

namespace gpuabi::host {

std::unique_ptr<backend::Driver> open(int deviceCount);

} // namespace gpuabi::host
