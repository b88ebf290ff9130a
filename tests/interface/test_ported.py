"""The headers of gpuabi/ported give a file what the vendors' did, with an SDK or without."""

import os
import re
import tempfile
from pathlib import Path

from apigen.vendor_names import expand
from apigen.vendor_sdk import HOST_TYPES, MACROS, STAND_INS, VERSIONS
from support import INCLUDE, WARNINGS, Skip, expect, report, run

CUDA = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
FLAGS = [*WARNINGS, f"-I{INCLUDE}"]
TYPES = [name for name in expand(HOST_TYPES) if not name.startswith(("make_", "__"))]
GUARDS = {*expand(MACROS), *VERSIONS, "__host__", "__forceinline__"}
# HIP has these only for kernels, and not always as macros.
GUARDS -= set(expand("HIP_DYNAMIC_SHARED hip{ThreadIdx,BlockIdx,BlockDim,GridDim}_{x,y,z}"))
USES = """
__host__ __device__ __forceinline__ static float mass(float4 body) { return body.w; }
float weigh(dim3 grid) { return mass(make_float4(0, 0, 0, (float)grid.z)); }
"""
OWN_NAMES = "typedef struct { double x; } dim3, float4;\n#define __host__ static\n"


def with_cuda():
    if not (CUDA / "include/crt/host_defines.h").exists():
        raise Skip("the CUDA toolkit is not installed; CUDA_PATH can say where it is")
    return ["-isystem", CUDA / "include"]


def with_hip():
    if not Path("/usr/include/hip/hip_runtime.h").exists():
        raise Skip("HIP's headers are not installed; Debian has them in libamdhip64-dev")
    return ["-D__HIP_PLATFORM_AMD__"]


def including(*headers):
    return "".join(f"#include <{header}>\n" for header in headers)


def compiles(source, *command):
    run([*command, *FLAGS, "-fsyntax-only", "-"], input=source)


def need_no_sdk():
    every = [f"gpuabi/ported/{name}.h" for name in ["hip_runtime", "cuda", "cuda_runtime"]]
    strict = ["-pedantic", "-Wshadow", "-Wundef"]
    compiles(including("gpuabi.h", *every) + USES, "gcc", "-std=c99", *strict, "-xc")
    source = f'extern "C" {{\n{including(*reversed(every))}}}\n{USES}'
    source += 'struct __align__(32) Padded {};\nstatic_assert(alignof(Padded) == 32, "");\n'
    source += 'static_assert(dim3(2).z == 1 && uint3(dim3(uint3{4, 5, 6})).y == 5, "");\n'
    compiles(source, "clang++", "-std=c++11", *strict, "-xc++")


def match_the_ports_tables():
    source = including(*(f"gpuabi/ported/{name}" for name in STAND_INS))
    source += "".join(f'static_assert({name} == {n}, "");\n' for name, n in VERSIONS.items())
    makers = [name for name in expand(HOST_TYPES) if name.startswith("make_")]
    source += "".join(f'static_assert(sizeof(&{name}), "");\n' for name in makers)
    compiles(source, "c++", "-xc++")


def leave_other_names_to_the_program():
    compiles(including("gpuabi.h", "gpuabi/ported/cuda.h") + OWN_NAMES, "cc", "-xc")
    own_maker = "#define __device__ volatile\n{}int make_float4(void);\n"
    compiles(own_maker.format(including("gpuabi/ported/cuda_runtime_api.h")), "cc", "-xc")


def described(header, names, *flags):
    """Each type's size and alignment, and the mangled names of it and of a component's type."""
    lines = [
        f'printf("%s %s %zu %zu\\n", typeid({name}).name(), typeid({name}().x).name(), '
        f"sizeof({name}), alignof({name}));"
        for name in names
    ]
    source = including(header, "stdio.h", "typeinfo") + "int main() {" + "\n".join(lines) + "}"
    with tempfile.TemporaryDirectory() as folder:
        run(["c++", "-w", f"-I{INCLUDE}", *flags, "-xc++", "-", "-o", f"{folder}/a"], input=source)
        return run([f"{folder}/a"])


def types_are_cudas():
    flags = with_cuda()
    has_aligned = "double4_32a" in (CUDA / "include/vector_types.h").read_text()
    names = [name for name in TYPES if has_aligned or not name.endswith("a")]
    theirs = described("vector_types.h", names, *flags)
    ours = described("gpuabi/language/vector_types.h", names)
    expect(ours == theirs, set(ours.splitlines()) ^ set(theirs.splitlines()))


def guards_of(header, *flags):
    macros = run(["c++", *FLAGS, *flags, "-E", "-dM", "-xc++", "-"], input=including(header))
    return {line.split()[1] for line in macros.splitlines()} & GUARDS


def guards_are_the_vendors(sdk, *headers):
    for header in headers:
        differing = guards_of(header, *sdk()) ^ guards_of(f"gpuabi/ported/{Path(header).name}")
        expect(not differing, f"{header} differs in {differing}")


def live_beside(sdk, *later_headers):
    ported = ["gpuabi.h", "gpuabi/ported/cuda_runtime.h", "gpuabi/ported/hip_runtime_api.h"]
    compiles(including(*ported, *later_headers) + USES, "c++", *sdk(), "-xc++")


def device_code_compiles():
    """HIP's spellings, and the calls that CUDA's device runtime also has."""
    with_cuda()
    source = including("gpuabi.h", "gpuabi/ported/hip_runtime.h") + """
        __host__ __device__ int device() { int d = 0; return gpuGetDevice(&d) ? -1 : d; }
        __global__ void kernel(int *out) {
        #if defined(__HIP_DEVICE_COMPILE__) && defined(__HIP_PLATFORM_NVIDIA__)
            HIP_DYNAMIC_SHARED(int, tile)
            out[hipThreadIdx_y] = device() + tile[0];
        #endif
        }"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.cu").write_text(source)
        flags = ["-ptx", "-rdc=true", "-Werror", "all-warnings", f"-I{INCLUDE}"]
        run([CUDA / "bin/nvcc", *flags, "a.cu"], cwd=folder)
        code = Path(folder, "a.ptx").read_text()
    expect(re.search(r"cuda\w*GetDevice", code) and "%tid.y" in code, code)


report(
    [
        ("with no SDK, in C and C++", need_no_sdk),
        ("they have what gpuabi port takes them to have", match_the_ports_tables),
        ("a program keeps the names that were its own", leave_other_names_to_the_program),
        ("the types are CUDA's", types_are_cudas),
        ("the guards are CUDA's", guards_are_the_vendors, with_cuda, "cuda.h", "cuda_runtime.h",
         "cuda_runtime_api.h", "driver_types.h", "vector_types.h"),
        ("the guards are HIP's", guards_are_the_vendors, with_hip, "hip/hip_runtime.h",
         "hip/hip_runtime_api.h"),
        ("before CUDA's other headers", live_beside, with_cuda, "cuComplex.h", "cuda_runtime.h"),
        ("before HIP's other headers", live_beside, with_hip, "hip/hip_runtime.h"),
        ("in device code, under nvcc", device_code_compiles),
    ]
)
