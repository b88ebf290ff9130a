"""Runs gpuabi-cc as a user would, in a folder of its own, and reads what it makes."""

import os
import re
import shutil
import struct
import tempfile
from pathlib import Path

from support import attempt, expect, report

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["TEST_BUILD_DIR"])
COMPILER = os.environ["TEST_GPUABI_CC"]
# These say where the vendors' device libraries are.
LIBRARY_FLAGS = [flag for flag in os.environ["TEST_GPUABI_CC_FLAGS"].split("\n") if flag]
HOST = "--targets=host"
KERNEL = "__global__ void kernel(int *out) { *out = 1; }\n"


class Folder:
    """Its path has a space, a quote and a dollar sign, which no shell may get to see."""

    def __init__(self, root):
        self.path = Path(root, "it's $here")
        self.temporary = Path(root, "temporary \"files\"")
        shutil.copytree(HERE / "programs", self.path)
        self.temporary.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.temporary), "LC_ALL": "C",
                            "GPUABI_BACKENDS": "host"}
        # A program must find the library by itself.
        self.environment.pop("LD_LIBRARY_PATH", None)

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, text):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(text)
        return name

    def attempt(self, *command):
        if str(command[0]).startswith("./"):
            command = (self / command[0], *command[1:])
        return attempt(command, cwd=self.path, env=self.environment)

    def run(self, *command):
        result = self.attempt(*command)
        expect(result.returncode == 0, f"{result.args}\n{result.stdout}{result.stderr}")
        return result

    def compile(self, *words):
        """It must succeed, and have nothing to say."""
        result = self.run(COMPILER, *LIBRARY_FLAGS, *words)
        expect(not result.stderr, f"{words} printed:\n{result.stderr}")
        return result.stdout

    def fail(self, *words):
        """Returns the errors of a run that must fail, and leave no file."""
        before = set(self.path.iterdir())
        result = self.attempt(COMPILER, *LIBRARY_FLAGS, *words)
        expect(result.returncode == 1, f"{words} gave {result.returncode}:\n{result.stderr}")
        expect(set(self.path.iterdir()) <= before, f"{words} left a file")
        return result.stderr

    def refuse(self, pattern, *words):
        errors = self.fail(*words)
        expect(re.match(pattern, errors, re.DOTALL) and len(errors.splitlines()) <= 2,
               f"{words} printed this, not {pattern!r}:\n{errors}")

    def prints(self, text, program):
        found = self.run(program).stdout
        expect(found == text, f"{program} printed {found!r}, not {text!r}")

    def parts(self, name):
        """The parts of the file's first image, by the last words of their names."""
        data = (self / name).read_bytes()
        start = data.index(b"__CLANG_OFFLOAD_BUNDLE__")
        position, parts = start + 32, {}
        for _ in range(*struct.unpack_from("<Q", data, start + 24)):
            offset, size, length = struct.unpack_from("<3Q", data, position)
            position += 24 + length
            key = data[position - length:position].decode().split("--")[-1] or "host"
            parts[key] = data[start + offset:start + offset + size]
        return parts

    def needed(self, name):
        return re.findall(r"NEEDED.*\[(.*)\]", self.run("readelf", "-d", name).stdout)


def in_folder(check):
    with tempfile.TemporaryDirectory() as root:
        folder = Folder(root)
        check(folder)
        left = list(folder.temporary.iterdir())
        expect(not left, f"temporary files are left: {left}")


def main(checks):
    report([(check.__name__.replace("_", " "), in_folder, check) for check in checks])
