"""What the tests of gpuabi port share: a folder of files, and ways to port and judge them."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from harness import BUILD, GPUABI, HOST, SOURCE, CommandTest

# Any start of the library would fail on this, or show in the log.
NEVER_STARTED = {"BACKENDS": "nonsense", "LOG": "all"}
BEFORE, AFTER = b"#include <cuda.h>\ncuInit(0);\n", b"#include <gpuabi.h>\ngpuInit(0);\n"
OURS = "#include <gpuabi.h>\n"


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")


def listed(result):
    """The lines of standard error before the summary, which must be there."""
    return re.fullmatch(r"(?s)(.*)Files (changed|in the diff): .*", result.stderr)[1].splitlines()


class PortTest(CommandTest):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, content=BEFORE):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(as_bytes(content))
        return path

    def port(self, *arguments, status=0, **options):
        command = [GPUABI, "port", *arguments]
        return self.expect(status, command, NEVER_STARTED, cwd=self.folder, **options)

    def diff(self, *arguments):
        """Through a file, since a pipe in text mode would change the line ends."""
        with tempfile.TemporaryFile() as output:
            self.port(*arguments, stdout=output)
            output.seek(0)
            return output.read()

    def ports(self, files, *operands):
        """`files` has the text before and after by name. Each way of applying must give that."""
        operands = operands or files
        appliers = [["patch", "-p0", "--fuzz=0", "-i"], ["git", "apply"], None]
        for applier in appliers:
            for name, (before, _) in files.items():
                self.write(name, before)
            if applier:
                diff = self.write("all.diff", self.diff("--", *operands))
                outside_git = {"GIT_CEILING_DIRECTORIES": str(self.folder.parent)}
                applied = self.expect(0, [*applier, diff], {}, cwd=self.folder,
                                      environment=outside_git)
                self.assertNotIn("offset", applied.stdout)
            else:
                self.assertEqual(self.port("--in-place", "--", *operands).stdout, "")
            for name, (_, after) in files.items():
                found = (self.folder / name).read_bytes()
                self.assertEqual(found, as_bytes(after), f"{name} by {applier}")
        self.assertEqual(self.diff("--", *operands), b"", "a second run changes something")

    def keeps(self, files):
        """A port of the folder changes none of the files. Returns what it lists."""
        for name, text in files.items():
            self.write(name, text)
        result = self.port("--in-place", ".")
        self.assertEqual({name: (self.folder / name).read_text() for name in files}, files)
        return listed(result)

    def turns(self, *pairs, suffix="cu"):
        self.ports({f"{n}.{suffix}": pair for n, pair in enumerate(pairs)})

    def renames(self, *pairs):
        """Like turns, for code that comes after an include of gpuabi.h."""
        self.turns(*((OURS + before, OURS + after) for before, after in pairs))

    def marked(self, *texts):
        """In each text, @ stands for a prefix that must be renamed."""
        self.renames(*((text.replace("@", "cuda"), text.replace("@", "gpu")) for text in texts))

    def remarks(self, text, *options):
        self.write("a.cu", text)
        return listed(self.port(*options, "a.cu"))

    def lists(self, text, *expected):
        """`expected` has the line of each remark, and words that it holds."""
        found = self.remarks(text)
        self.assertEqual(len(found), len(expected), found)
        for remark, (line, words) in zip(found, expected):
            self.assertTrue(remark.startswith(f"a.cu:{line}: ") and words in remark, found)

    def refuses(self, name, reason, **options):
        """The file stays as it is, nothing is left beside it, and the next one is ported."""
        path, other = self.folder / name, self.write("other.c")
        content = path.read_bytes() if path.is_file() else None
        listing = sorted(os.listdir(self.folder))
        result = self.port("--in-place", name, "other.c", status=1, **options)
        self.assertRegex("\n".join(listed(result)), rf"\Agpuabi: {name}: .*{reason}.*\Z")
        self.assertEqual(path.read_bytes() if path.is_file() else None, content)
        self.assertEqual((other.read_bytes(), sorted(os.listdir(self.folder))), (AFTER, listing))

    def output_of(self, language, *sources):
        """Builds the files with no SDK, and runs the program on host devices."""
        compiler = os.environ["TEST_CC" if language == "c" else "TEST_CXX"].split()
        flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{SOURCE}/include", "-Iinclude"]
        library = [f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-lgpuabi"]
        command = [*compiler, *flags, f"-x{language}", *sources, "-o", "program", *library]
        self.expect(0, command, {}, cwd=self.folder)
        return self.expect(0, [self.folder / "program"], HOST).stdout
