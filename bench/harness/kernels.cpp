#include "kernels.hpp"

#include "timing.hpp"

#include <atomic>

namespace gpuabi::bench {
namespace {

constexpr const char *source = R"(
extern "C" __global__ void doNothing() {}

struct HaloParts {
    struct {
        double *target;
        const double *source;
        unsigned length, elementStep, lineStep;
    } parts[26];
};

// A block for each line, and a thread for each element.
extern "C" __global__ void packHalo(const HaloParts halo) {
    const unsigned edge = blockDim.x;
    const bool isFace = blockIdx.x < 6 * edge;
    const unsigned line = isFace ? blockIdx.x % edge : 0;
    const auto part = halo.parts[isFace ? blockIdx.x / edge : blockIdx.x - 6 * edge + 6];
    if (threadIdx.x < part.length) {
        part.target[line * edge + threadIdx.x] =
            part.source[line * part.lineStep + threadIdx.x * part.elementStep];
    }
}

__device__ unsigned long long now() {
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

extern "C" __global__ void occupy(volatile unsigned *isFull, unsigned blocksInWave,
                                  unsigned long long nanoseconds) {
    if (blockIdx.x == blocksInWave - 1 && threadIdx.x == 0) {
        *isFull = 1;
        __threadfence_system();
    }
    // If all threads spun, those of a new block would start late and the load would last longer.
    if (threadIdx.x == 0) {
        for (const unsigned long long start = now(); now() - start < nanoseconds;) {
        }
    }
    __syncthreads();
}
)";

enum Attribute { multiprocessorCount = 16, capabilityMajor = 75, capabilityMinor = 76 };

int attributeOf(const CudaDriver &driver, Attribute attribute) {
    int value = 0;
    driver.deviceGetAttribute(&value, attribute, 0);
    return value;
}

std::vector<char> compile(const DynamicLibrary &nvrtc, const CudaDriver &driver) {
    const std::string architecture = "-arch=sm_" +
                                     std::to_string(attributeOf(driver, capabilityMajor)) +
                                     std::to_string(attributeOf(driver, capabilityMinor));
    const char *option = architecture.c_str();
    const VendorCall<void **> destroy(nvrtc, "nvrtcDestroyProgram");
    void *created = nullptr;
    VendorCall<void **, const char *, const char *, int, void *, void *>(
        nvrtc, "nvrtcCreateProgram")(&created, source, "kernels.cu", 0, nullptr, nullptr);
    const Owned<void> program(created,
                              [&](void *owned) { static_cast<void>(destroy.unchecked(&owned)); });
    VendorCall<void *, int, const char **>(nvrtc, "nvrtcCompileProgram")(created, 1, &option);
    std::size_t bytes = 0;
    VendorCall<void *, std::size_t *>(nvrtc, "nvrtcGetCUBINSize")(created, &bytes);
    std::vector<char> image(bytes);
    VendorCall<void *, char *>(nvrtc, "nvrtcGetCUBIN")(created, image.data());
    return image;
}

} // namespace

Kernels::Kernels(const Session &session, const Race &race) : race_(race) {
    try {
        const DynamicLibrary nvrtc(session.options.compilerCandidates);
        module_ = session.driver.loadModule(compile(nvrtc, session.driver).data());
    } catch (const std::runtime_error &error) {
        obstacle_ = std::string("no working NVRTC: ") + error.what();
    }
}

void *Kernels::function(const char *name) const {
    void *kernel = nullptr;
    race_.driver().moduleGetFunction(&kernel, module_.get(), name);
    return kernel;
}

Contender Kernels::emptyLaunch() const {
    Contender contender{"an empty launch", nullptr, {}, obstacle_};
    if (module_) {
        contender.queue = [this, kernel = function("doNothing")] {
            launch(kernel, 1, 1, race_.stream());
        };
    }
    return contender;
}

Contender Kernels::packHalo(const HaloParts &parts, unsigned edge, const Outcome &outcome) const {
    constexpr unsigned faces = 6;
    constexpr unsigned edgesAndCorners = std::tuple_size_v<HaloParts> - faces;
    Contender contender{"a kernel for the case", nullptr, outcome, obstacle_};
    if (module_) {
        contender.queue = [this, kernel = function("packHalo"), parts, edge] {
            launch(kernel, faces * edge + edgesAndCorners, edge, race_.stream(), parts);
        };
    }
    return contender;
}

Race::Setting Kernels::fullGpu(double seconds, unsigned waves) const {
    constexpr unsigned threads = 256;
    constexpr double patienceSeconds = 5;
    const CudaDriver &driver = race_.driver();
    void *kernel = function("occupy");
    int resident = 0;
    driver.occupancyMaxActiveBlocks(&resident, kernel, threads, 0);
    const unsigned blocksInWave = resident * attributeOf(driver, multiprocessorCount);
    const auto nanoseconds = static_cast<unsigned long long>(seconds * 1e9 / waves);
    const std::shared_ptr stream = cli::createStreamOn(0);
    const std::shared_ptr flag = driver.allocatePinned(sizeof(unsigned));

    return [=, this](const Side &side) {
        const std::atomic_ref isFull(*static_cast<unsigned *>(flag.get()));
        isFull = 0;
        launch(kernel, blocksInWave * waves, threads, stream.get(), flag.get(), blocksInWave,
               nanoseconds);
        for (const cli::Stopwatch waited; isFull == 0;) {
            if (waited.seconds() > patienceSeconds) {
                throw std::runtime_error("the kernel that fills the GPU did not start");
            }
        }
        const double sideSeconds = side();
        race_.driver().streamSynchronize(stream.get());
        return sideSeconds;
    };
}

} // namespace gpuabi::bench
