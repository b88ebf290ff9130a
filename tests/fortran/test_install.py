"""The manual's example builds against a moved installation, in each way that the manual gives.

Usage: test_install.py MESON BUILD-FOLDER COMPILER [OTHER-COMPILER ITS-HEADER-FOLDER]
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from support import HERE, ROOT, Skip, attempt, expect, folder_of, install, report, run

MESON, BUILD, COMPILER, *OTHER = sys.argv[1:]
MANUAL = (ROOT / "man/gpuabi-fortran.7").read_text()
SCRATCH = tempfile.TemporaryDirectory()
STAGE, MOVED = Path(SCRATCH.name, "stage"), Path(SCRATCH.name, "moved")
LIBRARY_SOURCE = """real function total()
    use gpuabi
    real, pointer :: u(:)
    real :: back(4)
    call gpuAllocate(u, upper=4, source=32.0)
    call gpuCopy(back, u)
    call gpuDeallocate(u)
    total = sum(back)
end function
"""
USER_PROJECT = """project(user Fortran)
find_package(halo REQUIRED)
add_executable(user main.f90)
target_link_libraries(user halo::halo)
"""


def from_manual(start):
    """The verbatim block that starts with these words."""
    block = re.search(rf"^\.nf\n({re.escape(start)}.*?)^\.fi", MANUAL, re.MULTILINE | re.DOTALL)[1]
    for escape, text in (".PP\n", "\n"), ("\\-", "-"), ("\\(aq", "'"), ("\\e", "\\"):
        block = block.replace(escape, text)
    return block


def environment(**more):
    return {
        **os.environ,
        "PKG_CONFIG_PATH": str(folder_of("gpuabi.pc", MOVED)),
        "LD_LIBRARY_PATH": str(folder_of("libgpuabi.so.1", MOVED)),
        **more,
    }


def prefix():
    return run(["pkg-config", "--variable=prefix", "gpuabi"], env=environment()).strip()


def installs_and_moves():
    install(MESON, BUILD, STAGE)
    STAGE.rename(MOVED)


def new_project(name):
    folder = Path(SCRATCH.name, name)
    folder.mkdir()
    (folder / "main.f90").write_text(from_manual("program scale"))
    return folder


def gives_the_sum(program, **options):
    output = run([program], **options)
    expect(output == "128.0\n", output)


def builds_by_pkg_config():
    folder = new_project("pkg-config")
    command = from_manual("gfortran main.f90").replace("gfortran", COMPILER, 1)
    run(["bash", "-c", command], cwd=folder, env=environment())
    gives_the_sum(folder / "a.out", env=environment())


def builds_by_the_recipe():
    if not OTHER:
        raise Skip("there is no second Fortran compiler")
    folder = new_project("recipe")
    settings = environment(FC=OTHER[0], FI=OTHER[1])
    run(["bash", "-c", from_manual("S=$(pkg")], cwd=folder, env=settings)
    gives_the_sum(folder / "a.out", env=settings)


def notices_the_wrong_header():
    if not OTHER:
        raise Skip("there is no second Fortran compiler")
    folder = new_project("wrong")
    shim = Path(SCRATCH.name, "recipe/gpuabi_shim.o")
    command = f"{COMPILER} main.f90 {shim} $(pkg-config --cflags --libs gpuabi-fortran)"
    run(["bash", "-c", command], cwd=folder, env=environment())
    result = attempt([folder / "a.out"], env=environment(GFORTRAN_ERROR_BACKTRACE="0"))
    expect(result.returncode == 1 and "another compiler's" in result.stderr, result.stderr)


def configure(folder, text, *options):
    (folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.16)\n{text}")
    command = ["cmake", "-GNinja", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix()}", *options]
    return attempt(command, cwd=folder)


def builds_by_cmake():
    folder = new_project("cmake")
    client = f"add_executable(client {HERE / 'client.c'})\n"
    client += "target_link_libraries(client gpuabi::gpuabi)\n"
    # The module itself must compile with this flag too.
    options = [f"-DCMAKE_Fortran_COMPILER={COMPILER}", "-DCMAKE_Fortran_FLAGS=-fdefault-integer-8"]
    result = configure(folder, from_manual("project(solver") + client, *options)
    expect(result.returncode == 0, result.stderr)
    run(["cmake", "--build", folder / "build"])
    alone = {**os.environ, "LD_LIBRARY_PATH": "", "GPUABI_HOST_DEVICES": "2"}
    gives_the_sum(folder / "build/solver", env=alone)
    run([folder / "build/client"], env=alone)


def exports_a_library():
    """The library is held to Fortran 2008, in both ways that CMake has, and its C to C90."""
    library, user = new_project("library"), new_project("user")
    installed = Path(SCRATCH.name, "installed")
    (library / "halo.f90").write_text(LIBRARY_SOURCE)
    (library / "haloConfig.cmake").write_text(from_manual("include(CMakeFindDependencyMacro)"))
    options = [f"-DCMAKE_Fortran_COMPILER={COMPILER}", f"-DCMAKE_INSTALL_PREFIX={installed}"]
    project = from_manual("project(halo")
    if "gfortran" in COMPILER:
        options += ["-DCMAKE_Fortran_FLAGS=-std=f2008", "-DCMAKE_C_FLAGS=-Werror"]
        project = "add_compile_options(-std=f2008)\nset(CMAKE_C_STANDARD 90)\n" + project
    result = configure(library, project, *options)
    expect(result.returncode == 0, result.stderr)
    run(["cmake", "--build", library / "build", "--target", "install"])

    # The export must not depend on the library's build folder.
    shutil.rmtree(library)
    (user / "main.f90").write_text("real, external :: total\nprint '(f0.1)', total()\nend\n")
    result = configure(user, USER_PROJECT, *options[:2])
    expect(result.returncode == 0, result.stderr)
    run(["cmake", "--build", user / "build"])
    gives_the_sum(user / "build/user", env={**os.environ, "LD_LIBRARY_PATH": ""})


def cmake_refuses(request, words):
    folder = new_project(request.split()[0])
    project = f"project(p NONE)\nfind_package(gpuabi {request} REQUIRED)\n"
    result = configure(folder, project, f"-Dgpuabi_DIR={folder_of('gpuabiConfig.cmake', MOVED)}")
    expect(result.returncode != 0 and words in " ".join(result.stderr.split()), result.stderr)


with SCRATCH:
    report(
        [
            ("meson install", installs_and_moves),
            ("pkg-config", builds_by_pkg_config),
            ("the recipe, with another compiler", builds_by_the_recipe),
            ("a shim for another compiler is noticed", notices_the_wrong_header),
            ("CMake, for Fortran and C", builds_by_cmake),
            ("CMake, for a Fortran 2008 library with a package", exports_a_library),
            ("CMake refuses a later version", cmake_refuses, "1.99", "compatible with requested"),
            ("CMake refuses fortran without the language", cmake_refuses, "COMPONENTS fortran",
             "the language Fortran enabled"),
        ]
    )
