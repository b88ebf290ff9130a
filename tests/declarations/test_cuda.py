"""The CUDA back end's declarations, and the simulated driver's, against cuda.h.

Usage: test_cuda.py FOLDER COMPILER...
FOLDER holds cuda.h. An empty argument skips the test.
"""

import re
import sys
from pathlib import Path

import ours
from apigen.vendor_names import driver_constant, expand
from comparison import Comparison, expect_paired, holds, notices
from support import Skip, expect, report

FOLDER, *COMPILER = sys.argv[1:]

ENTRY_POINTS = "src/cuda/entry_points.inc"
TYPES = "src/cuda/types.hpp"
SIMULATED_API = "tests/rigs/cuda/driver_api.h"

# With this macro each function is declared under its exported name, the older forms too.
CUDA_HEADERS = [
    "#define __CUDA_API_VERSION_INTERNAL",
    "#include <cuda.h>",
    "#if __has_include(<cudaProfiler.h>)",
    "#include <cudaProfiler.h>",
    "#endif",
]
# Their header comes in a package of its own. Any other missing name is a failure.
MAY_BE_ABSENT = {"cuProfilerStart", "cuProfilerStop"}

CONSTANTS = {
    "success": "CUDA_SUCCESS",
    "errorInvalidValue": "CUDA_ERROR_INVALID_VALUE",
    "errorStubLibrary": "CUDA_ERROR_STUB_LIBRARY",
    "errorNoDevice": "CUDA_ERROR_NO_DEVICE",
    "errorInvalidContext": "CUDA_ERROR_INVALID_CONTEXT",
    "errorNotFound": "CUDA_ERROR_NOT_FOUND",
    "errorNotReady": "CUDA_ERROR_NOT_READY",
    "errorPeerAccessAlreadyEnabled": "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED",
    "errorPeerAccessNotEnabled": "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED",
    "errorContextIsDestroyed": "CUDA_ERROR_CONTEXT_IS_DESTROYED",
    "errorStreamCaptureImplicit": "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
    "errorGraphExecUpdateFailure": "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE",
    "deviceHasVirtualMemory": "CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED",
    "deviceHas64BitStreamValues": "CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS",
    "memoryTypeHost": "CU_MEMORYTYPE_HOST",
    "memoryTypeUnified": "CU_MEMORYTYPE_UNIFIED",
    "pointerContext": "CU_POINTER_ATTRIBUTE_CONTEXT",
    "pointerMemoryType": "CU_POINTER_ATTRIBUTE_MEMORY_TYPE",
    "pointerHostPointer": "CU_POINTER_ATTRIBUTE_HOST_POINTER",
    "pointerBufferId": "CU_POINTER_ATTRIBUTE_BUFFER_ID",
    "pointerMappingSize": "CU_POINTER_ATTRIBUTE_MAPPING_SIZE",
    "pointerMappingBase": "CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR",
    "pointerIsManaged": "CU_POINTER_ATTRIBUTE_IS_MANAGED",
    "pointerDeviceOrdinal": "CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL",
    "pointerRangeStart": "CU_POINTER_ATTRIBUTE_RANGE_START_ADDR",
    "pointerRangeSize": "CU_POINTER_ATTRIBUTE_RANGE_SIZE",
    "hostPortable": "CU_MEMHOSTALLOC_PORTABLE CU_MEMHOSTREGISTER_PORTABLE",
    "hostDeviceMap": "CU_MEMHOSTALLOC_DEVICEMAP CU_MEMHOSTREGISTER_DEVICEMAP",
    "hostWriteCombined": "CU_MEMHOSTALLOC_WRITECOMBINED",
    "captureStatusNone": "CU_STREAM_CAPTURE_STATUS_NONE",
    "waitValueAtLeast": "CU_STREAM_WAIT_VALUE_GEQ",
    "ipcLazyEnablePeerAccess": "CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS",
    "launchAttributePriority": "CU_LAUNCH_ATTRIBUTE_PRIORITY",
}

