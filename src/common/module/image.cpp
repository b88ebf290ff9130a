#include "module/image.hpp"

#include "backend/ptx_entries.hpp"
#include "base/error.hpp"
#include "base/os/files.hpp"
#include "module/compressed_bundle.hpp"
#include "support/elf_reader.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

using backend::Image;
using Format = Image::Format;

constexpr std::string_view elfMagic = ELFMAG;
constexpr std::string_view fatbinMagic = "\x50\xED\x55\xBA";
constexpr std::string_view bundleMagic = "__CLANG_OFFLOAD_BUNDLE__";

// The part of an image that starts at `start`, and has at most `room` bytes.
class ImagePart final : public support::ByteSource {
public:
    ImagePart(ImageSource &image, std::uint64_t start, std::uint64_t room)
        : image_(image), start_(start), room_(room) {}

    // If the bytes are within the part but the image itself lacks them, this fails with a message
    // that says where.
    bool holds(std::uint64_t offset, std::uint64_t size) override {
        if (!support::liesWithin(offset, size, room_)) {
            return false;
        }
        image_.require(start_ + offset, size);
        return true;
    }

    std::string_view read(std::uint64_t offset, std::uint64_t size) override {
        return image_.textAt(start_ + offset, size);
    }

private:
    ImageSource &image_;
    std::uint64_t start_;
    std::uint64_t room_;
};

Format formatOf(const support::ElfReader &elf) {
    constexpr Elf64_Half nvidia = 190;
    constexpr Elf64_Half amd = 224;
    const Elf64_Ehdr &header = elf.header();
    if (!elf.is64Bit() || (header.e_machine != nvidia && header.e_machine != amd)) {
        fail(gpuErrorInvalidKernelImage, "the image is an ELF file for machine ", header.e_machine,
             ", not for a GPU. Compile with `nvcc --fatbin` or `hipcc --genco`.");
    }
    if (header.e_machine == amd && header.e_type != ET_DYN) {
        fail(gpuErrorInvalidKernelImage,
             "the image is an object file for AMD's GPUs that has not been linked. Use "
             "`hipcc --genco`.");
    }
    return header.e_machine == amd ? Format::codeObject : Format::cubin;
}

// An image in memory has no known end. Its tables come last, so if it was cut short, they hold
// whatever followed it and make no sense.
void checkTables(const support::ElfReader &elf) {
    const std::vector<Elf64_Shdr> sections = elf.sections();
    expectSound(!sections.empty() && sections[0].sh_type == SHT_NULL, "its table of sections");
    // An index that is too large for the header is in the first section.
    const std::size_t names =
        elf.header().e_shstrndx != SHN_XINDEX ? elf.header().e_shstrndx : sections[0].sh_link;
    expectSound(names < sections.size() && sections[names].sh_type == SHT_STRTAB,
                "its table of sections");
    for (const Elf64_Shdr &section : std::span(sections).subspan(1)) {
        expectSound(section.sh_type != SHT_NULL && section.sh_name < sections[names].sh_size &&
                        section.sh_link < sections.size(),
                    "its table of sections");
        // Some of NVIDIA's own kinds of section take no room in the file.
        if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC) {
            elf.require(section.sh_offset, section.sh_size);
        }
    }
    for (const Elf64_Phdr &segment : elf.segments()) {
        expectSound(segment.p_type != PT_NULL, "its table of segments");
        elf.require(segment.p_offset, segment.p_filesz);
    }
}

Format checkElf(ImageSource &source, std::uint64_t start, std::uint64_t room) {
    ImagePart part(source, start, room);
    try {
        const support::ElfReader elf(part);
        const Format format = formatOf(elf);
        checkTables(elf);
        return format;
    } catch (const support::BadElf &error) {
        refuseAsDamaged(error.what());
    }
}

void checkFatbin(ImageSource &source) {
    struct Header {
        std::uint32_t magic;
        std::uint16_t version;
        std::uint16_t size;
        std::uint64_t contentSize;
    };
    struct Entry {
        std::uint32_t kind;
        std::uint32_t size;
        std::uint64_t contentSize;
    };
    const auto header = source.read<Header>(0);
    expectSound(header.size >= sizeof header && header.contentSize > 0, "its fatbin header");
    source.require(header.size, header.contentSize);
    const std::uint64_t end = header.size + header.contentSize;
    for (std::uint64_t offset = header.size; offset < end;) {
        const auto entry = source.read<Entry>(offset);
        expectSound(entry.size >= sizeof entry && entry.size <= end - offset &&
                        entry.contentSize <= end - offset - entry.size,
                    "an entry of the fatbin");
        offset += entry.size;
        if (source.textAt(offset, entry.contentSize).starts_with(elfMagic)) {
            checkElf(source, offset, entry.contentSize);
        }
        offset += entry.contentSize;
    }
}

