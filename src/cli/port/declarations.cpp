#include "declarations.hpp"

#include "names.hpp"

#include <unordered_map>

namespace gpuabi::cli::port {
namespace {

bool isAccess(const Token &token) {
    return token.is(".") || token.is("->");
}

/// What may stand between a type and its variable, as in "std::vector<T> const &all".
bool decoratesType(const Token &token) {
    return token.is("*") || token.is("&") || token.is(">") || token.text == "const";
}

bool mayEndDeclarator(const Token &token) {
    return token.is(";") || token.is(",") || token.is("=") || token.is(")") || token.is("{");
}

bool mayBeType(std::string_view name) {
    return !name.empty() && name != "return" && name != "sizeof";
}

/// Of a name with no equivalent it is not known, but only a type stands before a variable.
bool isVendorType(std::string_view name) {
    const auto vendor = findVendorName(name);
    return vendor && (vendor->isType || vendor->ours.empty());
}

class VariableTracker {
public:
    explicit VariableTracker(const Tokens &tokens) : tokens_(tokens), types_(tokens.size()) {}

    std::vector<std::string_view> run() && {
        for (std::size_t i = 0; i < tokens_.size(); ++i) {
            const Token &token = tokens_[i];
            if (token.isName() && !decoratesType(token)) {
                visitName(i);
            } else if (token.is("[")) {
                subscripted_.push_back(subject_);
            } else if (token.is("]") && !subscripted_.empty()) {
                subject_ = subscripted_.back();
                subscripted_.pop_back();
            } else if (!isAccess(token) && !decoratesType(token)) {
                visitPunctuator(token);
            }
        }
        return std::move(types_);
    }

private:
    void visitName(std::size_t index) {
        const Token &token = tokens_[index];
        const Token &next = tokens_[index + 1];
        if (isField(tokens_, index)) {
            types_[index] = subject_;
        } else if (isVendorType(previousName_)) {
            typeOf_[token.text] = declaring_ = previousName_;
        } else if (mayEndDeclarator(next) && mayBeType(previousName_)) {
            typeOf_.erase(token.text); // Declared again, with another type.
        } else if (declaratorMayFollow_ && (mayEndDeclarator(next) || next.is("["))) {
            typeOf_[token.text] = declaring_;
        }
        const auto known = typeOf_.find(token.text);
        subject_ = known == typeOf_.end() ? "" : known->second;
        if (!isField(tokens_, index)) {
            types_[index] = subject_;
        }
        previousName_ = token.text;
        declaratorMayFollow_ = false;
    }

    void visitPunctuator(const Token &token) {
        if (token.is(";") || token.is(")") || token.is("}")) {
            declaring_ = {};
        }
        initializing_ = !declaring_.empty() && (initializing_ || token.is("=") || token.is("{"));
        declaratorMayFollow_ = token.is(",") && !declaring_.empty() && !initializing_;
        // An initializer's designators, as in "T x = {.a = 1, .b = 2}".
        subject_ = token.is("{") || token.is(",") ? declaring_ : "";
        previousName_ = {};
    }

    const Tokens &tokens_;
    std::vector<std::string_view> types_;
    std::unordered_map<std::string_view, std::string_view> typeOf_;
    /// The last token, not counting those that decorate a type, if that is a name.
    std::string_view previousName_;
    bool initializing_ = false;
    bool declaratorMayFollow_ = false;
    // Each of these is the name of a vendor's type, or empty.
    std::string_view declaring_;                ///< Of the declaration that is under way.
    std::string_view subject_;                  ///< Of what a "." here would apply to.
    std::vector<std::string_view> subscripted_; ///< Of what stands before each open "[".
};

} // namespace

bool isField(const Tokens &tokens, std::size_t index) {
    return isAccess(tokens[index - 1]);
}

std::vector<std::string_view> vendorTypesOf(const Tokens &tokens) {
    return VariableTracker(tokens).run();
}

bool definesTypeOrMacro(const Tokens &tokens, std::size_t index) {
    const Token &before = tokens[index - 1];
    const Token &after = tokens[index + 1];
    const bool isTagged = before.isWord("struct") || before.isWord("class") ||
                          before.isWord("union") || before.isWord("enum");
    // An attribute such as __align__(16) may stand between the keyword and the name.
    const bool hasBody = after.is("{") && (isTagged || before.is(")"));
    // The name of a type stands before a semicolon only at the end of a typedef or an alias.
    const bool endsTypedef =
        after.is(";") && (before.is("}") || before.is("*") ||
                          (before.isName() && !isTagged && mayBeType(before.text)));
    return before.isDirective("define") || hasBody || endsTypedef ||
           (before.isWord("using") && after.is("="));
}

bool declaresFunctionOrMacro(const Tokens &tokens, std::size_t index) {
    const Token &before = tokens[index - 1];
    const bool followsType = before.isName() && mayBeType(before.text) && before.text != "else" &&
                             before.text != "do" && !tokens[index - 2].isDirective("define");
    return before.isDirective("define") || (followsType && tokens[index + 1].is("("));
}

} // namespace gpuabi::cli::port
