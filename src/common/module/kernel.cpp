#include "module/kernel.hpp"

#include "context/properties.hpp"
#include "module/argument_types.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

std::size_t packedSizeOf(std::span<const backend::Parameter> parameters) {
    std::size_t size = 0;
    for (const backend::Parameter &parameter : parameters) {
        size = std::max(size, parameter.offset + parameter.bytes);
    }
    return size;
}

} // namespace

Kernel::Kernel(Context &context, std::shared_ptr<const Code> code,
               const backend::FoundKernel &found)
    : context_(context), code_(std::move(code)), handle_(found.handle),
      knowsParameters_(found.parameters.has_value()),
      parameters_(found.parameters.value_or(std::vector<backend::Parameter>())),
      argumentBytes_(packedSizeOf(parameters_)),
      widestLaunch_(context.driver->traits.widestLaunch) {
    const auto limit = [&context](gpuDeviceAttr attribute) {
        return static_cast<unsigned>(attributeOf(*context.device, attribute));
    };
    largestGrid_ = {limit(gpuDevAttrMaxGridDimX), limit(gpuDevAttrMaxGridDimY),
                    limit(gpuDevAttrMaxGridDimZ)};
    largestBlock_ = {limit(gpuDevAttrMaxBlockDimX), limit(gpuDevAttrMaxBlockDimY),
                     limit(gpuDevAttrMaxBlockDimZ)};
    const auto entered = context.enter();
    mostThreads_ = vendor().attribute(handle_, gpuFuncAttributeMaxThreadsPerBlock);
    mostSharedBytes_ = vendor().attribute(handle_, gpuFuncAttributeMaxDynamicSharedMemorySize);
}

void Kernel::checkTypes(const gpuArgumentType *given) const {
    if (knowsParameters_) {
        checkArgumentTypes(parameters_, given);
    }
}

void Kernel::refuse(const backend::Launch &launch, gpuError_t ifBadShape) const {
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
        if (!allowsDimension(launch, axis)) {
            fail(ifBadShape, "dimension ", std::array{"x", "y", "z"}[axis], " has ",
                 launch.grid[axis], " blocks of ", launch.block[axis], " threads. Device ",
                 context_.device->id, " allows 1 to ", largestGrid_[axis], " blocks of 1 to ",
                 largestBlock_[axis],
                 widestLaunch_ == SIZE_MAX ? ""
                                           : concat(", and ", widestLaunch_, " threads in all"),
                 ".");
        }
    }
    if (threadsIn(launch) > mostThreads_) {
        fail(ifBadShape, "a block has ", threadsIn(launch), " threads, and the kernel allows ",
             mostThreads_, " on device ", context_.device->id, ". Use smaller blocks.");
    }
    if (launch.sharedBytes > mostSharedBytes_) {
        fail(gpuErrorInvalidValue, "the launch asks for ", launch.sharedBytes,
             " bytes of shared memory, and the kernel allows ", mostSharedBytes_.load(),
             ". gpuFuncSetAttribute may raise that.");
    }
    if (launch.packed.empty()) {
        fail(gpuErrorInvalidValue, "kernel argument ",
             launch.arguments != nullptr ? countGiven(launch.arguments) + 1 : 1, " of ",
             parameters_.size(), " is missing, or its address is NULL. Pass them all.");
    }
    fail(gpuErrorInvalidValue, "the kernel takes ", argumentBytes_,
         " bytes of arguments, and is given ", launch.packed.size(), ". Pass them all.");
}

int Kernel::attribute(gpuFuncAttribute attribute) const {
    if (attribute == gpuFuncAttributeMaxDynamicSharedMemorySize) {
        return static_cast<int>(mostSharedBytes_);
    }
    if (attribute == gpuFuncAttributePreferredSharedMemoryCarveout) {
        return carveout_;
    }
    const auto entered = context_.enter();
    return vendor().attribute(handle_, attribute);
}

void Kernel::setAttribute(gpuFuncAttribute attribute, int value) {
    const bool isSize = attribute == gpuFuncAttributeMaxDynamicSharedMemorySize;
    const Device &device = *context_.device;
    const int least = isSize ? 0 : -1;
    const int most = isSize ? attributeOf(device, gpuDevAttrMaxSharedMemoryPerBlockOptin) -
                                  this->attribute(gpuFuncAttributeSharedSizeBytes)
                            : 100;
    if (value < least || value > most) {
        fail(gpuErrorInvalidValue, "the value is ", value, ". On device ", device.id,
             " this kernel takes ", least, " to ", most, ".");
    }
    const auto entered = context_.enter();
    vendor().setAttribute(handle_, attribute, value);
    if (isSize) {
        mostSharedBytes_ = value;
    } else {
        carveout_ = value;
    }
}

// The kernel's own limits are checked here, because HIP ignores both in this query.
int Kernel::activeBlocks(int blockSize, std::size_t sharedBytes) const {
    if (static_cast<unsigned>(blockSize) > mostThreads_ || sharedBytes > mostSharedBytes_) {
        return 0;
    }
    const auto entered = context_.enter();
    return vendor().activeBlocks(handle_, blockSize, sharedBytes);
}

backend::Occupancy Kernel::bestShape(std::size_t sharedBytes, int blockSizeLimit) const {
    if (sharedBytes > mostSharedBytes_) {
        return {0, 0};
    }
    const auto most = static_cast<int>(mostThreads_);
    const auto entered = context_.enter();
    return vendor().bestShape(handle_, sharedBytes,
                              blockSizeLimit == 0 ? most : std::min(blockSizeLimit, most));
}

} // namespace gpuabi
