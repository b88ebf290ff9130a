"""Sizes, offsets and values are as released. Programs have them compiled in.

abi.txt holds one C expression and its value on each line. A new declaration adds lines; no line may
ever change. `test_layout.py --print` shows the list for the header as it is.
"""

import sys
import tempfile
from pathlib import Path

from apigen.parser import parse
from support import HEADERS, HERE, INCLUDE, expect, expect_same, report, run


def expressions():
    interface = parse(HEADERS)
    for type_ in interface.types.values():
        if type_.fields or type_.enumerators:
            yield f"sizeof({type_.name})"
        yield from (f"offsetof({type_.name}, {field.name})" for field in type_.fields)
    for constant in interface.constants():
        if not constant.is_alias and constant.name != "GPUABI_VERSION":
            yield constant.name


def measure(compiler, language):
    prints = "".join(f'printf("{each} %ld\\n", (long){each});\n' for each in expressions())
    source = f"#include <gpuabi.h>\n#include <stdio.h>\nint main(void) {{\n{prints}}}\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "measure")
        run([compiler, f"-I{INCLUDE}", "-o", program, f"-x{language}", "-"], input=source)
        return run([program])


def is_as_released(compiler, language):
    measured = measure(compiler, language).splitlines()
    expect("sizeof(gpuDeviceProp) 1024" in measured, "gpuDeviceProp is not 1,024 bytes")
    expect_same(measured, (HERE / "abi.txt").read_text().splitlines())


if sys.argv[1:] == ["--print"]:
    print(measure("cc", "c"), end="")
else:
    report([("in C", is_as_released, "cc", "c"), ("in C++", is_as_released, "c++", "c++")])
