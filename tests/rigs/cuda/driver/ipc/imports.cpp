#include "imports.h"

#include "driver/contexts.h"
#include "driver/failure.h"
#include "driver/state.h"

#include <algorithm>

namespace rig::cuda {
namespace {

bool isOpenElsewhereOnGpu(const Context &opener, const SharedMemoryName &name) {
    const auto isFromSameGpu = [&](const Import &other) {
        return other.name.pages.process == name.pages.process && other.name.gpu == name.gpu;
    };
    return std::ranges::any_of(driver().contexts, [&](const auto &entry) {
        const Context &context = *entry.second;
        return &context != &opener && context.gpu == opener.gpu &&
               std::ranges::any_of(context.imports, isFromSameGpu);
    });
}

void requireReachable(Link link, bool mayEnablePeer) {
    require(std::ranges::count(driver().visibleGpus, link.to) != 0 &&
                machine().topology[link].exists,
            CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    require(mayEnablePeer);
    require(hasSlotFor(link), CUDA_ERROR_TOO_MANY_PEERS);
}

} // namespace

Address openImport(Context &context, const SharedMemoryName &name, bool mayEnablePeer) {
    const auto known = std::ranges::find(context.imports, name, &Import::name);
    if (known != context.imports.end()) {
        ++known->opens;
        return known->base;
    }
    require(!isOpenElsewhereOnGpu(context, name), CUDA_ERROR_INVALID_HANDLE);
    const Link link{context.gpu, static_cast<int>(name.gpu)};
    if (link.from != link.to) {
        requireReachable(link, mayEnablePeer);
    }
    const AllocationPtr allocation = importMemory(name, context.handle);
    require(allocation != nullptr, CUDA_ERROR_INVALID_HANDLE);
    allocation->admit(context.gpu);
    Import &opened = context.imports.emplace_back(name, allocation->base);
    if (link.from != link.to) {
        opened.enabled.emplace(link);
    }
    return opened.base;
}

void closeImport(Context &context, Address base) {
    const auto known = std::ranges::find(context.imports, base, &Import::base);
    misuseUnless(known != context.imports.end(), CUDA_ERROR_INVALID_VALUE,
                 "the current context has opened no memory that starts at the address");
    if (--known->opens == 0) {
        machine().memory.release(machine().memory.find(base));
        context.imports.erase(known);
    }
}

} // namespace rig::cuda
