#include "cc/driver/back_end.hpp"

#include "base/error.hpp"
#include "cc/cpu/cpu.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/vendor_files.hpp"
#include "cc/driver/words.hpp"

#include <sys/utsname.h>

namespace gpuabi::cc {
namespace {

// HIP maps a code object from where it lies.
constexpr std::size_t imageAlignment = 4096;

Words optimizer(const Session &session, const std::string &bitcodeFile) {
    return {session.toolchain().clang,
            "-O3",
            "-nogpulib",
            "-Qunused-arguments",
            "-Wno-pass-failed",
            "-Wno-override-module",
            "-Wno-unknown-cuda-version",
            "-fno-crash-diagnostics",
            bitcodeFile};
}

// Returns nothing if this ptxas is too old or too new for the architecture. The PTX serves then.
std::optional<std::string> cubinOf(const Session &session, const std::string &ptxas,
                                   const std::string &ptxFile, const std::string &architecture,
                                   const CodeOptions &options) {
    const std::string file = concat(ptxFile, ".sm_", architecture, ".cubin");
    Words command{ptxas, "-arch=sm_" + architecture, ptxFile, "-o", file};
    add(command, options.hasLineInfo || options.debugsKernels ? Words{"-lineinfo"} : Words());
    add(command, options.ptxasFlags);
    const Outcome outcome = session.run(command);
    if (outcome.succeeded) {
        print(outcome.output);
        return readFile(file);
    }
    if (contains(outcome.output, "'gpu-name'") ||
        contains(outcome.output, "Unsupported .version")) {
        return std::nullopt;
    }
    throw Failure(outcome.output);
}

// Parameters of more than 4 KiB came with PTX 8.1. Each is taken to have the most padding.
std::string ptxFeatureFor(const Target &target, const DeviceCode &code) {
    constexpr std::size_t mostBefore = 4096;
    constexpr std::size_t alignment = 16;
    for (const auto &[name, kernel] : code.interface().kernels) {
        std::size_t bytes = 0;
        for (const std::size_t size : kernel.parameterSizes) {
            bytes += (size + alignment - 1) / alignment * alignment;
        }
        if (bytes > mostBefore) {
            return std::max<std::string>(target.ptxFeature(), "+ptx81");
        }
    }
    return target.ptxFeature();
}

Bundle forNvidia(const Session &session, const Target &target, DeviceCode &code,
                 const CodeOptions &options, const std::string &stem) {
    const bool hasLines = options.hasLineInfo || options.debugsKernels;
    const std::string ptxFile = session.pathOf(stem + ".ptx");
    Words command = optimizer(session, session.write(stem + ".bc", code.bitcode(hasLines)));
    add(command,
        {"--target=nvptx64-nvidia-cuda", "--cuda-path=/nonexistent",
         "-march=" + target.nvptxProcessor(), "--cuda-feature=" + ptxFeatureFor(target, code),
         "-mllvm", "-enable-memcpyopt-without-libcalls", "-S", "-o", ptxFile});
    // On a GPU a branch costs more than a few instructions, so a test of several bounds gets one.
    add(command, {"-mllvm", "-bonus-inst-threshold=4"});
    add(command, options.dividesExactly ? Words() : Words{"-mllvm", "-nvptx-prec-divf32=0"});
    add(command, options.rootsExactly ? Words() : Words{"-mllvm", "-nvptx-prec-sqrtf32=0"});
    session.runOrFail(command);

    const std::string prefix = "cuda-nvptx64-nvidia-cuda--";
    Bundle parts{{prefix + target.name(), readFile(ptxFile) + '\0'}};
    const std::string ptxas = findPtxas(session.options);
    for (const std::string &architecture : ptxas.empty() ? Words() : target.cubins) {
        if (auto cubin = cubinOf(session, ptxas, ptxFile, architecture, options)) {
            parts.push_back({concat(prefix, "sm_", architecture), std::move(*cubin)});
        }
    }
    return parts;
}

Bundle forAmd(const Session &session, const Target &target, DeviceCode &code,
              const CodeOptions &options, const std::string &stem) {
    const std::optional<std::string> refusal = code.refusalOfAssembly();
    const bool hasLines = options.hasLineInfo || options.debugsKernels;
    const std::string object = session.pathOf(stem + ".o");
    const std::string codeObject = session.pathOf(stem + ".hsaco");
    Words command = optimizer(session, session.write(stem + ".bc", code.bitcode(hasLines)));
    add(command,
        {"--target=amdgcn-amd-amdhsa", "-mcpu=" + target.architecture, "-c", "-o", object});
    const Outcome outcome = session.run(command);
    if (!outcome.succeeded) {
        throw Failure(refusal.value_or(outcome.output));
    }
    print(outcome.output);
    const std::string lld = findLld(session.toolchain());
    session.runOrFail({lld.empty() ? "ld.lld" : lld, "-shared", "--no-undefined", "--threads=1",
                       object, "-o", codeObject});
    return {{"hipv4-amdgcn-amd-amdhsa--" + target.architecture, readFile(codeObject)}};
}

Bundle forHostDevices(const Session &session, DeviceCode &code, const CodeOptions &options,
                      const std::string &stem) {
    utsname machine{};
    uname(&machine);
    const bool hasDebugInfo = options.hasDebugInfo || options.hasLineInfo || options.debugsKernels;
    const std::string file = session.pathOf(stem + ".so");
    try {
        cpu::compile(session.toolchain(), code.bitcode(true),
                     {options.debugsKernels ? 0 : 3, hasDebugInfo}, file);
    } catch (const Error &error) {
        if (error.code() != gpuErrorCompilationFailed) {
            throw;
        }
        throw Failure(error.what());
    }
    return {{concat("gpuabi-", machine.machine, "-unknown-linux-gnu--"), readFile(file)}};
}

} // namespace

Bundle generateCode(const Session &session, const Target &target, DeviceCode &code,
                    const CodeOptions &options, const std::string &stem) {
    return target.kind == Target::Kind::nvidia ? forNvidia(session, target, code, options, stem)
           : target.kind == Target::Kind::amd  ? forAmd(session, target, code, options, stem)
                                               : forHostDevices(session, code, options, stem);
}

std::string imageOf(const std::vector<Bundle> &partsByTarget) {
    Bundle all;
    for (const Bundle &parts : partsByTarget) {
        // Two virtual architectures may each have a cubin for one GPU.
        std::ranges::copy_if(parts, std::back_inserter(all), [&](const BundlePart &part) {
            return std::ranges::count(all, part.name, &BundlePart::name) == 0;
        });
    }
    return packed(all, imageAlignment);
}

std::string includeBytes(const std::string &path) {
    std::string escaped;
    for (const unsigned char byte : path) {
        escaped += concat("\\", byte / 64, byte / 8 % 8, byte % 8);
    }
    return concat(".incbin \"", escaped, "\"\n");
}

std::string assemblyOfImage(const std::string &path, const Words &symbols) {
    return concat(".pushsection .gpuabi.image,\"a\"\n.balign ", imageAlignment, "\n",
                  joined(symbols, ":\n"), ":\n", includeBytes(path), ".popsection\n");
}

} // namespace gpuabi::cc
