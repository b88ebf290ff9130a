// Splits C or C++ source into the preprocessor's tokens. No directive is obeyed, so the tokens
// cover every branch of an #if.
#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace gpuabi::cli::port {

inline constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

enum class TokenKind { name, literal, punctuator, headerName, directive, endOfDirective, none };

struct Token {
    TokenKind kind = TokenKind::none;
    /// Without line splices. For a directive, the word after the #. Empty for a literal.
    std::string_view text;
    std::size_t begin = 0;
    std::size_t end = 0;

    bool isName() const { return kind == TokenKind::name; }
    bool is(std::string_view punctuator) const {
        return kind == TokenKind::punctuator && text == punctuator;
    }
    bool isWord(std::string_view word) const { return isName() && text == word; }
    bool isDirective(std::string_view word) const {
        return kind == TokenKind::directive && text == word;
    }
};

/// Any bytes are accepted. Comments, and the prose of #error and #warning, give no tokens.
/// The source must outlive this object.
class Tokens {
public:
    explicit Tokens(std::string_view source);
    Tokens(const Tokens &) = delete;
    Tokens &operator=(const Tokens &) = delete;

    std::size_t size() const { return tokens_.size(); }
    /// Past either end lies a token of no kind, so that callers can look around without a check.
    const Token &operator[](std::size_t index) const {
        static constexpr Token nothing;
        return index < tokens_.size() ? tokens_[index] : nothing;
    }
    /// Whether the two tokens from `index` on are "::".
    bool isScope(std::size_t index) const {
        return (*this)[index].is(":") && (*this)[index + 1].is(":");
    }
    /// The token as it stands in the source.
    std::string_view spelling(const Token &token) const {
        return source_.substr(token.begin, token.end - token.begin);
    }
    /// The file that the directive at `index` includes. Empty if it is no such directive.
    std::string_view includedAt(std::size_t index) const;
    /// The index of the token that ends the directive in which `index` lies.
    std::size_t endOfDirective(std::size_t index) const;
    std::string_view source() const { return source_; }

private:
    class Lexer;

    std::string_view source_;
    std::vector<Token> tokens_;
    std::deque<std::string> splicedTexts_;
};

} // namespace gpuabi::cli::port
