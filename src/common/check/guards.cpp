#include "check/guards.hpp"

#include "base/mutex.hpp"
#include "base/scope_exit.hpp"

#include <climits>
#include <ranges>

namespace gpuabi::check {
namespace {

using Kind = Allocation::Kind;
using Bytes = std::array<std::byte, Guards::bytes>;

constexpr std::size_t mostProbes = 255;
constexpr std::size_t mostSuspects = 4;
constexpr std::size_t mostRemembered = 16;

// No two neighbouring bytes are equal and none is 0, so writing any usual value changes the
// pattern.
constexpr Bytes pattern = [] {
    Bytes made{};
    for (std::size_t index = 0; index < made.size(); ++index) {
        made[index] = static_cast<std::byte>(0x81 + index * 37 % 0x7D);
    }
    return made;
}();

std::byte *guardOf(const Block &block) {
    return block.address() + block.size;
}

// Each of a block's first launches is probed, and later ones more and more rarely.
std::uint64_t launchesBetweenProbes(std::uint64_t launches) {
    return std::min<std::uint64_t>(1 + launches / 4, 256);
}

// Appends the item, and drops the oldest one if the list is full.
template <class Item>
void keepRecent(std::vector<Item> &items, Item item, std::size_t most) {
    if (items.size() == most) {
        items.erase(items.begin());
    }
    items.push_back(std::move(item));
}

void name(Report &report, const Guards::Launch &launch, const char *relation) {
    report.name(
        *launch.site,
        concat("launched ", launch.kernel.empty() ? "kernel code" : launch.kernel, relation));
}

} // namespace

// What a context needs to write and read guards: a stream, and slots of pinned memory. Slot 0 holds
// the pattern, and the others receive probes.
class Guards::Resources : public std::enable_shared_from_this<Resources> {
public:
    // The stream has the top priority, since HIP gives that priority hardware queues of its own. So
    // it is not stuck behind a stream of the program's that is blocked.
    explicit Resources(Context &context)
        : owned_(makeStream(context, gpuStreamNonBlocking, offeredPriority(context, INT_MIN))),
          pinned_(allocatePinned(context, (1 + mostProbes) * bytes)), stream_(context, owned_) {
        std::ranges::copy(pattern, slotAt(0));
        for (std::size_t index = 1; index <= mostProbes; ++index) {
            idle_.push_back(slotAt(index));
        }
    }

    const Stream &stream() const { return stream_; }

    void write(const Block &block, const Stream &stream) const {
        stream.copyBytes(guardOf(block), slotAt(0), bytes, gpuMemcpyDefault);
    }

    // Queues a copy of the guard into a slot, or returns null if every slot is in use. The slot
    // starts with the pattern, so a copy that never runs causes no report.
    std::shared_ptr<std::byte> read(const Block &block, const Stream &stream) {
        std::unique_lock lock(mutex_);
        if (idle_.empty()) {
            return nullptr;
        }
        std::byte *taken = idle_.back();
        idle_.pop_back();
        lock.unlock();
        std::shared_ptr<std::byte> slot(taken, [self = shared_from_this()](std::byte *done) {
            const std::lock_guard relock(self->mutex_);
            self->idle_.push_back(done);
        });
        std::ranges::copy(pattern, taken);
        stream.copyBytes(taken, guardOf(block), bytes, gpuMemcpyDefault);
        return slot;
    }

private:
    std::byte *slotAt(std::size_t index) const {
        return static_cast<std::byte *>(pinned_.get()) + index * bytes;
    }

