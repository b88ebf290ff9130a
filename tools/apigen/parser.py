"""Reads the public headers.

This is no C parser. It knows the few forms that the headers use and refuses all else, so that no
declaration can miss the export list or the man pages unnoticed.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator, TypeVar

from .contract import Comment, parse_function
from .model import Constant, Field, HeaderError, Interface, Location, Text, Type

_BODY = r"(?:(?!\*/).)*"
_BEFORE = rf"(?:/\*\*(?!<)(?P<comment>{_BODY})\*/\n)?"
_AFTER = rf"(?:[ \t]*/\*\*<(?P<comment>{_BODY})\*/)?"


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


FILLER = _form(rf"(?:\s+|/\*(?!\*){_BODY}\*/)*")
INCLUDE = _form(r'#include "(?P<name>[^"]+)"')
MACRO = _form(
    r"#define (?P<name>gpu\w+|GPU_[A-Z_]+|GPUABI_VERSION)"
    r"(?:\s*\\\n)? +(?P<value>[^\n/\\]*[^\s/\\])" + _AFTER
)
IGNORED = _form(r"#(?!define (?:gpu|GPU_))(?:\\\n|[^\n])*|GPUABI_(?:BEGIN|END)_DECLS")
CPLUSPLUS = _form(r'extern "C\+\+" \{.*?\n\} // extern "C\+\+"')
CPLUSPLUS_NAME = re.compile(r"^(?:#?\w+ )*((?:gpu|GPU_)[A-Z]\w+)(?:\(| \{)", re.MULTILINE)
FUNCTION = _form(_BEFORE + r"GPUABI_API (?P<code>[^;]+);")
INLINE = _form(_BEFORE + r"static inline [\w *]+?(?P<name>\w+)\([^{]*\{(?P<body>.*?)\n\}")
COMPOUND = _form(
    _BEFORE + r"(?P<code>typedef (?:enum (?P<enum>\w+) GPUABI_ENUM_BASE|struct (?P<struct>\w+)))"
    r" \{(?P<members>.*?)\n\} (?P<name>\w+);"
)
TYPEDEF = _form(
    _BEFORE + r"(?P<code>typedef [\w *]+?(?:(?P<name>\w+)|\(\*(?P<pointer>\w+)\)\([^;]*\));)"
)
ENUMERATOR = _form(r"(?P<name>gpu\w+) =\s+(?P<value>\d+|gpu\w+)\b(?![ ]*[^\s,/]),?" + _AFTER)
FIELD = _form(r"(?P<code>[\w *]+?(?P<name>\w+)(?:\[\d+\])?);" + _AFTER)

T = TypeVar("T")


def _declare(table: dict[str, T], name: str, declaration: T, where: Location) -> None:
    if name in table:
        raise HeaderError(where, f"{name} is declared twice")
    table[name] = declaration


class _Header:
    """One file, whose declarations are added to an interface."""

    def __init__(self, path: Path, interface: Interface) -> None:
        self.path = path
        self.interface = interface
        self.source = path.read_text(encoding="utf-8")

    def read(self, all_headers: set[Path]) -> None:
        forms = [INCLUDE, MACRO, IGNORED, CPLUSPLUS, FUNCTION, INLINE, COMPOUND, TYPEDEF]
        for match in self._scan((0, len(self.source)), forms, "cannot read this declaration"):
            if match.re is INCLUDE:
                if (self.path.parent / match["name"]).resolve() not in all_headers:
                    raise HeaderError(
                        self._at(match.start()), f"{match['name']} is not a listed public header"
                    )
            elif match.re is MACRO:
                self._macro(match)
            elif match.re is CPLUSPLUS:
                self.interface.cplusplus_names.update(CPLUSPLUS_NAME.findall(match[0]))
            elif match.re is FUNCTION:
                self._function(match)
            elif match.re is INLINE:
                self.interface.inline_functions[match["name"]] = match["body"].strip()
                self.interface.inline_sources[match["name"]] = match[0]
            elif match.re is COMPOUND:
                self._compound(match)
            elif match.re is TYPEDEF:
                self._typedef(match)

    def _scan(
        self, span: tuple[int, int], forms: list[re.Pattern[str]], refusal: str
    ) -> Iterator[re.Match[str]]:
        """Cover a span with matches of the forms, between spaces and plain comments."""
        position, end = span
        while position < end:
            attempts = (form.match(self.source, position, end) for form in [FILLER, *forms])
            match = next((each for each in attempts if each and each[0]), None)
            if not match:
                raise HeaderError(self._at(position), refusal)
            if match.re is not FILLER:
                yield match
            position = match.end()

    def _at(self, position: int) -> Location:
        return Location(self.path, self.source.count("\n", 0, position) + 1)

    def _text(self, match: re.Match[str]) -> Text | None:
        words = " ".join(re.sub(r"\n *\*", " ", match["comment"] or "").split())
        return Text(words, self._at(match.start("comment"))) if words else None

    def _required_text(self, match: re.Match[str]) -> Text:
        text = self._text(match)
        if not text:
            raise HeaderError(self._at(match.start()), f"{match['name']} is not documented")
        return text

    def _constant(self, match: re.Match[str]) -> Constant:
        return Constant(match["name"], self._at(match.start()), match["value"], self._text(match))

    def _macro(self, match: re.Match[str]) -> None:
        macro = self._constant(match)
        if not macro.is_alias:
            self._required_text(match)
        _declare(self.interface.macros, macro.name, macro, macro.where)

    def _function(self, match: re.Match[str]) -> None:
        where = self._at(match.start("code"))
        if not match["comment"]:
            raise HeaderError(where, "this function is not documented")
        comment = Comment(match["comment"], self._at(match.start()))
        function = parse_function(match["code"], where, comment)
        _declare(self.interface.functions, function.name, function, where)

    def _compound(self, match: re.Match[str]) -> None:
        name, where = match["name"], self._at(match.start("code"))
        if (match["enum"] or match["struct"]) != name:
            raise HeaderError(where, f"the tag must be {name}, like the typedef")
        kind = "enum" if match["enum"] else "struct"
        type_ = Type(name, where, f"{kind} {name}", self._required_text(match))
        members = match.span("members")
        if match["enum"]:
            refusal = "expected an enumerator with a decimal value, or another's name"
            for each in self._scan(members, [ENUMERATOR], refusal):
                type_.enumerators.append(self._constant(each))
        else:
            for each in self._scan(members, [FIELD], "expected one field"):
                type_.fields.append(Field(each["name"], each["code"], self._required_text(each)))
        _declare(self.interface.types, name, type_, where)

    def _typedef(self, match: re.Match[str]) -> None:
        name, where = match["name"] or match["pointer"], self._at(match.start("code"))
        type_ = Type(name, where, " ".join(match["code"].split()), self._text(match))
        _declare(self.interface.types, name, type_, where)


def api_headers(include: Path) -> list[Path]:
    """gpuabi.h and its topics. The headers in deeper folders declare no part of the API."""
    return sorted([include / "gpuabi.h", *include.glob("gpuabi/*.h")])


def parse(headers: list[Path]) -> Interface:
    interface = Interface()
    all_headers = {path.resolve() for path in headers}
    for path in headers:
        _Header(path, interface).read(all_headers)
    return interface
