"""The installed command."""

import os
import tempfile
from pathlib import Path

from harness import BUILD, HOST, CommandTest, main


class Install(CommandTest):
    def test_it_finds_its_library_wherever_it_is_installed(self):
        # `ninja uninstall` reads this log, so it must go on describing the user's own installation.
        log = BUILD / "meson-logs/install-log.txt"
        self.addCleanup(log.write_bytes, log.read_bytes() if log.exists() else b"")
        with tempfile.TemporaryDirectory(" with space") as folder:
            self.expect(0, ["meson", "install", "-C", BUILD, "--no-rebuild", "--tags", "runtime",
                            "--destdir", folder], {})
            (command,) = (path for path in Path(folder).rglob("gpuabi") if path.is_file())
            # Meson points the tests' search path at the build folder.
            alone = {"LD_LIBRARY_PATH": ""}
            self.expect(0, [command, "info"], HOST, environment=alone)
            loaded = self.expect(0, ["ldd", command], {}, environment=alone).stdout
            self.assertIn(f"libgpuabi.so.1 => {os.path.realpath(folder)}/", loaded)

    def test_it_leaves_the_choice_of_cxx_runtime_to_hip(self):
        if os.environ["TEST_STATIC_CXX_RUNTIME"] != "true":
            self.skipTest("the option static_cxx_runtime is off")
        dynamic = self.expect(0, ["readelf", "-d", BUILD / "src/cli/gpuabi"], {}).stdout
        self.assertIn("libgpuabi.so.1", dynamic)
        self.assertNotIn("libstdc++", dynamic)


if __name__ == "__main__":
    main()
