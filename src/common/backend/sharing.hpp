#pragma once

#include <gpuabi.h>

#include <array>

namespace gpuabi::backend {

// What a back end needs to find an object of another process.
struct SharedName {
    std::array<char, 64> bytes;
};

// Sharing between processes, for the context that was entered. Nothing is opened in the process
// that shared it.
class Sharing {
public:
    virtual ~Sharing() = default;

    // For the first byte of plain device memory.
    virtual SharedName shareMemory(void *base) = 0;
    // The context is on the memory's GPU, or has a link to it.
    virtual void *openMemory(const SharedName &name) = 0;
    // Waits for all of the context's work.
    virtual void closeMemory(void *base) = 0;

    // For an event with gpuEventInterprocess.
    virtual SharedName shareEvent(gpuEvent_t event) = 0;
    virtual gpuEvent_t openEvent(const SharedName &name) = 0;
};

} // namespace gpuabi::backend
