#include "trace/trace_events.hpp"

#include "base/error.hpp"
#include "support/utf8.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>

namespace gpuabi {
namespace {

constexpr int formatVersion = 1;
constexpr std::size_t longestText = 1024;
constexpr std::size_t longestQuoted = 2 + longestText * std::string_view("\\u0000").size();

char *put(char *next, std::string_view text) {
    return static_cast<char *>(mempcpy(next, text.data(), text.size()));
}

constexpr auto needsNoEscape = [] {
    std::array<bool, 256> table{};
    std::fill(table.begin() + ' ', table.begin() + '~' + 1, true);
    table['"'] = table['\\'] = false;
    return table;
}();

// Writes the first character of the text, escaped if need be, and removes it from the text.
[[gnu::noinline]] char *putEscaped(char *next, std::string_view &text) {
    constexpr std::string_view digits = "0123456789abcdef";
    const auto byte = static_cast<unsigned char>(text.front());
    const std::size_t length = support::utf8SequenceLength(text);
    if (byte < 0x80) {
        next = put(next, "\\u00");
        *next++ = digits[byte >> 4];
        *next++ = digits[byte & 15];
    } else {
        next = put(next, length > 0 ? text.substr(0, length) : "\\ufffd");
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
    return next;
}

// There must be room for longestQuoted bytes.
char *putQuoted(char *next, std::string_view text) {
    text = text.substr(0, longestText);
    *next++ = '"';
    for (;;) {
        const auto *special = std::find_if(text.begin(), text.end(),
                                           [](unsigned char byte) { return !needsNoEscape[byte]; });
        next = put(next, {text.begin(), special});
        text = {special, text.end()};
        if (text.empty()) [[likely]] {
            return put(next, "\"");
        }
        next = putEscaped(next, text);
    }
}

char *putMicroseconds(char *next, TraceTime time) {
    constexpr std::size_t mostDigits = 20;
    const auto count = static_cast<std::uint64_t>(std::max(time, TraceTime()).count());
    const auto fraction = static_cast<unsigned>(count % 1000);
    next = std::to_chars(next, next + mostDigits, count / 1000).ptr;
    const std::array<char, 4> decimals{'.', static_cast<char>('0' + fraction / 100),
                                       static_cast<char>('0' + fraction / 10 % 10),
                                       static_cast<char>('0' + fraction % 10)};
    return put(next, {decimals.data(), decimals.size()});
}

} // namespace

std::string jsonString(std::string_view text) {
    std::array<char, longestQuoted> room;
    return {room.data(), putQuoted(room.data(), text)};
}

Row::Row(std::uint32_t id) : id_(id) {
    const std::string members = concat(",\"pid\":", getpid(), ",\"tid\":", id);
    length_ = static_cast<std::uint32_t>(members.copy(members_.data(), members_.size()));
}

char *Row::putInto(char *next) const {
    put(next, {members_.data(), members_.size()}); // Copying a fixed size needs no call to memcpy.
    return next + length_;
}

// The text of an event up to its "args". It allocates nothing, and takes a few dozen nanoseconds.
class TraceEvents::Head {
public:
    Head(std::string_view opening, const Row &row, TraceTime time) {
        next_ = putMicroseconds(put(row.putInto(put(room_.data(), opening)), ",\"ts\":"), time);
    }
    Head(const Head &) = delete;
    Head &operator=(const Head &) = delete;

    Head &lasting(TraceTime duration) {
        next_ = putMicroseconds(put(next_, ",\"dur\":"), duration);
        return *this;
    }

    Head &named(std::string_view name) {
        next_ = putQuoted(put(next_, ",\"name\":"), name);
        return *this;
    }

    // The ending may be only a few characters long.
    std::string_view followedBy(std::string_view ending) {
        return {room_.data(), put(next_, ending)};
    }

private:
    static constexpr std::size_t longestRest = 192;

    std::array<char, longestQuoted + longestRest> room_;
    char *next_;
};

TraceEvents::TraceEvents(NewFile file, std::optional<int> rank)
    : process_(getpid()), file_(std::move(file)) {
    utsname system{};
    uname(&system);
    const auto date = std::chrono::system_clock::now().time_since_epoch() - now();
    const std::string program = program_invocation_short_name;
    const std::string header = concat(
        R"([{"ph":"M","name":"gpuabi_trace","pid":)", process_.id(), R"(,"args":{"version":)",
        formatVersion, R"(,"library":)", GPUABI_VERSION, R"(,"program":)", jsonString(program),
        R"(,"host":)", jsonString(system.nodename), rank ? concat(R"(,"rank":)", *rank) : "",
        R"(,"unix_microseconds":)", date / std::chrono::microseconds(1), "}},\n");
    file_.append({header});
    const std::string title = rank ? concat(program, ", rank ", *rank) : program;
    describe(process_, "process_name", concat("\"name\":", jsonString(title)));
}

void TraceEvents::nameRow(const Row &row, std::string_view name) {
    describe(row, "thread_name", concat("\"name\":", jsonString(name)));
}

void TraceEvents::describe(const Row &row, std::string_view what, std::string_view args) {
    finish(Head(R"({"ph":"M")", row, now()).named(what), {.args = args});
}

[[gnu::flatten]] void TraceEvents::call(const Row &thread, std::string_view name, TraceTime from,
                                        TraceTime to, const Outcome &outcome) noexcept {
    finish(Head(R"({"ph":"X")", thread, from).lasting(to - from).named(name), outcome);
}

void TraceEvents::beginCall(const Row &thread, std::string_view name, TraceTime time) noexcept {
    finish(Head(R"({"ph":"B")", thread, time).named(name), {});
}

void TraceEvents::endCall(const Row &thread, TraceTime time, const Outcome &outcome) noexcept {
    Head head(R"({"ph":"E")", thread, time);
    finish(head, outcome);
}

void TraceEvents::range(const Row &thread, std::string_view name,
                        Clock::time_point beginning) noexcept {
    const TraceTime from = std::max<TraceTime>(beginning - origin_, {});
    finish(Head(R"({"ph":"X","cat":"range")", thread, from).lasting(now() - from).named(name), {});
}

void TraceEvents::work(const Row &stream, std::string_view name, TraceTime from, TraceTime to,
                       std::string_view args) noexcept {
    Head head(R"({"ph":"X","cat":"device")", stream, from);
    finish(head.lasting(to - from).named(name), {.args = args});
}

void TraceEvents::finish(Head &head, const Outcome &outcome) noexcept {
    const auto [result, args] = outcome;
    if (result != gpuSuccess) {
        file_.append({head.followedBy(R"(,"args":{"result":")"), errorName(result),
                      args.empty() ? "\"" : "\",", args, "}},\n"});
    } else if (!args.empty()) {
        file_.append({head.followedBy(R"(,"args":{)"), args, "}},\n"});
    } else {
        file_.append({head.followedBy("},\n")});
    }
}

// No newline follows the closing bracket, since Perfetto may reject anything after it.
void TraceEvents::close() noexcept {
    Head head(R"({"ph":"M")", process_, now());
    file_.close({head.named("gpuabi_end").followedBy("}]")});
}

} // namespace gpuabi
