// Collects the edits that `gpuabi port` makes to one file, and its remarks on what the author must
// still do.
#pragma once

#include "tokens.hpp"

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace gpuabi::cli::port {

/// Replaces the bytes from `begin` up to `end`.
struct Edit {
    std::size_t begin;
    std::size_t end;
    std::string text;
};

/// The kinds of work that can be left, by which the summary counts.
enum class Left {
    noEquivalent,
    cannotStay,
    sdkHeader,
    libraryCall,
    difference,
    launch,
    vendorMacro,
    unportedMacro,
    clash,
    fortran,
    link,
    refusal,
};

struct Remark {
    std::size_t line;
    Left kind;
    std::string text;
};

/// Whether lines are counted before or after the edits, which may add or remove some.
enum class Numbering { before, after };

/// Takes edits that do not overlap, and remarks, in any order. The source must outlive it.
class Changes {
public:
    explicit Changes(std::string_view source) : source_(source) {}

    void replace(const Token &token, std::string_view text);
    void erase(std::size_t begin, std::size_t end);
    void insert(std::size_t offset, std::string text);
    /// Adds a line after the one whose line end, if it has one, is at `offset`.
    void addLineAfter(std::size_t offset, std::string_view line);
    /// Adds a line before the one that starts at `offset`.
    void addLineBefore(std::size_t offset, std::string_view line);
    void remark(const Token &token, Left kind, std::string text);
    /// Like remark, but the same text is given only once in a file.
    void remarkOnce(const Token &token, Left kind, std::string text);

    /// The edits, in the order of the source.
    std::vector<Edit> edits() const;
    /// The remarks in the order of the source, with none twice for one line.
    std::vector<Remark> remarks(Numbering numbering) const;

private:
    std::string lineEndNear(std::size_t offset) const;

    std::string_view source_;
    // The keys are offsets. What has the same key stays in the order in which it came.
    std::multimap<std::pair<std::size_t, std::size_t>, std::string> edits_;
    std::multimap<std::size_t, Remark> remarks_;
    std::unordered_set<std::string> saidOnce_;
};

/// The source from `begin` up to `end` after the edits, which are in order and lie within.
std::string applyEdits(std::string_view source, std::size_t begin, std::size_t end,
                       std::span<const Edit> edits);

} // namespace gpuabi::cli::port
