"""The tables of `gpuabi port` against the names in the vendors' headers.

Usage: test_port.py FOLDER COMPILER...
FOLDER holds cuda.h. An empty argument skips the test.
"""

import functools
import re
import sys
from pathlib import Path

import ours
from apigen import vendor_sdk
from apigen.vendor_gaps import DIFFERENCES, FIELDS, NO_TWIN
from apigen.vendor_names import expand, renames
from support import ROOT, Skip, attempt, expect, report, run

FOLDER, *COMPILER = sys.argv[1:]
HIP = "-D__HIP_PLATFORM_AMD__"

# They are read as text, since the runtime's headers include some that come only with nvcc.
CUDA_HEADERS = """cuda.h cudaProfiler.h cuda_runtime{,_api}.h cuda_profiler_api.h
    driver_{types,functions}.h {texture,surface}_types.h"""
HIP_HEADERS = "{hip_runtime_api,driver_types,hip_version,amd_detail/amd_hip_runtime}.h"

# What the headers at hand, of CUDA 13 and HIP 5.2, do not show.
ELSEWHERE = """
    cudaDevAttr{CooperativeMultiDeviceLaunch,MaxTimelineSemaphoreInteropSupported}
    cudaThread{Exit,Synchronize} cuda{Bind,Unbind}Texture* cudaGetTexture{AlignmentOffset,Reference}
    {cuda,cu}GraphicsGLRegister* {cuda,cu}{EGL,GL,VDPAU,GraphicsEGL,GraphicsVDPAU}* {cudaEgl,CUegl}*
    cudaMem{Advise,PrefetchAsync}_v2 {nvtx,roctx}Range{Pop,Push,PushA}

    hipDeviceAttribute{HostRegisterSupported,MemoryPoolSupportedHandleTypes,PciDomainId}
    hipDeviceSetLimit hipErrorInvalid{ChannelDescriptor,Texture} hipEventWait{Default,External}
    hipGraphInstantiateFlagUseNodePriority hipHostAlloc{Default,Mapped,Portable,WriteCombined}
    hipHostRegisterReadOnly hipLimitStackSize hipMemoryType{Managed,Unregistered} hipStreamLegacy
    hipDevice{AttributeVirtualMemoryManagementSupported,GetGraphMemAttribute,GraphMemTrim}
    hipDrvGetError{Name,String} hipEventRecord{Default,External,WithFlags} hipGraphUpload
    hipGraph{AddMem{Alloc,Free}Node,Mem{Alloc,Free}NodeGetParams,NodeTypeMem{Alloc,Free}}
    hipGraphMemAttr{Reserved,Used}Mem{Current,High} hipGraphMemAttributeType hipMemAllocNodeParams
    hipMem{Advise,PrefetchAsync}_v2 hipMemLocationTypeHost{,Numa,NumaCurrent}
    hipMemcpy3DPeer{,Async,Parms} hipModuleLaunchCooperativeKernel
    hipOccupancyMaxPotentialBlockSizeVariableSMem hipStream{CopyAttributes,{Get,Set}Attribute}
    hipStreamAttr{ID,Value} hipStreamAttribute{AccessPolicyWindow,Priority,SynchronizationPolicy}
    hipSynchronizationPolicy hipSyncPolicy{Auto,BlockingSync,Spin,Yield}"""
# Parameters, tags, the headers' own machinery, and the kernel language, which stays as it is.
NOT_INTERFACE = r"""cuMask.*|cudaVersion|hipDeviceCount|hipGraphExec|.*_(st|enum|union|v\d|pt..)
    |.*Internal|CUDART_DEVICE|CUDA_(API_PER|ENABLE|FORCE)_.*|CU_UUID_.*|HIP_(INCLUDE|TEMPLATE)_.*
    |HIP_(STRICT|TRACE_API|VERSION_(BUILD_.*|GITHASH|H))|hip(Block|Grid|Thread).*_[xyz]
    |hipLaunchParm"""

