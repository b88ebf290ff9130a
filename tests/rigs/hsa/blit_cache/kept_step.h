// The file that holds the outputs of one step of a build. Its name is a hash of the step's inputs.
#pragma once

#include "comgr.h"

#include <filesystem>

namespace rig::hsa {

class KeptStep {
public:
    KeptStep(const std::filesystem::path &folder, std::uint32_t step, const std::string &settings,
             const std::vector<Comgr::File> &inputs);

    // Returns none if no process has written them yet.
    std::vector<Comgr::File> read() const;
    // Other processes find all of them or none. A failure only costs those processes time.
    void write(const std::vector<Comgr::File> &outputs) const;

private:
    std::filesystem::path path_;
};

} // namespace rig::hsa
