"""What a rename cannot do: the vendors' names that have no twin, and twins that differ.

Braces are multiplied out. A last * stands for the rest of a name, and is kept for stems that only a
vendor would use: cudaMallocArray is spelt out, so that a program's cudaMallocHelper is not taken
for a vendor's. A name with a twin is never matched here.
"""

# The patterns, by the advice that goes with them.
NO_TWIN = {
    "call gpuMemcpyAsync, then gpuStreamSynchronize": "hipMemcpyWithStream",
    "see gpuMemcpy2D, gpuMemcpy3D and gpuCopyStridedAsync": """
        {cuMemcpy{2D,3D},hipDrvMemcpy3D,hipMemcpyParam2D}{,Async} {cu,hipDrv}Memcpy2DUnaligned
        cuMemcpy3DPeer{,Async} CUDA_MEMCPY{2,3}D* HIP_MEMCPY3D hip_Memcpy2D""",
    "see gpuCopyBatchAsync": """
        {cuda,cu,hip}Memcpy{,3D}BatchAsync {cuda,hip}Memcpy{3DBatchOp,OperandType*} CU_MEMCPY_*
        {cudaM,CUm,hipM}emcpy{3DOperand*,Attributes,Flag*,SrcAccessOrder*}""",
    "see gpuMallocPitch": "{cu,hip}MemAllocPitch {cuda,hip}Malloc3D",
    "see gpuPointerGetAttributes": """
        {cu,hip}PointerSetAttribute {CU,CUDA,HIP}_POINTER_ATTRIBUTE_* CU_MEMORYTYPE_*
        hipMemoryType{Array,Unified} hipMemPtrGetInfo""",
    "see gpuGetDeviceProperties": "{cu,hip}DeviceComputeCapability cuDeviceGetProperties CUdevprop",
    "see gpuDeviceReset": "{cu,hip}DevicePrimaryCtxReset",
    "there is no sharing with graphics": """
        {cuda,cu}{EGL,GL,VDPAU,GraphicsEGL,GraphicsVDPAU}* {cudaEgl,CUegl}*""",
    "share a pool's memory with gpuIpcGetMemHandle": """
        {cuda,cu,hip}MemPool{Export,Import}* {cudaM,CUm,hipM}emPoolPtrExportData""",
    "see gpuDeviceGetMemPool and gpuMemPoolCreate": """
        {cuda,hip}MemPool{Attr,CreateUsage}* {cuda,cu,hip}Mem{Get,GetDefault,Set}MemPool""",
    "gpuGraphCreate(3) leads to the calls that graphs have": """
        {cuda,cu,hip}Graph{Add*,Child*,Cond*,Debug*,DestroyNode,Event*,External*,Get*}
        {cuda,cu,hip}Graph{HostNode*,Instantiate*,KernelNode*,Mem{A,F,cpy,set}*,Node*}
        {cuda,cu,hip}Graph{{Release,Retain}UserObject,RemoveDependencies}
        {cuda,cu,hip}GraphExec{Child,Event,External,Get,Host,Kernel,Mem,Node,Update}*
        {cuda,hip}Graph{Dependency*,DeviceNode_t,EdgeData,UserObjectMove} hipDrvGraph*
        {cu,hip}Graph{,Exec}BatchMemOp* hipBatchMemOpNodeParams
        {cuda,cu,hip}{DeviceSetGraphMemAttribute,UserObject*}
        {cuda,hip}{ChildGraph,Conditional,Event{Record,Wait},Host,Kernel,Mem{Alloc,Free}}NodeParams*
        {cuda,hip}{MemcpyNodeParams,MemsetParams*,KernelNodeAttr*}
        {cuda,hip}Stream{Add,Set,Update}CaptureDependencies* cuStreamUpdateCaptureDependencies
        {cuda,cu,hip}StreamBeginCaptureToGraph
        CU{graph,userObject,kernelNode,streamUpdateCapture}* CU_{GRAPH,KERNEL_NODE,USER_OBJECT}_*
        CUDA_{BATCH_MEM_OP,CHILD_GRAPH,CONDITIONAL,EVENT_{RECORD,WAIT},HOST,KERNEL}_NODE_PARAMS*
        CUDA_{MEMCPY,MEMSET,MEM_{ALLOC,FREE}}_NODE_PARAMS* CUDA_GRAPH_INSTANTIATE_*
        HIP_MEMSET_NODE_PARAMS""",
    "there are no textures, surfaces or arrays": """
        {cuda,cu,hip}{ArrayGet{Memory,Plane,Sparse}*,MipmappedArray*} hipArray{_Format,MapInfo}
        {cu,hip}Array{{,3D}{Create,GetDescriptor},Destroy}
        {cuda,hip}Array{,_t,_const_t,ColorAttachment,Cubemap,Default,DeferredMapping,GetInfo}
        {cuda,hip}Array{Layered,MemoryRequirements,Sparse*,SurfaceLoadStore,TextureGather}
        {cuda,hip}{{Bind,Unbind}Texture*,ChannelFormat*,{Create,Get}ChannelDesc,ResView*}
        {cuda,hip}{{Create,Destroy}{Texture,Surface}Object,Get{Texture,Surface}Object*}
        {cuda,hip}{GetTexture{Reference,AlignmentOffset},GetMipmappedArrayLevel}
        {cuda,hip}{Malloc{,3D,Mipmapped}Array,Free{,Mipmapped}Array}
        {cuda,hip}{Resource{Desc,Type*,View*},{Texture,Surface}Object_t} hipResourcetype
        {cuda,hip}{Texture{AddressMode,Desc,FilterMode,ReadMode,Type*},{Address,Filter,Read}Mode*}
        {cuda,hip}{BoundaryMode*,FormatMode*,Surface{BoundaryMode,FormatMode,Type*}}
        {cuda,hip}Memcpy{,2D}{ArrayToArray,{From,To}Array{,Async}}
        {cu,hip}{Memcpy{Ato{A,D},DtoA,{AtoH,HtoA}{,Async}},{Tex,Surf}{Object,Ref}*,MemMapArrayAsync}
        {cu,hip}ModuleGet{Tex,Surf}Ref {cuda,cu,hip}DeviceGetTexture1DLinearMaxWidth
        {CU,HIP}{address_mode,filter_mode,resource{type,ViewFormat}}
        CU{array*,mipmappedArray,tex{Object,ref},surf{Object,ref}}
        {CUDA,HIP}_{ARRAY3D_*,ARRAY_{DESCRIPTOR,MEMORY*,SPARSE*},RESOURCE_{,VIEW_}DESC,TEXTURE_DESC}
        {CU,HIP}_{AD_FORMAT,ARRAY_SPARSE,CUBEMAP_FACE,RESOURCE_TYPE,RES_VIEW,TR,TRSA,TRSF}_*""",
    "": """
        cudaDevAttr* hipDeviceAttribute* {cuda,hip}{DevP2PAttr*,FuncAttribute*,Jit*} hipLimitRange
        cudaError{Contained,FunctionNotLoaded,InvalidResource*,LossyQuery,TensorMemoryLeak}
        cudaErrorUnsupportedDevSideSync hipError{ContextAlreadyCurrent,Runtime{Memory,Other},Tbd}
        CUDA_ERROR_{CONTAINED,CONTEXT_*,FUNCTION_*,INVALID_*,KEY_*,LOSSY_*,TENSOR_*,UNSUPPORTED_*}
        HIP_{SUCCESS,ERROR_{INVALID_VALUE,LAUNCH_OUT_OF_RESOURCES,NOT_INITIALIZED}}

        {cuda,hip}{ChooseDevice,InitDevice{,FlagsAreValid},SetValidDevices} hipDeviceArch_t
        {cuda,cu,hip}Device{Register,Unregister}AsyncNotification {cudaDevice,cu}FlushGPU*
        {cuda,cu,hip}DeviceGet{ByPCIBusId,{Host,P2P}Atomic*,NvSci*} cudaDevice{Numa*,SyncMemops}
        {cu,hip}DeviceGet{DevResource,ExecAffinity*,Luid} cu{DevResource,DevSm,GreenCtx}*
        {cu,hip}Ctx{Attach,Detach,FromGreenCtx,{Record,Wait}Event,SetFlags}
        {cu,hip}CtxGet{ApiVersion,DevResource,ExecAffinity,Flags,Id}

        {cuda,cu,hip}{StreamGet{CaptureInfo,Device,Id},ThreadExchangeStreamCaptureMode}
        {cuda,hip}StreamAttribute* cuStreamGet{,Green}Ctx hipStreamMemOp*
        {cu,hip}Stream{BatchMemOp,WaitValue,WriteValue}* hipEvent{ReleaseTo*,DisableSystemFence}

        {cuda,cu,hip}Mem{Discard*,PrefetchBatchAsync,RangeGet*} hipMemRangeCoherency*
        {cuda,hip}Mem{AllocationType*,FabricHandle_t,HandleType*,LocationType*,RangeAttribute*}
        {cu,hip}Mem{BatchDecompress*,{ExportTo,ImportFrom}ShareableHandle}
        {cu,hip}MemGet{Access,HandleFor*} {cuda,hip,cuMem}HostGetFlags
        hipMem{Handle*,OperationType*,cpyDeviceToDeviceNoCU} hipMallocSignalMemory
        hipDeviceMalloc{Default,Finegrained,Uncached,Contiguous}
        {cuda,hip}Memset3D{,Async} {cu,hip}MemsetD2D{16,32}{,Async}

        {cuda,cu,hip}FuncGet{Name,ParamInfo} cuLaunch{,Grid{,Async}}
        cuFunc{GetModule,IsLoaded,Load,Set{BlockShape,CacheConfig,SharedSize}} cuParamSet*
        {cuda,cu,hip,hipModule}LaunchCooperative* {cuda,cu,hip}LaunchKernelEx
        {cuda,hip}Launch{Attribute*,Config_t,KernelExC,MemSync*} hipFunctionLaunchParams{,_t}
        hip{Launch{ByPtr,Params{,_t}},ConfigureCall,SetupArgument,CooperativeLaunchMulti*}
        {cuda,cu,hip}Occupancy{Available,Max}* hipModuleOccupancyMax*
        {cuda,hip}{Occupancy{Default,Disable*},Kernel_t,Library{_t,BinaryIs*,HostUniversal*,Option}}
        {cu,hip}Kernel{Get{Attribute,Function,Library,Name,ParamInfo},Set{Attribute,CacheConfig}}
        {cuda,cu,hip}Library{Enumerate*,Get*,Load{Data,FromFile},Unload}
        {cu,hip}{Link{Add{Data,File},Complete,Create,Destroy},GetProcAddress}
        {cu,hip}Module{Enumerate*,Get{FunctionCount,LoadingMode},LoadFatBinary}
        {cuda,hip}Get{DriverEntryPoint*,FuncBySymbol,Kernel} cudaKernelSetAttributeForDevice

        {cuda,cu,hip}{{Import,Destroy}ExternalSemaphore,{Signal,Wait}ExternalSemaphoresAsync}
        {cuda,cu,hip}{{Import,Destroy}ExternalMemory,ExternalMemory*,GetExportTable}
        {cuda,cu,hip}Graphics{GLRegister,Map,Resource,SubResource,Unmap,Unregister}*
        {cuda,hip}{ExternalSemaphore,Graphics{Cube,Register},NvSciSync}* hipGL{Device*,GetDevices}
        cu{CheckpointProcess,Coredump,Multicast,TensorMap}* cudaLog{Iterator,Level*}
        {cuda,cu}Logs{Current,DumpTo*,{Register,Unregister}Callback} cudaLogsCallback*
        {cuda,hip}{Async{Callback,Notification}*,CGScope*,FlushGPU*}
        {cuda,hip}{Atomic{Capability,Operation}*,ClusterScheduling*} hipDriverProcAddress*
        {cuda,hip}{DriverEntryPoint*,Enable{Default,LegacyStream,PerThreadDefaultStream}}
        {cuda,hip}{GPUDirect*,Offset3D,Prefer{Binary,Ptx}}
        cuProfilerInitialize hipExt{AnyOrder,Get,Host,Launch,Malloc,Stream}*
        hip{ApiName,GetStreamDeviceId,KernelNameRef*,{Register,Remove}{Activity,Api}Callback}

        CU{async,atomic,checkpoint,cig,cluster,coredump,Coredump,ctx,driverProc,event_}*
        CU{dev{Resource,Sm,iceNuma},execAffinity,extent3D,external,flushGPU,functionLoading}*
        CU{GPUDirect,green,ipcMem,jit,launch,library,linkState,log{Iterator,Level,sCallback}}*
        CUmem{_range,Alloc,Attach,Decompress,Fabric,Handle,Operation,Range}* CUkernel
        CU{moduleLoading,multicast,occupancy,offset3D,output_,processState,shared_}*
        CU{stream{_flags,Batch,Memory,Wait,Write},tensorMap}*
        CU_{ASYNC_NOTIFICATION,ATOMIC,CLUSTER,COMPUTE,COREDUMP,CTX,DEV,EVENT}_*
        CU_{DEVICE_{ATTRIBUTE,NUMA,P2P},EXEC_AFFINITY,EXTERNAL,FLUSH_GPU,FUNC_ATTRIBUTE}_*
        CU_{FUNCTION_LOADING,GET_PROC,GPU_DIRECT,GRAPHICS,GREEN_CTX,JIT,LIBRARY,LIMIT,LOG_LEVEL}_*
        CU_{LAUNCH_{ATTRIBUTE,KERNEL,MEM,PARAM},MEM,MODULE,MULTICAST,OCCUPANCY,OUT,PARAM,PREFER}_*
        CU_{PROCESS_STATE,STREAM,TARGET_COMPUTE,TENSOR_MAP}_*
        CUDA_{COOPERATIVE_LAUNCH,EXTERNAL_{MEMORY,SEMAPHORE},EXT_SEM,NVSCISYNC}_* CUDA_LAUNCH_PARAMS
        HIP_{FUNC_ATTRIBUTE_MAX,GET_PROC_ADDRESS_*}""",
}

