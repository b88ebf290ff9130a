"""The HIP back end's declarations against HIP's headers.

Usage: test_hip.py VERSION COMPILER...
VERSION is the one that the headers must have, such as 5.2. The compiler's options lead to them.
"""

import functools
import re
import sys

import ours
from comparison import Comparison, expect_paired, holds, notices
from support import Skip, attempt, expect, report

VERSION, *COMPILER = sys.argv[1:]

# Without its C++ templates, each of HIP's names is one function.
FLAGS = ["-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__"]
HIP_HEADER = "#include <hip/hip_runtime_api.h>"
PREAMBLE = [
    HIP_HEADER,
    "#include <hip/hiprtc.h>",
    "#include <hsa/hsa_ext_amd.h>",
    # From version 6 on the plain names are macros for a newer layout. The symbol keeps the old one.
    "#if HIP_VERSION_MAJOR >= 6",
    "#include <hip/hip_deprecated.h>",
    "#define hipDeviceProp_t hipDeviceProp_tR0000",
    "#define hipGetDeviceProperties hipGetDevicePropertiesR0000",
    "#endif",
    '#include "backend/driver.hpp"',
    '#include "hip/hsa_types.hpp"',
    '#include "hip/types.hpp"',
    "using namespace gpuabi;",
    "using namespace hip;",
]

CONSTANTS = {
    "success": "hipSuccess",
    "errorInvalidValue": "hipErrorInvalidValue",
    "errorNoDevice": "hipErrorNoDevice",
    "errorNoBinaryForGpu": "hipErrorNoBinaryForGpu",
    "errorUnsupportedLimit": "hipErrorUnsupportedLimit",
    "errorSharedObjectInitFailed": "hipErrorSharedObjectInitFailed",
    "errorNotFound": "hipErrorNotFound",
    "errorNotReady": "hipErrorNotReady",
    "errorPeerAccessAlreadyEnabled": "hipErrorPeerAccessAlreadyEnabled",
    "errorPeerAccessNotEnabled": "hipErrorPeerAccessNotEnabled",
    "errorStreamCaptureImplicit": "hipErrorStreamCaptureImplicit",
    "errorGraphExecUpdateFailure": "hipErrorGraphExecUpdateFailure",
    "compilerOutOfMemory": "HIPRTC_ERROR_OUT_OF_MEMORY",
    "memoryTypeUnregistered": "hipMemoryTypeUnregistered",
    "memoryTypeHost": "hipMemoryTypeHost",
    "memoryTypeHostInVersion5": "hipMemoryTypeHost",
    "pointerBufferId": "HIP_POINTER_ATTRIBUTE_BUFFER_ID",
    "pointerRangeStart": "HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR",
    "hostPortable": "hipHostMallocPortable hipHostRegisterPortable",
    "hostMapped": "hipHostMallocMapped hipHostRegisterMapped",
    "captureStatusNone": "hipStreamCaptureStatusNone",
    "copyFromSymbolNode": "hipGraphNodeTypeMemcpyFromSymbol",
    "copyToSymbolNode": "hipGraphNodeTypeMemcpyToSymbol",
    "kernelNodeInVersion5": "hipGraphNodeTypeKernel",
    "waitValueAtLeast": "hipStreamWaitValueGte",
    "addCaptureDependencies": "hipStreamAddCaptureDependencies",
    "setCaptureDependencies": "hipStreamSetCaptureDependencies",
    "deviceHasVirtualMemory": "hipDeviceAttributeVirtualMemoryManagementSupported",
    "launchParameterEnd": "HIP_LAUNCH_PARAM_END",
    "ipcLazyEnable": "hipIpcMemLazyEnablePeerAccess",
    "ipcLazyEnableInVersion5": "hipIpcMemLazyEnablePeerAccess",
}
ONLY_IN_VERSION_5 = {"memoryTypeHostInVersion5", "ipcLazyEnableInVersion5", "kernelNodeInVersion5"}
ONLY_AFTER_VERSION_5 = {
    "memoryTypeUnregistered",
    "memoryTypeHost",
    "deviceHasVirtualMemory",
    "ipcLazyEnable",
    "copyFromSymbolNode",
    "copyToSymbolNode",
}

HSA_CONSTANTS = {
    "agentKind": "HSA_AGENT_INFO_DEVICE",
    "agentPciAddress": "HSA_AMD_AGENT_INFO_BDFID",
    "agentPciDomain": "HSA_AMD_AGENT_INFO_DOMAIN",
    "agentUuid": "HSA_AMD_AGENT_INFO_UUID",
    "kindGpu": "HSA_DEVICE_TYPE_GPU",
    "pointerUnknown": "HSA_EXT_POINTER_TYPE_UNKNOWN",
    "pointerLocked": "HSA_EXT_POINTER_TYPE_LOCKED",
    "pointerReserved": "HSA_EXT_POINTER_TYPE_RESERVED_ADDR",
    "accessNone": "HSA_ACCESS_PERMISSION_NONE",
    "accessRead": "HSA_ACCESS_PERMISSION_RO",
    "accessReadWrite": "HSA_ACCESS_PERMISSION_RW",
}

