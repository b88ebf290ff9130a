#include "base/pages.hpp"

#include "base/error.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace gpuabi {
namespace {

std::byte *map(std::size_t bytes, int flags, int descriptor, std::size_t offset) {
    void *mapped =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, descriptor, static_cast<off_t>(offset));
    if (mapped == MAP_FAILED) {
        fail(gpuErrorMemoryAllocation, "the system has no room for ", bytes,
             " bytes of host memory. ", errorAdvice(gpuErrorMemoryAllocation));
    }
    return static_cast<std::byte *>(mapped);
}

// The bytes read, or -1 and errno.
ssize_t readOwnMemory(void *target, const void *source, std::size_t bytes) {
    const iovec into{target, bytes};
    const iovec from{const_cast<void *>(source), bytes};
    return process_vm_readv(getpid(), &into, 1, &from, 1, 0);
}

} // namespace

Pages::Pages(std::size_t bytes)
    : data_(map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), size_(bytes) {}

Pages::Pages(std::size_t bytes, int descriptor, std::size_t offset)
    : data_(map(bytes, MAP_SHARED, descriptor, offset)), size_(bytes) {}

Pages::~Pages() {
    munmap(data_, size_);
}

void Pages::keepFromChildren() const {
    madvise(data_, size_, MADV_DONTFORK);
}

bool isReadable(const void *address) {
    char byte = 0;
    return readOwnMemory(&byte, address, 1) == 1 || errno != EFAULT;
}

bool copyIfReadable(void *target, const void *source, std::size_t bytes) {
    const ssize_t copied = readOwnMemory(target, source, bytes);
    if (copied < 0 && errno != EFAULT) {
        std::memcpy(target, source, bytes);
        return true;
    }
    return copied == static_cast<ssize_t>(bytes);
}

} // namespace gpuabi
