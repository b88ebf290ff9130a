// Virtual memory. It belongs to no context, so these calls need none, and wait for no work.
#include "driver/call.h"
#include "driver/contexts.h"

#include <algorithm>
#include <bit>
#include <span>

using namespace rig;
using namespace rig::cuda;

namespace {

constexpr std::size_t granularity = std::size_t{2} << 20;

void requireGranular(std::size_t bytes) {
    require(bytes > 0 && bytes % granularity == 0);
}

int gpuAt(CUmemLocation location) {
    require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    return driver().gpuOf(location.id);
}

int gpuFor(const CUmemAllocationProp *properties) {
    require(properties != nullptr && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
            properties->win32HandleMetaData == nullptr);
    require(properties->requestedHandleTypes == CU_MEM_HANDLE_TYPE_NONE ||
                properties->requestedHandleTypes == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
            CUDA_ERROR_NOT_SUPPORTED);
    return gpuAt(properties->location);
}

CreatedMemory namedMemory(CUmemGenericAllocationHandle handle) {
    const auto memory = driver().physicalMemory.find(handle);
    misuseUnless(memory != nullptr, CUDA_ERROR_INVALID_VALUE,
                 "the physical memory is released or was never made");
    return *memory;
}

struct Grant {
    int gpu;
    Permission permission;
};

Permission permissionOf(int flags) {
    switch (flags) {
    case CU_MEM_ACCESS_FLAGS_PROT_NONE:
        return Permission::None;
    case CU_MEM_ACCESS_FLAGS_PROT_READ:
        return Permission::Read;
    case CU_MEM_ACCESS_FLAGS_PROT_READWRITE:
        return Permission::ReadWrite;
    default:
        throw Failure{CUDA_ERROR_INVALID_VALUE};
    }
}

Grant checkedGrant(const CUmemAccessDesc &access, const Pieces &mappings) {
    const Grant grant{gpuAt(access.location), permissionOf(access.flags)};
    for (const AllocationPtr &mapping : mappings) {
        const Link link{grant.gpu, mapping->owner.gpu};
        require(grant.permission == Permission::None || link.from == link.to ||
                    machine().topology[link].exists,
                CUDA_ERROR_INVALID_DEVICE);
    }
    return grant;
}

} // namespace

CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *properties,
                                       int option) {
    return serve(__func__, [&] {
        gpuFor(properties);
        require(option == CU_MEM_ALLOC_GRANULARITY_MINIMUM ||
                option == CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
        output(bytes) = granularity;
    });
}

// The hint is never taken, which no program may count on.
CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
    return serve(__func__, [&] {
        requireGranular(bytes);
        require(address != nullptr && std::popcount(alignment) <= 1 && hint % pageBytes() == 0 &&
                flags == 0);
        *address =
            required(machine().virtualMemory.reserve(bytes, std::max(alignment, granularity)),
                     CUDA_ERROR_OUT_OF_MEMORY);
    });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
    return serve(__func__, [&] { require(machine().virtualMemory.unreserve({address, bytes})); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
    return serve(__func__, [&] {
        const int gpu = gpuFor(properties);
        requireGranular(bytes);
        require(handle != nullptr && flags == 0);
        requireSound(gpu);
        const PhysicalPtr memory = machine().virtualMemory.create(gpu, bytes);
        require(memory != nullptr, CUDA_ERROR_OUT_OF_MEMORY);
        // The first flag asks for compression, which is a hint that these GPUs do not take.
        CUmemAllocationProp granted = *properties;
        granted.allocFlags[0] = 0;
        *handle = driver().physicalMemory.add(std::make_shared<CreatedMemory>(memory, granted),
                                              freshHandleValue());
    });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle) {
    return serve(__func__, [&] { output(properties) = namedMemory(handle).properties; });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    return serve(__func__, [&] {
        namedMemory(handle);
        driver().physicalMemory.remove(handle);
    });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
    return serve(__func__, [&] {
        const PhysicalPtr memory = namedMemory(handle).physical;
        requireGranular(bytes);
        require(address % granularity == 0 && flags == 0);
        require(offset == 0 && bytes == memory->size(), CUDA_ERROR_NOT_SUPPORTED);
        require(machine().virtualMemory.map(address, bytes, memory) != nullptr);
    });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
    return serve(__func__, [&] { require(machine().virtualMemory.unmap(address, bytes)); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *accesses,
                        size_t count) {
    return serve(__func__, [&] {
        const Pieces mappings = machine().virtualMemory.wholeMappings(address, bytes);
        require(!mappings.empty() && accesses != nullptr && count > 0);
        std::vector<Grant> grants;
        for (const CUmemAccessDesc &access : std::span(accesses, count)) {
            grants.push_back(checkedGrant(access, mappings));
        }
        for (const AllocationPtr &mapping : mappings) {
            for (const Grant grant : grants) {
                mapping->permit(grant.gpu, grant.permission);
            }
        }
    });
}
