// Records the addresses of the modules' variables that the program has asked for. The vendor cannot
// be asked instead, because HIP names the wrong device for them.
#pragma once

#include "base/mutex.hpp"
#include "context/context.hpp"

#include <map>
#include <optional>
#include <span>

namespace gpuabi {

class Variables {
    struct Remove {
        const std::byte *base;
        void operator()(Variables *variables) const {
            const std::lock_guard lock(variables->mutex_);
            variables->byBase_.erase(base);
            variables->count_ = variables->byBase_.size();
        }
    };

public:
    struct Variable {
        std::span<std::byte> bytes;
        Context *context;
        gpuMemoryType type = gpuMemoryTypeDevice;
    };

    using Listing = std::unique_ptr<Variables, Remove>;

    // The variable is found for as long as the listing lives.
    Listing add(const Variable &variable) {
        const std::lock_guard lock(mutex_);
        byBase_.insert_or_assign(variable.bytes.data(), variable);
        count_ = byBase_.size();
        return {this, Remove{variable.bytes.data()}};
    }

    // This takes no lock while there are no variables.
    std::optional<Variable> find(const std::byte *address) const {
        if (count_ == 0) {
            return std::nullopt;
        }
        const std::shared_lock lock(mutex_);
        const auto after = byBase_.upper_bound(address);
        if (after == byBase_.begin()) {
            return std::nullopt;
        }
        const Variable &last = std::prev(after)->second;
        return address < last.bytes.data() + last.bytes.size() ? std::optional(last) : std::nullopt;
    }

private:
    mutable SharedMutex<LockRank::innermost> mutex_;
    std::atomic<std::size_t> count_{0};
    std::map<const std::byte *, Variable> byBase_;
};

} // namespace gpuabi
