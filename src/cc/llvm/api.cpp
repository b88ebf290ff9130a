#include "cc/llvm/api.hpp"

#include "base/error.hpp"
#include "base/os/shared_library.hpp"

namespace gpuabi::cc::llvm {
namespace {

template <class Function>
void bind(Function &function, const SharedLibrary &library, const char *name) {
    function = reinterpret_cast<Function>(library.symbol(name));
    if (function == nullptr) {
        fail(gpuErrorJitCompilerNotFound, "it lacks ", name);
    }
}

} // namespace

void load(const std::string &library) {
    try {
        SharedLibrary opened(library);
        opened.keepLoaded(true);
#define FUNCTION(Result, name, parameters) bind(name, opened, "LLVM" #name);
#include "cc/llvm/functions.inc"
#undef FUNCTION
    } catch (const Error &error) {
        fail(gpuErrorJitCompilerNotFound, "Clang's library ", library,
             " cannot be used: ", error.what(),
             ". Install a Clang 19 to 22 that has LLVM as a shared library.");
    }
}

} // namespace gpuabi::cc::llvm
