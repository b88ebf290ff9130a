"""The linker's version script: each function in the node of its @since, and nothing else."""

from __future__ import annotations

from .model import Interface


def render(interface: Interface) -> str:
    functions = interface.functions.values()
    lines = ["/* Generated from the public headers. */"]
    parent = None
    for since in sorted({function.since for function in functions}):
        node = "GPUABI_{}.{}".format(*since)
        lines += [f"{node} {{", "global:"]
        lines += sorted(f"    {each.name};" for each in functions if each.since == since)
        lines += [f"}} {parent};"] if parent else ["local:", "    *;", "};"]
        parent = node
    return "\n".join(lines) + "\n"
