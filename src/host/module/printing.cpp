#include "host/module/printing.hpp"

#include "base/checked.hpp"
#include "base/scope_exit.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace gpuabi::host {
namespace {

class PackedArguments {
public:
    explicit PackedArguments(const std::byte *bytes) : bytes_(bytes) {}

    int count() const { return count_; }

    // A call without arguments has no buffer, whatever its format asks for.
    template <class Type>
    Type next() {
        Type value{};
        offset_ = roundedUp(offset_, sizeof value);
        if (bytes_ != nullptr) {
            std::memcpy(static_cast<void *>(&value), bytes_ + offset_, sizeof value);
        }
        offset_ += sizeof value;
        ++count_;
        return value;
    }

private:
    const std::byte *bytes_;
    std::size_t offset_ = 0;
    int count_ = 0;
};

// The text starts with a percent sign, and ends with the letter of the conversion.
void printConversion(std::string_view text, PackedArguments &arguments) {
    const auto isAmong = [&](std::string_view letters) {
        return letters.find(text.back()) != letters.npos;
    };
    std::string format;
    for (const char character : text) {
        if (character != '*') {
            format += character != 'L' ? std::string(1, character) : "";
        } else if (const int number = arguments.next<int>(); number < 0 && format.ends_with('.')) {
            format.pop_back();
        } else {
            format += std::to_string(number);
        }
    }
    if (isAmong("aAeEfFgG")) {
        std::printf(format.c_str(), arguments.next<double>());
    } else if (isAmong("sp")) {
        std::printf(format.c_str(), arguments.next<const void *>());
    } else if (isAmong("diouxX") && text.find_first_of("ljzt") != text.npos) {
        std::printf(format.c_str(), arguments.next<std::int64_t>());
    } else if (isAmong("diouxXc")) {
        std::printf(format.c_str(), arguments.next<int>());
    } else {
        std::fputs(text == "%%" ? "%" : format.c_str(), stdout);
    }
}

} // namespace

int printForKernel(const host_code::Thread *, const char *format,
                   const std::byte *arguments) noexcept {
    if (format == nullptr) {
        return -1;
    }
    PackedArguments packed(arguments);
    flockfile(stdout);
    const ScopeExit unlock([] { funlockfile(stdout); });
    const bool hasPrinted = attempt([&] {
        for (std::string_view rest = format; !rest.empty();) {
            std::size_t length = std::min(rest.find('%'), rest.size());
            if (length > 0) {
                std::fwrite(rest.data(), 1, length, stdout);
            } else {
                length =
                    std::min(rest.find_first_not_of("#0- +.*123456789hljztL", 1), rest.size() - 1) +
                    1;
                printConversion(rest.substr(0, length), packed);
            }
            rest.remove_prefix(length);
        }
    });
    constexpr int internalError = -2;
    return hasPrinted ? packed.count() : internalError;
}

void reportAssertion(const host_code::Thread *thread, const char *text, const char *file,
                     unsigned line, const char *function) noexcept {
    const host_code::Extent &block = thread->span->blockIdx;
    dprintf(STDERR_FILENO,
            "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line,
            function, block[0], block[1], block[2], thread->index[0], thread->index[1],
            thread->index[2], text);
}

} // namespace gpuabi::host
