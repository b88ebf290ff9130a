#include "pinned_memory.hpp"

#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <unistd.h>

namespace gpuabi::bench {
namespace {

struct Mapping {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
};

std::size_t pageBytes() {
    return sysconf(_SC_PAGESIZE);
}

std::vector<Mapping> writableMappings() {
    // Nothing larger is real memory, and a sanitizer's terabytes would take hours to walk.
    const std::size_t physicalBytes = sysconf(_SC_PHYS_PAGES) * pageBytes();
    std::vector<Mapping> mappings;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        Mapping mapping;
        char dash = 0;
        std::string permissions;
        std::istringstream(line) >> std::hex >> mapping.start >> dash >> mapping.end >> permissions;
        if (permissions.starts_with("rw") && mapping.end - mapping.start <= physicalBytes) {
            mappings.push_back(mapping);
        }
    }
    return mappings;
}

bool isPinned(const CudaDriver &driver, std::uintptr_t address) {
    constexpr int memoryTypeAttribute = 2;
    constexpr int isManagedAttribute = 8;
    constexpr unsigned hostMemory = 1;
    unsigned type = 0;
    unsigned managed = 0;
    std::array attributes{memoryTypeAttribute, isManagedAttribute};
    std::array<void *, attributes.size()> values{&type, &managed};
    driver.pointerGetAttributes(attributes.size(), attributes.data(), values.data(),
                                reinterpret_cast<const void *>(address));
    return type == hostMemory && managed == 0;
}

} // namespace

std::size_t pinnedBytes(const CudaDriver &driver) {
    // Page by page, because a registered range may be any part of a mapping.
    const std::size_t page = pageBytes();
    std::size_t total = 0;
    for (const Mapping &mapping : writableMappings()) {
        for (std::uintptr_t address = mapping.start; address < mapping.end; address += page) {
            total += isPinned(driver, address) ? page : 0;
        }
    }
    return total;
}

void requirePinnedBytesToWork(const CudaDriver &driver) {
    constexpr std::size_t bytes = std::size_t{4} << 20;
    const std::size_t before = pinnedBytes(driver);
    const Owned<void> allocated = driver.allocatePinned(bytes);
    const Owned<void> pageable(std::aligned_alloc(pageBytes(), bytes), std::free);
    driver.memHostRegister(pageable.get(), bytes, 0);
    const std::size_t after = pinnedBytes(driver);
    driver.memHostUnregister(pageable.get());
    if (after < before + 2 * bytes) {
        throw std::runtime_error("pinned memory cannot be measured here: pinning " +
                                 std::to_string(2 * bytes) + " bytes took the count from " +
                                 std::to_string(before) + " to " + std::to_string(after));
    }
}

} // namespace gpuabi::bench
