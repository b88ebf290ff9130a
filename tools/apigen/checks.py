"""The rules that span declarations: every name that a comment uses must exist."""

from __future__ import annotations

import re

from .model import Function, HeaderError, Interface, Text

PUBLIC_NAME = re.compile(r"\b(?:(?:make_)?gpu[A-Z]\w*|GPU_[A-Z_]+)")
PAGE = re.compile(r"(?P<name>[\w-]+)\((?P<section>\d)\)")


def _all_prose(interface: Interface) -> list[Text]:
    types = interface.types.values()
    texts = [type_.text for type_ in types]
    texts += [field.text for type_ in types for field in type_.fields]
    texts += [constant.text for constant in interface.constants()]
    texts += [text for function in interface.functions.values() for text in function.prose()]
    return [text for text in texts if text]


def _check_prose(interface: Interface) -> None:
    known = {*interface.functions, *interface.types, *interface.inline_functions}
    known.update(constant.name for constant in interface.constants())
    for text in _all_prose(interface):
        if text.words.count("`") % 2:
            raise HeaderError(text.where, "a backquote is not closed")
        for name in PUBLIC_NAME.findall(text.words):
            if name not in known:
                raise HeaderError(text.where, f"{name} is not declared")


def _check_tags(function: Function, interface: Interface) -> None:
    codes = {code.name for code in interface.error_codes()}
    for code, text in function.errors:
        if code not in codes:
            raise HeaderError(text.where, f"{code} is not an error code")
    for other in function.errors_of:
        if other.words not in interface.functions:
            raise HeaderError(other.where, f"@errors names {other.words}, which is no function")
    for target in function.see:
        if target.words not in interface.functions and not PAGE.fullmatch(target.words):
            raise HeaderError(target.where, f"@see names {target.words}, which has no man page")


def _check_error_codes(interface: Interface) -> None:
    names: dict[str, str] = {}
    for code in interface.error_codes():
        if code.is_alias:
            continue
        if not code.text:
            raise HeaderError(code.where, f"{code.name} has no text for gpuGetErrorString")
        first = names.setdefault(code.value, code.name)
        if first != code.name:
            raise HeaderError(code.where, f"{code.name} has the value of {first}: use that name")


def check(interface: Interface) -> None:
    _check_error_codes(interface)
    _check_prose(interface)
    for function in interface.functions.values():
        _check_tags(function, interface)
