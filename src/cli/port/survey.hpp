// Notes what a file includes and uses, for the sake of the files that are compiled with it.
#pragma once

#include "fortran.hpp"
#include "tokens.hpp"

#include <set>
#include <string>

namespace gpuabi::cli::port {

/// What some code takes from the vendors' headers, besides the names that are renamed.
struct Needs {
    bool hostTypes = false;
    /// Guards and versions, names with no equivalent, and the calls of other libraries.
    bool vendorNames = false;
    /// A name of NVTX or ROCTx that has no equivalent.
    bool rangeNames = false;
    /// A part of the C library whose header it does not include.
    bool cLibrary = false;
    bool definesHostTypes = false;
    bool hasKernels = false;

    Needs &operator|=(const Needs &other);
};

using NameSet = std::set<std::string, std::less<>>;

struct Survey {
    explicit Survey(const Tokens &tokens);

    /// Each included name, with its opening quote or bracket.
    NameSet includes;
    /// Those of them that Fortran's own statement includes.
    NameSet fortranIncludes;
    Needs needs;
    /// Whether it pushes a range by a call that has no equivalent.
    bool keepsPush = false;
    /// Its own functions and macros that are named like a vendor's.
    NameSet ownNames;
    LineCounts statements;
};

} // namespace gpuabi::cli::port
