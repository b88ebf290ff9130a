"""gpuabi port on whole programs: includes, host types, guards, SDKs, Fortran and folders."""

import os
from pathlib import Path

from harness import SOURCE, main
from port_harness import AFTER, BEFORE, OURS, PortTest, listed

RUNTIME = "#include <cuda_runtime.h>\n"
STAND_IN = "#include <gpuabi/ported/cuda_runtime.h>\n"
FORTRAN = "      istat = cudaMemcpy(a, b, n)\n"

# It reports which vendor's header came before it, as the helpers of many programs do.
HELPER = """#pragma once
#if defined(__CUDA_RUNTIME_H__) && CUDART_VERSION >= 11020 && __CUDART_API_VERSION >= 11020
static const char *path(void) { int n; return cudaGetDeviceCount(&n) ? "failed" : "runtime"; }
#elif defined(__cuda_cuda_h__) && CUDA_VERSION >= 11020
static const char *path(void) { return cuInit(0) ? "failed" : "driver"; }
#elif defined(HIP_INCLUDE_HIP_HIP_RUNTIME_API_H) && HIP_VERSION_MAJOR >= 5
static const char *path(void) { return hipInit(0) ? "failed" : "hip"; }
#else
static const char *path(void) { return "cpu"; }
#endif
"""


