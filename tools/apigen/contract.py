"""Reads an exported function: its prototype, and the comment that is its contract.

The comment is a one-sentence summary, any paragraphs of description, and then these tags:

    @param[in|out|in,out] NAME TEXT   each parameter, in order
    @returns TEXT                     unless the result is a plain status
    @retval CODE TEXT                 each error beyond those that any call may give
    @errors FUNCTION, ...             calls whose errors this one has too
    @blocking TEXT                    what the call waits for
    @backends TEXT                    if they differ
    @twin NAME, ... | none            the vendors' calls
    @see FUNCTION, PAGE(SECTION), ...
    @since MAJOR.MINOR

A tag goes on in lines that are indented. Names that start with "gpu" need no markup; parameters
and other code go in backquotes.
"""

from __future__ import annotations

import re

from .model import Function, HeaderError, Location, Parameter, Text

TAGS = ("param", "returns", "retval", "errors", "blocking", "backends", "twin", "see", "since")
TWINS = r"none|((?:cu|hip)\w+(?:, (?:cu|hip)\w+)*)"
PROTOTYPE = re.compile(r"(?P<result>[\w ]+?[ *]+)(?P<name>gpu\w+)\((?P<parameters>.+)\)")
PARAMETER = re.compile(
    r"(?P<code>[\w *]+[ *](?P<name>\w+))(?: GPUABI_DEFAULT\((?P<default>\w+)\))?"
)


class Comment:
    """A comment, cut into its leading paragraphs and its tags."""

    def __init__(self, source: str, where: Location) -> None:
        self.where = where
        self.paragraphs: list[Text] = []
        self.tags: dict[str, list[Text]] = {name: [] for name in TAGS}
        for block in _blocks(source, where):
            tag = re.fullmatch(r"@(\w*) ?(.*)", block.words)
            if not tag:
                if any(self.tags.values()):
                    raise HeaderError(block.where, "text after a tag must be indented under it")
                self.paragraphs.append(block)
            elif tag[1] not in TAGS:
                raise HeaderError(block.where, f"unknown tag @{tag[1]}")
            elif not tag[2]:
                raise HeaderError(block.where, f"@{tag[1]} is empty")
            else:
                self.tags[tag[1]].append(Text(tag[2], block.where))

    def optional(self, tag: str) -> Text | None:
        found = self.tags[tag]
        if len(found) > 1:
            raise HeaderError(found[1].where, f"@{tag} is given twice")
        return found[0] if found else None

    def required(self, tag: str) -> Text:
        text = self.optional(tag)
        if not text:
            raise HeaderError(self.where, f"@{tag} is missing")
        return text

    def summary(self) -> Text:
        if not self.paragraphs or not re.fullmatch(r"[^.]+\.", self.paragraphs[0].words):
            raise HeaderError(self.where, "the comment must start with a one-sentence summary")
        return self.paragraphs[0]


def _blocks(source: str, where: Location) -> list[Text]:
    """Join the lines of each paragraph and of each tag."""
    blocks: list[Text] = []
    previous = ""
    for number, raw in enumerate(source.split("\n")):
        line = re.sub(r"^ \* ?", "", raw).rstrip()
        if line:
            in_tag = bool(blocks) and blocks[-1].words.startswith("@")
            goes_on = line.startswith(" ") if in_tag else not line.startswith("@")
            if previous and goes_on:
                blocks[-1] = Text(f"{blocks[-1].words} {line.strip()}", blocks[-1].where)
            else:
                blocks.append(Text(line.strip(), where.below(number)))
        previous = line
    return blocks


def _match(pattern: str, text: Text, form: str) -> re.Match[str]:
    match = re.fullmatch(pattern, text.words)
    if not match:
        raise HeaderError(text.where, f"expected {form}")
    return match


def _parameters(source: str, where: Location, tags: list[Text]) -> list[Parameter]:
    form = "@param[in|out|in,out] NAME TEXT"
    documented = [(_match(r"\[(in|out|in,out)\] (\w+) (.+)", tag, form), tag.where) for tag in tags]
    parameters = []
    for each in [] if source == "void" else source.split(","):
        declared = PARAMETER.fullmatch(each.strip())
        if not declared:
            raise HeaderError(where, f"cannot read the parameter '{each.strip()}'")
        name = declared["name"]
        if all(tag[2] != name for tag, _ in documented):
            raise HeaderError(where, f"parameter '{name}' is not documented")
        tag, line = documented.pop(0)
        if tag[2] != name:
            raise HeaderError(line, f"expected @param for '{name}', not '{tag[2]}'")
        text = Text(tag[3], line)
        parameters.append(Parameter(name, declared["code"], declared["default"], tag[1], text))
    if documented:
        tag, line = documented[0]
        raise HeaderError(line, f"there is no further parameter '{tag[2]}'")
    return parameters


def _error(tag: Text) -> tuple[str, Text]:
    match = _match(r"(\w+) (.+)", tag, "@retval CODE TEXT")
    return match[1], Text(match[2], tag.where)


def _names(tag: Text | None) -> list[Text]:
    return [Text(name, tag.where) for name in tag.words.split(", ")] if tag else []


def parse_function(prototype: str, where: Location, comment: Comment) -> Function:
    declared = PROTOTYPE.fullmatch(" ".join(prototype.split()))
    if not declared:
        raise HeaderError(where, "cannot read this prototype")
    result = declared["result"].strip()
    read_returns = comment.optional if result == "gpuError_t" else comment.required
    twins = _match(TWINS, comment.required("twin"), "@twin with the vendors' calls, or none")[1]
    since = _match(r"(\d+)\.(\d+)", comment.required("since"), "@since MAJOR.MINOR")
    return Function(
        name=declared["name"],
        where=where,
        result=result,
        parameters=_parameters(declared["parameters"], where, comment.tags["param"]),
        summary=comment.summary(),
        description=comment.paragraphs[1:],
        returns=read_returns("returns"),
        errors=[_error(tag) for tag in comment.tags["retval"]],
        errors_of=_names(comment.optional("errors")),
        blocking=comment.required("blocking"),
        backends=comment.optional("backends"),
        twins=twins.split(", ") if twins else [],
        see=_names(comment.required("see")),
        since=(int(since[1]), int(since[2])),
    )
