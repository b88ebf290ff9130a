"""An installed copy is complete, and C programs build against it through pkg-config.

Usage: test_install.py MESON BUILD-FOLDER COMPILER [FLAG]...
"""

import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from support import ALL_HEADERS, HERE, INCLUDE, ROOT, WARNINGS
from support import declared_functions, expect, expect_same, folder_of, install, report, run

MESON, BUILD, *COMPILER = sys.argv[1:]


def has_the_headers(destination):
    folder = folder_of("gpuabi.h", destination)
    found = [str(path.relative_to(folder)) for path in folder.rglob("*.h")]
    written = [str(path.relative_to(INCLUDE)) for path in ALL_HEADERS]
    sdk = Path(BUILD, "include")
    generated = [str(path.relative_to(sdk)) for path in sdk.glob("gpuabi/cc/sdk/**/*.h")]
    expect("gpuabi/cc/sdk/cuda_runtime.h" in generated, "the vendors' headers were not generated")
    expect_same(found, written + generated)


def has_the_manual(destination):
    folder = folder_of("gpuabi.7", destination).parent
    wanted = [f"man3/{name}.3" for name in declared_functions()]
    wanted += [f"man{page.suffix[1:]}/{page.name}" for page in (ROOT / "man").glob("*.[1-9]")]
    expect_same([str(path.relative_to(folder)) for path in folder.glob("*/*")], wanted)


def builds_and_runs(source, destination):
    environment = {
        **os.environ,
        "PKG_CONFIG_PATH": str(folder_of("gpuabi.pc", destination)),
        "LD_LIBRARY_PATH": str(folder_of("libgpuabi.so.1", destination)),
    }
    flags = shlex.split(run(["pkg-config", "--cflags", "--libs", "gpuabi"], env=environment))
    program = destination / "program"
    run([*COMPILER, "-std=c99", *WARNINGS, "-o", program, "-xc", "-", *flags], input=source)
    return run([program], env=environment)


def example_prints_what_it_says(name, destination):
    """The program as a reader would copy it from the installed page."""
    page = folder_of(f"{name}.3", destination) / f"{name}.3"
    shown = re.sub(".\b", "", run(["mandoc", "-T", "ascii", page]))
    source = re.search(r"^EXAMPLES$.*?(^ *#include.*)^SEE ALSO$", shown, re.M | re.DOTALL)[1]
    promised = re.search(r"/\* prints: (.*) \*/", source)[1]
    printed = builds_and_runs(source, destination)
    expect(printed == f"{promised}\n", f"it printed {printed!r}, not {promised!r}")


def example_in_the_manual():
    page = (ROOT / "man/gpuabi.7").read_text()
    example = re.search(r"^\.SH EXAMPLES\n.*?^\.nf\n(.*?)^\.fi", page, re.MULTILINE | re.DOTALL)[1]
    return example.replace(".PP\n", "\n").replace("\\e", "\\")


def example_in_the_readme():
    return re.search(r"^```c\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.DOTALL)[1]


with tempfile.TemporaryDirectory() as temporary:
    root = Path(temporary)
    report(
        [
            ("meson install", install, MESON, BUILD, root),
            ("the headers are there", has_the_headers, root),
            ("the man pages are there", has_the_manual, root),
            ("a C program runs", builds_and_runs, (HERE / "client.c").read_text(), root),
            ("the example of gpuabi(7) runs", builds_and_runs, example_in_the_manual(), root),
            ("the README's program runs", builds_and_runs, example_in_the_readme(), root),
            *((f"the example of {path.stem}(3) runs", example_prints_what_it_says, path.stem, root)
              for path in sorted((ROOT / "man/examples").glob("*.c"))),
        ]
    )
