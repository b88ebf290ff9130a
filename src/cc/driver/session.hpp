// What the steps of one run share: the options, the tools, and a folder for their files.
#pragma once

#include "cc/driver/installation.hpp"
#include "cc/driver/options.hpp"

#include <functional>

namespace gpuabi::cc {

class Session {
public:
    Session(Options given, std::string folder);

    const Options options;
    const Installation installation = Installation::find();

    // The first call finds Clang and opens its LLVM, which plain files and most links do without.
    // It must come before any runTogether.
    const Toolchain &toolchain() const;

    std::string pathOf(std::string_view name) const;
    // Returns the file's path.
    std::string write(std::string_view name, std::string_view bytes) const;

    Outcome run(const Words &command) const;
    // Prints what the tool prints, and throws a Failure if it fails.
    void runOrFail(const Words &command) const;

    // Starts the tasks in order, as many at a time as there are cores. Once all have ended it
    // throws the exception of the first that failed.
    void runTogether(const std::vector<std::function<void()>> &tasks) const;

private:
    std::string folder_;
    mutable std::optional<Toolchain> toolchain_;
};

// Both throw a Failure.
std::string readFile(const std::string &path);
void writeFile(const std::string &path, std::string_view bytes);

} // namespace gpuabi::cc
