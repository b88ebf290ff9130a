// The IR of one target, from the front end or from a device link, on its way to the back end.
#pragma once

#include "cc/driver/interface.hpp"
#include "cc/llvm/module.hpp"

namespace gpuabi::cc {

class DeviceCode {
public:
    DeviceCode(const Session &session, Target target, std::string_view bitcode);

    // Does what Clang's passes leave undone, or do differently. The unit is empty unless the code
    // is relocatable.
    void adaptFrontEndOutput(const std::string &unit);
    // Lets the library find and write each variable that the host pass registers.
    void exposeVariables(const Interface &host, const std::string &unit);
    Interface interface() const;

    // The symbols that other objects may use, and those that this one needs of them.
    Words definedSymbols() const;
    Words neededSymbols() const;

    // Adds the relocatable code of another source.
    void link(std::string_view bitcode, const std::string &source);

    // Drops what no kernel reaches, and refuses what is left that cannot run. `source` is the place
    // of an error that has no line.
    void finish(const std::string &source, bool isLinked);

    // Returns the refusal for the first inline assembly, if there is any.
    std::optional<std::string> refusalOfAssembly() const;

    std::string bitcode(bool keepsDebugInfo);

private:
    llvm::Values undefined() const;
    llvm::Values assemblyCalls() const;
    std::string refusalOf(llvm::Value *assemblyCall) const;

    const Session &session_;
    Target target_;
    llvm::Module module_;
};

// The refusal of inline assembly that is not the target's own.
std::string foreignAssembly(std::string_view place, const Target &target);

} // namespace gpuabi::cc
