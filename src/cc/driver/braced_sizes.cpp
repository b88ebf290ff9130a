#include "cc/driver/braced_sizes.hpp"

#include "cc/driver/words.hpp"

#include <charconv>
#include <filesystem>
#include <set>

namespace gpuabi::cc {
namespace {

struct SourcePlace {
    std::string file;
    std::size_t line = 0;
    std::size_t column = 0;

    auto operator<=>(const SourcePlace &) const = default;
};

// Takes ":NUMBER" off the end of the text. It gives 0 if there is none.
std::size_t takeLastNumber(std::string_view &text) {
    const std::size_t colon = text.rfind(':');
    std::size_t number = 0;
    if (colon != text.npos) {
        std::from_chars(text.data() + colon + 1, text.data() + text.size(), number);
        text = text.substr(0, colon);
    }
    return number;
}

// The last place comes first, so that an insertion moves none of those that are still to come.
std::set<SourcePlace, std::greater<>> placesOfBadSyntax(std::string_view diagnostics) {
    std::set<SourcePlace, std::greater<>> places;
    for (const std::string_view line : split(diagnostics, "\n")) {
        const std::size_t end = std::min(line.find(": error: expected expression"),
                                         line.find(": note: expanded from macro"));
        if (end != line.npos) {
            std::string_view file = line.substr(0, end);
            const std::size_t column = takeLastNumber(file);
            const std::size_t number = takeLastNumber(file);
            if (column > 0 && number > 0 && std::filesystem::is_regular_file(file)) {
                places.insert({std::string(file), number, column});
            }
        }
    }
    return places;
}

// Gives npos unless the place is a brace between the chevrons of a launch.
std::size_t offsetOfBrace(std::string_view text, const SourcePlace &place) {
    std::size_t offset = 0;
    for (std::size_t line = 1; line < place.line && offset < text.size(); ++line) {
        offset = std::min(text.find('\n', offset), text.size()) + 1;
    }
    offset += place.column - 1;
    const std::size_t opening = text.rfind("<<<", offset);
    const bool isInLaunch = opening != text.npos && text.find(';', opening) > offset;
    return isInLaunch && offset < text.size() && text[offset] == '{' ? offset : text.npos;
}

} // namespace

bool BracedSizes::mend(std::string_view diagnostics) {
    bool hasMended = false;
    for (const SourcePlace &place : placesOfBadSyntax(diagnostics)) {
        const auto mended = texts_.find(place.file);
        std::string text = mended != texts_.end() ? mended->second : readFile(place.file);
        if (const std::size_t offset = offsetOfBrace(text, place); offset != text.npos) {
            texts_[place.file] = text.insert(offset, "dim3");
            hasMended = true;
        }
    }
    return hasMended;
}

Words BracedSizes::flags() const {
    Words flags;
    for (const auto &[original, text] : texts_) {
        const std::string copy = session_.write(concat(stem_, ".copy", flags.size()), text);
        add(flags, {"-Xclang", "-remap-file", "-Xclang", concat(original, ";", copy)});
    }
    return flags;
}

} // namespace gpuabi::cc
