#pragma once

#include "backend/loader.hpp"

namespace gpuabi::hip {

backend::Vendor vendor();

} // namespace gpuabi::hip
