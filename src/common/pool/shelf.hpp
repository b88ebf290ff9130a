#pragma once

#include "order/capture.hpp"
#include "order/milestone.hpp"
#include "pool/stash.hpp"

namespace gpuabi {

// Blocks that were freed in one stream. That stream may have them again at once, and others when it
// has passed the frees. Those freed in a capture stay until its graph has ended.
struct Shelf {
    static constexpr std::uint64_t everyEpoch = UINT64_MAX;

    struct Key {
        Context *context = nullptr; // Null for frees in no stream.
        std::uintptr_t stream = 0;
        std::uint64_t capture = 0;
        // A stream that we made is looked at only when its blocks are wanted. Any other may be gone
        // by then, so each free leaves a mark.
        bool watched = false;

        auto operator<=>(const Key &) const = default;
    };

    // Frees up to the epoch are before the milestone. With none, they have been passed.
    struct Mark {
        std::uint64_t epoch;
        std::shared_ptr<const Milestone> milestone;
    };

    explicit Shelf(const Key &key) : key(key) {}

    bool isEmpty() const { return blocks.isEmpty() && stash.isEmpty(); }

    // A stream that we made lives until its work has ended.
    bool hasLiveStream() const { return key.watched && (key.stream == 0 || !stream.expired()); }

    bool hasUnmarkedFrees() const {
        return hasLiveStream() && newest > (marks.empty() ? passed : marks.back().epoch);
    }

    // The epoch up to which anyone may have the blocks.
    std::uint64_t poll() {
        while (!marks.empty() &&
               (!marks.front().milestone || marks.front().milestone->isPassed())) {
            passed = std::max(passed, marks.front().epoch);
            marks.pop_front();
        }
        if (!graph.expired()) {
            return 0;
        }
        return marks.empty() && !hasLiveStream() ? everyEpoch : passed;
    }

    const Key key;
    std::weak_ptr<OwnedStream> stream;
    std::weak_ptr<Capture> graph;
    std::uint64_t newest = 0;
    std::uint64_t passed = 0;
    std::uint64_t swept = 0; // No block of this epoch or an earlier one is left.
    bool wanted = false;     // Someone who could not mark the stream asks its next free to.
    std::list<Mark> marks;
    Stash stash; // Spilt into the blocks before any search but the quickest.
    FreeList blocks;
};

} // namespace gpuabi
