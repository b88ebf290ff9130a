#include "cc/driver/relocatable.hpp"

#include "base/os/shared_file.hpp"
#include "cc/driver/back_end.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/words.hpp"
#include "support/elf_reader.hpp"

namespace gpuabi::cc {
namespace {

using Units = std::vector<RelocatableUnit>;

constexpr std::pair<const char *, bool CodeOptions::*> codeSwitches[] = {
    {"debug-info", &CodeOptions::hasDebugInfo},  {"debug-kernels", &CodeOptions::debugsKernels},
    {"line-info", &CodeOptions::hasLineInfo},    {"exact-division", &CodeOptions::dividesExactly},
    {"exact-roots", &CodeOptions::rootsExactly},
};

// A target's part is named "target", the target's own name, and its cubins.
Bundle bundleOf(const RelocatableUnit &unit) {
    Bundle bundle{{"name", unit.name},
                  {"source", unit.source},
                  {"fixed-warps", unit.hasFixedWarps ? "1" : "0"},
                  {"ptxas", joined(unit.code.ptxasFlags, "\n")}};
    for (const auto &[name, member] : codeSwitches) {
        bundle.push_back({name, unit.code.*member ? "1" : "0"});
    }
    for (const auto &[target, bitcode] : unit.parts) {
        bundle.push_back(
            {concat("target ", target.name(), " ", joined(target.cubins, " ")), bitcode});
    }
    return bundle;
}

RelocatableUnit unitOf(Bundle &bundle) {
    RelocatableUnit unit;
    for (auto &[name, bytes] : bundle) {
        for (const auto &[key, member] : codeSwitches) {
            unit.code.*member = name == key ? bytes == "1" : unit.code.*member;
        }
        if (name == "name") {
            unit.name = bytes;
        } else if (name == "source") {
            unit.source = bytes;
        } else if (name == "fixed-warps") {
            unit.hasFixedWarps = bytes == "1";
        } else if (name == "ptxas") {
            unit.code.ptxasFlags = wordsOf(bytes, "\n");
        } else if (const Words words = wordsOf(name, " "); words.size() > 1) {
            Target target = Target::named(words[1]);
            target.cubins.assign(words.begin() + 2, words.end());
            unit.parts.push_back({target, std::move(bytes)});
        }
    }
    return unit;
}

const std::string *bitcodeFor(const RelocatableUnit &unit, const Target &target) {
    const auto found = std::ranges::find_if(
        unit.parts, [&](const auto &part) { return part.target.name() == target.name(); });
    return found == unit.parts.end() ? nullptr : &found->bitcode;
}

bool hasSameCode(const RelocatableUnit &first, const RelocatableUnit &second) {
    return std::ranges::equal(first.parts, second.parts, [](const auto &one, const auto &other) {
        return one.bitcode == other.bitcode;
    });
}

void checkWarps(const Units &units) {
    const auto cuda = std::ranges::find(units, true, &RelocatableUnit::hasFixedWarps);
    const auto hip = std::ranges::find(units, false, &RelocatableUnit::hasFixedWarps);
    if (cuda != units.end() && hip != units.end()) {
        refuseAt(
            hip->source, "this HIP file has the hardware's warps, and cannot be in one device ",
            "link with ", cuda->source, ", which is CUDA and has 32 lanes.\nCompile both with ",
            "the same -x, or one of them without -rdc=true.");
    }
}

// A GPU can run the image only if every file has code for it.
std::vector<Target> commonTargets(const Units &units) {
    std::vector<Target> targets;
    Words seen;
    for (const RelocatableUnit &unit : units) {
        for (const auto &[target, bitcode] : unit.parts) {
            if (std::ranges::count(seen, target.name()) > 0) {
                continue;
            }
            seen.push_back(target.name());
            const auto lacking = std::ranges::find_if(
                units, [&](const auto &other) { return bitcodeFor(other, target) == nullptr; });
            if (lacking == units.end()) {
                targets.push_back(target);
            } else {
                warn("no code for ", target.name(), ", since ", lacking->source,
                     " was not compiled for it");
            }
        }
    }
    if (targets.empty()) {
        refuse("the files of this device link have no target in common. Compile them with the "
               "same --targets and architectures.");
    }
    return targets;
}

// One back end compiles all the files, so it must do what the most demanding of them asks.
CodeOptions mergedOptions(const Session &session, const Units &units) {
    CodeOptions merged = units.front().code;
    for (const RelocatableUnit &unit : units) {
        for (const auto &[name, member] : codeSwitches) {
            merged.*member |= unit.code.*member;
        }
    }
    if (!session.options.code.ptxasFlags.empty()) {
        merged.ptxasFlags = session.options.code.ptxasFlags;
    }
    return merged;
}

std::string imageOfUnits(const Session &session, const Units &units) {
    checkWarps(units);
    const std::vector<Target> targets = commonTargets(units);
    const CodeOptions options = mergedOptions(session, units);
    std::vector<Bundle> parts(targets.size());
    std::vector<std::function<void()>> tasks;
    tasks.reserve(targets.size());
    for (std::size_t index = 0; index < targets.size(); ++index) {
        tasks.emplace_back([&, index] {
            const Target &target = targets[index];
            DeviceCode code(session, target, *bitcodeFor(units.front(), target));
            for (auto unit = units.begin() + 1; unit != units.end(); ++unit) {
                code.link(*bitcodeFor(*unit, target), unit->source);
            }
            code.finish("gpuabi-cc", true);
            parts[index] = generateCode(session, target, code, options, "link." + target.name());
        });
    }
    session.runTogether(tasks);
    return imageOf(parts);
}

std::string standInFor(const std::string &symbol) {
    return concat("\"gpuabi.device.", symbol, "\"");
}

} // namespace

std::string imageSymbolOf(const std::string &unit) {
    return concat(deviceLinkSymbol, "_", unit);
}

std::string assemblyOfUnit(const Session &session, const RelocatableUnit &unit, bool needsImage,
                           const Words &defined, const Words &needed) {
    const std::string file = session.write(unit.name + ".unit", packed(bundleOf(unit), 1));
    std::string text = concat(".pushsection ", relocatableSection, ",\"\"\n");
    for (const std::string &symbol : defined) {
        const std::string name = standInFor(symbol);
        text += concat(".weak ", name, "\n.hidden ", name, "\n", name, ":\n");
    }
    text += includeBytes(file) + ".popsection\n";
    for (const std::string &symbol : needed) {
        if (std::ranges::count(defined, symbol) == 0) {
            text += concat(".globl ", standInFor(symbol), "\n");
        }
    }
    if (needsImage) {
        text += concat(".pushsection .data\n.balign 8\n.hidden ", deviceLinkSymbol, "\n.quad ",
                       deviceLinkSymbol, "\n.popsection\n");
    }
    return text;
}

Units unitsIn(const std::string &path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    support::FileBytes bytes(file.get());
    const support::ElfReader elf(bytes);
    const std::vector<Elf64_Shdr> sections = elf.sections();
    Units units;
    for (const Elf64_Shdr &section : sections) {
        if (elf.stringAt(sections.at(elf.header().e_shstrndx), section.sh_name) !=
            relocatableSection) {
            continue;
        }
        for (Bundle &bundle : unpacked(bytes.read(section.sh_offset, section.sh_size))) {
            RelocatableUnit unit = unitOf(bundle);
            // A static library may be named twice.
            const auto twin = std::ranges::find(units, unit.name, &RelocatableUnit::name);
            if (twin == units.end()) {
                units.push_back(std::move(unit));
            } else if (!hasSameCode(*twin, unit)) {
                refuseAt(unit.source,
                         "two objects of this file differ, but one command made both. ",
                         "Link only the current one, or compile each with its own -o.");
            }
        }
    }
    return units;
}

void linkUnits(const Session &session, const Units &units, const std::string &output) {
    const std::string clang = session.toolchain().clang;
    std::string text = ".section .note.GNU-stack,\"\",%progbits\n";
    if (!units.empty()) {
        // A program may have several device links, each of which defines the common symbol.
        Words symbols{std::string(deviceLinkSymbol)};
        text += concat(".weak ", deviceLinkSymbol, "\n");
        for (const RelocatableUnit &unit : units) {
            symbols.push_back(imageSymbolOf(unit.name));
            text += concat(".globl ", symbols.back(), "\n");
        }
        text += concat(
            ".hidden ", joined(symbols, ", "), "\n",
            assemblyOfImage(session.write("link.image", imageOfUnits(session, units)), symbols));
    }
    session.runOrFail({clang, "-c", session.write("link.s", text), "-o", output});
}

} // namespace gpuabi::cc
