#include "diff.hpp"

#include <algorithm>

namespace gpuabi::cli::port {
namespace {

constexpr std::size_t contextLines = 3;

/// Whole lines, by their numbers from 0, and the edits within them.
struct Block {
    std::size_t firstLine;
    std::size_t endLine;
    std::span<const Edit> edits;
};

/// Where each line starts, and then where the last one ends.
std::vector<std::size_t> lineBounds(std::string_view text) {
    std::vector<std::size_t> bounds{0};
    while (bounds.back() < text.size()) {
        bounds.push_back(std::min(text.find('\n', bounds.back()), text.size() - 1) + 1);
    }
    return bounds;
}

std::vector<Block> changedBlocks(const std::vector<std::size_t> &bounds,
                                 std::span<const Edit> edits) {
    std::vector<Block> blocks;
    std::size_t line = 0;
    const auto advanceTo = [&](std::size_t offset) {
        // What is added at the very end belongs to the last line.
        while (line + 2 < bounds.size() && bounds[line + 1] <= offset) {
            ++line;
        }
        return line;
    };
    for (const Edit &edit : edits) {
        const std::size_t first = advanceTo(edit.begin);
        if (blocks.empty() || blocks.back().endLine < first) {
            blocks.push_back({first, first, {&edit, &edit}});
        }
        blocks.back().endLine = advanceTo(edit.end > edit.begin ? edit.end - 1 : edit.end) + 1;
        blocks.back().edits = {blocks.back().edits.data(), &edit + 1};
    }
    return blocks;
}

/// Returns how many lines it added.
std::size_t addLines(std::string &diff, char mark, std::string_view text) {
    const std::vector<std::size_t> bounds = lineBounds(text);
    for (std::size_t i = 1; i < bounds.size(); ++i) {
        diff.append(1, mark).append(text.substr(bounds[i - 1], bounds[i] - bounds[i - 1]));
    }
    if (!text.empty() && !text.ends_with('\n')) {
        diff += "\n\\ No newline at end of file\n";
    }
    return bounds.size() - 1;
}

/// `git apply` strips a first folder and `patch -p0` does not, so that folder is ".".
std::string nameInDiff(const std::filesystem::path &path) {
    const std::filesystem::path relative = path.lexically_relative(std::filesystem::current_path());
    const std::string name = *relative.begin() == ".." ? path.string() : "./" + relative.string();
    std::string escaped;
    for (const unsigned char c : name) {
        if (c < ' ' || c == '"' || c == '\\') {
            escaped += '\\';
            for (const int shift : {6, 3, 0}) {
                escaped += static_cast<char>('0' + ((c >> shift) & 7));
            }
        } else {
            escaped += static_cast<char>(c);
        }
    }
    return escaped.find_first_of(" \\") == std::string::npos ? name : '"' + escaped + '"';
}

} // namespace

std::string unifiedDiff(const std::filesystem::path &path, std::string_view source,
                        std::span<const Edit> edits) {
    const std::vector<std::size_t> bounds = lineBounds(source);
    const auto lines = [&](std::size_t first, std::size_t end) {
        return source.substr(bounds[first], bounds[end] - bounds[first]);
    };
    const std::string name = nameInDiff(path);
    std::string diff = "--- " + name + "\n+++ " + name + '\n';
    const std::vector<Block> blocks = changedBlocks(bounds, edits);
    std::size_t removed = 0;
    std::size_t added = 0;
    for (auto block = blocks.begin(); block != blocks.end();) {
        const std::size_t oldFirst = block->firstLine - std::min(block->firstLine, contextLines);
        const std::size_t newFirst = oldFirst + added - removed;
        std::string hunk;
        std::size_t line = oldFirst;
        for (; block != blocks.end() && block->firstLine <= line + 2 * contextLines; ++block) {
            addLines(hunk, ' ', lines(line, block->firstLine));
            line = block->endLine;
            removed += addLines(hunk, '-', lines(block->firstLine, line));
            added +=
                addLines(hunk, '+',
                         applyEdits(source, bounds[block->firstLine], bounds[line], block->edits));
        }
        const std::size_t oldEnd = std::min(line + contextLines, bounds.size() - 1);
        addLines(hunk, ' ', lines(line, oldEnd));
        const std::size_t newEnd = oldEnd + added - removed;
        diff += "@@ -" + std::to_string(oldFirst + 1) + ',' + std::to_string(oldEnd - oldFirst) +
                " +" + std::to_string(newFirst + 1) + ',' + std::to_string(newEnd - newFirst) +
                " @@\n" + hunk;
    }
    return diff;
}

} // namespace gpuabi::cli::port
