"""Writes a C file that holds a file's bytes, so that a test program needs no file beside it.

Usage: embed.py OUTPUT NAME [FILE]
NAME points at the bytes, which a zero follows. With no FILE it is null.
"""

import sys
from pathlib import Path

output, name, *paths = sys.argv[1:]
lines = []
if paths:
    numbers = ", ".join(map(str, [*Path(paths[0]).read_bytes(), 0]))
    lines.append(f"static _Alignas(16) const unsigned char bytes[] = {{{numbers}}};")
lines.append(f"const void *const {name} = {'bytes' if paths else 0};")
Path(output).write_text("\n".join([*lines, ""]))
