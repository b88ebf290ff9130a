// Adds gpuabi.h to a file that got the vendor's header unasked: from nvcc, or from the file that
// includes it. The include goes at the start of the innermost branch of an #if that holds the use
// and lies between declarations, so that a build without that branch does not need gpuabi.
#include "names.hpp"
#include "passes.hpp"

#include <algorithm>

namespace gpuabi::cli::port {
namespace {

constexpr std::size_t wholeFile = std::string_view::npos;

/// A branch of an #if, or the whole file.
struct Branch {
    /// The index of the directive that opens it, or wholeFile.
    std::size_t opener = wholeFile;
    /// How many brackets are open where it starts.
    std::size_t brackets = 0;
    bool isBetweenDeclarations = true;
    /// Whether gpuabi.h has been included by now whenever this branch is compiled.
    bool hasOurs = false;
    /// Whether the same holds for each earlier branch of its #if.
    bool earlierHaveOurs = true;
    /// How many includes had been added when it started.
    std::size_t additions = 0;
};

class IncludeAdder {
public:
    IncludeAdder(const PortedFile &file, const NamesFound &names)
        : tokens_(file.tokens), surroundings_(file.surroundings), changes_(file.changes),
          uses_(names.uses) {}

    void run() {
        auto use = uses_.begin();
        for (std::size_t i = 0; i < tokens_.size(); ++i) {
            visitToken(i);
            if (use != uses_.end() && *use == i) {
                visitUse(i);
                ++use;
            }
        }
        for (const Addition &addition : additions_) {
            add(addition);
        }
    }

private:
    struct Addition {
        std::size_t opener;
        /// The index of the first token that needs it.
        std::size_t use;
    };

    void visitToken(std::size_t index) {
        const Token &token = tokens_[index];
        if (token.kind == TokenKind::directive) {
            isInDirective_ = true;
            visitDirective(index);
        } else if (token.kind == TokenKind::endOfDirective) {
            isInDirective_ = false;
        } else if (!isInDirective_) {
            if (token.is("{") || token.is("(")) {
                ++brackets_;
            } else if ((token.is("}") || token.is(")")) && brackets_ > 0) {
                --brackets_;
            }
            isAfterDeclaration_ = token.is(";") || token.is("}");
        }
    }

    void visitDirective(std::size_t index) {
        const std::string_view word = tokens_[index].text;
        if (!tokens_.includedAt(index).empty()) {
            visitInclude(index);
        } else if (word.starts_with("if")) {
            open_.push_back({index, brackets_, brackets_ == 0 && isAfterDeclaration_,
                             open_.back().hasOurs, true, additions_.size()});
        } else if (word.starts_with("el") && open_.size() > 1) {
            Branch &branch = open_.back();
            // Each branch may open the same function in its own way.
            brackets_ = branch.brackets;
            branch.opener = index;
            branch.earlierHaveOurs &= branch.hasOurs;
            branch.hasOurs = open_[open_.size() - 2].hasOurs;
            branch.additions = additions_.size();
        } else if (word == "endif" && open_.size() > 1) {
            const Branch last = open_.back();
            open_.pop_back();
            const bool isElse = tokens_[last.opener].isDirective("else");
            open_.back().hasOurs |= isElse && last.hasOurs && last.earlierHaveOurs;
        }
    }

    void visitInclude(std::size_t index) {
        const Included &included = surroundings_.includedAt(tokens_, index);
        const bool becomesOurs =
            included.kind == Included::Kind::replaced ||
            (included.kind == Included::Kind::ranges && !surroundings_.keepsRanges);
        open_.back().hasOurs |= becomesOurs || included.kind == Included::Kind::ours;
        if (included.kind == Included::Kind::ours) {
            mayHaveOursFor_ = allApis;
        } else if (becomesOurs) {
            mayHaveOursFor_ |= apiOf(tokens_.includedAt(index));
        }
        mayHaveOursFor_ |= included.bringsOursFor;
    }

    void visitUse(std::size_t index) {
        // nvcc includes its runtime's header whatever the conditions are. With any other compiler,
        // the program has already seen to it that an include holds wherever it is needed.
        const bool isSeenTo =
            !surroundings_.isForKernels && (mayHaveOursFor_ & apiOf(tokens_[index].text)) != 0;
        // A macro's body needs the header only where the macro is used.
        const bool comesLater = isInDirective_ && !surroundings_.isForKernels &&
                                surroundings_.includesAny(Included::Kind::replaced);
        if (open_.back().hasOurs || isSeenTo || comesLater) {
            return;
        }
        auto branch = open_.end() - 1;
        while (!branch->isBetweenDeclarations || isInOpener(*branch, index)) {
            --branch;
        }
        // This one comes before those that were added further in, and serves for them too.
        additions_.resize(branch->additions);
        additions_.push_back({branch->opener, index});
        for (; branch != open_.end(); ++branch) {
            branch->hasOurs = true;
        }
    }

    bool isInOpener(const Branch &branch, std::size_t index) const {
        return isInDirective_ && branch.opener != wholeFile &&
               tokens_.endOfDirective(branch.opener) > index;
    }

    /// Whether the directive belongs before any include: a guard, or a macro such as _GNU_SOURCE.
    bool isPreamble(std::size_t index, std::size_t opener) const {
        const std::string_view name = tokens_[index + 1].text;
        const bool isGuard = opener != wholeFile && tokens_[opener].isDirective("ifndef") &&
                             tokens_[opener + 1].text == name;
        return (tokens_[index].isDirective("pragma") && name == "once") ||
               (tokens_[index].isDirective("define") && (isGuard || name.starts_with('_')));
    }

    /// The start of the first token's line, unless a comment belongs to that token.
    std::size_t startOfCode() const {
        const std::string_view source = tokens_.source();
        const std::size_t start = source.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
        const std::string_view before = source.substr(0, tokens_[0].begin);
        const std::string_view gap = before.substr(before.find_last_not_of(" \t\r\n") + 1);
        const std::ptrdiff_t lineEnds = std::ranges::count(gap, '\n');
        const bool standsApart = lineEnds > (tokens_[0].kind == TokenKind::directive ? 0 : 1);
        return standsApart ? before.rfind('\n') + 1 : start;
    }

    void add(const Addition &addition) {
        std::vector<std::string_view> headers{ourHeader};
        if (surroundings_.isForKernels && surroundings_.lacksStandIn) {
            headers.push_back(runtimeStandIn(apiOf(tokens_[addition.use].text)));
        }
        std::size_t next =
            addition.opener == wholeFile ? 0 : tokens_.endOfDirective(addition.opener) + 1;
        while (isPreamble(next, addition.opener)) {
            next = tokens_.endOfDirective(next) + 1;
        }
        for (const std::string_view header : headers) {
            const std::string line = "#include <" + std::string(header) + '>';
            if (next == 0) {
                changes_.addLineBefore(startOfCode(), line);
            } else {
                changes_.addLineAfter(tokens_[next - 1].begin, line);
            }
        }
    }

    const Tokens &tokens_;
    const Surroundings &surroundings_;
    Changes &changes_;
    std::span<const std::size_t> uses_;
    std::vector<Branch> open_{Branch()};
    std::vector<Addition> additions_;
    Apis mayHaveOursFor_ = 0;
    std::size_t brackets_ = 0;
    bool isInDirective_ = false;
    bool isAfterDeclaration_ = true;
};

} // namespace

void addIncludes(const PortedFile &file, const NamesFound &names) {
    IncludeAdder(file, names).run();
}

} // namespace gpuabi::cli::port
