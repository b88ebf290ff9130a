// gpuabi-retarget runs cpu::retargetInto for gpuModuleCompile, so that LLVM is never loaded into a
// user's process. Only the library runs it.
#include "base/error.hpp"
#include "base/os/files.hpp"
#include "cc/cpu/cpu.hpp"
#include "cc/llvm/api.hpp"

#include <cstdio>
#include <cstdlib>

namespace gpuabi::cc::cpu {
namespace {

void retargetFile(const Words &words) {
    if (words.size() != 7 || words[5] != "-o") {
        fail(gpuErrorInvalidValue,
             "usage: gpuabi-retarget LIBLLVM LEVEL KEEP-DEBUG AVX2 INPUT -o OUTPUT");
    }
    const std::optional<std::string> bitcode = readWhole(words[4]);
    if (!bitcode) {
        fail(gpuErrorInvalidValue, "cannot read ", words[4]);
    }
    llvm::load(words[0]);
    retargetInto(words[6], *bitcode, {std::stoi(words[1]), words[2] == "1", words[3] == "1"});
}

} // namespace
} // namespace gpuabi::cc::cpu

// It ends without LLVM's destructors, which only take time.
int main(int count, char **words) {
    try {
        gpuabi::cc::cpu::retargetFile({words + 1, words + count});
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        std::_Exit(EXIT_FAILURE);
    }
    std::_Exit(EXIT_SUCCESS);
}
