// Recognizes declarations by the tokens around a name. There is no parser behind this, so each
// answer is what the usual ways of writing C and C++ make likely.
#pragma once

#include "tokens.hpp"

namespace gpuabi::cli::port {

/// Whether the name at `index` follows "." or "->".
bool isField(const Tokens &tokens, std::size_t index);

/// For each token that names a variable, the vendor's type that the file declares it with.
/// For a field it is the type of the field's variable. All others are empty.
std::vector<std::string_view> vendorTypesOf(const Tokens &tokens);

/// Whether the file defines the name at `index` there. The name must be known as a type or a macro.
bool definesTypeOrMacro(const Tokens &tokens, std::size_t index);

bool declaresFunctionOrMacro(const Tokens &tokens, std::size_t index);

} // namespace gpuabi::cli::port
