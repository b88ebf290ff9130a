"""gpuabi bench on host devices and on the simulated NVIDIA driver. No time is judged."""

import os
import re

from harness import BUILD, HOST, NO_GPU, SIMULATED, BenchTest, main, preloading, prose

QUICK = ("bench", "--quick")
OUT_OF_MEMORY = 2
UNKNOWN_ERROR = 999


def failing(calls, code):
    return preloading("bench_fault", TEST_FAILING_CALLS=calls, TEST_FAILURE_CODE=str(code))


def table(text):
    """The cells of each row of results, after its kind and its size."""
    heading, *rows = text.split("every byte compared\n")[1].split("\n\n")[0].splitlines()
    assert {len(row) for row in rows} == {len(heading)}, f"not aligned:\n{text}"
    return {tuple(cells[:2]): cells[2:] for cells in (re.split(" {2,}", row[2:]) for row in rows)}


def kinds(report):
    return [comparison["kind"] for comparison in report["comparisons"]]


class Reports(BenchTest):
    def test_host_devices_are_compared_with_a_copy_for_each_row(self):
        report = self.compare_all(HOST, ["gpuMemcpyAsync"] * 3)
        self.assertIsNone(report["vendor_library"])
        self.assertIn("Host devices have no vendor",
                      prose(self.text(0, HOST, *QUICK, "--kinds=batch")))

    def test_cuda_is_compared_with_the_driver_in_use(self):
        for settings in [{}, {"COPY_KERNELS": "off"}]:
            with self.subTest(settings):
                report = self.compare_all(
                    {**SIMULATED, **settings},
                    ["cuMemcpyAsync", "cuMemcpy2DAsync_v2", "cuMemcpy3DAsync_v2"])
                self.assertEqual(report["vendor_library"], SIMULATED["CUDA_LIBRARY"])

    def test_the_sizes_are_full_unless_quick(self):
        report = self.report(0, HOST, "bench", "--kinds=batch")
        self.assertFalse(report["quick"])
        self.assertEqual(report["comparisons"][0]["copy_bytes"], 1024 * 4096)

    def test_the_table_has_a_row_for_each_kind_and_size(self):
        text = self.text(0, SIMULATED, *QUICK, "--kinds=pageable-upload,halo-to-pinned")
        rows = table(text)
        self.assertEqual(list(rows), [("pageable-upload", "256 KiB"), ("pageable-upload", "4 MiB"),
                                      ("halo-to-pinned", "13.6 KiB")])
        for cells in rows.values():
            self.assertRegex(" ".join(cells), r"^([\d.]+ ){5}ok$")
        self.assertEqual(text.count("pageable-upload: gpuMemcpyAsync against cuMemcpyAsync"), 1)
        self.assertIn("gpuCopyPlanLaunch against a loop of cuMemcpy3DAsync_v2", text)
        self.assertTrue(text.endswith("All is well.\n"))

    def test_it_says_which_settings_were_in_force(self):
        arguments = (*QUICK, "--kinds=batch")
        one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
        text = prose(self.text(0, {**HOST, "SYNC": "yes"}, *arguments, **one_core))
        for line in ["GPUABI_SYNC yes", "GPUABI_COPY_KERNELS unset: on", "affinity mask 1 core "]:
            self.assertIn(line, text)
        report = self.report(0, {**HOST, "COPY_KERNELS": "off"}, *arguments)
        self.assertEqual(report["core_count"], len(os.sched_getaffinity(0)))
        values = {setting["name"]: setting["value"] for setting in report["settings"]}
        self.assertEqual(values["GPUABI_COPY_KERNELS"], "off")


class Choices(BenchTest):
    def test_kinds_are_picked_by_name_or_by_first_word(self):
        report = self.report(0, HOST, *QUICK, "--kinds", "x-face,halo,halo-to-device")
        self.assertEqual(kinds(report), ["halo-to-device", "halo-to-pinned", "x-face"])

    def test_the_baseline_follows_the_device(self):
        settings = {**SIMULATED, "BACKENDS": "cuda,host", "RIG_GPUS": 2, "SPLIT": 2}
        for device, call in [(3, "cuMemcpyAsync"), (4, "gpuMemcpyAsync")]:
            with self.subTest(device):
                report = self.report(0, settings, *QUICK, "--kinds=batch", f"--device={device}")
                self.assertEqual(report["device"], device)
                self.assertEqual(report["comparisons"][0]["baseline"]["call"], call)

    def test_a_missing_device_is_a_problem(self):
        self.assertIn("There is no device 2: the last is 1.",
                      self.text(1, HOST, *QUICK, "--device=2"))
        self.assertEqual(self.report(1, NO_GPU, *QUICK)["comparisons"], [])


