"""Porting is a rename: our declarations agree with the vendors' headers, and live beside them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from apigen.parser import parse
from support import HEADERS, HERE, INCLUDE, WARNINGS, Skip, expect, report, run

INTERFACE = parse(HEADERS)
OWN_CONSTANT = re.compile(
    r"GPUABI_|gpuArgumentKind|gpuBackend|gpuRoute|gpuError(ForkedProcess|CompilationFailed)"
)
# CUDA 12.0's runtime has no name for the first; CUDA 13 dropped the second.
UNNAMED_IN_CUDA = {"gpuDevAttrUnifiedFunctionPointers", "gpuDevAttrCooperativeMultiDeviceLaunch"}
# The runtime has no twin of these. The declarations suite holds them to the driver's values.
OF_THE_DRIVER = re.compile(
    r"GPU_|gpuJitOption|gpuMemAllocationGranularity|gpuFuncAttribute(?!MaxDynamic|Preferred)"
    r"|gpuPointerAttribute|gpuDevAttr(GenericCompression|VirtualMemoryManagement)"
)
OF_HIP = re.compile(r"gpuHostMalloc|gpuMemAdvise\w+CoarseGrain")
CHANGED_IN_CUDA_13 = {"gpuGraphAddDependencies", "gpuMemAdvise", "gpuMemPrefetchAsync"}
TWIN_STRUCTS = """gpuExtent gpuPos gpuPitchedPtr gpuMemcpy3DParms gpuPointerAttributes
    gpuMemcpy3DPeerParms gpuMemsetParams gpuKernelNodeParams gpuHostNodeParams gpuMemAllocNodeParams
    gpuGraphExecUpdateResultInfo gpuAccessPolicyWindow""".split()


class Vendor(NamedTuple):
    prefix: str
    header: str
    variable: str
    usual_root: str
    defines: tuple = ()

    def flags(self):
        roots = [os.environ.get(self.variable), self.usual_root, "/usr"]
        for folder in (Path(root, "include") for root in roots if root):
            if (folder / self.header).exists():
                # Naming /usr/include again would upset the standard library's #include_next.
                return ["-idirafter", folder, *self.defines, f"-I{INCLUDE}"]
        raise Skip(f"{self.header} is not installed; {self.variable} can say where it is")

    def twin(self, text):
        return re.sub(r"\bgpu(?=[A-Z])", self.prefix, text)

    def source(self, lines=()):
        return "\n".join([f"#include <{self.header}>", "#include <gpuabi.h>", *lines, ""])

    def preprocessed(self):
        return run(["cc", *self.flags(), "-E", "-dD", "-xc", "-"], input=self.source())

    def asserts(self, conditions, compiler="c++", language="c++"):
        expect(conditions, "nothing to compare")
        lines = ["#include <assert.h>", *(f'static_assert({c}, "{c}");' for c in conditions)]
        command = [compiler, *self.flags(), "-w", "-fsyntax-only", f"-x{language}", "-"]
        run(command, input=self.source(lines))


CUDA = Vendor("cuda", "cuda_runtime.h", "CUDA_PATH", "/usr/local/cuda")
HIP = Vendor("hip", "hip/hip_runtime_api.h", "ROCM_PATH", "/opt/rocm", ("-D__HIP_PLATFORM_AMD__",))


def lives_beside(vendor):
    for first, second in [(vendor.header, "gpuabi.h"), ("gpuabi.h", vendor.header)]:
        for compiler, source in [("cc", "client.c"), ("c++", "overloads.cpp")]:
            includes = ["-include", first, "-include", second]
            run([compiler, *vendor.flags(), *WARNINGS, *includes, "-fsyntax-only", HERE / source])


def same_type(one, other):
    return f"__builtin_types_compatible_p({one}, {other})"


def handles_are_the_vendors(vendor):
    handles = ["gpuStream_t", "gpuEvent_t"]
    vendor.asserts([same_type(name, vendor.twin(name)) for name in handles], "cc", "c")


def same_values(vendor, names):
    vendor.asserts([f"(long){name} == (long){vendor.twin(name)}" for name in names], "cc", "c")


def hints_are_hips():
    names = [each.name for each in INTERFACE.constants() if not each.is_alias]
    same_values(HIP, filter(OF_HIP.match, names))


def constants_are_cudas():
    names = [each.name for each in INTERFACE.constants() if not each.is_alias]
    names = [name for name in names if not OF_HIP.match(name)]
    names = [name for name in names if not (OWN_CONSTANT.match(name) or OF_THE_DRIVER.match(name))]
    # Later releases add device flags, and the mask grows with them.
    same_values(CUDA, sorted(set(names) - UNNAMED_IN_CUDA - {"gpuDeviceMask"}))


def error_codes_are_hips():
    codes = INTERFACE.error_codes()
    known = set(re.findall(r"\bhip\w+", HIP.preprocessed()))
    same_values(HIP, [each.name for each in codes if each.is_alias or HIP.twin(each.name) in known])


def structs_are_cudas():
    conditions = []
    for name in TWIN_STRUCTS:
        for field in INTERFACE.types[name].fields:
            for ours in [f"offsetof({name}, {field.name})", f"sizeof({name}::{field.name})"]:
                conditions.append(f"{ours} == {CUDA.twin(ours)}")
    CUDA.asserts(conditions)


def prototypes_are_cudas():
    # The profiler's calls have a header of their own, in a separate package.
    exempt = {"gpuProfilerStart", "gpuProfilerStop"}
    is_13 = int(re.search(r"#define CUDART_VERSION +(\d+)", CUDA.preprocessed())[1]) >= 13000
    exempt |= CHANGED_IN_CUDA_13 if is_13 else {"gpuMemAdvise_v2", "gpuMemPrefetchAsync_v2"}
    conditions = []
    for function in INTERFACE.functions.values():
        twin = CUDA.twin(function.name)
        if twin in function.twins and function.name not in exempt:
            parameters = ", ".join(each.declaration for each in function.parameters)
            ours = CUDA.twin(f"{function.result} (*)({parameters})")
            if function.name == "gpuMemPoolGetAccess":
                # CUDA lacks this const, which takes nothing from a caller.
                ours = ours.replace("const ", "")
            # CUDA 13 has given the plain names to what were the second versions.
            conditions.append(f"sizeof(static_cast<{ours}>(&{twin.removesuffix('_v2')})) > 0")
    CUDA.asserts(conditions)


report(
    [
        ("beside CUDA's header", lives_beside, CUDA),
        ("beside HIP's header", lives_beside, HIP),
        ("streams and events are CUDA's", handles_are_the_vendors, CUDA),
        ("streams and events are HIP's", handles_are_the_vendors, HIP),
        ("constants are CUDA's", constants_are_cudas),
        ("HIP's hints have its values", hints_are_hips),
        ("error codes and their spellings are HIP's", error_codes_are_hips),
        ("structs are CUDA's", structs_are_cudas),
        ("prototypes are CUDA's", prototypes_are_cudas),
    ]
)
