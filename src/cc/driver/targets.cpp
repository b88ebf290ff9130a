#include "cc/driver/targets.hpp"

#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/vendor_files.hpp"
#include "cc/driver/words.hpp"

#include <filesystem>

namespace gpuabi::cc {
namespace {

using Kind = Target::Kind;

constexpr const char *usualNvidia = "70";
constexpr const char *usualCubins = "80 90";
constexpr const char *usualAmd = "gfx90a gfx942 gfx1100";

// PTX runs on all later GPUs, so an architecture that Clang does not know gets that of the newest
// one before it. Its cubin is still its own.
std::string knownArchitecture(const std::string &asked, int clangVersion) {
    std::string known = "50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a";
    known += clangVersion >= 21 ? " 100 100a 120 120a" : "";
    if (matches(asked, known)) {
        return asked;
    }
    std::string best = "50";
    for (const std::string &each : wordsOf(known, " ")) {
        best = !each.ends_with('a') && std::stoi(each) <= std::stoi(asked) ? each : best;
    }
    return best;
}

void addNvidia(const Session &session, std::vector<Target> &targets) {
    std::vector<NvidiaArchitecture> asked = session.options.nvidiaArchitectures;
    if (asked.empty()) {
        asked.push_back({usualNvidia, wordsOf(usualCubins, " ")});
    }
    for (const auto &[number, cubins] : asked) {
        const std::string known = knownArchitecture(number, session.toolchain().version);
        auto target = std::ranges::find(targets, known, &Target::architecture);
        if (target == targets.end()) {
            target = targets.insert(target, {Kind::nvidia, known});
        }
        for (const std::string &cubin : cubins) {
            addOnce(target->cubins, cubin);
        }
    }
}

Words installedAmdProcessors(const Session &session) {
    const std::string tool = pathIn(session.toolchain().prefix, "bin/amdgpu-arch");
    const Outcome found = programsNamed(tool).empty() ? Outcome() : session.run({tool});
    return found.succeeded ? wordsOf(found.output, "\n") : Words();
}

void addAmd(const Session &session, Targets &targets) {
    Words processors;
    for (const std::string &asked : session.options.amdProcessors) {
        for (const std::string &each :
             asked == "native" ? installedAmdProcessors(session) : Words{asked}) {
            addOnce(processors, each);
        }
    }
    if (processors.empty()) {
        processors = wordsOf(usualAmd, " ");
        // An older ROCm does not know them all.
        std::erase_if(processors, [&](const std::string &name) {
            return !std::filesystem::exists(
                concat(targets.rocmLibraries, "/oclc_isa_version_", name.substr(3), ".bc"));
        });
    }
    for (const std::string &processor : processors) {
        targets.all.push_back({Kind::amd, processor});
        if (!targets.all.back().has64Lanes() &&
            std::ranges::count(session.options.amdFlags, "-mwavefrontsize64") > 0) {
            refuse("-mwavefrontsize64 would give the kernels for ", processor,
                   " 64 lanes, and its properties say 32. Drop the flag, or that processor with "
                   "--offload-arch.");
        }
    }
}

} // namespace

std::string Target::name() const {
    return kind == Kind::nvidia ? "compute_" + architecture
           : kind == Kind::amd  ? architecture
                                : "host";
}

const char *Target::family() const {
    return kind == Kind::nvidia ? "nvidia" : kind == Kind::amd ? "amd" : "host";
}

bool Target::has64Lanes() const {
    return kind == Kind::amd && !architecture.starts_with("gfx1");
}

Target Target::named(std::string_view name) {
    if (name.starts_with("compute_")) {
        return {Kind::nvidia, std::string(name.substr(name.find('_') + 1))};
    }
    return name == "host" ? Target{Kind::host, ""} : Target{Kind::amd, std::string(name)};
}

std::string Target::nvptxProcessor() const {
    return concat("sm_", kind == Kind::nvidia ? architecture : usualNvidia);
}

// A later version than the architecture needs would only rule out older drivers.
std::string Target::ptxFeature() const {
    return architecture.starts_with("12")   ? "+ptx87"
           : architecture.starts_with("10") ? "+ptx86"
           : architecture == "90a"          ? "+ptx80"
                                            : "+ptx78";
}

Targets chooseTargets(const Session &session) {
    const Options &options = session.options;
    const bool isForNvidiaAlone = options.mode == Mode::ptx || options.mode == Mode::cubin;
    const Words families = isForNvidiaAlone
                               ? Words{"nvidia"}
                               : options.targets.value_or(Words{"nvidia", "amd", "host"});
    const auto wants = [&](const char *family) { return std::ranges::count(families, family) > 0; };
    const auto lacks = [&](const char *vendor, bool isAskedFor, const char *advice) {
        if (isAskedFor || options.targets) {
            refuse("code for ", vendor, " needs ", advice);
        }
        warn("no code for ", vendor, ", which needs ", advice);
    };

    Targets targets;
    if (wants("nvidia")) {
        targets.libdevice = findLibdevice(options);
        if (targets.libdevice.empty()) {
            lacks("NVIDIA", options.asksForNvidia || isForNvidiaAlone,
                  "libdevice. Install the CUDA toolkit or conda-forge's cuda-nvvm, and name its "
                  "folder in CUDA_HOME or --cuda-path.");
        } else {
            addNvidia(session, targets.all);
        }
    }
    if (wants("amd")) {
        targets.rocmLibraries = findRocmLibraries(options, session.toolchain());
        if (targets.rocmLibraries.empty()) {
            lacks("AMD", !options.amdProcessors.empty(),
                  "ROCm's device libraries. Install rocm-device-libs, and name its folder in "
                  "ROCM_PATH or --rocm-path.");
        } else if (findLld(session.toolchain()).empty()) {
            lacks("AMD", !options.amdProcessors.empty(), "ld.lld. Install LLVM's lld.");
        } else {
            addAmd(session, targets);
        }
    }
    if (wants("host")) {
        targets.all.push_back({Kind::host, ""});
    }
    return targets;
}

} // namespace gpuabi::cc
