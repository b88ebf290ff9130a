#include "suffixes.hpp"

#include "fortran.hpp"

#include <algorithm>

namespace gpuabi::cli::port {
namespace {

bool hasSuffixAmong(const std::filesystem::path &path,
                    std::initializer_list<std::string_view> suffixes) {
    // A template for a build's configuration has the suffix before its own.
    const std::filesystem::path lower = inLowerCase(path.filename().native());
    const std::filesystem::path name = lower.extension() == ".in" ? lower.stem() : lower;
    return std::ranges::count(suffixes, name.extension().native()) != 0;
}

} // namespace

bool hasCSuffix(const std::filesystem::path &path) {
    return hasSourceSuffix(path) || hasHeaderSuffix(path);
}

bool hasHeaderSuffix(const std::filesystem::path &path) {
    return hasSuffixAmong(path, {".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inc", ".inl",
                                 ".ipp", ".tpp", ".tcc", ".txx"});
}

bool hasSourceSuffix(const std::filesystem::path &path) {
    return hasSuffixAmong(path, {".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".hip"});
}

bool hasKernelSuffix(const std::filesystem::path &path) {
    return hasSuffixAmong(path, {".cu", ".cuh", ".hip"});
}

bool hasFortranSuffix(const std::filesystem::path &path) {
    return hasSuffixAmong(path, {".f", ".for", ".ftn", ".fpp", ".f77", ".f90", ".f95", ".f03",
                                 ".f08", ".f18", ".fh", ".fi", ".fypp", ".pf", ".cuf", ".hipf"});
}

} // namespace gpuabi::cli::port
