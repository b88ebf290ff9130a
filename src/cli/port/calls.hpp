// Finds the arguments of calls, and what is done with their results.
#pragma once

#include "tokens.hpp"

namespace gpuabi::cli::port {

/// Each call is given by the index of its name.
class Calls {
public:
    explicit Calls(const Tokens &tokens);

    /// Is 0 if no bracket follows the name, and 1 for empty brackets.
    std::size_t argumentCount(std::size_t call) const { return brackets_[call + 1].starts.size(); }
    /// The index of the argument's first token.
    std::size_t argument(std::size_t call, std::size_t position) const {
        return brackets_[call + 1].starts[position];
    }
    /// The index of the closing bracket, or 0 if there is none.
    std::size_t end(std::size_t call) const { return brackets_[call + 1].closer; }

private:
    struct Bracket {
        std::vector<std::size_t> starts;
        std::size_t closer = 0;
    };

    /// There is one for each token, which is empty unless the token opens a bracket.
    std::vector<Bracket> brackets_;
};

/// Whether the expression that starts at `index` is an operand, and not a statement of its own.
bool isValueUsed(const Tokens &tokens, std::size_t index);

} // namespace gpuabi::cli::port
