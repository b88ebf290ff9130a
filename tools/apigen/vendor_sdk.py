"""What the vendors' SDKs have besides the API: headers, host types, macros and other libraries.

Braces are multiplied out, and in a header's name a last * stands for any ending.
"""

# For each header of include/gpuabi/ported, the vendors' headers that it stands for.
STAND_INS = {
    "cuda.h": "cuda.h cudaProfiler.h",
    "cuda_runtime.h": "cuda_runtime.h {driver,vector}_functions.h",
    "cuda_runtime_api.h": "cuda_runtime_api.h",
    "driver_types.h": "cuda_profiler_api.h {builtin,driver}_types.h",
    "vector_types.h": "vector_types.h device_launch_parameters.h",
    "hip_runtime.h": "hip/hip_runtime.h",
    "hip_runtime_api.h": "hip/{hip_{runtime_api,common,vector_types,version},driver_types}.h",
}
# A program could well have a header of its own by one of these names.
COMMONPLACE_HEADERS = "{builtin,driver,vector}_types.h {driver,vector}_functions.h"

RANGE_HEADERS = "{,nvtx3/}nvToolsExt.h {,roctracer/,rocprofiler-sdk-roctx/}roctx.h"

SDK_HEADERS = """
    channel_descriptor.h common_functions.h cooperative_groups{.h,/*} crt/* cuComplex.h
    cuda{EGL,GL,VDPAU,Profiler,}Typedefs.h cuda{EGL,GL,VDPAU,D3D9,D3D10,D3D11}.h
    cuda_{awbarrier*,bf16*,fp{4,6,8,16}*,pipeline*,{d3d9,d3d10,d3d11,egl,gl,vdpau}_interop.h}
    cuda_{device_runtime_api,occupancy,stdint,surface_types,texture_types}.h cudart_platform.h
    device_{atomic_functions*,double_functions.h,functions.h,types.h} host_{config,defines}.h
    {library,surface,texture}_types.h math_{constants,functions}.h mma.h
    sm_{20,30,32,35,60,61}_* {surface,texture}_{indirect_,fetch_,}functions.h

    cub/* thrust/* nv/* cuda/{std/*,experimental/*,annotated_ptr,atomic,barrier,bit,cmath}
    cuda/{functional,iterator,latch,mdspan,memory,memory_resource,pipeline,ptx,semaphore}
    cuda/{stream_ref,type_traits,utility,version,warp} cutlass/* cute/*
    cublas{,_api,_v2,Lt,Xt}.h nvblas.h cudalibxt.h cudnn* cudss.h cufft{,Mp,Xt,w}.h cufile.h cupti*
    curand{,_kernel,_mtgp32*,_normal,_philox4x32_x,_uniform}.h cusparse{,Lt,_v2}.h
    cusolver{Dn,Mg,Mp,Rf,Sp,Sp_LOWLEVEL_PREVIEW,_common}.h cutensor{.h,/*,Mg.h} nccl{,_device}.h
    npp{,core,defs,i,s}.h npp{i,s}_* nvjpeg.h nvJitLink.h nvml.h nvPTXCompiler.h nvrtc.h nvvm.h
    nvshmem{,x}.h nvtx3/* nvToolsExt*

    hip/* hsa/* hsa{,_ext_amd}.h amd_smi/* rocm_smi/* rocm-core/* rocm_version.h miopen/*
    {hip,roc}{blas,fft,rand,solver,sparse}{.h,.hpp,/*} {hip,roc}rand_kernel.h hipblaslt/*
    hipcub/* rocprim/* rocwmma/* rocshmem/* rccl{.h,/*}
    roctracer{.h,_*,/*} rocprofiler{/*,-sdk/*}"""

# These, and the headers of C++ with no suffix, use nothing of a vendor's.
SYSTEM_HEADERS = """
    {assert,complex,ctype,errno,fenv,float,inttypes,limits,locale,math,setjmp,signal,time,wchar}.h
    std{align,arg,atomic,bool,def,int,io,lib}.h string{,s}.h sys/* linux/* arpa/* netinet/*
    {dirent,dlfcn,execinfo,fcntl,getopt,libgen,malloc,memory,poll,pthread,sched,semaphore,unistd}.h
    {mpi,mpi-ext,omp,windows}.h"""

