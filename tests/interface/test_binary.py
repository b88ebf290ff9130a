"""What the dynamic linker sees of the library.

Usage: test_binary.py LIBRARY static|shared default|other
The first word says how the C++ runtime is linked, and the second how the library was compiled.
"""

import os
import re
import sys

from apigen import second_names
from apigen.parser import parse
from support import HEADERS, Skip, declared_functions, expect, expect_same, report, run

LIBRARY, CXX_RUNTIME, BUILD = sys.argv[1:]


def readelf(option):
    return run(["readelf", "--wide", option, LIBRARY], env={**os.environ, "LC_ALL": "C"})


def exports():
    """Each defined dynamic symbol as NAME@@VERSION. The nodes' own markers are left out."""
    rows = [line.split() for line in readelf("--dyn-syms").splitlines()]
    symbols = [row for row in rows if len(row) >= 8 and re.fullmatch(r"\d+:", row[0])]
    names = [row[-1] for row in symbols if row[4] != "LOCAL" and "UND" not in row]
    return [name for name in names if not name.startswith("GPUABI_")]


def dynamic_entries(kind):
    return re.findall(rf"\({kind}\).*\[(.*)\]", readelf("--dynamic"))


def exports_are_the_headers():
    names = [name.split("@")[0] for name in exports()]
    expect_same([name for name in names if not name.startswith("__gpuabi_")], declared_functions())


def exports_are_versioned():
    interface = parse(HEADERS)
    releases = {name: function.since for name, function in interface.functions.items()}
    releases |= second_names.releases(interface)
    expect_same(exports(), ["{}@@GPUABI_{}.{}".format(name, *releases[name]) for name in releases])


def has_its_soname():
    expect_same(dynamic_entries("SONAME"), ["libgpuabi.so.1"])


def needs_none_of(pattern):
    needed = dynamic_entries("NEEDED")
    expect("libc.so" in " ".join(needed), f"the dynamic section was not understood: {needed}")
    expect(not any(re.match(pattern, name) for name in needed), f"it needs {needed}")


def needs_no_cxx_runtime():
    if CXX_RUNTIME != "static":
        raise Skip("static_cxx_runtime is off")
    needs_none_of(r"lib(std)?c\+\+")


def never_calls_its_exports_through_the_linker():
    relocations = readelf("--relocs")
    expect("dlopen" in relocations, "the relocations were not understood")
    expect_same(re.findall(r"\b(?:gpu|__gpuabi_)[A-Z]\w*", relocations), [])


def is_never_unloaded():
    expect("NODELETE" in readelf("--dynamic"), "it is not linked with -z nodelete")


def is_small_and_has_line_numbers():
    if BUILD != "default":
        raise Skip("the build does not have the default options")
    size = os.path.getsize(LIBRARY)
    expect(size < 15 << 20, f"it has {size} bytes")
    for function, file in [("gpuMalloc", "memory.cpp"), ("gpuabi::Planner::send", "planner.cpp")]:
        symbols = run(["nm", "--demangle", LIBRARY])
        address = re.search(rf"^(\w+) [tT] {function}(\([^\[\n]*)?$", symbols, re.MULTILINE)[1]
        place = run(["addr2line", "--inlines", "-e", LIBRARY, address])
        expect(re.search(rf"/{file}:[1-9]", place), f"{function} lies at {place}")


report(
    [
        ("the exports are the header's functions", exports_are_the_headers),
        ("each export has the version of its @since", exports_are_versioned),
        ("the soname is libgpuabi.so.1", has_its_soname),
        ("no vendor's library is needed", needs_none_of, r"lib(cu|nv|amd|hip|hsa|roc)"),
        ("no Fortran runtime is needed", needs_none_of, r"(?i).*(fortran|flang)"),
        ("no C++ runtime is needed", needs_no_cxx_runtime),
        ("a program's own gpu* names cannot capture its calls",
         never_calls_its_exports_through_the_linker),
        ("dlclose leaves it loaded", is_never_unloaded),
        ("it is under 15 MiB, and a backtrace has its lines", is_small_and_has_line_numbers),
    ]
)
