// Finds a Clang that can compile kernels, and runs it and other tools without a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuabi::cc {

using Words = std::vector<std::string>;

struct Toolchain {
    std::string clang;       // The path of clang++.
    int version = 0;         // Only the major number.
    std::string llvmLibrary; // A path or a soname, for dlopen.
    std::string prefix;      // The folder that holds this Clang's bin and lib.
};

// Takes the Clang that is named, or else the newest on PATH. Throws an Error that says what to
// install.
Toolchain findToolchain(std::string_view chosen = {});

struct Outcome {
    bool succeeded = false;
    std::string output; // Both stdout and stderr.
};

// The first word is a path, or a name on PATH. Several threads may run programs at once. Throws an
// Error if the program cannot start.
Outcome run(const Words &words);

} // namespace gpuabi::cc
