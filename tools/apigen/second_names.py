"""The second name of each call, which files that have not been ported bind to.

Such a program may define a gpuMalloc of its own, but no __gpuabi_Malloc. Most second names are
aliases. src/common/api/unported.hpp declares the others, which behave as the vendors' calls do.
"""

from __future__ import annotations

import functools
import re
from pathlib import Path

from .model import Interface

SINCE = (1, 1)
_DECLARATIONS = Path(__file__).resolve().parents[2] / "src/common/api/unported.hpp"


def second_name(call: str) -> str:
    return call.replace("gpu", "__gpuabi_", 1)


@functools.lru_cache(maxsize=None)
def defined_apart() -> dict[str, str]:
    """For each second name that is no alias, the call that it stands for."""
    text = _DECLARATIONS.read_text(encoding="utf-8")
    declared = re.findall(r"^GPUABI_UNPORTED\((\w+), \w+, (\w+)\);", text, re.MULTILINE)
    return {f"__gpuabi_{stem}": call for call, stem in declared}


def releases(interface: Interface) -> dict[str, tuple[int, int]]:
    """Every second name, with the release that brought it."""
    calls = {second_name(call): call for call in interface.functions} | defined_apart()
    return {
        name: max(SINCE, interface.functions[call].since)
        for name, call in calls.items()
        if call in interface.functions
    }


def render(interface: Interface) -> str:
    """The linker script that makes the aliases."""
    aliases = [call for call in interface.functions if second_name(call) not in defined_apart()]
    lines = [f"{second_name(call)} = {call};" for call in aliases]
    return "\n".join(["/* Generated from the public headers. */", *lines, ""])
