"""The options of real Makefiles have their effects, and a build that fails leaves nothing."""

import os
import re
import select
import signal
import subprocess

from harness import COMPILER, HOST, KERNEL, LIBRARY_FLAGS, main
from support import ROOT, expect, expect_same


def nvccs_flags_reach_their_passes(folder):
    folder.write("more", "--define-macro 'QUOTED=\"a b\"' --include-path=inc")
    folder.write("inc/value.h", "#define VALUE 5\n")
    source = folder.write("k.c", """
        #include "value.h"
        static_assert(FIRST + SECOND == 3 && sizeof QUOTED == 4 && __cplusplus == 201103L, "");
        struct Large { char bytes[5000]; };
        __global__ void large(Large) {}
        __global__ void k(float *x) { x[0] = x[1] * x[2] + x[3] / x[VALUE]; }""")
    folder.compile(
        "-ptx", source, "-x", "cu", "-m64", "--std", "c++11", "-O2", "-ccbin", "g++", "@more",
        "-arch=compute_75", "-Xcompiler", "-DFIRST=1,-Wall -DSECOND=2", "--expt-relaxed-constexpr",
        "-Xcompiler", "-mfpmath=sse,-mcmodel=large",
        "--threads", "0", "-Xcudafe", "--diag_suppress=177", "-Werror", "all-warnings", "-lineinfo",
        "--use_fast_math", "--fmad=false", "-cudart", "static")
    ptx = (folder / "k.ptx").read_text()
    for wanted in [".target sm_75\n", ".version 8.1", ".loc", "div.approx.ftz.f32",
                   "mul.rn.ftz.f32", "+20]"]:
        expect(wanted in ptx, f"no {wanted} in:\n{ptx}")


def nvccs_lists_are_split(folder):
    for name in "a/a.h", "b/b.h", "c,d/c.h":
        folder.write(name, "")
    folder.write("p.c", '#include "a.h"\n#include "b.h"\n#include "c.h"\nA;B;C;D;E;F\n')
    text = folder.compile("-E", "-o", "-", "p.c", "-Ia,b", "-I", "c,d", "-DA=2,B", "-D", "C=x\\,y",
                          "-DD=1,2", "-DE=pair<int,int>", "-Xcompiler", "-DF=3")
    expect(text.endswith("2;1;x,y;1,2;pair<int,int>;3\n"), text)


def a_file_that_is_not_compiled_is_named(folder):
    errors = folder.run(COMPILER, "-c", "caller.c", folder.write("other.f90", "")).stderr
    expect("other.f90 is not used" in errors, errors)


def dependencies_are_those_of_all_passes(folder):
    for name in "host.h", "on device.h":
        folder.write(name, "")
    folder.write("k.cu", '#ifdef __CUDA_ARCH__\n#include "on device.h"\n#else\n#include "host.h"\n'
                 f"#endif\n{KERNEL}")
    folder.compile("--targets=amd", "--offload-arch=gfx90a", "-MMD", "-MP",
                   "-c", "k.cu", "-o", "a$b.o")
    rule = (folder / "a$b.d").read_text().replace("\\\n ", "")
    expect(rule == "a$$b.o: k.cu host.h on\\ device.h\n\nhost.h:\n\non\\ device.h:\n", rule)
    rule = folder.compile("-M", "-MT", "other", "caller.c")
    expect(rule.startswith("other: caller.c") and "cuda_runtime.h" in rule, rule)
    expect("out = 1" in folder.compile(HOST, "-E", "k.cu"), "-E printed no source")


def a_missing_library_drops_only_a_default_target(folder):
    nowhere = ["--cuda-path=/nonexistent", "--rocm-path=/nonexistent", folder.write("k.cu", KERNEL)]
    lines = folder.run(COMPILER, "-c", *nowhere).stderr.splitlines()
    expect(len(lines) == 2 and "cuda-nvvm" in lines[0] and "rocm-device-libs" in lines[1], lines)
    expect_same(folder.parts("k.o"), ["host"])
    folder.refuse(".*error: code for NVIDIA needs libdevice", "-c", "-arch=sm_80", *nowhere)
    folder.refuse(".*error: code for AMD needs ROCm's", "-c", "--targets=amd", *nowhere)
    expect(not (folder / "k.o").exists(), "a failed build left the old object")


def bad_command_lines_are_explained(folder):
    folder.write("loop", "@loop")
    for pattern, *words in [
        ("no input files",),
        ("there is no file lost.cu", "lost.cu"),
        ("the output ./whole.cu is also an input", "whole.cu", "-o", "./whole.cu"),
        ("-o names one file", "-c", "whole.cu", "caller.c", "-o", "x.o"),
        ("-arch needs a value", "whole.cu", "-arch"),
        ('"80" is no NVIDIA architecture', "whole.cu", "-arch=80"),
        ("-gencode takes", "whole.cu", "-gencode", "sm_80"),
        ("--targets takes", "whole.cu", "--targets=intel"),
        ("-rdc takes true or false", "whole.cu", "-rdc=yes"),
        ("the default stream is legacy or", "whole.cu", "--default-stream=per_thread"),
        ("only -E and -M write to stdout", "-c", "whole.cu", "-o", "-"),
        ("-mwavefrontsize64 would .* gfx1100", "whole.cu", "--targets=amd", "-mwavefrontsize64"),
        ("files of options include each other", "@loop"),
        ('kernels need Clang 19 to 22, and "g.." is not one', "whole.cu", "--clang=g++"),
        ('there is no program "lost; true"', "caller.c", "-ccbin", "lost; true"),
    ]:
        folder.refuse(f"gpuabi-cc: error: {pattern}", *words)
    expect((folder / "whole.cu").exists(), "the source is gone")


def a_killed_build_leaves_nothing(folder):
    """The host compiler writes half an object, says so through a pipe, and then waits."""
    os.mkfifo(folder / "started")
    folder.write("slow", "#!/bin/sh\necho half >caller.o\nexec sleep 600 3>started\n")
    (folder / "slow").chmod(0o755)
    for number in signal.SIGTERM, signal.SIGKILL:
        build = subprocess.Popen([COMPILER, *LIBRARY_FLAGS, "-ccbin", "./slow", "-c", "caller.c"],
                                 cwd=folder.path, env=folder.environment, stderr=subprocess.PIPE,
                                 start_new_session=True)
        with open(folder / "started") as started:
            expect((folder / "caller.o").exists() and list(folder.temporary.iterdir()),
                   "there is nothing to clean up")
            os.killpg(build.pid, number)
            build.communicate()
            expect(select.select([started], [], [], 0)[0], "the compiler is still running")
        expect(build.returncode == -number, f"it ended with {build.returncode}")
        expect(not (folder / "caller.o").exists(), "half an object is left")


def the_help_names_only_options_of_the_manual(folder):
    manual = (ROOT / "man/gpuabi-cc.1").read_text().replace("Fl ", "-")
    for option in re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", folder.compile("--help")):
        expect(option in manual, f"the manual lacks {option}")


main([
    nvccs_flags_reach_their_passes,
    nvccs_lists_are_split,
    a_file_that_is_not_compiled_is_named,
    dependencies_are_those_of_all_passes,
    a_missing_library_drops_only_a_default_target,
    bad_command_lines_are_explained,
    a_killed_build_leaves_nothing,
    the_help_names_only_options_of_the_manual,
])
