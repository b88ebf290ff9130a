#include "host/module/loaded_module.hpp"

#include "base/checked.hpp"
#include "base/os/files.hpp"
#include "base/scope_exit.hpp"
#include "host/module/floating_point_mode.hpp"
#include "host/module/names.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <system_error>

namespace gpuabi::host {
namespace {

using gpuabi_host::Entry;

[[noreturn]] void failToLoad(const char *step, const char *advice) {
    fail(gpuErrorOperatingSystem, "cannot ", step, ": ", std::generic_category().message(errno),
         ". ", advice);
}

// The file is in memory, since the temporary folder may be mounted noexec. Its descriptor avoids
// the numbers of the standard streams, which the program may have closed and still print to.
Descriptor fileWith(std::string_view bytes) {
    const Descriptor first(memfd_create("gpuabi-kernels", MFD_CLOEXEC));
    Descriptor file(first ? fcntl(first.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1);
    if (!file || !writeWhole(file, bytes)) {
        failToLoad("put the module in a file in memory", "Check the limits on files.");
    }
    return file;
}

// Returns a path to the file that no module has had before. The dynamic linker returns any library
// that it still has under the same name, and descriptor numbers are reused. So a counter is encoded
// in the path, as "./" and "/" steps that change nothing. The path has our process id, since a
// debugger would take /proc/self to mean itself.
std::string freshPathOf(const Descriptor &file) {
    std::array<char, 32> process{};
    if (readlink("/proc/self", process.data(), process.size() - 1) < 0) {
        failToLoad("read /proc/self", "Kernels on host devices need /proc.");
    }
    static std::atomic<std::uint64_t> count{0};
    std::string path = concat("/proc/", process.data(), "/fd/");
    for (std::uint64_t bits = count++; bits != 0; bits /= 2) {
        path += bits % 2 != 0 ? "./" : "/";
    }
    return concat(path, file.get());
}

std::byte *baseOf(const std::string &path) {
    void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
    link_map *map = nullptr;
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&map)) != 0) {
        fail(gpuErrorSharedObjectInitFailed, "the dynamic linker has lost the module.");
    }
    const ScopeExit close([handle] { dlclose(handle); });
    return reinterpret_cast<std::byte *>(map->l_addr);
}

// Says whether the variable is the kernel's launch bound (see boundName). The mangled name of a
// static local variable contains that of its function.
bool isBoundOf(std::string_view variable, std::string_view kernel) {
    return variable.starts_with("_ZZ") && variable.ends_with(mangled(boundName)) &&
           variable == concat("_ZZ", kernel.starts_with("_Z") ? kernel.substr(2) : mangled(kernel),
                              "E", mangled(boundName));
}

} // namespace

LoadedModule::LoadedModule(std::span<const std::byte> image) {
    const std::string_view bytes(reinterpret_cast<const char *>(image.data()), image.size());
    file_ = fileWith(bytes);
    const std::string path = freshPathOf(file_);
    try {
        // A library that was linked with -ffast-math changes the floating-point mode when it is
        // loaded.
        const GpuFloatingPointMode mode;
        library_.emplace(path);
    } catch (const Error &error) {
        fail(gpuErrorSharedObjectInitFailed, "the compiled module cannot be loaded: ", error.what(),
             ". Check that CXX builds for this machine.");
    }
    table_ = static_cast<const host_code::Module *>(library_->symbol(host_code::moduleSymbol));
    if (table_ != nullptr) {
        readTable();
        return;
    }
    const ElfFile elf(bytes);
    base_ = baseOf(path);
    segments_ = elf.segments();
    list(elf);
}

void LoadedModule::readTable() {
    if (table_->version != host_code::version) {
        fail(gpuErrorInvalidKernelImage,
             "the code for host devices was built by a newer gpuabi. Upgrade the library.");
    }
    if (table_->needsAvx2 != 0 && !host_code::hasAvx2()) {
        fail(gpuErrorInvalidKernelImage, "the code for host devices needs AVX2 and FMA, which this "
                                         "CPU lacks. Build the program on this machine.");
    }
    for (const host_code::Kernel &code : std::span(table_->kernels, table_->kernelCount)) {
        kernels_.emplace(code.name, Kernel{*this, code});
    }
    for (const auto &[name, address, bytes] : std::span(table_->variables, table_->variableCount)) {
        variables_.emplace(name, std::span(address, bytes));
    }
    prints_ = table_->prints != 0;
    allocates_ = table_->allocates != 0;
}