    const OwnedStream owned_;
    const OwnedMemory pinned_;
    const Stream stream_;
    Mutex<LockRank::innermost> mutex_;
    std::vector<std::byte *> idle_;
};

bool Guards::Guard::hasPatternIn(const Stream &stream) const {
    return !block->isPooled || std::ranges::count(streamsWithPattern, stream.identity()) > 0;
}

bool Guards::Guard::noteLaunch(const Launch &launch, const Stream &stream, bool isCertain) {
    ++launches;
    const auto known = std::ranges::find_if(suspects, [&](const Suspect &each) {
        return each.stream == stream.identity() && each.launch == launch;
    });
    if (known != suspects.end()) {
        known->last = launches;
    } else {
        keepRecent(suspects, {launch, stream.identity(), launches, launches}, mostRemembered);
    }
    const bool reaches = block->kind == Kind::pinned || block->context == &stream.context();
    // If the kernel does not really use a pool's block, the block may have a new owner by the time
    // that the probe runs.
    if (isOver || !reaches || !hasPatternIn(stream) || (block->isPooled && !isCertain)) {
        return false;
    }
    const bool isNew =
        probedSites.size() < mostRemembered && std::ranges::count(probedSites, launch.site) == 0;
    if (isNew) {
        probedSites.push_back(launch.site);
    } else if (launches < nextProbe) {
        return false;
    }
    nextProbe = launches + launchesBetweenProbes(launches);
    return true;
}

Guards::Reading Guards::beginReading(const GuardPtr &guard) {
    const std::lock_guard lock(mutex_);
    if (!guard || guard->isRetired) {
        return {nullptr, {this, nullptr}};
    }
    ++guard->readers;
    return {guard.get(), {this, guard}};
}

void Guards::EndReading::operator()(Guard *) const {
    const std::lock_guard lock(guards->mutex_);
    --guard->readers;
    guards->readingEnded_.notify_all();
}

Guards::GuardPtr Guards::find(const Block &block) const {
    const std::lock_guard lock(mutex_);
    const auto found = guards_.find(&block);
    return found == guards_.end() || found->second->isOver ? nullptr : found->second;
}

std::shared_ptr<Guards::Resources> Guards::resourcesOf(Context &context) {
    const std::lock_guard making(making_);
    if (const std::lock_guard lock(mutex_); resources_.contains(&context)) {
        return resources_.at(&context);
    }
    const TeardownLatch::Hold hold = context.holdUntilTeardown();
    const auto resources = std::make_shared<Resources>(context);
    const std::lock_guard lock(mutex_);
    return resources_[&context] = resources;
}

// A block that was allocated in a capture is not watched. When the graph runs, the bytes of its
// guard may serve another block, which the graph frees earlier.
void Guards::add(const BlockPtr &block) {
    if (block->guardBytes == 0 || block->isCaptured) {
        return;
    }
    if (block->kind == Kind::pinned) {
        std::ranges::copy(pattern, guardOf(*block));
    } else if (!block->isPooled) {
        const std::shared_ptr<Resources> resources = resourcesOf(*block->context);
        const auto relaxed = block->context->relaxCaptureMode();
        resources->write(*block, resources->stream());
        resources->stream().synchronize();
    }
    const std::lock_guard lock(mutex_);
    guards_[block.get()] = std::make_shared<Guard>(Guard{block});
}

void Guards::prepare(const Block &block, const Stream &stream) {
    const GuardPtr guard =
        block.isPooled && block.context == &stream.context() ? find(block) : nullptr;
    if (const std::lock_guard lock(mutex_); !guard || guard->hasPatternIn(stream)) {
        return;
    }
    // A kernel in another stream may have overrun already. Writing the pattern would hide that, so
    // finished probes are examined first.
    collect();
    resourcesOf(stream.context())->write(block, stream);
    const std::lock_guard lock(mutex_);
    keepRecent(guard->streamsWithPattern, stream.identity(), mostRemembered);
}

void Guards::noteLaunch(const Launch &launch, const Arguments &given, const Stream &stream) {
    std::vector<GuardPtr> due;
    {
        const std::lock_guard lock(mutex_);
        if (std::ranges::count(latest_, launch) == 0) {
            keepRecent(latest_, launch, mostSuspects);
        }
        for (const BlockPtr &block : given.all) {
            const auto found = guards_.find(block.get());
            const bool isCertain = std::ranges::count(given.certain, block) > 0;
            if (found != guards_.end() && found->second->noteLaunch(launch, stream, isCertain)) {
                due.push_back(found->second);
            }
        }
    }
    probe(due, stream);
}

void Guards::probe(std::span<const GuardPtr> guards, const Stream &stream) {
    if (guards.empty()) {
        return;
    }
    collect();
    std::list<Probe> begun;
    // If this function fails, it waits for the stream, since a slot must not be reused while a copy
    // may still arrive in it.
    ScopeExit await([&] { attempt([&] { stream.synchronizeBesideCaptures(); }); });
    for (const GuardPtr &guard : guards) {
        // An argument that the kernel does not use may be memory that another thread is freeing.
        const Reading reading = beginReading(guard);
        if (!reading || !guard->block->exists(allocations_)) {
            continue;
        }
        std::unique_lock lock(mutex_);
        if (probes_.size() + begun.size() >= mostProbes) {
            break;
        }
        Probe &probe =
            begun.emplace_back(Probe{guard, nullptr, guard->launches, stream.identity(), {}});
        lock.unlock();
        if (guard->block->kind != Kind::pinned) {
            probe.copy = resourcesOf(stream.context())->read(*guard->block, stream);
            if (!probe.copy) {
                begun.pop_back();
            }
        }
    }
    const auto end = begun.empty() ? nullptr : std::make_shared<Fence>(stream);
    await.dismiss();
    for (Probe &probe : begun) {
        probe.end = end;
    }
    const std::lock_guard lock(mutex_);
    probes_.splice(probes_.end(), begun);
}

// If a probe has not ended, neither have the later ones in its stream, so those are not queried.
void Guards::collect() {
    const std::lock_guard lock(mutex_);
    std::vector<std::uintptr_t> busy;
    probes_.remove_if([&](const Probe &probe) {
        const std::uintptr_t key = probe.stream ^ wordOf(&probe.end->context());
        if (std::ranges::count(busy, key) > 0) {
            return false;
        }
        if (!probe.end->isPassed()) {
            busy.push_back(key);
            return false;
        }
        examine(probe);
        return true;
    });
}

void Guards::examine(const Probe &probe) {
    Guard &guard = *probe.guard;
    Bytes inPlace = pattern;
    if (guard.isOver ||
        (!probe.copy && !copyIfReadable(inPlace.data(), guardOf(*guard.block), bytes))) {
        return;
    }
    const std::uint64_t launches = probe.copy ? probe.launches : guard.launches;
    if (isIntact(guard, probe.copy ? probe.copy.get() : inPlace.data(), launches)) {
        std::erase_if(guard.suspects, [&](const Suspect &each) {
            return each.stream == probe.stream && each.last <= probe.launches;
        });
    }
}

bool Guards::isIntact(Guard &guard, const std::byte *seen, std::uint64_t launches) {
    const auto first = std::ranges::mismatch(pattern, std::span(seen, bytes)).in1 - pattern.begin();
    if (first == bytes) {
        return true;
    }
    std::size_t last = bytes - 1;
    while (seen[last] == pattern[last]) {
        --last;
    }
    guard.isOver = true;
    const Block &block = *guard.block;
    Report report("overrun", concat("bytes ", block.size + first, " to ", block.size + last,
                                    " of an allocation of ", block.size, " bytes were written"));
    block.nameIn(report);
    std::size_t named = 0;
    for (const Suspect &each : std::views::reverse(guard.suspects)) {
        if (each.first <= launches && named++ < mostSuspects) {
            name(report, each.launch, " on it");
        }
    }
    for (auto each = latest_.rbegin(); named == 0 && each != latest_.rend(); ++each) {
        name(report, *each, " lately");
    }
    report.advise(named > 0
                      ? "Check the bounds of its indices."
                      : "The writer may also be the CPU, or a kernel that gpuabi did not launch.");
    reports_.add(report);
    return false;
}

void Guards::checkNow(const GuardPtr &guard) {
    const Block &block = *guard->block;
    std::shared_ptr<std::byte> copy;
    if (block.kind != Kind::pinned) {
        const std::shared_ptr<Resources> resources = resourcesOf(*block.context);
        const auto relaxed = block.context->relaxCaptureMode();
        if (copy = resources->read(block, resources->stream()); !copy) {
            return;
        }
        resources->stream().synchronize();
    }
    const std::lock_guard lock(mutex_);
    examine({guard, copy, guard->launches, 0, nullptr});
}

void Guards::checkAfterUsers(const Block &block) {
    const GuardPtr guard = find(block);
    if (const std::lock_guard lock(mutex_);
        !guard || (block.isPooled && guard->streamsWithPattern.empty())) {
        return;
    }
    if (const Reading reading = beginReading(guard); reading && block.exists(allocations_)) {
        deallocator_.awaitEveryUser(*allocations_.find(block.address()).allocation);
        collect();
        checkNow(guard);
    }
}

void Guards::checkInStream(const Block &block, const Stream &stream) {
    const GuardPtr guard = find(block);
    if (const std::lock_guard lock(mutex_); !guard || !guard->hasPatternIn(stream)) {
        return;
    }
    if (block.kind == Kind::device && block.context == &stream.context()) {
        probe({&guard, 1}, stream);
    }
}

// A probe that is still queued would read the bytes of the block's next owner, so it is ignored.
void Guards::abandon(const Block &block) {
    collect();
    if (const GuardPtr guard = find(block)) {
        const std::lock_guard lock(mutex_);
        guard->isOver = true;
    }
}

void Guards::retire(const Block &block) {
    std::unique_lock lock(mutex_);
    if (const auto found = guards_.find(&block); found != guards_.end()) {
        const GuardPtr guard = found->second;
        guard->isRetired = true;
        readingEnded_.wait(lock, [&] { return guard->readers == 0; });
    }
}

void Guards::remove(const Block &block) {
    const std::lock_guard lock(mutex_);
    guards_.erase(&block);
}

void Guards::forget(Context &context) {
    std::vector<GuardPtr> ending;
    attempt([&] {
        collect();
        {
            const std::lock_guard lock(mutex_);
            for (const auto &[block, guard] : guards_) {
                if (block->context == &context && !block->isPooled) {
                    ending.push_back(guard);
                }
            }
        }
        for (const GuardPtr &guard : ending) {
            if (guard->block->exists(allocations_)) {
                checkNow(guard);
            }
        }
    });
    // It is destroyed after the lock is released, since its destructor waits.
    decltype(resources_)::node_type resources;
    const std::lock_guard lock(mutex_);
    resources = resources_.extract(&context);
    probes_.remove_if([&](const Probe &probe) { return &probe.end->context() == &context; });
    std::erase_if(guards_, [&](const auto &entry) {
        entry.second->isOver = entry.second->isOver || entry.first->context == &context;
        return entry.first->context == &context;
    });
}

} // namespace gpuabi::check
