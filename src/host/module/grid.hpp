// Runs one kernel launch on a host device, by sharing its blocks out among CPU threads.
#pragma once

#include "backend/modules.hpp"
#include "base/thread_pool.hpp"
#include "host/module/block_runner.hpp"
#include "host/module/loaded_module.hpp"

namespace gpuabi::host {

// It holds a copy of the arguments and keeps the module loaded, so a graph can run it many times.
class Grid {
public:
    Grid(const Kernel &kernel, const backend::Launch &launch);
    Grid(const Grid &) = delete;
    Grid &operator=(const Grid &) = delete;

    const Kernel &kernel() const { return kernel_; }
    // Its arguments are the copies.
    const backend::Launch &launch() const { return launch_; }
    std::size_t blockCount() const {
        return std::size_t{launch_.grid[0]} * launch_.grid[1] * launch_.grid[2];
    }

    GridCode code() const {
        return {&kernel_.code, module_->sites(), packed_, launch_.grid, launch_.block};
    }

    // Returns when the kernel has ended. The calling thread runs blocks too, so it never has to
    // wait for a free thread.
    host_code::Outcome run(ThreadPool &threadPool) const noexcept;

private:
    const std::shared_ptr<const LoadedModule> module_;
    const Kernel &kernel_;
    backend::Launch launch_;
    std::vector<std::byte> bytes_;
    std::vector<void *> arguments_;
    std::byte *packed_ = nullptr;
};

} // namespace gpuabi::host
