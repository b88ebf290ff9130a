#include "api/launch_work.hpp"

namespace gpuabi {

// The entries may come in any order, and HIP's end marker is accepted too.
Extras extrasIn(void **extra, void **arguments) {
    constexpr std::uintptr_t endInHip = 3;
    std::byte *buffer = nullptr;
    const size_t *size = nullptr;
    const gpuArgumentType *types = nullptr;
    for (; *extra != GPU_LAUNCH_PARAM_END && wordOf(*extra) != endInHip; extra += 2) {
        if (*extra == GPU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = static_cast<std::byte *>(extra[1]);
        } else if (*extra == GPU_LAUNCH_PARAM_BUFFER_SIZE) {
            size = static_cast<size_t *>(extra[1]);
        } else if (*extra == GPU_LAUNCH_ARGUMENT_TYPES) {
            checkNotNull(extra[1], "the list of the arguments' types");
            types = static_cast<gpuArgumentType *>(extra[1]);
        } else {
            fail(gpuErrorInvalidValue, "extra holds ", *extra,
                 " where a GPU_LAUNCH_PARAM name belongs. End it with GPU_LAUNCH_PARAM_END.");
        }
    }
    if (buffer == nullptr && (size == nullptr || *size == 0)) {
        return {{}, types};
    }
    if (buffer == nullptr || size == nullptr) {
        fail(gpuErrorInvalidValue, "extra lacks the buffer or its size. Give both.");
    }
    if (arguments != nullptr) {
        fail(gpuErrorInvalidValue, "the arguments are given both ways. Pass NULL for one.");
    }
    return {{buffer, *size}, types};
}

} // namespace gpuabi
