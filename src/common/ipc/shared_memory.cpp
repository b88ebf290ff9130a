#include "ipc/shared_memory.hpp"

#include "base/mutex.hpp"
#include "base/scope_exit.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

// This bit keeps a vendor's id of another library's allocation apart from the numbers of our
// ExportIds.
constexpr std::uint64_t foreignTag = std::uint64_t{1} << 63;

std::uint64_t foreignKeyOf(const PointerInfo &info) {
    const backend::AllocationId id = info.context->driver->memory->identify(info.base);
    return foreignTag | (id != 0 ? id : wordOf(info.base));
}

bool isForeign(const IpcDescriptor &descriptor) {
    return (descriptor.allocation & foreignTag) != 0;
}

[[noreturn]] void failHidden(const Context &opener, const char *reason) {
    fail(gpuErrorInvalidDevice,
         "the handle is of a device that this process does not see, and device ", opener.device->id,
         " cannot open it: ", reason,
         ". Make every GPU visible to each process, and choose one with gpuSetDevice.");
}

// Runs a step that opens memory. If that fails and this process cannot see the owner's GPU, the
// error says so, which the vendors' errors do not.
template <class Step>
auto orExplain(const IpcDescriptor &descriptor, const DeviceList &devices, const Context &opener,
               const Step &step) {
    try {
        return step();
    } catch (const Error &error) {
        if (deviceOf(descriptor, devices) != nullptr || error.code() == gpuErrorMemoryAllocation ||
            isFatal(error.code())) {
            throw;
        }
        failHidden(opener, "the vendor refuses");
    }
}

} // namespace

SharedMemory::SharedMemory(Services services)
    : services_(std::move(services)),
      probes_(services_.contexts, services_.exports, services_.proof) {
    services_.contexts.onTeardown([this](Context &context) { forget(context); });
    for (const backend::Driver *driver : services_.devices.drivers()) {
        if (driver->traits.onHost) {
            orphanWatchdog_.emplace(&services_.devices.firstPartOf(*driver, 0),
                                    [driver] { driver->memorySharing->freeOrphanedMemory(); });
        }
    }
}

void SharedMemory::share(void *address, HandleBytes handle) {
    const PointerInfo info = services_.resolver.resolveExactly(address);
    if (info.type != gpuMemoryTypeDevice || !info.followsGrant) {
        fail(gpuErrorInvalidValue, address,
             " is not live plain or pool memory of a device, in this process. Share memory from "
             "gpuMalloc or gpuMallocAsync.");
    }
    ExportTable &exports = services_.exports;
    Context &context = *info.context;
    Allocation *ours = info.allocation;
    // Host devices have no link that could fail.
    Probes::Shared probe =
        context.driver->traits.onHost ? Probes::Shared{} : probes_.share(context);
    ExportId *exportId = probe.exportId ? &probe.exportId : nullptr;
    if (ours != nullptr) {
        exportId = ours->subAllocations ? &ours->subAllocations->around(address)->exportId
                                        : &ours->exportId;
    }
    // The vendors share whole allocations, and open them at their first byte.
    std::byte *base = ours ? ours->shape.base : info.base;
    IpcDescriptor descriptor =
        exports.descriptor(IpcDescriptor::Kind::memory, *context.device, exportId);
    descriptor.allocation = ours ? exports.numberOf(ours->exportId) : foreignKeyOf(info);
    descriptor.home = wordOf(address);
    descriptor.offset = wordOf(address) - wordOf(base);
    descriptor.size = ours ? ours->shape.size : info.size;
    descriptor.companion = probe.name;
    const auto entered = context.enter();
    const auto relaxed = context.relaxCaptureMode();
    descriptor.name = context.driver->memorySharing->share(base);
    seal(descriptor, handle);
}

