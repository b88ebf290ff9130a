#include "tokens.hpp"

#include <algorithm>

namespace gpuabi::cli::port {
namespace {

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

/// Bytes past ASCII count as letters, whatever their encoding.
bool isNamePart(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) || c == '_' || c == '$' ||
           static_cast<unsigned char>(c) >= 0x80;
}

bool isLineEnd(char c) {
    return c == '\n' || c == '\r';
}

bool isBlank(char c) {
    return c == ' ' || c == '\t' || c == '\v' || c == '\f';
}

bool isRawPrefix(std::string_view name) {
    return name == "R" || name == "LR" || name == "uR" || name == "UR" || name == "u8R";
}

/// Steps through the characters of a source, and over its line splices.
class Cursor {
public:
    explicit Cursor(std::string_view source) : source_(source) { moveTo(0); }

    bool atEnd() const { return next_ == source_.size(); }
    bool atLineEnd() const { return atEnd() || isLineEnd(peek()); }
    char peek() const { return atEnd() ? '\0' : source_[next_]; }
    /// Where the next character is.
    std::size_t next() const { return next_; }
    /// Where the last character that was taken ends.
    std::size_t taken() const { return taken_; }

    char take() {
        const char c = peek();
        moveTo(next_ + 1);
        return c;
    }

    bool take(char wanted) {
        const bool found = peek() == wanted;
        if (found) {
            take();
        }
        return found;
    }

    void moveTo(std::size_t offset) {
        next_ = taken_ = std::min(offset, source_.size());
        while (peek() == '\\') {
            // Compilers allow blanks between the backslash and the line's end.
            const std::size_t end = source_.find_first_not_of(" \t", next_ + 1);
            if (end == std::string_view::npos || !isLineEnd(source_[end])) {
                break;
            }
            next_ = end + (source_.substr(end).starts_with("\r\n") ? 2 : 1);
        }
    }

private:
    std::string_view source_;
    std::size_t next_ = 0;
    std::size_t taken_ = 0;
};

} // namespace

class Tokens::Lexer {
public:
    Lexer(std::string_view source, Tokens &result)
        : source_(source), cursor_(source), result_(result) {}

    void run() {
        if (source_.starts_with(byteOrderMark)) {
            cursor_.moveTo(byteOrderMark.size());
        }
        while (!cursor_.atEnd()) {
            const std::size_t begin = cursor_.next();
            const char first = cursor_.take();
            if (isLineEnd(first)) {
                endLine(begin);
            } else if (first == '/' && cursor_.take('/')) {
                skipLine();
            } else if (first == '/' && cursor_.take('*')) {
                skipBlockComment();
            } else if (!isBlank(first)) {
                const TokenKind kind = finishToken(first, begin);
                add({kind, kind == TokenKind::literal ? "" : textFrom(begin), begin,
                     cursor_.taken()});
            }
        }
        endLine(source_.size());
    }

private:
    enum class Place { lineStart, afterHash, directive, prose, code };

    TokenKind finishToken(char first, std::size_t begin) {
        if ((first == '<' || first == '"') && expectsHeaderName()) {
            skipHeaderName(first == '<' ? '>' : '"');
            return TokenKind::headerName;
        }
        if (first == '"' || first == '\'') {
            skipQuoted(first);
            return TokenKind::literal;
        }
        if (isDigit(first)) {
            skipNumber();
            return TokenKind::literal;
        }
        if (isNamePart(first)) {
            while (isNamePart(cursor_.peek())) {
                cursor_.take();
            }
            const bool isRaw = cursor_.peek() == '"' && isRawPrefix(textFrom(begin));
            return isRaw && skipRawString() ? TokenKind::literal : TokenKind::name;
        }
        // Only ##, -> and <<< matter as wholes.
        if (first == '#' || first == '-') {
            cursor_.take(first == '#' ? '#' : '>');
        }
        while (first == '<' && cursor_.take('<')) {
        }
        return TokenKind::punctuator;
    }

