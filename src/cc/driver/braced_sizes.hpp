// nvcc takes a launch's sizes in braces, as in kernel<<<grid, {32, 8}>>>, and Clang does not. So
// where Clang's errors point at such a brace, it is given a copy of the file with dim3 put in.
#pragma once

#include "cc/driver/session.hpp"

#include <map>

namespace gpuabi::cc {

class BracedSizes {
public:
    // The stem must be this pass's own.
    BracedSizes(const Session &session, std::string stem)
        : session_(session), stem_(std::move(stem)) {}

    // Returns whether it has mended anything, in which case the pass should run again.
    bool mend(std::string_view diagnostics);
    // These make Clang read the copies, under the names of their originals.
    Words flags() const;

private:
    const Session &session_;
    const std::string stem_;
    std::map<std::string, std::string> texts_; // The key is the original's name.
};

} // namespace gpuabi::cc
