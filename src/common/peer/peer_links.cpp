#include "peer/peer_links.hpp"

#include "base/log.hpp"
#include "base/polling.hpp"
#include "base/scope_exit.hpp"
#include "sync/barrier.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

constexpr PeerLink local{gpuRouteLocal, "one device", true, true};
constexpr PeerLink oneGpu{gpuRouteDirect, "two parts of one split GPU, proven with data", true,
                          true};
constexpr PeerLink bothWays{gpuRouteDirect, "peer link, proven with data", true, true};
constexpr PeerLink bySource{gpuRouteDirect, "peer access from the source only, proven with data",
                            true, false};
constexpr PeerLink byTarget{gpuRouteDirect, "peer access from the target only, proven with data",
                            false, true};

constexpr PeerLink askedFor{gpuRouteStaged, "GPUABI_PEER=staged"};
constexpr PeerLink otherBackend{gpuRouteStaged, "the devices belong to different back ends"};
constexpr PeerLink noLink{gpuRouteStaged, "the devices have no peer link"};
constexpr PeerLink oneWay{gpuRouteStaged,
                          "the link is one-way, and the vendor's copies need both ways"};
constexpr PeerLink notEnabled{gpuRouteStaged,
                              "GPUABI_PEER=manual, and the program has not enabled the pair"};
constexpr PeerLink tooManyPeers{gpuRouteStaged, "the hardware's limit on peers is reached"};
constexpr PeerLink enableRefused{gpuRouteStaged, "the vendor refused to enable peer access"};
constexpr PeerLink proofFailed{
    gpuRouteStaged, "the link failed its proof: data sent over it arrived wrong (check the "
                    "IOMMU and PCIe ACS settings)"};
// This is the only one that is not remembered.
constexpr PeerLink setUpFailed{gpuRouteStaged,
                               "enabling or proving the link failed; it will be tried again"};

const PeerLink &directLink(const Device &target, const Device &source, bool targetMay,
                           bool sourceMay) {
    if (targetMay && sourceMay) {
        return target.isSameGpu(source) ? oneGpu : bothWays;
    }
    return sourceMay ? bySource : byTarget;
}

// The caller holds the lock. A context's teardown takes that lock only once, so whatever was added
// for the context after that would pass for its successor's.
void requireLive(std::initializer_list<Context *> contexts) {
    for (Context *context : contexts) {
        context->holdUntilTeardown();
    }
}

// A device's primary context, which closes again afterwards unless the program uses it.
struct Retained {
    Retained(ContextTable &contexts, Device &device)
        : contexts(contexts), device(device), context(contexts.retainPrimary(device)) {}
    Retained(const Retained &) = delete;
    Retained &operator=(const Retained &) = delete;
    ~Retained() {
        attempt([this] { contexts.releasePrimary(device); });
    }

    ContextTable &contexts;
    Device &device;
    Context &context;
};

} // namespace

PeerLinks::PeerLinks(ContextTable &contexts, const StreamTable &streams, const Captures &captures,
                     PeerAccessRefs &peerAccess, PeerLists &peerLists, PeerMode mode)
    : contexts_(contexts), streams_(streams), captures_(captures), peerAccess_(peerAccess),
      peerLists_(peerLists), mode_(mode) {
    contexts.onTeardown([this](Context &context) { forget(context); });
}

const PeerLink *PeerLinks::linkByDevice(const Device &target, const Device &source) const {
    if (&target == &source) {
        return &local;
    }
    if (&target.driver != &source.driver) {
        return &otherBackend;
    }
    if (mode_ == PeerMode::staged) {
        return &askedFor;
    }
    const bool forward = source.hasLinkTo(target);
    const bool backward = target.hasLinkTo(source);
    if (!forward && !backward) {
        return &noLink;
    }
    return forward != backward && target.driver.traits.readsNeedLinkBack ? &oneWay : nullptr;
}

const PeerLink &PeerLinks::setUp(Context &target, Context &source) {
    const std::lock_guard lock(settingUp_);
    if (const PeerLink *known = find(target, source)) {
        return *known;
    }
    requireLive({&target, &source});
    accesses_.try_emplace({&target, &source});
    accesses_.try_emplace({&source, &target});
    const PeerLink *link = linkByDevice(*target.device, *source.device);
    try {
        link = link ? link : &connect(target, source);
    } catch (const Error &error) {
        if (isFatal(error.code())) {
            throw;
        }
        log::write(log::peer | log::fallback, error.what());
        link = &setUpFailed;
    }
    const bool fallsBack = link->kind == gpuRouteStaged && link != &askedFor;
    log::write(log::peer | (fallsBack ? log::fallback : 0U), "device ", source.device->id, " to ",
               target.device->id, ": ",
               link->kind == gpuRouteStaged ? "staged: " : "direct: ", link->reason);
    if (link != &setUpFailed) {
        links_.insert(keyOf(target, source), link);
    } else {
        ++changes_;
    }
    return *link;
}