# The calls of each library. A name that ends in :: is a namespace. One that ends in _ or * is how
# the calls' names begin, where * stands for a capital letter and the rest.
LIBRARIES = {
    "CUB": "cub::",
    "CUPTI": "cupti*",
    "MIOpen": "miopen*",
    "NCCL": "nccl*",
    "NPP": "npp{,i,s}*",
    "NVML": "nvml*",
    "NVRTC": "nvrtc*",
    "NVSHMEM": "nvshmem{,x}_",
    "NVTX": "nvtx* nvtx3:: NVTX_VERSION",
    "ROCTx": "roctx* roctx_",
    "ROCm SMI": "rsmi_ amdsmi_",
    "Thrust": "thrust::",
    "cuBLAS": "cublas*",
    "cuComplex.h": "cuC{add,sub,mul,div,abs,real,imag,onj,fma}{,f} make_cu{,Float,Double}Complex",
    "cuDNN": "cudnn*",
    "cuFFT": "cufft*",
    "cuRAND": "curand* curand_",
    "cuSOLVER": "cusolver*",
    "cuSPARSE": "cusparse*",
    "cuTENSOR": "cutensor*",
    "hip_complex.h": """
        hipC{add,sub,mul,div,abs,real,imag,onj,fma}{,f} make_hip{,Float,Double}Complex""",
    "hipBLAS": "hipblas*",
    "hipCUB": "hipcub::",
    "hipFFT": "hipfft*",
    "hipRAND": "hiprand* hiprand_",
    "hipRTC": "hiprtc*",
    "hipSOLVER": "hipsolver*",
    "hipSPARSE": "hipsparse*",
    "nvJPEG": "nvjpeg*",
    "rocBLAS": "rocblas_",
    "rocFFT": "rocfft_",
    "rocPRIM": "rocprim::",
    "rocRAND": "rocrand_",
    "rocSOLVER": "rocsolver_",
    "rocSPARSE": "rocsparse_",
}

# What include/gpuabi/language has.
HOST_TYPES = """
    dim3 {,make_}{{,u}{char,short,int,long,longlong},float,double}{1,2,3,4}
    {,make_}{{,u}long{,long},double}4_{16,32}a
    __{host,device,global,shared,constant,managed,grid_constant,forceinline,align}__"""

# What the stand-ins define besides. A version has the value that it gets where there is no SDK.
MACROS = """
    __cuda_cuda_h__ __{CUDA_RUNTIME{,_API},{DEVICE,DRIVER,VECTOR}_TYPES}_H__
    __{{DRIVER,VECTOR}_FUNCTIONS,HOST_DEFINES}_H__ CUDA{,RT}{_CB,API}
    HIP_INCLUDE_HIP_HIP_{COMMON,RUNTIME,RUNTIME_API}_H HIP_VERSION_H HIP_DYNAMIC_SHARED
    __HIP_{PLATFORM_NVIDIA,DEVICE_COMPILE}__ hip{ThreadIdx,BlockIdx,BlockDim,GridDim}_{x,y,z}"""
VERSIONS = {
    "CUDA_VERSION": 12000,
    "CUDART_VERSION": 12000,
    "__CUDART_API_VERSION": 12000,
    "HIP_VERSION": 60000000,
    "HIP_VERSION_MAJOR": 6,
    "HIP_VERSION_MINOR": 0,
    "HIP_VERSION_PATCH": 0,
}

# The guards of replaced headers that no stand-in defines.
LOST_GUARDS = """
    __{CUDA_PROFILER_API,DEVICE_LAUNCH_PARAMETERS,CHANNEL_DESCRIPTOR}_H__ cuda_profiler_H
    __{LIBRARY,SURFACE,TEXTURE}_TYPES_H__ HIP_INCLUDE_HIP_{DRIVER_TYPES,HIP_VECTOR_TYPES}_H"""

# The API's calls with no twin that return something other than a status.
NOT_STATUS = """
    {cuda,hip}CreateChannelDesc{,Half,Half1,Half2,Half4} hip{ApiName,GetStreamDeviceId}
    hipKernelNameRef{,ByPtr} hipExtLaunchKernelGGL cudaGraphSetConditional"""