void *SharedMemory::open(HandleBytes handle) {
    IpcDescriptor descriptor = unseal(handle, IpcDescriptor::Kind::memory);
    ExportTable &exports = services_.exports;
    services_.contexts.verifyAll();
    if (!isForeign(descriptor)) {
        exports.checkFresh(descriptor);
    } else if (!exports.isLive(descriptor)) {
        descriptor.exportNumber = 0; // Only the probe has ended, with its context.
        descriptor.companion = {};
    }
    if (exports.isOwn(descriptor)) {
        return openAtHome(descriptor);
    }
    void *address = openIn(contextFor(descriptor), descriptor);
    // This is checked again, because if the memory was freed meanwhile, the vendor may have opened
    // whatever has taken its place.
    ScopeExit undo([&] { attempt([&] { close(address); }); });
    if (!isForeign(descriptor)) {
        exports.checkFresh(descriptor);
    }
    undo.dismiss();
    return address;
}

void *SharedMemory::openIn(Context &context, const IpcDescriptor &descriptor) {
    if (orphanWatchdog_ && context.driver->traits.onHost) {
        orphanWatchdog_->start();
    }
    // The node is allocated first, so that nothing can fail once the memory has been imported.
    auto entry = std::map<void *, Opened>{{nullptr, {}}}.extract(nullptr);

    std::unique_lock lock(mutex_);
    closed_.wait(lock, [&] {
        return std::ranges::none_of(
            closing_, [&](const Import &each) { return each.excludes(descriptor, context); });
    });
    // The program has not named the owner's context, and so cannot know to keep a reset apart from
    // this call.
    const TeardownLatch::Hold hold = context.holdUntilTeardown();
    Import &source = *orExplain(descriptor, services_.devices, context,
                                [&] { return &import(descriptor, context); });
    void *address = entry.key() = source.base + descriptor.offset;
    Opened &opened = opened_.insert(std::move(entry)).position->second;
    // An entry that is there already may be for memory of our own that was never closed.
    opened = {&source, opened.import == &source ? opened.opens + 1 : 1};
    ++source.opens;
    return address;
}

// The vendors do not let a process open its own handles.
void *SharedMemory::openAtHome(const IpcDescriptor &descriptor) {
    auto *address = reinterpret_cast<void *>(descriptor.home);
    if (isForeign(descriptor)) {
        const PointerInfo now = services_.resolver.resolveExactly(address);
        if (now.isPageable() || foreignKeyOf(now) != descriptor.allocation) {
            fail(gpuErrorInvalidResourceHandle, "the handle is stale: its memory has been freed. "
                                                "Get a new handle for each new object.");
        }
    }
    const std::lock_guard lock(mutex_);
    ++opened_[address].opens;
    return address;
}

Context &SharedMemory::contextFor(const IpcDescriptor &descriptor) {
    Device &current = services_.current.device();
    // The owner is null for ranks that each see only one GPU. Only the vendor can then say whether
    // there is a link.
    Device *owner = deviceOf(descriptor, services_.devices);
    if (owner == nullptr && current.driver.kind != descriptor.backend) {
        failNoDeviceFor(descriptor);
    }
    if (owner != nullptr && !current.hasLinkTo(*owner)) {
        return services_.contexts.primary(*owner);
    }
    Context &here = services_.current.implicit();
    if (current.driver.traits.onHost || (owner != nullptr && current.isSameGpu(*owner)) ||
        orExplain(descriptor, services_.devices, here,
                  [&] { return probes_.isSound(here, descriptor, owner); })) {
        return here;
    }
    if (owner == nullptr) {
        failHidden(here, "its link to that GPU loses data (check the IOMMU and PCIe ACS settings)");
    }
    return services_.contexts.primary(*owner);
}

const Context *SharedMemory::Import::contextBeside(const Context &other) const {
    if (context->device->isSameGpu(*other.device)) {
        return context;
    }
    const auto found = std::ranges::find_if(
        further, [&](const auto &entry) { return entry.first->device->isSameGpu(*other.device); });
    return found != further.end() ? found->first : nullptr;
}

bool SharedMemory::Import::excludes(const IpcDescriptor &descriptor, const Context &opener) const {
    const Context *other = exporter == descriptor.exports.nonce ? contextBeside(opener) : nullptr;
    return other != nullptr && other != &opener;
}

