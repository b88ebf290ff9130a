"""The trace's file, the log and the profilers' ranges, none of which depends on the back end."""

import re
import signal
import time

from harness import BUILD, main, preloading
from traces import MACHINE, TRACED, TraceTest

DISKS = [{"TEST_DISK": "local"}, {"TEST_DISK": "network"}]
RANK_3 = {"OMPI_COMM_WORLD_RANK": "3"}
MANY = 10000


class Files(TraceTest):
    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_every_call_is_there_on_any_disk(self):
        for disk in DISKS:
            with self.subTest(disk):
                calls = self.trace("files/many_calls", disk).named("gpuGetDevice")
                self.assertEqual(len(calls), MANY)
                self.assertTrue(all(one.end <= other.start for one, other in zip(calls, calls[1:])))

    def test_threads_have_their_own_rows(self):
        tracks = [call.track for call in self.trace("files/threads").calls]
        self.assertEqual(sorted(map(tracks.count, set(tracks))), [1, 500, 500, 500, 500])

    def test_the_header_tells_the_process(self):
        before = time.time()
        self.program("files/one_call", RANK_3, TRACE="%p")
        header = self.checked(self.folder / self.files()[0]).header
        self.assertEqual([str(header["pid"])], self.files())
        self.assertEqual((header["args"]["rank"], header["args"]["program"]), (3, "traced"))
        self.assertLess(before - 1, header["args"]["unix_microseconds"] / 1e6)
        self.assertLess(header["args"]["unix_microseconds"] / 1e6, time.time() + 1)

    def test_names_of_files(self):
        for pattern, launcher, name in [
            ("t.json", {}, r"t\.json"),
            ("t.json", RANK_3, r"t\.3\.json"),
            ("./t", RANK_3, r"t\.3"),
            ("t%r.json", RANK_3, r"t3\.json"),
            ("t%r.json", {}, r"t0\.json"),
            ("%%r%x%", {}, "%r%x%"),
            ("ON", {}, r"gpuabi-\d+\.json"),
        ]:
            with self.subTest(pattern):
                self.assertEqual(self.program("files/one_call", launcher, TRACE=pattern).stderr, "")
                [found] = self.files()
                self.assertRegex(found, f"^{name}$")
                (self.folder / found).unlink()
        self.program("files/one_call", TRACE="off")
        self.assertEqual(self.files(), [])

    def test_no_file_is_replaced(self):
        self.path.write_text("precious")
        complaint = self.program("files/one_call", TRACE="trace.json").stderr
        [other] = re.findall(r"trace.json exists, so the trace goes to (trace-\d+.json)\n$",
                             complaint)
        self.assertEqual(self.path.read_text(), "precious")
        self.assertTrue(self.checked(self.folder / other).complete)

    def test_a_file_that_cannot_be_made_is_reported_once(self):
        for path, reason in [("missing/t.json", "No such file"), (".", "not a regular file")]:
            with self.subTest(path):
                [line] = self.program("files/many_calls", RANK_3, TRACE=path).stderr.splitlines()
                self.assertRegex(line, f"GPUABI_TRACE: .*{reason}.*runs on")
                self.assertEqual(self.files(), [])

    def test_a_file_that_cannot_grow_is_reported_once_and_stays_readable(self):
        for disk in DISKS:
            for case, reason in [("a_disk_that_fills", "No space"), ("a_limit_on_files", "large")]:
                with self.subTest(disk=disk, case=case):
                    result = self.program(f"files/{case}", disk, TRACE=self.path)
                    [line] = result.stderr.splitlines()
                    self.assertRegex(line, f"cannot write {re.escape(str(self.path))}: .*{reason}")
                    trace = self.checked(self.path)
                    self.assertFalse(trace.complete)
                    self.assertGreater(len(trace.calls), MANY / 2)
                    self.path.unlink()

    def test_a_kill_among_busy_threads_damages_only_the_end(self):
        trace = self.killed("files/threads_until_killed", lambda text: len(text) > 300_000,
                            DISKS[0])
        [summary] = self.report(0, {}, "report", self.path)["traces"]
        # An event that lacks only its newline counts there.
        self.assertIn(summary["count"] - len(trace.calls), [0, 1])

    def test_a_crash_loses_no_call_up_to_one_that_failed(self):
        self.expect(-signal.SIGKILL, [TRACED, "--here=files/a_crash"],
                    {**MACHINE, "TRACE": self.path}, environment=DISKS[0])
        self.assertEqual([call.name for call in self.checked(self.path).calls],
                         100 * ["gpuGetDevice"] + ["gpuSetDevice"])

    def test_a_forked_child_leaves_the_trace_alone(self):
        for disk in DISKS:
            with self.subTest(disk):
                self.assertEqual(len(self.trace("files/a_fork", disk).calls), 1 + MANY)

    def test_the_trace_does_not_take_the_place_of_a_closed_output(self):
        self.assertEqual(len(self.trace("files/closed_output").named("gpuGetDevice")), 1)

    def test_names_are_escaped(self):
        for typed, read in [
            (b'q"b\\}],\n\t\x7f\x1b', 'q"b\\}],\n\t\x7f\x1b'),
            ("é€😀".encode(), "é€😀"),
            (b"\xff \x80 \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2(\xe2\x82",
             "? ? ?? ??? ???? ?(??".replace("?", "\ufffd")),
            (b"\x01" * 5000, "\x01" * 1024),
        ]:
            with self.subTest(read[:20]):
                name = typed.decode(errors="surrogateescape")
                trace = self.trace("files/names", {"TEST_NAME": name})
                [call] = trace.named(read)
                self.assertEqual([call.args["name"], trace.work[0].name], [read, read])
                self.assertIn('a"\\\n\ufffd', trace.tracks.values())

    def test_calls_nest(self):
        trace = self.trace("files/nested_calls")
        self.assertEqual([call.name for call in trace.calls],
                         ["inner", "inner", "inner", "outer", "gpuGetDevice"])
        # They queue nothing, and an event in the null stream would order the others.
        self.assertEqual(trace.work, [])


