"""What the public headers declare, apart from how they are written."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Location:
    path: Path
    line: int

    def below(self, lines: int) -> Location:
        return Location(self.path, self.line + lines)


class HeaderError(Exception):
    """A fault in a header, worded as a compiler would, so that editors can jump to it."""

    def __init__(self, where: Location, message: str) -> None:
        super().__init__(f"{where.path}:{where.line}: error: {message}")


@dataclass(frozen=True)
class Text:
    """One paragraph of a comment, on one line."""

    words: str
    where: Location


@dataclass(frozen=True)
class Parameter:
    name: str
    declaration: str
    default: str | None  # C++ only
    direction: str
    text: Text


@dataclass(frozen=True)
class Function:
    name: str
    where: Location
    result: str
    parameters: list[Parameter]
    summary: Text
    description: list[Text]
    returns: Text | None
    errors: list[tuple[str, Text]]
    errors_of: list[Text]
    blocking: Text
    backends: Text | None
    twins: list[str]
    see: list[Text]
    since: tuple[int, int]

    def prose(self) -> list[Text]:
        paragraphs = [self.summary, *self.description, self.returns, self.blocking, self.backends]
        paragraphs += [parameter.text for parameter in self.parameters]
        paragraphs += [text for _, text in self.errors]
        return [text for text in paragraphs if text]


@dataclass(frozen=True)
class Constant:
    """An enumerator or a macro."""

    name: str
    where: Location
    value: str
    text: Text | None

    @property
    def is_alias(self) -> bool:
        return self.value.isidentifier()


@dataclass(frozen=True)
class Field:
    name: str
    declaration: str
    text: Text


@dataclass(frozen=True)
class Type:
    """An enum with its enumerators, a struct with its fields, or a typedef with neither."""

    name: str
    where: Location
    declaration: str
    text: Text | None
    enumerators: list[Constant] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)

    @property
    def is_callback(self) -> bool:
        return "(*" in self.declaration


@dataclass
class Interface:
    """Everything that is declared, by name and in the order of the headers."""

    functions: dict[str, Function] = field(default_factory=dict)
    types: dict[str, Type] = field(default_factory=dict)
    macros: dict[str, Constant] = field(default_factory=dict)
    inline_functions: dict[str, str] = field(default_factory=dict)  # Each one's body.
    inline_sources: dict[str, str] = field(default_factory=dict)  # Each one's whole definition.
    cplusplus_names: set[str] = field(default_factory=set)

    def forwarders(self) -> set[str]:
        """What only files with kernels see: the C++ names that overload no C function."""
        return self.cplusplus_names - set(self.functions) - set(self.inline_functions)

    def constants(self) -> list[Constant]:
        enumerators = [each for type_ in self.types.values() for each in type_.enumerators]
        return enumerators + list(self.macros.values())

    def error_codes(self) -> list[Constant]:
        return self.types["gpuError"].enumerators