# The prefixes of the public constants that cross to or from the driver as they are.
PASSED_THROUGH = """
    gpu{ComputeMode,CpuDeviceId,DevAttr,DevP2PAttr,Event,GraphInstantiateFlag,HostRegister}
    gpuDevice{LmemResizeToMax,MapHost,Schedule} gpuFunc{Attribute,Cache} gpuJitOption gpuLimit
    gpuMem{AccessFlags,Advise,Allocation{Granularity,Type},Attach,HandleType,LocationType}
    gpuStream{Attribute,Capture,Default,NonBlocking} gpuAccessProperty gpuSyncPolicy
    gpuGraph{ExecUpdate,NodeType}"""
UNNAMED_IN_CUDA = expand(
    "gpuComputeModeExclusive gpuHostRegisterDefault gpuMemAdvise{Set,Unset}CoarseGrain"
)
RENAMED_ERRORS = {
    "CUDA_SUCCESS": "gpuSuccess",
    "CUDA_ERROR_DEVICE_UNAVAILABLE": "gpuErrorDevicesUnavailable",
    "CUDA_ERROR_LAUNCH_FAILED": "gpuErrorLaunchFailure",
    "CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE": "gpuErrorSetOnActiveProcess",
}

GRAPH_STRUCTS = {
    "KernelNodeParameters": "CUDA_KERNEL_NODE_PARAMS",
    "FillNodeParameters": "CUDA_MEMSET_NODE_PARAMS",
    "HostNodeParameters": "CUDA_HOST_NODE_PARAMS",
    "UpdateResult": "CUgraphExecUpdateResultInfo",
}

# The fields of the copy descriptors, by the last part of our name.
COPY_FIELDS = {"lod": "LOD", "levelOfDetail": "LOD"}
COPY_SIDES = {"source": "src", "target": "dst", "src": "src", "dst": "dst"}


def start(preamble, root):
    if not FOLDER:
        raise Skip("the option nvidia_headers names no folder with a cuda.h")
    expect(Path(FOLDER, "cuda.h").exists(), f"nvidia_headers is {FOLDER}, which has no cuda.h")
    comparison = Comparison(COMPILER, [f"-I{FOLDER}"], [*preamble, *CUDA_HEADERS], root)
    version = int(re.search(r"#define CUDA_VERSION (\d+)", comparison.text)[1])
    if version < 13000:
        raise Skip(f"cuda.h has version {version}, and lacks names that CUDA 13 has")
    return comparison


def same_function(comparison, our_type, name):
    if name in MAY_BE_ABSENT and "cudaProfiler.h" not in comparison.text:
        comparison.unchecked.append(name)
    else:
        comparison.same_type(our_type, f"decltype(::{name})", name)


def their_field(path):
    side, _, field = path.rpartition(".")
    if field == "reserved":
        return "reserved0" if COPY_SIDES[side] == "src" else "reserved1"
    return COPY_SIDES.get(side, "") + COPY_FIELDS.get(field, field[0].upper() + field[1:])


def compare_copy_descriptors(comparison, namespace, structs, pairs):
    """The structs that are not in `pairs` must be parts of those that are."""
    inner = {type_ for name in pairs for type_, _ in structs[name]}
    expect_paired(structs, {*pairs, *inner}, "test_cuda.py")
    comparison.pair("void", "::CUarray_st")
    for name, theirs in pairs.items():
        fields = {path: their_field(path) for path in ours.leaves(structs, name)}
        comparison.same_layout(f"{namespace}::{name}", f"::{theirs}", fields)


def compare_launch_structs(comparison, prefix, structs):
    """Takes the two out of `structs`. Their names start with `prefix`, a namespace and a stem."""
    stem = prefix.partition("::")[2]
    for name in ["Attribute", "Config"]:
        fields = {field: field for _, field in structs.pop(stem + name) if field != "padding"}
        if "priority" in fields:
            fields["priority"] = "value.priority"
        comparison.same_layout(prefix + name, f"::CUlaunch{name}", fields)


