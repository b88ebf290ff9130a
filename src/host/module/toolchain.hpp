// Finds and runs Clang and gpuabi-retarget, which build kernels for host devices.
#pragma once

#include "host/module/workspace.hpp"

namespace gpuabi::host {

using Words = std::vector<std::string>;

// What Clang has said of itself in a run.
struct FrontEnd {
    std::string description; // It gives its version, its commands and its search path.
    std::string llvmLibrary;
};

// It is the Clang that CXX and PATH name when the object is made.
class Toolchain {
public:
    // Fails with gpuErrorJitCompilerNotFound if either program is missing.
    Toolchain();

    // Identifies the compiler for the cache key. A wrapper may choose its compiler and add options
    // on any grounds, so it is run and asked. Clang itself is known by its files.
    std::string identity() const;

    // Says whether the command has an option such as -march=native, whose code suits only this
    // node's CPU.
    bool isNative() const;

    // Runs the compiler and returns the bytes of its output, which also stays in the workspace
    // under the name `output`. Fails with gpuErrorCompilationFailed and the log.
    std::string run(const Workspace &workspace, const Words &arguments,
                    std::string_view output) const;

    // These two are like run(). The first fails with gpuErrorJitCompilerNotFound if the command
    // turns out not to be a Clang that we can use.
    FrontEnd runFrontEnd(const Workspace &workspace, Words arguments,
                         std::string_view output) const;
    void retarget(const Workspace &workspace, Words arguments, std::string_view output) const;

    // Returns what the compiler printed in its last run in the workspace.
    static std::string logOf(const Workspace &workspace);

private:
    bool isBareCompiler() const;
    std::string describe() const;
    void requireClang(std::string_view log) const;

    Words command_;
    std::string program_;
    std::string retargetProgram_;
};

} // namespace gpuabi::host
