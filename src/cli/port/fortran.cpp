#include "fortran.hpp"

#include <algorithm>
#include <cctype>

namespace gpuabi::cli::port {
namespace {

bool isAmong(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, inLowerCase(text)) != 0;
}

/// Judges the tokens from `first` up to `end`, which are a line that does not end as C's do.
bool isFortranStatement(const Tokens &tokens, std::size_t first, std::size_t end) {
    const Token &word = tokens[first];
    const Token &last = tokens[end - 1];
    if (end - first < 2) {
        return isAmong(word.text, {"end", "endif", "enddo", "contains", "interface"});
    }
    const Token &second = tokens[first + 1];
    if (second.isName() &&
        isAmong(word.text, {"call", "use", "implicit", "module", "program", "subroutine", "end",
                            "integer", "real", "logical"})) {
        return true;
    }
    if (isAmong(word.text, {"integer", "real", "logical", "character", "type", "attributes"})) {
        return second.is("(") || second.is("*") || second.is(",") || second.is(":");
    }
    const bool isComment = word.is("!") && second.begin > word.end;
    return isComment || (isAmong(word.text, {"if", "else"}) && isAmong(last.text, {"then"}));
}

/// A small include file may have only such lines. In C they are parts of longer statements.
bool mayBeFortranStatement(const Tokens &tokens, std::size_t first, std::size_t end) {
    const bool isContinued = tokens[first].is("&") || tokens[end - 1].is("&");
    const bool assignsCall = tokens[first + 1].is("=") && tokens[first + 3].is("(");
    return isContinued || assignsCall || isAmong(tokens[first].text, {"if"});
}

/// Judges a directive, whose last token comes before `end`.
bool definesFortran(const Tokens &tokens, std::size_t first, std::size_t end) {
    if (!tokens[first].isDirective("define")) {
        return false;
    }
    for (std::size_t i = first + 2; i < end; ++i) {
        const bool isOperator = tokens[i].is(".") && tokens[i + 2].is(".") &&
                                isAmong(tokens[i + 1].text, {"eq", "ne", "and", "or", "not"});
        if (isOperator || (isAmong(tokens[i].text, {"call"}) && tokens[i + 1].isName()) ||
            (tokens[i].is(")") && isAmong(tokens[i + 1].text, {"then"}))) {
            return true;
        }
    }
    return false;
}

bool startsLine(const Tokens &tokens, std::size_t index) {
    const std::size_t gap = tokens[index - 1].end;
    return tokens.source().substr(gap, tokens[index].begin - gap).find_first_of("\r\n") !=
           std::string_view::npos;
}

} // namespace

std::string inLowerCase(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    return lower;
}

LineCounts countStatements(const Tokens &tokens) {
    LineCounts counts;
    std::size_t mayBeFortran = 0;
    for (std::size_t first = 0, end = 0; first < tokens.size(); first = end) {
        if (tokens[first].kind == TokenKind::directive) {
            end = tokens.endOfDirective(first) + 1;
            mayBeFortran += definesFortran(tokens, first, end - 1) ? 1 : 0;
            continue;
        }
        for (end = first + 1; end < tokens.size() && !startsLine(tokens, end);) {
            ++end;
        }
        const Token &last = tokens[end - 1];
        if (last.is(";") || last.is("{") || last.is("}")) {
            ++counts.c;
        } else if (!last.is(",")) {
            counts.fortran += isFortranStatement(tokens, first, end) ? 1 : 0;
            mayBeFortran += mayBeFortranStatement(tokens, first, end) ? 1 : 0;
        }
    }
    counts.fortran += counts.c == 0 ? mayBeFortran : 0;
    return counts;
}

bool mentionsVendor(std::string_view source) {
    const std::string text = inLowerCase(source);
    for (std::size_t at = text.find("hip"); at != std::string::npos;
         at = text.find("hip", at + 1)) {
        if (at == 0 || std::isalpha(static_cast<unsigned char>(text[at - 1])) == 0) {
            return true;
        }
    }
    return text.find("cuda") != std::string::npos || text.find("<<<") != std::string::npos;
}

} // namespace gpuabi::cli::port
