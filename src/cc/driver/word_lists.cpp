#include "cc/driver/word_lists.hpp"

#include <cctype>
#include <filesystem>
#include <utility>

namespace gpuabi::cc {
namespace {

bool isDefinition(std::string_view text) {
    const std::string_view name = text.substr(0, text.find('='));
    const auto isOfName = [](unsigned char each) { return std::isalnum(each) != 0 || each == '_'; };
    return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
           std::ranges::all_of(name, isOfName);
}

// nvcc reads -DA=1,B and -Ia,b as lists, where a backslash keeps a comma. A value that makes no
// sense as a list, such as -DSIZES=1,2 or a folder with a comma in its name, stays whole.
Words itemsOf(std::string_view flag, std::string_view value) {
    Words items(1);
    for (std::string_view rest = value; !rest.empty(); rest.remove_prefix(1)) {
        if (rest.front() == ',') {
            items.emplace_back();
        } else {
            rest.remove_prefix(rest.starts_with("\\,") ? 1 : 0);
            items.back() += rest.front();
        }
    }
    std::error_code ignored;
    if (matches(flag, "-D -U") ? !std::ranges::all_of(items, isDefinition)
                               : std::filesystem::exists(value, ignored)) {
        return {joined(items, ",")};
    }
    std::erase(items, "");
    return items;
}

} // namespace

Words unquoted(std::string_view text) {
    Words words;
    bool isInWord = false;
    char quote = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char next = text[at];
        if (quote == 0 && contains(" \t\r\n", {&next, 1})) {
            isInWord = false;
            continue;
        }
        if (!std::exchange(isInWord, true)) {
            words.emplace_back();
        }
        if (next == '\\' && at + 1 < text.size()) {
            words.back() += text[++at];
        } else if (quote != 0 ? next == quote : next == '"' || next == '\'') {
            quote = quote != 0 ? '\0' : next;
        } else {
            words.back() += next;
        }
    }
    return words;
}

Words listed(std::string_view list) {
    Words words;
    for (std::string_view piece : split(list, " \t")) {
        const bool isWhole = matches(piece, "-Wl,* -Wa,* -Wp,* \"-Wl,*");
        words.emplace_back();
        for (; !piece.empty(); piece.remove_prefix(1)) {
            if (piece.starts_with("\\,")) {
                piece.remove_prefix(1);
                words.back() += ',';
            } else if (piece.front() == ',' && !isWhole) {
                words.emplace_back();
            } else if (piece.front() != '"') {
                words.back() += piece.front();
            }
        }
    }
    std::erase(words, "");
    return words;
}

Words withoutLists(const Words &words) {
    Words result;
    for (std::size_t index = 0; index < words.size(); ++index) {
        const std::string &word = words[index];
        const bool isApart =
            matches(word, "-D -U -I -isystem -include") && index + 1 < words.size();
        const std::string flag = isApart ? word : word.substr(0, 2);
        const std::string value = isApart ? words[++index] : word.substr(flag.size());
        const bool isList = (isApart || matches(flag, "-D -U -I -L -l")) && contains(value, ",");
        for (const std::string &item : isList ? itemsOf(flag, value) : Words{value}) {
            add(result, isApart ? Words{flag, item} : Words{flag + item});
        }
    }
    return result;
}

} // namespace gpuabi::cc
