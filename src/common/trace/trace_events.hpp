// Formats the trace's events as JSON, in the Trace Event format that Perfetto reads.
#pragma once

#include "trace/trace_file.hpp"

#include <gpuabi.h>

#include <array>
#include <chrono>
#include <cstdint>

namespace gpuabi {

// The time since the trace began.
using TraceTime = std::chrono::nanoseconds;

// A row of the trace, which is a thread or a stream. It keeps its "pid" and "tid" members as text,
// since every event repeats them.
class Row {
public:
    Row() = default;
    // The id is a thread's id, or a stream's number, which is above all thread ids.
    explicit Row(std::uint32_t id);

    std::uint32_t id() const { return id_; }
    // Writes the members and returns their end. There must be room for sizeof(Row) bytes.
    char *putInto(char *next) const;

private:
    std::array<char, 40> members_{};
    std::uint32_t length_ = 0;
    std::uint32_t id_ = 0;
};

// Quotes the text for JSON. Long text is cut short, and a byte that is not valid UTF-8 becomes
// U+FFFD.
std::string jsonString(std::string_view text);

// How a call ended, and the members of a JSON object about the work that it queued.
struct Outcome {
    gpuError_t result = gpuSuccess;
    std::string_view args = {};
};

// Writes the format that docs/troubleshooting.md describes. Users keep their traces, so keys and
// kinds of event may be added, but changing one needs a new format version and a reader for both.
class TraceEvents {
public:
    TraceEvents(NewFile file, std::optional<int> rank);

    bool isOpen() const { return file_.isOpen(); }
    TraceTime now() const { return Clock::now() - origin_; }

    void nameRow(const Row &row, std::string_view name);

    void call(const Row &thread, std::string_view name, TraceTime from, TraceTime to,
              const Outcome &outcome) noexcept;
    // These write a call in two halves, so that a call which never returns is in the trace.
    void beginCall(const Row &thread, std::string_view name, TraceTime time) noexcept;
    void endCall(const Row &thread, TraceTime time, const Outcome &outcome) noexcept;

    // Writes a range of the program's that ends now. It may have begun before the trace did.
    void range(const Row &thread, std::string_view name,
               std::chrono::steady_clock::time_point beginning) noexcept;

    void work(const Row &stream, std::string_view name, TraceTime from, TraceTime to,
              std::string_view args) noexcept;

    void flush() noexcept { file_.flush(); }
    void close() noexcept;

private:
    using Clock = std::chrono::steady_clock;
    class Head;

    void describe(const Row &row, std::string_view what, std::string_view args);
    void finish(Head &head, const Outcome &outcome) noexcept;

    const Clock::time_point origin_ = Clock::now();
    const Row process_;
    TraceFile file_;
};

} // namespace gpuabi
