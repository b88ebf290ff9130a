"""Living with PyTorch, whichever starts first and with each of its allocators.

Usage: test_pytorch.py LIBGPUABI
"""

import os
import subprocess
import sys
from pathlib import Path

from support import Skip, expect, report

CHECKS = Path(__file__).with_name("beside_pytorch.py")
SKIPPED = 77
ALLOCATORS = {
    "plain allocations": "backend:native",
    "virtual memory": "expandable_segments:True",
    "the driver's pool": "backend:cudaMallocAsync",
}


def start(first, allocator):
    settings = {"GPUABI_BACKENDS": "cuda", "GPUABI_SPLIT": "2"}
    return subprocess.Popen(
        [sys.executable, "-B", CHECKS, sys.argv[1], first],
        env={**os.environ, **settings, "PYTORCH_CUDA_ALLOC_CONF": allocator},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def passes(process):
    output = process.communicate()[0]
    if process.returncode == SKIPPED:
        raise Skip(" ".join(output.split()))
    expect(process.returncode == 0, f"status {process.returncode}\n{output}")


# The processes run side by side, since each spends most of its time importing PyTorch.
report(
    [
        (f"{first} first, with {name}", passes, start(first, allocator))
        for first in ("torch", "gpuabi")
        for name, allocator in ALLOCATORS.items()
    ]
)
