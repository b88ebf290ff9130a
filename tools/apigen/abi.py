"""What programs have compiled in, and whether the headers still honour a record of it.

A record is three files. VERSION.abi is abidw's view of the functions and their types. VERSION.txt
has a C expression and its value on each line, for the macros, names and offsets that abidiff
overlooks. VERSION.api has what only source depends on: qualifiers, default arguments, inline
helpers, and the names of parameters, which are keywords in Fortran.

New fields may take the place of a struct's array `reserved`, which no program uses. The size of the
struct and the offsets of its other fields must stay as they are.
"""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from . import version_script
from .model import Function
from .parser import api_headers, parse

# So that a record is the same on every machine.
PLAIN = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-architecture",
         "--no-elf-needed"]
RESERVED = re.compile(r"\breserved(\)|\[\d+\]$)")


def _prototype(function: Function) -> str:
    parameters = ", ".join(each.declaration for each in function.parameters) or "void"
    return f"{function.result} {function.name}({parameters})"


def _recorded(path: str) -> set[str]:
    return {line for line in Path(path).read_text().splitlines() if not RESERVED.search(line)}


def _members(struct: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, str, int]]:
    """Each field of a struct in a corpus, with its name and its offset."""
    for member in struct.findall("data-member"):
        yield member, member[0].attrib["name"], int(member.attrib["layout-offset-in-bits"])


def _reserved_spans(corpus: ElementTree.Element) -> dict[str, range]:
    """For each struct with an array `reserved`, the bits from there to whatever comes next."""
    spans = {}
    for struct in corpus.iter("class-decl"):
        offsets = {name: offset for _, name, offset in _members(struct)}
        if (start := offsets.get("reserved")) is not None:
            ends = [*offsets.values(), int(struct.attrib["size-in-bits"])]
            spans[struct.attrib["name"]] = range(start, min(end for end in ends if end > start))
    return spans


def _without_spans(corpus: ElementTree.Element, spans: dict[str, range]) -> str:
    """A suppression of abidiff's would hide every other change to the same struct too."""
    for struct in corpus.iter("class-decl"):
        for member, _, offset in _members(struct):
            if offset in spans.get(struct.attrib["name"], ()):
                struct.remove(member)
    return ElementTree.tostring(corpus, encoding="unicode")


class Headers:
    """The headers in one include folder. Programs are built in the scratch folder."""

    def __init__(self, include: Path, scratch: Path) -> None:
        self._include = include
        self._scratch = scratch
        self._interface = parse(api_headers(include))

    def values(self, language: str = "c") -> list[str]:
        prints = "".join(f'printf("{each} %ld\\n", (long){each});\n'
                         for each in self._expressions())
        source = f"#include <gpuabi.h>\n#include <stdio.h>\nint main(void) {{\n{prints}}}\n"
        self._run("cc", f"-I{self._include}", "-o", "values", f"-x{language}", "-", text=source)
        return self._run("./values").splitlines()

    def declarations(self) -> list[str]:
        interface = self._interface
        lines = []
        for function in interface.functions.values():
            lines.append(_prototype(function))
            lines += [f"{function.name}: {each.name} = {each.default}"
                      for each in function.parameters if each.default]
        for type_ in interface.types.values():
            lines += [f"{type_.name}: {each.declaration}" for each in type_.fields]
            if not type_.fields and not type_.enumerators:
                lines.append(type_.declaration)
        lines += [f"inline: {name}" for name in interface.inline_functions]
        lines += [f"C++: {name}" for name in sorted(interface.cplusplus_names)]
        return [" ".join(line.split()) for line in lines]

    def corpus(self) -> str:
        """Of a library with empty bodies: ours would need a build with full debug information."""
        source = ["#include <gpuabi.h>"]
        source += [f"{_prototype(each)} {{ return 0; }}"
                   for each in self._interface.functions.values()]
        (self._scratch / "gpuabi.map").write_text(version_script.render(self._interface))
        self._run("cc", f"-I{self._include}", "-g", "-shared", "-fPIC", "-o", "libgpuabi.so",
                  "-Wl,-soname,libgpuabi.so.1,--version-script=gpuabi.map", "-xc", "-",
                  text="\n".join(source))
        return self._run("abidw", *PLAIN, "libgpuabi.so")

    def record(self, stem: Path) -> None:
        corpus, values = self.corpus(), self.values()
        Path(f"{stem}.abi").write_text(corpus)
        Path(f"{stem}.txt").write_text("\n".join([*values, ""]))
        Path(f"{stem}.api").write_text("\n".join([*self.declarations(), ""]))

    def breaks_of(self, stem: Path) -> list[str]:
        """Every difference from the record but an addition."""
        recorded = _recorded(f"{stem}.txt")
        breaks = [f"no longer true in {language}: {line}" for language in ("c", "c++")
                  for line in sorted(recorded - set(self.values(language)))]
        declared = _recorded(f"{stem}.api")
        breaks += [f"no longer declared: {line}"
                   for line in sorted(declared - set(self.declarations()))]

        then = ElementTree.parse(f"{stem}.abi").getroot()
        spans = _reserved_spans(then)
        for name, corpus in ("then.abi", then), ("now.abi", ElementTree.fromstring(self.corpus())):
            (self._scratch / name).write_text(_without_spans(corpus, spans))
        difference = subprocess.run(
            ["abidiff", "--no-default-suppression", "--no-added-syms", "then.abi", "now.abi"],
            cwd=self._scratch, capture_output=True, text=True, check=False)
        if difference.returncode != 0:
            breaks.append(difference.stdout + difference.stderr)

        # A program that needs a new function must be refused by an older library as it loads.
        released = re.findall(r"<elf-symbol name='(\w+)'", Path(f"{stem}.abi").read_text())
        version = tuple(map(int, stem.name.split(".")))
        return breaks + [f"{name} is new, so its @since must be later than {stem.name}"
                         for name, function in self._interface.functions.items()
                         if function.since <= version and name not in released]

    def _expressions(self) -> Iterator[str]:
        for type_ in self._interface.types.values():
            yield f"sizeof({type_.name})"
            for field in type_.fields:
                yield f"offsetof({type_.name}, {field.name})"
                yield f"sizeof((({type_.name} *)0)->{field.name})"
        for constant in self._interface.constants():
            if constant.name != "GPUABI_VERSION":
                yield constant.name

    def _run(self, *command: str, text: str | None = None) -> str:
        return subprocess.run(command, cwd=self._scratch, input=text, stdout=subprocess.PIPE,
                              text=True, check=True).stdout
