"""The linker's version script: each function in the node of its @since, and nothing else."""

from __future__ import annotations

from . import second_names
from .model import Interface


def render(interface: Interface) -> str:
    exports = {name: function.since for name, function in interface.functions.items()}
    exports |= second_names.releases(interface)
    lines = ["/* Generated from the public headers. */"]
    parent = None
    for release in sorted(set(exports.values())):
        node = "GPUABI_{}.{}".format(*release)
        lines += [f"{node} {{", "global:"]
        lines += sorted(f"    {name};" for name, since in exports.items() if since == release)
        lines += [f"}} {parent};"] if parent else ["local:", "    *;", "};"]
        parent = node
    return "\n".join(lines) + "\n"
