// A program: calls for several threads to make, each with the answer that it must get.
#pragma once

#include <gpuabi.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <variant>
#include <vector>

namespace programs {

using Bytes = std::vector<std::uint8_t>;

// Indexes into the lists of a Program.
using ThreadId = std::size_t;
using StreamId = std::size_t;
using EventId = std::size_t;
using BufferId = std::size_t;

struct Buffer {
    enum class Kind { device, managed, pinned, registered, pageable };

    Kind kind;
    int device;
    std::size_t bytes;
};

struct Stream {
    enum class Kind { null, perThread, blocking, nonBlocking };

    [[nodiscard]] bool isCreated() const {
        return kind == Kind::blocking || kind == Kind::nonBlocking;
    }

    Kind kind;
    int device;
    ThreadId thread; // The only user of a per-thread stream, and the usual one of the others.
};

// A box of bytes in a buffer.
struct Region {
    static Region row(BufferId buffer, std::size_t offset, std::size_t bytes) {
        return {buffer, offset, {bytes, 1, 1}, bytes, 1};
    }

    [[nodiscard]] std::size_t rowCount() const { return extent.height * extent.depth; }
    [[nodiscard]] std::size_t startOf(std::size_t row) const {
        return offset + (row / extent.height * rowsPerLayer + row % extent.height) * pitch;
    }
    [[nodiscard]] std::size_t end() const { return startOf(rowCount() - 1) + extent.width; }
    [[nodiscard]] bool overlaps(const Region &other) const;

    BufferId buffer;
    std::size_t offset;
    gpuExtent extent;
    std::size_t pitch;
    std::size_t rowsPerLayer;
};

// Whether a call takes a stream, or is the one that waits.
enum class Form { queued, waiting };
// Whether a peer call names devices or their primary contexts.
enum class Naming { devices, contexts };
// Whether a thread waits in one call, or asks until the answer is yes.
enum class Patience { blocks, polls };

struct Allocate {
    BufferId buffer;
};
struct Free {
    BufferId buffer;
};
// Device or pinned memory from the pool of the stream's device.
struct AllocateInStream {
    BufferId buffer;
    StreamId stream;
};
struct FreeInStream {
    BufferId buffer;
    StreamId stream;
};
// The CPU's own write and read, from an offset.
struct Store {
    BufferId buffer;
    std::size_t offset;
    Bytes bytes;
};
struct Compare {
    BufferId buffer;
    std::size_t offset;
    Bytes expected;
};
struct Copy {
    Region target;
    Region source;
    Form form;
    StreamId stream;
};
struct PeerCopy {
    Copy copy;
    Naming naming;
};
struct Fill {
    Region target;
    std::uint8_t value;
    Form form;
    StreamId stream;
};
// A host function that sleeps. Host devices have no rig to delay them.
struct Pause {
    StreamId stream;
    std::size_t microseconds;
};
struct Record {
    EventId event;
    StreamId stream;
};
struct Wait {
    StreamId stream;
    EventId event;
};
// Destroys one, whatever it has pending, and creates another in its place.
struct RenewStream {
    StreamId stream;
};
struct RenewEvent {
    EventId event;
};
struct AwaitStream {
    StreamId stream;
    Patience patience;
};
struct AwaitEvent {
    EventId event;
    Patience patience;
};
struct AwaitDevice {};
// Waits, without the library, until another thread has made this many of its steps.
struct AwaitThread {
    ThreadId thread;
    std::size_t steps;
};
struct EnablePeer {
    int peer;
    Naming naming;
    gpuError_t expected;
};
struct DisablePeer {
    int peer;
    Naming naming;
    gpuError_t expected;
};
struct ListPeers {
    int owner;
    Naming naming;
    std::vector<int> expected;
};

using Action =
    std::variant<Allocate, Free, AllocateInStream, FreeInStream, Store, Compare, Copy, PeerCopy,
                 Fill, Pause, Record, Wait, RenewStream, RenewEvent, AwaitStream, AwaitEvent,
                 AwaitDevice, AwaitThread, EnablePeer, DisablePeer, ListPeers>;

struct Step {
    ThreadId thread;
    int device; // Current before the action, and after it.
    Action action;
};

struct Program {
    std::size_t threadCount = 0;
    bool startsCold = false; // Every device is reset first, so that first uses race each other.
    std::vector<Stream> streams;
    std::vector<int> eventDevices;
    std::vector<Buffer> buffers;
    std::vector<Step> steps; // A step waits only for steps above it.
};

std::ostream &operator<<(std::ostream &out, const Step &step);
std::ostream &operator<<(std::ostream &out, const Program &program);

} // namespace programs
