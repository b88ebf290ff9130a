// Renames the fields of the vendors' structs. Any struct could have a field such as "arch" or
// "memoryType", so a field is renamed only if its variable has a vendor's type.
#include "declarations.hpp"
#include "names.hpp"
#include "passes.hpp"

namespace gpuabi::cli::port {

namespace {

/// A kernel node's sizes are no dim3. Only C++ converts between the two, and only their values.
bool needsDim3(const PortedFile &file, std::size_t index) {
    const Tokens &tokens = file.tokens;
    const bool isWhole = (tokens[index].isWord("gridDim") || tokens[index].isWord("blockDim")) &&
                         !tokens[index + 1].is(".");
    return isWhole && file.vendorTypes[index].ends_with("KernelNodeParams") &&
           (file.surroundings.isC || tokens[index - 3].is("&"));
}

} // namespace

void portFields(const PortedFile &file) {
    for (std::size_t i = 0; i < file.tokens.size(); ++i) {
        const Token &token = file.tokens[i];
        const std::string_view type = file.vendorTypes[i];
        if (type.empty() || !isField(file.tokens, i)) {
            continue;
        }
        const auto field = findVendorField(type, token.text);
        if (field && field->ours.empty()) {
            file.changes.remark(token, Left::noEquivalent,
                                "the field " + std::string(token.text) + " of " +
                                    std::string(type) + " has no equivalent in gpuabi");
        } else if (field) {
            file.changes.replace(token, field->ours);
        } else if (needsDim3(file, i)) {
            file.changes.remark(token, Left::difference,
                                "the field " + std::string(token.text) +
                                    " is a gpuDim3, and not a dim3: use its x, y and z");
        }
    }
}

} // namespace gpuabi::cli::port
