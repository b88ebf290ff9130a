"""Writes a C++ file that holds text files as string views in gpuabi::embedded.

The text of copy.ptx is named copyPtx. With --table, the files are instead listed in one span of
pairs, each with a file's path in the source tree and its text.
"""

import argparse
from pathlib import Path

DELIMITER = "embedded"
ROOT = Path(__file__).resolve().parent.parent
ROW = "const std::pair<std::string_view, std::string_view>"


def view(path: Path) -> str:
    text = path.read_text(encoding="ascii")
    return f'{{R"{DELIMITER}({text}){DELIMITER}", {len(text)}}}'


def definition(path: Path) -> str:
    return f"extern const std::string_view {path.stem}{path.suffix[1:].capitalize()}{view(path)};"


def table(name: str, paths: list[Path]) -> list[str]:
    rows = [f'{{"{path.resolve().relative_to(ROOT)}", {view(path)}}},' for path in paths]
    return [f"{ROW} rows[] = {{", *rows, "};", f"extern const std::span<{ROW}> {name}{{rows}};"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", metavar="NAME")
    parser.add_argument("output", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    given = parser.parse_args()
    body = table(given.table, given.inputs) if given.table else map(definition, given.inputs)
    lines = ["#include <span>", "#include <string_view>", "namespace gpuabi::embedded {"]
    given.output.write_text("\n".join([*lines, *body, "}", ""]), encoding="ascii")


if __name__ == "__main__":
    main()
