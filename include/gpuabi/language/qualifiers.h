/*
 * The qualifiers of CUDA and HIP, for a compiler that knows neither. They mean nothing there, so a
 * header can be shared between kernels and host code. Any that is already defined is kept.
 */
#ifndef GPUABI_LANGUAGE_QUALIFIERS_H
#define GPUABI_LANGUAGE_QUALIFIERS_H

#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __global__
#define __global__
#endif
#ifndef __shared__
#define __shared__
#endif
#ifndef __constant__
#define __constant__
#endif
#ifndef __managed__
#define __managed__
#endif
#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __forceinline__
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif

#endif
