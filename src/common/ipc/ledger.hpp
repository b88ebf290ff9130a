#pragma once

#include "core/ticket.hpp"
#include "ipc/handle.hpp"

#include <optional>

namespace gpuabi {

// Tells other processes which of this one's shared objects still exist. The vendors do not: their
// stale handles can open whatever has the address now. It is a file with a byte for each ticket.
class Ledger {
public:
    // Starts an offer. The object gets a ticket if it has none; `ticket` is null if it can keep
    // none.
    Offer offer(Offer::Kind kind, const Device &device, Ticket *ticket);
    std::uint64_t numberOf(Ticket &ticket);

    bool isOwn(const Offer &offer);
    // Fails if the object or its process is known to be gone.
    void checkFresh(const Offer &offer);

private:
    const SharedFile &file();

    std::mutex mutex_;
    std::optional<SharedFile> file_;
    std::uint64_t issued_ = 0;
};

} // namespace gpuabi
