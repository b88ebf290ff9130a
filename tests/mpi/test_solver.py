"""One of the Jacobi solvers, against a serial one that has no blocks and no ghost cells."""

import functools
import itertools
import os
import re
import sys
import tempfile
import unittest
from array import array
from collections import Counter
from pathlib import Path

from harness import GPUABI, SOURCE, main, run
from ranks import OPEN_MPI, run_ranks

SOLVER = os.environ["TEST_SOLVER"]
SETTINGS = {"BACKENDS": os.environ["TEST_BACKENDS"]}
# No edge divides evenly, and x needs more than one block of threads.
CELLS = (37, 11, 7)
STEPS = 12


@functools.lru_cache(maxsize=None)
def reference(cells, steps):
    """The grid after some steps, x fastest. It adds in the kernel's order, so all bits agree."""
    nx, ny, nz = cells
    points = list(itertools.product(range(nz), range(ny), range(nx)))
    if steps == 0:
        return [0.0] * len(points)
    u = reference(cells, steps - 1)

    def at(x, y, z):
        return u[(z % nz * ny + y % ny) * nx + x % nx]

    return [
        ((x * y + 3 * y * z + 5 * z * x + 7 * x + 11 * y + 13 * z) % 101
         + (at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z)
            + at(x, y, z - 1) + at(x, y, z + 1))) / 7
        for z, y, x in points
    ]


class Solver(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.output = Path(folder.name, "grid")

    def solve(self, ranks, *options, cells=CELLS, steps=STEPS, settings=SETTINGS, lost_copy=None):
        """The finished job, and how many cells of its grid are wrong."""
        expected = reference(cells, steps)
        self.output.write_bytes(bytes(8 * len(expected) + 8))  # A longer file must be cut.
        command = [SOLVER, *cells, steps, f"--output={self.output}", *options]
        job = run_ranks(ranks, command, settings, lost_copy)
        self.assertEqual(job.returncode, 0, job.stderr)
        grid = array("d", self.output.read_bytes())
        self.assertEqual(len(grid), len(expected))
        return job, sum(found != wanted for found, wanted in zip(grid, expected))

    def check(self, ranks, sent, *options, cells=CELLS, steps=STEPS):
        """`sent` is how many faces must go through MPI."""
        job, wrong = self.solve(ranks, *options, cells=cells, steps=steps)
        self.assertEqual(wrong, 0)
        self.assertIn(f"{6 * ranks - sent} written in place, {sent} sent through MPI", job.stdout)
        change = max(abs(last - previous) for last, previous
                     in zip(reference(cells, steps), reference(cells, steps - 1)))
        self.assertIn(f"Largest change in the last step: {change:.6E}", job.stdout)

    def test_1_rank_in_place(self):
        self.check(1, 0)

    def test_2_ranks_in_place(self):
        self.check(2, 0)

    def test_4_ranks_in_place(self):
        self.check(4, 0)

    def test_8_ranks_in_place(self):
        self.check(8, 0)

    def test_1_rank_via_mpi(self):
        self.check(1, 6, "--via-mpi")

    def test_2_ranks_via_mpi(self):
        self.check(2, 12, "--via-mpi")

    def test_4_ranks_via_mpi(self):
        self.check(4, 24, "--via-mpi")

    def test_8_ranks_via_mpi(self):
        self.check(8, 48, "--via-mpi")

    def test_a_ring_of_3_has_a_different_path_on_each_side(self):
        self.check(3, 4, "--node-size=2", steps=STEPS - 1)

    def test_8_ranks_on_uneven_nodes(self):
        # Of a cube's 12 edges, 2 + 1 + 1 lie within the nodes 012, 345 and 67. Each is 4 faces.
        self.check(8, 32, "--node-size=3")

    def test_blocks_of_one_cell(self):
        self.check(4, 8, "--node-size=2", cells=(1, 2, 3))

    def test_a_lost_face_would_be_noticed(self):
        for options in [[], ["--via-mpi"]]:
            with self.subTest(options):
                self.assertGreater(self.solve(2, *options, lost_copy=5)[1], 0)

    def test_all_that_is_made_is_released(self):
        job, _ = self.solve(2, "--node-size=1", settings={**SETTINGS, "LOG": "api"})
        calls = Counter(re.findall(r"\bgpu[A-Z]\w+", job.stderr))
        for makes, release in [
            (["gpuMalloc"], "gpuFree"),
            (["gpuMallocHost", "gpuHostAlloc"], "gpuFreeHost"),
            (["gpuIpcOpenMemHandle"], "gpuIpcCloseMemHandle"),
            (["gpuCopyPlanCreate"], "gpuCopyPlanDestroy"),
            (["gpuStreamCreate"], "gpuStreamDestroy"),
        ]:
            self.assertGreater(calls[release], 0, release)
            self.assertEqual(sum(calls[make] for make in makes), calls[release], release)

    def test_the_checker_finds_nothing(self):
        job, wrong = self.solve(3, "--node-size=2", settings={**SETTINGS, "CHECK": "abort"})
        self.assertEqual(wrong, 0)
        self.assertNotIn("check:", job.stderr)

    def test_the_cost_of_checking_can_be_measured(self):
        script = [sys.executable, SOURCE / "bench/checking_cost.py", "--quick", "--rounds=1"]
        job = run([*script, os.environ["TEST_MPIRUN"], "-n", "1", SOLVER], SETTINGS, OPEN_MPI)
        self.assertEqual(job.returncode, 0, job.stderr)
        self.assertRegex(job.stdout, r"16\^3 \| [\d.]+ us \| [\d.]+ us \| [\d.]+ \|")

    def test_a_mistake_is_named_once(self):
        for arguments, message in [
            ("8 8 8", "too few arguments"),
            ("8 8 8x 1", "expected a positive number, not 8x"),
            ("8 8 8 4294967297", "expected a positive number, not 4294967297"),
            ("8 8 8 1 --node-size=0", "expected a positive number, not 0"),
            ("8 8 8 1 --fast", "unknown option --fast"),
            ("8 8 1 1", "an edge needs a cell for each rank along it"),
            ("10001 8 8 1", "at most 10000"),
            (f"8 8 8 1 --output={self.output}/absent", f"cannot create {self.output}/absent"),
        ]:
            with self.subTest(arguments):
                job = run_ranks(2, [SOLVER, *arguments.split(" ", 4)], SETTINGS)
                self.assertEqual(job.returncode, 2, job.stderr)
                self.assertEqual(job.stderr.count(message), 1, job.stderr)

    def test_a_failure_of_the_library_is_quoted(self):
        job = run_ranks(2, [SOLVER, 8, 8, 8, 1], {"BACKENDS": "abacus"})
        self.assertEqual(job.returncode, 1)
        self.assertIn('gpuBindLocalRank: GPUABI_BACKENDS="abacus"', job.stderr)


if __name__ == "__main__":
    if not SETTINGS["BACKENDS"] and run([GPUABI, "info"], {}).returncode != 0:
        print("1..0 # SKIP this machine has no working GPU")
        sys.exit()
    main()
