#include "calls.hpp"

namespace gpuabi::cli::port {

Calls::Calls(const Tokens &tokens) : brackets_(tokens.size() + 1) {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const Token &token = tokens[i];
        if (token.is("(") || token.is("{")) {
            open.push_back(i);
            brackets_[i].starts.push_back(i + 1);
        } else if (!open.empty() && (token.is(")") || token.is("}"))) {
            brackets_[open.back()].closer = i;
            open.pop_back();
        } else if (!open.empty() && token.is(",")) {
            brackets_[open.back()].starts.push_back(i + 1);
        }
    }
}

bool isValueUsed(const Tokens &tokens, std::size_t index) {
    const Token &before = tokens[index - 1];
    if (before.is(":") && !tokens.isScope(index - 2)) {
        // The colon may also end a label. Few conditions are longer than this.
        constexpr std::size_t longestBranch = 64;
        for (std::size_t back = 2; back < longestBranch && !tokens[index - back].is(";"); ++back) {
            if (tokens[index - back].is("?")) {
                return true;
            }
        }
    }
    return before.is("(") || before.is("=") || before.is(",") || before.is("?") ||
           before.isWord("return");
}

} // namespace gpuabi::cli::port
