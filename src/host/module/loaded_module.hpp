// Loads a compiled module for host devices, which is a shared library, and finds its kernels and
// variables.
#pragma once

#include "base/os/shared_file.hpp"
#include "base/os/shared_library.hpp"
#include "support/host_code.hpp"

#include <map>
#include <memory>
#include <optional>
#include <span>

namespace gpuabi::host {

class LoadedModule;

struct Kernel {
    const LoadedModule &module;
    const host_code::Kernel &code;

    std::span<const host_code::Parameter> parameters() const {
        return {code.parameters, code.parameterCount};
    }
};

// Each load is a separate copy of the library, with variables of its own.
class LoadedModule : public std::enable_shared_from_this<LoadedModule> {
public:
    explicit LoadedModule(std::span<const std::byte> image);

    // The name is the kernel's symbol, or an alias for a name expression.
    const Kernel *kernel(std::string_view name) const;
    std::optional<std::span<std::byte>> variable(std::string_view name) const;

    const host_code::Site *sites() const { return table_->sites; }
    bool prints() const { return table_->prints != 0; }
    bool allocates() const { return table_->allocates != 0; }

    static bool isInAny(const void *address);

private:
    void readTable();

    Descriptor file_; // It stays open, since a debugger may want to read it.
    std::optional<SharedLibrary> library_;
    const host_code::Module *table_ = nullptr;
    std::map<std::string, Kernel, std::less<>> kernels_;
    std::map<std::string, std::span<std::byte>, std::less<>> variables_;
};

} // namespace gpuabi::host
