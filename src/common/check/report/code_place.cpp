#include "check/report/code_place.hpp"

#include "base/os/shared_file.hpp"
#include "base/text.hpp"
#include "support/elf_reader.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

namespace gpuabi::check {
namespace {

constexpr const char *ownProgram = "/proc/self/exe";

void findSymbol(const support::ElfReader &elf, CodePlace &place) {
    // A large library's tables take many megabytes, so they are read in pieces.
    constexpr std::size_t symbolsPerRead = 4096;
    constexpr std::size_t longestName = 1024;
    const auto sections = elf.sections();
    const auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
    if (table == sections.end() || table->sh_link >= sections.size()) {
        return;
    }
    const Elf64_Shdr &names = sections[table->sh_link];
    Elf64_Word source = 0; // The STT_FILE symbol of a source file comes before its local symbols.
    for (std::size_t done = 0; done < table->sh_size / sizeof(Elf64_Sym); done += symbolsPerRead) {
        for (const Elf64_Sym &symbol : elf.entries<Elf64_Sym>(*table, done, symbolsPerRead)) {
            const int type = ELF64_ST_TYPE(symbol.st_info);
            source = type == STT_FILE ? symbol.st_name : source;
            if (type == STT_FUNC && place.offset - symbol.st_value < symbol.st_size) {
                place.symbol = elf.stringAt(names, symbol.st_name, longestName);
                if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) {
                    place.source = elf.stringAt(names, source, longestName);
                }
                return;
            }
        }
    }
}

// The dynamic linker knows only exported symbols, and a program exports few.
void readSymbol(const char *path, CodePlace &place) {
    const Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
    support::FileBytes bytes(file.get());
    try {
        findSymbol(support::ElfReader(bytes), place);
    } catch (const support::BadElf &) {
        return; // The report still gives the file and the offset.
    }
}

std::string fullPathOf(const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) != nullptr ? resolved : path;
}

CodePlace::Owner ownerOf(const link_map &object) {
    if (object.l_name[0] == '\0') {
        return CodePlace::Owner::program;
    }
    return object.l_ld == _DYNAMIC ? CodePlace::Owner::thisLibrary : CodePlace::Owner::other;
}

} // namespace

const char *CodePlace::file() const {
    return owner == Owner::program ? ownProgram : object.c_str();
}

CodePlace placeOf(std::uintptr_t address) {
    Dl_info exported{};
    link_map *object = nullptr;
    if (dladdr1(reinterpret_cast<void *>(address), &exported, reinterpret_cast<void **>(&object),
                RTLD_DL_LINKMAP) == 0) {
        return {"", address, "", ""};
    }
    const char *path = object->l_name[0] != '\0' ? object->l_name : ownProgram;
    CodePlace place{fullPathOf(path), address - object->l_addr,
                    exported.dli_sname != nullptr ? exported.dli_sname : "", "", ownerOf(*object)};
    if (place.symbol.empty()) {
        readSymbol(path, place);
    }
    place.symbol = demangled(place.symbol);
    return place;
}

} // namespace gpuabi::check