# How a twin differs. A number limits the remark to calls with so many arguments, and each of those
# is listed. The other remarks are made once in a file.
DIFFERENCES = [
    ("{cuda,hip}Ipc{Mem,Event}Handle_t CUipc{Mem,Event}Handle", 0, "has 256 bytes, not 64"),
    ("{CUDA,CU,HIP}_IPC_HANDLE_SIZE", 0, "is 256, not 64"),
    ("CUdeviceptr", 0, "is a void *, not an integer: do arithmetic on a char *"),
    ("CUcontext", 0, "is not the vendor's handle: gpuCtxGetNative gives that"),
    ("{cuda,cu,hip}DriverGetVersion", 0, "counts as the current device's vendor does"),
    ("{cuda,hip}RuntimeGetVersion", 0, "gives this library's version"),
    ("{cuda,cu}GraphAddDependencies", 5, "takes no data for the edges: drop the fourth argument"),
    ("{cuda,cu}GraphExecUpdate", 4, "reports in one struct, unlike CUDA 11's"),
    ("{cuda,cu}MemPrefetchAsync", 5, "takes an int device, not CUDA 13's location and flags"),
    ("cuCtxCreate", 4, "takes no parameters struct, unlike CUDA 13's"),
    ("{cuda,cu,hip}GraphInstantiate", 5, "has five arguments only in C++; C has (exec, graph, 0)"),
    ("cuOccupancyMaxPotentialBlockSize", 6, "takes no callback: drop the fourth argument"),
    ("{cuda,hip}FuncSetAttribute", 0, "takes a __global__ function only under nvcc or hipcc"),
]

