// Declares the passes that `gpuabi port` makes over a file's tokens. No two change the same token,
// so their edits never overlap.
#pragma once

#include "changes.hpp"
#include "project.hpp"
#include "tokens.hpp"

#include <span>

namespace gpuabi::cli::port {

/// What the passes read of a file, and where they note their changes.
struct PortedFile {
    const Tokens &tokens;
    /// The result of vendorTypesOf.
    std::span<const std::string_view> vendorTypes;
    const Surroundings &surroundings;
    Changes &changes;
};

struct NamesFound {
    /// The indices of the tokens that now need gpuabi.h, in order.
    std::vector<std::size_t> uses;
    bool anyWithoutEquivalent = false;
};

/// Renames calls, types and constants, and fits the calls that stay to them.
NamesFound portNames(const PortedFile &file);

/// Renames the fields of the variables that the file declares with a vendor's struct.
void portFields(const PortedFile &file);

/// Puts gpuabi.h and the stand-ins in place of the vendors' headers, and lists those that stay.
void portIncludes(const PortedFile &file, const NamesFound &names);

/// Includes gpuabi.h where the file needs it, and no replaced header gives it.
void addIncludes(const PortedFile &file, const NamesFound &names);

/// Lists the calls of the vendors' other libraries, and macros whose value the port may change.
void listSdkUses(const PortedFile &file);

} // namespace gpuabi::cli::port
