"""Writes a C++ file that holds text files as string views in gpuabi::embedded.

Usage: embed.py OUTPUT FILE...
The text of copy.ptx is named copyPtx.
"""

import sys
from pathlib import Path

DELIMITER = "embedded"


def definition(path: Path) -> str:
    name = path.stem + path.suffix[1:].capitalize()
    text = path.read_text(encoding="ascii")
    literal = f'R"{DELIMITER}({text}){DELIMITER}"'
    return f"extern const std::string_view {name}{{{literal}, {len(text)}}};"


def main() -> None:
    output, *inputs = map(Path, sys.argv[1:])
    lines = ["#include <string_view>", "namespace gpuabi::embedded {"]
    output.write_text("\n".join([*lines, *map(definition, inputs), "}", ""]), encoding="ascii")


if __name__ == "__main__":
    main()
