#include "compile/supplied_headers.hpp"

#include "base/os/files.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <filesystem>
#include <span>

namespace gpuabi {

// The build embeds these files, each with its path in the source tree.
namespace embedded {
extern const std::span<const std::pair<std::string_view, std::string_view>> kernelHeaders;
} // namespace embedded

namespace {

using SuppliedHeaders = std::vector<std::pair<std::string_view, std::string_view>>;

// These headers can be empty, since what they declare for kernels is part of the language.
constexpr std::string_view runtimeHeaders =
    "cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h gpuabi.h "
    "hip/hip_runtime_api.h";

// A file of headers/, and the standard headers that it stands in for.
struct StandIn {
    std::string_view file;
    std::string_view names;
};

constexpr StandIn cLibrary[] = {
    {"assert.h", "assert.h cassert"},
    {"cmath.h", "cmath"},
    {"cstdlib.h", "cstdio cstdlib cstring"},
    {"float.h", "float.h cfloat"},
    {"limits.h", "limits.h climits"},
    {"math.h", "math.h"},
    {"stddef.h", "stddef.h cstddef stdio.h stdlib.h string.h"},
    {"stdint.h", "stdint.h cstdint"},
};

constexpr StandIn cxxLibrary[] = {
    {"algorithm.h", "algorithm initializer_list utility"},
    {"complex.h", "complex"},
    {"numeric_limits.h", "limits"},
    {"type_traits.h", "type_traits"},
};

// Returns the embedded files below a folder, and names each by its path from `root`.
SuppliedHeaders embeddedIn(std::string_view root, std::string_view folder = {}) {
    SuppliedHeaders headers;
    for (const auto &[path, text] : embedded::kernelHeaders) {
        if (path.starts_with(root) && path.substr(root.size()).starts_with(folder)) {
            headers.emplace_back(path.substr(root.size()), text);
        }
    }
    return headers;
}

void addUnder(std::string_view names, std::string_view text, SuppliedHeaders &headers) {
    for (const std::string_view name : split(names, " ")) {
        headers.emplace_back(name, text);
    }
}

void addStandIns(std::span<const StandIn> standIns, SuppliedHeaders &headers) {
    for (const auto &[file, text] : embeddedIn("src/common/compile/headers/")) {
        if (const auto found = std::ranges::find(standIns, file, &StandIn::file);
            found != standIns.end()) {
            addUnder(found->names, text, headers);
        }
    }
}

SuppliedHeaders basicHeaders(const backend::Compiler &compiler) {
    SuppliedHeaders headers = embeddedIn("include/", "gpuabi/language/");
    addUnder(runtimeHeaders, "\n", headers);
    addUnder("hip/hip_runtime.h", "#include <gpuabi/language/hip_spellings.h>\n", headers);
    if (!compiler.hasStandardHeaders()) {
        addStandIns(cLibrary, headers);
    }
    return headers;
}

SuppliedHeaders libraryHeaders(const backend::Compiler &compiler) {
    SuppliedHeaders headers = embeddedIn("include/gpuabi/cc/sdk/");
    if (!compiler.hasStandardHeaders()) {
        addStandIns(cxxLibrary, headers);
    }
    return headers;
}

void addUnlessGiven(backend::Program &program, std::string_view name, std::string_view text) {
    if (std::ranges::count(program.headers, name, &backend::SourceFile::name) == 0) {
        program.headers.push_back({std::string(name), std::string(text)});
    }
}

} // namespace

void addBasicHeaders(backend::Program &program, const backend::Compiler &compiler) {
    for (const auto &[name, text] : basicHeaders(compiler)) {
        addUnlessGiven(program, name, text);
    }
}

void addLibraryHeaders(backend::Program &program, const backend::Compiler &compiler) {
    for (const auto &header : libraryHeaders(compiler)) {
        const auto hasIt = [&](const std::string &folder) {
            std::error_code error;
            return std::filesystem::is_regular_file(pathIn(folder, header.first), error);
        };
        if (std::ranges::none_of(program.options.includeFolders, hasIt)) {
            addUnlessGiven(program, header.first, header.second);
        }
    }
}

std::set<std::string> namesOfSuppliedHeaders(const backend::Compiler &compiler) {
    std::set<std::string> names;
    for (const SuppliedHeaders &headers : {basicHeaders(compiler), libraryHeaders(compiler)}) {
        for (const auto &[name, text] : headers) {
            names.emplace(name);
        }
    }
    return names;
}

std::uint64_t digestOfSuppliedHeaders() {
    std::uint64_t digest = 0;
    for (const auto &[path, text] : embedded::kernelHeaders) {
        digest = digest * 31 + std::hash<std::string_view>()(text);
    }
    return digest;
}

} // namespace gpuabi
