#include "changes.hpp"

namespace gpuabi::cli::port {
namespace {

/// A compiler also ends a line at a carriage return that stands alone.
bool endsLine(std::string_view source, std::size_t offset) {
    return source[offset] == '\n' ||
           (source[offset] == '\r' && !source.substr(offset + 1).starts_with('\n'));
}

} // namespace

void Changes::replace(const Token &token, std::string_view text) {
    std::string replacement(text);
    // Splices within the token move behind it, so that later lines keep their numbers.
    for (const char c : source_.substr(token.begin, token.end - token.begin)) {
        if (c == '\\' || c == '\r' || c == '\n') {
            replacement += c;
        }
    }
    edits_.emplace(std::pair(token.begin, token.end), std::move(replacement));
}

void Changes::erase(std::size_t begin, std::size_t end) {
    edits_.emplace(std::pair(begin, end), "");
}

void Changes::insert(std::size_t offset, std::string text) {
    edits_.emplace(std::pair(offset, offset), std::move(text));
}

std::string Changes::lineEndNear(std::size_t offset) const {
    std::size_t end = source_.find_first_of("\r\n", offset);
    end = end != std::string_view::npos ? end : source_.find_first_of("\r\n");
    if (end == std::string_view::npos) {
        return "\n";
    }
    return std::string(source_.substr(end, endsLine(source_, end) ? 1 : 2));
}

void Changes::addLineAfter(std::size_t offset, std::string_view line) {
    insert(offset, lineEndNear(offset).append(line));
}

void Changes::addLineBefore(std::size_t offset, std::string_view line) {
    insert(offset, std::string(line) + lineEndNear(offset));
}

void Changes::remark(const Token &token, Left kind, std::string text) {
    remarks_.emplace(token.begin, Remark{0, kind, std::move(text)});
}

void Changes::remarkOnce(const Token &token, Left kind, std::string text) {
    if (saidOnce_.insert(text).second) {
        remark(token, kind, std::move(text));
    }
}

std::vector<Edit> Changes::edits() const {
    std::vector<Edit> sorted;
    sorted.reserve(edits_.size());
    for (const auto &[place, text] : edits_) {
        sorted.push_back({place.first, place.second, text});
    }
    return sorted;
}

std::vector<Remark> Changes::remarks(Numbering numbering) const {
    const std::vector<Edit> applied = numbering == Numbering::after ? edits() : std::vector<Edit>();
    const std::string text = applyEdits(source_, 0, source_.size(), applied);
    std::vector<Remark> result;
    std::unordered_set<std::string> said;
    auto edit = applied.begin();
    std::size_t added = 0;
    std::size_t removed = 0;
    std::size_t line = 1;
    std::size_t offset = 0;
    for (const auto &[place, each] : remarks_) {
        for (; edit != applied.end() && edit->end <= place; ++edit) {
            added += edit->text.size();
            removed += edit->end - edit->begin;
        }
        for (; offset < place + added - removed; ++offset) {
            line += endsLine(text, offset) ? 1 : 0;
        }
        if (said.insert(std::to_string(line) + ':' + each.text).second) {
            result.push_back({line, each.kind, each.text});
        }
    }
    return result;
}

std::string applyEdits(std::string_view source, std::size_t begin, std::size_t end,
                       std::span<const Edit> edits) {
    std::string result;
    for (const Edit &edit : edits) {
        result.append(source.substr(begin, edit.begin - begin)).append(edit.text);
        begin = edit.end;
    }
    return result.append(source.substr(begin, end - begin));
}

} // namespace gpuabi::cli::port
