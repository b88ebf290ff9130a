#include "cc/driver/bundle.hpp"

#include "cc/driver/failure.hpp"
#include "support/byte_source.hpp"

#include <cstring>

namespace gpuabi::cc {
namespace {

// It is followed by the number of parts, and then each one's offset, size, name's size and name.
constexpr std::string_view bundleMagic = "__CLANG_OFFLOAD_BUNDLE__";

void appendNumber(std::string &bytes, std::uint64_t number) {
    bytes.append(reinterpret_cast<const char *>(&number), sizeof number);
}

std::string_view within(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    if (!support::liesWithin(offset, size, bytes.size())) {
        refuse("an object's relocatable device code is damaged. Compile its source again.");
    }
    return bytes.substr(offset, size);
}

} // namespace

std::string packed(const Bundle &bundle, std::size_t alignment) {
    std::string head(bundleMagic);
    appendNumber(head, bundle.size());
    std::size_t headSize = head.size();
    for (const BundlePart &part : bundle) {
        headSize += (3 * sizeof(std::uint64_t)) + part.name.size();
    }
    std::string whole(headSize, '\0');
    for (const BundlePart &part : bundle) {
        whole.resize((whole.size() + alignment - 1) / alignment * alignment);
        appendNumber(head, whole.size());
        appendNumber(head, part.bytes.size());
        appendNumber(head, part.name.size());
        head += part.name;
        whole += part.bytes;
    }
    return whole.replace(0, headSize, head);
}

std::vector<Bundle> unpacked(std::string_view bytes) {
    std::vector<Bundle> bundles;
    while (!bytes.empty()) {
        std::uint64_t position = bundleMagic.size();
        const auto number = [&] {
            std::uint64_t value = 0;
            std::memcpy(&value, within(bytes, position, sizeof value).data(), sizeof value);
            position += sizeof value;
            return value;
        };
        Bundle &bundle = bundles.emplace_back();
        std::uint64_t end = 0;
        for (std::uint64_t left = number(); left > 0; --left) {
            const std::uint64_t offset = number();
            const std::uint64_t size = number();
            const std::uint64_t nameSize = number();
            bundle.push_back({std::string(within(bytes, position, nameSize)),
                              std::string(within(bytes, offset, size))});
            position += nameSize;
            end = offset + size;
        }
        bytes.remove_prefix(std::max(end, position));
    }
    return bundles;
}

} // namespace gpuabi::cc
