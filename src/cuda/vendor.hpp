#pragma once

#include "backend/loader.hpp"

namespace gpuabi::cuda {

backend::Vendor vendor();

} // namespace gpuabi::cuda
