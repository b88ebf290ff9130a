"""Runs the traced programs, and reads their traces with no help from gpuabi report."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD, CommandTest

TRACED = BUILD / "tests/trace/traced"
# What the build chose: the machine, and nothing else.
MACHINE = {name[len("GPUABI_"):]: value for name, value in os.environ.items()
           if name.startswith("GPUABI_")}
RIG = {"LD_PRELOAD": os.environ.get("TEST_PRELOAD", "")}


def events_in(path):
    """As Perfetto reads it: only the end may be missing. Decoding fails on invalid UTF-8."""
    text = path.read_bytes().decode()
    if not text.endswith("}]"):
        text = text[:text.rindex(",\n")] + "]"
    return json.loads(text)


def nanoseconds(microseconds):
    return round(microseconds * 1000)


class Slice:
    def __init__(self, event, end=None):
        self.name, self.track = event["name"], event["tid"]
        self.start = nanoseconds(event["ts"])
        self.end = nanoseconds(end["ts"]) if end else self.start + nanoseconds(event["dur"])
        self.args = (end or event).get("args", {})


class Trace:
    def __init__(self, path):
        self.path = path
        events = events_in(path)
        self.header = events[0]
        self.complete = events[-1]["name"] == "gpuabi_end" if "name" in events[-1] else False
        self.tracks, self.calls, self.work, open_calls = {}, [], [], {}
        self.ranges = []
        for event in events:
            if event.get("cat") == "device":
                self.work.append(Slice(event))
            elif event.get("cat") == "range":
                self.ranges.append(Slice(event))
            elif event["ph"] == "X":
                self.calls.append(Slice(event))
            elif event["ph"] == "B":
                open_calls.setdefault(event["tid"], []).append(event)
            elif event["ph"] == "E":
                self.calls.append(Slice(open_calls[event["tid"]].pop(), event))
            elif event["name"] == "thread_name":
                self.tracks[event["tid"]] = event["args"]["name"]
        self.unfinished = [event["name"] for stack in open_calls.values() for event in stack]

    def named(self, name):
        return [call for call in self.calls if call.name == name]

    def timed(self, size):
        return [work for work in self.work if work.args.get("bytes") == size]


class TraceTest(CommandTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.path = self.folder / "trace.json"

    def program(self, case, environment=None, **settings):
        """Runs a case, which must succeed, in the test's folder."""
        return self.expect(0, [TRACED, f"--here={case}"], {**MACHINE, **settings},
                           environment={**RIG, **(environment or {})}, cwd=self.folder, timeout=120)

    def trace(self, case, environment=None, **settings):
        result = self.program(case, environment, TRACE=self.path, **settings)
        self.assertEqual(result.stderr, "")
        trace = self.checked(self.path)
        self.assertTrue(trace.complete)
        self.path.unlink()
        return trace

    def killed(self, case, is_ready, environment=None):
        """Kills a case once the bytes of its trace satisfy `is_ready`."""
        variables = {**os.environ, "GPUABI_TRACE": str(self.path), **(environment or {})}
        with subprocess.Popen([TRACED, f"--here={case}"], env=variables) as process:
            try:
                deadline = time.monotonic() + 120
                while not (self.path.exists() and is_ready(self.path.read_bytes())):
                    self.assertIsNone(process.poll())
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.005)
            finally:
                process.kill()
        return self.checked(self.path)

    def checked(self, path):
        """Reads a trace, and checks what holds for all of them."""
        trace = Trace(path)
        self.assertEqual(trace.header["args"]["version"], 1)
        self.assertLessEqual({each.track for each in trace.calls + trace.work}, set(trace.tracks))
        callers = {call.args["id"]: call for call in trace.calls if "id" in call.args}
        free_from = {}
        for work in trace.work:
            self.assertEqual(work.track, work.args["stream"])
            self.assertGreaterEqual(work.start, free_from.get(work.track, 0))
            free_from[work.track] = work.end
            if trace.complete:
                call = callers.pop(work.args["id"])
                self.assertEqual(work.args, call.args)
                self.assertGreaterEqual(work.start, call.start)
        return trace