// References that are not kept end on return, which undoes what was enabled for a failed link.
const PeerLink &PeerLinks::connect(Context &target, Context &source) {
    struct Direction {
        Context &accessor;
        Context &owner;
        std::optional<PeerAccessRefs::Ref> claim = {};
    };
    std::array<Direction, 2> directions{{{target, source}, {source, target}}};
    const PeerLink *refusal = &notEnabled;
    for (auto &[accessor, owner, claim] : directions) {
        try {
            if (mayUse(accessor, owner)) {
                claim = peerAccess_.claim(accessor, owner, PeerAccessRefs::Use::copies);
            }
        } catch (const Error &error) {
            if (error.code() != gpuErrorTooManyPeers &&
                error.code() != gpuErrorPeerAccessUnsupported) {
                throw;
            }
            refusal = error.code() == gpuErrorTooManyPeers ? &tooManyPeers : &enableRefused;
        }
    }
    if (!directions[0].claim && !directions[1].claim) {
        return *refusal;
    }
    // Both are enabled before either is proven, since the vendor may carry a copy either way.
    for (const auto &[accessor, owner, claim] : directions) {
        if (claim && !prove(accessor, owner)) {
            return proofFailed;
        }
    }
    for (auto &[accessor, owner, claim] : directions) {
        if (claim && mode_ == PeerMode::automatic) {
            accesses_[{&accessor, &owner}].refForCopies = std::move(*claim);
        }
    }
    return directLink(*target.device, *source.device, directions[0].claim.has_value(),
                      directions[1].claim.has_value());
}

bool PeerLinks::mayUse(const Context &accessor, const Context &owner) const {
    return mode_ == PeerMode::manual ? peerLists_.contains(owner, accessor)
                                     : accessor.device->hasLinkTo(*owner.device);
}

bool PeerLinks::prove(Context &accessor, Context &owner) {
    std::optional<bool> &carriesData = accesses_[{&accessor, &owner}].carriesData;
    if (!carriesData) {
        carriesData = proof_.carriesData(accessor, owner);
    }
    return *carriesData;
}

bool PeerLinks::losesData(Device &accessor, Device &owner) {
    if (accessor.isSameGpu(owner)) {
        return false;
    }
    if (const std::lock_guard lock(settingUp_); lossyLinks_.contains({&accessor, &owner})) {
        return lossyLinks_.at({&accessor, &owner});
    }
    try {
        const Retained from(contexts_, accessor);
        const Retained to(contexts_, owner);
        const std::lock_guard lock(settingUp_);
        requireLive({&from.context, &to.context});
        PeerAccessRefs::Ref claim =
            peerAccess_.claim(from.context, to.context, PeerAccessRefs::Use::copies);
        const bool lossy = !prove(from.context, to.context);
        // The destructor would hide a refusal to disable the pair.
        PeerAccessRefs::giveUp(claim);
        return lossyLinks_[{&accessor, &owner}] = lossy;
    } catch (const Error &error) {
        // There is no context or no peer slot to be had for a proof.
        if (error.code() != gpuErrorDevicesUnavailable && error.code() != gpuErrorTooManyPeers &&
            error.code() != gpuErrorPeerAccessUnsupported) {
            throw;
        }
        return false;
    }
}

OwnedMemory PeerLinks::makeProbe(Context &owner, std::uint64_t seed) {
    const std::lock_guard lock(settingUp_);
    requireLive({&owner});
    return proof_.makeProbe(owner, seed);
}

bool PeerLinks::reachesProbe(Context &accessor, void *probe, std::uint64_t seed) {
    const std::lock_guard lock(settingUp_);
    requireLive({&accessor});
    return proof_.reachesProbe(accessor, probe, seed);
}

