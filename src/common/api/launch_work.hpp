// Reads the arguments of a launch, for the calls and the nodes that make one and for the observers.
#pragma once

#include "api/boundary.hpp"

namespace gpuabi {

// What a launch's `extra` list holds.
struct Extras {
    std::span<std::byte> packed;
    const gpuArgumentType *types = nullptr;
};

[[gnu::noinline]] Extras extrasIn(void **extra, void **arguments);

class LaunchWork final : public Work {
public:
    LaunchWork(const Stream &liveStream, std::string_view kernel,
               std::span<const backend::Parameter> parameters, const backend::Launch &launch)
        : Work(launchOf(liveStream, kernel)), parameters_(parameters), arguments_(launch.arguments),
          packed_(launch.packed) {}

    void forEachArgument(const std::function<void(const Argument &)> &visit) const override {
        for (std::size_t index = 0; index < parameters_.size(); ++index) {
            const std::size_t offset = parameters_[index].offset;
            const std::size_t bytes = parameters_[index].bytes;
            if (arguments_ != nullptr && arguments_[index] != nullptr) {
                visit({index,
                       parameters_[index],
                       {static_cast<const std::byte *>(arguments_[index]), bytes}});
            } else if (offset <= packed_.size() && bytes <= packed_.size() - offset) {
                visit({index, parameters_[index], packed_.subspan(offset, bytes)});
            }
        }
    }

private:
    std::span<const backend::Parameter> parameters_;
    void **arguments_;
    std::span<const std::byte> packed_;
};

} // namespace gpuabi
