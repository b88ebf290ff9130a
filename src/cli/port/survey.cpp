#include "survey.hpp"

#include "declarations.hpp"
#include "names.hpp"

#include <algorithm>
#include <array>

namespace gpuabi::cli::port {
namespace {

/// A name of the C library, and the stem of the header that declares it.
struct LibraryName {
    std::string_view name;
    std::string_view header;
};

/// The vendors' headers include these headers, so many a file does not.
constexpr std::array<LibraryName, 18> namesFromTheCLibrary{{
    {"EXIT_FAILURE", "stdlib"},
    {"INT_MAX", "limits"},
    {"UINT_MAX", "limits"},
    {"abort", "stdlib"},
    {"assert", "assert"},
    {"atoi", "stdlib"},
    {"calloc", "stdlib"},
    {"exit", "stdlib"},
    {"fprintf", "stdio"},
    {"int32_t", "stdint"},
    {"int64_t", "stdint"},
    {"malloc", "stdlib"},
    {"memcpy", "string"},
    {"memset", "string"},
    {"printf", "stdio"},
    {"uint32_t", "stdint"},
    {"uint64_t", "stdint"},
    {"uint8_t", "stdint"},
}};

bool lacksHeaderFor(std::string_view name, const NameSet &includes) {
    const auto found = std::ranges::find(namesFromTheCLibrary, name, &LibraryName::name);
    if (found == namesFromTheCLibrary.end()) {
        return false;
    }
    const std::string stem(found->header);
    return !includes.contains('<' + stem + ".h") && !includes.contains("<c" + stem);
}

void noteName(const Tokens &tokens, std::size_t index, Survey &survey) {
    const std::string_view name = tokens[index].text;
    Needs &needs = survey.needs;
    const auto vendor = findVendorName(name);
    const std::string_view library = libraryOf(name, tokens.isScope(index + 1));
    if (isHostType(name)) {
        needs.hostTypes = true;
        needs.definesHostTypes |= definesTypeOrMacro(tokens, index);
        needs.hasKernels |= name == "__global__";
    } else if (vendor ? vendor->ours.empty() : !library.empty()) {
        needs.vendorNames = true;
        needs.rangeNames |= isRangeLibrary(library);
        survey.keepsPush |= name.starts_with("nvtxRangePush");
        if (declaresFunctionOrMacro(tokens, index)) {
            survey.ownNames.emplace(name);
        }
    } else {
        needs.vendorNames |= isVendorMacro(name) || isLostGuard(name);
        needs.cLibrary |= lacksHeaderFor(name, survey.includes);
    }
}

} // namespace

Needs &Needs::operator|=(const Needs &other) {
    hostTypes |= other.hostTypes;
    vendorNames |= other.vendorNames;
    rangeNames |= other.rangeNames;
    cLibrary |= other.cLibrary;
    definesHostTypes |= other.definesHostTypes;
    hasKernels |= other.hasKernels;
    return *this;
}

Survey::Survey(const Tokens &tokens) : statements(countStatements(tokens)) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const Token &token = tokens[i];
        const Token &next = tokens[i + 1];
        if (const std::string_view header = tokens.includedAt(i); !header.empty()) {
            includes.insert(next.text.front() + std::string(header));
        } else if (next.kind == TokenKind::literal && inLowerCase(token.text) == "include") {
            // This is Fortran's own statement, whose name may stand in either kind of quote.
            const std::string_view quoted = tokens.spelling(next);
            const std::string include = '"' + std::string(quoted.substr(1, quoted.size() - 2));
            includes.insert(include);
            fortranIncludes.insert(include);
        } else if (token.is("<<<")) {
            needs.hasKernels = true;
        } else if (token.isName() && !isField(tokens, i)) {
            noteName(tokens, i, *this);
        }
    }
}

} // namespace gpuabi::cli::port