RENAMES = renames(ours.PUBLIC)
GAPS = [pattern for patterns in NO_TWIN.values() for pattern in expand(patterns)]


@functools.cache
def headers():
    if not FOLDER:
        raise Skip("the option nvidia_headers names no folder with a cuda.h")
    found = attempt([*COMPILER, "-M", "-xc++", "-"], input="#include <hip/hip_version.h>")
    if found.returncode != 0:
        raise Skip("HIP's headers are not installed; Debian has them in libamdhip64-dev")
    hip_folder = Path(re.search(r"(\S+)/hip_version.h", found.stdout)[1])
    paths = [Path(FOLDER, name) for name in expand(CUDA_HEADERS)]
    paths += [hip_folder / name for name in expand(HIP_HEADERS)]
    text = "\n".join(path.read_text(errors="replace") for path in paths)
    return re.sub(r'"[^"\n]*"', "", ours.without_comments(text))


@functools.cache
def real_names():
    return set(re.findall(r"\b(?:make_)?(?:cuda[A-Z]|cu[A-Z]|hip[A-Z]|hip_M|CU|HIP)\w+", headers()))


def matches(name, patterns):
    return name in patterns or name.startswith(tuple(p[:-1] for p in patterns if p.endswith("*")))


def expect_none(culprits, complaint):
    expect(not culprits, f"{complaint}: {' '.join(sorted(culprits))}")


def renamed_names_are_real():
    remarked = [name for patterns, _, _ in DIFFERENCES for name in expand(patterns)]
    expect_none(set(RENAMES) - real_names() - set(expand(ELSEWHERE)), "no vendor has")
    expect_none(set(remarked) - set(RENAMES), "these have a remark, but are not renamed")


def listed_names_are_real():
    """HIP keeps adding CUDA's names, so those that it lacks here are not held against the table."""
    text = "\n".join(["", *real_names(), *expand(ELSEWHERE), ""])
    unreal = [
        each
        for each in GAPS
        if not each.lower().startswith("hip") and f"\n{each}\n".replace("*\n", "") not in text
    ]
    expect_none(unreal, "CUDA does not have")


def real_names_are_renamed_or_listed():
    names = [name for name in real_names() if not re.fullmatch(NOT_INTERFACE, name, re.VERBOSE)]
    exact = {*RENAMES, *GAPS, *expand(vendor_sdk.MACROS), *vendor_sdk.VERSIONS}
    families = tuple(each[:-1] for each in GAPS if each.endswith("*"))
    expect_none([n for n in names if n not in exact and not n.startswith(families)], "unknown")


def no_name_is_both_renamed_and_listed():
    expect_none(set(RENAMES) & set(GAPS), "these are renamed, but listed as having no twin")


def no_namesake_is_missed():
    declared = {*RENAMES.values(), *ours.PUBLIC.functions}
    declared |= {each.name for each in ours.PUBLIC.constants()}
    namesakes = {name for name in real_names() if re.sub("^(cuda|hip)", "gpu", name) in declared}
    expect_none(namesakes - set(RENAMES), "these have a twin")


def constants_keep_their_values():
    """A respelling that hit another of the driver's constants would have another value."""
    claims = [
        f'static_assert((long long){theirs} == (long long){name}, "{theirs}");'
        for theirs, name in RENAMES.items()
        if theirs.startswith(("CU_", "CUDA_ERROR", "CUDA_GRAPH", "CUDA_SUCCESS"))
        and not re.match("CU_(IPC_HANDLE|LAUNCH_PARAM|STREAM_(LEGACY|PER))", theirs)
        and theirs in real_names()
    ]
    expect(len(claims) > 300, "the driver's constants were not found")
    source = "\n".join(["#include <cuda.h>", "#include <gpuabi.h>", *claims])
    run([*COMPILER, f"-I{FOLDER}", f"-I{ROOT}/include", "-fsyntax-only", "-xc++", "-"],
        input=source)


