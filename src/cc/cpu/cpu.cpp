#include "cc/cpu/cpu.hpp"

#include "base/error.hpp"
#include "base/os/files.hpp"
#include "base/os/shared_library.hpp"
#include "cc/cpu/arithmetic.hpp"
#include "cc/cpu/debug_info.hpp"
#include "cc/cpu/nvptx.hpp"
#include "cc/cpu/regions.hpp"
#include "cc/cpu/services.hpp"
#include "cc/cpu/tables.hpp"
#include "cc/cpu/waits.hpp"

#include <fcntl.h>

#include <algorithm>

namespace gpuabi::cc::cpu {

using namespace llvm;

namespace {

std::string retarget(std::string_view bitcode, const Options &options) {
    Module module(bitcode);
    std::vector<Kernel> kernels = describeKernels(module);
    Tables tables(module, kernels);
    leaveNvptx(module, tables.roots());
    if (!options.keepsDebugInfo) {
        StripModuleDebugInfo(module.get());
    }
    defineArithmetic(module);

    const bool optimizes = options.optimization > 0;
    Services services(module);
    DebugInfo debugInfo(module, options.keepsDebugInfo);
    Regions regions(module, services, debugInfo);
    for (Kernel &kernel : kernels) {
        regions.wrap(kernel, optimizes);
    }
    gatherWaits(module, optimizes);
    if (optimizes) {
        // This pipeline simplifies and does not vectorize. The threshold is about NVPTX's own.
        constexpr int inlinerThreshold = 2500;
        module.runPasses(concat("thinlto-pre-link<O", options.optimization, ">"), inlinerThreshold);
    }

    const Waiters waiters(module);
    for (Kernel &kernel : kernels) {
        countSharedMemory(module, kernel);
        regions.build(kernel, waiters, optimizes);
    }
    services.define(regions.sites());
    tables.write(kernels, regions.sites(), options.needsAvx2);
    debugInfo.finish();
    finishFunctions(module);
    return module.bitcode();
}

} // namespace

void retargetInto(const std::string &output, std::string_view bitcode, const Options &options) {
    const std::string retargeted = retarget(bitcode, options);
    const Descriptor file(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!file || !writeWhole(file, retargeted)) {
        fail(gpuErrorOperatingSystem, "cannot write \"", output,
             "\". Set TMPDIR to a folder with room.");
    }
}

void compile(const Toolchain &toolchain, std::string_view bitcode, const Options &options,
             const std::string &output) {
    const std::string retargeted = output + ".bc";
    retargetInto(retargeted, bitcode, options);
    Words words = host_code::backEndFlags(retargeted, options.optimization);
    words.insert(words.begin(), {toolchain.clang, "-o", output});
    if (const Outcome outcome = run(words); !outcome.succeeded) {
        fail(gpuErrorCompilationFailed, trimmed(outcome.output));
    }
}

bool supplies(const std::string &name) {
    const auto isAmong = [&](std::string_view names) {
        return std::ranges::count(split(names, " "), name) > 0;
    };
    // A look-up in a library also finds what it depends on.
    static const SharedLibrary mathematics("libm.so.6");
    static const SharedLibrary standard("libc.so.6");
    return name.starts_with("__gpuabi_") ||
           isAmong("vprintf __assertfail __cxa_pure_virtual __cxa_deleted_virtual") ||
           isAmong("malloc free memcpy memmove memset") ||
           isAmong("copysign copysignf frexp frexpf ldexp ldexpf modf modff scalbn scalbnf") ||
           mathematics.symbol(name.c_str()) != standard.symbol(name.c_str());
}

} // namespace gpuabi::cc::cpu
