// The releases of Clang that can compile kernels, and where each keeps its parts.
#pragma once

#include <unistd.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuabi::support {

inline constexpr int oldestClang = 19;
inline constexpr int newestClang = 22;

// Returns the names to look for on PATH, the best first.
inline std::vector<std::string> clangNames() {
    std::vector<std::string> names;
    for (int version = newestClang; version >= oldestClang; --version) {
        names.push_back("clang++-" + std::to_string(version));
    }
    names.emplace_back("clang++");
    return names;
}

struct ClangParts {
    int version = 0;         // Only the major number.
    std::string llvmLibrary; // A path or a soname, for dlopen.
    std::string prefix;      // The folder that holds this Clang's bin and lib.
};

// Clang's resource folder is PREFIX/lib/clang/VERSION. Returns nothing for another release.
inline std::optional<ClangParts> clangParts(std::string_view resourceFolder) {
    const auto parentOf = [](std::string_view path) { return path.substr(0, path.rfind('/')); };
    const std::string_view number = resourceFolder.substr(resourceFolder.rfind('/') + 1);
    int version = 0;
    std::from_chars(number.data(), number.data() + number.size(), version);
    if (version < oldestClang || version > newestClang) {
        return std::nullopt;
    }
    const std::string libraries(parentOf(parentOf(resourceFolder)));
    const std::string soname = "libLLVM.so." + std::to_string(version) + ".1";
    ClangParts parts{version, soname, std::string(parentOf(libraries))};
    for (const std::string &name : {"libLLVM-" + std::to_string(version) + ".so", soname}) {
        if (std::string path = libraries + "/" += name; access(path.c_str(), R_OK) == 0) {
            parts.llvmLibrary = std::move(path);
        }
    }
    return parts;
}

} // namespace gpuabi::support