SAME_FIELDS = {
    "Dimensions": "dim3",
    "KernelNodeParameters": "hipKernelNodeParams",
    "FillNodeParameters": "hipMemsetParams",
    "HostNodeParameters": "hipHostNodeParams",
}

# The prefixes of public constants that cross to or from HIP as they are.
PASSED_THROUGH = """gpuComputeMode gpuCpuDeviceId gpuDeviceSchedule gpuEvent gpuHostRegister
    gpuLimit gpuMemAdvise gpuMemAttach gpuMemcpy gpuStreamDefault gpuStreamNonBlocking
    gpuStreamCapture gpuMemAccessFlags gpuMemAllocationGranularity gpuMemAllocationType
    gpuMemHandleType gpuMemLocationType""".split()
NEVER_PASSED = {"gpuHostRegisterReadOnly", "gpuEventRecordDefault", "gpuEventRecordExternal"}

# What some or all versions of HIP have no name for. Any other missing name is a failure.
MAY_BE_ABSENT = set(
    """hipDeviceSetLimit hipEventWaitDefault hipEventWaitExternal hipLimitStackSize
    hipLimitDevRuntimeSyncDepth hipLimitDevRuntimePendingLaunchCount hipLimitMaxL2FetchGranularity
    hipLimitPersistingL2CacheSize""".split()
)
if VERSION.startswith("5."):
    MAY_BE_ABSENT |= set("""hsa_amd_vmem_set_access hsa_amd_memory_access_desc_t
        HSA_ACCESS_PERMISSION_NONE HSA_EXT_POINTER_TYPE_RESERVED_ADDR
        hipModuleLaunchCooperativeKernel""".split())
if VERSION.startswith(("5.", "6.")):
    MAY_BE_ABSENT |= {f"hipMemLocationTypeHost{end}" for end in ["", "Numa", "NumaCurrent"]}


def twin(name):
    return re.sub("^gpu", "hip", name)


def is_declared(comparison, name):
    if name in MAY_BE_ABSENT and name not in comparison.names:
        comparison.unchecked.append(name)
        return False
    return True


def compare_functions(comparison):
    for prefix in ["", "compiler_", "hsa_"]:
        table = f"src/hip/{prefix}entry_points.inc"
        for name, parameters in ours.entry_points(comparison.read(table)).items():
            if is_declared(comparison, name):
                comparison.same_type(f"Result{parameters}", f"decltype({name})", name)
    # Those that return no status have members of their own.
    headers = {"hipGetErrorName": "api", "hiprtcGetErrorString": "module/compiler_api"}
    for name, header in headers.items():
        member = rf"(const char \*)\(\*{name}_\)(\(.*?\));"
        signature = "".join(*ours.found(member, comparison.read(f"src/hip/{header}.hpp"), name))
        comparison.same_type(signature, f"decltype({name})", name)
    for opaque in """ihipCtx_t ihipModule_t ihipModuleSymbol_t ihipGraph hipGraphExec hipGraphNode
            ihipMemGenericAllocationHandle _hiprtcProgram""".split():
        comparison.pair("void", f"struct {opaque}")


def compare_structs(comparison, types, major):
    structs = ours.structs(types)
    expect_paired(structs, {"PointerAttributes", "DeviceProperties", *SAME_FIELDS}, "test_hip.py")
    for name, theirs in SAME_FIELDS.items():
        comparison.same_layout(name, theirs, {field: field for field in ours.leaves(structs, name)})
    fields = {name: name for name in ours.leaves(structs, "PointerAttributes")}
    fields["type"] = "memoryType" if major == 5 else "type"
    comparison.same_layout("PointerAttributes", "hipPointerAttribute_t", fields)
    read = set(ours.leaves(structs, "DeviceProperties")) - {"before", "after"}
    comparison.same_layout("DeviceProperties", "hipDeviceProp_t", {name: name for name in read})

    comparison.same_layout("gpuUUID_t", "hipUUID", {"bytes": "bytes"})
    comparison.pair("gpuArray", "std::remove_pointer_t<hipArray_t>")
    for name in ["gpuExtent", "gpuPos", "gpuPitchedPtr", "gpuMemcpy3DParms", "gpuMemLocation",
                 "gpuMemAccessDesc"]:
        fields = {field.name: field.name for field in ours.PUBLIC.types[name].fields}
        comparison.same_layout(name, twin(name), fields)
    comparison.same_layout("backend::SharedName", "hipIpcMemHandle_t", {})
    # Version 5 has another order, and is never given this struct.
    fields = {"type": "type", "requestedHandleTypes": "requestedHandleType", "location": "location"}
    checked = fields if major > 5 else {}
    comparison.same_layout("gpuMemAllocationProp", "hipMemAllocationProp", checked)


