"""The tables behind `gpuabi port`, as C++ arrays."""

from __future__ import annotations

import json
from typing import Iterable

from . import vendor_sdk as sdk
from .model import Interface
from .vendor_gaps import DIFFERENCES, EXTRA_ARGUMENTS, FIELDS, NO_TWIN, OTHER_FORMS
from .vendor_names import expand, renames


def _array(type_: str, name: str, rows: Iterable[tuple[str | int, ...]]) -> str:
    # A JSON string of ASCII text is also a C string literal.
    lines = [f"    {{{', '.join(map(json.dumps, row))}}},\n" for row in sorted(rows)]
    return f"constexpr std::array<{type_}, {len(lines)}> {name}{{{{\n{''.join(lines)}}}}};\n"


def _names(name: str, patterns: str) -> str:
    return _array("std::string_view", name, [(each,) for each in expand(patterns)])


def _sdk_tables() -> list[str]:
    commonplace = expand(sdk.COMMONPLACE_HEADERS)
    replaced = [
        (header, f"gpuabi/ported/{stand_in}", header in commonplace)
        for stand_in, patterns in sdk.STAND_INS.items()
        for header in expand(patterns)
    ]
    calls = [(stem, library) for library, stems in sdk.LIBRARIES.items() for stem in expand(stems)]
    return [
        _array("ReplacedHeader", "replacedHeaders", replaced),
        _array("LibraryStem", "libraryStems", calls),
        _array("VersionMacro", "versionMacros", sdk.VERSIONS.items()),
        _names("rangeHeaders", sdk.RANGE_HEADERS),
        _names("sdkHeaders", sdk.SDK_HEADERS),
        _names("systemHeaders", sdk.SYSTEM_HEADERS),
        _names("hostTypes", sdk.HOST_TYPES),
        _names("vendorMacros", sdk.MACROS),
        _names("lostGuards", sdk.LOST_GUARDS),
        _names("callsWithoutStatus", sdk.NOT_STATUS),
    ]


def render(interface: Interface) -> str:
    twins = renames(interface)
    remarks = {
        name: (remark, arguments)
        for patterns, arguments, remark in DIFFERENCES
        for name in expand(patterns)
    }
    for name, ours in twins.items():
        if ours in interface.forwarders():
            remarks[name] = ("needs nvcc or hipcc", 0)
    gaps = {name: advice for advice, patterns in NO_TWIN.items() for name in expand(patterns)}
    names = {name: (name, "", advice, 0, False) for name, advice in gaps.items() if "*" not in name}
    for name, ours in twins.items():
        names[name] = (name, ours, *remarks.get(name, ("", 0)), ours in interface.types)
    families = [(name[:-1], "", advice, 0, False) for name, advice in gaps.items() if "*" in name]
    fields = [
        (struct, field, ours)
        for struct, differing in FIELDS.items()
        for patterns, ours in differing.items()
        for field in expand(patterns)
    ]
    declared = {*interface.functions, *interface.types, *interface.inline_functions}
    declared |= {*interface.cplusplus_names, *(each.name for each in interface.constants())}
    return "".join(
        [
            _array("VendorName", "vendorNames", names.values()),
            _array("VendorName", "vendorFamilies", families),
            _array("ExtraArgument", "extraArguments", EXTRA_ARGUMENTS.items()),
            _array("OtherForm", "otherForms", OTHER_FORMS.items()),
            _array("VendorField", "vendorFields", fields),
            _array("std::string_view", "ourNames", [(name,) for name in declared]),
            *_sdk_tables(),
        ]
    )
