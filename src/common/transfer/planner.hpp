#pragma once

#include "core/locator.hpp"
#include "order/crossings.hpp"
#include "transfer/router.hpp"
#include "transfer/staging.hpp"

namespace gpuabi {

// Every fill comes here, and every copy that cannot take the short way. The planner checks its
// ranges, then picks the CPU, one vendor call in a context that owns a side, or the staging
// pipeline.
class Planner {
public:
    Planner(const DeviceList &devices, ContextTable &contexts, const Locator &locator,
            Crossings &crossings, Router &router)
        : locator_(locator), crossings_(crossings), router_(router), staging_(devices, contexts) {}

    // The box is not empty, and the locations are those of its first bytes. Pageable memory is
    // done with on return.
    void copy(backend::Box box, const Location &target, const Location &source, const Queue &user);
    void fill(backend::Box box, const Location &target, std::uint8_t value, const Queue &user);

private:
    void copyChecked(const backend::Box &box, const Location &target, const Location &source,
                     const Queue &user);
    void copyInParts(const backend::Box &box, std::size_t room, const Queue &user);
    void copyBetweenDevices(const backend::Box &box, const Location &target, const Location &source,
                            const Queue &user);
    void copyOverBus(const backend::Box &box, Context &device, const Location &host, bool upload,
                     const Queue &user);

    const Locator &locator_;
    Crossings &crossings_;
    Router &router_;
    Staging staging_;
};

} // namespace gpuabi
