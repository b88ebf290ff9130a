#include "backend/graphs.hpp"

#include "base/checked.hpp"
#include "base/error.hpp"

#include <cstring>

namespace gpuabi::backend {

// One allocation holds the addresses, and after them the values.
KeptArguments keepArguments(std::span<const Parameter> parameters, const Launch &launch) {
    std::size_t words = parameters.size();
    const auto wordsOf = [](const Parameter &each) {
        return roundedUp(each.bytes, sizeof(void *)) / sizeof(void *);
    };
    for (const Parameter &each : parameters) {
        words += wordsOf(each);
    }
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): make_shared then needs only one allocation.
    const auto kept = std::make_shared<void *[]>(words + 1);
    void **value = kept.get() + parameters.size();
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const Parameter &each = parameters[index];
        const void *given = launch.arguments ? launch.arguments[index] : nullptr;
        if (given == nullptr && each.offset + each.bytes > launch.packed.size()) {
            fail(gpuErrorInvalidValue, "kernel argument ", index + 1, " of ", parameters.size(),
                 " is missing, or its address is NULL. Pass them all.");
        }
        kept[static_cast<std::ptrdiff_t>(index)] = std::memcpy(
            static_cast<void *>(value), given ? given : &launch.packed[each.offset], each.bytes);
        value += wordsOf(each);
    }
    return {kept, kept.get()};
}

} // namespace gpuabi::backend