class Log(TraceTest):
    def test_lines_are_whole_and_name_rank_and_thread(self):
        lines = self.program("files/threads", RANK_3, LOG="api").stderr.splitlines()
        said = {}
        for line in lines:
            thread, text = re.fullmatch(r"gpuabi\[rank 3, \d+:(\d+)\] (.*)", line).groups()
            said.setdefault(thread, []).append(text)
        call = ["gpuGetDevice", "gpuGetDevice returned gpuSuccess"]
        self.assertEqual(sorted(said.values()), [call] + 4 * [500 * call])

    def test_a_failure_is_logged_with_its_cause(self):
        self.assertRegex(self.program("files/a_failure", LOG="api").stderr,
                         r"^gpuabi\[\d+:\d+\] gpuSetDevice\n"
                         r"gpuabi\[\d+:\d+\] gpuSetDevice failed with gpuErrorInvalidDevice: "
                         r".*99.*\n$")

    def test_each_line_of_a_message_has_the_prefix(self):
        log = self.program("files/names", {"TEST_NAME": "one\ntwo"}, LOG="api").stderr
        self.assertRegex(log, r"\] one\ngpuabi\[\d+:\d+\] two\n")


class Profilers(TraceTest):
    TOOL = BUILD / "tests/trace/libprofiler.so"

    def ranges(self, environment):
        result = self.program("files/a_failure", environment)
        self.assertEqual(result.stderr, "")
        return result.stdout.splitlines()

    def test_nvtx(self):
        attached = {"NVTX_INJECTION64_PATH": str(self.TOOL)}
        self.assertEqual(self.ranges(attached), ["NVTX push gpuSetDevice", "NVTX pop"])
        self.assertEqual(self.ranges({**attached, "TEST_TOOL_DECLINES": "1"}), [])

    def test_the_programs_own_ranges_reach_the_tool(self):
        result = self.program("work/nested_ranges", {"NVTX_INJECTION64_PATH": str(self.TOOL)})
        self.assertEqual(result.stdout.splitlines(),
                         ['NVTX push the "whole" run', "NVTX push ", "NVTX push gpuSetDevice"]
                         + 3 * ["NVTX pop"])

    def test_what_is_no_tool_is_ignored(self):
        for path in ["/nonexistent/libtool.so", "libm.so.6"]:
            self.assertEqual(self.ranges({"NVTX_INJECTION64_PATH": path}), [])

    def test_roctx_needs_its_library_and_a_tool(self):
        loaded = preloading("profiler", LD_LIBRARY_PATH=str(self.TOOL.parent))
        for tool in [{"ROCP_TOOL_LIBRARIES": "tool.so"}, {"ROCTRACER_DOMAIN": "roctx"}]:
            self.assertEqual(self.ranges({**loaded, **tool}),
                             ["ROCTx push gpuSetDevice", "ROCTx pop"])
            self.assertEqual(self.ranges(tool), [])
        self.assertEqual(self.ranges(loaded), [])


if __name__ == "__main__":
    main()
