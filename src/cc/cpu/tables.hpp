// Writes the host_code::Module, by which the library finds kernels and variables.
#pragma once

#include "cc/cpu/kernel.hpp"
#include "cc/cpu/waits.hpp"

namespace gpuabi::cc::cpu {

class Tables {
public:
    // Notes the module's variables and aliases, before anything is changed.
    Tables(const llvm::Module &module, const std::vector<Kernel> &kernels);

    // The kernels and variables that the library may ask for.
    const llvm::Values &roots() const { return roots_; }

    void write(const std::vector<Kernel> &kernels, const std::vector<Site> &sites, bool needsAvx2);

private:
    template <class Word>
    llvm::Value *word(Word value) const {
        return builder_.number(static_cast<std::uint64_t>(value), 64);
    }
    llvm::Value *constant(llvm::Value *contents) const;
    llvm::Value *text(const std::string &characters) const;
    llvm::Value *table(const llvm::Values &entries) const;
    llvm::Value *entryOf(const std::string &name, const Kernel &kernel) const;
    llvm::Value *entryOf(const std::string &name, llvm::Value *variable) const;

    const llvm::Module &module_;
    llvm::Builder builder_;
    llvm::Values roots_;
    std::vector<std::pair<std::string, std::size_t>> kernels_; // These are names and indices.
    std::vector<std::pair<std::string, llvm::Value *>> variables_;
};

} // namespace gpuabi::cc::cpu
