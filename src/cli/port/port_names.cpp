#include "calls.hpp"
#include "declarations.hpp"
#include "names.hpp"
#include "passes.hpp"

#include <algorithm>
#include <array>

namespace gpuabi::cli::port {
namespace {

/// Whether a vendor's call takes the renamed type as it took its own.
bool isSameAsVendors(const VendorName &type) {
    constexpr std::array same{"gpuStream_t", "gpuEvent_t", "gpuDevice_t", "gpuHostFn_t"};
    return std::ranges::count(same, type.ours) != 0 || type.name == "hipDeviceptr_t";
}

std::string becomes(const VendorName &vendor, std::string_view which) {
    return std::string(vendor.name) + " becomes " + std::string(vendor.ours) + ", which " +
           std::string(which);
}

class NamePass {
public:
    explicit NamePass(const PortedFile &file)
        : file_(file), tokens_(file.tokens), changes_(file.changes), calls_(tokens_) {}

    NamesFound run() {
        for (std::size_t i = 0; i < tokens_.size(); ++i) {
            const Token &token = tokens_[i];
            if (token.isDirective("define") && refuseMacro(tokens_[i + 1])) {
                i = tokens_.endOfDirective(i);
            } else if (token.is("<<<") && tokens_[i - 1].text != "operator") {
                changes_.remarkOnce(token, Left::launch,
                                    "<<<>>> needs nvcc or hipcc; gpuModuleCompile does not");
            } else if (token.isName()) {
                visitName(i);
            }
        }
        if (!found_.uses.empty() && !file_.surroundings.includesAny(Included::Kind::ours)) {
            remarkOnClashes();
        }
        return found_;
    }

private:
    /// Renamed, "#define gpuFree cudaFree" or "#define cudaFree hipFree" would name itself.
    bool refuseMacro(const Token &macro) {
        const auto vendor = findVendorName(macro.text);
        const std::string_view ours = vendor ? vendor->ours : macro.text;
        if (!isOurName(ours)) {
            return false;
        }
        changes_.remark(macro, Left::unportedMacro,
                        "#define " + std::string(macro.text) + " is left as it is: delete " +
                            "or rename it, since gpuabi.h has " + std::string(ours));
        return true;
    }

    void visitName(std::size_t index) {
        const Token &token = tokens_[index];
        const auto vendor = findVendorName(token.text);
        const bool pastedOnto = tokens_[index + 1].is("##");
        if (pastedOnto || tokens_[index - 1].is("##")) {
            if (vendor || (pastedOnto && beginsVendorName(token.text))) {
                changes_.remark(token, Left::unportedMacro,
                                std::string(token.text) +
                                    " is pasted with ##, and is left as it is");
            }
        } else if (vendor && vendor->ours.empty()) {
            keep(index, *vendor);
        } else if (vendor) {
            if (!staysAllTheSame(index)) {
                rename(index, *vendor);
            }
        } else if (isOurName(token.text)) {
            usesOfOurNames_.push_back(&token);
        } else if (index < stayingEnd_) {
            checkArgument(index);
        } else if (isDeviceWideCubCall(index)) {
            castStatus(index);
        } else {
            keepAssignment(index);
        }
    }

    /// The fields of a struct with no equivalent take the vendor's constants too.
    void keepAssignment(std::size_t variable) {
        const auto type = findVendorName(file_.vendorTypes[variable]);
        if (!type || !type->ours.empty() || isField(tokens_, variable)) {
            return;
        }
        std::size_t next = variable + 1;
        while (isField(tokens_, next + 1)) {
            next += 2;
        }
        if (next > variable + 1 && tokens_[next].is("=") && !tokens_[next + 1].is("=")) {
            while (next < tokens_.size() && !tokens_[next].is(";") &&
                   tokens_[next].kind != TokenKind::endOfDirective) {
                ++next;
            }
            staying_ = &tokens_[variable];
            stayingEnd_ = next;
        }
    }

    void keep(std::size_t index, const VendorName &vendor) {
        const Token &token = tokens_[index];
        if (file_.surroundings.ownNames.contains(token.text) && vendor.name != token.text) {
            return; // It only starts as a family of the vendor's names does.
        }
        found_.anyWithoutEquivalent = true;
        const std::string advice(vendor.remark);
        changes_.remark(token, Left::noEquivalent,
                        std::string(token.text) + " has no equivalent in gpuabi" +
                            (advice.empty() ? "" : ": " + advice));
        const bool isCall = tokens_[index + 1].is("(") && !isField(tokens_, index) &&
                            !file_.surroundings.ownNames.contains(token.text);
        if (isCall && index >= stayingEnd_) {
            staying_ = &token;
            stayingEnd_ = calls_.end(index);
            if (returnsStatus(token.text)) {
                castStatus(index);
            }
        }
    }

    /// A call that stays takes the vendor's constants and types, and not their equivalents.
    bool staysAllTheSame(std::size_t index) const {
        const std::string_view name = tokens_[index].text;
        const bool isCall = tokens_[index + 1].is("(") && !name.starts_with("make_");
        return (index < stayingEnd_ && !isCall) ||
               (file_.surroundings.keepsRanges && isRangeLibrary(libraryOf(name, false)));
    }

    /// The code around a call that stays now expects a gpuError_t, whose values are the vendor's.
    void castStatus(std::size_t index) {
        if (isValueUsed(tokens_, index)) {
            changes_.insert(tokens_[index].begin, "(gpuError_t)");
            found_.uses.push_back(index);
        }
    }

    /// These are the calls of CUB that return the runtime's status, as cub::DeviceScan::Sum does.
    bool isDeviceWideCubCall(std::size_t index) const {
        return (tokens_[index].text == "cub" || tokens_[index].text == "hipcub") &&
               tokens_.isScope(index + 1) && tokens_[index + 3].text.starts_with("Device") &&
               tokens_.isScope(index + 4);
    }

