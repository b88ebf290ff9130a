#include "hip/module/code_object.hpp"

#include "base/text.hpp"
#include "hip/module/message_pack.hpp"
#include "support/elf_reader.hpp"

#include <algorithm>

namespace gpuabi::hip {
namespace {

// The device must have each feature that the target names. A feature that the target leaves out may
// be on or off.
bool isFor(std::string_view target, std::string_view architecture) {
    const auto wanted = split(target, ":");
    const auto present = split(architecture, ":");
    return !wanted.empty() && std::ranges::all_of(wanted, [&](std::string_view word) {
        return std::ranges::count(present, word) > 0;
    });
}

// A code object that was linked from several has a note from each.
std::vector<Bytes> metadataIn(const support::ElfReader &elf) {
    constexpr Elf64_Word metadataNote = 32;
    std::vector<Bytes> metadata;
    for (const Elf64_Shdr &section : elf.sections()) {
        if (section.sh_type != SHT_NOTE) {
            continue;
        }
        for (const auto &[type, contents] : elf.notes(section)) {
            if (type == metadataNote) {
                metadata.push_back(std::as_bytes(std::span(contents)));
            }
        }
    }
    return metadata;
}

// There may be no code object at all, as when HIP has loaded SPIR-V.
std::vector<Bytes> metadataOf(Bytes codeObject) {
    support::MemoryBytes source(
        {reinterpret_cast<const char *>(codeObject.data()), codeObject.size()});
    return support::isElf(source) ? metadataIn(support::ElfReader(source)) : std::vector<Bytes>();
}

// The metadata does not tell integers from reals.
unsigned kindsOf(std::string_view valueKind) {
    if (valueKind == "by_value") {
        return backend::anyArgumentKind & ~unsigned{gpuArgumentKindPointer};
    }
    // A struct that holds only a pointer is passed as one.
    return valueKind == "global_buffer" ? gpuArgumentKindPointer | gpuArgumentKindStruct
                                        : backend::anyArgumentKind;
}

std::vector<backend::Parameter> parametersIn(const Packed &kernel) {
    std::vector<backend::Parameter> parameters;
    for (const Packed &argument : kernel[".args"].elements()) {
        if (const std::string_view kind = argument[".value_kind"].text();
            !kind.starts_with("hidden_")) {
            parameters.push_back(
                {argument[".offset"].number(), argument[".size"].number(), kindsOf(kind)});
        }
    }
    return parameters;
}

} // namespace

std::vector<Bytes> candidatesFor(const backend::Image &image, std::string_view architecture) {
    if (image.format != backend::Image::Format::bundle) {
        return {image.bytes};
    }
    std::vector<Bytes> candidates;
    for (const auto &[target, offset, size, format] : image.parts) {
        const Bytes codeObject = Bytes(image.bytes).subspan(offset, size);
        if (isFor(target, architecture)) {
            candidates.insert(candidates.begin(), codeObject);
        } else if (target.find("-generic") != std::string::npos) {
            candidates.push_back(codeObject); // Only HIP knows which processors it covers.
        }
    }
    return candidates;
}

bool hasSpirv(const backend::Image &image) {
    return std::ranges::count(image.parts, image.spirvTarget, &backend::Image::Part::target) > 0;
}

int versionOf(Bytes codeObject) {
    constexpr int first = 2;
    return first + std::to_integer<int>(codeObject[EI_ABIVERSION]);
}

std::optional<std::vector<backend::Parameter>> parametersOf(Bytes codeObject,
                                                            std::string_view kernel) {
    for (const Bytes note : metadataOf(codeObject)) {
        for (const Packed &described : Packed(note)["amdhsa.kernels"].elements()) {
            if (described[".name"].text() == kernel) {
                return parametersIn(described);
            }
        }
    }
    return std::nullopt;
}

} // namespace gpuabi::hip
