#include "cc/driver/symbols.hpp"

#include "cc/driver/words.hpp"

#include <cxxabi.h>

#include <deque>
#include <set>

namespace gpuabi::cc {
namespace {

constexpr std::string_view unitMark = "__unit_";

} // namespace

std::string readableName(std::string_view symbol) {
    const std::string name(symbol.substr(0, symbol.rfind(unitMark)));
    const std::unique_ptr<char, void (*)(void *)> text(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
        std::free);
    return text ? text.get() : name;
}

std::string withCommonSuffix(std::string_view symbol, const std::string &unit) {
    for (const std::string_view mark : {".static.", ".intern.", "__static__", "__intern__"}) {
        if (const std::size_t at = symbol.rfind(mark); at != symbol.npos) {
            const std::size_t end = symbol.find_first_not_of("0123456789abcdef", at + mark.size());
            return concat(withUnitSuffix(symbol.substr(0, at), unit),
                          end == symbol.npos ? "" : symbol.substr(end));
        }
    }
    return std::string(symbol);
}

std::string withUnitSuffix(std::string_view symbol, const std::string &unit) {
    return concat(symbol, unitMark, unit);
}

std::string userPlaceOf(llvm::Value *value, const Installation &installation) {
    std::string first;
    std::set<llvm::Value *> seen{value};
    for (std::deque<llvm::Value *> queue{value}; !queue.empty(); queue.pop_front()) {
        llvm::Value *next = queue.front();
        const bool isInstruction = llvm::IsAInstruction(next) != nullptr;
        if (isInstruction || (next == value && llvm::IsAFunction(next) != nullptr)) {
            std::string place = llvm::placeOf(next);
            if (!place.empty() && !place.starts_with("/usr/") && !installation.holdsHeader(place)) {
                return place;
            }
            first = first.empty() ? place : first;
        }
        for (llvm::Value *user : llvm::usersOf(isInstruction ? llvm::functionOf(next) : next)) {
            if (seen.insert(user).second) {
                queue.push_back(user);
            }
        }
    }
    return first;
}

void rename(llvm::Value *value, std::string_view name) {
    llvm::SetValueName2(value, name.data(), name.size());
}

} // namespace gpuabi::cc
