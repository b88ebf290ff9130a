// Compiles for host devices in three runs: Clang's pass for NVPTX, gpuabi-retarget, and Clang's
// back end for this machine. No part of LLVM is loaded into the process.
#include "base/os/files.hpp"
#include "host/module/inputs.hpp"
#include "host/module/source_tree.hpp"
#include "host/parts.hpp"
#include "support/host_code.hpp"

namespace gpuabi::host {
namespace {

using backend::CompileOptions;

// This is part of the cache key. Raise it when the same source is compiled or linked differently.
constexpr int revision = 6;

constexpr std::string_view dependencyFile = "module.d";

Words operator+(Words words, const Words &more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

// Only debug information tells what a kernel's parameters point to, so there always is some at
// first. A GPU's fast math keeps NaN and the order of sums, so it must not become -ffast-math.
// Clang's excerpts are off, since the log gets shorter ones.
Words frontEndFlags(const Workspace &workspace, const CompileOptions &options) {
    Words flags{concat("-std=c++", options.standard), concat("-O", options.optimization),
                options.fusedMultiplyAdd ? "-ffp-contract=fast" : "-ffp-contract=off",
                concat("--cuda-gpu-arch=sm_", host_code::computeCapability),
                "--cuda-path=" + workspace.pathOf("none")};
    for (const std::string_view flag :
         split("-x cuda --cuda-device-only --cuda-feature=+ptx78 -nogpuinc -nogpulib -c -emit-llvm "
               "-Xclang -disable-llvm-passes -Xclang -fcuda-allow-variadic-functions -fdeclspec "
               "-g --cuda-noopt-device-debug -fdebug-compilation-dir=. "
               "-DGPUABI_TARGET_HOST -DGPUABI_HOST_DEVICE=1 -D__CUDACC__ -U_FORTIFY_SOURCE "
               "-fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-strict-aliasing -fno-lto "
               "-fno-stack-protector -fno-sanitize=all -Qunused-arguments "
               "-fno-show-column -fno-caret-diagnostics -fno-color-diagnostics",
               " ")) {
        flags.emplace_back(flag);
    }
    flags.insert(flags.begin(), "-fno-fast-math");
    if (options.fastMath) {
        flags.insert(flags.end(), {"-freciprocal-math", "-fgpu-approx-transcendentals"});
    }
    return flags + options.macros;
}

std::string link(const Toolchain &toolchain, const Workspace &workspace,
                 const CompileOptions &options) {
    try {
        return toolchain.run(
            workspace,
            host_code::backEndFlags(workspace.pathOf("host.bc"), options.optimization) +
                Words{"-Wl,--trace", "-Qunused-arguments"} + options.verbatim,
            "module.so");
    } catch (const Error &error) {
        std::string log;
        for (const std::string_view line : split(error.what(), "\n")) {
            log += filesInTrace(line).empty() ? concat(line, "\n") : "";
        }
        fail(error.code(), trimmed(log));
    }
}

std::string build(const Toolchain &toolchain, const Workspace &workspace,
                  const backend::Program &program, BuildRecord &record) {
    const CompileOptions &options = program.options;
    record.frontEnd = toolchain.runFrontEnd(
        workspace,
        frontEndFlags(workspace, options) +
            Words{"-MD", "-MT", "module", "-MF", workspace.pathOf(dependencyFile)} +
            writeSources(workspace, program) + options.verbatim,
        "device.bc");
    record.dependencies = readWhole(workspace.pathOf(dependencyFile)).value_or("");
    toolchain.retarget(workspace,
                       {record.frontEnd.llvmLibrary, concat(options.optimization),
                        concat(options.debugInfo || options.lineInfo), concat(host_code::hasAvx2()),
                        workspace.pathOf("device.bc")},
                       "host.bc");
    std::string library = link(toolchain, workspace, options);
    record.linkerTrace = Toolchain::logOf(workspace);
    return library;
}

class Compiler final : public backend::Compiler {
public:
    bool hasStandardHeaders() const override { return true; }

    std::string identity(int) override {
        return concat("host ", revision, " ", host_code::hasAvx2(), "\n", Toolchain().identity());
    }

    backend::Image compile(int, const backend::Program &program) override {
        BuildRecord record;
        return compileIn(Toolchain(), Workspace(), program, record);
    }

    backend::Compiled compileAndList(int, const backend::Program &program) override {
        const Toolchain toolchain;
        const Workspace workspace;
        BuildRecord record;
        backend::Compiled compiled{compileIn(toolchain, workspace, program, record), std::nullopt};
        if (!toolchain.isNative()) {
            compiled.inputs = inputsOf(record, workspace, program.options);
        }
        return compiled;
    }

private:
    static backend::Image compileIn(const Toolchain &toolchain, const Workspace &workspace,
                                    const backend::Program &program, BuildRecord &record) {
        backend::Image image{backend::Image::Format::hostCode, {}};
        try {
            const std::string library = build(toolchain, workspace, program, record);
            const auto bytes = std::as_bytes(std::span(library));
            image.bytes.assign(bytes.begin(), bytes.end());
        } catch (const Error &error) {
            if (error.code() != gpuErrorCompilationFailed) {
                throw;
            }
            fail(error.code(), readableLog(error.what(), workspace, program));
        }
        for (const std::string &expression : program.nameExpressions) {
            image.symbols.push_back({expression, aliasOfExpression(image.symbols.size())});
        }
        return image;
    }
};

} // namespace

std::unique_ptr<backend::Compiler> makeCompiler() {
    return std::make_unique<Compiler>();
}

} // namespace gpuabi::host
