// Loads a compiled module for host devices, which is a shared library, and finds its kernels and
// variables.
#pragma once

#include "base/os/shared_file.hpp"
#include "base/os/shared_library.hpp"
#include "host/module/elf_file.hpp"
#include "host/module/language/entry.h"
#include "support/host_code.hpp"

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>

namespace gpuabi::host {

class LoadedModule;

struct Kernel {
    const LoadedModule &module;
    const host_code::Kernel &code;
    const gpuabi_host::Entry *entry = nullptr;

    std::span<const host_code::Parameter> parameters() const {
        return {code.parameters, code.parameterCount};
    }
};

// Each load is a separate copy of the library, with variables of its own.
class LoadedModule : public std::enable_shared_from_this<LoadedModule> {
public:
    explicit LoadedModule(std::span<const std::byte> image);

    // The name is the kernel's symbol, or that of its Entry.
    const Kernel *kernel(std::string_view name) const;
    std::optional<std::span<std::byte>> variable(std::string_view name) const;

    const host_code::Site *sites() const { return table_->sites; }
    bool prints() const { return prints_; }
    bool allocates() const { return allocates_; }

    static bool isInAny(const void *address);

private:
    void readTable();
    void list(const ElfFile &elf);
    void addKernel(const ElfFile &elf, std::string_view entryName, const gpuabi_host::Entry &entry);
    void makeWritable(std::span<std::byte> variable) const;

    Descriptor file_; // It stays open, since a debugger may want to read it.
    std::optional<SharedLibrary> library_;
    const host_code::Module *table_ = nullptr;
    std::list<host_code::Kernel> entryCodes_;
    std::list<std::vector<host_code::Parameter>> entryParameters_;
    std::byte *base_ = nullptr;
    std::vector<Elf64_Phdr> segments_;
    std::map<std::string, Kernel, std::less<>> kernels_;
    std::map<std::string, std::span<std::byte>, std::less<>> variables_;
    bool prints_ = false;
    bool allocates_ = false;
};

} // namespace gpuabi::host
