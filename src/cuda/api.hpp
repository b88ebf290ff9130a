// The entry points of NVIDIA's driver API, which are looked up in libcuda at run time, and the
// functions that make each part of the CUDA back end from them.
#pragma once

#include "backend/driver.hpp"
#include "backend/entry_point.hpp"
#include "cuda/types.hpp"

#include <cstdint>

namespace gpuabi::cuda {

class Api final : public backend::Binding {
public:
    explicit Api(const SharedLibrary &library) : Binding(library) {}

    gpuError_t translate(int result) const override;
    const char *nameOf(int result) const override;

    // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a parameter list.
#define REQUIRED(name, parameters) backend::EntryPoint<Result parameters> name{*this, #name, true};
#define OPTIONAL(name, parameters) backend::EntryPoint<Result parameters> name{*this, #name, false};
    // NOLINTEND(bugprone-macro-parentheses)
#include "cuda/entry_points.inc"
#undef REQUIRED
#undef OPTIONAL
};

std::unique_ptr<backend::Devices> makeDevices(const Api &api, int count);
std::unique_ptr<backend::Contexts> makeContexts(const Api &api);
std::unique_ptr<backend::Memory> makeMemory(const Api &api);
std::unique_ptr<backend::StreamOps> makeStreamOps(const Api &api);
std::unique_ptr<backend::StreamMemOps> makeStreamMemOps(const Api &api);
std::unique_ptr<backend::Modules> makeModules(const Api &api);
// If `nvrtc` is not empty, it names the only NVRTC library that is tried.
std::unique_ptr<backend::Compiler> makeCompiler(const backend::Driver &driver, std::string nvrtc);
std::unique_ptr<backend::VirtualMemory> makeVirtualMemory(const Api &api);
std::unique_ptr<backend::Graphs> makeGraphs(const Api &api);
std::unique_ptr<backend::MemorySharing> makeMemorySharing(const Api &api);
std::unique_ptr<backend::EventSharing> makeEventSharing(const Api &api);

// This needs CUDA 12.4.
std::vector<backend::Parameter> reportedParametersOf(const Api &api, Function kernel);

} // namespace gpuabi::cuda
