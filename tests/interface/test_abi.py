"""The headers honour each record in abi/, and the gate tells a break from an addition."""

import re
import shutil
import tempfile
from pathlib import Path

from apigen.abi import Headers
from support import INCLUDE, ROOT, Skip, expect, report

RECORDS = [path.with_suffix("") for path in sorted((ROOT / "abi").glob("*.abi"))]
RANKS = (INCLUDE / "gpuabi/ranks.h").read_text()
FUNCTION = RANKS[RANKS.index("/**"):RANKS.index("GPUABI_END_DECLS")]
NEW_FUNCTION = FUNCTION.replace("gpuBindLocalRank", "gpuBindNovel")
RESERVED = re.search(r"int reserved\[(\d+)\]", (INCLUDE / "gpuabi/properties.h").read_text())

# The header, the right text, the edited text, and what the complaints must hold.
BREAKS = {
    "a changed enumerator": (
        "peers.h", "gpuRouteStaged = 2", "gpuRouteStaged = 3",
        ["true in c: gpuRouteStaged 2", "from value '2' to '3'"],
    ),
    "a changed macro": (
        "streams.h", "gpuStreamNonBlocking 0x01", "gpuStreamNonBlocking 0x02",
        ["true in c: gpuStreamNonBlocking 1"],
    ),
    "a moved field": (
        "sources.h", "    int optionCount;", "    int added; /**< New. */\n    int optionCount;",
        ["offsetof(gpuCompileInfo, optionCount) 56", "'int optionCount' offset changed"],
    ),
    "a field beside a reserved array that does not shrink": (
        "properties.h", "    int reserved[", "    size_t added; /**< New. */\n    int reserved[",
        ["true in c: sizeof(gpuDeviceProp) 1024", "type size changed"],
    ),
    "another type for a field of a struct with a reserved array": (
        "properties.h", "    int clusterLaunch;", "    float clusterLaunch;",
        ["declared: gpuDeviceProp: int clusterLaunch", "'int' to 'float'"],
    ),
    "a removed function": ("ranks.h", FUNCTION, "", ["1 Removed function", "gpuBindLocalRank"]),
    "a changed parameter": ("ranks.h", "(int *device)", "(long *device)", ["gpuBindLocalRank"]),
    "a removed spelling": (
        "spellings.h", "typedef gpuLimit gpuLimit_t;\n", "", ["sizeof(gpuLimit_t)"],
    ),
    "a dropped const": (
        "modules.h", "const char *path)", "char *path)", ["declared: gpuError_t gpuModuleLoad("],
    ),
    "another type of the same size": (
        "spellings.h", "void *gpuDeviceptr_t", "size_t gpuDeviceptr_t",
        ["declared: typedef void *gpuDeviceptr_t"],
    ),
    "a removed inline helper": (
        "spellings.h", "gpuHostFree(", "gpuHostRelease(", ["declared: inline: gpuHostFree"],
    ),
    "a new function in a released node": (
        "ranks.h", FUNCTION, FUNCTION + NEW_FUNCTION, ["gpuBindNovel is new"],
    ),
}
ADDITIONS = {
    "a new function in a new node": (
        "ranks.h", FUNCTION, FUNCTION + NEW_FUNCTION.replace("@since 1.0", "@since 1.99"),
    ),
    "a field carved from a reserved array": (
        "properties.h", RESERVED[0],
        f"int added; /**< New. */ int reserved[{int(RESERVED[1]) - 1}]",
    ),
    "a new enumerator": (
        "peers.h", "    gpuRouteLocal", "    gpuRouteNovel = 99, /**< New. */\n    gpuRouteLocal",
    ),
}


def complaints(record, header=None, right=None, edited=None):
    if not shutil.which("abidiff"):
        raise Skip("abidiff is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        include = shutil.copytree(INCLUDE, Path(scratch, "include"))
        if header:
            path = include / "gpuabi" / header
            expect(right in path.read_text(), f"{header} no longer has {right}")
            path.write_text(path.read_text().replace(right, edited, 1))
        return "\n".join(Headers(include, Path(scratch)).breaks_of(record))


def passes(record, *edit):
    found = complaints(record, *edit)
    expect(not found, found)


def is_caught(header, right, edited, wanted):
    found = complaints(RECORDS[0], header, right, edited)
    expect(all(each in found for each in wanted), f"wanted {wanted} in: {found}")


def this_release_is_recorded():
    version = re.search(r"\bversion: '(\d+)\.(\d+)", (ROOT / "meson.build").read_text())
    expect(ROOT / "abi" / ".".join(version.groups()) in RECORDS, "run tools/record_abi.py")
    macro = f"#define GPUABI_VERSION {int(version[1]) * 1000 + int(version[2]) * 10} "
    expect(macro in (INCLUDE / "gpuabi/types.h").read_text(), f"types.h lacks {macro}")


report(
    [("this release is recorded, and is the header's", this_release_is_recorded)]
    + [(f"the headers honour {record.name}", passes, record) for record in RECORDS]
    + [(f"{name} is caught", is_caught, *edit) for name, edit in BREAKS.items()]
    + [(f"{name} passes", passes, RECORDS[0], *edit) for name, edit in ADDITIONS.items()]
)
