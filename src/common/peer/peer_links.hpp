// Knows, for each pair of contexts, whether copies may go directly or must be staged. On a pair's
// first use it enables peer access and proves the link with data. It also serves
// gpuDeviceEnablePeerAccess.
#pragma once

#include "base/mutex.hpp"
#include "base/settings.hpp"
#include "capture/captures.hpp"
#include "context/peer_lists.hpp"
#include "peer/link_proof.hpp"

namespace gpuabi {

// What joins two contexts. Every PeerLink is a constant, so a pointer to one stays valid.
struct PeerLink {
    gpuRoute_t kind;
    const char *reason;
    // These say whose streams may carry a copy that is not staged.
    bool bySource = false;
    bool byTarget = false;
};

class PeerLinks {
public:
    using SharedRef = std::shared_ptr<PeerAccessRefs::Ref>;

    PeerLinks(ContextTable &contexts, const StreamTable &streams, const Captures &captures,
              PeerAccessRefs &peerAccess, PeerLists &peerLists, PeerMode mode);

    // Sets the pair up on its first use, and takes no lock after that.
    const PeerLink &between(Context &target, Context &source) {
        const PeerLink *known = find(target, source);
        return known ? *known : setUp(target, source);
    }

    // Gives null until the pair has been set up.
    const PeerLink *find(const Context &target, const Context &source) const {
        return links_.find(keyOf(target, source));
    }

    // Gives the link if the two devices alone decide it, and null if that needs their contexts.
    const PeerLink *linkByDevice(const Device &target, const Device &source) const;

    // Says whether the link from one GPU to another fails its proof. This is for virtual and shared
    // memory, whose access no peer list gives. It leaves no context open and nothing enabled, and
    // ignores GPUABI_PEER.
    bool losesData(Device &accessor, Device &owner);

    // These are LinkProof's calls, made under this object's lock.
    OwnedMemory makeProbe(Context &owner, std::uint64_t seed);
    bool reachesProbe(Context &accessor, void *probe, std::uint64_t seed);

    // Counts the changes that may outdate a link that has been given out, or the contexts that it
    // joins.
    std::uint64_t changes() const { return changes_; }

    // Lets the accessor's kernels for this stream rely on a direct link, or gives null if they
    // cannot. The caller keeps the result until it has queued them. The link then no longer gives
    // way to the program's enables, since a graph may hold such a kernel.
    SharedRef secureForKernels(Context &accessor, Context &owner, const Stream &stream);

    // Returns false if the accessor had access for this purpose already.
    bool enable(Context &accessor, Context &owner, PeerLists::Purpose purpose = PeerLists::enable);
    // Returns false if access was not enabled. If copy kernels have used it and have no access of
    // their own, this waits for the accessor's work.
    bool disable(Context &accessor, Context &owner);

private:
    using Pair = std::pair<const Context *, const Context *>; // Accessor, owner.

    struct Access {
        std::optional<bool> carriesData;
        PeerAccessRefs::Ref refForCopies;
        SharedRef refForKernels;
        // Otherwise refForKernels ends when the program disables the pair.
        bool outlastsDisable = false;
    };

    static std::uintptr_t keyOf(const Context &target, const Context &source) {
        return std::uintptr_t{target.slot} << 32 | source.slot;
    }

    const PeerLink &setUp(Context &target, Context &source);
    const PeerLink &connect(Context &target, Context &source);
    bool mayUse(const Context &accessor, const Context &owner) const;
    bool prove(Context &accessor, Context &owner);
    PeerAccessRefs::Ref claimForProgram(Context &accessor, Context &owner);
    bool yieldLinkOf(const Device &device);
    void endForKernels(Context &accessor, Context &owner, SharedRef ending);
    void forgetLinks(const Context &first, const Context &second);
    void forget(const Context &context);

    ContextTable &contexts_;
    const StreamTable &streams_;
    const Captures &captures_;
    PeerAccessRefs &peerAccess_;
    PeerLists &peerLists_;
    const PeerMode mode_;

    // This is held across a proof, which waits only for our own streams. Copies between known pairs
    // go on meanwhile.
    Mutex<LockRank::peerLinks> settingUp_;
    WordMap<const PeerLink> links_;
    std::atomic<std::uint64_t> changes_{0};
    std::map<Pair, Access> accesses_; // Has both orders of each pair that has a link.
    std::map<std::pair<const Device *, const Device *>, bool> lossyLinks_;
    LinkProof proof_;
};

} // namespace gpuabi
