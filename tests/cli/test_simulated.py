"""The command and the benchmark on the simulated NVIDIA driver."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness import (BUILD, NO_GPU, SIMULATED, SOURCE, CommandTest, main, matrix, preloading, prose,
                     run)

SMALL = ("peers", "--size=64k")
BENCH = BUILD / "bench/gpuabi-bench"
# The simulated driver could not run the kernels that the benchmark compiles.
SMOKE = [BENCH, "--smoke", "--nvrtc=/nonexistent/libnvrtc.so"]
DRAW_CHART = [sys.executable, SOURCE / "bench/draw_chart.py"]


def fault_after_proof(kind):
    """The environment in which late_fault.c breaks the copies from GPU 0 to GPU 1."""
    return preloading("late_fault", TEST_LATE_FAULT=kind)


def pairs_where(report, field, value):
    return [(pair["source"], pair["target"]) for pair in report["pairs"] if pair[field] == value]


class Command(CommandTest):
    def test_info_describes_the_driver_and_its_gpus(self):
        report = self.report(0, {**SIMULATED, "RIG_GPUS": 3}, "info")
        self.assertEqual(report["libraries"],
                         [{"backend": "cuda", "path": SIMULATED["CUDA_LIBRARY"], "refusal": None}])
        self.assertRegex(report["backends"][0]["version"], r"^1\d\.\d$")
        self.assertEqual(report["remarks"], [])
        self.assertEqual(len({device["pci_bus_id"] for device in report["devices"]}), 3)
        for device in report["devices"]:
            self.assertRegex(device["architecture"], r"^sm_\d+$")
            self.assertRegex(device["uuid"], r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")

    def test_a_broken_back_end_is_a_problem_beside_one_that_works(self):
        settings = {"CUDA_LIBRARY": SIMULATED["CUDA_LIBRARY"], "HIP_LIBRARY": __file__}
        for arguments in [["info"], SMALL]:
            report = self.report(1, settings, *arguments)
            self.assertEqual(len(report["devices"]), 2)
            self.assertIn("The hip back end is broken", report["problems"][0])

    def test_routes_follow_the_links(self):
        settings = {**SIMULATED, "RIG_GPUS": 3, "RIG_LINKS": "0>1,1>0"}
        report = self.report(0, settings, *SMALL)
        self.assertEqual(pairs_where(report, "route", "direct"), [(0, 1), (1, 0)])
        self.assertEqual(pairs_where(report, "route", "staged"), [(0, 2), (1, 2), (2, 0), (2, 1)])
        self.report(1, settings, *SMALL, "--require-direct")

    def test_a_link_that_fails_its_proof_is_staged(self):
        report = self.report(0, {**SIMULATED, "RIG_LINK_FAULTS": "0>1:drops,1>0:drops"}, *SMALL)
        self.assertEqual(pairs_where(report, "route", "staged"), [(0, 1), (1, 0)])

    def test_a_link_that_breaks_after_its_proof_is_caught(self):
        for kind, offset in [("drops", 0), ("corrupts", 4096)]:
            with self.subTest(kind):
                report = self.report(1, SIMULATED, *SMALL, environment=fault_after_proof(kind))
                self.assertEqual(pairs_where(report, "data", "wrong"), [(0, 1)])
                self.assertEqual(pairs_where(report, "bytes_per_second", None), [(0, 1)])
                self.assertIn(f"byte {offset} of 65536 is wrong", report["problems"][0])

    def test_a_failed_copy_is_shown_in_its_row_and_column(self):
        text = self.text(1, SIMULATED, *SMALL, environment=fault_after_proof("fails"))
        self.assertEqual(matrix(text, "Data"),
                         {(0, 0): "ok", (0, 1): "failed", (1, 0): "ok", (1, 1): "ok"})
        self.assertRegex(prose(text), r"From 0 to 1: gpuMemcpy\w*: .*cuMemcpyAsync .*999")

    def test_a_split_gpu_is_not_passed_off_as_two(self):
        settings = {**SIMULATED, "RIG_GPUS": 1, "SPLIT": 2}
        devices = self.report(0, settings, *SMALL)["devices"]
        self.assertEqual([device["split"] for device in devices], [True, True])
        self.assertIn("parts of one split GPU", prose(self.text(0, settings, *SMALL)))

    def test_one_gpu_suggests_splitting(self):
        self.assertIn("GPUABI_SPLIT=2", self.text(0, {**SIMULATED, "RIG_GPUS": 1}, *SMALL))


class Benchmark(CommandTest):
    """That it runs, with right data and no misuse of the driver. Its timings are not judged."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.results = Path(folder.name, "results.jsonl")
        self.chart = Path(folder.name, "chart.svg")

    def verdicts(self, settings, *arguments, **options):
        result = run([*SMOKE, *arguments], {**SIMULATED, **settings}, **options)
        self.assertEqual(result.stderr, "")
        self.assertEqual(result.returncode, 3 if "missed" in result.stdout else 0)
        rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines() if "|" in line]
        return {row[0]: row[rows[0].index("Verdict")] for row in rows[2:]}

    def test_every_row_is_measured(self):
        for gpus in [1, 2]:
            with self.subTest(gpus=gpus):
                verdicts = self.verdicts({"RIG_GPUS": gpus})
                # NVIDIA's own runtime does not start on the simulated driver.
                self.assertIn("not measured", verdicts.pop("`gpuGetDevice`"))
                # Nor has it a pool to time ours against.
                self.assertIn("not measured", verdicts.pop("Pool: allocate and free 1 MiB"))
                self.assertIn("no working NVRTC",
                              verdicts.pop("Copies while a kernel fills the GPU"))
                uncompiled = [work for work in verdicts if "no NVRTC" in verdicts[work]]
                self.assertEqual(len(uncompiled), 2)
                unbatched = [work for work in verdicts if "no batched copies" in verdicts[work]]
                self.assertEqual(len(unbatched), 6)
                self.assertEqual(len(verdicts), 125)
                # The simulated driver has no pool handles. Rows about those time and check our side
                # alone, and get no verdict.
                judged = [work for work in verdicts if verdicts[work] in {"met", "**missed**"}]
                self.assertEqual(len(judged), 106)

    def verdict_with_nvrtc(self, group, **options):
        if not os.environ["TEST_NVRTC"]:
            self.skipTest("NVRTC is not installed")
        arguments = [f"--nvrtc={os.environ['TEST_NVRTC']}", f"--json={self.results}", group]
        (verdict,) = self.verdicts({}, *arguments, **options).values()
        return verdict

    def test_a_warm_start_is_timed_without_nvrtc(self):
        self.assertIn(self.verdict_with_nvrtc("start"), {"met", "**missed**"})
        self.assertIn("no NVRTC", json.loads(self.results.read_text().splitlines()[-1])["result"])

    def test_the_stencil_is_compared_with_nvccs_if_there_is_one(self):
        self.assertEqual(self.verdict_with_nvrtc("stencil", environment={"PATH": "/nonexistent"}),
                         "not measured: there is no nvcc")
        if not shutil.which("nvcc"):
            self.skipTest("nvcc is not installed")
        self.assertIn(self.verdict_with_nvrtc("stencil"), {"met", "**missed**"})

    def test_host_kernels_are_measured_with_no_gpu(self):
        verdicts = self.verdicts(NO_GPU, "host")
        self.assertEqual([each in {"met", "**missed**"} for each in verdicts.values()], [True] * 2)

    def test_a_sweep_reports_its_worst_row(self):
        self.verdicts({}, f"--json={self.results}", "--verbose", "one-core")
        records = map(json.loads, self.results.read_text().splitlines())
        *sizes, worst = [row for row in records if "pageable upload" in row.get("work", "")]
        self.assertEqual(len(sizes), 10)
        slowest = min(sizes, key=lambda row: row["speed_up"])
        self.assertEqual(worst["speed_up"], slowest["speed_up"])
        self.assertTrue(worst["work"].endswith(slowest["work"].split(",")[-1]))

    def test_the_chart_is_drawn_from_the_json(self):
        verdicts = self.verdicts({}, f"--json={self.results}", "halo")
        version, _, *rows = map(json.loads, self.results.read_text().splitlines())
        self.assertEqual(version, {"format_version": 1})
        self.assertEqual([row["work"] for row in rows], list(verdicts))
        for row in rows:
            ours, *drivers, _ = [timing["seconds"] for timing in row["timings"]]
            self.assertAlmostEqual(row["speed_up"] * ours / min(filter(None, drivers)), 1, places=3)
        self.expect(0, [*DRAW_CHART, self.results, self.chart], {})
        self.assertEqual(len(ElementTree.parse(self.chart).findall("*[@class='bar']")), 2)

    def test_the_chart_refuses_another_format(self):
        self.results.write_text('{"format_version": 2}\n')
        self.assertIn("format", self.expect(1, [*DRAW_CHART, self.results, self.chart], {}).stderr)
        self.assertFalse(self.chart.exists())

    def test_a_copy_that_is_left_out_is_an_error(self):
        result = self.expect(1, [*SMOKE, "transpose"], SIMULATED,
                             environment=preloading("lazy_copies"))
        self.assertIn("gpuCopyStridedAsync left wrong data at byte 0", result.stderr)

    def test_staging_keeps_to_its_memory(self):
        self.assertEqual(list(self.verdicts({}, "pinned").values()), ["met", "met"])

    def test_a_staged_pair_is_not_timed_as_direct(self):
        (verdict,) = self.verdicts({"RIG_LINKS": "none"}, "direct").values()
        self.assertIn("not measured", verdict)

    def test_wrong_data_is_an_error(self):
        result = self.expect(1, [*SMOKE, "direct"], SIMULATED,
                             environment=fault_after_proof("drops"))
        self.assertIn("wrong data", result.stderr)

    def test_it_says_when_there_is_no_gpu(self):
        self.assertIn("needs an NVIDIA GPU", self.expect(1, [BENCH], NO_GPU).stderr)


if __name__ == "__main__":
    main()
