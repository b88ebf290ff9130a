// Receives the program's calls as an Observer, and passes each on to the checks that it concerns.

#include "check/checker.hpp"

#include "base/log.hpp"
#include "base/mutex.hpp"
#include "check/guards.hpp"
#include "check/host_access.hpp"
#include "check/pageable_arguments.hpp"
#include "check/pointers.hpp"
#include "check/races.hpp"
#include "check/report/exit_report.hpp"
#include "sync/barrier.hpp"

namespace gpuabi::check {
namespace {

using Kind = Allocation::Kind;
using Use = Touch::Use;

class Checker final : public Observer {
public:
    Checker(const CheckerServices &services, bool aborts)
        : services_(services), reports_(aborts),
          pointers_(reports_, heap_, services.allocations, services.resolver),
          guards_(reports_, services.allocations, services.deallocator) {
        services.contexts.onTeardown([this](Context &context) { forget(context); });
    }

    void left(const ApiCall &) noexcept override { hostAccess_.resume(); }

    Note queueing(const Work &work) noexcept override;
    void queued(const Work &work, Note note) override;
    void refused(const Work &, Note note) noexcept override;
    void naming(const void *address) noexcept override {
        attempt([&] { pointers_.checkLive(address, site()); });
    }

    void awaited(const Awaited &awaited, Note, bool over) noexcept override;
    void foundComplete(gpuEvent_t event) noexcept override {
        keepOrder([&] { races_.noteOver(event); });
    }
    void mayHaveWaited() noexcept override {
        keepOrder([&] { races_.noteAllOver(); });
    }

    std::uint32_t guardBytes() const noexcept override { return Guards::bytes; }
    std::size_t pooledGuardBytes(const Device &device) const noexcept override {
        return heap_.pooledGuardBytes(device.id);
    }
    void acquired(const Acquired &acquired) noexcept override;
    void imported(const void *address) noexcept override {
        attempt([&] {
            const PointerInfo info = services_.resolver.resolve(address);
            heap_.forgetFreed(wordOf(info.base), info.size);
        });
    }
    void reserved(const void *address, std::size_t bytes) noexcept override {
        heap_.forgetFreed(wordOf(address), bytes);
    }
    Note releasing(const FreeRequest &request) noexcept override;
    void released(const FreeRequest &request, Note note, bool succeeded) noexcept override;

    void eventRecorded(const Stream &stream, gpuEvent_t event) noexcept override {
        keepOrder([&] {
            const auto made = services_.events.ownerOf(event);
            races_.record(destinationOf(stream), event, !made || made->isShared());
        });
    }
    void graphWillRecord(gpuEvent_t event) noexcept override {
        keepOrder([&] { races_.stopFollowing(event); });
    }
    void streamWaits(const Stream &stream, gpuEvent_t event) noexcept override {
        keepOrder([&] { races_.wait(destinationOf(stream), event); });
    }
    void streamCreated(const Stream &stream, unsigned flags) noexcept override;
    void captureBegan(const Stream &stream) noexcept override {
        keepOrder([&] { races_.beginCapture(destinationOf(stream)); });
    }
    void captureEnded(const Stream &stream, gpuGraph_t graph) noexcept override {
        keepOrder([&] { races_.endCapture(streamOf(stream), graph); });
    }
    void graphInstantiated(gpuGraph_t graph, gpuGraphExec_t instance) noexcept override {
        keepOrder([&] { races_.instantiate(graph, instance); });
    }

    void instanceDefined(gpuGraphExec_t instance, const Context *context,
                         const ForEachWork &forEachWork) noexcept override;
    void captureChanged(gpuGraph_t graph) noexcept override { races_.forgetGraph(graph); }

    void destroyingStream(gpuStream_t stream) noexcept override;
    void destroyingEvent(gpuEvent_t event) noexcept override { races_.forgetEvent(event); }
    void destroyingGraph(gpuGraph_t graph) noexcept override { races_.forgetGraph(graph); }
    void destroyingInstance(gpuGraphExec_t instance) noexcept override {
        races_.forgetGraph(instance);
    }

