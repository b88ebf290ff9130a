// Looks up the names and headers of CUDA and HIP, and what takes their place in gpuabi.
// tools/apigen generates the tables.
#pragma once

#include <optional>
#include <string_view>

namespace gpuabi::cli::port {

struct VendorName {
    std::string_view name;
    /// Empty if gpuabi has no equivalent.
    std::string_view ours;
    /// How the equivalent differs, or what to do without one. May be empty.
    std::string_view remark;
    /// If not 0, the remark holds only for a call with so many arguments.
    unsigned arguments;
    /// Whether the equivalent is a type.
    bool isType;
};

/// A field of a vendor's struct that ours lacks, or names otherwise.
struct VendorField {
    std::string_view structName;
    /// The field's name. A * at its end stands for any ending.
    std::string_view pattern;
    std::string_view ours;
};

std::optional<VendorName> findVendorName(std::string_view name);
std::optional<VendorField> findVendorField(std::string_view structName, std::string_view field);

/// Whether pasting more onto the text could give a vendor's name.
bool beginsVendorName(std::string_view text);

/// Whether gpuabi.h declares the name.
bool isOurName(std::string_view name);

/// The position of the argument that a call has in addition to its equivalent's.
std::optional<unsigned> extraArgumentOf(std::string_view call);
/// The function that does what one of ours does, with the arguments of another release of CUDA.
/// Empty if there is none.
std::string_view otherFormOf(std::string_view ours);

/// Whether a call with no equivalent returns the vendor's error code.
bool returnsStatus(std::string_view call);

/// The vendors' library, such as cuBLAS, whose names look like this one. Empty if there is none.
std::string_view libraryOf(std::string_view name, bool isNamespace);
/// Whether it is NVTX or ROCTx, a few of whose calls have equivalents.
bool isRangeLibrary(std::string_view library);

/// Whether it is dim3, a vector type, a function that makes one, or a qualifier such as __host__.
bool isHostType(std::string_view name);
/// Whether it is a guard, a version or another macro that the stand-ins define.
bool isVendorMacro(std::string_view name);
/// Whether it is the guard of a replaced header, which no stand-in defines.
bool isLostGuard(std::string_view name);
/// The value that a version's macro has where there is no SDK.
std::optional<unsigned long> versionWithoutSdk(std::string_view name);

inline constexpr std::string_view ourHeader = "gpuabi.h";

/// A header of the vendors' API, whose place gpuabi.h takes.
struct ReplacedHeader {
    std::string_view name;
    /// Our header with the rest of what it gave a file: host types, guards and versions.
    std::string_view standIn;
    /// Whether a program could well have a header of its own by this name.
    bool isCommonplace;
};

const ReplacedHeader *findReplacedHeader(std::string_view name);
bool isStandIn(std::string_view header);
bool isRangeHeader(std::string_view header);
/// Whether it belongs to a vendor's SDK, and has nothing to take its place.
bool isSdkHeader(std::string_view header);
bool isSystemHeader(std::string_view header);

/// A set of the vendors' APIs, as bits.
using Apis = unsigned;
inline constexpr Apis cudaApi = 1;
inline constexpr Apis hipApi = 2;
inline constexpr Apis rangeApi = 4;
inline constexpr Apis allApis = cudaApi | hipApi | rangeApi;

/// The API of a name or a header.
Apis apiOf(std::string_view name);

/// The stand-in for the runtime's main header, which is CUDA's for any API but HIP.
std::string_view runtimeStandIn(Apis api);

} // namespace gpuabi::cli::port
