// Kernels. Their GPU code never runs: a function for the CPU, the kernel's twin, does its work with
// the arguments that the launch carried.
#pragma once

#include "arena.h"

#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace rig::hsa {

struct Parameter {
    std::size_t offset;
    std::size_t size;
};

// As the metadata of its code object describes it.
struct Kernel {
    static constexpr const char *noun = "kernel";

    std::string name;
    std::vector<Parameter> parameters; // those of its source, without the compiler's hidden ones
    std::size_t argumentBytes;
};

class Launch {
public:
    Launch(const Kernel &kernel, int gpu, const std::byte *arguments)
        : gpu(gpu), kernel_(kernel), arguments_(arguments) {}

    // Throws std::out_of_range if the kernel has no such parameter.
    template <typename Value>
    Value argument(std::size_t index) const {
        const Parameter parameter = kernel_.parameters.at(index);
        if (parameter.size != sizeof(Value)) {
            throw std::out_of_range("a parameter has another size");
        }
        Value value;
        std::memcpy(&value, arguments_ + parameter.offset, sizeof(Value));
        return value;
    }

    const int gpu;

private:
    const Kernel &kernel_;
    const std::byte *arguments_;
};

using Twin = void (*)(const Launch &);

// Runs the kernel's twin on the calling thread. A kernel that has none is a violation.
void run(const Kernel &kernel, int gpu, Address arguments);

} // namespace rig::hsa
