"""Shares memory, streams, events and a context with PyTorch, through ctypes.

Usage: GPUABI_SPLIT=2 beside_pytorch.py LIBGPUABI torch|gpuabi, to say which starts first
"""

import ctypes
import importlib
import importlib.util
import os
import sys
import traceback
from ctypes import byref, c_int, c_size_t, c_void_p

from support import expect

SKIPPED = 77
ERROR_NO_DEVICE = 100
MEMCPY_DEFAULT = 4
STREAM_NON_BLOCKING = 1
COUNT = 12 << 20  # Large enough to span several of PyTorch's 20 MiB mappings.
BYTES = c_size_t(4 * COUNT)
DELAY_CYCLES = 50_000_000  # Keeps a stream busy, so that work which ignores its order goes wrong.

library = ctypes.CDLL(sys.argv[1])
library.gpuGetLastErrorMessage.restype = ctypes.c_char_p
torch = None


def skip(reason):
    print(reason)
    sys.exit(SKIPPED)


def call(name, *arguments):
    status = getattr(library, name)(*arguments)
    expect(status == 0, library.gpuGetLastErrorMessage().decode())


def make(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def address(tensor):
    return c_void_p(tensor.data_ptr())


def copy(target, source, stream):
    call("gpuMemcpyAsync", target, source, BYTES, MEMCPY_DEFAULT, stream)


def current_context():
    context = c_void_p()
    expect(ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(byref(context)) == 0, "no driver")
    return context.value


def counting(first):
    """A tensor whose values are there on return, for any stream."""
    tensor = torch.arange(first, first + COUNT, dtype=torch.int32, device="cuda")
    torch.cuda.synchronize()
    return tensor


class OurMemory:
    """What torch.as_tensor needs to use memory of ours in place."""

    def __init__(self, memory):
        self.__cuda_array_interface__ = {
            "shape": (COUNT,),
            "typestr": "<i4",
            "data": (memory.value, False),
            "version": 2,
        }


def start_torch():
    global torch
    torch = importlib.import_module("torch")
    if not (torch.version.cuda and torch.cuda.is_available()):
        skip("PyTorch finds no NVIDIA GPU")
    counting(0)


def start_gpuabi():
    if library.gpuInit(0) == ERROR_NO_DEVICE:
        skip(library.gpuGetLastErrorMessage().decode())
    call("gpuFree", make("gpuMalloc", BYTES))


def start_both_in_one_context(first):
    starts = [start_torch, start_gpuabi] if first == "torch" else [start_gpuabi, start_torch]
    contexts = set()
    for start in starts:
        start()
        contexts.add(current_context())
    contexts.add(make("gpuCtxGetNative", make("gpuDevicePrimaryCtxRetain", 0)).value)
    expect(len(contexts) == 1 and None not in contexts, f"the contexts are {contexts}")


def the_allocator_is_the_one_asked_for():
    setting = os.environ.get("PYTORCH_CUDA_ALLOC_CONF", "")
    pooled = torch.cuda.get_allocator_backend() == "cudaMallocAsync"
    expect(pooled == ("cudaMallocAsync" in setting), "PyTorch ignored the choice of back end")
    if not pooled:
        expandable = any(segment["is_expandable"] for segment in torch.cuda.memory_snapshot())
        expect(expandable == ("expandable" in setting), "PyTorch ignored expandable_segments")


def tensors_go_into_our_copies():
    source, target = counting(1), counting(0)
    pageable = torch.zeros(COUNT, dtype=torch.int32)
    pinned = torch.zeros(COUNT, dtype=torch.int32, pin_memory=True)
    chain = [source, pageable, target, pinned]
    for origin, destination in zip(chain, chain[1:]):
        call("gpuMemcpy", address(destination), address(origin), BYTES, MEMCPY_DEFAULT)
    expect(torch.equal(pinned, source.cpu()), "the values changed on the way")


def our_memory_goes_under_a_tensor():
    memory = make("gpuMalloc", BYTES)
    source, result = counting(0), counting(0)
    copy(memory, address(source), None)
    tensor = torch.as_tensor(OurMemory(memory), device="cuda")
    expect(tensor.data_ptr() == memory.value, "PyTorch made a copy")
    tensor += 5
    copy(address(result), memory, None)
    expect(torch.equal(result, counting(5)), "PyTorch's sum is not in our memory")
    del tensor
    call("gpuFree", memory)


def our_copy_is_ordered_in_their_stream():
    source, target = counting(0), counting(0)
    theirs = torch.cuda.Stream()
    borrowed = make("gpuStreamFromNative", c_void_p(theirs.cuda_stream), 0)
    with torch.cuda.stream(theirs):
        torch.cuda._sleep(DELAY_CYCLES)
        source += 1
        copy(address(target), address(source), borrowed)
        target += 1
    call("gpuStreamSynchronize", borrowed)
    call("gpuStreamDestroy", borrowed)
    expect(theirs.query(), "their stream is still busy")
    expect(torch.equal(target, counting(2)), "the copy was out of order")


def events_order_our_stream_and_theirs():
    source, target = counting(0), counting(0)
    ours, theirs = make("gpuStreamCreateWithFlags", STREAM_NON_BLOCKING), torch.cuda.Stream()
    with torch.cuda.stream(theirs):
        torch.cuda._sleep(DELAY_CYCLES)
        source += 1
    their_event = theirs.record_event()
    borrowed_event = make("gpuEventFromNative", c_void_p(their_event.cuda_event), 0)
    call("gpuStreamWaitEvent", ours, borrowed_event, 0)
    with torch.cuda.stream(torch.cuda.ExternalStream(ours.value)):
        copy(address(target), address(source), ours)
        torch.cuda._sleep(DELAY_CYCLES)
        target *= 2
    our_event = make("gpuEventCreate")
    call("gpuEventRecord", our_event, ours)
    borrowed_stream = make("gpuStreamFromNative", c_void_p(theirs.cuda_stream), 0)
    call("gpuStreamWaitEvent", borrowed_stream, our_event, 0)
    with torch.cuda.stream(theirs):
        target += 1
    torch.cuda.synchronize()
    expect(torch.equal(target, 2 * counting(1) + 1), "the streams were out of order")
    for event in (our_event, borrowed_event):
        call("gpuEventDestroy", event)
    for stream in (ours, borrowed_stream):
        call("gpuStreamDestroy", stream)


def tensors_cross_devices_and_the_current_one_stays():
    context = current_context()
    call("gpuSetDevice", 1)
    far, stream_there = make("gpuMalloc", BYTES), make("gpuStreamCreate")
    call("gpuSetDevice", 0)
    for first, stream in enumerate([stream_there, None], 1):
        source, target = counting(first), counting(0)
        call("gpuMemcpyPeerAsync", far, 1, address(source), 0, BYTES, stream)
        copy(address(target), far, stream)
        call("gpuStreamSynchronize", stream)
        expect(current_context() == context, "a copy moved the current context")
        expect(torch.equal(target, source), f"the values changed in pass {first}")
    call("gpuStreamDestroy", stream_there)
    call("gpuFree", far)
    device = c_int(-1)
    call("gpuGetDevice", byref(device))
    expect(current_context() == context, "a free moved the current context")
    expect(device.value == torch.cuda.current_device() == 0, "the current device has moved")


def main():
    if not importlib.util.find_spec("torch"):
        skip("PyTorch is not installed")
    start_both_in_one_context(sys.argv[2])
    failed = False
    for check in (
        the_allocator_is_the_one_asked_for,
        tensors_go_into_our_copies,
        our_memory_goes_under_a_tensor,
        our_copy_is_ordered_in_their_stream,
        events_order_our_stream_and_theirs,
        tensors_cross_devices_and_the_current_one_stays,
    ):
        try:
            check()
        except Exception:
            traceback.print_exc()
            failed = True
    return 1 if failed else 0


sys.exit(main())
