// Makes a copy of any shape out of the vendor's own copies, for when no blit kernel is used. The
// vendor's rows go upward on both sides. So short rows that are reversed, repeated or transposed
// pass through a staging buffer, where the CPU reorders them.
#pragma once

#include "copy/route.hpp"
#include "copy/shape/copy_list.hpp"
#include "sync/helper_pool.hpp"

namespace gpuabi {

// Gives a simplified copy in pitched form, if one call of a vendor's can make it.
std::optional<StridedCopy> asPitched(const StridedCopy &copy);

class DmaCopies {
public:
    DmaCopies(const StreamTable &streams, const Captures &captures, HelperPool &helpers)
        : streams_(streams), captures_(captures), helpers_(helpers) {}

    static bool needsReordering(const StridedCopy &copy, const CopyRoute &route);

    // Says whether the vendor might read an upload of one row of pinned memory before its turn.
    static bool wouldReadEarly(std::size_t bytes, const Stream &stream,
                               const StreamTable &streams) {
        return streams.isOrderedImplicitly(stream.ref()) &&
               bytes <= stream.context().driver->traits.earlyPinnedReadBytes;
    }

    // A copy between two GPUs must be one that needs no reordering.
    void copy(const StridedCopy &copy, const CopyRoute &route, const Stream &stream);

private:
    void submit(const StridedCopy &copy, const CopyRoute &route, const Stream &stream);
    void reorder(const StridedCopy &copy, const CopyRoute &route, const Stream &stream);

    const StreamTable &streams_;
    const Captures &captures_;
    HelperPool &helpers_;
};

} // namespace gpuabi
