// The kernels and variables through which host code and device code meet, as one pass sees them.
// The passes must agree, or a launch would run the wrong kernel or give it the wrong bytes.
#pragma once

#include "cc/driver/targets.hpp"

#include <map>

namespace gpuabi::cc {

struct Interface {
    struct Kernel {
        std::string place;
        // A size is 0 where the IR does not tell.
        std::vector<std::size_t> parameterSizes;
        bool takesLongDouble = false;
        Words lambdas = {}; // The "file:line" of each among its template's arguments.
    };

    std::map<std::string, Kernel> kernels;
    std::map<std::string, std::size_t> variableSizes;

    bool isEmpty() const { return kernels.empty() && variableSizes.empty(); }
};

// Throws a Failure if they differ. `preprocessHost` is called only if the answer depends on which
// lines the host pass reads.
void checkAgreement(const std::string &source, const Interface &host, const Interface &device,
                    const Target &target, const std::function<std::string()> &preprocessHost);

} // namespace gpuabi::cc
