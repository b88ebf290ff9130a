"""What the interface tests share: the project's files, and reporting in TAP."""

import re
import shutil
import subprocess
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
INCLUDE = ROOT / "include"
ALL_HEADERS = sorted(INCLUDE.rglob("*.h"))
HEADERS = [path for path in ALL_HEADERS if path.parent in (INCLUDE, INCLUDE / "gpuabi")]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


class Skip(Exception):
    """The check cannot run on this machine, for the reason given."""


def expect(condition, message):
    """Like assert, but it holds under python -O too."""
    if not condition:
        raise AssertionError(message)


def expect_same(found, wanted):
    found, wanted = set(found), set(wanted)
    expect(found == wanted, f"missing: {sorted(wanted - found)}; extra: {sorted(found - wanted)}")


def attempt(command, **options):
    """Run a program, or skip the check if it is not installed."""
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        raise Skip(f"{words[0]} is not installed")
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def run(command, **options):
    """Run a program that must succeed, and return its output."""
    result = attempt(command, **options)
    expect(result.returncode == 0, f"{' '.join(result.args)}\n{result.stdout}{result.stderr}")
    return result.stdout


def declared_functions():
    """The exported functions, found without the generator, whose output they are compared with."""
    source = "".join(header.read_text() for header in HEADERS)
    names = re.findall(r"^GPUABI_API [^(]*\b(\w+)\(", source, re.MULTILINE)
    expect("gpuMalloc" in names, "the headers were not understood")
    return names


@contextmanager
def preserved(path):
    before = path.read_bytes() if path.exists() else None
    try:
        yield
    finally:
        if before is None:
            path.unlink(missing_ok=True)
        else:
            path.write_bytes(before)


def install(meson, build, destination):
    # `ninja uninstall` needs this log of the user's own installation.
    with preserved(Path(build, "meson-logs/install-log.txt")):
        run([meson, "install", "-C", build, "--no-rebuild", "--destdir", destination])


def folder_of(name, destination):
    found = [path for path in destination.rglob(name) if not path.is_dir()]
    expect(len(found) == 1, f"{name} is installed as {found}")
    return found[0].parent


def report(checks):
    """Run (name, function, argument...) tuples, print the results, and exit."""
    print(f"1..{len(checks)}")
    failed = False
    for number, (name, check, *arguments) in enumerate(checks, 1):
        try:
            check(*arguments)
            print(f"ok {number} - {name}")
        except Skip as reason:
            print(f"ok {number} - {name} # SKIP {reason}")
        except Exception:
            print(f"not ok {number} - {name}")
            print(f"{name}:", traceback.format_exc(), file=sys.stderr)
            failed = True
    sys.exit(1 if failed else 0)
