#include "compile/options.hpp"

#include "base/error.hpp"
#include "base/os/files.hpp"
#include "base/settings.hpp"

#include <algorithm>
#include <ranges>

namespace gpuabi {
namespace {

constexpr int unsetOptimization = -1;

using Options = backend::CompileOptions;

// An option without a value, in nvcc's spellings and in GCC's.
struct Switch {
    std::string_view spellings;
    void (*apply)(Options &);
};

template <auto field, auto value>
void set(Options &options) {
    options.*field = value;
}

constexpr Switch switches[] = {
    {"-O0", set<&Options::optimization, 0>},
    {"-O1", set<&Options::optimization, 1>},
    {"-O2", set<&Options::optimization, 2>},
    {"-O3", set<&Options::optimization, 3>},
    {"-std=c++11 --std=c++11", set<&Options::standard, 11>},
    {"-std=c++14 --std=c++14", set<&Options::standard, 14>},
    {"-std=c++17 --std=c++17", set<&Options::standard, 17>},
    {"-std=c++20 --std=c++20", set<&Options::standard, 20>},
    {"-g -G --device-debug", set<&Options::debugInfo, true>},
    {"-lineinfo --generate-line-info", set<&Options::lineInfo, true>},
    {"-use_fast_math --use_fast_math -ffast-math", set<&Options::fastMath, true>},
    {"-fmad=true --fmad=true -ffp-contract=fast", set<&Options::fusedMultiplyAdd, true>},
    {"-fmad=false --fmad=false -ffp-contract=off", set<&Options::fusedMultiplyAdd, false>},
    {"--warp-size=32", set<&Options::warpSize, backend::WarpSize::fixedAt32>},
    {"--warp-size=native", set<&Options::warpSize, backend::WarpSize::native>},
};

const Switch *switchFor(std::string_view option) {
    const auto *found = std::ranges::find_if(switches, [option](const Switch &each) {
        return std::ranges::count(split(each.spellings, " "), option) > 0;
    });
    return found != std::end(switches) ? found : nullptr;
}

// OpenCL takes several options in one string. Here the second one in "-DA=1 -DB=2" would silently
// become part of a value, so it is refused.
void requireOneOption(std::string_view value) {
    const auto words = split(value.substr(0, value.find('"')), " \t");
    for (const std::string_view word : words | std::views::drop(1)) {
        if (switchFor(word) || std::ranges::count(split("-D -I -U -X", " "), word.substr(0, 2))) {
            fail(gpuErrorInvalidValue, "\"", value,
                 "\" holds a second option. Give one option in each string.");
        }
    }
}

std::string checkedMacro(std::string_view flag, std::string_view macro) {
    const std::string_view rest(std::ranges::find_if_not(macro, isWordCharacter), macro.end());
    const bool hasName = rest.size() < macro.size() && (macro[0] < '0' || macro[0] > '9');
    const bool hasValue = flag == "-D" && (rest.starts_with('=') || rest.starts_with('('));
    if (!hasName || !(rest.empty() || hasValue) || rest.find_first_of("\r\n") != rest.npos) {
        fail(gpuErrorInvalidValue, "\"", macro, "\" is no macro for ", flag,
             ". Give NAME, or NAME=VALUE on one line, and one option in each string.");
    }
    return concat(flag, macro);
}

class Parser {
public:
    Parser(std::span<const std::string> typed, gpuBackend_t backend)
        : rest_(typed), backend_(backend) {}

    Options parse() && {
        options_.optimization = unsetOptimization;
        while (!rest_.empty()) {
            option_ = next();
            if (!option_.empty() && !parseValued() && !parseSwitch() && !parseVerbatim()) {
                fail(gpuErrorInvalidValue, "the option \"", option_,
                     "\" is unknown. Each device's architecture is chosen for it, and an option "
                     "for one compiler goes after -Xcuda=, -Xhip= or -Xhost=. See "
                     "gpuabi-kernels(7).");
            }
        }
        if (options_.optimization == unsetOptimization) {
            options_.optimization = options_.debugInfo ? 0 : 3;
        }
        return std::move(options_);
    }

private:
    std::string_view next() {
        const std::string_view option = trimmed(rest_.front());
        rest_ = rest_.subspan(1);
        return option;
    }

    // If the current option is one of these flags, this returns its value. That follows in the same
    // string, perhaps after =, or is the next string.
    std::optional<std::string_view> valueOf(std::initializer_list<std::string_view> flags) {
        for (const std::string_view flag : flags) {
            if (!option_.starts_with(flag)) {
                continue;
            }
            std::string_view value = option_.substr(flag.size());
            if (value.empty() && !rest_.empty()) {
                value = next();
            } else {
                value = trimmed(value.substr(value.starts_with('=') ? 1 : 0));
            }
            if (value.empty()) {
                fail(gpuErrorInvalidValue, "the option ", flag, " lacks its value. Give one.");
            }
            requireOneOption(value);
            return value;
        }
        return std::nullopt;
    }

    bool parseValued() {
        if (const auto folder = valueOf({"-I", "--include-path"})) {
            options_.includeFolders.push_back(absolutePath(*folder));
        } else if (const auto defined = valueOf({"-D", "--define-macro"})) {
            options_.macros.push_back(checkedMacro("-D", *defined));
        } else if (const auto undefined = valueOf({"-U", "--undefine-macro"})) {
            options_.macros.push_back(checkedMacro("-U", *undefined));
        } else {
            return false;
        }
        return true;
    }

    bool parseSwitch() {
        const Switch *found = switchFor(option_);
        if (found != nullptr) {
            found->apply(options_);
        }
        return found != nullptr;
    }

    bool parseVerbatim() {
        for (const gpuBackend_t backend : {gpuBackendCuda, gpuBackendHip, gpuBackendHost}) {
            if (const auto option = valueOf({concat("-X", backendName(backend))})) {
                if (backend == backend_) {
                    options_.verbatim.emplace_back(*option);
                }
                return true;
            }
        }
        return false;
    }

    std::span<const std::string> rest_;
    const gpuBackend_t backend_;
    std::string_view option_;
    Options options_;
};

} // namespace

backend::CompileOptions parseOptions(std::span<const std::string> typed, gpuBackend_t backend) {
    return Parser(typed, backend).parse();
}

} // namespace gpuabi
