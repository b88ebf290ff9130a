"""The header compiles without a warning in every language mode that it promises."""

from support import ALL_HEADERS, HERE, INCLUDE, WARNINGS, attempt, expect, report, run

FLAGS = ["-fsyntax-only", "-pedantic", "-Wshadow", "-Wundef", *WARNINGS, f"-I{INCLUDE}"]
C_STANDARDS = ["c99", "c11", "c17"]
CXX_STANDARDS = ["c++11", "c++14", "c++17", "c++20"]


def compiles(compiler, standard, source):
    run([compiler, f"-std={standard}", *FLAGS, HERE / source])


def is_for_c(header):
    """The others are only for a compiler of kernels. tests/cc and tests/language compile them."""
    if INCLUDE / "gpuabi/language" in header.parents:
        return header.stem in ("complex_numbers", "hip_spellings", "qualifiers",
                               "vector_functions", "vector_types")
    return INCLUDE / "gpuabi/cc" not in header.parents


def each_header_stands_alone():
    for header in filter(is_for_c, ALL_HEADERS):
        run(["cc", "-std=c99", *FLAGS, "-include", header, "-xc", "-"], input="int declaration;\n")


def compiles_inside_extern_c():
    source = 'extern "C" {\n#include <gpuabi.h>\n}\nint f(float **p) { return gpuMalloc(p, 4); }\n'
    run(["c++", *FLAGS, "-xc++", "-"], input=source)


def refuses_a_rival_macro():
    result = attempt(["cc", *FLAGS, "-DgpuMalloc=cudaMalloc", HERE / "client.c"])
    expect(result.returncode != 0, "it compiled")
    expect("gpuMalloc is already a macro" in result.stderr, result.stderr)


MODES = [(cc, std, "client.c") for cc in ("gcc", "clang") for std in C_STANDARDS]
MODES += [(cxx, std, "overloads.cpp") for cxx in ("g++", "clang++") for std in CXX_STANDARDS]

report(
    [(f"{mode[0]} -std={mode[1]}", compiles, *mode) for mode in MODES]
    + [
        ("each header stands alone", each_header_stands_alone),
        ('inside extern "C"', compiles_inside_extern_c),
        ("a gpuMalloc macro stops the build", refuses_a_rival_macro),
    ]
)
