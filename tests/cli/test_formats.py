"""The JSON formats are a promise: version 1 keeps these fields, and gpuabi(1) lists them all."""

import re

from harness import HOST, NO_GPU, SOURCE, CommandTest, main

SHARED = {
    "": "format format_version library_version healthy problems remarks devices",
    "devices": "id backend native_ordinal name memory_bytes architecture pci_bus_id uuid split",
}
VERSION_1 = {
    "info": {
        "": "backends libraries settings",
        "backends": "name state reason library version device_count",
        "libraries": "backend path refusal",
        "settings": "name value default accepts help problem",
    },
    "peers": {
        "": "copy_bytes require_direct pairs",
        "pairs": "source target route reason data error bytes_per_second latency_seconds",
    },
}


class Formats(CommandTest):
    def fields(self, command):
        """The (list, field) pairs of a healthy and an unhealthy report; the top level is ""."""
        arguments = [command] + (["--size=1k"] if command == "peers" else [])
        fields = set()
        for report in [self.report(0, HOST, *arguments), self.report(1, NO_GPU, *arguments)]:
            self.assertEqual((report["format"], report["format_version"]), (f"gpuabi-{command}", 1))
            for name, value in report.items():
                fields.add(("", name))
                if isinstance(value, list) and value and isinstance(value[0], dict):
                    fields.update((name, field) for field in value[0])
        return fields

    def test_version_1_keeps_its_fields(self):
        for command, own in VERSION_1.items():
            promised = {(place, name) for place, names in [*SHARED.items(), *own.items()]
                        for name in names.split()}
            self.assertEqual(promised - self.fields(command), set())

    def test_the_manual_lists_exactly_the_fields(self):
        items = re.findall(r"^\.It Va (.*)", (SOURCE / "man/gpuabi.1").read_text(), re.MULTILINE)
        documented = {name for item in items for name in item.split(" , ")}
        self.assertEqual({name for command in VERSION_1 for _, name in self.fields(command)},
                         documented)


if __name__ == "__main__":
    main()
