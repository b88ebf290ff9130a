#include "cc/driver/front_end.hpp"

#include "base/os/files.hpp"
#include "base/settings.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/host_compiler.hpp"
#include "cc/driver/words.hpp"

#include <ctime>
#include <filesystem>

namespace gpuabi::cc {
namespace {

// Clang is stricter than nvcc about these, and its warnings about flags would be about ours.
constexpr std::string_view leniency =
    "-Qunused-arguments -Wno-unknown-warning-option -Wno-ignored-optimization-argument "
    "-Wno-unknown-cuda-version -Wno-c++11-narrowing -Wno-register -Wno-unknown-pragmas "
    "-Wno-reserved-user-defined-literal -Wno-vla-cxx-extension -Wno-pass-failed";

// Clang's bitcode is of no use to GCC's linker, a record of the flags would be of ours, and the
// others are flags that only GCC knows.
constexpr std::string_view droppedFlags =
    "-flto* -ffat-lto-objects -fno-fat-lto-objects -fno-gnu-unique -fopt-info* -fno-lifetime-dse "
    "-frecord-gcc-switches -fdiagnostics-color* -fno-var-tracking* "
    "-fno-aggressive-loop-optimizations";

// Those of the host compiler's flags that change what the source means, and so must reach every
// pass.
constexpr std::string_view meaningfulFlags =
    "-D* -U* -I* -i* -m* -w -Wno-* -pthread -fexceptions -fno-exceptions -frtti -fno-rtti "
    "-fsigned-char -funsigned-char -fno-signed-char -fno-unsigned-char -Wp,-D* -Wp,-U* -fshort-* "
    "-fpack-struct* -fno-strict-aliasing -fwrapv "
    "-fms-extensions -fconstexpr-* -ftemplate-* -fopenmp --sysroot*";

Words meaningfulOf(const Words &flags) {
    Words kept;
    bool isKept = false;
    for (const std::string &flag : flags) {
        isKept = flag.starts_with('-') ? matches(flag, meaningfulFlags) : isKept;
        if (isKept) {
            kept.push_back(flag);
        }
    }
    return kept;
}

bool usesOpenMp(const Options &options) {
    const auto asks = [](const std::string &flag) { return matches(flag, "-fopenmp -fopenmp=*"); };
    return std::ranges::any_of(options.flags, asks) || std::ranges::any_of(options.hostFlags, asks);
}

// Clang cannot read GCC's omp.h. Debian installs LLVM's for only one release at a time, and any of
// them will do.
Words openMpFlags(const Toolchain &toolchain) {
    for (const std::string &pattern : {pathIn(toolchain.prefix, "lib*/clang/*/include/omp.h"),
                                       pathIn(toolchain.prefix, "include/omp.h"),
                                       std::string("/usr/lib/llvm-*/lib/clang/*/include/omp.h")}) {
        if (const Words found = pathsLike(pattern.c_str()); !found.empty()) {
            return {"-idirafter", std::filesystem::path(found.back()).parent_path()};
        }
    }
    refuse("OpenMP in a CUDA or HIP file needs LLVM's runtime. Install it, such as Debian's "
           "libomp-dev.");
}

// All passes must have the same __DATE__ and __TIME__. Clang shows this time as it is in UTC.
Words flagsForOneTime() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    if (environmentValue("SOURCE_DATE_EPOCH") != nullptr || localtime_r(&now, &local) == nullptr) {
        return {};
    }
    return {"-Xclang", "-source-date-epoch", "-Xclang", std::to_string(now + local.tm_gmtoff)};
}

void addAllButDropped(Words &command, const Words &flags) {
    std::ranges::copy_if(flags, std::back_inserter(command),
                         [](const std::string &flag) { return !matches(flag, droppedFlags); });
}

} // namespace

FrontEnd::FrontEnd(const Session &session, const Targets &targets, const Input &source,
                   const std::string &unit)
    : session_(session), targets_(targets), source_(source) {
    const Options &options = session.options;
    const bool isTooOld = options.standard.ends_with("++98") || options.standard.ends_with("++03");
    common_ = {"-nogpuinc",
               "--no-offload-new-driver",
               "-fdeclspec",
               "-fno-crash-diagnostics",
               "-std=" + (options.standard.empty() ? "gnu++17"
                          : isTooOld               ? "gnu++11"
                                                   : options.standard),
               "-fuse-cuid=none",
               "-Xclang",
               "-cuid=" + unit,
               "-include",
               "gpuabi/cc/prelude.h"};
    // Unless it knows of a recent HIP, Clang leaves out its wrappers of <new> and <complex>.
    common_.emplace_back("--hip-version=6.0.0");
    add(common_, wordsOf(leniency, " "));
    add(common_, includeFlags(session));
    add(common_, flagsToFollowHostCompiler(session));
    add(common_, usesOpenMp(options) ? openMpFlags(session.toolchain()) : Words());
    add(common_, options.isRelocatable ? Words{"-fgpu-rdc"} : Words());
    add(common_, flagsForOneTime());
    add(common_, options.kernelFlags);
}