// We do not fall back to the context that is in the way, since its end would then take memory from
// another.
OwnedMemory SharedMemory::map(const IpcDescriptor &descriptor, const Context &context) const {
    try {
        return {
            context,
            [&](backend::Driver &driver) { return driver.memorySharing->open(descriptor.name); },
            [](backend::Driver &driver, void *base) { driver.memorySharing->close(base); }};
    } catch (const Error &error) {
        const auto isRival = [&](const Import &each) { return each.excludes(descriptor, context); };
        if (error.code() == gpuErrorInvalidResourceHandle &&
            std::ranges::any_of(imports_, isRival)) {
            fail(error.code(),
                 "another context of this GPU has memory of the same process open, and the vendor "
                 "allows only one. Open all of a process's memory in one context of each GPU.");
        }
        throw;
    }
}

SharedMemory::Import &SharedMemory::import(const IpcDescriptor &descriptor, Context &context) {
    const auto findImport = [&](auto matches) {
        return std::ranges::find_if(
            imports_, [&](const Import &each) { return each.isOf(descriptor) && matches(each); });
    };
    auto known = findImport([&](const Import &each) { return each.contextBeside(context); });
    if (known != imports_.end()) {
        return *known;
    }
    OwnedMemory memory = map(descriptor, context);
    auto *base = static_cast<std::byte *>(memory.get());
    known = findImport([base](const Import &each) { return each.base == base; });
    if (known != imports_.end()) {
        known->further.emplace(&context, std::move(memory));
        return *known;
    }
    Import &added = imports_.emplace_back(
        Import{descriptor.exports.nonce, descriptor.allocation, &context, base});
    ScopeExit undo([this] { imports_.pop_back(); });
    services_.allocations.add(
        {.base = base, .size = descriptor.size, .context = &context, .imported = true},
        std::move(memory));
    undo.dismiss();
    return added;
}

void SharedMemory::close(void *address) {
    services_.contexts.verifyAll();
    std::unique_lock lock(mutex_);
    const auto entry = opened_.find(address);
    if (entry == opened_.end()) {
        fail(gpuErrorInvalidValue, address,
             " is not open. Close the address that gpuIpcOpenMemHandle gave, once for each open.");
    }
    Import *source = entry->second.import;
    if (--entry->second.opens == 0) {
        opened_.erase(entry);
    }
    if (source == nullptr || --source->opens > 0) {
        return;
    }
    const auto import =
        std::ranges::find_if(imports_, [&](const Import &each) { return &each == source; });
    closing_.splice(closing_.end(), imports_, import);
    Allocation *allocation = services_.allocations.find(source->base).allocation;
    const bool isTaken = allocation != nullptr && services_.allocations.take(*allocation);
    const ScopeExit announce([&] {
        closing_.erase(import);
        closed_.notify_all();
    });
    const Unlocked unlocked(lock);
    if (isTaken) {
        services_.deallocator.finish(*allocation);
    }
    for (auto &[context, memory] : source->further) {
        memory = {};
        probes_.closeAllIn(*context);
    }
    probes_.closeAllIn(*source->context);
}

// The imports' first mappings are allocations of the context, and are closed with the rest of
// those.
void SharedMemory::forget(const Context &context) {
    // These are closed after the lock has been released, since closing waits.
    std::list<Import> ended;
    std::multimap<const Context *, OwnedMemory> further;
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [&] {
        return std::ranges::none_of(closing_, [&](const Import &each) {
            return each.context == &context || each.further.contains(&context);
        });
    });
    std::erase_if(opened_, [&](const auto &entry) {
        return entry.second.import != nullptr && entry.second.import->context == &context;
    });
    for (auto next = imports_.begin(); next != imports_.end();) {
        if (const auto import = next++; import->context == &context) {
            ended.splice(ended.end(), imports_, import);
        } else {
            further.insert(import->further.extract(&context));
        }
    }
}

} // namespace gpuabi
