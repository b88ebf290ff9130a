#include "cc/driver/installation.hpp"

#include "base/os/files.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/words.hpp"

#include <filesystem>

namespace gpuabi::cc {

Installation Installation::find() {
    const std::filesystem::path folder =
        std::filesystem::read_symlink("/proc/self/exe").parent_path();
    // Only a build tree has this file. It names the library's folder, and then the headers'.
    if (const auto layout = readWhole(folder / "gpuabi-cc.layout")) {
        const Words lines = wordsOf(*layout, "\n");
        return {{lines.begin() + 1, lines.end()}, lines.front()};
    }
    const std::filesystem::path headers = (folder / GPUABI_INCLUDE_DIR).lexically_normal();
    if (!std::filesystem::exists(headers / "gpuabi/cc/prelude.h")) {
        refuse("gpuabi's headers are not in ", headers.native(),
               ". Link to this program instead of copying it, or move the whole installation.");
    }
    return {{headers / "gpuabi/cc/sdk", headers}, (folder / GPUABI_LIBRARY_DIR).lexically_normal()};
}

Words Installation::compileFlags() const {
    Words flags{"-DGPUABI_CC=1"};
    for (const std::string &folder : includeFolders) {
        // Naming this one would put it ahead of the C++ library's wrappers of its headers.
        if (folder != "/usr/include") {
            add(flags, {"-isystem", folder});
        }
    }
    return flags;
}

Words Installation::linkFlags() const {
    return {pathIn(libraryFolder, "libgpuabi.so"), "-Xlinker", "-rpath", "-Xlinker", libraryFolder};
}

bool Installation::holdsHeader(std::string_view path) const {
    return std::ranges::any_of(includeFolders, [path](const std::string &folder) {
        return path.starts_with(folder.ends_with("sdk") ? folder : pathIn(folder, "gpuabi/"));
    });
}

} // namespace gpuabi::cc
