// Stream capture for host devices. It collects the work of the streams that take part, and enforces
// CUDA's rules, so that a capture which works here also works on a GPU.
#pragma once

#include "base/mutex.hpp"
#include "host/stream.hpp"

#include <gpuabi.h>

#include <atomic>
#include <map>
#include <vector>

namespace gpuabi::host {

// A launch is one task, unless its graph records events. A task then ends at each record, and each
// of these is told where that is.
using Records = std::vector<std::function<void(const Position &)>>;

class Grid;

struct Node {
    gpuGraphNodeType type;
    // It makes a new task for each launch, since what the task waits for may differ from launch to
    // launch, and the grid may have been changed.
    std::function<Stream::Task(const Node &, Records &)> makeTask;
    std::shared_ptr<const Grid> grid = {}; // A kernel node has this.
};

// The nodes in the order of their capture. Running them in that order satisfies every wait between
// the streams.
using Graph = std::vector<Node>;

class Capture {
public:
    // A point in the capture: for each stream, how many of its nodes come before that point.
    using Progress = std::map<const Stream *, std::size_t>;

    explicit Capture(const Stream &origin) : origin_(&origin) {}

    std::uint64_t id() const { return id_; }
    gpuStreamCaptureStatus status() const;

    void add(const Stream &stream, Node node);
    Progress progressOf(const Stream &stream);
    void follow(const Stream &stream, const Progress &progress);

    // Invalidates the capture and throws. Every later call in the capture fails too.
    [[noreturn]] void spoil(gpuError_t code, const char *mistake);
    Graph end();

private:
    void refuseIfSpoilt() const;

    static inline std::atomic<std::uint64_t> made_{0};
    const std::uint64_t id_ = ++made_;
    const Stream *const origin_;

    mutable Mutex<LockRank::innermost> mutex_;
    gpuStreamCaptureStatus status_ = gpuStreamCaptureStatusActive;
    Graph graph_;
    std::map<const Stream *, Progress> streams_;
};

} // namespace gpuabi::host
