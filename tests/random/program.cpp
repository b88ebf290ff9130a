#include "program.hpp"

#include <array>
#include <ostream>

namespace programs {
namespace {

std::ostream &operator<<(std::ostream &out, Buffer::Kind kind) {
    constexpr std::array names{"device", "managed", "pinned", "registered", "pageable"};
    return out << names.at(static_cast<std::size_t>(kind));
}

std::ostream &operator<<(std::ostream &out, Stream::Kind kind) {
    constexpr std::array names{"null", "per-thread", "blocking", "non-blocking"};
    return out << names.at(static_cast<std::size_t>(kind));
}

std::ostream &operator<<(std::ostream &out, Form form) {
    return out << (form == Form::queued ? "queue a " : "wait for a ");
}

std::ostream &operator<<(std::ostream &out, Naming naming) {
    return out << (naming == Naming::devices ? "device " : "the context of device ");
}

std::ostream &operator<<(std::ostream &out, Patience patience) {
    return out << (patience == Patience::blocks ? "synchronize " : "poll ");
}

std::ostream &operator<<(std::ostream &out, const Region &region) {
    out << 'b' << region.buffer << '[' << region.offset << ", " << region.end() << ')';
    if (region.rowCount() > 1) {
        out << " as " << region.extent.width << 'x' << region.extent.height << 'x'
            << region.extent.depth << " in " << region.pitch << 'x' << region.rowsPerLayer;
    }
    return out;
}

struct Printer {
    void operator()(const Allocate &it) const { out << "allocate b" << it.buffer; }
    void operator()(const Free &it) const { out << "free b" << it.buffer; }
    void operator()(const AllocateInStream &it) const {
        out << "allocate b" << it.buffer << " in s" << it.stream;
    }
    void operator()(const FreeInStream &it) const {
        out << "free b" << it.buffer << " in s" << it.stream;
    }
    void operator()(const Store &it) const {
        out << "store " << it.bytes.size() << " bytes at b" << it.buffer << '+' << it.offset;
    }
    void operator()(const Compare &it) const {
        out << "compare " << it.expected.size() << " bytes at b" << it.buffer << '+' << it.offset;
    }
    void operator()(const Copy &it) const {
        out << it.form << "copy on s" << it.stream << " to " << it.target << " from " << it.source;
    }
    void operator()(const PeerCopy &it) const {
        (*this)(it.copy);
        out << (it.naming == Naming::devices ? ", by peer devices" : ", by peer contexts");
    }
    void operator()(const Fill &it) const {
        out << it.form << "fill on s" << it.stream << " of " << it.target << " with " << +it.value;
    }
    void operator()(const Pause &it) const {
        out << "pause s" << it.stream << " for " << it.microseconds << " us";
    }
    void operator()(const Record &it) const {
        out << "record e" << it.event << " on s" << it.stream;
    }
    void operator()(const Wait &it) const {
        out << "make s" << it.stream << " wait for e" << it.event;
    }
    void operator()(const RenewStream &it) const { out << "renew s" << it.stream; }
    void operator()(const RenewEvent &it) const { out << "renew e" << it.event; }
    void operator()(const AwaitStream &it) const { out << it.patience << 's' << it.stream; }
    void operator()(const AwaitEvent &it) const { out << it.patience << 'e' << it.event; }
    void operator()(const AwaitDevice & /*unused*/) const { out << "synchronize the device"; }
    void operator()(const AwaitThread &it) const {
        out << "wait until thread " << it.thread << " has made " << it.steps << " steps";
    }
    void operator()(const EnablePeer &it) const {
        out << "enable access to " << it.naming << it.peer << ": " << gpuGetErrorName(it.expected);
    }
    void operator()(const DisablePeer &it) const {
        out << "disable access to " << it.naming << it.peer << ": " << gpuGetErrorName(it.expected);
    }
    void operator()(const ListPeers &it) const {
        out << "list the peers of " << it.naming << it.owner << ':';
        for (const int peer : it.expected) {
            out << ' ' << peer;
        }
    }

    std::ostream &out;
};

} // namespace

bool Region::overlaps(const Region &other) const {
    // The rows of each ascend, so one pass over both finds any two that meet.
    for (std::size_t mine = 0, theirs = 0;
         buffer == other.buffer && mine < rowCount() && theirs < other.rowCount();) {
        if (startOf(mine) + extent.width <= other.startOf(theirs)) {
            ++mine;
        } else if (other.startOf(theirs) + other.extent.width <= startOf(mine)) {
            ++theirs;
        } else {
            return true;
        }
    }
    return false;
}

std::ostream &operator<<(std::ostream &out, const Step &step) {
    out << "thread " << step.thread << " on device " << step.device << ": ";
    std::visit(Printer{out}, step.action);
    return out;
}

std::ostream &operator<<(std::ostream &out, const Program &program) {
    for (std::size_t i = 0; const Stream &stream : program.streams) {
        out << 's' << i++ << ": " << stream.kind << " stream of device " << stream.device << '\n';
    }
    for (std::size_t i = 0; const int device : program.eventDevices) {
        out << 'e' << i++ << ": event of device " << device << '\n';
    }
    for (std::size_t i = 0; const Buffer &buffer : program.buffers) {
        out << 'b' << i++ << ": " << buffer.bytes << " bytes of " << buffer.kind
            << " memory of device " << buffer.device << '\n';
    }
    out << (program.startsCold ? "reset every device\n" : "");
    for (std::size_t i = 0; const Step &step : program.steps) {
        out << "step " << i++ << ", " << step << '\n';
    }
    return out;
}

} // namespace programs
