#include "summary.hpp"

#include <cstdio>

namespace gpuabi::cli::port {
namespace {

const char *labelOf(Left kind) {
    switch (kind) {
    case Left::noEquivalent:
        return "Names with no equivalent";
    case Left::cannotStay:
        return "Calls that cannot stay as they are";
    case Left::sdkHeader:
        return "Headers of a vendor's SDK";
    case Left::libraryCall:
        return "Calls of a vendor's libraries";
    case Left::difference:
        return "Equivalents that differ";
    case Left::launch:
        return "Files with <<<>>> launches";
    case Left::vendorMacro:
        return "Versions, guards and host types to check";
    case Left::unportedMacro:
        return "Macros that were not ported";
    case Left::clash:
        return "Names that may clash";
    case Left::fortran:
        return "Fortran files";
    case Left::link:
        return "Links that were not followed";
    case Left::refusal:
        return "Files refused";
    }
    return "";
}

} // namespace

void Summary::countFile(bool isChanged) {
    ++files_;
    changedFiles_ += isChanged ? 1 : 0;
}

void Summary::list(const std::string &place, Left kind, std::string_view text) {
    ++left_[kind];
    std::fprintf(stderr, "%s: %s\n", place.c_str(), std::string(text).c_str());
}

void Summary::refuse(const std::string &name, std::string_view reason) {
    list("gpuabi: " + name, Left::refusal, reason);
}

void Summary::print(bool inPlace) const {
    std::fprintf(stderr, "Files %s: %zu of %zu\n", inPlace ? "changed" : "in the diff",
                 changedFiles_, files_);
    std::fputs(left_.empty() ? "Left to do: nothing\n" : "Left to do:\n", stderr);
    for (const auto &[kind, count] : left_) {
        std::fprintf(stderr, "  %s: %zu\n", labelOf(kind), count);
    }
}

} // namespace gpuabi::cli::port
