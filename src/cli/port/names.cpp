#include "names.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

namespace gpuabi::cli::port {
namespace {

struct LibraryStem {
    std::string_view name;
    std::string_view library;
};

struct ExtraArgument {
    std::string_view name;
    unsigned position;
};

struct OtherForm {
    std::string_view name;
    std::string_view other;
};

struct VersionMacro {
    std::string_view name;
    unsigned long value;
};

// Each array is sorted. A family's name is the start that its members share.
#include "port_table.inc"

template <class Row, std::size_t Size>
const Row *findRow(const std::array<Row, Size> &table, std::string_view name) {
    const Row *found = std::ranges::lower_bound(table, name, {}, &Row::name);
    return found != table.end() && found->name == name ? found : nullptr;
}

/// A * at the pattern's end stands for any ending.
bool matches(std::string_view pattern, std::string_view name) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
}

bool matchesAny(std::span<const std::string_view> patterns, std::string_view name) {
    return std::ranges::any_of(patterns, [&](auto pattern) { return matches(pattern, name); });
}

/// This quick test rules out most of a file's names, which then need no search.
bool hasVendorPrefix(std::string_view name) {
    constexpr std::array prefixes{"cu", "CU", "hip", "HIP", "make_", "nvtx", "roctx"};
    return std::ranges::any_of(prefixes, [&](const char *each) { return name.starts_with(each); });
}

/// cuMemAlloc for cuMemAlloc_v2. Such a suffix picks a signature, which need not be ours.
std::string_view withoutVersion(std::string_view name) {
    const std::size_t suffix = name.rfind("_v");
    const bool isVersion = suffix != std::string_view::npos && suffix + 3 == name.size() &&
                           name.back() >= '1' && name.back() <= '9';
    return isVersion ? name.substr(0, suffix) : name;
}

} // namespace

std::optional<VendorName> findVendorName(std::string_view name) {
    if (!hasVendorPrefix(name)) {
        return std::nullopt;
    }
    if (const VendorName *found = findRow(vendorNames, name)) {
        return *found;
    }
    if (const VendorName *plain = findRow(vendorNames, withoutVersion(name))) {
        return VendorName{name, "", plain->ours.empty() ? plain->remark : "its plain name has one",
                          0, false};
    }
    // From the end, so that the longest start wins.
    const auto family = std::find_if(vendorFamilies.rbegin(), vendorFamilies.rend(),
                                     [&](const auto &each) { return name.starts_with(each.name); });
    return family == vendorFamilies.rend() ? std::nullopt : std::optional(*family);
}

std::optional<VendorField> findVendorField(std::string_view structName, std::string_view field) {
    for (const VendorField &each : vendorFields) {
        if (each.structName == structName && matches(each.pattern, field)) {
            return each;
        }
    }
    return std::nullopt;
}

bool beginsVendorName(std::string_view text) {
    const VendorName *next = std::ranges::lower_bound(vendorNames, text, {}, &VendorName::name);
    return hasVendorPrefix(text) && text != "make_" && next != vendorNames.end() &&
           next->name.starts_with(text);
}

bool isOurName(std::string_view name) {
    return std::ranges::binary_search(ourNames, name);
}

std::optional<unsigned> extraArgumentOf(std::string_view call) {
    const ExtraArgument *found = findRow(extraArguments, call);
    return found != nullptr ? std::optional(found->position) : std::nullopt;
}

std::string_view otherFormOf(std::string_view ours) {
    const OtherForm *found = findRow(otherForms, ours);
    return found != nullptr ? found->other : "";
}

bool returnsStatus(std::string_view call) {
    const bool isTypeOrMacro =
        call.ends_with("_t") || call.starts_with("CU") || call.starts_with("HIP");
    return !isTypeOrMacro && !std::ranges::binary_search(callsWithoutStatus, call);
}

std::string_view libraryOf(std::string_view name, bool isNamespace) {
    const LibraryStem *found = nullptr;
    const std::size_t stem = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
    if (isNamespace) {
        found = findRow(libraryStems, std::string(name) + "::");
    } else if (stem != std::string_view::npos) {
        found = findRow(libraryStems, name);
        const bool isCapital = name[stem] >= 'A' && name[stem] <= 'Z';
        if (found == nullptr && stem > 0 && (isCapital || name[stem] == '_')) {
            found =
                findRow(libraryStems, std::string(name.substr(0, stem)) + (isCapital ? '*' : '_'));
        }
    }
    return found != nullptr ? found->library : "";
}

bool isRangeLibrary(std::string_view library) {
    return library == "NVTX" || library == "ROCTx";
}

bool isHostType(std::string_view name) {
    return std::ranges::binary_search(hostTypes, name);
}

bool isVendorMacro(std::string_view name) {
    return std::ranges::binary_search(vendorMacros, name) || versionWithoutSdk(name);
}

bool isLostGuard(std::string_view name) {
    return std::ranges::binary_search(lostGuards, name);
}

std::optional<unsigned long> versionWithoutSdk(std::string_view name) {
    const VersionMacro *found = findRow(versionMacros, name);
    return found != nullptr ? std::optional(found->value) : std::nullopt;
}

const ReplacedHeader *findReplacedHeader(std::string_view name) {
    return findRow(replacedHeaders, name);
}

bool isStandIn(std::string_view header) {
    return header.starts_with("gpuabi/ported/");
}

bool isRangeHeader(std::string_view header) {
    return std::ranges::binary_search(rangeHeaders, header);
}

bool isSdkHeader(std::string_view header) {
    return matchesAny(sdkHeaders, header);
}

bool isSystemHeader(std::string_view header) {
    return header.find_first_of("./") == std::string_view::npos ||
           matchesAny(systemHeaders, header);
}

Apis apiOf(std::string_view name) {
    constexpr std::array<std::string_view, 4> ofHip{"hip*", "HIP*", "__HIP*", "make_hip*"};
    if (isRangeHeader(name) || isRangeLibrary(libraryOf(name, false))) {
        return rangeApi;
    }
    return matchesAny(ofHip, name) ? hipApi : cudaApi;
}

std::string_view runtimeStandIn(Apis api) {
    return findReplacedHeader(api == hipApi ? "hip/hip_runtime.h" : "cuda_runtime.h")->standIn;
}

} // namespace gpuabi::cli::port
