#include "cuda/api.hpp"

#include "base/error.hpp"

namespace gpuabi::cuda {

gpuError_t Api::translate(int result) const {
    // The driver numbers its errors as the runtime does, and so as we do.
    const auto code = static_cast<gpuError_t>(result);
    return isKnownError(code) ? code : gpuErrorUnknown;
}

const char *Api::nameOf(int result) const {
    const char *name = nullptr;
    return cuGetErrorName.raw(result, &name) == success && name ? name : "an unnamed error";
}

} // namespace gpuabi::cuda