# The argument, counted from 0, that makes such a call differ. If it is null, the port drops it.
EXTRA_ARGUMENTS = {
    "cuCtxCreate": 1,
    "cuGraphAddDependencies": 3,
    "cudaGraphAddDependencies": 3,
    "cuOccupancyMaxPotentialBlockSize": 3,
}

# For a function of ours, the one that has the arguments of another release of CUDA. A call becomes
# that one, and needs no remark, if it still differs or if its last argument is a location.
OTHER_FORMS = {
    "gpuCtxCreate": "gpuCtxCreate_v4",
    "gpuGraphExecUpdate": "gpuGraphExecUpdateWithResult",
    "gpuMemAdvise": "gpuMemAdvise_v2",
    "gpuMemPrefetchAsync": "gpuMemPrefetchAsync_v2",
}

# For each of the vendors' structs, the fields that ours lack, and our name where there is one.
_NO_PROPERTY = dict.fromkeys(
    """maxTexture{{1,2}D{Linear,Mipmap},2DGather,3DAlt,Cubemap*} maxSurface* deviceNuma* hostNuma*
    mpsEnabled gpuPci* arch gcnArch asicRevision clockInstructionRate isLargeBar hdp*
    cooperativeMultiDeviceUnmatched*""".split(),
    "",
)
FIELDS = {
    "cudaDeviceProp": _NO_PROPERTY,
    "hipDeviceProp_t": {
        **_NO_PROPERTY,
        "maxSharedMemoryPerMultiProcessor": "sharedMemPerMultiprocessor",
    },
    "cudaFuncAttributes": {"{cluster,requiredCluster,nonPortableCluster}*": ""},
    "hipMemAllocationProp": {
        "requestedHandleType": "requestedHandleTypes",
        "{compressionType,usage}": "",
    },
    "hipPointerAttribute_t": {"memoryType": "type", "allocationFlags": ""},
    "cudaMemPoolProps": {"usage": ""},
    "CUmemPoolProps": {"usage": ""},
}