PeerLinks::SharedRef PeerLinks::secureForKernels(Context &accessor, Context &owner,
                                                 const Stream &stream) {
    // Nothing tells us when the last graph that has such a kernel is gone.
    const bool outlastsDisable = mode_ == PeerMode::automatic || stream.isCapturing();
    const std::lock_guard lock(settingUp_);
    const auto found = accesses_.find({&accessor, &owner});
    if (found == accesses_.end() || !mayUse(accessor, owner)) {
        return nullptr;
    }
    Access &access = found->second;
    const bool isSecure = tryOrFallBack("a copy between GPUs goes without kernels", [&] {
        PeerAccessRefs::Ref claim =
            peerAccess_.claim(accessor, owner, PeerAccessRefs::Use::kernels);
        if (!access.refForKernels) {
            access.refForKernels = std::make_shared<PeerAccessRefs::Ref>(std::move(claim));
        }
        access.outlastsDisable |= outlastsDisable;
    });
    return isSecure ? access.refForKernels : nullptr;
}

bool PeerLinks::enable(Context &accessor, Context &owner, PeerLists::Purpose purpose) {
    const int from = accessor.device->id;
    const int to = owner.device->id;
    const std::lock_guard lock(settingUp_);
    requireLive({&accessor, &owner});
    if (peerLists_.contains(owner, accessor, purpose)) {
        return false;
    }
    PeerAccessRefs::Ref claim = claimForProgram(accessor, owner);
    if (!prove(accessor, owner)) {
        fail(gpuErrorPeerAccessUnsupported, "from device ", from, " to device ", to, ", ",
             proofFailed.reason, ". Copies between them still work.");
    }
    peerLists_.add(owner, accessor, purpose, std::move(claim));
    forgetLinks(accessor, owner);
    return true;
}

// Copies can be staged and kernels cannot, so the links of copies give way.
PeerAccessRefs::Ref PeerLinks::claimForProgram(Context &accessor, Context &owner) {
    for (;;) {
        try {
            return peerAccess_.claim(accessor, owner, PeerAccessRefs::Use::kernels);
        } catch (const Error &error) {
            if (error.code() != gpuErrorTooManyPeers ||
                !(yieldLinkOf(*accessor.device) || yieldLinkOf(*owner.device))) {
                throw;
            }
        }
    }
}

// Gives up one link of this GPU that only copies use, or returns false if there is none.
bool PeerLinks::yieldLinkOf(const Device &device) {
    const auto held = std::ranges::find_if(accesses_, [&](const auto &entry) {
        const auto [accessor, owner] = entry.first;
        return entry.second.refForCopies && !entry.second.refForKernels &&
               !accesses_.at({owner, accessor}).refForKernels &&
               (accessor->device->isSameGpu(device) || owner->device->isSameGpu(device));
    });
    if (held == accesses_.end()) {
        return false;
    }
    const auto [accessor, owner] = held->first;
    forgetLinks(*accessor, *owner);
    held->second.refForCopies.reset();
    accesses_.at({owner, accessor}).refForCopies.reset();
    return true;
}

bool PeerLinks::disable(Context &accessor, Context &owner) {
    std::unique_lock lock(settingUp_);
    forgetLinks(accessor, owner);
    if (!peerLists_.remove(owner, accessor)) {
        return false;
    }
    SharedRef ending;
    if (const auto access = accesses_.find({&accessor, &owner});
        access != accesses_.end() && !access->second.outlastsDisable) {
        ending = std::move(access->second.refForKernels);
    }
    lock.unlock();
    if (ending) {
        endForKernels(accessor, owner, std::move(ending));
    }
    return true;
}

// If this fails, the access stays in effect, since a kernel may still need it.
void PeerLinks::endForKernels(Context &accessor, Context &owner, SharedRef ending) {
    ScopeExit putBack([&] {
        const std::lock_guard lock(settingUp_);
        if (const auto access = accesses_.find({&accessor, &owner});
            access != accesses_.end() && !access->second.refForKernels) {
            access->second.refForKernels = std::move(ending);
        }
    });
    // Other threads may have secured the link and not yet queued their kernels.
    pollUntil([&] { return ending.use_count() == 1; });
    awaitAllStreams(streams_, captures_, accessor);
    PeerAccessRefs::giveUp(*ending);
    putBack.dismiss();
}

void PeerLinks::forgetLinks(const Context &first, const Context &second) {
    ++changes_;
    links_.erase(keyOf(first, second));
    links_.erase(keyOf(second, first));
}

void PeerLinks::forget(const Context &context) {
    LinkProof::Leftovers leftovers; // Freed after the lock is dropped, since that can wait.
    const std::lock_guard lock(settingUp_);
    ++changes_;
    std::erase_if(accesses_, [&](const auto &entry) {
        const auto [accessor, owner] = entry.first;
        const bool involved = accessor == &context || owner == &context;
        if (involved) {
            forgetLinks(*accessor, *owner);
        }
        return involved;
    });
    leftovers = proof_.forget(context);
}

} // namespace gpuabi
