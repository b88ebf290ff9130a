// Works out which files a build for host devices depended on, so that the kernel cache can
// tell when an entry is out of date.
#pragma once

#include "backend/compiler.hpp"
#include "host/module/toolchain.hpp"

namespace gpuabi::host {

// What the compiler has reported about one build.
struct BuildRecord {
    FrontEnd frontEnd;
    std::string dependencies; // This is the rule that -MD writes.
    std::string linkerTrace;
};

// Returns the files that a line of the linker's trace names, or none if it is another kind of line.
std::vector<std::string_view> filesInTrace(std::string_view line);

// Returns every file outside the workspace that the build has read, or would have read if it
// existed. Returns nothing if they cannot be known.
std::optional<backend::Inputs> inputsOf(const BuildRecord &record, const Workspace &workspace,
                                        const backend::CompileOptions &options);

} // namespace gpuabi::host
