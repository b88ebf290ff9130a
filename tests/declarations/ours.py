"""What the project declares, read from its sources so that nothing new can go unchecked."""

import re

from apigen.parser import parse
from support import HEADERS, expect

PUBLIC = parse(HEADERS)


def without_comments(text):
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL)


def found(pattern, text, what):
    matches = re.findall(pattern, without_comments(text), re.DOTALL | re.MULTILINE)
    expect(matches, f"no {what} were found")
    return matches


def entry_points(text):
    """The name and the parameter list of each row of an entry_points.inc."""
    rows = found(r"^(?:REQUIRED|OPTIONAL)\((\w+),\s*(\(.*?\))\)$", text, "entry points")
    expect(len(rows) == len(found(r"^\s*\w+\(", text, "rows")), "a row was not understood")
    return dict(rows)


def constants(text):
    """The names of the constant variables, enumerators and macros with a value."""
    names = found(r"\b(\w+)\s*=[^=]|constexpr [^(;=]*?(\w+)\s*{|^#define (\w+) ", text, "constants")
    aliases = re.findall(r"\busing (\w+)", text)
    return [name for name in map("".join, names) if name not in aliases]


def structs(text):
    """The (type, name) of the fields of each struct."""
    field = re.compile(r"\s*(.*?)\s*(\w+)(?:\[\w+\])?\s*$", re.DOTALL)
    bodies = found(r"\bstruct (?:alignas\(\d+\) )?(\w+) {(.*?)^}", text, "structs")
    return {
        name: [field.match(each).groups() for each in body.split(";")[:-1]] for name, body in bodies
    }


def leaves(all_structs, name):
    """The path of each field, with the fields of inner structs in place of those."""
    for type_, field in all_structs[name]:
        if type_ in all_structs:
            yield from (f"{field}.{inner}" for inner in leaves(all_structs, type_))
        else:
            yield field


def public_constants(prefix):
    names = [each.name for each in PUBLIC.constants() if not each.is_alias]
    names = [name for name in names if name.startswith(prefix)]
    expect(names, f"no public constant starts with {prefix}")
    return names
