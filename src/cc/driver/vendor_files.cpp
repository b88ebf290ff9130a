#include "cc/driver/vendor_files.hpp"

#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"
#include "base/settings.hpp"
#include "cc/driver/words.hpp"

#include <filesystem>

namespace gpuabi::cc {
namespace {

Words valuesOf(std::initializer_list<const char *> variables) {
    Words values;
    for (const char *variable : variables) {
        if (const char *value = environmentValue(variable); value != nullptr && *value != 0) {
            values.emplace_back(value);
        }
    }
    return values;
}

Words prefixesOf(const std::string &program) {
    Words prefixes;
    for (const std::string &path : programsNamed(program)) {
        prefixes.push_back(std::filesystem::canonical(path).parent_path().parent_path());
    }
    return prefixes;
}

// Versions that are installed side by side are tried from the last name to the first.
Words lastFirst(const std::string &pattern) {
    const Words paths = pathsLike(pattern.c_str());
    return {paths.rbegin(), paths.rend()};
}

std::string firstFile(const Words &folders, std::initializer_list<std::string> names) {
    for (const std::string &folder : folders) {
        for (const std::string &name : names) {
            const std::string path = pathIn(folder, name);
            std::error_code ignored;
            const Words found =
                std::filesystem::exists(path, ignored) ? Words{path} : lastFirst(path);
            if (!found.empty()) {
                return found.front();
            }
        }
    }
    return {};
}

} // namespace

Words cudaRoots(const Options &options) {
    if (!options.cudaPath.empty()) {
        return {options.cudaPath};
    }
    Words roots = valuesOf({"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"});
    add(roots, prefixesOf("ptxas"));
    add(roots, valuesOf({"CONDA_PREFIX"}));
    add(roots, {"/usr/local/cuda", "/opt/cuda", "/usr/lib/nvidia-cuda-toolkit", "/usr/lib/cuda"});
    add(roots, lastFirst("/usr/local/cuda-*"));
    return roots;
}

Words rocmRoots(const Options &options) {
    if (!options.rocmPath.empty()) {
        return {options.rocmPath};
    }
    Words roots = valuesOf({"ROCM_PATH", "HIP_PATH"});
    add(roots, prefixesOf("hipconfig"));
    add(roots, valuesOf({"CONDA_PREFIX"}));
    roots.emplace_back("/opt/rocm");
    add(roots, lastFirst("/opt/rocm-*"));
    return roots;
}

std::string findLibdevice(const Options &options) {
    return firstFile(cudaRoots(options),
                     {"nvvm/libdevice/libdevice.10.bc", "libdevice/libdevice.10.bc"});
}

std::string findPtxas(const Options &options) {
    return firstFile(cudaRoots(options), {"bin/ptxas"});
}

std::string findRocmLibraries(const Options &options, const Toolchain &toolchain) {
    const bool isNamed = !options.rocmLibraries.empty() || !options.rocmPath.empty();
    Words folders = isNamed ? Words() : valuesOf({"HIP_DEVICE_LIB_PATH"});
    add(folders, options.rocmLibraries.empty() ? rocmRoots(options) : Words{options.rocmLibraries});
    if (!isNamed) {
        add(folders, {toolchain.prefix, "/usr"});
    }
    const std::string file = firstFile(
        folders, {"ocml.bc", "amdgcn/bitcode/ocml.bc", "lib*/amdgcn/bitcode/ocml.bc",
                  "lib/*-linux-gnu/amdgcn/bitcode/ocml.bc", "lib*/clang/*/amdgcn/bitcode/ocml.bc",
                  "lib/llvm/lib/clang/*/lib/amdgcn/bitcode/ocml.bc"});
    return std::filesystem::path(file).parent_path();
}

std::string findLld(const Toolchain &toolchain) {
    for (const std::string &name : {pathIn(toolchain.prefix, "bin/ld.lld"),
                                    concat("ld.lld-", toolchain.version), std::string("ld.lld")}) {
        if (const Words found = programsNamed(name); !found.empty()) {
            return found.front();
        }
    }
    return {};
}

} // namespace gpuabi::cc
