// Lists on standard error what is left to do, and counts it for the summary that ends a run.
#pragma once

#include "changes.hpp"

#include <map>

namespace gpuabi::cli::port {

class Summary {
public:
    void countFile(bool isChanged);
    /// `place` is a file's name, with or without a line.
    void list(const std::string &place, Left kind, std::string_view text);
    void refuse(const std::string &name, std::string_view reason);

    bool anyRefused() const { return left_.contains(Left::refusal); }
    void print(bool inPlace) const;

private:
    std::size_t files_ = 0;
    std::size_t changedFiles_ = 0;
    std::map<Left, std::size_t> left_;
};

} // namespace gpuabi::cli::port
