"""gpuabi port: what it renames, what it lists, and how it treats files."""

import os
import random
import resource
import stat

from harness import GPUABI, HOST, SOURCE, main
from port_harness import AFTER, BEFORE, OURS, PortTest, as_bytes

OWN_HEADER = '#include "own.h" '


class Port(PortTest):
    def test_ported_programs_run_on_host_devices(self):
        programs = {
            "runtime.cu": ("c++", "cudaMemcpy3D gave 1 8\n"),
            "runtime.hip": ("c++", "42 1 1\n"),
            "driver.c.in": ("c", "7 1\n"),
        }
        for name, (language, output) in programs.items():
            with self.subTest(name):
                self.write(name, (SOURCE / "tests/cli/unported" / name).read_bytes())
                self.assertNotIn("no equivalent", self.port("--in-place", name).stderr)
                self.assertEqual(self.output_of(language, name), output)

    def test_names_of_each_kind(self):
        words = """
            cudaMalloc gpuMalloc  cudaDeviceProp gpuDeviceProp  make_cudaPos make_gpuPos
            cudaDevAttrWarpSize gpuDevAttrWarpSize  CUDA_IPC_HANDLE_SIZE GPU_IPC_HANDLE_SIZE
            cudaMemcpyToSymbol gpuMemcpyToSymbol  cudaThreadSynchronize gpuDeviceSynchronize
            hipHostMalloc gpuHostMalloc  hipLaunchKernelGGL gpuLaunchKernelGGL
            HIP_SYMBOL GPU_SYMBOL  hipErrorOutOfMemory gpuErrorOutOfMemory
            cuLaunchKernel gpuModuleLaunchKernel  cuMemcpyPeer gpuCtxMemcpyPeer
            cuStreamCreate gpuStreamCreateWithFlags  CUDA_ERROR_NOT_READY gpuErrorNotReady
            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT gpuDevAttrMultiProcessorCount
            cuMemcpy gpuMemcpyUnified  cuGetErrorName gpuDrvGetErrorName  CUmemoryPool gpuMemPool_t
            cuPointerGetAttributes gpuDrvPointerGetAttributes  cudaGraphNode_t gpuGraphNode_t
            hipPointerGetAttributes gpuPointerGetAttributesEx  CU_MEMORYTYPE_HOST gpuMemoryTypeHost
            HIP_POINTER_ATTRIBUTE_IS_MANAGED gpuPointerAttributeIsManaged
            CU_MEMPOOL_ATTR_RELEASE_THRESHOLD gpuMemPoolAttrReleaseThreshold
            hipGraphExecUpdate gpuGraphExecUpdateWithResult""".split()
        self.renames((" ".join(words[::2]), " ".join(words[1::2])))

    def test_the_programs_own_names_are_neither_renamed_nor_listed(self):
        own = """cudaHelper hip_flag cube cudaStatus cudaStream cudaEvent cudaDevice cudaGraph
            cudaMallocHelper cudaMemcpyWrapper cudaErrorCheck cudaCheckError cudaStreamPool
            cudaKernel cudaLaunch cudaInit cudaBindLocalRank cudaCtxCreate hipCopyPlanAdd cuArray
            cuContext cuDevice cuModule cuLibrary cuda hip cu CUDA_CHECK HIP_CHECK CU_CHECK CUBE
            CUstreamPool CUmemory cudaMalloc2 mycudaMalloc _cudaFree cudaFree_ cudaFree$ écudaFree
            cudaFreeé cublasCreate cuDoubleComplex hipThreadIdx_x make_unique gpuErrchk"""
        self.lists(own)
        self.assertEqual(self.diff("a.cu"), b"")

    def test_literals(self):
        self.marked(
            r'"cudaFree" @Free "a\"cudaFree" @Free "\\" @Free L"cudaFree" u8"cudaFree" @Free',
            r"""'"' @Free '\'' @Free '\\' @Free L'"' @Free u8'"' @Free""",
            """1'000 @Free 0xf'f'f @Free 1.0'0e+1'0 @Free 1'000'"' @Free""",
            'R"(" cudaFree\n// )" @Free u8R"x(cudaFree )" cudaFree )x" @Free LR"(\\)" @Free',
            'R"(a)\\\n" cudaFree )" @Free FOOBAR"(" @Free R "(" @Free R"no delimiter" @Free',
            '"cudaFree \\\ncudaFree" @Free "/*" @Free "//" @Free',
            '@Free R"(never closed\ncudaFree',
        )

    def test_comments_and_splices(self):
        self.marked(
            "/* cudaFree */ @Free /*/ cudaFree **/ @Free // cudaFree /*\n@Free /* it's \" */ @Free",
            "// a \\\ncudaFree \\\r\ncudaFree \\ \t\ncudaFree\n@Free",
            "/\\\n* cudaFree *\\\n/ @Free /\\\n/ cudaFree\n@Free\\\n(0) \\",
            "@Free /* never closed\ncudaFree",
        )
        self.renames(("cuda\\\nFr\\\r\nee(0);\n", "gpuFree\\\n\\\r\n(0);\n"))

    def test_apostrophes_in_prose(self):
        self.marked(
            "#error don't call cudaFree, it's gone\n@Free\n # warning cudaFree\n@Free",
            "#error don't /* start\n@Free\n#if 0\nit's off\n@Free\n#endif\n@Free '\n@Free",
            "#include <a/cudaFree.h>\n#if __has_include(<it's/cudaFree>) && @StreamDefault\n",
        )

    def test_line_ends_and_encodings(self):
        self.marked(
            "a\r\n@Free\r\nb\r\n", "a\r\n@Free\nb\r\n@Free", "// a\r@Free\r", "@Free\nlast",
            "// caf\udce9\n@Free '\udcff' \udc80 @Free\n\f\x1a",
        )
        self.turns(("\ufeff#include <cuda.h>\r\n", "\ufeff#include <gpuabi.h>\r\n"), ("", ""))
        self.turns(("\ufeffcudaFree\n", f"\ufeff{OURS}gpuFree\n"))
        self.lists("\r\n\r\n\rcudaArray_t", (4, "no equivalent"))

    def test_includes(self):
        ours, cuda, hip = [f"#include <{n}.h>\n" for n in ["gpuabi", "cuda", "hip/hip_runtime"]]
        branches = "#ifdef A\n{}#elif B\n{}#else\n{}#endif\n{}".format
        self.write("own/cuda.h", b"")
        own = '#include "cuda.h"\n'
        self.ports({"own/a.c": (f"{own}cuInit", f"{ours}{own}gpuInit")})
        self.turns(
            ('  #  include "cuda_runtime.h" // why\n', '  #  include "gpuabi.h" // why\n'),
            (f"{cuda}  {hip}a\n{cuda}", f"{ours}a\n"),
            (f"{cuda}\t#include <cuda_runtime.h>  /* why */\n", f"{ours}\t/* why */\n"),
            (f"{cuda}{hip}".replace("\n", "\r\n"), ours.replace("\n", "\r\n")),
            (f"{cuda}#include \\\n<cuda.h>\n{hip}".rstrip(), ours),
            (branches(cuda + cuda, hip, cuda, hip), branches(ours, ours, ours, ours)),
            (cuda + branches(cuda, hip, cuda, hip), ours + branches("", "", "", "")),
            (ours + cuda, ours), (cuda + ours, ours), (ours + ours, ours + ours),
            (f"{ours}{cuda}cuArrayCreate cuInit", f"{ours}{cuda}cuArrayCreate gpuInit"),
            (f"#endif\n/*\n{cuda}*/\n#include <\n#include \"\n",) * 2,
        )
        self.lists("#include <cuda.h>\n#include <cublas_v2.h>", (2, "<cublas_v2.h> still needs"))

    def test_fields_follow_their_variables(self):
        text = """struct Own { int memoryType; } own; TYPE a, b, *p, all[2];
            a.@ b.@ p->@ all[i[0]].@ own.memoryType f(x, a.@) return a; sizeof a; a.@
            TYPE c = { .device = 0, .@ = 1 }; Own d = { .memoryType = 1 };
            TYPE e = { 0, own, 0 }; own.memoryType
            void g(Own *a) { a->memoryType; }"""
        self.renames(
            (text.replace("TYPE", "hipPointerAttribute_t").replace("@", "memoryType"),
             text.replace("TYPE", "gpuPointerAttributesEx").replace("@", "type")),
            ("hipMemAllocationProp p; p.requestedHandleType",
             "gpuMemAllocationProp p; p.requestedHandleTypes"),
        )
        self.lists(
            OWN_HEADER + "\nf(const hipDeviceProp_t &p) { p.major; own.arch;\np.gcnArch; }\n"
            "std::vector<cudaDeviceProp> all; all[0].maxTexture2D; all[0].maxSurface2D\n"
            "hipPointerAttribute_t a; a.isManaged",
            (3, "field gcnArch of hipDeviceProp_t"), (4, "field maxSurface2D of cudaDeviceProp"),
        )

    def test_what_has_no_equivalent_stays_and_is_listed_on_each_line(self):
        self.lists(
            "cudaMallocArray(); cudaMallocArray();\n\ncudaMallocArray();\ncuMemPoolExportPointer\n"
            "cuMemAlloc_v2\ncudaGLSetGLDevice\nhipGraphAddNode\ncuMemcpy2D",
            (1, "cudaMallocArray has no equivalent in gpuabi"),
            (3, "cudaMallocArray has no equivalent in gpuabi"),
            (4, "gpuIpcGetMemHandle"), (5, "plain name"), (6, "graphics"),
            (7, "hipGraphAddNode has no equivalent in gpuabi: gpuGraphCreate"),
            (8, "see gpuMemcpy2D"),
        )
        self.assertEqual(self.diff("a.cu"), b"")

    def test_differences(self):
        self.lists(
            OWN_HEADER + "\ncudaIpcMemHandle_t CUdeviceptr\nCUdeviceptr\n"
            "cuCtxCreate(&c, f(1, 2), d); cudaGraphInstantiate(&e, g, 0);\n"
            "cudaGraphAddDependencies(g, a, b, &edges, 1);\ncudaGraphInstantiate(&e, g, 0, 0, 0);\n"
            "cudaMemPrefetchAsync(p, n, {a, b}, 0, s);\nhipFuncSetAttribute(k, a, 1);\n"
            "operator<<<int>(a << b);\nk<<<1, 1>>>();\nk<<<1, 1>>>(); cudaMemcpyToSymbol",
            (2, "256 bytes"), (2, "arithmetic"), (5, "edges"), (6, "five arguments"),
            (8, "__global__"), (10, "<<<>>> needs"), (11, "needs nvcc or hipcc"),
        )

    def test_the_arguments_choose_among_the_forms_of_cudas_releases(self):
        forms = """@MemLocation at, *to, all[2];
            @MemAdvise$(p, n, a, at); @MemAdvise$(p, n, a, *to); @MemAdvise$(p, n, a, all[1]);
            @MemAdvise$(p, n, a, {t, 0}); @MemAdvise$(p, n, a, (@MemLocation){t, 0});
            @MemAdvise(p, n, a, at.id); @MemAdvise(p, n, a, all[1].id); @MemAdvise(p, n, a, (0));
            @MemPrefetchAsync$(p, n, f(), 0, s); @MemPrefetchAsync(p, n, at.id, s);"""
        before = forms.replace("@", "cuda").replace("$", "")
        self.renames(
            (before, forms.replace("@", "gpu").replace("$", "_v2")),
            ("CUctxCreateParams p; cuCtxCreate(&c, &p, 0, d);",
             "gpuCtxCreateParams p; gpuCtxCreate_v4(&c, &p, 0, d);"),
            ("cudaGraphExecUpdate(e, g, &n, &r); cudaGraphExecUpdate(e, g, &i);",
             "gpuGraphExecUpdateWithResult(e, g, &n, &r); gpuGraphExecUpdate(e, g, &i);"),
        )
        self.lists(before)

    def test_a_null_argument_that_only_the_vendor_takes_is_dropped(self):
        occupancy = "OccupancyMaxPotentialBlockSize(&g, f(0, 0), k, "
        self.renames(
            ("cuCtxCreate(&c, NULL, 0, d);", "gpuCtxCreate(&c, 0, d);"),
            ("cuCtxCreate(&c, 0, d);", "gpuCtxCreate(&c, 0, d);"),
            ("cudaGraphAddDependencies(g, a, b, NULL, 1);", "gpuGraphAddDependencies(g, a, b, 1);"),
            (f"cu{occupancy}nullptr, 0, 0);", f"gpuModule{occupancy}0, 0);"),
        )
        self.lists("cuCtxCreate(&c, nullptr, 0, d);")
        self.lists(f"cu{occupancy}sharedBytesOf, 0, 0);", (1, "drop the fourth"))

    def test_a_call_that_stays_keeps_its_constants_and_gives_our_status(self):
        copy = "cudaMemcpy2DToArray(a, 0, 0, h, {}(4), 4, 1, cudaMemcpyHostToDevice)".format
        array = "cudaMalloc3DArray(&a, &d, make_cudaExtent(1, 2, 3))"
        unchanged = f"""{array}; if (a) {array}; else {array}; case 1: {array}; (void){array};
            d = cudaCreateChannelDesc(8, 0, 0, 0, k); a = cudaArray_t(0);"""
        self.renames(
            (f"return {copy('cudaFree')} == cudaSuccess;",
             f"return (gpuError_t){copy('gpuFree')} == gpuSuccess;"),
            (f"check(a ? {array} : {array});",
             f"check(a ? (gpuError_t){array} : (gpuError_t){array});"),
            ("e = cub::DeviceScan::Sum(p); n = cub::Max(p);",
             "e = (gpuError_t)cub::DeviceScan::Sum(p); n = cub::Max(p);"),
            ("cudaResourceDesc d; d.res.size = sizeof(cudaPos); n = sizeof(cudaPos);",
             "cudaResourceDesc d; d.res.size = sizeof(cudaPos); n = sizeof(gpuPos);"),
            (unchanged, unchanged),
        )

    def test_an_array_that_stays_is_given_the_vendors_extent(self):
        self.renames(
            ("hipExtent e; hipMalloc3DArray(&a, &d, e, 0);",
             "gpuExtent e; "
             "hipMalloc3DArray(&a, &d, make_hipExtent(e.width, e.height, e.depth), 0);"),
        )

    def test_a_graph_of_nodes_is_ported_beside_a_call_that_stays(self):
        self.lists("cudaGraph_t g; cudaGraphCreate(&g, 0);\ncudaFreeArray(a);",
                   (2, "cudaFreeArray has no equivalent"))

    def test_a_call_that_cannot_stay(self):
        self.lists(
            "cudaGraph_t g; cudaStream_t s; cudaExtent e;\ncudaGraphDebugDotPrint(g, name, 0);\n"
            "cudaMemcpyToArrayAsync(a, 0, 0, h, e.width, kind, s);",
            (2, "no equivalent"), (2, "cannot stay as it is: g becomes a gpuGraph_t"),
            (3, "no equivalent"),
        )

    def test_declarations_that_collide(self):
        self.lists(
            "void check(cudaError_t e);\nvoid check(hipError_t e);\nvoid check(CUresult e);\n"
            "typedef int cudaStream_t;",
            (3, "check is overloaded for cudaError_t and CUresult"), (4, "which this file defines"),
        )

    def test_pasted_names(self):
        self.lists(
            "#define A(x) cuda##x\n#define B(x) cudaMemcpy ## x\n#define C(x) x##hipFree\n"
            "#define D(x) cube##x c##x make_##x x##cu",
            (1, "cuda is pasted"), (2, "cudaMemcpy is pasted"), (3, "hipFree is pasted"),
        )
        self.assertEqual(self.diff("a.cu"), b"")

    def test_the_programs_own_gpu_names(self):
        macros = "#define gpuMalloc cudaMalloc\n#define cudaFree(p) \\\n hipFree(p)\n"
        self.marked(macros + "#define gpuErrchk(x) ((x) == @Success)\n@Free")
        self.lists(macros, (1, "#define gpuMalloc is left"), (2, "gpuabi.h has gpuFree"))
        wrapper = "\nvoid gpuFree(void *p) { cudaFree(p); }\ngpuFree(0); gpuErrchk(0);"
        self.lists("#include <cuda_runtime.h>" + wrapper, (2, "gpuFree is a name of gpuabi.h"))
        self.lists("#include <gpuabi.h>\ngpuFree(0); cudaFree(0);")

    def test_lines_are_those_of_the_file_on_disk(self):
        text = "#include <cuda.h>\n#include <cuda_runtime.h>\ncudaArray_t"
        self.assertIn("a.cu:3:", self.remarks(text)[0])
        self.assertIn("a.cu:4:", self.remarks(text, "--in-place")[0])
        text = "#include <cuda.h>\n#include <cuda_runtime.h>\nCUcontext"
        self.assertIn("a.cu:3:", self.remarks(text)[0])
        self.assertIn("a.cu:2:", self.remarks(text, "--in-place")[0])

    def test_hunks_at_any_distance(self):
        lines = [("cudaFree", "gpuFree"), ("#include <cuda.h>", None), *[("", ""), ("-", "-")] * 4]
        chooser = random.Random(1)
        pairs = []
        for _ in range(40):
            chosen = [("#include <gpuabi.h>",) * 2, *chooser.choices(lines, k=60), lines[0]]
            end = chooser.choice(["", "\n"])
            sides = [[line for line in side if line is not None] for side in zip(*chosen)]
            pairs.append(["\n".join(side) + end for side in sides])
        self.turns(*pairs)

    def test_odd_file_names(self):
        names = ["a b.c", "d e/f.c ", "--in-place", "--help", 'q"\\.c', "t\tn\n.c", "é\udcff.c"]
        self.ports(dict.fromkeys(names, (BEFORE, AFTER)))

    def test_a_file_is_ported_once_under_any_of_its_names(self):
        path = self.write("sub/a.c")
        (self.folder / "link.c").symlink_to("sub/a.c")
        names = ["link.c", "sub/a.c", "sub/../sub/a.c", path]
        self.assertEqual(
            self.diff(*names),
            b"--- ./sub/a.c\n+++ ./sub/a.c\n@@ -1,2 +1,2 @@\n"
            b"-#include <cuda.h>\n-cuInit(0);\n+#include <gpuabi.h>\n+gpuInit(0);\n",
        )
        self.assertEqual(path.read_bytes(), BEFORE)
        self.port("--in-place", *names)
        self.assertEqual(path.read_bytes(), AFTER)
        self.assertTrue((self.folder / "link.c").is_symlink())

    def test_mode_and_owner_are_kept(self):
        path = self.write("a.c")
        if os.geteuid() == 0:
            os.chown(path, 12345, 54321)
        path.chmod(0o2751)
        before = path.stat()
        self.port("--in-place", "a.c")
        after = path.stat()
        self.assertEqual(path.read_bytes(), AFTER)
        for field in ["st_mode", "st_uid", "st_gid"]:
            self.assertEqual(getattr(after, field), getattr(before, field))

    def test_extended_attributes_are_kept(self):
        path = self.write("a.c")
        try:
            os.setxattr(path, "user.origin", b"a\0b")
        except OSError as error:
            self.skipTest(f"this file system has no extended attributes: {error}")
        self.port("--in-place", "a.c")
        self.assertEqual((path.read_bytes(), os.getxattr(path, "user.origin")), (AFTER, b"a\0b"))

    def test_an_unchanged_file_is_not_touched(self):
        path = self.write("a.c", AFTER)
        path.chmod(stat.S_IRUSR)
        os.utime(path, (1, 1))
        self.port("--in-place", "a.c")
        self.assertEqual(path.stat().st_mtime, 1)

    def test_refusals(self):
        self.write("binary.o", BEFORE * 5000 + b"\0")
        self.write("marked.c", BEFORE.decode().encode("utf-16"))
        self.write("unmarked.c", BEFORE.decode().encode("utf-16-be"))
        self.write("kernels.cuf")
        self.write("locked.c").chmod(0o444)
        os.link(self.write("linked.c"), self.folder / "alias.c")
        os.mkfifo(self.folder / "pipe.c")
        (self.folder / "loop.c").symlink_to("loop.c")
        for name, reason in {
            "binary.o": "binary", "marked.c": "convert it to UTF-8", "unmarked.c": "UTF-16",
            "kernels.cuf": "Fortran", "locked.c": "read-only", "linked.c": "hard links",
            "pipe.c": "not a regular file", "missing.c": "No such file",
            "loop.c": "symbolic links",
        }.items():
            with self.subTest(name):
                self.refuses(name, reason)
        self.assertEqual(self.diff("locked.c", "linked.c", "alias.c").count(b"+gpuInit"), 3)

    def test_a_write_that_fails_halfway(self):
        self.write("big.c", BEFORE * 1000)
        limit = (resource.RLIMIT_FSIZE, (4096, 4096))
        self.refuses("big.c", "cannot write it", preexec_fn=lambda: resource.setrlimit(*limit))
        with open("/dev/full", "w") as full:
            self.assertIn("standard output", self.port("big.c", status=1, stdout=full).stderr)

    def test_mistakes_on_the_command_line(self):
        path = self.write("a.c")
        self.assertIn("at least one file", self.port("--in-place", "--", status=2).stderr)
        self.assertIn("unknown option '-i'", self.port("--in-place", "a.c", "-i", status=2).stderr)
        self.assertIn("Usage: gpuabi port", self.port("--in-place", "a.c", "--help").stdout)
        self.assertEqual(path.read_bytes(), BEFORE)
        result = self.expect(2, [GPUABI, "info", "--", "--json"], HOST)
        self.assertIn("unexpected argument '--json'", result.stderr)

    def test_repetitive_input_ends(self):
        """Work that grew with the square of these would outlast the test's time-out."""
        pieces = ["cudaFree ", "cudaFree\n", "cudaArray_t\n", "cuCtxCreate(", "a[", "' ", 'R"',
                  "\\\n", "\\ ", "#if 1\n", "#include <cuda.h>\n", "cu", "<", "1'", " ",
                  "cuArrayCreate(", ": cuArrayCreate()", "#if 1\ncudaFree\n#endif\n", "f(\n#if 1\n",
                  "cudaResourceDesc d; d.a.b=1;", "#define A cudaFree\n", "#define _A\n"]
        for piece in pieces:
            with self.subTest(piece):
                self.write("a.c", as_bytes(piece * 100_000 + "\ncudaMalloc"))
                self.assertIn(b"+gpuMalloc\n", self.diff("a.c"))


if __name__ == "__main__":
    main()
