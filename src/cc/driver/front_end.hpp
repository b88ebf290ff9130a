// The command lines of Clang's passes over one CUDA or HIP file.
//
// The host's and AMD's passes are told that the file is HIP, and the others that it is CUDA. The
// macros are then set so that the source sees only its own language.
#pragma once

#include "cc/driver/targets.hpp"

namespace gpuabi::cc {

class FrontEnd {
public:
    // The unit's name tells this file's static symbols from all others of a device link.
    FrontEnd(const Session &session, const Targets &targets, const Input &source,
             const std::string &unit);

    // These lack what is to be made, and where.
    Words forHost(int warpSize = 32) const;
    Words forDevice(const Target &target) const;

    // The flags that make either write bitcode, which is not yet optimized. It has line tables at
    // least, so that an error that is found there can name its line.
    Words toBitcode(const Target *target, const std::string &file) const;

    // Compiles the host's bitcode. It lacks the input and the output.
    Words forHostBitcode() const;

private:
    Words languageMacros(const Target *target) const;
    Words hostFlags() const;

    const Session &session_;
    const Targets &targets_;
    Input source_;
    Words common_;
};

} // namespace gpuabi::cc
