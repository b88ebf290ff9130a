"""Writes a C file that holds a file's bytes, so that a test program needs no file beside it.

Usage: embed.py OUTPUT NAME [FILE]
NAME is a KernelImage. With no FILE it is empty.
"""

import sys
from pathlib import Path

output, name, *paths = sys.argv[1:]
lines = ['#include "rig_kernels.h"']
image = "NULL, 0"
if paths:
    numbers = ", ".join(map(str, [*Path(paths[0]).read_bytes(), 0]))
    lines.append(f"static _Alignas(16) const unsigned char bytes[] = {{{numbers}}};")
    image = "bytes, sizeof bytes - 1"
lines.append(f"const KernelImage {name} = {{{image}}};")
Path(output).write_text("\n".join([*lines, ""]))