class Projects(PortTest):
    def adds(self, *texts, suffix="cu"):
        """In each text, + marks where gpuabi.h must be added, and @ a prefix to rename."""
        pairs = [(t.replace("+", "").replace("@", "cuda"), t.replace("+", OURS).replace("@", "gpu"))
                 for t in texts]
        self.turns(*pairs, suffix=suffix)

    def test_the_include_is_added_before_the_code_and_after_the_preamble(self):
        self.adds(
            '+#include "grid.h"\nint a = @Free(0);\n',
            "/* Licence */\n\n+int a = @Free(0);\n",
            "+// Frees.\nint a = @Free(0);\n",
            "// Licence\n+#include <stdio.h>\n@Error_t a;",
            "#define _GNU_SOURCE\n+#include <stdio.h>\n@Error_t a;",
            "#ifndef A_H\n#define A_H 1 // why\n+#define FREE @Free\n#endif\n",
            "#pragma once\n+@Error_t a;",
        )
        once = "#pragma once\r\n"
        self.turns((f"{once}cudaPos a;", f"{once}#include <gpuabi.h>\r\ngpuPos a;"))

    def test_the_include_is_added_only_to_the_branches_that_need_it(self):
        self.adds(
            "int a;\n#ifdef GPU\n+@Pos b;\n#else\nint b;\n#endif\n#if B\n+@Pos c;\n#endif\n",
            "+#ifdef GPU\n@Pos b;\n#endif\n@Pos c;\n",
            "+void f() {\n#ifdef GPU\n@Free(0);\n#endif\n}\n",
            "+void f(int a\n#ifdef GPU\n, @Stream_t s\n#endif\n);\n",
            "#if A\nvoid f() {\n#else\nvoid g() {\n#endif\n}\n#if B\n+@Pos c;\n#endif\n",
            "+#if @StreamDefault == 0\nint a;\n#endif\n",
            suffix="h",
        )

    def test_nvcc_included_its_header_whatever_the_conditions(self):
        hip = "#ifdef __HIP__\n#include <hip/hip_runtime.h>\n"
        ours = "#ifdef __HIP__\n" + OURS
        self.turns(
            (f"{hip}#endif\ncudaPos a;", f"{OURS}{ours}#endif\ngpuPos a;"),
            (f"{hip}#else\n{RUNTIME}#endif\ncudaPos a;", f"{ours}#else\n{OURS}#endif\ngpuPos a;"),
        )

    def test_a_build_without_gpus_does_not_come_to_need_the_include(self):
        user = '#include "gpu.h"\nvoid f() {\n#ifdef GPU\n%sFree(0);\n#endif\n}\n'
        header = "#ifdef GPU\n%s#endif\n"
        files = {"a.c": (user % "cuda", user % "gpu"), "gpu.h": (header % RUNTIME, header % OURS)}
        self.ports(files, ".")
        # A header that is not ported cannot bring it.
        self.write("gpu.h", header % RUNTIME)
        self.ports({"a.c": (user % "cuda", OURS + user % "gpu")})

    def test_guards_and_versions_take_their_old_branches_however_the_files_are_named(self):
        headers = {"runtime": "cuda_runtime.h", "driver": "cuda.h", "hip": "hip/hip_runtime.h",
                   "cpu": "stdlib.h"}
        program = "#include <{}>\n#include <helper.h>\n#include <stdio.h>\n"
        program += "int main(void) {{ puts(path()); }}\n"
        for runs in [["."]], [[f"{path}.c" for path in headers], ["include/helper.h"]]:
            self.write("include/helper.h", HELPER)
            for path, header in headers.items():
                self.write(f"{path}.c", program.format(header))
            for operands in runs:
                self.assertEqual(listed(self.port("--in-place", *operands)), [])
            for path in headers:
                self.assertEqual(self.output_of("c", f"{path}.c"), f"{path}\n")

    def test_tests_whose_branch_may_change_are_listed(self):
        self.lists(
            "#if defined(CUDA_VERSION) && CUDA_VERSION >= 12000 && CUDART_VERSION < 9000\n"
            "#if CUDA_VERSION > 12000\n#if CUDART_VERSION < 13000\n#if HIP_VERSION_MAJOR == 6\n"
            "#ifdef __CUDA_PROFILER_API_H__\n",
            (2, "CUDA_VERSION is 12000"), (3, "CUDART_VERSION is 12000"), (4, "MAJOR is 6"),
            (5, "is the guard"),
        )

    def test_a_test_for_a_header_takes_the_branch_for_gpus(self):
        test = "#if __has_include(%s) && !__has_include( %s )\n#endif\n"
        self.turns(
            (test % ("<cuda_runtime.h>", "<hip/hip_runtime.h>"), test % (2 * ("<gpuabi.h>",))),
            (test % ('"nvToolsExt.h"', "NAME"), test % ('"gpuabi.h"', "NAME")),
            2 * (test % ("<cublas_v2.h>", '"cuda.h.in"'),),
        )

    def test_sizes_of_a_kernel_node_that_do_not_convert_are_listed(self):
        text = "cudaKernelNodeParams k;\nk.gridDim.x = 1;\nf(&k.gridDim);\nk.blockDim = b;\n"
        for name, count in ("a.c", 2), ("a.cpp", 1):
            self.write(name, text)
            self.assertEqual(self.port(name).stderr.count("is a gpuDim3"), count)

    def test_a_pop_stays_if_a_push_in_another_file_does(self):
        files = {"a.c": "#include <nvToolsExt.h>\nvoid f(void *a) { nvtxRangePushEx(a); }\n",
                 "b.c": "#include <nvToolsExt.h>\nvoid g(void) { nvtxRangePop(); }\n"}
        self.leaves(files)

    def test_fortran_that_looks_like_c_is_left(self):
        self.leaves({"s.f90": 'include "b.inc"\nend\n', "b.inc": "i = cudaMemcpy(a, b, n);\n",
                     "m.h": "#define CHECK(x) if (x /= cudaSuccess) call abort()\n"})

    def leaves(self, files):
        for name, text in files.items():
            self.write(name, text)
        self.assertEqual(self.port(".").stdout, "")

    def test_host_files_keep_their_types(self):
        self.write("include/bodies.h", RUNTIME + "__host__ __device__ float mass(float4 body);\n")
        self.write("main.cpp", """#include "bodies.h"
            #include <cstdio>
            float mass(float4 body) { return body.w; }
            unsigned blocks();
            int main() { std::printf("%g %u", mass(make_float4(0, 0, 0, 7)), blocks()); }""")
        self.write("implicit.cu", "unsigned blocks() { return cudaFree(0) ? 0 : dim3(5).y; }")
        self.write("unasked.cpp", "#include <cuda.h>\nvoid stop(uint32_t a) { exit(a); }")
        self.assertEqual(listed(self.port("--in-place", ".")), [])
        self.assertEqual(self.output_of("c++", "main.cpp", "implicit.cu", "unasked.cpp"), "7 1")

    def test_a_program_keeps_its_own_host_types(self):
        own = "#ifndef __CUDACC__\nstruct dim3 { char x; };\n#define __host__ static\n#endif\n"
        self.write("own.h", own)
        self.write("driver.cpp", f"#include <cuda.h>\n{own}int start() {{ return cuInit(0); }}")
        self.write("main.cu", """#include "own.h"
            #include <cstdio>
            int main() { std::printf("%zu", sizeof(dim3) + cudaFree(0)); }""")
        self.assertEqual(listed(self.port("--in-place", ".")), [])
        self.assertEqual(self.output_of("c++", "main.cu", "driver.cpp"), "1")

    def test_a_stand_in_is_added_only_where_it_may_be_needed(self):
        kernel = "__global__ void k(float4 a) {}\n"
        self.ports({
            "kernel.cu": (RUNTIME + kernel, OURS + kernel),
            "only_a_kernel.cu": (kernel, kernel),
            "alone.h": (RUNTIME, OURS + STAND_IN),
            "unknown.c": (RUNTIME + "#include <far.h>", OURS + STAND_IN + "#include <far.h>"),
            "last.h": (RUNTIME.strip(), (OURS + STAND_IN).strip()),
            "stays.c": (RUNTIME + "cudaArray_t a;", OURS + STAND_IN + "cudaArray_t a;"),
        })

    def test_a_file_that_comes_after_its_header_is_told_of_the_stand_in(self):
        self.write("gpu.h", OURS)
        self.write("a.cpp", '#include "gpu.h"\ndim3 grid;')
        remark = "a.cpp:2: dim3 is not in gpuabi.h: include <gpuabi/ported/cuda_runtime.h>"
        self.assertEqual(listed(self.port("a.cpp")), [remark])

    def test_a_call_that_stays_compiles_with_the_sdk(self):
        sdk = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"), "include")
        if not (sdk / "crt/host_defines.h").exists():
            self.skipTest("the CUDA toolkit is not installed; CUDA_PATH can say where it is")
        self.write("gpu.h", RUNTIME + "void check(cudaError_t status);\n")
        self.write("a.cpp", """#include "gpu.h"
            void fill(cudaArray_t a, void *h, cudaStream_t s) {
                check(cudaMemcpy2DToArrayAsync(a, 0, 0, h, 4, 4, 1, cudaMemcpyHostToDevice, s));
            }""")
        self.port("--in-place", ".")
        flags = ["-fsyntax-only", "-Wall", "-Werror", f"-I{SOURCE}/include", "-isystem", sdk]
        self.expect(0, [*os.environ["TEST_CXX"].split(), *flags, "a.cpp"], {}, cwd=self.folder)

    def test_sdk_headers_are_listed(self):
        headers = """<cublas_v2.h> "cublas_v2.h" <math_constants.h> <thrust/sort.h> "cub/cub.cuh"
            <cuda/std/complex> <nvml.h> <hipcub/hipcub.hpp> <rocblas/rocblas.h> <hip/hip_fp16.h>
            "vector_types.h" <nvtx3/nvtx3.hpp>""".split()
        self.lists("".join(f"#include {header}\n" for header in headers),
                   *((line, f"{header} still needs") for line, header in enumerate(headers, 1)))
        self.turns(("#include <driver_types.h>\n#include <vector_types.h>\n", OURS))

    def test_the_programs_own_headers_are_not(self):
        text = '#include <vector_types.h>\n#include "math_constants.h"\n#include "cublas_aid.h"\n'
        files = {"src/a.c": text, "include/vector_types.h": "", "include/math_constants.h": ""}
        self.assertEqual(self.keeps(files), [])

    def test_library_calls_are_listed_once_in_a_file(self):
        self.lists(
            "cublasSgemm(h);\ncublasSgemm(h); thrust::sort(a, b);\nrocblas_dgemm(h); cuCadd(a);\n"
            "void cufftCheck(int);\ncufftCheck(1); a.cublasCall(); cublasHandle_t cublasH; nccl();",
            (1, "cublasSgemm belongs to cuBLAS"), (2, "thrust::sort belongs to Thrust"),
            (3, "rocBLAS"), (3, "cuCadd"),
        )

    def test_ranges_are_renamed_and_need_no_sdk(self):
        program = """#include <stdio.h>
            int main(void) {{
                {0}("outer");
                const int depth = {1}("inner");
                printf("%d %d\\n", depth, {2}());
            }}\n""".format
        after = OURS + program("gpuRangePush", "gpuRangePush", "gpuRangePop")
        for api, header in ("nvtx", "nvtx3/nvToolsExt.h"), ("roctx", "roctracer/roctx.h"):
            before = program(f"{api}RangePushA", f"{api}RangePush", f"{api}RangePop")
            self.ports({"a.c": (f"#include <{header}>\n{before}", after)})
            self.lists(f"#include <{header}>\n{before}")
        self.assertEqual(self.output_of("c", "a.c"), "1 1\n")

    def test_a_range_header_stays_if_any_of_its_users_needs_it(self):
        header = "#include <nvtx3/nvToolsExt.h>\n"
        calls = '#include "ranges.h"\nvoid f() { nvtxRangePushEx(&a); nvtxRangePop(); }\n'
        found = self.keeps({"a.c": calls, "ranges.h": header})
        self.assertEqual([line.split()[1] for line in found],
                         ["nvtxRangePushEx", "nvtxRangePop", "<nvtx3/nvToolsExt.h>"])
        self.turns((header, OURS), ("#include <roctracer/roctx.h>\n", OURS))

    def test_fortran_is_refused_by_its_suffix_or_its_text(self):
        for suffix in ["for", "F77", "fypp", "FTN", "F90.in", "hipf"]:
            self.write(f"a.{suffix}", "cudaMemcpy")
        self.write("bare.inc", FORTRAN)
        self.write("remark.inc", "istat=cudaMemcpy(a, b, n) ! all of it\n")
        self.write("tested.inc", "if (cudaMemcpy(a, b, n) /= 0) stop\n")
        self.write("continued.inc", "      istat = cudaMemcpy(a, b,\n     &    n)\n")
        self.write("fixed.h", "C     it's a copy\n      CALL cudaMemcpy(a, b, n); n = 0\n")
        self.write("free", "! Copies.\nreal, device :: a(n)\nif (cudaMemcpy(a, b, n) > 0) then\n")
        self.write("wrong.cu", f"subroutine s\nuse cudafor\n{FORTRAN}end\n".replace("\n", "\r\n"))
        (self.folder / "link.c").symlink_to("a.for")
        for name in os.listdir(self.folder):
            with self.subTest(name):
                self.refuses(name, "is Fortran")

    def test_c_is_not_taken_for_fortran(self):
        self.marked(
            "e = @Free(p)\n    + 1;\n",
            "if (a)\n    if (b)\n        @Free(p);\n",
            "/*\ncall this\nuse that\n*/\nX(@Free)\n",
            "A = F(@Success),\nB = F(@ErrorNotReady),\n",
            "real f(real a,\n  real b,\n  real c,\n  @Pos d);",
            "void f() {\n#if 0\nuse this\n#endif\n@Free(0);\n}",
        )

    def test_fortran_in_a_folder_is_listed_with_the_macros_that_it_includes(self):
        files = {
            "a.F90": f'#include "copy.h"\ninclude \'free.inc\'\n{FORTRAN}',
            "copy.h": "#define COPY(a, b, n) cudaMemcpy(a, b, n)\n",
            "free.inc": "&, cudaMemcpy(a, b, n) &\n",
            "plain.f90": "print *, 'a ship'\nend\n",
        }
        self.assertEqual([line.split(": is Fortran")[0] for line in self.keeps(files)],
                         ["./a.F90", "./copy.h", "./free.inc"])

    def test_a_folder(self):
        changed = ["src/a.c", "src/d e/b é.cu", "src/c.hip", "src/D.CU", "src/e.cpp.in"]
        kept = ["src/notes.txt", "src/.git/a.c", "src/.#a.c", "outside/a.c"]
        files = {**dict.fromkeys(changed, (BEFORE, AFTER)), **dict.fromkeys(kept, (BEFORE, BEFORE))}
        files["src/f.c"] = (OURS + '#include "calls.def"\n',) * 2
        files["src/calls.def"] = ("cuInit(0);\n", OURS + "gpuInit(0);\n")
        self.write("src/data.bin", b"\0")
        links = {"again.c": "a.c", "loop": ".", "out": "../outside", "out.c": "../outside/a.c",
                 "gone.c": "missing.c"}
        for name, target in links.items():
            (self.folder / "src" / name).symlink_to(target)
        self.ports(files, "src/")
        self.assertEqual([line.split(": leads out")[0] for line in listed(self.port("src"))],
                         ["src/gone.c", "src/out", "src/out.c"])
        self.assertIn(b"+gpuInit", self.diff("src/out"))

    def test_the_summary(self):
        self.write("a.cu", RUNTIME + "#include <cub/cub.cuh>\ncudaArray_t a;\ncudaArray_t b;\n")
        self.write("b.c", "int b;\n")
        self.write("c.c", b"\0")
        self.write("d.cuf", FORTRAN)
        left = ["Left to do:", "  Names with no equivalent: 2", "  Headers of a vendor's SDK: 1",
                "  Fortran files: 1", "  Files refused: 1"]
        for options, verb in ([], "in the diff"), (["--in-place"], "changed"):
            lines = self.port(*options, ".", status=1).stderr.splitlines()
            self.assertEqual(lines[-6:], [f"Files {verb}: 1 of 2", *left])
        lines = self.port("b.c").stderr.splitlines()
        self.assertEqual(lines, ["Files in the diff: 0 of 1", "Left to do: nothing"])


if __name__ == "__main__":
    main()
