#include "declarations.hpp"
#include "names.hpp"
#include "passes.hpp"

#include <charconv>

namespace gpuabi::cli::port {
namespace {

/// Whether the version at `index` is tested in a way that gives the same answer for `value` and
/// for every later release.
bool isSettledFrom(unsigned long value, const Tokens &tokens, std::size_t index) {
    const Token &before = tokens[index - (tokens[index - 1].is("(") ? 2 : 1)];
    if (before.isWord("defined") || before.isDirective("ifdef") || before.isDirective("ifndef")) {
        return true;
    }
    const bool isAbove = tokens[index + 1].is(">");
    const bool orEqual = tokens[index + 2].is("=");
    const std::string_view number = tokens.spelling(tokens[index + (orEqual ? 3 : 2)]);
    unsigned long limit = 0;
    const bool isNumber = std::from_chars(number.begin(), number.end(), limit).ec == std::errc();
    return (isAbove || tokens[index + 1].is("<")) && isNumber &&
           (isAbove == orEqual ? limit <= value : limit < value);
}

void listLibraryCall(const PortedFile &file, std::size_t index) {
    const Tokens &tokens = file.tokens;
    const Token &token = tokens[index];
    const bool isNamespace = tokens.isScope(index + 1);
    const std::string_view library = libraryOf(token.text, isNamespace);
    if (library.empty() || !(isNamespace || tokens[index + 1].is("(")) ||
        file.surroundings.ownNames.contains(token.text) ||
        (isRangeLibrary(library) && !file.surroundings.keepsRanges)) {
        return;
    }
    std::string name(token.text);
    if (isNamespace) {
        name.append("::").append(tokens[index + 3].text);
    }
    file.changes.remarkOnce(token, Left::libraryCall,
                            name + " belongs to " + std::string(library) +
                                ", and still needs the vendor's SDK");
}

void listMacro(const PortedFile &file, std::size_t index) {
    const Token &token = file.tokens[index];
    const Surroundings &surroundings = file.surroundings;
    const auto version = versionWithoutSdk(token.text);
    if (version && !isSettledFrom(*version, file.tokens, index)) {
        file.changes.remark(token, Left::vendorMacro,
                            std::string(token.text) + " is " + std::to_string(*version) +
                                " in a build with no SDK, unless you define it");
    } else if (isLostGuard(token.text)) {
        file.changes.remark(token, Left::vendorMacro,
                            std::string(token.text) + " is the guard of a vendor's header that may "
                                                      "no longer be included: test GPUABI_H");
    }
    // A header that was ported in an earlier run did not know of this file.
    if (surroundings.lacksStandIn && surroundings.reachesOnlyOurs && !surroundings.isForKernels &&
        (isHostType(token.text) || isVendorMacro(token.text))) {
        file.changes.remarkOnce(token, Left::vendorMacro,
                                std::string(token.text) + " is not in gpuabi.h: include <" +
                                    std::string(runtimeStandIn(apiOf(token.text))) + '>');
    }
}

} // namespace

void listSdkUses(const PortedFile &file) {
    for (std::size_t i = 0; i < file.tokens.size(); ++i) {
        if (file.tokens[i].isName() && !isField(file.tokens, i)) {
            listLibraryCall(file, i);
            listMacro(file, i);
        }
    }
}

} // namespace gpuabi::cli::port
