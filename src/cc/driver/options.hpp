// Reads a command line that was written for nvcc, hipcc or GCC.
#pragma once

#include "cc/toolchain.hpp"

#include <cstdint>
#include <optional>

namespace gpuabi::cc {

enum class Mode {
    link,
    deviceLink,
    archive,
    compile,
    checkSyntax,
    preprocess,
    listDependencies,
    ptx,
    cubin,
    bundle,
    help,
    version,
    printCompileFlags,
    printLinkFlags,
};

enum class Language { linkerInput, c, cxx, assembly, cuda, hip };

// A source, or any word that belongs on the link's command line at this position.
struct Input {
    std::string word;
    Language language = Language::linkerInput;
};

// A virtual architecture such as "80" or "90a", and those that get cubins made from its PTX.
struct NvidiaArchitecture {
    std::string number;
    Words cubins;
};

struct DependencyOptions {
    bool areWanted = false;
    bool omitSystemHeaders = false;
    bool addEmptyRules = false;
    std::string file;
    Words targets; // As make reads them.
};

// What the back ends are told. Relocatable device code keeps these until it is linked.
struct CodeOptions {
    bool hasDebugInfo = false; // -g
    bool debugsKernels = false;
    bool hasLineInfo = false;
    bool dividesExactly = true;
    bool rootsExactly = true;
    Words ptxasFlags;
};

struct Options {
    Mode mode = Mode::link;
    std::vector<Input> inputs;
    std::string output;
    DependencyOptions dependencies;

    Words flags;       // For every compiler and pass, and for the link.
    Words hostFlags;   // From -Xcompiler.
    Words kernelFlags; // Clang's own, for all passes over CUDA and HIP files.
    Words deviceFlags;
    Words amdFlags;
    std::string standard; // As "c++17". C's is among the flags for C alone.
    Words cFlags;
    CodeOptions code;
    bool isRelocatable = false;

    std::optional<Words> targets;
    std::vector<NvidiaArchitecture> nvidiaArchitectures;
    Words amdProcessors;
    bool asksForNvidia = false;

    std::string clang;
    std::string hostCompiler;
    std::string cudaPath;
    std::string rocmPath;
    std::string rocmLibraries;
    std::string keptFolder;
    int threads = 0; // 0 means one for each core.
    bool isVerbose = false;
    bool isLauncher = false;
};

// The first word is the program's name. Throws a Failure.
Options parseOptions(const Words &commandLine);

constexpr bool hasKernels(Language language) {
    return language == Language::cuda || language == Language::hip;
}

constexpr bool makesImageAlone(Mode mode) {
    return mode == Mode::ptx || mode == Mode::cubin || mode == Mode::bundle;
}

// The file that a run makes of one source, or nothing if that goes to stdout or into a link.
std::string outputFor(const Options &options, const Input &source);

// All that a run may write, apart from lists of dependencies.
Words outputsOf(const Options &options);

} // namespace gpuabi::cc