// The name is the entry's, such as "cuda-nvptx64-nvidia-cuda--sm_90". Returns nothing for a part
// that no back end takes. The back end for host devices checks its own part as it loads it.
std::optional<Image::Part> checkPart(ImageSource &source, std::string_view name,
                                     std::uint64_t offset, std::uint64_t size) {
    constexpr std::string_view forHostDevices = "gpuabi-";
    const auto part = [&](std::string_view target, Format format) {
        if (format == Format::codeObject || format == Format::cubin) {
            expectSound(checkElf(source, offset, size) == format, "its list of targets");
        }
        return Image::Part{std::string(target), offset, size, format};
    };
    for (const auto &[mark, format] : {std::pair{"-gfx", Format::codeObject},
                                       {"-sm_", Format::cubin},
                                       {"-compute_", Format::ptx}}) {
        if (const std::size_t target = name.find(mark); target != std::string::npos) {
            return part(name.substr(target + 1), format);
        }
    }
    if (name.starts_with(forHostDevices)) {
        name.remove_prefix(forHostDevices.size());
        return part(name.substr(0, name.find('-')), Format::hostCode);
    }
    if (name.ends_with(Image::spirvTarget)) {
        return Image::Part{std::string(Image::spirvTarget), offset, size};
    }
    return std::nullopt;
}

std::vector<Image::Part> checkBundle(ImageSource &source) {
    struct Entry {
        std::uint64_t offset;
        std::uint64_t size;
        std::uint64_t nameSize;
    };
    std::vector<Image::Part> parts;
    const auto count = source.read<std::uint64_t>(bundleMagic.size());
    std::uint64_t next = bundleMagic.size() + sizeof count;
    expectSound(count > 0, "its list of targets");
    for (std::uint64_t index = 0; index < count; ++index) {
        const auto entry = source.read<Entry>(next);
        expectSound(entry.nameSize > 0, "its list of targets");
        const std::string name(source.textAt(next + sizeof entry, entry.nameSize));
        next += sizeof entry + entry.nameSize;
        source.require(entry.offset, entry.size);
        if (std::optional<Image::Part> part = checkPart(source, name, entry.offset, entry.size)) {
            parts.push_back(std::move(*part));
        }
    }
    return parts;
}

// PTX starts with its .version directive, after any comments.
bool isPtx(std::string_view text) {
    for (;;) {
        text = trimmed(text);
        const bool isLine = text.starts_with("//");
        if (!isLine && !text.starts_with("/*")) {
            return text.starts_with(".version");
        }
        const std::string_view ending = isLine ? "\n" : "*/";
        const std::size_t end = text.find(ending, 2);
        text.remove_prefix(end == std::string_view::npos ? text.size() : end + ending.size());
    }
}

Image read(ImageSource source) {
    if (source.startsWith(compressedBundleMagic)) {
        source = unpackBundle(source);
        expectSound(source.startsWith(bundleMagic), "its compressed part");
    }
    const std::size_t markBytes = source.startsWith(byteOrderMark) ? byteOrderMark.size() : 0;
    Image image{};
    if (source.startsWith(elfMagic)) {
        image.format = checkElf(source, 0, UINT64_MAX);
    } else if (source.startsWith(fatbinMagic)) {
        image.format = Format::fatbin;
        checkFatbin(source);
    } else if (source.startsWith(bundleMagic)) {
        image.format = Format::bundle;
        image.parts = checkBundle(source);
    } else if (isPtx(source.text().substr(markBytes))) {
        image.format = Format::ptx;
    } else if (source.startsWith("\xFF\xFE") || source.startsWith("\xFE\xFF")) {
        fail(gpuErrorInvalidKernelImage, "the image is text in UTF-16. Save PTX as UTF-8.");
    } else {
        fail(gpuErrorInvalidKernelImage,
             "the image is not PTX, a cubin, a fatbin, a code object or an offload bundle. Compile "
             "source with `nvcc --fatbin` or `hipcc --genco` first.");
    }
    image.bytes = std::move(source).take();
    if (image.format == Format::ptx) {
        // PTX is ASCII, so the driver must not see a byte-order mark.
        image.bytes.erase(image.bytes.begin(),
                          image.bytes.begin() + static_cast<std::ptrdiff_t>(markBytes));
        image.bytes.emplace_back();
        image.ptxEntries = backend::entriesIn(reinterpret_cast<const char *>(image.bytes.data()));
    }
    return image;
}

} // namespace

Image readImage(const void *memory) {
    return read(ImageSource(memory));
}

Image readImageFile(const char *path) {
    return read(ImageSource::ofFile(path));
}

const char *describe(Format format) {
    constexpr std::array descriptions{
        "PTX, for NVIDIA's GPUs",      "a cubin, for NVIDIA's GPUs",
        "a fatbin, for NVIDIA's GPUs", "a code object, for AMD's GPUs",
        "an offload bundle",           "code for host devices"};
    return descriptions.at(static_cast<std::size_t>(format));
}

} // namespace gpuabi
