// The IR of the host pass. Clang makes it before there is an image, so that all passes can run at
// once, and leaves the image as an undefined symbol.
#pragma once

#include "cc/driver/interface.hpp"
#include "cc/llvm/module.hpp"

namespace gpuabi::cc {

class HostCode {
public:
    // The unit is empty unless the device code is relocatable.
    HostCode(const Session &session, std::string_view bitcode, const std::string &unit);

    // What the file registers with the library.
    const Interface &interface() const { return interface_; }

    // Gives the image's symbol its name. The assembly may define it.
    std::string finish(const std::string &imageSymbol, const std::string &assembly);

private:
    void readRegistration(llvm::Value *call, const std::string &unit);
    Interface::Kernel kernelOf(llvm::Value *handle) const;
    void registerFirst();

    const Session &session_;
    llvm::Module module_;
    Interface interface_;
};

// Compares the bitcode of two host passes. If their code differs, this gives the place of the first
// difference, which is empty if it has no line.
std::optional<std::string> differenceOf(std::string_view first, std::string_view second,
                                        const Installation &installation);

} // namespace gpuabi::cc
