// Declares the functions of textures and surfaces, so that using one gives a clear error.
// gpuabi-cc has its own message for them.
#pragma once

#include "attributes.h"

// It is a template, since a call may give a type, as in tex2D<float>. If the source defines the
// function itself, that is a better match.
#define GPUABI_REFUSE(name)                                                                        \
    template <class Result = float, class... Arguments>                                            \
    __attribute__((unavailable(                                                                    \
        "textures and surfaces are not supported. Use a pointer instead"))) __device__ Result      \
    name(Arguments...);

GPUABI_REFUSE(tex1D)
GPUABI_REFUSE(tex1Dfetch)
GPUABI_REFUSE(tex2D)
GPUABI_REFUSE(tex3D)
GPUABI_REFUSE(tex1DLayered)
GPUABI_REFUSE(tex2DLayered)
GPUABI_REFUSE(texCubemap)
GPUABI_REFUSE(surf1Dread)
GPUABI_REFUSE(surf1Dwrite)
GPUABI_REFUSE(surf2Dread)
GPUABI_REFUSE(surf2Dwrite)
GPUABI_REFUSE(surf3Dread)
GPUABI_REFUSE(surf3Dwrite)

#undef GPUABI_REFUSE
