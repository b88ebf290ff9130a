// Runs blocks of a kernel on the calling thread, one after another.
#pragma once

#include "host/module/fibers.hpp"
#include "host/module/grid_state.hpp"
#include "host/module/warp.hpp"

#include <memory>
#include <optional>

namespace gpuabi::host {

struct GridCode {
    const host_code::Kernel *kernel;
    const host_code::Site *sites;
    const std::byte *arguments;
    host_code::Extent gridDim;
    host_code::Extent blockDim;
};

class BlockRunner {
public:
    BlockRunner(const GridCode &code, GridState &grid);
    BlockRunner(const BlockRunner &) = delete;
    BlockRunner &operator=(const BlockRunner &) = delete;

    // A failure goes to the grid's state. This throws only if memory is short.
    void run(std::size_t firstBlock, std::size_t count);

private:
    void allocateForWaits();
    void call(host_code::Region region, unsigned first, unsigned end);
    void resume(unsigned first, unsigned end);
    void runBlock();
    bool runWarps();
    bool passBarrier();

    const host_code::Kernel &kernel_;
    const host_code::Site *const sites_;
    GridState &grid_;
    const unsigned size_;
    host_code::Span span_{};
    host_code::Thread thread_{};
    RegionCall call_;
    std::unique_ptr<std::byte[]> memory_;
    std::optional<Fibers> fibers_;
    std::vector<Warp> warps_;
    bool holdsActiveMasks_ = true;
    std::uint32_t movedWarps_ = 0; // It has a bit for each warp that has run since it was asked.
};

} // namespace gpuabi::host
