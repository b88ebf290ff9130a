#include "kernels.h"

#include "blit_kernels.h"
#include "engine.h"
#include "violations.h"

namespace rig::hsa {

void run(const Kernel &kernel, int gpu, Grid grid, Address arguments) {
    const Launch launch{kernel, gpu, grid, reach(gpu, arguments, kernel.argumentBytes)};
    if (launch.arguments == nullptr) {
        return;
    }
    const BlitTwin blit = findBlitTwin(kernel);
    if (!blit) {
        runTwin(launch);
        return;
    }
    try {
        blit(launch);
    } catch (const std::out_of_range &error) {
        violation("the twin of %s does not fit it: %s", kernel.name.c_str(), error.what());
    }
}

} // namespace rig::hsa
