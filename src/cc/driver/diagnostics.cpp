#include "cc/driver/diagnostics.hpp"

#include "cc/driver/words.hpp"

namespace gpuabi::cc {
namespace {

struct Lack {
    const char *patterns;
    const char *text;
};

#define OWN_FILE "Move this code to a file of its own, and compile that with nvcc or hipcc."

constexpr Lack lackedHeaders[] = {
    {"thrust/*", "gpuabi-cc has no Thrust. " OWN_FILE},
    {"cub/* hipcub/* rocprim/*", "gpuabi-cc has no CUB or rocPRIM. Use cooperative groups' reduce "
                                 "and scan, or compile this file with nvcc or hipcc."},
    {"mma.h rocwmma/* cutlass/*",
     "gpuabi-cc cannot use matrix cores. Use plain arithmetic, or compile this file with nvcc or "
     "hipcc."},
    {"texture_* surface_* cuda_texture_* cuda_surface_* channel_descriptor.h hip/texture_* "
     "hip/hip_texture_*",
     "gpuabi-cc has no textures or surfaces. Read through a pointer, or compile this file with "
     "nvcc or hipcc."},
    {"cuda/* nv/* cublas* cufft* curand* cusolver* cusparse* cudnn* cutensor* cufile.h cupti* "
     "nccl.h nvshmem* nvrtc.h nvjpeg.h npp* nvJitLink.h cuda_bf16.h cuda_fp8.h cuda_fp4.h "
     "cuda_pipeline* cuda_awbarrier* cuda_occupancy.h cuda_gl_* cuda_egl_* cudaGL.h cudaEGL.h "
     "cooperative_groups/memcpy_async.h hipblas* hipfft* hiprand* hipsolver* hipsparse* rocblas* "
     "rocfft* rocrand* rocsolver* rocsparse* rccl* hip/hiprtc.h hip/hip_bf* hip/hip_fp8.h "
     "hip/hip_ext.h hip/hip_gl_*",
     "this header is part of a vendor's SDK, which gpuabi-cc does not use. " OWN_FILE},
};

constexpr Lack lackedNames[] = {
    {"tex1D* tex2D* tex3D* texCubemap* texture surf1D* surf2D* surf3D* surface cudaTexture* "
     "cudaSurface* cudaBindTexture* cudaArray* cudaMallocArray cudaChannelFormat* "
     "cudaResourceDesc hipTexture* hipSurface* hipArray* hipChannelFormat*",
     lackedHeaders[3].text},
    {"nvcuda wmma", lackedHeaders[2].text},
};

#undef OWN_FILE

constexpr const char *launchFromKernel =
    "gpuabi-cc cannot launch a kernel from a kernel. Launch it from the host, or compile this file "
    "with nvcc.";

bool isError(std::string_view line) {
    return contains(line, ": error: ") || contains(line, ": fatal error: ");
}

bool isHeadline(std::string_view line) {
    return !line.starts_with(' ') && (isError(line) || contains(line, ": warning: "));
}

// Gives "file:line" of a line that starts so.
std::string_view placeAtStart(std::string_view line) {
    const std::size_t colon = line.find(':');
    return line.substr(0, line.find_first_not_of("0123456789", colon + 1));
}

// Gives the place in a line of an include stack, or nothing.
std::string_view includerIn(std::string_view line) {
    line = trimmed(line);
    for (const std::string_view start : {"In file included from ", "from "}) {
        if (line.starts_with(start)) {
            return placeAtStart(line.substr(start.size()));
        }
    }
    return {};
}

// Clang quotes with apostrophes, and GCC with typographic quotes.
std::string_view quotedIn(std::string_view message) {
    const std::size_t start = std::min(message.find('\''), message.find("\u2018"));
    if (start == message.npos) {
        return {};
    }
    message.remove_prefix(start + (message[start] == '\'' ? 1 : 3));
    return message.substr(0, std::min(message.find('\''), message.find("\u2019")));
}

template <std::size_t count>
const char *lackOf(const Lack (&lacks)[count], std::string_view name) {
    const Lack *found = std::ranges::find_if(
        lacks, [name](const Lack &lack) { return matches(name, lack.patterns); });
    return found == std::end(lacks) ? nullptr : found->text;
}

std::string refusal(std::string_view place, std::string_view name, const char *text) {
    return concat(place, ": error: ", name, name.empty() ? "" : ": ", text, "\n");
}

// Gives the name by which a file of an SDK is included, or nothing if the file is no such one.
std::string_view nameInSdk(std::string_view place) {
    const std::string_view path = place.substr(0, place.find(':'));
    for (const std::string_view folder : {"/include/cccl/", "/include/"}) {
        if (const std::size_t at = path.rfind(folder); at != path.npos && path.starts_with('/')) {
            return path.substr(at + folder.size());
        }
    }
    return {};
}

// An SDK's header that is found fails somewhere in its depths. The stack is outermost first.
std::optional<std::string> refusalOfStack(const std::vector<std::string_view> &stack) {
    for (std::size_t depth = 1; depth < stack.size(); ++depth) {
        const std::string_view name = nameInSdk(stack[depth]);
        if (const char *text = lackOf(lackedHeaders, name)) {
            return refusal(stack[depth - 1], name, text);
        }
    }
    return std::nullopt;
}

// Clang's words depend on its release, and on whether it trips over the kernel or over the call
// that <<<>>> makes first. Some have the cause only in a later note.
bool isLaunchFromDevice(std::string_view message, std::string_view rest) {
    const bool isConfiguration =
        contains(message, "CallConfiguration") || contains(message, "ConfigureCall");
    if (message.starts_with("no matching function")) {
        return isConfiguration ? contains(rest, "call to __host__ function from")
                               : contains(rest, "call to __global__ function from");
    }
    return message.starts_with("kernel launch from") || message.starts_with("device-side kernel") ||
           message.starts_with("reference to __global__ function") ||
           (isConfiguration && message.starts_with("reference to __host__ function"));
}

std::optional<std::string> refusalOfError(std::string_view line, std::string_view rest) {
    const std::string_view place = placeAtStart(line);
    const std::string_view message = line.substr(line.find("error: ") + 7);
    std::string_view name;
    const char *text = nullptr;
    if (message.ends_with("file not found") || message.ends_with("No such file or directory")) {
        name = message.starts_with('\'') ? quotedIn(message) : message.substr(0, message.find(':'));
        text = lackOf(lackedHeaders, name);
    } else if (contains(message, "undeclared") || contains(message, "unknown type") ||
               contains(message, "no template named") || contains(message, "not declared") ||
               contains(message, "does not name a type")) {
        name = quotedIn(message);
        text = lackOf(lackedNames, name);
    } else if (message.starts_with("invalid % escape in inline assembly")) {
        text = "inline assembly must write a register as %%name.\nIf it is PTX, also put it under "
               "#ifdef GPUABI_TARGET_NVIDIA with C++ for the others.";
    } else if (isLaunchFromDevice(message, rest)) {
        text = launchFromKernel;
    }
    return text != nullptr ? std::optional(refusal(place, name, text)) : std::nullopt;
}

} // namespace

std::optional<std::string> refusalIn(std::string_view output) {
    std::vector<std::string_view> stack;
    bool isInStack = false;
    for (const std::string_view line : split(output, "\n")) {
        const std::string_view includer = includerIn(line);
        if (!includer.empty()) {
            stack.resize(isInStack ? stack.size() : 0);
            // GCC goes on with "from", and from the inside out.
            stack.insert(line.starts_with(' ') ? stack.begin() : stack.end(), includer);
        } else if (isError(line)) {
            stack.push_back(placeAtStart(line));
            const auto ofStack = refusalOfStack(stack);
            return ofStack ? ofStack
                           : refusalOfError(line, output.substr(line.data() - output.data()));
        }
        isInStack = !includer.empty();
    }
    return std::nullopt;
}

std::string DiagnosticFilter::newIn(std::string_view output) {
    std::string kept;
    std::string stack;
    bool isNew = true;
    for (const std::string_view line : split(output, "\n")) {
        if (contains(line, " generated when compiling for ") || line.ends_with(" generated.")) {
            continue;
        }
        if (line.starts_with("In file included from ")) {
            stack += concat(line, "\n");
            continue;
        }
        isNew = isHeadline(line) ? seen_.emplace(line).second : isNew;
        kept += isNew ? concat(stack, line, "\n") : "";
        stack.clear();
    }
    return kept;
}

} // namespace gpuabi::cc