class Faults(BenchTest):
    def spoiled(self, settings, kind, environment):
        """The report's one comparison, and its one problem."""
        report = self.report(1, settings, *QUICK, f"--kinds={kind}", environment=environment)
        (comparison,), (problem,) = report["comparisons"], report["problems"]
        self.assertIsNone(comparison["speedup"])
        return comparison, problem

    def test_one_missing_byte_is_caught_before_and_after_the_timing(self):
        for turn in ["first", "later"]:
            with self.subTest(turn):
                fault = preloading("bench_fault", TEST_SHORT_BATCH=turn)
                comparison, problem = self.spoiled(HOST, "batch", fault)
                self.assertEqual(comparison["gpuabi"]["data"], "wrong")
                self.assertIsNone(comparison["gpuabi"]["seconds"])
                self.assertEqual(comparison["baseline"]["data"], "ok")
                self.assertRegex(problem, "^batch .* through gpuabi: .*byte 131071 of 131072 is")

    def test_a_baseline_that_copies_nothing_does_not_pass_on_our_data(self):
        settings = {**SIMULATED, "CUDA_LIBRARY": BUILD / "tests/cli/libidle_driver.so"}
        report = self.report(1, settings, *QUICK, "--kinds=halo,x-face")
        self.assertEqual(len(report["comparisons"]), 3)
        for comparison in report["comparisons"]:
            self.assertEqual(comparison["baseline"]["data"], "wrong")
            self.assertIn("byte 0 of", comparison["baseline"]["error"])
        for halo in report["comparisons"][:2]:
            self.assertEqual(halo["gpuabi"]["data"], "ok")

    def test_a_failed_call_is_named_and_hides_no_other_row(self):
        text = self.text(1, SIMULATED, *QUICK, "--kinds=halo-to-device,x-face",
                         environment=failing("cuMemcpy3DAsync_v2", UNKNOWN_ERROR))
        halo, face = table(text).values()
        self.assertEqual(halo[2:], ["-", "-", "-", "failed"])
        self.assertEqual(face[-1], "ok")
        self.assertIn("the baseline: cuMemcpy3DAsync_v2 failed with error 999", prose(text))

    def test_a_failed_allocation_is_no_shortage(self):
        comparison, problem = self.spoiled(SIMULATED, "batch",
                                           failing("cuMemAlloc_v2", UNKNOWN_ERROR))
        self.assertIsNone(comparison["skip_reason"])
        self.assertRegex(problem, "both ways: gpuMalloc: .*999")

    def test_a_row_without_room_is_skipped_with_the_reason(self):
        text = self.text(0, SIMULATED, *QUICK, "--kinds=pinned-upload,device-to-device",
                         environment=failing("cuMemHostAlloc", OUT_OF_MEMORY))
        self.assertEqual([cells[-1] for cells in table(text).values()], ["skipped", "ok"])
        self.assertIn("Skipped pinned-upload of 4 MiB: there is no room for 4 MiB of pinned memory",
                      prose(text))

    def test_room_for_no_row_is_a_problem(self):
        report = self.report(1, SIMULATED, "bench", "--kinds=halo,x-face,transpose",
                             environment=failing("cuMemAlloc_v2", OUT_OF_MEMORY))
        self.assertIn("Nothing was measured", report["problems"][0])
        halo = (258**3 - 256**3) * 8
        self.assertEqual([each["copy_bytes"] for each in report["comparisons"]],
                         [halo, halo, 512**2 * 8, 8192**2 * 8])
        for comparison in report["comparisons"]:
            self.assertRegex(comparison["skip_reason"], "no room for .* of device memory")
            self.assertEqual((comparison["gpuabi"], comparison["baseline"]), (None, None))


if __name__ == "__main__":
    main()
