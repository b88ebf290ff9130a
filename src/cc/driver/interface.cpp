#include "cc/driver/interface.hpp"

#include "base/os/files.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/symbols.hpp"
#include "cc/driver/words.hpp"

#include <cstdlib>

namespace gpuabi::cc {
namespace {

constexpr const char *sameInEveryPass =
    "Kernels, their parameters and the lambdas of a function that launches must not depend on "
    "__CUDA_ARCH__ or its kin.";

bool mayDifferByPass(const std::string &file) {
    const std::string text = readWhole(file).value_or("");
    return contains(text, "__CUDA_ARCH__") || contains(text, "DEVICE_CO") ||
           contains(text, "GPUABI_TARGET_");
}

// Reads the preprocessor's output, in which a line such as `# 12 "file"` says where the next is
// from.
bool hasCodeAt(std::string_view preprocessed, std::string_view file, long wanted) {
    const std::string quoted = concat(" \"", file, "\"");
    bool isInFile = false;
    long number = 0;
    for (std::size_t start = 0, end = 0; start < preprocessed.size(); start = end + 1) {
        end = std::min(preprocessed.find('\n', start), preprocessed.size());
        const std::string_view line = preprocessed.substr(start, end - start);
        if (line.starts_with("# ")) {
            number = std::strtol(std::string(line.substr(2)).c_str(), nullptr, 10);
            isInFile = contains(line, quoted);
        } else if (number++ == wanted && isInFile && !trimmed(line).empty()) {
            return true;
        }
    }
    return false;
}

// Lambdas are numbered in their function, and the number is all that a kernel's name has of one. So
// two passes can give one name to kernels that run different lambdas.
void checkLambdas(const Interface::Kernel &kernel,
                  const std::function<std::string()> &preprocessHost) {
    for (const std::string &place : kernel.lambdas) {
        const std::size_t colon = place.rfind(':');
        const std::string file = place.substr(0, colon);
        if (mayDifferByPass(file) &&
            !hasCodeAt(preprocessHost(), file, std::stol(place.substr(colon + 1)))) {
            refuseAt(place, "a kernel runs this lambda, which the host pass does not see.\n",
                     sameInEveryPass);
        }
    }
}

void checkParameters(const std::string &name, const Interface::Kernel &host,
                     const Interface::Kernel &device, const Target &target) {
    if (host.takesLongDouble || contains(name, "long double")) {
        refuseAt(device.place, "the kernel ", name,
                 " takes a long double, which devices do not have. Use double.");
    }
    const auto &[ofHost, ofDevice] = std::tie(host.parameterSizes, device.parameterSizes);
    for (std::size_t index = 0; ofHost.size() == ofDevice.size() && index < ofHost.size();
         ++index) {
        if (ofHost[index] != ofDevice[index] && ofHost[index] != 0) {
            refuseAt(device.place, "parameter ", index + 1, " of the kernel ", name, " has ",
                     ofHost[index], " bytes on the host and ", ofDevice[index], " for the target ",
                     target.family(), ".\n", sameInEveryPass);
        }
    }
}

} // namespace

void checkAgreement(const std::string &source, const Interface &host, const Interface &device,
                    const Target &target, const std::function<std::string()> &preprocessHost) {
    for (const auto &[symbol, kernel] : host.kernels) {
        const auto found = device.kernels.find(symbol);
        if (found == device.kernels.end()) {
            refuseAt(kernel.place.empty() ? source : kernel.place, "the host pass has the kernel ",
                     readableName(symbol), ", and that for the target ", target.family(),
                     " has not.\n", sameInEveryPass);
        }
        checkParameters(readableName(symbol), kernel, found->second, target);
        checkLambdas(found->second, preprocessHost);
    }
    for (const auto &[symbol, size] : host.variableSizes) {
        const auto found = device.variableSizes.find(symbol);
        if (found != device.variableSizes.end() && found->second != size) {
            refuseAt(source, "the variable ", readableName(symbol), " has ", size,
                     " bytes on the host and ", found->second, " for the target ", target.family(),
                     ". Its type must not hold a long double, or depend on __CUDA_ARCH__.");
        }
    }
}

} // namespace gpuabi::cc