    void add(const Token &token) {
        if (place_ == Place::lineStart && token.is("#")) {
            result_.tokens_.push_back({TokenKind::directive, "", token.begin, token.end});
            place_ = Place::afterHash;
        } else if (place_ == Place::afterHash) {
            result_.tokens_.back().text = token.text;
            place_ =
                token.text == "error" || token.text == "warning" ? Place::prose : Place::directive;
        } else if (place_ != Place::prose) {
            result_.tokens_.push_back(token);
            place_ = place_ == Place::lineStart ? Place::code : place_;
        }
    }

    void endLine(std::size_t offset) {
        if (place_ != Place::lineStart && place_ != Place::code) {
            result_.tokens_.push_back({TokenKind::endOfDirective, "", offset, offset});
        }
        place_ = Place::lineStart;
    }

    bool expectsHeaderName() const {
        const Token &last = result_[result_.size() - 1];
        return last.isDirective("include") || last.isDirective("include_next") ||
               (last.is("(") && result_[result_.size() - 2].text.starts_with("__has_include"));
    }

    std::string_view textFrom(std::size_t begin) {
        const std::string_view written = source_.substr(begin, cursor_.taken() - begin);
        if (written.find('\\') == std::string_view::npos) {
            return written;
        }
        std::string &text = result_.splicedTexts_.emplace_back();
        for (Cursor each(written); !each.atEnd();) {
            text += each.take();
        }
        return text;
    }

    void skipLine() {
        while (!cursor_.atLineEnd()) {
            cursor_.take();
        }
    }

    void skipBlockComment() {
        while (!cursor_.atEnd()) {
            if (cursor_.take() == '*' && cursor_.take('/')) {
                return;
            }
        }
    }

    void skipHeaderName(char closer) {
        while (!cursor_.atLineEnd() && cursor_.take() != closer) {
        }
    }

    /// As in a compiler, a quote with no partner, such as an apostrophe in a disabled block, takes
    /// the rest of its line.
    void skipQuoted(char quote) {
        while (!cursor_.atLineEnd() && !cursor_.take(quote)) {
            if (cursor_.take() == '\\' && !cursor_.atLineEnd()) {
                cursor_.take();
            }
        }
    }

    void skipNumber() {
        while (true) {
            Cursor ahead = cursor_;
            ahead.take('\''); // A digit separator, if a digit follows.
            if (!isNamePart(ahead.peek()) && ahead.peek() != '.') {
                return;
            }
            ahead.take();
            cursor_ = ahead;
        }
    }

    /// Starts at the quote, and stays there if no delimiter follows. Splices do not count inside.
    bool skipRawString() {
        constexpr std::size_t longestDelimiter = 16;
        const std::string_view opener = source_.substr(cursor_.next() + 1, longestDelimiter + 1);
        const std::size_t length = opener.find_first_of("() \\\t\r\n");
        if (length == std::string_view::npos || opener[length] != '(') {
            return false;
        }
        const std::string closer = ')' + std::string(opener.substr(0, length)) + '"';
        const std::size_t end = source_.find(closer, cursor_.next());
        cursor_.moveTo(end == std::string_view::npos ? end : end + closer.size());
        return true;
    }

    std::string_view source_;
    Cursor cursor_;
    Tokens &result_;
    Place place_ = Place::lineStart;
};

Tokens::Tokens(std::string_view source) : source_(source) {
    Lexer(source, *this).run();
}

std::string_view Tokens::includedAt(std::size_t index) const {
    const Token &header = (*this)[index + 1];
    if (!(*this)[index].isDirective("include") || header.kind != TokenKind::headerName) {
        return {};
    }
    const bool isClosed = header.text.ends_with('>') || header.text.ends_with('"');
    return isClosed ? header.text.substr(1, header.text.size() - 2) : "";
}

std::size_t Tokens::endOfDirective(std::size_t index) const {
    while (index < size() && tokens_[index].kind != TokenKind::endOfDirective) {
        ++index;
    }
    return index;
}

} // namespace gpuabi::cli::port
