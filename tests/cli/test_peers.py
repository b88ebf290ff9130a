"""gpuabi peers, on host devices and with no GPU."""

import fcntl
import itertools
import os
import struct
import subprocess
import termios

from harness import GPUABI, HOST, NO_GPU, CommandTest, main, matrix, prose, run

SMALL = ("peers", "--size=4k")


def on_terminal(stream, settings, columns=80):
    """What gpuabi peers writes to "stdout" or "stderr" when that is a terminal."""
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    # The reader runs alongside, since a terminal holds only a few kilobytes.
    with subprocess.Popen(["cat"], stdin=screen, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as reader:
        os.close(screen)
        run([GPUABI, *SMALL], settings, {"TERM": "xterm"}, **{stream: terminal})
        os.close(terminal)
        return reader.stdout.read().decode().replace("\r\n", "\n")


class Peers(CommandTest):
    def test_every_ordered_pair_is_verified_and_timed(self):
        # More than one piece of the pattern, and no whole number of words.
        report = self.report(0, {**HOST, "HOST_DEVICES": 3}, "peers", "--size", "4194307")
        self.assertEqual([(pair["source"], pair["target"]) for pair in report["pairs"]],
                         list(itertools.product(range(3), repeat=2)))
        for pair in report["pairs"]:
            route = "local" if pair["source"] == pair["target"] else "direct"
            self.assertEqual((pair["route"], pair["data"], pair["error"]), (route, "ok", None))
            self.assertTrue(pair["reason"])
            self.assertGreater(pair["bytes_per_second"], 0)
            self.assertGreater(pair["latency_seconds"], 0)

    def test_host_devices_are_not_passed_off_as_gpus(self):
        self.assertIn("not GPUs", prose(self.text(0, HOST, *SMALL)))

    def test_staging_is_a_problem_only_when_asked(self):
        staged = {**HOST, "PEER": "staged"}
        self.report(0, HOST, *SMALL, "--require-direct")
        self.report(0, staged, *SMALL)
        report = self.report(1, staged, *SMALL, "--require-direct")
        self.assertEqual(len(report["problems"]), 1)
        self.assertIn("From 0 to 1, and 1 more pair: staged", report["problems"][0])
        self.assertEqual({pair["data"] for pair in report["pairs"]}, {"ok"})

    def test_the_legend_gives_each_routes_reason(self):
        staged = {**HOST, "PEER": "staged"}
        text = self.text(0, staged, *SMALL)
        labels = matrix(text, "Route")
        for pair in self.report(0, staged, *SMALL)["pairs"]:
            label = labels[pair["source"], pair["target"]]
            self.assertIn(f"{label} {pair['route']}: {pair['reason']}", prose(text))

    def test_sixteen_devices_fit_a_narrow_terminal(self):
        text = on_terminal("stdout", {**HOST, "HOST_DEVICES": 16}, columns=80)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        for title in ["Route", "Data", "Bandwidth", "Latency"]:
            self.assertEqual(set(matrix(text, title)), set(itertools.product(range(16), repeat=2)))

    def test_progress_is_shown_on_a_terminal_and_erased(self):
        progress = on_terminal("stderr", HOST)
        self.assertIn("Copying from 1 to 0 (3 of 4)", progress)
        self.assertTrue(progress.endswith("\r\x1b[K"))

    def test_a_size_that_does_not_fit_fails_every_pair(self):
        for pair in self.report(1, HOST, "peers", "--size=1000T")["pairs"]:
            self.assertEqual((pair["data"], pair["bytes_per_second"]), ("failed", None))
            self.assertIn("gpuMalloc", pair["error"])

    def test_no_gpu_is_a_problem(self):
        self.assertEqual(self.report(1, NO_GPU, "peers")["pairs"], [])
        self.assertIn(NO_GPU["CUDA_LIBRARY"], self.text(1, NO_GPU, "peers"))


if __name__ == "__main__":
    main()
