// What a file that has not been ported gets in place of some calls, so that it finds the vendor's
// behaviour. Such a file binds to a second name of each call. The linker makes most of those plain
// aliases, and tools/apigen/second_names.py lists the ones that are declared here.
#pragma once

#include <gpuabi.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator.
#define GPUABI_UNPORTED(call, name, stem) GPUABI_API decltype(call) name __asm__("__gpuabi_" #stem)

namespace gpuabi::unported {

// These do not wait for work that is all in device memory.
GPUABI_UNPORTED(gpuMemcpy, copy, Memcpy);
GPUABI_UNPORTED(gpuMemcpyUnified, copyUnified, MemcpyUnified);
GPUABI_UNPORTED(gpuMemcpyDtoD, copyDtoD, MemcpyDtoD);
GPUABI_UNPORTED(gpuMemcpy2D, copy2D, Memcpy2D);
GPUABI_UNPORTED(gpuMemcpy3D, copy3D, Memcpy3D);
GPUABI_UNPORTED(gpuMemcpyPeer, copyPeer, MemcpyPeer);
GPUABI_UNPORTED(gpuCtxMemcpyPeer, copyCtxPeer, CtxMemcpyPeer);
GPUABI_UNPORTED(gpuMemcpy3DPeer, copy3DPeer, Memcpy3DPeer);
GPUABI_UNPORTED(gpuVariableWrite, writeVariable, VariableWrite);
GPUABI_UNPORTED(gpuVariableRead, readVariable, VariableRead);
GPUABI_UNPORTED(gpuMemset, fill, Memset);
GPUABI_UNPORTED(gpuMemsetD16, fillD16, MemsetD16);
GPUABI_UNPORTED(gpuMemsetD32, fillD32, MemsetD32);
GPUABI_UNPORTED(gpuMemset2D, fill2D, Memset2D);

// These report warps of 32 lanes.
GPUABI_UNPORTED(gpuGetDeviceProperties, cudaProperties, GetDeviceProperties_cuda);
GPUABI_UNPORTED(gpuDeviceGetAttribute, cudaAttribute, DeviceGetAttribute_cuda);

// These give the release of the API that the headers have, which programs test before they use a
// feature. The vendor's own driver still gives its own.
GPUABI_UNPORTED(gpuDriverGetVersion, cudaDriverVersion, DriverGetVersion_cuda);
GPUABI_UNPORTED(gpuDriverGetVersion, hipDriverVersion, DriverGetVersion_hip);
GPUABI_UNPORTED(gpuRuntimeGetVersion, cudaRuntimeVersion, RuntimeGetVersion_cuda);
GPUABI_UNPORTED(gpuRuntimeGetVersion, hipRuntimeVersion, RuntimeGetVersion_hip);

// These use the vendor's words.
GPUABI_UNPORTED(gpuGetErrorName, cudaErrorName, GetErrorName_cuda);
GPUABI_UNPORTED(gpuGetErrorName, hipErrorName, GetErrorName_hip);
GPUABI_UNPORTED(gpuGetErrorString, cudaErrorText, GetErrorString_cuda);
GPUABI_UNPORTED(gpuGetErrorString, hipErrorText, GetErrorString_hip);
GPUABI_UNPORTED(gpuDrvGetErrorName, cudaDriverErrorName, DrvGetErrorName_cuda);
GPUABI_UNPORTED(gpuDrvGetErrorName, hipDriverErrorName, DrvGetErrorName_hip);
GPUABI_UNPORTED(gpuDrvGetErrorString, cudaDriverErrorText, DrvGetErrorString_cuda);
GPUABI_UNPORTED(gpuDrvGetErrorString, hipDriverErrorText, DrvGetErrorString_hip);

} // namespace gpuabi::unported

#undef GPUABI_UNPORTED
