// Lays out the files that Clang needs to build a program for host devices: the source and its
// in-memory headers.
#pragma once

#include "backend/compiler.hpp"
#include "host/module/toolchain.hpp"

namespace gpuabi::host {

// Returns the name under which the compiled module lists a name expression's kernel or variable.
std::string aliasOfExpression(std::size_t index);

// Writes the program into the workspace. Returns the arguments with which Clang finds it, the main
// file last.
Words writeSources(const Workspace &workspace, const backend::Program &program);

// Removes the workspace's paths from a compiler's log, and quotes the source line of each error.
std::string readableLog(std::string log, const Workspace &workspace,
                        const backend::Program &program);

} // namespace gpuabi::host
