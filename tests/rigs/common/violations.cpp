#include "violations.h"

#include "rig_control.h"

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <pthread.h>
#include <unistd.h>

namespace rig {
namespace {

// A runaway kernel would otherwise fill the disk, or the memory of the test runner.
constexpr std::size_t mostUntaken = 1000;

std::atomic<std::size_t> untaken;

[[gnu::constructor]] void startChildrenClean() {
    pthread_atfork(nullptr, nullptr, [] { untaken = 0; });
}

// Runs after the exit handlers, so their calls are judged too.
[[gnu::destructor]] void failIfAnyRemain() {
    if (const std::size_t count = takeViolations()) {
        std::fprintf(stderr, "rig: the process ends with %zu violation(s)\n", count);
        std::fflush(nullptr);
        _exit(rigViolationExitStatus);
    }
}

} // namespace

void violation(const char *format, ...) {
    std::array<char, 512> text{};
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text.data(), text.size(), format, arguments);
    va_end(arguments);
    std::fprintf(stderr, "rig: violation: %s\n", text.data());
    if (++untaken == mostUntaken) {
        failIfAnyRemain();
    }
}

std::size_t takeViolations() {
    return untaken.exchange(0);
}

} // namespace rig
