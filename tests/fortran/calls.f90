! One call at least for each way in which the generator passes an argument.
module calls
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64
    use gpuabi
    use support
    implicit none
    private
    public :: run_calls

contains

    subroutine run_calls()
        call run("integers of both kinds", integers)
        call run("handles", handles)
        call run("optional arguments", optional_arguments)
        call run("strings that come back", strings)
        call run("structs", structs)
        call run("lists", lists)
        call run("callbacks", callbacks)
        call run("values of 16 and 32 bits", wide_fills)
        call run("a small struct by value", locations)
        call run("a pool's handle", pool_handle)
        call run("a graph of nodes", node_graph)
        call run("facts about an address", pointer_facts)
        call run("ranges", ranges)
    end subroutine

    subroutine integers()
        integer(int32) :: count32
        integer(int64) :: count64
        integer(int8), target :: bytes(6)
        integer(c_size_t) :: free, total
        type(c_ptr) :: memory
        integer :: threads

        count64 = -1
        call succeeds(gpuGetDeviceCount(count32))
        call succeeds(gpuGetDeviceCount(count64))
        call check(count32 > 0 .and. count64 == count32, "an output")
        call succeeds(gpuDeviceGetAttribute(threads, gpuDevAttrMaxThreadsPerBlock, 0))
        call check(threads == 1024, "default integers beside a constant")
        call succeeds(gpuSetDevice(0_int64))
        call check(gpuSetDevice(2_int64**32) == gpuErrorInvalidDevice, "no wrapping to device 0")
        call check(gpuSetDevice(-2_int64**32) == gpuErrorInvalidDevice, "nor from below")
        call succeeds(gpuMemGetInfo(free, total))
        call check(free > 0 .and. free <= total, "sizes")

        call succeeds(gpuMalloc(memory, 6))
        call succeeds(gpuMemset(memory, 1_int32, 6_int64))
        call succeeds(gpuMemset(memory, 2_int64, 4_int32))
        call succeeds(gpuMemset(dst=memory, value=3_int64, bytes=2_int64))
        call succeeds(gpuMemset(memory, 4_int32, 1_int32))
        call succeeds(gpuMemcpy(c_loc(bytes), memory, size(bytes), gpuMemcpyDeviceToHost))
        call check(all(bytes == [4, 3, 2, 2, 1, 1]), "every mixture")
        call succeeds(gpuFree(memory))
        call check(gpuMalloc(memory, -1) /= gpuSuccess, "a negative size")
    end subroutine

    subroutine handles()
        type(gpuStream_t) :: streams(2)
        type(gpuEvent_t) :: start, finish
        real(c_float) :: milliseconds

        call check(all(streams == gpuStream_t()) .and. .not. c_associated(start%ptr), "null")
        call succeeds(gpuStreamCreate(streams(1)))
        call check(count(streams(1) == streams) == 1 .and. count(streams(1) /= streams) == 1, "one")
        streams(2) = gpuStream_t(streams(1)%ptr)
        call check(count(streams(1) == streams) == 2 .and. count(streams(1) /= streams) == 0, "two")
        call check(logical(gpuStreamLegacy /= gpuStreamPerThread), "constants")
        call succeeds(gpuStreamSynchronize(gpuStreamPerThread))

        call succeeds(gpuEventCreate(start))
        call succeeds(gpuEventCreate(finish))
        call succeeds(gpuEventRecord(start, streams(2)))
        call succeeds(gpuEventRecord(finish))
        call succeeds(gpuDeviceSynchronize())
        milliseconds = -1
        call succeeds(gpuEventElapsedTime(milliseconds, start, finish))
        call check(milliseconds >= 0, "a real output")
        call succeeds(gpuEventDestroy(start))
        call succeeds(gpuEventDestroy(finish))
        call succeeds(gpuStreamDestroy(streams(1)))
        call check(gpuStreamQuery(streams(2)) == gpuErrorInvalidResourceHandle, "destroyed")
    end subroutine

    subroutine optional_arguments()
        type(gpuDeviceptr_t) :: memory, base
        integer :: least, greatest
        integer(c_int) :: alone

        call succeeds(gpuMallocManaged(memory, 64))
        call succeeds(gpuMemGetAddressRange(base, ptr=memory))
        call check(c_associated(base, memory), "an output that may be NULL")
        call succeeds(gpuFree(memory))
        call check(gpuMallocManaged(memory, 64, 0) == gpuErrorInvalidValue, "not the default")
        call succeeds(gpuHostMalloc(memory, 64, gpuHostMallocDefault))
        call succeeds(gpuHostFree(memory))

        call succeeds(gpuDeviceGetStreamPriorityRange())
        call succeeds(gpuDeviceGetStreamPriorityRange(least, greatest))
        alone = 99
        call succeeds(gpuDeviceGetStreamPriorityRange(greatest=alone))
        call check(least >= greatest .and. alone == greatest, "the second output alone")
    end subroutine

    subroutine strings()
        type(gpuDeviceProp) :: properties
        type(gpuModule_t) :: module
        character(300) :: name
        character(6) :: short
        integer :: route

        call succeeds(gpuGetDeviceProperties(properties, 0))
        call succeeds(gpuDeviceGetName(name, len(name), 0))
        call check(len_trim(name) > 4 .and. index(name, c_null_char) == 0, "padded with blanks")
        call check(gpuString(properties%name) // "|" == trim(name) // "|", "a field")
        short = "------"
        call succeeds(gpuDeviceGetName(short(:4), 256, 0))
        call check(short == name(:4) // "--", "a length beyond the string")
        call succeeds(gpuDeviceGetName(short, 3, 0))
        call check(short == name(:3), "a length within it")
        call check(gpuDeviceGetName(short, 0, 0) == gpuErrorInvalidValue, "no length")

        name = ""
        call succeeds(gpuGetPeerRoute(route, name, 0, 0))
        call check(route == gpuRouteLocal .and. len_trim(name) > 0, "a reason")
        call succeeds(gpuGetPeerRoute(route, dstDevice=0, srcDevice=0))

        name = "/no/such file"
        status = gpuModuleLoad(module, name)
        call check(gpuGetErrorName(status) // "|" == "gpuErrorFileNotFound|", "a result")
        message = gpuGetLastErrorMessage()
        call check(index(message, "file  ") == 0, "the path is trimmed")
        call refused("/no/such file", gpuErrorFileNotFound)
        call check(len(gpuString(c_null_ptr)) == 0, "a null string")
    end subroutine

    subroutine structs()
        type(gpuBackendInfo) :: info
        type(gpuMemcpy3DParms) :: parms
        integer(int8), target :: from(4, 3, 2), to(2, 3, 2)
        integer :: i

        call succeeds(gpuGetBackendInfo(info, 0))
        call check(info%size == c_sizeof(info), "the size is set")
        call check(any(gpuString(info%name) == ["cuda", "hip ", "host"]), "a string's address")

        from = reshape([(int(i, int8), i = 1, size(from))], shape(from))
        parms%srcPtr = make_gpuPitchedPtr(c_loc(from), 4, 4, 3)
        parms%srcPos = gpuPos(x=1)
        parms%dstPtr = gpuPitchedPtr(c_loc(to), 2, 2, 3)
        parms%extent = make_gpuExtent(2, 3, 2)
        parms%kind = gpuMemcpyDefault
        call succeeds(gpuMemcpy3D(parms))
        call check(all(to == from(2:3, :, :)), "nested structs that start as zero")
    end subroutine

    subroutine lists()
        integer(int32), pointer :: v(:)
        integer(int32), target :: first, second
        type(gpuCtx_t) :: context, peers(2)
        integer :: count

        call gpuAllocate(v, source=[5_int32, 6_int32])
        call succeeds(gpuCopyBatchAsync([c_loc(first), c_loc(second)], [c_loc(v(2)), c_loc(v(1))], &
                                        [4_c_size_t, 4_c_size_t], 2, gpuStream_t()))
        call check(first == 6 .and. second == 5, "a batch")
        call succeeds(gpuCopyStridedAsync(c_loc(first), src=c_loc(v), rank=0, elementBytes=4, &
                                          stream=gpuStream_t()))
        call check(first == 5, "no lists")
        call gpuDeallocate(v)

        call succeeds(gpuCtxGetCurrent(context))
        count = -1
        call succeeds(gpuCtxGetPeers(context, peers, size(peers), count))
        call check(count == 0, "a list of handles")
    end subroutine

    subroutine add_one(data) bind(C)
        type(c_ptr), value :: data
        integer, pointer :: total
        call c_f_pointer(data, total)
        total = total + 1
    end subroutine

    subroutine note_stream(stream, outcome, data) bind(C)
        type(gpuStream_t), value :: stream
        integer(gpuError_t), value :: outcome
        type(c_ptr), value :: data
        type(gpuStream_t), pointer :: noted
        call c_f_pointer(data, noted)
        if (outcome == gpuSuccess) noted = stream
    end subroutine

    subroutine callbacks()
        integer, target, volatile :: total
        type(gpuStream_t), target :: stream, noted
        total = 0
        call succeeds(gpuStreamCreate(stream))
        call succeeds(gpuLaunchHostFunc(stream, add_one, c_loc(total)))
        call succeeds(gpuLaunchHostFunc(stream, c_funloc(add_one), c_loc(total)))
        call succeeds(gpuStreamAddCallback(stream, note_stream, c_loc(noted), 0))
        call succeeds(gpuStreamSynchronize(stream))
        call check(total == 2 .and. noted == stream, "all were called")
        call succeeds(gpuStreamDestroy(stream))
    end subroutine

    subroutine wide_fills()
        integer(int16), target :: halves(4)
        type(c_ptr) :: memory
        call succeeds(gpuMalloc(memory, 8))
        call succeeds(gpuMemsetD32(memory, int(z"FFFEFFFE", int64), 2))
        call succeeds(gpuMemsetD16(memory, 65535, 3))
        call succeeds(gpuMemsetD16(memory, -300_int64, 2))
        call succeeds(gpuMemsetD16(memory, 300, 1))
        call succeeds(gpuMemcpy(c_loc(halves), memory, 8, gpuMemcpyDeviceToHost))
        call check(all(halves == [300, -300, -1, -2]), "signed and unsigned values")
        call succeeds(gpuFree(memory))
    end subroutine

    subroutine locations()
        type(gpuMemLocation) :: here, nowhere
        type(c_ptr) :: memory
        here = gpuMemLocation(gpuMemLocationTypeDevice, 0)
        nowhere = gpuMemLocation(gpuMemLocationTypeDevice, 99)
        call succeeds(gpuMallocManaged(memory, 64))
        call succeeds(gpuMemAdvise_v2(memory, 64, gpuMemAdviseSetPreferredLocation, here))
        call succeeds(gpuMemPrefetchAsync_v2(memory, 64, here, 0))
        status = gpuMemPrefetchAsync_v2(memory, 64, nowhere, 0)
        call check(status == gpuErrorInvalidDevice, "the second field arrives")
        status = gpuGetLastError()
        call succeeds(gpuFree(memory))
    end subroutine

    subroutine pool_handle()
        type(gpuMemPool_t) :: pool, standard
        type(gpuMemPoolProps) :: properties
        integer(int64), target :: used
        type(c_ptr) :: memory
        properties%allocType = gpuMemAllocationTypePinned
        properties%location = gpuMemLocation(gpuMemLocationTypeDevice, 0)
        call succeeds(gpuMemPoolCreate(pool, properties))
        call succeeds(gpuDeviceGetDefaultMemPool(standard, 0))
        call check(logical(pool /= standard), "a pool of its own")
        call succeeds(gpuMallocFromPoolAsync(memory, 4096, pool, gpuStream_t()))
        call succeeds(gpuMemPoolGetAttribute(pool, gpuMemPoolAttrUsedMemCurrent, c_loc(used)))
        call check(used == 4096, "the bytes in use")
        call succeeds(gpuFreeAsync(memory, gpuStream_t()))
        call succeeds(gpuMemPoolDestroy(pool))
    end subroutine

    subroutine node_graph()
        integer(int32), pointer :: on_device(:), pinned(:)
        integer, target, volatile :: total
        type(gpuGraph_t) :: graph
        type(gpuGraphExec_t) :: exec
        type(gpuGraphNode_t) :: fill, copy, host, listed(4)
        type(gpuMemsetParams) :: sevens
        integer(c_size_t) :: count
        integer(gpuGraphExecUpdateResult) :: update

        call gpuAllocate(on_device, 3)
        call gpuAllocate(pinned, 3, memory=gpuMemoryTypeHost)
        sevens = gpuMemsetParams(c_loc(on_device(1)), value=7, elementSize=4, width=3, height=1)
        call succeeds(gpuGraphCreate(graph, 0))
        call succeeds(gpuGraphAddMemsetNode(fill, graph, count=0, parameters=sevens))
        call succeeds(gpuGraphAddMemcpyNode1D(copy, graph, [fill], 1, c_loc(pinned(1)), &
                                              c_loc(on_device(1)), 12, gpuMemcpyDeviceToHost))
        call succeeds(gpuGraphAddHostNode(host, graph, [fill, copy], 2, &
                                          gpuHostNodeParams(address_of(add_one), c_loc(total))))

        count = 0
        call succeeds(gpuGraphGetNodes(graph, count=count))
        call check(count == 3, "the number of nodes")
        count = size(listed)
        call succeeds(gpuGraphGetNodes(graph, listed, count))
        call check(count == 3 .and. listed(1) == fill .and. listed(3) == host, "their list")

        total = 0
        call succeeds(gpuGraphInstantiate(exec, graph))
        call succeeds(gpuGraphLaunch(exec, gpuStream_t()))
        call succeeds(gpuDeviceSynchronize())
        call check(all(pinned == 7) .and. total == 1, "each node ran")

        call succeeds(gpuGraphAddEmptyNode(listed(4), graph, [host], 1))
        status = gpuGraphExecUpdateWithResult(exec, graph, result=update)
        call check(gpuGetLastError() == gpuErrorGraphExecUpdateFailure, "an update is refused")
        call check(update == gpuGraphExecUpdateErrorTopologyChanged, "its cause")
        call succeeds(gpuGraphExecDestroy(exec))
        call succeeds(gpuGraphDestroy(graph))
        call gpuDeallocate(on_device)
        call gpuDeallocate(pinned)
    end subroutine

    ! gfortran would put a constant c_funloc(f) where the loader cannot relocate it.
    type(c_funptr) function address_of(callback)
        procedure(gpuHostFn_t) :: callback
        address_of = c_funloc(callback)
    end function

    subroutine pointer_facts()
        integer(c_int), target :: device
        integer(c_size_t), target :: bytes
        integer(c_int), parameter :: facts(2) = [gpuPointerAttributeDeviceOrdinal, &
                                                 gpuPointerAttributeRangeSize]
        type(c_ptr) :: memory
        device = -1
        call succeeds(gpuMalloc(memory, 512))
        call succeeds(gpuDrvPointerGetAttributes(2, facts, [c_loc(device), c_loc(bytes)], memory))
        call check(device == 0 .and. bytes == 512, "both were stored")
        call succeeds(gpuFree(memory))
    end subroutine

    subroutine ranges()
        character(20) :: padded
        padded = "inner"
        call check(gpuRangePush("outer") == 0, "the first range")
        call check(gpuRangePush(padded) == 1, "one within it")
        call check(gpuRangePop() == 1, "the inner one ends")
        call check(gpuRangePop() == 0, "the outer one ends")
        call check(gpuRangePop() == -1, "there is none to end")
    end subroutine

end module
