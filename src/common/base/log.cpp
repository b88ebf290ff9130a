#include "base/log.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace gpuabi::log {
namespace {

std::atomic<unsigned> enabledTopics;

} // namespace

void enable(unsigned topics) {
    enabledTopics = topics;
}

bool isEnabled(Topic topic) {
    return (enabledTopics.load(std::memory_order_relaxed) & topic) != 0;
}

void writeLine(std::string_view text) {
    // One write, so that the lines of threads and processes stay whole.
    const std::string line =
        concat("gpuabi[", getpid(), ":", syscall(SYS_gettid), "] ", text, "\n");
    std::fputs(line.c_str(), stderr);
}

} // namespace gpuabi::log