Words FrontEnd::languageMacros(const Target *target) const {
    Words macros = wordsOf("-U__CUDA__ -U__CUDA_ARCH__ -U__HIP__ -U__HIPCC__ "
                           "-U__HIP_DEVICE_COMPILE__",
                           " ");
    const bool isNvidia = target != nullptr && target->kind == Target::Kind::nvidia;
    const int architecture = isNvidia ? std::stoi(target->architecture) * 10 : 700;
    if (source_.language == Language::hip) {
        add(macros, wordsOf("-D__HIP__=1 -D__HIPCC__=1 -DGPUABI_LANGUAGE_HIP=1", " "));
        add(macros, target != nullptr ? Words{"-D__HIP_DEVICE_COMPILE__=1"} : Words());
    } else {
        add(macros, wordsOf("-D__CUDA__=1 -D__CUDACC__=1 -D__NVCC__=1 -D__CUDACC_VER_MAJOR__=12 "
                            "-D__CUDACC_VER_MINOR__=0 -D__CUDACC_VER_BUILD__=0 "
                            "-D__CUDACC_EXTENDED_LAMBDA__=1 -D__CUDACC_RELAXED_CONSTEXPR__=1 "
                            "-DGPUABI_WARP_SIZE=32",
                            " "));
        add(macros, session_.options.isRelocatable ? Words{"-D__CUDACC_RDC__=1"} : Words());
        add(macros, target != nullptr ? Words{concat("-D__CUDA_ARCH__=", architecture)} : Words());
    }
    add(macros, isNvidia ? Words{concat("-DGPUABI_NVIDIA_ARCH=", architecture)} : Words());
    return macros;
}

// hipcc optimizes unless it is told otherwise, and nvcc leaves host code as it is.
Words FrontEnd::hostFlags() const {
    Words flags{source_.language == Language::hip ? "-O3" : "-O0"};
    addAllButDropped(flags, session_.options.flags);
    addAllButDropped(flags, session_.options.hostFlags);
    return flags;
}

Words FrontEnd::forHost(int warpSize) const {
    Words command{session_.toolchain().clang, "--cuda-host-only", "-nogpulib"};
    add(command, common_);
    add(command, languageMacros(nullptr));
    command.push_back(concat("-DGPUABI_TRIAL_WARP_SIZE=", warpSize));
    add(command, hostFlags());
    add(command, {"-x", "hip", source_.word});
    return command;
}

Words FrontEnd::forDevice(const Target &target) const {
    const Options &options = session_.options;
    const bool isAmd = target.kind == Target::Kind::amd;
    Words command{session_.toolchain().clang, "--cuda-device-only"};
    add(command, common_);
    add(command, languageMacros(&target));
    Words flags = options.flags;
    add(flags, meaningfulOf(options.hostFlags));
    // Only host code is instrumented or has a code model, and each target decides on its own debug
    // information.
    std::erase_if(flags, [](const std::string &flag) {
        return matches(flag,
                       "-fopenmp -fopenmp=* -fsanitize* --coverage -fprofile* -ftest-coverage -pg "
                       "-fstack-* -fcf-protection* -g* -mfpmath=* -mcmodel=*");
    });
    addAllButDropped(command, flags);
    // From OpenMP 5 on, omp.h has pragmas without which it does not compile.
    add(command, usesOpenMp(options) ? Words{"-D_OPENMP=201511"} : Words());
    const bool isDebugged = target.kind == Target::Kind::host && options.code.debugsKernels;
    command.emplace_back(isDebugged ? "-O0" : "-O3");
    if (isAmd) {
        add(command, {"-DGPUABI_TARGET_AMD=1", "--offload-arch=" + target.architecture,
                      "--no-gpu-bundle-output", "-mcode-object-version=5",
                      "--rocm-device-lib-path=" + targets_.rocmLibraries});
        // Managed and pinned memory may be fine-grained, where the hardware's floating-point
        // atomics do nothing. Before release 21 Clang allows for that unasked.
        if (session_.toolchain().version >= 21 &&
            std::ranges::count(options.amdFlags, "-munsafe-fp-atomics") == 0) {
            add(command, {"-fatomic-fine-grained-memory", "-fatomic-remote-memory"});
        }
        // A kernel with an indirect call would ask for OpenCL's device queue, and crash HIP 5.
        for (const char *attribute : {"amdgpu-no-default-queue", "amdgpu-no-completion-action"}) {
            add(command, {"-Xclang", "-default-function-attr", "-Xclang", attribute});
        }
        add(command, options.amdFlags);
    } else {
        add(command,
            {"--cuda-path=/nonexistent", "-nogpulib", "--cuda-gpu-arch=" + target.nvptxProcessor(),
             "--cuda-feature=" + target.ptxFeature(), "-Xclang",
             "-fcuda-allow-variadic-functions"});
        add(command, target.kind == Target::Kind::host
                         ? Words{"-DGPUABI_TARGET_HOST=1"}
                         : Words{"-DGPUABI_TARGET_NVIDIA=1", "-Xclang", "-mlink-builtin-bitcode",
                                 "-Xclang", targets_.libdevice});
    }
    add(command, options.deviceFlags);
    add(command, {"-x", isAmd ? "hip" : "cuda", source_.word});
    return command;
}

Words FrontEnd::toBitcode(const Target *target, const std::string &file) const {
    const CodeOptions &code = session_.options.code;
    const bool isOnCpu = target == nullptr || target->kind == Target::Kind::host;
    const bool isDebugged = isOnCpu && (code.hasDebugInfo || (target && code.debugsKernels));
    // PTX that has more than line directives is not optimized by ptxas.
    const char *kind = isDebugged                                       ? "constructor"
                       : target && target->kind == Target::Kind::nvidia ? "line-directives-only"
                                                                        : "line-tables-only";
    return {"-c",      "-emit-llvm",
            "-Xclang", "-disable-llvm-passes",
            "-Xclang", concat("-debug-info-kind=", kind),
            "-o",      file};
}

Words FrontEnd::forHostBitcode() const {
    Words command{session_.toolchain().clang, "-c"};
    add(command, wordsOf(leniency, " "));
    add(command, hostFlags());
    return command;
}

} // namespace gpuabi::cc
