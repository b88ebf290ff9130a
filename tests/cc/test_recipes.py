"""The recipes for CMake and Meson work, with an installation that is not at its prefix."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

from harness import BUILD, HERE, HOST, LIBRARY_FLAGS, main
from support import ROOT, expect, folder_of, install


def prepare(folder, recipe):
    """Gives a plain folder, since neither build system copes with every character."""
    source = folder.path.rename(folder.path.with_name("project"))
    folder.path = source
    shutil.copy(HERE / "project" / recipe, source)
    manual = (ROOT / "docs/compiler.md").read_text()
    for line in (source / recipe).read_text().split("\n\n")[-1].splitlines():
        expect(line in manual, f"docs/compiler.md lacks: {line}")
    folder.environment["GPUABI_CC_FLAGS"] = shlex.join(
        [HOST, *LIBRARY_FLAGS, *shlex.split(os.environ.get("GPUABI_CC_FLAGS", ""))])


def cmake_builds_relocatable_device_code(folder):
    prepare(folder, "CMakeLists.txt")
    folder.run("cmake", "-B", "build", "-G", "Ninja",
               f"-Dgpuabi_DIR={folder_of('gpuabiConfig.cmake', INSTALLED)}")
    folder.run("ninja", "-C", "build")
    folder.prints("1 1222\n", "./build/program")
    expect("prelude.h" in folder.run("ninja", "-C", "build", "-t", "deps").stdout,
           "CMake knows no headers")


def meson_builds_with_a_generator(folder):
    prepare(folder, "meson.build")
    folder.environment["PATH"] = f"{folder_of('gpuabi-cc', INSTALLED)}:{os.environ['PATH']}"
    folder.environment["PKG_CONFIG_PATH"] = str(folder_of("gpuabi.pc", INSTALLED))
    folder.run("meson", "setup", "build")
    folder.run("ninja", "-C", "build")
    folder.prints("2 4 26 p 0.75\n", "./build/program")


with tempfile.TemporaryDirectory() as temporary:
    INSTALLED = Path(temporary)
    install("meson", BUILD, INSTALLED)
    main([cmake_builds_relocatable_device_code, meson_builds_with_a_generator])
