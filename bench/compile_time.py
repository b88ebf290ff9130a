#!/usr/bin/env python3
"""Times gpuabi-cc for three targets against nvcc for one.

It prints a table, and fails if one architecture of each target takes more than twice nvcc's time.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_RATIO = 2.0
USUAL_SOURCE = Path(__file__).resolve().parents[1] / "examples/heat.cu"


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(command: list[str]) -> tuple[float, float]:
    """Returns the wall time and the CPU time."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    job = subprocess.run(command, capture_output=True, text=True, check=False)
    if job.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{job.stderr}")
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="runs of each side, for the median")
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--flag", action="append", default=[],
                        help="an option for both compilers, such as --flag=-Iinclude")
    parser.add_argument("compiler", help="the path of gpuabi-cc")
    parser.add_argument("sources", nargs="*", type=Path, default=[USUAL_SOURCE])
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("it needs at least one round")

    ours = [options.compiler, "--targets=nvidia,amd,host"]
    sides = {
        "nvcc, sm_90": [options.nvcc, "-arch=sm_90"],
        "sm_90, gfx90a and host": [*ours, "-arch=sm_90", "--offload-arch=gfx90a"],
        "The default targets": ours,
    }
    print("| Source | Built for | Time | CPU time | Ratio | Target |")
    print("| --- | --- | --- | --- | --- | --- |")
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        for source in options.sources:
            rest = [*options.flag, "-O3", "-c", str(source), "-o", f"{folder}/out.o"]
            # The sides take turns, so that a change in the machine's speed falls on all.
            rounds = [[seconds([*command, *rest]) for command in sides.values()]
                      for _ in range(options.rounds)]
            medians = [[statistics.median(each) for each in zip(*side)] for side in zip(*rounds)]
            for index, (name, (wall, cpu)) in enumerate(zip(sides, medians)):
                ratio = wall / medians[0][0]
                verdict = "-"
                if index == 1:
                    met = ratio <= MOST_RATIO
                    all_met = all_met and met
                    verdict = f"at most {MOST_RATIO:g}: {'met' if met else 'MISSED'}"
                print(f"| {source.name} | {name} | {wall:.2f} s | {cpu:.2f} s | {ratio:.2f} "
                      f"| {verdict} |", flush=True)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