def calls_keep_their_arguments():
    """A call with another number of arguments than ours has a remark for that number."""
    remarked = {(name, count) for patterns, count, _ in DIFFERENCES for name in expand(patterns)}
    declaration = r"^(?:CUresult CUDAAPI|extern [\w ]*CUDARTAPI|hipError_t) (\w+)\(([^;{]*)\);"
    declared = {}
    for name, parameters in re.findall(declaration, headers(), re.MULTILINE):
        # Older forms follow, for the vendor's own build.
        declared.setdefault(name, 0 if parameters in ["", "void"] else parameters.count(",") + 1)
    calls = {name: ours.PUBLIC.functions.get(RENAMES.get(name)) for name in declared}
    counts = {name: len(call.parameters) for name, call in calls.items() if call}
    expect(len(counts) > 250, "the declarations were not understood")
    differing = {(name, declared[name]) for name in counts if counts[name] != declared[name]}
    expect_none({name for name, _ in differing - remarked}, "these take other arguments")


def fields_are_ours_or_listed():
    for struct in ["cudaDeviceProp", "cudaPointerAttributes", "cudaMemcpy3DParms",
                   "hipDeviceProp_t", "hipPointerAttribute_t", "hipMemAllocationProp"]:
        body = re.search(rf"struct[\w ]* {struct}\s*{{(.*?)\n}}", headers(), re.DOTALL)[1]
        type_ = ours.PUBLIC.types[RENAMES[struct]]
        if not type_.fields:
            type_ = ours.PUBLIC.types[type_.declaration.split()[1]]
        kept = {field.name for field in type_.fields}
        listed = expand(" ".join(FIELDS.get(struct, {})))
        fields = set(re.findall(r"(\w+)(?:\[\w+\])?;", body)) - {"reserved"}
        expect_none([f for f in fields - kept if not matches(f, listed)], f"{struct} also has")
        expect_none([f for f in kept if matches(f, listed)], f"{type_.name} does have")
        expect_none(set(FIELDS.get(struct, {}).values()) - kept - {""}, f"{type_.name} lacks")


def calls_that_stay_return_a_status():
    """The port casts their results to gpuError_t, unless it knows better."""
    declaration = r"^(?:extern|static|inline|const|int)\b([\w *]*?)\b((?:cuda|hip)[A-Z]\w+)\("
    found = re.findall(declaration, headers(), re.MULTILINE)
    others = {name for result, name in found if "Error_t" not in result and name not in RENAMES}
    expect("cudaCreateChannelDesc" in others, "the declarations were not understood")
    expect_none(others - set(expand(vendor_sdk.NOT_STATUS)), "these return something else")


def sdk_headers_are_replaced_or_listed():
    headers()
    known = expand(" ".join([*vendor_sdk.STAND_INS.values(), vendor_sdk.SDK_HEADERS]))
    names = [str(path.relative_to(FOLDER)) for path in Path(FOLDER).rglob("*.h")]
    expect_none([name for name in names if not matches(name, known)], "these are not known")


def unported_programs_are_the_vendors():
    headers()
    programs = {"driver.c.in": [f"-I{FOLDER}", "-xc"], "runtime.hip": [HIP, "-xc++"]}
    for name, flags in programs.items():
        run([*COMPILER, "-fsyntax-only", *flags, ROOT / "tests/cli/unported" / name])


report(
    [
        (check.__name__.replace("_", " "), check)
        for check in [
            renamed_names_are_real,
            listed_names_are_real,
            real_names_are_renamed_or_listed,
            no_name_is_both_renamed_and_listed,
            no_namesake_is_missed,
            constants_keep_their_values,
            calls_keep_their_arguments,
            fields_are_ours_or_listed,
            calls_that_stay_return_a_status,
            sdk_headers_are_replaced_or_listed,
            unported_programs_are_the_vendors,
        ]
    ]
)
