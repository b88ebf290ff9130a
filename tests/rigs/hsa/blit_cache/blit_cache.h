// HIP compiles its own copy and fill kernels from OpenCL for each GPU in each process, which takes
// longer than most cases do. This keeps the result of each step of that build for later processes.
// What hiprtc compiles for the library is never kept.
#pragma once

namespace rig::hsa {

// Does nothing unless GPUABI_RIG_BLIT_CACHE names a folder and HIP has loaded its compiler.
void cacheBlitBuilds();

} // namespace rig::hsa