    void exiting() noexcept override;
    void freedAtExit(const void *address) noexcept override {
        attempt([&] { heap_.free(wordOf(address), nullptr); });
    }
    void contextEndedAtExit() noexcept override { knowsLeaks_ = false; }

private:
    // What is known of work while it is being queued.
    struct Pending {
        const Site &site;
        Destination where;
        Transfers transfers = {};
        Arguments arguments = {};
        std::optional<Stamp> hostCall = {};
    };

    struct Freeing {
        const Site &site;
        BlockPtr block; // It is null unless the address was the start of a live block.
    };

    const Site &site() { return sites_.of(ApiCall::current()->name, ApiCall::current()->caller()); }
    StreamId streamOf(const Stream &stream) const;
    Destination destinationOf(const Stream &stream) const;

    // Runs an action that tells Races about the program's order. If it fails, we could report races
    // that are not there, so the search for races ends.
    template <class Action>
    void keepOrder(const Action &action) noexcept {
        if (!attempt(action)) {
            giveUpOnRaces();
        }
    }
    void giveUpOnRaces() noexcept;

    void prepare(const Work &work, Pending &pending);
    void addTransfers(const Work &work, const Pending &pending);
    void addLaunch(const Work &work, const Pending &pending);
    void addGraphLaunch(const Work &work, const Pending &pending);
    void tellReturn(const Stream &stream, Stamp hostCall);
    void checkGuard(const Block &block, const FreeRequest &request);
    void addFree(const FreeRequest &request, const Freeing &freeing);
    void forget(Context &context);

    const CheckerServices services_;
    Sites sites_;
    Reports reports_;
    Heap heap_;
    Pointers pointers_;
    PageableArguments pageableArguments_{reports_, services_.allocations, services_.resolver};
    Overlaps overlaps_{reports_};
    Races races_{reports_, heap_};
    Guards guards_;
    HostAccess hostAccess_{reports_, sites_, heap_};
    std::atomic<bool> knowsLeaks_{true};

