"""Programs build, link in each usual way, and give their results on host devices.

Usage: test_programs.py [CLANG], where a Clang that is named gets only the cases for all targets.
"""

import re
import shlex
import shutil
import sys

from harness import COMPILER, HOST, KERNEL, main
from support import Skip, expect, expect_same

CLANG = [f"--clang={name}" for name in sys.argv[1:]]
ONE_OF_EACH = ["-arch=sm_80", "--offload-arch=gfx90a", *CLANG]
LINKED = "1 1222\n"
RELOCATABLE = ["launcher.cu", "variables.cu", "functions.cu"]


def one_binary_has_every_target_and_needs_only_our_library(folder):
    folder.compile("whole.cu", "-o", "whole", "-L/nonexistent", "-lcudart", "-lcuda", *CLANG)
    folder.prints("2 4 26 p 0.75\n", "./whole")
    parts = folder.parts("whole")
    expect_same((name for name in parts if not name.startswith("sm_")),
                ["compute_70", "gfx90a", "gfx942", "gfx1100", "host"])
    expect(b".target sm_70" in parts["compute_70"], "the PTX is for another architecture")
    others = [name for name in folder.needed("whole")
              if not re.match(r"lib(c|m|stdc\+\+|gcc_s)\.|ld-", name)]
    expect_same(others, ["libgpuabi.so.1"])


def device_code_links_across_files_and_static_libraries(folder):
    folder.write("unused.cu", "__device__ int lost();\n__global__ void unused() { lost(); }\n")
    folder.compile("-dc", *ONE_OF_EACH, *RELOCATABLE)
    folder.compile("-dc", HOST, *CLANG, "unused.cu")
    folder.compile("-lib", "variables.o", "unused.o", "functions.o", "-o", "libparts.a")
    folder.compile("caller.c", "launcher.o", "-L.", "-lparts", *CLANG)
    folder.prints(LINKED, "./a.out")
    expect({"compute_80", "gfx90a", "host"} <= set(folder.parts("a.out")), "a target is missing")
    expect(".gpuabi.relocatable" not in folder.run("readelf", "-SW", "a.out").stdout,
           "the program keeps the objects' IR")


def other_compilers_link_after_a_device_link(folder):
    folder.compile("-rdc=true", "-Xcompiler", "-fPIC", "-c", HOST, *RELOCATABLE)
    folder.run("ar", "rcsT", "libparts.a", "variables.o", "functions.o")
    objects = ["launcher.o", "libparts.a"]
    ours = shlex.split(folder.compile("--libs"))
    forgotten = folder.attempt("g++", "-shared", *objects, *ours)
    expect(forgotten.returncode != 0 and "gpuabi_cc_must_link_or_dlink" in forgotten.stderr,
           f"a link with no device link gave:\n{forgotten.stderr}")

    folder.compile("-dlink", *objects, "-lcudadevrt", "-o", "linked.o")
    headers = shlex.split(folder.compile("--cflags"))
    folder.run("gcc", *headers, "caller.c", "linked.o", *objects, *ours)
    folder.prints(LINKED, "./a.out")

    folder.compile("-shared", *objects, "-o", "libkernels.so")
    folder.compile("caller.c", "-L.", "-lkernels", "-Xlinker", "-rpath,$ORIGIN")
    folder.prints(LINKED, "./a.out")

    folder.write("caller.f90", """
        interface
            integer function launch(value) bind(C)
                integer, value :: value
            end function
        end interface
        print '(i0)', launch(7)
        end""")
    folder.run("gfortran", "-c", "caller.f90")
    folder.compile("-ccbin", "gfortran", "caller.o", *objects)
    folder.prints("1222\n", "./a.out")


def one_source_gives_several_objects_of_a_device_link(folder):
    folder.write("k.cu", """
        static __device__ int value;
        static __global__ void get(int *out) { *out = value + FACTOR; }
        extern "C" void NAME(int *out) {
            const int hundred = 100;
        #ifndef __CUDA_ARCH__
            cudaMemcpyToSymbol(value, &hundred, sizeof hundred);
        #endif
            get<<<1, 1>>>(out);
        }""")
    folder.write("main.c", """
        #include <cuda_runtime.h>
        #include <stdio.h>
        void one(int *), two(int *);
        int main(void) {
            int *out;
            cudaMallocManaged((void **)&out, 2 * sizeof *out, cudaMemAttachGlobal);
            one(out), two(out + 1);
            cudaDeviceSynchronize();
            printf("%d %d\\n", out[0], out[1]);
        }""")
    # The second object has the name of a file that --keep could overwrite.
    for name, factor, made in ("one", 1, "one.o"), ("two", 2, "link.o"):
        folder.compile("-dc", HOST, "k.cu", "-Xcompiler", f"-DNAME={name},-DFACTOR={factor}")
        (folder / "k.o").rename(folder / made)
    folder.compile("main.c", "one.o", "link.o", "--keep")
    folder.prints("101 102\n", "./a.out")
    expect((folder / "a.out.keep/link.o").exists(), "--keep kept nothing")


