#include "cc/driver/link.hpp"

#include "base/os/files.hpp"
#include "base/os/shared_file.hpp"
#include "base/settings.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/host_compiler.hpp"
#include "cc/driver/relocatable.hpp"
#include "cc/driver/vendor_files.hpp"
#include "cc/driver/words.hpp"
#include "support/elf_reader.hpp"

#include <filesystem>

namespace gpuabi::cc {
namespace {

constexpr std::string_view vendorRuntimes =
    "-lcudart -lcudart_static -lcudadevrt -lcuda -lculibos -lnvToolsExt -lamdhip64 -lroctx64";

Words ifNeeded(const Words &libraries) {
    Words words{"-Wl,--push-state,--as-needed"};
    add(words, libraries);
    words.emplace_back("-Wl,--pop-state");
    return words;
}

std::string findVendorLibrary(const Session &session, const Words &inputs, std::string_view name) {
    Words folders;
    for (const std::string &word : inputs) {
        add(folders, word.starts_with("-L") ? Words{word.substr(2)} : Words());
    }
    const char *path = environmentValue("LIBRARY_PATH");
    add(folders, wordsOf(path != nullptr ? path : "", ":"));
    Words roots = cudaRoots(session.options);
    add(roots, rocmRoots(session.options));
    for (const std::string &root : roots) {
        add(folders, {pathIn(root, "lib64"), pathIn(root, "lib"), pathIn(root, "lib64/stubs")});
    }
    add(folders, pathsLike("/usr/lib/*-linux-gnu"));
    folders.emplace_back("/usr/lib64");
    for (const std::string &folder : folders) {
        for (const char *suffix : {".so", ".a"}) {
            std::error_code ignored;
            if (std::string file = concat(folder, "/lib", name, suffix);
                std::filesystem::exists(file, ignored)) {
                return file;
            }
        }
    }
    return {};
}

// Makefiles name a vendor's runtime, which our objects do not need and the machine may lack. It is
// linked only if some other object does need it.
Words withVendorRuntimesIfNeeded(const Session &session, const Words &inputs) {
    Words words;
    for (const std::string &word : inputs) {
        if (!matches(word, vendorRuntimes)) {
            words.push_back(word);
        } else if (const std::string file = findVendorLibrary(session, inputs, word.substr(2));
                   !file.empty()) {
            add(words, ifNeeded({file}));
        }
    }
    return words;
}

Words linkCommand(const Session &session, const Words &first, const Words &inputs,
                  const std::string &output) {
    const Options &options = session.options;
    const std::string compiler = hostCompilerOf(session);
    Words command{compiler, "-o", output};
    add(command, options.flags);
    add(command, options.hostFlags);
    add(command, first);
    add(command, withVendorRuntimesIfNeeded(session, inputs));
    // A build system names the library itself, and manages the run path.
    if (!options.isLauncher && std::ranges::count(inputs, "-r") == 0) {
        add(command, session.installation.linkFlags());
        const std::string name = std::filesystem::path(compiler).filename();
        add(command, contains(name, "++") ? Words() : ifNeeded({"-lstdc++", "-lm"}));
    }
    return command;
}

// Links what there is, and returns the relocatable device code that went in.
std::vector<RelocatableUnit> unitsOfTrialLink(const Session &session, const Words &inputs) {
    const std::string trial = session.pathOf("trial");
    Words command = linkCommand(session, {}, inputs, trial);
    add(command, {"-Wl,--unresolved-symbols=ignore-all,-z,muldefs",
                  concat("-Wl,--defsym=", deviceLinkSymbol, "=0")});
    if (const Outcome outcome = session.run(command); !outcome.succeeded) {
        throw Failure(outcome.output);
    }
    return unitsIn(trial);
}

// Clang's OpenMP calls LLVM's runtime. That also has GCC's entry points, so it serves the whole
// program if it comes first.
Words openMpRuntime(const Toolchain &toolchain) {
    const std::string folder = pathIn(toolchain.prefix, "lib");
    Words words{"-Wl,--push-state,--no-as-needed"};
    if (std::filesystem::exists(pathIn(folder, "libomp.so"))) {
        add(words, {pathIn(folder, "libomp.so"), "-Xlinker", "-rpath", "-Xlinker", folder});
    } else {
        words.emplace_back("-l:libomp.so.5");
    }
    words.emplace_back("-Wl,--pop-state");
    return words;
}

// The dynamic strings name both the symbols and the libraries that a shared library needs.
bool lacksOpenMpRuntime(const std::string &library) {
    const Descriptor file(open(library.c_str(), O_RDONLY | O_CLOEXEC));
    support::FileBytes bytes(file.get());
    if (!support::isElf(bytes)) {
        return false;
    }
    const std::vector<Elf64_Shdr> sections = support::ElfReader(bytes).sections();
    const auto symbols = std::ranges::find(sections, Elf64_Word{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
    if (symbols == sections.end()) {
        return false;
    }
    const Elf64_Shdr &table = sections.at(symbols->sh_link);
    const std::string_view names = bytes.read(table.sh_offset, table.sh_size);
    return contains(names, "__kmpc_") && !contains(names, "libomp") && !contains(names, "libiomp");
}

// The IR has served its purpose. Of the linkers, only GNU's default is known to take this script.
Words discardOfRelocatableCode(const Session &session, const Words &inputs) {
    const auto choosesLayout = [](const std::string &word) {
        return matches(word, "-fuse-ld=* -T* -Wl,-T*");
    };
    if (std::ranges::any_of(inputs, choosesLayout)) {
        return {};
    }
    return {"-T",
            session.write("discard.ld", concat("SECTIONS { /DISCARD/ : { *(", relocatableSection,
                                               ") } } INSERT AFTER .text;\n"))};
}

} // namespace

// Most links need nothing more than their command line has, and the linker tells which do.
void link(const Session &session, const Words &inputs, const std::string &output) {
    Outcome outcome = session.run(linkCommand(session, {}, inputs, output));
    Words added;
    if (!outcome.succeeded && contains(outcome.output, deviceLinkSymbol)) {
        added.push_back(session.pathOf("link.o"));
        linkUnits(session, unitsOfTrialLink(session, inputs), added.back());
        add(added, discardOfRelocatableCode(session, inputs));
        outcome = session.run(linkCommand(session, added, inputs, output));
    }
    // A shared library may leave symbols undefined, so there the linker says nothing.
    if (outcome.succeeded ? std::ranges::count(inputs, "-shared") > 0 && lacksOpenMpRuntime(output)
                          : contains(outcome.output, "__kmpc_")) {
        add(added, openMpRuntime(session.toolchain()));
        outcome = session.run(linkCommand(session, added, inputs, output));
    }
    if (!outcome.succeeded) {
        throw Failure(outcome.output);
    }
    print(outcome.output);
}

void linkDeviceCode(const Session &session, const Words &inputs, const std::string &output) {
    Words whole{"-no-pie", "-Wl,--whole-archive"};
    // The trial makes a program, whatever the objects are meant for.
    std::ranges::copy_if(inputs, std::back_inserter(whole), [](const std::string &word) {
        return !matches(word, vendorRuntimes) &&
               !matches(word, "-shared -pie -static -lc -lgcc -lstdc++ -lgfortran");
    });
    whole.emplace_back("-Wl,--no-whole-archive");
    linkUnits(session, unitsOfTrialLink(session, whole), output);
}

void archive(const Session &session, const Words &inputs, const std::string &output) {
    const std::string fresh = session.pathOf("archive.a");
    std::filesystem::remove(fresh);
    Words command{"ar", "qcs", fresh};
    std::ranges::copy_if(inputs, std::back_inserter(command),
                         [](const std::string &word) { return !word.starts_with('-'); });
    session.runOrFail(command);
    writeFile(output, readFile(fresh));
}

} // namespace gpuabi::cc
