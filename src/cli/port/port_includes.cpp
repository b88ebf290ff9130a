#include "names.hpp"
#include "passes.hpp"

#include <algorithm>

namespace gpuabi::cli::port {
namespace {

/// Knows which headers have been included in a way that holds whenever the present line is
/// compiled.
class Branches {
public:
    void visit(const Token &directive) {
        const bool ends = directive.text == "endif";
        if (directive.text.starts_with("if")) {
            ++depth_;
        } else if ((ends || directive.text.starts_with("el")) && depth_ > 0) {
            std::erase_if(depths_, [&](const auto &each) { return each.second == depth_; });
            depth_ -= ends ? 1 : 0;
        }
    }

    /// Returns whether this include is needed.
    bool include(std::string_view header) { return depths_.emplace(header, depth_).second; }

private:
    std::size_t depth_ = 0;
    std::map<std::string_view, std::size_t> depths_;
};

/// Erases the directive's whole line, unless that also holds a comment.
void eraseDirective(std::string_view source, std::size_t begin, std::size_t end, Changes &changes) {
    end = std::min(source.find_first_not_of(" \t", end), source.size());
    const std::size_t indent = source.substr(0, begin).find_last_not_of(" \t") + 1;
    if (source.substr(0, indent).ends_with('\n')) {
        for (const std::string_view lineEnd : {"\n", "\r\n"}) {
            if (source.substr(end).starts_with(lineEnd)) {
                changes.erase(indent, end + lineEnd.size());
                return;
            }
        }
    }
    changes.erase(begin, end);
}

class IncludePass {
public:
    IncludePass(const PortedFile &file, const NamesFound &names)
        : tokens_(file.tokens), surroundings_(file.surroundings), changes_(file.changes),
          keepsBoth_(names.anyWithoutEquivalent &&
                     surroundings_.includesAny(Included::Kind::ours)) {}

    void run() {
        for (std::size_t i = 0; i < tokens_.size(); ++i) {
            if (!tokens_.includedAt(i).empty()) {
                visitInclude(i);
            } else if (tokens_[i].kind == TokenKind::directive) {
                branches_.visit(tokens_[i]);
            } else if (tokens_[i].kind == TokenKind::headerName && tokens_[i - 1].is("(")) {
                visitHeaderTest(tokens_[i]);
            }
        }
    }

private:
    void visitInclude(std::size_t index) {
        using enum Included::Kind;
        const std::string_view name = tokens_.includedAt(index);
        const Token &header = tokens_[index + 1];
        const Included::Kind kind = surroundings_.includedAt(tokens_, index).kind;
        if (kind == ours || kind == standIn) {
            if (!branches_.include(name) && replacedAny_) {
                erase(index);
            }
        } else if (kind == replaced && !keepsBoth_) {
            const ReplacedHeader &vendors = *findReplacedHeader(name);
            replace(index, surroundings_.needsStandIns ? vendors.standIn : "");
        } else if (kind == ranges && !surroundings_.keepsRanges) {
            replace(index, "");
        } else if (kind == replaced || kind == ranges || kind == sdk) {
            changes_.remark(header, Left::sdkHeader,
                            std::string(header.text) + " still needs the vendor's SDK");
        }
    }

    /// With no SDK, __has_include of a header that we replace would choose the code for no GPU.
    void visitHeaderTest(const Token &header) {
        const std::string_view name = header.text.substr(1, header.text.size() - 2);
        const ReplacedHeader *vendors = findReplacedHeader(name);
        if (vendors ? !keepsBoth_ && !(header.text.starts_with('"') && vendors->isCommonplace)
                    : isRangeHeader(name) && !surroundings_.keepsRanges) {
            changes_.replace(header,
                             header.text.front() + std::string(ourHeader) + header.text.back());
        }
    }

    /// `standIn` may be empty.
    void replace(std::size_t index, std::string_view standIn) {
        const Token &header = tokens_[index + 1];
        std::vector<std::string> needed;
        for (const std::string_view name : {ourHeader, standIn}) {
            if (!name.empty() && branches_.include(name)) {
                needed.push_back(header.text.front() + std::string(name) + header.text.back());
            }
        }
        if (needed.empty()) {
            erase(index);
            return;
        }
        replacedAny_ = true;
        changes_.replace(header, needed.front());
        if (needed.size() > 1) {
            changes_.addLineAfter(tokens_[tokens_.endOfDirective(index)].begin,
                                  "#include " + needed.back());
        }
    }

    void erase(std::size_t index) {
        eraseDirective(tokens_.source(), tokens_[index].begin, tokens_[index + 1].end, changes_);
    }

    const Tokens &tokens_;
    const Surroundings &surroundings_;
    Changes &changes_;
    /// The file includes gpuabi.h already, and the vendor's header for what gpuabi lacks.
    const bool keepsBoth_;
    Branches branches_;
    bool replacedAny_ = false;
};

} // namespace

void portIncludes(const PortedFile &file, const NamesFound &names) {
    IncludePass(file, names).run();
}

} // namespace gpuabi::cli::port