def a_launch_takes_its_sizes_in_braces(folder):
    folder.write("launch.h", "#define LAUNCH(kernel) kernel<<<{2}, {1, 3}>>>()\n")
    folder.write("braces.cu", """
        #include "launch.h"
        __managed__ int threads;
        __global__ void count() { atomicAdd(&threads, 1); }
        int main() {
            const int width = 4;
            count<<<{1, 2}, {width, 2, 1}>>>(); count<<<1,
                {5}>>>();
            LAUNCH(count);
            cudaDeviceSynchronize();
            printf("<<<{%d}>>>\\n", threads);
        }""")
    folder.compile(HOST, "braces.cu")
    folder.prints("<<<{27}>>>\n", "./a.out")


def a_cpp_file_that_includes_hips_runtime_is_hip(folder):
    folder.compile(HOST, "hip_program.cpp")
    folder.prints("0 1\n", "./a.out")


def a_vendors_runtime_is_linked_for_the_objects_that_use_it(folder):
    folder.write("sdk/include/cuda_runtime_api.h", "#error the vendor's header came first\n")
    folder.write("runtime.c", "int cudaMalloc(void) { return 77; }\n")
    folder.write("theirs.c", "int cudaMalloc(void);\nint theirs(void) { return cudaMalloc(); }\n")
    folder.write("ours.cpp", """
        #include <cuda_runtime_api.h>
        #include <cstdio>
        extern "C" int theirs();
        int main() { void *memory; std::printf("%d %d\\n", cudaMalloc(&memory, 8), theirs()); }""")
    folder.run("gcc", "-shared", "-fPIC", "runtime.c", "-o", "sdk/libcudart.so")
    folder.run("gcc", "-c", "theirs.c")
    folder.compile("-Isdk/include", "ours.cpp", "theirs.o", "-Lsdk", "-lcudart",
                   "-Wl,-rpath,$ORIGIN/sdk")
    folder.prints("0 77\n", "./a.out")


def openmp_runs_in_parallel_in_a_cuda_file(folder):
    folder.write("threads.cu", """
        #include <omp.h>
        __global__ void kernel() {}
        int main() {
            int count = 0;
        #pragma omp parallel num_threads(3) reduction(+ : count)
            count += omp_get_num_threads();
            printf("%d\\n", count);
        }""")
    folder.compile(HOST, "-Xcompiler", "-fopenmp,-fPIC,-g", "-c", "threads.cu")
    expect(".debug_info" in folder.run("readelf", "-SW", "threads.o").stdout, "-g was dropped")
    folder.compile("-Xcompiler", "-fopenmp", "threads.o", "-lgomp")
    folder.prints("9\n", "./a.out")
    folder.compile("-shared", "threads.o", "-o", "libthreads.so")
    expect("libomp.so.5" in folder.needed("libthreads.so"), "the library lacks OpenMP's runtime")


def cubins_are_added_where_ptxas_is_installed(folder):
    ptxas = shutil.which("ptxas")
    if not ptxas:
        raise Skip("ptxas is not installed")
    result = folder.run(COMPILER, "--targets=nvidia", "-fatbin", folder.write("k.cu", KERNEL),
                        "-gencode", "arch=compute_35,code=sm_35", "-Xptxas=-v",
                        "-gencode=arch=compute_35,code=[sm_80,sm_90,compute_35]")
    # No ptxas that knows sm_90 knows sm_35 too, but for that of CUDA 11.8.
    expect_same(set(folder.parts("k.fatbin")) - {"sm_35"}, ["compute_50", "sm_80", "sm_90"])
    expect("registers" in result.stderr, "ptxas was not given its option")


FOR_ALL_TARGETS = [one_binary_has_every_target_and_needs_only_our_library,
                   device_code_links_across_files_and_static_libraries]
main(FOR_ALL_TARGETS[1:] if CLANG else [
    *FOR_ALL_TARGETS,
    other_compilers_link_after_a_device_link,
    one_source_gives_several_objects_of_a_device_link,
    a_launch_takes_its_sizes_in_braces,
    a_cpp_file_that_includes_hips_runtime_is_hip,
    a_vendors_runtime_is_linked_for_the_objects_that_use_it,
    openmp_runs_in_parallel_in_a_cuda_file,
    cubins_are_added_where_ptxas_is_installed,
])
