#include "host/module/loaded_module.hpp"

#include "base/os/files.hpp"
#include "host/module/floating_point_mode.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <system_error>

namespace gpuabi::host {
namespace {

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

} // namespace

LoadedModule::LoadedModule(std::span<const std::byte> image) {
    const std::string_view bytes(reinterpret_cast<const char *>(image.data()), image.size());
    file_ = fileWith(bytes);
    const std::string path = freshPathOf(file_);
    try {
        // A library that was linked with -ffast-math changes the floating-point mode when it is
        // loaded.
        const GpuFloatingPointMode mode;
        table_ = static_cast<const host_code::Module *>(
            library_.emplace(path).symbol(host_code::moduleSymbol));
    } catch (const Error &error) {
        fail(gpuErrorSharedObjectInitFailed, "the compiled module cannot be loaded: ", error.what(),
             ". Check that it was built for this machine.");
    }
    readTable();
}

void LoadedModule::readTable() {
    if (table_ == nullptr) {
        fail(gpuErrorInvalidKernelImage, "the code for host devices does not export ",
             host_code::moduleSymbol, ". Check that no option of CXX or -Xhost hides symbols.");
    }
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
}

// A module is recognized by the path that freshPathOf() has given it.
bool LoadedModule::isInAny(const void *address) {
    Dl_info object{};
    return dladdr(address, &object) != 0 &&
           std::string_view(object.dli_fname).starts_with("/proc/");
}

const Kernel *LoadedModule::kernel(std::string_view name) const {
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? nullptr : &found->second;
}

std::optional<std::span<std::byte>> LoadedModule::variable(std::string_view name) const {
    const auto found = variables_.find(name);
    return found == variables_.end() ? std::nullopt : std::optional(found->second);
}

} // namespace gpuabi::host
