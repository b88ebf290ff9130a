// Allocating, pinning and freeing memory, and what the driver knows about an address.
#include "driver/call.h"
#include "driver/captures.h"
#include "driver/contexts.h"
#include "driver/streams.h"

#include <sys/mman.h>

using namespace rig;
using namespace rig::cuda;

namespace {

Address addressOf(const void *pointer) {
    return reinterpret_cast<Address>(pointer);
}

// The context of a call that makes memory, once no free stands in its way.
ContextPtr allocatingContext() {
    waitFor(currentContext()->stall);
    forbidUnsafeCall();
    return currentContext();
}

Address allocate(MemoryKind kind, std::size_t bytes) {
    const ContextPtr context = allocatingContext();
    require(bytes > 0);
    const AllocationPtr allocation =
        machine().memory.allocate(kind, {context->gpu, context->handle}, bytes);
    require(allocation != nullptr, CUDA_ERROR_OUT_OF_MEMORY);
    admitGuests(*context, *allocation);
    return allocation->base;
}

// Host memory is mapped into every context, so it waits for them all. Other memory waits only for
// its owner, which leaves a peer's queued work unprotected.
void releaseWhenIdle(const AllocationPtr &allocation) {
    forbidUnsafeCall();
    Marks work;
    for (const auto &[handle, context] : driver().contexts) {
        if (allocation->isHost() || handle == ownerOf(*allocation)) {
            context->stall = allWorkOf(*context);
            work.insert(work.end(), context->stall.begin(), context->stall.end());
        }
    }
    waitFor(work);
    misuseUnless(machine().memory.release(allocation), CUDA_ERROR_INVALID_VALUE,
                 "another thread has released the memory meanwhile");
}

template <MemoryKind... kinds>
void freeOneOf(Address base) {
    currentContext();
    if (base == 0) {
        return;
    }
    const AllocationPtr allocation = machine().memory.find(base);
    misuseUnless(allocation && allocation->base == base &&
                     allocation->origin == Origin::Allocated &&
                     ((allocation->kind == kinds) || ...),
                 CUDA_ERROR_INVALID_VALUE, "no live allocation of this kind starts at the address");
    releaseWhenIdle(allocation);
}

bool isMapped(Address address, std::size_t bytes) {
    const std::size_t lead = address % pageBytes();
    return bytes <= SIZE_MAX - address &&
           msync(reinterpret_cast<void *>(address - lead), lead + bytes, MS_ASYNC) == 0;
}

void requireManaged(Address address, std::size_t bytes) {
    const AllocationPtr allocation = machine().memory.find(address);
    require(allocation && allocation->kind == MemoryKind::Managed && bytes > 0 &&
            allocation->holds(address, bytes));
}

void requireLocation(CUdevice device) {
    if (device != CU_DEVICE_CPU) {
        driver().gpuOf(device);
    }
}

// As it stands, it describes memory that the driver does not know.
struct PointerFacts {
    CUcontext context = nullptr;
    unsigned memoryType = 0;
    Address onDevice = 0;
    Address onHost = 0;
    unsigned isManaged = 0;
    CUdevice device = CU_DEVICE_INVALID;
    Address base = 0;
    std::size_t size = 0;
    unsigned long long id = 0;
    Address mappingBase = 0;
    std::size_t mappingSize = 0;
};

PointerFacts factsOf(Address address) {
    const AllocationPtr allocation = machine().memory.find(address);
    if (!allocation) {
        return {.onHost = address};
    }
    const std::size_t page = allocation->kind == MemoryKind::Registered ? 4096 : 2 << 20;
    const Address mappingBase = allocation->base / page * page;
    const Address mappingEnd = (allocation->base + allocation->size + page - 1) / page * page;
    const Reservation range = machine().virtualMemory.reservationAt(address).value_or(
        Reservation{allocation->base, allocation->size});
    return {.context = ownerOf(*allocation),
            .memoryType = allocation->isHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
            .onDevice = address,
            .onHost = allocation->kind == MemoryKind::Device ? 0 : address,
            .isManaged = allocation->kind == MemoryKind::Managed ? 1U : 0U,
            .device = driver().deviceOf(allocation->owner.gpu),
            .base = range.base,
            .size = range.size,
            .id = allocation->id,
            .mappingBase = mappingBase,
            .mappingSize = mappingEnd - mappingBase};
}

void storeFact(const PointerFacts &facts, int attribute, void *target) {
    const auto store = [target]<typename Value>(Value value) {
        output(static_cast<Value *>(target)) = value;
    };
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return store(facts.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return store(facts.memoryType);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return store(facts.onDevice);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return store(facts.onHost);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return store(facts.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return store(facts.isManaged);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return store(facts.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return store(facts.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return store(facts.size);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
        return store(facts.mappingSize);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        return store(facts.mappingBase);
    default:
        throw Failure{CUDA_ERROR_INVALID_VALUE, "this attribute is not simulated"};
    }
}

} // namespace

CUresult cuMemGetInfo_v2(size_t *freeBytes, size_t *totalBytes) {
    return serve(__func__, [&] {
        setIfWanted(freeBytes, machine().memory.freeBytes(currentContext()->gpu));
        setIfWanted(totalBytes, gpuMemoryBytes);
    });
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    return serve(__func__, [&] {
        require(address != nullptr);
        *address = allocate(MemoryKind::Device, bytes);
    });
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
    return serve(__func__, [&] {
        require(address != nullptr &&
                (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
        *address = allocate(MemoryKind::Managed, bytes);
    });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    return serve(__func__, [&] { freeOneOf<MemoryKind::Device, MemoryKind::Managed>(address); });
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    constexpr unsigned allFlags =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    return serve(__func__, [&] {
        require(pointer != nullptr && (flags & ~allFlags) == 0);
        *pointer =
            bytes == 0 ? nullptr : reinterpret_cast<void *>(allocate(MemoryKind::Pinned, bytes));
    });
}

CUresult cuMemFreeHost(void *pointer) {
    return serve(__func__, [&] { freeOneOf<MemoryKind::Pinned>(addressOf(pointer)); });
}

CUresult cuMemHostRegister_v2(void *pointer, size_t bytes, unsigned flags) {
    constexpr unsigned allFlags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                                  CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;
    return serve(__func__, [&] {
        const ContextPtr context = allocatingContext();
        const Address base = addressOf(pointer);
        require(bytes > 0 && (flags & ~allFlags) == 0 && isMapped(base, bytes) &&
                !machine().memory.isDeviceAddress(base));
        const AllocationPtr known = machine().memory.find(base);
        require(!known || known->kind == MemoryKind::Registered);
        require(machine().memory.registerHost({context->gpu, context->handle}, base, bytes) !=
                    nullptr,
                CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    });
}

CUresult cuMemHostUnregister(void *pointer) {
    return serve(__func__, [&] {
        currentContext();
        const AllocationPtr range = machine().memory.find(addressOf(pointer));
        require(range != nullptr, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
        require(range->kind == MemoryKind::Registered && range->base == addressOf(pointer));
        releaseWhenIdle(range);
    });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags) {
    return serve(__func__, [&] {
        currentContext();
        const PointerFacts facts = factsOf(addressOf(pointer));
        require(flags == 0 && facts.memoryType == CU_MEMORYTYPE_HOST);
        output(address) = facts.onDevice;
    });
}

// Managed memory lives in one place here, so the three hints are only checked.
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device, CUstream handle) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(handle);
        requireManaged(address, bytes);
        requireLocation(device);
        forbidCapturing(*stream);
    });
}

CUresult cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t bytes,
                                unsigned flags) {
    return serve(__func__, [&] {
        const StreamPtr stream = namedStream(handle);
        requireManaged(address, 1);
        const AllocationPtr allocation = machine().memory.find(address);
        require(address == allocation->base && (bytes == 0 || bytes == allocation->size));
        require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
                (flags == CU_MEM_ATTACH_SINGLE && !stream->isLegacy()));
        forbidCapturing(*stream);
    });
}

CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, int advice, CUdevice device) {
    return serve(__func__, [&] {
        currentContext();
        requireManaged(address, bytes);
        require(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY &&
                advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
        if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION ||
            advice >= CU_MEM_ADVISE_SET_ACCESSED_BY) {
            requireLocation(device);
        }
    });
}

// Of virtual memory this gives one piece, where the pointer's attributes give the reservation.
CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *size, CUdeviceptr address) {
    return serve(__func__, [&] {
        currentContext();
        const AllocationPtr allocation = machine().memory.find(address);
        require(allocation != nullptr, CUDA_ERROR_NOT_FOUND);
        setIfWanted<CUdeviceptr>(base, allocation->base);
        setIfWanted(size, allocation->size);
    });
}

CUresult cuPointerGetAttribute(void *value, int attribute, CUdeviceptr address) {
    return serve(__func__, [&] {
        const PointerFacts facts = factsOf(address);
        if (facts.memoryType == 0) {
            throw Failure{CUDA_ERROR_INVALID_VALUE};
        }
        storeFact(facts, attribute, value);
    });
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values,
                                CUdeviceptr address) {
    return serve(__func__, [&] {
        require(count > 0 && attributes != nullptr && values != nullptr);
        const PointerFacts facts = factsOf(address);
        for (unsigned i = 0; i < count; ++i) {
            storeFact(facts, attributes[i], values[i]);
        }
    });
}