// A module is recognized by the path that freshPathOf() has given it.
bool LoadedModule::isInAny(const void *address) {
    Dl_info object{};
    return dladdr(address, &object) != 0 &&
           std::string_view(object.dli_fname).starts_with("/proc/");
}

void LoadedModule::list(const ElfFile &elf) {
    for (const ElfFile::Symbol &symbol : elf.symbols()) {
        if (symbol.section == 0) {
            prints_ = prints_ || symbol.name.starts_with("printf");
            // The compiler turns a malloc whose memory is cleared into calloc.
            allocates_ = allocates_ || symbol.name.starts_with("malloc") ||
                         symbol.name.starts_with("calloc");
        } else if (symbol.name.starts_with(entryPrefix)) {
            const auto &entry = *reinterpret_cast<const Entry *>(base_ + symbol.value);
            if (entry.run != nullptr) {
                addKernel(elf, symbol.name, entry);
            } else {
                auto *address = static_cast<std::byte *>(const_cast<void *>(entry.address));
                variables_.emplace(symbol.name, std::span(address, entry.bytes));
            }
        } else if (symbol.type == STT_OBJECT && symbol.size > 0) {
            variables_.emplace(symbol.name, std::span(base_ + symbol.value, symbol.size));
        }
    }
}

void LoadedModule::addKernel(const ElfFile &elf, std::string_view entryName, const Entry &entry) {
    host_code::Kernel &code = entryCodes_.emplace_back();
    auto &parameters = entryParameters_.emplace_back();
    for (const gpuabi_host::Parameter *each = entry.parameters; each->bytes != 0; ++each) {
        parameters.push_back({roundedUp(code.argumentBytes, each->alignment), each->bytes,
                              static_cast<host_code::Kind>(each->kind),
                              static_cast<host_code::Kind>(each->pointeeKind), each->pointeeBytes});
        code.argumentBytes = parameters.back().offset + each->bytes;
        code.argumentAlignment = std::max(code.argumentAlignment, each->alignment);
    }
    code.parameters = parameters.data();
    code.parameterCount = parameters.size();
    code.mostThreads = host_code::mostThreadsPerBlock;
    code.sharedBytes = entry.bytes;
    const Kernel kernel{*this, code, &entry};
    const auto &symbols = elf.symbols();
    const auto function = std::ranges::find_if(symbols, [&](const ElfFile::Symbol &symbol) {
        return symbol.type == STT_FUNC && base_ + symbol.value == entry.address;
    });
    if (function != symbols.end()) {
        for (const ElfFile::Symbol &symbol : symbols) {
            if (isBoundOf(symbol.name, function->name)) {
                code.mostThreads = static_cast<unsigned>(symbol.size);
            }
        }
        kernels_.emplace(function->name, kernel);
    }
    kernels_.emplace(entryName, kernel);
}

const Kernel *LoadedModule::kernel(std::string_view name) const {
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? nullptr : &found->second;
}

std::optional<std::span<std::byte>> LoadedModule::variable(std::string_view name) const {
    const auto found = variables_.find(name);
    if (found == variables_.end()) {
        return std::nullopt;
    }
    makeWritable(found->second);
    return found->second;
}

// On a GPU a copy to a const variable does not fault, so it must not here either.
void LoadedModule::makeWritable(std::span<std::byte> variable) const {
    const auto offset = static_cast<std::uint64_t>(variable.data() - base_);
    const std::size_t lead = offset % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    for (const Elf64_Phdr &segment : segments_) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 &&
            offset - segment.p_vaddr < segment.p_memsz) {
            // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): code may share the page.
            mprotect(variable.data() - lead, lead + variable.size(),
                     PROT_READ | PROT_WRITE | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0));
        }
    }
}

} // namespace gpuabi::host