def compare_constants(comparison, types, major):
    expect_paired(ours.constants(types), CONSTANTS, "test_hip.py")
    for name, namesakes in CONSTANTS.items():
        if name in (ONLY_AFTER_VERSION_5 if major == 5 else ONLY_IN_VERSION_5):
            comparison.unchecked.append(name)
            continue
        for theirs in namesakes.split():
            is_pointer = theirs.startswith("HIP_LAUNCH")
            comparison.same_value(name, comparison.handle_value(theirs) if is_pointer else theirs)

    attributes = comparison.read("src/hip/attributes.inc")
    for row in ours.found(r"^ATTRIBUTE\((.*?)\)", attributes, "attributes"):
        _, name, number = re.split(r",\s*", row)
        comparison.claim(f"{name} == {number}", name)


def compare_hsa(comparison):
    types = comparison.read("src/hip/hsa_types.hpp")
    expect_paired(ours.constants(types), HSA_CONSTANTS, "test_hip.py")
    for name, theirs in HSA_CONSTANTS.items():
        if is_declared(comparison, theirs):
            comparison.same_value(f"hsa::{name}", theirs)
    fields = {name: {field: field for _, field in members}
              for name, members in ours.structs(types).items()}
    expect_paired(fields, {"Agent", "Access", "PointerInfo"}, "test_hip.py")
    comparison.same_layout("hsa::Agent", "hsa_agent_t", fields["Agent"])
    if is_declared(comparison, "hsa_amd_memory_access_desc_t"):
        comparison.same_layout("hsa::Access", "hsa_amd_memory_access_desc_t", fields["Access"])
    comparison.same_start("hsa::PointerInfo", "hsa_amd_pointer_info_t", fields["PointerInfo"])


def compare_public_constants(comparison):
    for prefix in PASSED_THROUGH:
        for name in ours.public_constants(prefix):
            if name not in NEVER_PASSED and is_declared(comparison, twin(name)):
                comparison.same_value(name, twin(name))
    for name in ours.public_constants("gpuDevP2PAttr"):
        comparison.same_value(f"{name} - 1", twin(name).replace("Cuda", "Hip"))
    # Before 5.3, HIP counted the types of nodes from 1, and had none for allocations.
    first = "kernelNodeInVersion5" if header_version() < (5, 3) else "0"
    for name in ours.public_constants("gpuGraphNodeType"):
        if name not in {"gpuGraphNodeTypeMemAlloc", "gpuGraphNodeTypeMemFree"} or first == "0":
            comparison.same_value(f"{name} + {first}", twin(name))
    for alias in ours.PUBLIC.macros:
        if alias.startswith("GPU_FUNC_ATTRIBUTE"):
            comparison.same_value(alias, "HIP" + alias[3:])
    per_thread = map(comparison.handle_value, ["gpuStreamPerThread", "hipStreamPerThread"])
    comparison.same_value(*per_thread)
    comparison.same_value("backend::RelaxedCaptureScope::relaxed", "hipStreamCaptureModeRelaxed")

    last = int(re.search(r"errorGraphExecUpdateFailure = (\d+)", comparison.text)[1])
    comparison.same_error_codes("hipError_t", lambda name: re.sub("^hip", "gpu", name), last)


@functools.cache
def header_version():
    """The major and the minor number."""
    probe = f"{HIP_HEADER}\nHIP_VERSION_MAJOR HIP_VERSION_MINOR"
    result = attempt([*COMPILER, *FLAGS, "-E", "-P", "-xc++", "-"], input=probe)
    if result.returncode != 0:
        raise Skip("HIP's headers are not installed; Debian has them in libamdhip64-dev")
    return tuple(map(int, result.stdout.split()[-2:]))


def version_is_the_expected():
    found = ".".join(map(str, header_version()))
    expect(found == VERSION, f"the headers are those of HIP {found}")


def back_end(root):
    major, _ = header_version()
    expect(major in [5, 6, 7], f"the library does not know HIP {major}")
    comparison = Comparison(COMPILER, FLAGS, PREAMBLE, root)
    types = comparison.read("src/hip/types.hpp")
    compare_functions(comparison)
    compare_structs(comparison, types, major)
    compare_constants(comparison, types, major)
    compare_public_constants(comparison)
    compare_hsa(comparison)
    return comparison


# The file, the right text, the wrong text, and what the complaint must hold.
MISTAKES = {
    "a missing parameter": (
        "src/hip/entry_points.inc",
        "unsigned, std::uint64_t))",
        "unsigned))",
        "hipStreamWaitValue64 differs",
    ),
    "a narrow size for hiprtc": (
        "src/hip/compiler_entry_points.inc",
        "CodeSize, (Program, std::size_t",
        "CodeSize, (Program, unsigned",
        "hiprtcGetCodeSize differs",
    ),
    "a wrong attribute": ("src/hip/attributes.inc", "Size, 87", "Size, 86", "WarpSize differs"),
    "a wrong offset": ("src/hip/types.hpp", "before[396]", "before[392]", "gcnArchName) differs"),
}

report(
    [
        (f"the headers are those of HIP {VERSION}", version_is_the_expected),
        ("the back end's declarations are HIP's", holds, back_end),
        *((f"{name} is noticed", notices, back_end, *edit) for name, edit in MISTAKES.items()),
    ]
)
