#pragma once

#include "core/locator.hpp"
#include "order/crossings.hpp"
#include "transfer/router.hpp"
#include "transfer/scratch_route.hpp"
#include "transfer/staging.hpp"

namespace gpuabi {

// Every fill comes here, and every copy that cannot take the short way. The planner checks its
// ranges, then picks the CPU, one vendor call in a context that owns a side, or the staging
// pipeline.
class Planner {
public:
    Planner(const DeviceList &devices, ContextTable &contexts, const Locator &locator,
            const Captures &captures, Crossings &crossings, Router &router)
        : locator_(locator), captures_(captures), crossings_(crossings), router_(router),
          staging_(devices, contexts, captures), scratchRoute_(devices, contexts, captures) {}

    // The box is not empty, and the locations are those of its first bytes. Pageable memory is
    // done with on return.
    void copy(backend::Box box, const Location &target, const Location &source, const Queue &user);
    void fill(backend::Box box, const Location &target, std::uint8_t value, const Queue &user);

private:
    void checkRange(const Location &location, std::size_t span, gpuMemAccessFlags access) const;
    template <class Visit>
    void forEachPart(backend::Box box, const Queue &user, const Visit &visit) const;
    void copyPart(const backend::Box &box, const Location &target, const Location &source,
                  const Queue &user);
    void fillPart(const backend::Box &box, const Location &target, std::uint8_t value,
                  const Queue &user);
    void copyOnHost(const backend::Box &box, bool pageable, const Queue &user);
    void copyBetweenDevices(const backend::Box &box, const Location &target, const Location &source,
                            const Queue &user);
    void copyOverBus(const backend::Box &box, Context &device, const Location &host, bool upload,
                     const Queue &user);

    const Locator &locator_;
    const Captures &captures_;
    Crossings &crossings_;
    Router &router_;
    Staging staging_;
    ScratchRoute scratchRoute_;
};

} // namespace gpuabi
