"""The vendors' names and texts of the error codes, for files that have not been ported."""

from __future__ import annotations

import json

from .model import Interface
from .vendor_names import Api, api_of, renames

# CUDA's texts for the codes that programs meet, print and compare. Ours serve for the others.
CUDA_TEXTS = {
    "gpuSuccess": "no error",
    "gpuErrorInvalidValue": "invalid argument",
    "gpuErrorMemoryAllocation": "out of memory",
    "gpuErrorInitializationError": "initialization error",
    "gpuErrorCudartUnloading": "driver shutting down",
    "gpuErrorInvalidConfiguration": "invalid configuration argument",
    "gpuErrorInvalidPitchValue": "invalid pitch argument",
    "gpuErrorInvalidSymbol": "invalid device symbol",
    "gpuErrorInvalidDevicePointer": "invalid device pointer",
    "gpuErrorInvalidMemcpyDirection": "invalid copy direction for memcpy",
    "gpuErrorMissingConfiguration": "__global__ function call is not configured",
    "gpuErrorInvalidDeviceFunction": "invalid device function",
    "gpuErrorNoDevice": "no CUDA-capable device is detected",
    "gpuErrorInvalidDevice": "invalid device ordinal",
    "gpuErrorInvalidKernelImage": "device kernel image is invalid",
    "gpuErrorDeviceUninitialized": "invalid device context",
    "gpuErrorNoKernelImageForDevice": "no kernel image is available for execution on the device",
    "gpuErrorECCUncorrectable": "uncorrectable ECC error encountered",
    "gpuErrorPeerAccessUnsupported": "peer access is not supported between these two devices",
    "gpuErrorInvalidPtx": "a PTX JIT compilation failed",
    "gpuErrorUnsupportedPtxVersion": "the provided PTX was compiled with an unsupported toolchain.",
    "gpuErrorFileNotFound": "file not found",
    "gpuErrorInvalidResourceHandle": "invalid resource handle",
    "gpuErrorIllegalState": "the operation cannot be performed in the present state",
    "gpuErrorSymbolNotFound": "named symbol not found",
    "gpuErrorNotReady": "device not ready",
    "gpuErrorIllegalAddress": "an illegal memory access was encountered",
    "gpuErrorLaunchOutOfResources": "too many resources requested for launch",
    "gpuErrorLaunchTimeout": "the launch timed out and was terminated",
    "gpuErrorPeerAccessAlreadyEnabled": "peer access is already enabled",
    "gpuErrorPeerAccessNotEnabled": "peer access has not been enabled",
    "gpuErrorSetOnActiveProcess": "cannot set while device is active in this process",
    "gpuErrorContextIsDestroyed": "context is destroyed",
    "gpuErrorAssert": "device-side assert triggered",
    "gpuErrorTooManyPeers": "peer mapping resources exhausted",
    "gpuErrorHostMemoryAlreadyRegistered":
        "part or all of the requested memory range is already mapped",
    "gpuErrorHostMemoryNotRegistered": "pointer does not correspond to a registered memory region",
    "gpuErrorIllegalInstruction": "an illegal instruction was encountered",
    "gpuErrorMisalignedAddress": "misaligned address",
    "gpuErrorLaunchFailure": "unspecified launch failure",
    "gpuErrorCooperativeLaunchTooLarge": "too many blocks in cooperative launch",
    "gpuErrorNotPermitted": "operation not permitted",
    "gpuErrorNotSupported": "operation not supported",
    "gpuErrorStreamCaptureUnsupported": "operation not permitted when stream is capturing",
    "gpuErrorStreamCaptureInvalidated": "operation failed due to a previous error during capture",
    "gpuErrorStreamCaptureUnjoined": "capturing stream has unjoined work",
    "gpuErrorUnknown": "unknown error",
}


def render(interface: Interface) -> str:
    """One row for each code: its names in the three APIs, and its texts in CUDA and in HIP."""
    codes = {code.name: code for code in interface.error_codes()}
    names: dict[tuple[str, Api], str] = {}
    # Where HIP has two names for a code, it reports the one that is an alias here.
    pairs = [(ours, theirs) for theirs, ours in renames(interface).items() if ours in codes]
    for ours, theirs in sorted(pairs, key=lambda pair: codes[pair[0]].is_alias):
        names[codes[ours].value if codes[ours].is_alias else ours, api_of(theirs)] = theirs
    rows = []
    for code in codes.values():
        if code.text and not code.is_alias:
            text = CUDA_TEXTS.get(code.name, code.text.words)
            apis = (Api.RUNTIME, Api.DRIVER, Api.HIP)
            words = [names.get((code.name, api), code.name) for api in apis]
            words += [text, text.replace("CUDA-capable", "ROCm-capable")]
            rows.append(f"{{{code.name}, {', '.join(map(json.dumps, words))}}},\n")
    return "".join(rows)