    void checkArgument(std::size_t index) {
        const auto type = findVendorName(file_.vendorTypes[index]);
        const bool isWhole = !isField(tokens_, index) && !isField(tokens_, index + 2);
        if (!type || !type->isType || !isWhole || isSameAsVendors(*type)) {
            return;
        }
        // The calls that allocate an array take their extent by value.
        if (type->ours == "gpuExtent" && staying_->text.find("Malloc") != std::string_view::npos &&
            tokens_[index - 1].is(",")) {
            const std::string extent(tokens_[index].text);
            changes_.replace(tokens_[index], "make_" + std::string(type->name) + "(" + extent +
                                                 ".width, " + extent + ".height, " + extent +
                                                 ".depth)");
        } else {
            changes_.remark(*staying_, Left::cannotStay,
                            std::string(staying_->text) +
                                " cannot stay as it is: " + std::string(tokens_[index].text) +
                                " becomes a " + std::string(type->ours) + ", which is not a " +
                                std::string(type->name));
        }
    }

    void rename(std::size_t index, const VendorName &vendor) {
        const Token &token = tokens_[index];
        if (vendor.isType && definesTypeOrMacro(tokens_, index)) {
            changes_.replace(token, vendor.ours);
            changes_.remark(token, Left::clash,
                            becomes(vendor, "this file defines: keep that apart from gpuabi.h"));
            return;
        }
        found_.uses.push_back(index);
        const bool differs =
            vendor.arguments != 0 && vendor.arguments == calls_.argumentCount(index);
        if (differs && dropNullArgument(index)) {
            changes_.replace(token, vendor.ours);
            return;
        }
        if (differs || endsWithLocation(index)) {
            if (const std::string_view other = otherFormOf(vendor.ours); !other.empty()) {
                changes_.replace(token, other);
                return;
            }
        }
        changes_.replace(token, vendor.ours);
        if (differs) {
            changes_.remark(token, Left::difference, becomes(vendor, vendor.remark));
        } else if (vendor.arguments == 0 && !vendor.remark.empty()) {
            changes_.remarkOnce(token, Left::difference, becomes(vendor, vendor.remark));
        }
        if (vendor.isType) {
            checkOverload(index, vendor);
        }
    }

    /// Returns whether the call's extra argument was null, and so could be dropped.
    bool dropNullArgument(std::size_t call) {
        const auto position = extraArgumentOf(tokens_[call].text);
        if (!position) {
            return false;
        }
        const std::size_t index = calls_.argument(call, *position);
        const std::string_view argument = tokens_.spelling(tokens_[index]);
        const Token &comma = tokens_[index + 1];
        if (!comma.is(",") || (argument != "NULL" && argument != "nullptr" && argument != "0")) {
            return false;
        }
        changes_.erase(tokens_[index].begin, tokens_[index].end);
        changes_.erase(comma.begin,
                       comma.end + (tokens_.source().substr(comma.end).starts_with(' ') ? 1 : 0));
        return true;
    }

    /// CUDA 13's cudaMemAdvise has as many arguments as before, but its last is no longer a number.
    bool endsWithLocation(std::size_t call) const {
        const std::size_t count = calls_.argumentCount(call);
        if (count == 0) {
            return false;
        }
        std::size_t last = calls_.argument(call, count - 1);
        last += tokens_[last].is("(") || tokens_[last].is("*") ? 1 : 0;
        // The argument starts with a variable of the type, or with the type itself in a literal.
        const bool isVariable = last < file_.vendorTypes.size() && !file_.vendorTypes[last].empty();
        const auto type = findVendorName(isVariable ? file_.vendorTypes[last] : tokens_[last].text);
        return tokens_[last].is("{") ||
               (type && type->ours == "gpuMemLocation" && !isField(tokens_, calls_.end(call) - 1));
    }

    /// Types of the runtime and of the driver become one, and so do overloads for the two.
    void checkOverload(std::size_t index, const VendorName &type) {
        const Token &function = tokens_[index - 2];
        if (!tokens_[index - 1].is("(") || !function.isName() || !tokens_[index + 1].isName()) {
            return;
        }
        const auto first =
            firstParameters_.try_emplace({function.text, type.ours}, type.name).first;
        // Overloads for two vendors lie in different branches of an #if.
        if (first->second != type.name && apiOf(first->second) == apiOf(type.name)) {
            changes_.remark(function, Left::clash,
                            std::string(function.text) + " is overloaded for " +
                                std::string(first->second) + " and " + std::string(type.name) +
                                ", which both become " + std::string(type.ours) + ": delete one");
        }
    }

    void remarkOnClashes() {
        for (const Token *token : usesOfOurNames_) {
            changes_.remarkOnce(*token, Left::clash,
                                std::string(token->text) +
                                    " is a name of gpuabi.h: if the program has one of its "
                                    "own, delete or rename that");
        }
    }

    const PortedFile &file_;
    const Tokens &tokens_;
    Changes &changes_;
    Calls calls_;
    /// The last call with no equivalent, or assignment to a struct with none, and where it ends.
    const Token *staying_ = nullptr;
    std::size_t stayingEnd_ = 0;
    /// For a function and the type of its first parameter, the vendor's type that was seen first.
    std::map<std::pair<std::string_view, std::string_view>, std::string_view> firstParameters_;
    std::vector<const Token *> usesOfOurNames_;
    NamesFound found_;
};

} // namespace

NamesFound portNames(const PortedFile &file) {
    return NamePass(file).run();
}

} // namespace gpuabi::cli::port
