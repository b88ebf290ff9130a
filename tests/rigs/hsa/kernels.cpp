#include "kernels.h"

#include "blit_kernels.h"
#include "engine.h"
#include "violations.h"

namespace rig::hsa {

void run(const Kernel &kernel, int gpu, Address arguments) {
    const Twin twin = findBlitTwin(kernel);
    if (!twin) {
        violation("HIP launches %s with %zu parameters, which has no twin for the CPU",
                  kernel.name.c_str(), kernel.parameters.size());
        return;
    }
    try {
        if (const std::byte *bytes = reach(gpu, arguments, kernel.argumentBytes)) {
            twin(Launch(kernel, gpu, bytes));
        }
    } catch (const std::out_of_range &error) {
        violation("the twin of %s does not fit it: %s", kernel.name.c_str(), error.what());
    }
}

} // namespace rig::hsa
