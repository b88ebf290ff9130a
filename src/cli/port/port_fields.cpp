// Renames the fields of the vendors' structs. Any struct could have a field such as "arch" or
// "memoryType", so a field is renamed only if its variable has a vendor's type.
#include "declarations.hpp"
#include "names.hpp"
#include "passes.hpp"

namespace gpuabi::cli::port {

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
        }
    }
}

} // namespace gpuabi::cli::port
