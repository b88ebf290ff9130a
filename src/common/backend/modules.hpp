// The interface through which a back end loads modules, and finds and launches their kernels.
#pragma once

#include <gpuabi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuabi::backend {

// A module's bytes, whose headers have been checked against their size.
struct Image {
    enum class Format { ptx, cubin, fatbin, codeObject, bundle, hostCode };

    // This is the target of a bundle's SPIR-V part, which HIP compiles for whatever GPU it has.
    static constexpr std::string_view spirvTarget = "amdgcnspirv";

    // A part of an offload bundle, with its target, such as "gfx90a:xnack-", "sm_90",
    // "compute_70" or "x86_64".
    struct Part {
        std::string target;
        std::size_t offset;
        std::size_t size;
        Format format = Format::codeObject;
    };

    // The mangled name that a name expression stands for.
    struct Symbol {
        std::string expression;
        std::string name;
    };

    Format format;
    std::vector<std::byte> bytes; // PTX ends in a NUL.
    std::vector<Part> parts = {};
    std::vector<Symbol> symbols = {};
    // This is set for PTX, and for a cubin that we compiled. See ptx_entries.hpp.
    std::string ptxEntries = {};
    // This is tried if the vendor refuses the image, as it does a cubin from a later toolkit.
    std::shared_ptr<const Image> fallback = {};
};

struct CompilerSetting {
    gpuJitOption option;
    std::uintptr_t value;
};

struct CompilerLog {
    std::string remarks;
    std::string errors;
};

inline constexpr unsigned anyArgumentKind =
    gpuArgumentKindInteger | gpuArgumentKindReal | gpuArgumentKindPointer | gpuArgumentKindStruct;

// Says where one of a kernel's arguments lies when they are packed, and what its type may be.
struct Parameter {
    std::size_t offset;
    std::size_t bytes;
    // These have the same meaning as in gpuArgumentType.
    unsigned kinds = anyArgumentKind;
    unsigned pointeeKinds = anyArgumentKind;
    std::size_t pointeeBytes = 0;
};

struct FoundKernel {
    void *handle;
    std::optional<std::vector<Parameter>> parameters; // It is empty if they cannot be learnt.
};

struct Launch {
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    unsigned sharedBytes;
    // At most one of these two is given.
    void **arguments;
    std::span<std::byte> packed;
    // The blocks of an urgent launch are scheduled before those that are already waiting, where the
    // vendor can do that.
    bool urgent = false;
    // All blocks run at once, or the launch fails with gpuErrorCooperativeLaunchTooLarge. Its
    // arguments are not packed.
    bool cooperative = false;
};

struct Occupancy {
    int gridSize;
    int blockSize;
};

// The methods act on the context that was entered. Only load() and unload() can wait for running
// kernels.
class Modules {
public:
    virtual ~Modules() = default;

    // This needs no context.
    virtual bool takes(Image::Format format) const = 0;

    // The caller keeps the image alive for as long as the module lives. The log is written after a
    // failure too. Code that does not suit the device fails with gpuErrorNoKernelImageForDevice,
    // and if the cause is not its architecture, the log's errors give the cause.
    virtual void *load(const Image &image, std::span<const CompilerSetting> settings,
                       CompilerLog &log) = 0;
    virtual void unload(void *module) = 0;
    virtual std::optional<FoundKernel> findKernel(void *module, const Image &image,
                                                  const char *name) const = 0;
    virtual std::optional<std::span<std::byte>> findVariable(void *module,
                                                             const char *name) const = 0;

    // The checker asks this about memory that the CPU can read and the vendor does not describe. It
    // tells whether the memory may be part of a module, or come from a kernel's malloc. It needs no
    // context.
    virtual bool mayHaveMade(const void * /*address*/) const { return false; }

    // The caller has checked the launch against the limits of the device and the kernel.
    virtual void launch(gpuStream_t stream, void *kernel, const Launch &launch) = 0;
    virtual int attribute(void *kernel, gpuFuncAttribute attribute) const = 0;
    virtual void setAttribute(void *kernel, gpuFuncAttribute attribute, int value) = 0;
    virtual int activeBlocks(void *kernel, int blockSize, std::size_t sharedBytes) const = 0;
    virtual Occupancy bestShape(void *kernel, std::size_t sharedBytes,
                                int blockSizeLimit) const = 0;
};

} // namespace gpuabi::backend
