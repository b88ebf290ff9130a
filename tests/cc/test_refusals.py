"""What cannot be made right is an error of a line or two, with its place and the way out."""

from harness import HOST, KERNEL, main
from support import expect

AMD = ["--targets=amd", "--offload-arch=gfx90a"]


def refuse(folder, source, pattern, *flags):
    folder.refuse(f"k.cu{pattern}", "-c", folder.write("k.cu", source), *(flags or [HOST]))


def headers_of_the_sdks(folder):
    refuse(folder, "\n#include <thrust/sort.h>\n", ":2: error: thrust/sort.h: .*Thrust.*nvcc")
    # This one is found, as it is where a toolkit is on the path.
    folder.write("include/cub/cub.cuh", '#include "deep.cuh"\n')
    folder.write("include/cub/deep.cuh", "unknown a;\nunknown b;\n")
    refuse(folder, "#include <cub/cub.cuh>\n", ":1: error: cub/cub.cuh: .*CUB.*nvcc",
           HOST, "-I", folder / "include")
    for header, cause in ("mma.h", "matrix cores"), ("cublas_v2.h", "SDK"):
        folder.refuse(f"p.c:1: error: {header}: .*{cause}.*nvcc",
                      "-c", folder.write("p.c", f"#include <{header}>\n"))


def textures(folder):
    refuse(folder, "\n__global__ void k(cudaTextureObject_t t) { tex1Dfetch<float>(t, 0); }\n",
           ":2: error: .*no textures.*pointer")


def launches_from_kernels(folder):
    refuse(folder, KERNEL + "__global__ void outer() { kernel<<<1, 1>>>(nullptr); }\n",
           ":2: error: .*launch a kernel from a kernel.*host")


def inline_assembly_of_another_target(folder):
    source = '__global__ void k(int *p) {\nasm("mov.u32 %%0, %%%%laneid;" : "=%s"(*p)); }\n'
    way_out = ".*GPUABI_TARGET_NVIDIA.*--targets=nvidia"
    refuse(folder, source % "r", ":2: error: .*host devices" + way_out)
    refuse(folder, source % "r", ":2: error: .*AMD's GPUs" + way_out, *AMD)
    refuse(folder, source % "l", ":2: error: .*AMD's GPUs" + way_out, *AMD)
    refuse(folder, (source % "r").replace("%%", "%"), ":2: error: .*%%name.*GPUABI_TARGET_NVIDIA")
    refuse(folder, '__global__ void k() {\nasm("s_nop 0"); }\n', ":2: error: .*--targets=amd",
           "--targets=nvidia")


def variadic_functions_on_host_devices(folder):
    refuse(folder, "__device__ void f(int n, ...) { __builtin_va_list list;\n"
           "__builtin_va_start(list, n); }\n__global__ void k() { f(1, 2); }\n",
           ":2(:[0-9]+)?: error: va_start .*template")


def long_doubles(folder):
    refuse(folder, "struct S { long double x[2]; };\n__global__ void k(int, S) {}\n",
           r":2: error: the kernel k\(int, S\) takes a long double.*Use double")


def undefined_device_symbols(folder):
    refuse(folder, "__device__ int lost(float);\n__global__ void k() {\nlost(1); }\n",
           r":3: error: device code uses lost\(float\).*-rdc=true")
    folder.compile("-dc", HOST, "launcher.cu", "variables.cu")
    folder.refuse(r"launcher.cu:10: error: device code uses scaled\(int\).*link it too",
                  "-dlink", "launcher.o", "variables.o")

    folder.compile("-dc", HOST, "-x", "hip", "functions.cu")
    folder.refuse("functions.cu: error: this HIP file .* launcher.cu, which is CUDA.*same -x",
                  "-dlink", "launcher.o", "variables.o", "functions.o")


def passes_that_disagree(folder):
    apply = "template <class F> __global__ void apply(F f) { f(); }\nvoid f() {\n"
    launch = "apply<<<1, 1>>>([] __device__ { printf(\"%s\"); });\n"
    refuse(folder, apply + "#ifndef __CUDA_ARCH__\n[] {}();\n#endif\n" + launch % "a" + "}\n",
           ":6: error: the host pass has the kernel .*apply.*__CUDA_ARCH__")
    refuse(folder, apply + "#ifdef __CUDA_ARCH__\n" + launch % "a" + launch % "b" + "#else\n"
           + launch % "b" + launch % "a" + "#endif\n}\n",
           ":[45]: error: a kernel runs this lambda.*__CUDA_ARCH__")
    refuse(folder, "struct S { int a;\n#ifdef __CUDA_ARCH__\nint b;\n#endif\n};\n"
           "__global__ void k(char, S) {}\n", ":6: error: parameter 2 .* 4 bytes .* and 8 ")


def host_code_that_depends_on_hips_warp_size(folder):
    source = """#include <hip/hip_runtime.h>
        constexpr int lanes = warpSize;
        __device__ int next(int value, int width = warpSize) { return __shfl(value, 1, width); }
        __global__ void k(int *p) { __shared__ int s[lanes]; *p = next(min(warpSize, *s)); }
        const char *launch() { asm volatile("");
            k<<<1, %s>>>(nullptr); return __TIME__; }"""
    refuse(folder, source % "lanes", ":6: error: host code depends on warpSize.*Properties",
           "-x", "hip", *AMD)
    folder.compile("-c", "-g", "-x", "hip", *AMD, folder.write("k.cu", source % "64"))


def managed_addresses_in_a_list(folder):
    refuse(folder, "__managed__ int a, b;\nint f(int i) { int *all[] = {&a, &b}; return *all[i]; }",
           ": error: Clang crashed.*__managed__.*Assign")


def each_diagnostic_comes_once(folder):
    errors = folder.fail("-c", "--targets=nvidia,host", folder.write("k.cu", f"""
        #warning everywhere
        {KERNEL}
        #ifdef __CUDA_ARCH__
        #error on devices
        #endif"""))
    expect(errors.count("warning: everywhere") == 1 and errors.count("error: on devices") == 1
           and "generated" not in errors, errors)


main([
    headers_of_the_sdks,
    textures,
    launches_from_kernels,
    inline_assembly_of_another_target,
    variadic_functions_on_host_devices,
    long_doubles,
    undefined_device_symbols,
    passes_that_disagree,
    host_code_that_depends_on_hips_warp_size,
    managed_addresses_in_a_list,
    each_diagnostic_comes_once,
])