    mutable Mutex<LockRank::innermost> mutex_;
    std::map<gpuStream_t, const Context *> nonBlockingStreams_;
};

StreamId Checker::streamOf(const Stream &stream) const {
    const auto &[context, handle, isOurs] = stream.ref();
    StreamId id{context, stream.identity(), StreamId::Kind::blocking, context->device->id, handle};
    if (handle == nullptr) {
        id.kind = StreamId::Kind::null;
    } else if (!isOurs && handle != gpuStreamPerThread) {
        id.kind = StreamId::Kind::borrowed;
    } else if (const std::lock_guard lock(mutex_); nonBlockingStreams_.contains(handle)) {
        id.kind = StreamId::Kind::nonBlocking;
    }
    return id;
}

Destination Checker::destinationOf(const Stream &stream) const {
    Destination where{streamOf(stream), {}};
    if (where.stream.kind != StreamId::Kind::null && stream.isCapturing()) {
        where.capture = {stream.context().driver, stream.capture().id};
    }
    return where;
}

void Checker::giveUpOnRaces() noexcept {
    if (races_.stop()) {
        attempt([] {
            log::writeLine("check: a device has failed or memory is short, so races are no longer "
                           "looked for");
        });
    }
}

void Checker::streamCreated(const Stream &stream, unsigned flags) noexcept {
    keepOrder([&] {
        races_.noteNew(streamOf(stream));
        const std::lock_guard lock(mutex_);
        nonBlockingStreams_.erase(stream.ref().native);
        if ((flags & gpuStreamNonBlocking) != 0) {
            nonBlockingStreams_.emplace(stream.ref().native, &stream.context());
        }
    });
}

void Checker::destroyingStream(gpuStream_t stream) noexcept {
    races_.forgetCaptureIn(stream);
    const std::lock_guard lock(mutex_);
    nonBlockingStreams_.erase(stream);
}

// Bad pointers are reported before the work is queued, since the call may crash on them.
Observer::Note Checker::queueing(const Work &work) noexcept {
    std::unique_ptr<Pending> pending;
    const bool isKnown = attempt([&] {
        pending = std::make_unique<Pending>(Pending{site(), destinationOf(work.stream)});
        prepare(work, *pending);
    });
    return isKnown ? pending.release() : nullptr;
}

void Checker::prepare(const Work &work, Pending &pending) {
    switch (work.kind) {
    case Work::Kind::copy:
    case Work::Kind::fill:
        pending.transfers = pointers_.transfersOf(work, pending.site);
        break;
    case Work::Kind::launch:
        pending.arguments = pointers_.argumentsOf(work, pending.site);
        attempt([&] { pageableArguments_.check(work, pending.site); });
        for (const BlockPtr &block : pending.arguments.certain) {
            if (!pending.where.capture) {
                attempt([&] { guards_.prepare(*block, work.stream); });
            }
        }
        break;
    case Work::Kind::graphLaunch:
        for (const auto &[base, captured, isGivenToKernel] : races_.memoryOf(work.graph)) {
            pointers_.checkLive(base, pending.site, *captured);
            if (BlockPtr block = isGivenToKernel ? heap_.liveAround(base) : nullptr) {
                pending.arguments.all.push_back(std::move(block));
            }
        }
        pending.arguments.certain = pending.arguments.all;
        break;
    case Work::Kind::hostCall:
        if (const auto call = races_.addHostCall(pending.where)) {
            pending.hostCall = call->stamp;
            work.stream.notify(
                [this, call](gpuError_t) { keepOrder([&] { races_.noteStart(*call); }); });
        }
        break;
    case Work::Kind::prefetch:
    case Work::Kind::nativeCall:
        break;
    }
}

void Checker::queued(const Work &work, Note note) {
    const std::unique_ptr<Pending> pending(static_cast<Pending *>(note));
    if (!pending) {
        return giveUpOnRaces();
    }
    keepOrder([&] {
        switch (work.kind) {
        case Work::Kind::copy:
        case Work::Kind::fill:
        case Work::Kind::prefetch:
            return addTransfers(work, *pending);
        case Work::Kind::launch:
        case Work::Kind::nativeCall:
            return addLaunch(work, *pending);
        case Work::Kind::graphLaunch:
            return addGraphLaunch(work, *pending);
        case Work::Kind::hostCall:
            return pending->hostCall ? tellReturn(work.stream, *pending->hostCall) : void();
        }
    });
    if (!pending->where.capture) {
        attempt([&] { hostAccess_.letEnd(work); });
    }
}

void Checker::refused(const Work &, Note note) noexcept {
    const std::unique_ptr<Pending> pending(static_cast<Pending *>(note));
    if (pending && pending->hostCall) {
        keepOrder([&] { races_.noteReturn(*pending->hostCall); });
    }
}

void Checker::addTransfers(const Work &work, const Pending &pending) {
    const Transfers &transfers = pending.transfers;
    overlaps_.check(pending.site, transfers.sides);
    const StreamId &own = pending.where.stream;
    const auto follow = [&](const Stream &theirs) { races_.follow(own, streamOf(theirs)); };
    const auto precede = [&](const Stream &theirs) { races_.follow(streamOf(theirs), own); };
    std::span<Context *const> owners;
    if (own.kind == StreamId::Kind::null) {
        owners = transfers.owners;
    }
    forEachOtherNullStream(work.alsoFollows, work.stream, follow);
    forEachOtherNullStream(owners, work.stream, follow);
    races_.add(pending.where, pending.site, transfers.touches);
    forEachOtherNullStream(owners, work.stream, precede);
    if (transfers.endsInCall && !pending.where.capture) {
        races_.noteOver(pending.where.stream);
    }
}

void Checker::addLaunch(const Work &work, const Pending &pending) {
    std::vector<Touch> touches;
    touches.reserve(pending.arguments.certain.size());
    for (const BlockPtr &block : pending.arguments.certain) {
        touches.push_back(touchOf(*block, Use::isGiven));
    }
    races_.add(pending.where, pending.site, touches);
    if (work.kind == Work::Kind::nativeCall && !pending.site.call.starts_with("gpuLaunchKernel")) {
        mayHaveWaited();
    } else if (!pending.where.capture) {
        attempt([&] {
            guards_.noteLaunch({&pending.site, std::string(work.kernel)}, pending.arguments,
                               work.stream);
        });
    }
}

// Work of any other kind may wait for anything, so Races is then told nothing of the instance.
void Checker::instanceDefined(gpuGraphExec_t instance, const Context *context,
                              const ForEachWork &forEachWork) noexcept {
    races_.forgetGraph(instance);
    attempt([&] {
        const Site &defining = site();
        std::vector<Touch> touches;
        bool isKnown = true;
        forEachWork([&](const Work &work) {
            if (work.kind == Work::Kind::launch) {
                for (const BlockPtr &block : pointers_.argumentsOf(work, defining).certain) {
                    touches.push_back(touchOf(*block, Use::isGiven));
                }
            } else if (work.kind == Work::Kind::copy || work.kind == Work::Kind::fill) {
                std::ranges::copy(pointers_.transfersOf(work, defining).touches,
                                  std::back_inserter(touches));
            } else {
                isKnown = false;
            }
        });
        if (isKnown) {
            races_.define(instance, context, defining, touches);
        }
    });
}

void Checker::addGraphLaunch(const Work &work, const Pending &pending) {
    if (const auto end = races_.launch(pending.where.stream, pending.site, work.graph)) {
        tellReturn(work.stream, *end);
    }
    attempt(
        [&] { guards_.noteLaunch({&pending.site, "a graph"}, pending.arguments, work.stream); });
}

void Checker::tellReturn(const Stream &stream, Stamp hostCall) {
    stream.notify(
        [this, hostCall](gpuError_t) { keepOrder([&] { races_.noteReturn(hostCall); }); });
}

void Checker::awaited(const Awaited &awaited, Note, bool over) noexcept {
    if (!over) {
        return;
    }
    keepOrder([&] {
        switch (awaited.kind) {
        case Awaited::Kind::stream:
            return races_.noteOver(streamOf(awaited.stream));
        case Awaited::Kind::event:
            return races_.noteOver(awaited.event);
        case Awaited::Kind::context:
            return races_.noteOver(awaited.stream.context());
        }
    });
    attempt([&] { guards_.collect(); });
    hostAccess_.noteWait();
}

void Checker::acquired(const Acquired &acquired) noexcept {
    attempt([&] {
        if (acquired.kind == Kind::registered) {
            return heap_.forgetFreed(wordOf(acquired.address), acquired.bytes);
        }
        const PointerInfo info = services_.resolver.resolve(acquired.address, acquired.context);
        if (info.allocation == nullptr) {
            return; // Another thread has ended its context.
        }
        const Allocation &allocation = *info.allocation;
        const auto where =
            acquired.stream ? std::optional(destinationOf(*acquired.stream)) : std::nullopt;
        const auto block = std::make_shared<const Block>(
            Block{.base = wordOf(acquired.address),
                  .size = acquired.bytes,
                  .identity = info.identity(),
                  .kind = acquired.kind,
                  .isPooled = allocation.subAllocations != nullptr,
                  .isCaptured = where && where->capture,
                  .guardBytes = acquired.pooledGuardBytes + allocation.shape.guardBytes,
                  .context = acquired.context,
                  .device = acquired.context->device->id,
                  .site = &site()});
        heap_.add(block);
        // Pinned memory may be used by any stream at once, so only device memory is ordered.
        if (where && block->kind == Kind::device) {
            races_.allocate(*where, *block->site, touchOf(*block, Use::allocates));
        }
        guards_.add(block);
    });
}

// The block is marked as freed before the real free, since another thread may be given its address
// right after that.
Observer::Note Checker::releasing(const FreeRequest &request) noexcept {
    std::unique_ptr<Freeing> freeing;
    attempt([&] {
        freeing = std::make_unique<Freeing>(Freeing{site(), nullptr});
        freeing->block = heap_.free(wordOf(request.address), &freeing->site);
        if (freeing->block) {
            attempt([&] { checkGuard(*freeing->block, request); });
            guards_.retire(*freeing->block);
        } else if (const auto freed = heap_.freedAround(wordOf(request.address))) {
            guards_.retire(*freed->block); // Another thread may be freeing it too.
        }
    });
    return freeing.release();
}

void Checker::checkGuard(const Block &block, const FreeRequest &request) {
    if (request.stream) {
        if (!request.stream->isCapturing()) {
            guards_.checkInStream(block, *request.stream);
        }
        return;
    }
    if (request.timing == FreeRequest::Timing::afterUsers) {
        attempt([&] { guards_.checkAfterUsers(block); });
    }
    guards_.abandon(block);
}

void Checker::released(const FreeRequest &request, Note note, bool succeeded) noexcept {
    const std::unique_ptr<Freeing> freeing(static_cast<Freeing *>(note));
    if (succeeded) {
        return freeing ? keepOrder([&] { addFree(request, *freeing); }) : giveUpOnRaces();
    }
    attempt([&] {
        if (freeing && freeing->block && freeing->block->exists(services_.allocations)) {
            heap_.add(freeing->block);
            guards_.add(freeing->block);
        } else if (freeing && freeing->block) {
            guards_.remove(*freeing->block);
            heap_.forgetFreed(freeing->block->base, freeing->block->size);
        } else if (freeing) {
            pointers_.checkFree(request.address, freeing->site);
        }
    });
}

void Checker::addFree(const FreeRequest &request, const Freeing &freeing) {
    const Block *block = freeing.block.get();
    if (block == nullptr) {
        return request.timing == FreeRequest::Timing::afterUsers ? mayHaveWaited() : void();
    }
    guards_.remove(*block);
    const Touch whole = touchOf(*block, Use::frees);
    if (request.stream) {
        return races_.freeIn(destinationOf(*request.stream), freeing.site, whole);
    }
    if (request.timing == FreeRequest::Timing::atOnce) {
        return races_.freeAtOnce(freeing.site, whole);
    }
    races_.freeAfterUsers(whole.memory);
    // The free has waited for every context whose kernels can reach the memory.
    services_.contexts.forEachOpen([&](const Context &other) {
        if (block->kind != Kind::device || other.device->id == block->device ||
            services_.peerLists.containsForAny(*block->context, other)) {
            races_.noteOver(other);
        }
    });
}

void Checker::forget(Context &context) {
    guards_.forget(context);
    keepOrder([&] { races_.forget(context); });
    {
        const std::lock_guard lock(mutex_);
        std::erase_if(nonBlockingStreams_,
                      [&](const auto &entry) { return entry.second == &context; });
    }
    const Site *ender = nullptr;
    attempt([&] { ender = ApiCall::current() == nullptr || context.isLost() ? nullptr : &site(); });
    heap_.freeAllIn(context, ender);
}

// This is the last moment at which the vendors can say what other libraries have freed. Leaks are
// reported much later, since exit handlers and static destructors may still free memory.
void Checker::exiting() noexcept {
    attempt([&] { guards_.collect(); });
    attempt([&] {
        for (const BlockPtr &block : heap_.live()) {
            if (block->isCaptured || !block->exists(services_.allocations)) {
                heap_.free(block->base, nullptr);
            }
        }
        setExitReport([this](int status) {
            // A program that fails has no reason to tidy up.
            if (status == 0 && knowsLeaks_) {
                for (const Report &leak : leaksOf(heap_.live())) {
                    reports_.add(leak);
                }
            }
            reports_.sumUp();
        });
    });
}

} // namespace
} // namespace gpuabi::check

std::unique_ptr<gpuabi::Observer> gpuabi::makeChecker(const CheckerServices &services,
                                                      bool aborts) {
    return std::make_unique<check::Checker>(services, aborts);
}
