"""The vendors' headers that gpuabi-cc gives a file, as a plain compiler sees them.

Usage: test_headers.py SDK-FOLDER LIBRARY
"""

import re
import sys
from pathlib import Path

from apigen.parser import parse
from apigen.vendor_names import renames
from support import HEADERS, INCLUDE, WARNINGS, expect, expect_same, report, run

SDK, LIBRARY = Path(sys.argv[1]), sys.argv[2]
FLAGS = [f"-I{SDK}", f"-I{INCLUDE}"]
EVERYTHING = "".join(f"#include <{path.relative_to(SDK)}>\n" for path in sorted(SDK.rglob("*.h")))


def preprocessed():
    return run(["c++", *FLAGS, "-E", "-P", "-dD", "-xc++", "-"], input=EVERYTHING)


def compiles(compiler, language, standard, *flags):
    run([compiler, f"-std={standard}", *FLAGS, *WARNINGS, "-pedantic", "-Wshadow", *flags,
         "-fsyntax-only", f"-x{language}", "-"], input=EVERYTHING)


def has_every_name_that_is_ported():
    words = set(re.findall(r"\w+", preprocessed()))
    # Programs have variables of this name, which is only an old tag in HIP.
    expect_same(set(renames(parse(HEADERS))) - words, {"hipError"})


def has_none_of_our_names():
    # The vendors' structs have fields of this kind.
    expect_same(re.findall(r"\b(?:gpu(?!DirectRDMA)[A-Z]|GPU_)\w*", preprocessed()), [])


def binds_only_to_second_names():
    labels = {"".join(re.findall(r'"(\w*)"', label))
              for label in re.findall(r'__asm__\(("__gpuabi[^)]*)\)', preprocessed())}
    exports = set(re.findall(r"__gpuabi_\w+", run(["nm", "--dynamic", "--defined-only", LIBRARY])))
    expect("__gpuabi_Malloc" in labels, "the declarations were not understood")
    expect_same(labels - exports, [])


report(
    [
        ("as C99", compiles, "cc", "c", "c99"),
        ("as C++11, with a stream for each thread", compiles, "c++", "c++", "c++11",
         "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"),
        ("every name that gpuabi port renames is declared", has_every_name_that_is_ported),
        ("no gpu* name is declared", has_none_of_our_names),
        ("every call binds to a second name that is exported", binds_only_to_second_names),
    ]
)
