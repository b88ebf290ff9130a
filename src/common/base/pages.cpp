#include "base/pages.hpp"

#include "base/error.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

namespace gpuabi {

Pages::Pages(std::size_t bytes) : size_(bytes) {
    void *mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        fail(gpuErrorMemoryAllocation, "the system has no room for ", bytes,
             " bytes of host memory. ", errorAdvice(gpuErrorMemoryAllocation));
    }
    data_ = static_cast<std::byte *>(mapped);
}

Pages::~Pages() {
    munmap(data_, size_);
}

void Pages::keepFromChildren() const {
    madvise(data_, size_, MADV_DONTFORK);
}

bool isReadable(const void *address) {
    char byte = 0;
    const iovec into{&byte, 1};
    const iovec from{const_cast<void *>(address), 1};
    return process_vm_readv(getpid(), &into, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

} // namespace gpuabi