def compare_plain_structs(comparison, namespace, structs, pairs):
    """Takes those in `pairs` out of `structs`. Their fields have the vendor's names."""
    for name, theirs in pairs.items():
        fields = {field: field for _, field in structs.pop(name)}
        comparison.same_layout(f"{namespace}::{name}", f"::{theirs}", fields)


def compare_public_constants(comparison):
    for prefix in expand(PASSED_THROUGH):
        for name in ours.public_constants(prefix):
            if name in UNNAMED_IN_CUDA:
                comparison.unchecked.append(name)
                continue
            theirs = driver_constant(name)
            expect(theirs, f"vendor_names.py gives {name} no name in the driver API")
            comparison.same_value(name, *theirs)
    per_thread = map(comparison.handle_value, ["gpuStreamPerThread", "CU_STREAM_PER_THREAD"])
    comparison.same_value(*per_thread)
    for name in ours.public_constants("GPU_LAUNCH_PARAM"):
        comparison.same_value(comparison.handle_value(name), f"CU{name[3:]}_AS_INT")
    comparison.same_value("backend::RelaxedCaptureScope::relaxed", "CU_STREAM_CAPTURE_MODE_RELAXED")

    def our_error(name):
        return RENAMED_ERRORS.get(name, comparison.spelling(name.replace("CUDA_ERROR", "gpuError")))

    comparison.same_error_codes("cudaError_enum", our_error)


def back_end(root):
    includes = [f'#include "{name}"' for name in ["backend/driver.hpp", "cuda/types.hpp"]]
    comparison = start([*includes, "using namespace gpuabi;", "using namespace cuda;"], root)
    for name, parameters in ours.entry_points(comparison.read(ENTRY_POINTS)).items():
        same_function(comparison, f"Result{parameters}", name)
    for opaque in ["ctx", "mod", "func", "graph", "graphExec", "graphNode", "kern"]:
        comparison.pair("void", f"CU{opaque}_st")
    for handle in ["CUipcMemHandle", "CUipcEventHandle"]:
        comparison.same_layout("backend::SharedName", handle, {})
    for name in ["MemLocation", "MemAccessDesc", "MemAllocationProp"]:
        # The vendor's allocFlags is a struct without a name.
        fields = {each.name: each.name for each in ours.PUBLIC.types[f"gpu{name}"].fields}
        if fields.pop("allocFlags", None):
            inner = [each.name for each in ours.PUBLIC.types["gpuMemAllocationFlags"].fields]
            fields.update({f"allocFlags.{each}": f"allocFlags.{each}" for each in inner})
        comparison.same_layout(f"gpu{name}", f"CUm{name[1:]}", fields)
    comparison.same_layout("gpuUUID_t", "CUuuid", {"bytes": "bytes"})
    fields = {each.name: each.name for each in ours.PUBLIC.types["gpuAccessPolicyWindow"].fields}
    comparison.same_layout("gpuAccessPolicyWindow", "CUaccessPolicyWindow", fields)
    for number in ["syncPolicy", "priority"]:
        comparison.same_type("int", f"decltype(CUstreamAttrValue::{number})", number)
    fields = {"window": "accessPolicyWindow", "number": "priority"}
    comparison.same_layout("StreamAttribute", "CUstreamAttrValue", fields)

    types = comparison.read(TYPES)
    expect_paired(ours.constants(types), CONSTANTS, "test_cuda.py")
    for name, namesakes in CONSTANTS.items():
        for theirs in namesakes.split():
            comparison.same_value(name, theirs)
    pairs = {"Copy2D": "CUDA_MEMCPY2D", "Copy3D": "CUDA_MEMCPY3D"}
    structs = ours.structs(types)
    compare_launch_structs(comparison, "cuda::Launch", structs)
    compare_plain_structs(comparison, "cuda", structs, GRAPH_STRUCTS)
    compare_copy_descriptors(comparison, "cuda", structs, pairs)
    compare_public_constants(comparison)
    return comparison


