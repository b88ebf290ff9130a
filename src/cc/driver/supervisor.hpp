// Sees to it that a build which fails or is killed leaves no temporary folder, no half-written
// output and no running tool.
//
// No handler runs on SIGKILL, so the process that the user started only waits. Its child, in a
// session of its own, is told of its end and cleans up. The work is done in a grandchild.
#pragma once

#include "cc/toolchain.hpp"

#include <functional>

namespace gpuabi::cc {

// Gives the work a new temporary folder, and returns its exit status. The outputs are removed
// unless that is 0. This must be called before any thread is started.
int supervise(const Words &outputs, const std::function<int(const std::string &folder)> &work);

} // namespace gpuabi::cc
