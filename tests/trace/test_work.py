"""What a trace says of work in streams, on each kind of machine."""

from harness import main
from traces import MACHINE, TraceTest

BACKEND = MACHINE["BACKENDS"]


def unless_hip(test):
    """HIP is slow to start, and these cases do not depend on it."""
    return None if BACKEND == "hip" else test


def part(copies, size, route, source, target):
    return {"copies": copies, "bytes": size, "route": route, "from": source, "to": target}


def copy(*facts):
    return {"work": "copy", **part(*facts)}


def is_in_second_wait(text):
    """It follows the last fill, and the first fill is written before it blocks.

    Between events the file has its closing bracket, which some releases of Perfetto need.
    """
    return (b'Synchronize"},' in text.partition(b'"bytes":102')[2] and b'"device"' in text
            and text.endswith(b"]"))


class Work(TraceTest):
    def check_every_route(self, between_devices, **settings):
        trace = self.trace("work/every_route", **settings)
        mixed = [part(2, 110, "local", "device 0", "device 0"),
                 part(1, 70, "pinned", "pinned", "device 1")]
        expected = [
            ("gpuMemsetAsync", {"work": "fill", "bytes": 100, "to": "device 0"}),
            ("gpuMemcpyAsync", copy(1, 101, "local", "device 0", "device 0")),
            ("gpuMemcpyAsync", copy(1, 102, between_devices, "device 0", "device 1")),
            ("gpuMemcpyAsync", copy(1, 103, "pinned", "device 0", "pinned")),
            ("gpuMemcpyAsync", copy(1, 104, "pageable", "pageable", "device 0")),
            ("gpuMemcpyAsync", copy(1, 105, "host", "pinned", "pinned")),
            ("gpuMemcpy2DAsync", copy(1, 110, "local", "device 0", "device 0")),
            ("gpuCopyBatchAsync",
             {"work": "copy", "copies": 3, "bytes": 180, "route": "mixed", "parts": mixed}),
            ("gpuCopyPlanLaunch", copy(2, 120, "pinned", "device 0", "pinned")),
            ("gpuMemcpy", copy(1, 106, "pageable", "device 1", "pageable")),
            ("gpuMemcpyPeer", copy(1, 107, between_devices, "device 0", "device 1")),
        ]
        calls = [call for call in trace.calls if "work" in call.args]
        self.assertEqual([trace.tracks[call.args.pop("stream")] for call in calls],
                         9 * ["device 0, stream 1"]
                         + ["device 0, null stream", "device 1, null stream"])
        self.assertEqual([call.args.pop("id") for call in calls], [*range(1, len(expected) + 1)])
        self.assertEqual([(call.name, call.args) for call in calls], expected)
        self.assertEqual(len(trace.work), len(expected))
        self.assertEqual(trace.named("gpuMemcpyAsync")[-1].args, {"result": "gpuErrorInvalidValue"})

    @unless_hip
    def test_ranges_surround_their_calls_and_keep_their_names(self):
        trace = self.trace("work/nested_ranges")
        inner, outer = trace.ranges
        call = trace.named("gpuSetDevice")[-1]
        self.assertEqual([outer.name, inner.name], ['the "whole" run', ""])
        self.assertEqual({outer.track, inner.track}, {call.track})
        times = [outer.start, inner.start, call.start, call.end, inner.end, outer.end]
        self.assertEqual(times, sorted(times))

    def test_each_copy_has_its_bytes_and_route(self):
        self.check_every_route("direct", COPY_KERNELS="off")

    @unless_hip
    def test_a_staged_pair_is_named(self):
        self.check_every_route("staged", PEER="staged", SYNC="on")

    def test_work_lies_where_it_ran_and_not_where_it_was_queued(self):
        trace = self.trace("work/a_kernel_behind_a_pause")
        [pause] = [work for work in trace.work if work.name == "host function"]
        [fill] = trace.timed(100)
        wait = next(call for call in trace.named("gpuStreamSynchronize") if call.end > pause.start)
        # The function sleeps for at least 20 ms. The trace's clock may run 0.01% slow.
        self.assertGreater(pause.end - pause.start, 19_900_000)
        self.assertGreater(fill.start - pause.start, 19_900_000)
        self.assertNotEqual(fill.track, pause.track)
        self.assertLessEqual(fill.end, wait.end)
        [launch] = trace.named("gpuModuleLaunchKernel")
        self.assertEqual((launch.args["work"], launch.args["name"]), ("kernel", "boundedIncrement"))
        self.assertIn("boundedIncrement", [work.name for work in trace.work])

    def test_a_capture_is_unharmed_and_its_graph_is_timed_whole(self):
        trace = self.trace("work/a_capture")
        [captured] = [call.args for call in trace.calls if call.args.get("captured")]
        self.assertNotIn(captured["id"], [work.args["id"] for work in trace.work])
        self.assertEqual([len(trace.timed(size)) for size in [101, 102, 103]], [1, 1, 130])
        self.assertEqual([work.name for work in trace.work].count("graph"), 1)

    def test_a_held_stream_holds_up_no_call(self):
        trace = self.trace("work/a_held_stream")
        self.assertEqual([len(trace.timed(size)) for size in [101, 102]], [70, 1])
        self.assertIn({"result": "gpuErrorNotReady"},
                      [call.args for call in trace.named("gpuStreamQuery")])

    def test_work_is_written_when_its_context_ends(self):
        trace = self.trace("work/contexts_that_end")
        self.assertEqual([work.args["bytes"] for work in trace.work], [101, 102])

    @unless_hip
    def test_exit_does_not_wait_for_work(self):
        trace = self.trace("work/exit_with_work_queued")
        self.assertEqual([call.args["bytes"] for call in trace.named("gpuMemsetAsync")], [101, 102])
        self.assertEqual([work.args["bytes"] for work in trace.work], [101])

    @unless_hip
    def test_a_hang_shows_its_call_after_a_kill(self):
        for disk in ["local", "network"]:
            with self.subTest(disk):
                trace = self.killed("work/a_hang", environment={"TEST_DISK": disk},
                                    is_ready=is_in_second_wait)
                self.assertEqual(trace.unfinished, ["gpuStreamSynchronize"])
                self.assertEqual([work.args["bytes"] for work in trace.work], [101])
                [summary] = self.report(0, {}, "report", self.path)["traces"]
                self.assertEqual([call["name"] for call in summary["unfinished_calls"]],
                                 trace.unfinished)
                self.path.unlink()

    @unless_hip
    def test_threads_have_their_own_streams_and_share_events(self):
        trace = self.trace("work/short_lived_threads")
        self.assertEqual(len({work.track for work in trace.work}), 200)
        for call in trace.named("gpuMemsetAsync"):
            self.assertEqual(trace.tracks[call.args["stream"]],
                             f"device 0, stream of thread {call.track}")


if BACKEND == "host":
    class Bounds(TraceTest):
        def test_unfinished_work_is_bounded_and_timing_resumes(self):
            trace = self.trace("work/more_unfinished_work_than_is_timed")
            self.assertEqual(len(trace.named("gpuMemsetAsync")), 4400)
            # The gate is one of the 4,096.
            self.assertEqual([len(trace.timed(size)) for size in [8, 101]], [4095, 1])

if BACKEND == "cuda":
    class Faults(TraceTest):
        def test_a_failure_of_timing_is_not_the_programs(self):
            for refused in ["cuEventRecord", "cuEventElapsedTime*"]:
                with self.subTest(refused):
                    trace = self.trace(f"work/a_vendor_that_refuses: {refused}")
                    copies = [call for call in trace.calls if call.args.get("bytes") == 101]
                    self.assertEqual((len(copies), trace.timed(101)), (3, []))


if __name__ == "__main__":
    main()