def simulated_driver(root):
    header = (root / SIMULATED_API).read_text()
    handle_macros = re.findall(r"#define (CU\w+) (.*)", header)
    enumerators = [name for name in ours.constants(header) if name.startswith("CU")]
    enumerators = sorted(set(enumerators) - set(dict(handle_macros)))
    enumerators += ours.found(r"X\((CUDA_\w+),", header, "results")
    # Its names are the vendor's, so their values are set aside before cuda.h makes macros of some.
    preamble = ["#include <stdint.h>", "namespace sim {", '#include "driver_api.h"']
    preamble += [f"constexpr long long {name}_ = {name};" for name in enumerators]
    preamble += ["#define DECLARE(name, ...) CUresult name(__VA_ARGS__);"]
    preamble += ["DRIVER_ENTRY_POINTS(DECLARE)", "}"]
    comparison = start(preamble, root)

    for name in ours.found(r"X\((cu\w+),", header, "entry points"):
        same_function(comparison, f"decltype(sim::{name})", name)
    for handle in ours.found(r"typedef struct (\w+) \*", header, "handles"):
        comparison.pair(f"sim::{handle}", f"::{handle}")
    for name in enumerators:
        comparison.same_value(f"sim::{name}_", name)
    for name, value in handle_macros:
        number = re.fullmatch(r"\(\([\w *]+\)(\w+)\)", value)[1]
        comparison.claim(f"{number} == {comparison.handle_value(name)}", name)

    structs = ours.structs(header)
    comparison.same_layout("sim::CUuuid", "::CUuuid", {"bytes": structs.pop("CUuuid")[0][1]})
    for name in [name for name in structs if name.startswith(("CUipc", "CUmem"))]:
        # The vendor's allocFlags is a struct without a name, of the same size.
        fields = {field: field for _, field in structs.pop(name) if field != "allocFlags"}
        comparison.same_layout(f"sim::{name}", f"::{name}", fields)
    compare_launch_structs(comparison, "sim::CUlaunch", structs)
    pairs = {name: name for name in ["CUaccessPolicyWindow", *GRAPH_STRUCTS.values()]}
    compare_plain_structs(comparison, "sim", structs, pairs)
    fields = {field: field for field in ["accessPolicyWindow", "syncPolicy", "priority"]}
    comparison.same_layout("sim::CUstreamAttrValue", "::CUstreamAttrValue", fields)
    pairs = {name: name for name in structs if name.startswith("CUDA_MEMCPY")}
    compare_copy_descriptors(comparison, "sim", structs, pairs)
    return comparison


# The file, the right text, the wrong text, and what the complaint must hold.
MISTAKES = {
    "a narrow parameter": (ENTRY_POINTS, "(Address *,", "(unsigned *,", "cuMemAlloc_v2 differs"),
    "a legacy name": (ENTRY_POINTS, "cuMemFree_v2", "cuMemFree", "cuMemFree differs"),
    "a wrong constant": (TYPES, "NotReady = 600", "NotReady = 601", "errorNotReady differs"),
    "a new constant": (
        TYPES,
        "struct End2D",
        "constexpr int novel = 1;\nstruct End2D",
        "novel must be paired",
    ),
    "a misplaced priority": (TYPES, "alignas(8) int priority", "int priority", "priority) differs"),
    "a swap of fields": (
        TYPES,
        "xInBytes;\n    std::size_t y;",
        "y;\n    std::size_t xInBytes;",
        "source.y) differs",
    ),
}
SIMULATED_MISTAKE = (SIMULATED_API, "CU_CTX_MAP_HOST = 8", "CU_CTX_MAP_HOST = 9", "HOST_ differs")

report(
    [
        ("the back end's declarations are CUDA's", holds, back_end),
        ("the simulated driver's declarations are CUDA's", holds, simulated_driver),
        *((f"{name} is noticed", notices, back_end, *edit) for name, edit in MISTAKES.items()),
        ("a wrong simulated constant is noticed", notices, simulated_driver, *SIMULATED_MISTAKE),
    ]
)
