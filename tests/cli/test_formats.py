"""The JSON formats are a promise: version 1 keeps these fields, and gpuabi(1) lists them all."""

import re

from harness import HOST, NO_GPU, SOURCE, CommandTest, main

SHARED = {
    "": "format format_version library_version healthy problems remarks devices",
    "devices": "id backend native_ordinal name memory_bytes architecture pci_bus_id uuid split",
}
SET_UP = {
    "backends": "name state reason library version device_count",
    "settings": "name value default accepts help problem",
}
SIDE = "call data error seconds bytes_per_second"
VERSION_1 = {
    "info": {
        "": "backends libraries settings",
        "libraries": "backend path refusal",
        **SET_UP,
    },
    "peers": {
        "": "copy_bytes require_direct pairs",
        "pairs": "source target route reason data error bytes_per_second latency_seconds",
    },
    "bench": {
        "": "backends settings device quick core_count vendor_library comparisons",
        "comparisons": "kind copy_bytes description skip_reason gpuabi baseline speedup",
        "gpuabi": SIDE,
        "baseline": SIDE,
        **SET_UP,
    },
}
SMALL = {"info": [], "peers": ["--size=1k"], "bench": ["--quick", "--kinds=batch"]}


def fields_in(place, value):
    """Each field, after the name of the object or list that holds it."""
    if isinstance(value, list) and value:
        yield from fields_in(place, value[0])
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield place, name
            yield from fields_in(name, inner)


class Formats(CommandTest):
    def fields(self, command):
        """The (place, field) pairs of a healthy and an unhealthy report; the top level is ""."""
        arguments = [command, *SMALL[command]]
        fields = set()
        for report in [self.report(0, HOST, *arguments), self.report(1, NO_GPU, *arguments)]:
            self.assertEqual((report["format"], report["format_version"]), (f"gpuabi-{command}", 1))
            fields.update(fields_in("", report))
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

    def test_the_manual_and_the_help_name_every_kind_of_copy(self):
        report = self.report(0, HOST, "bench", "--quick")
        kinds = {comparison["kind"] for comparison in report["comparisons"]}
        items = re.findall(r"^\.It Cm (.*)", (SOURCE / "man/gpuabi.1").read_text(), re.MULTILINE)
        self.assertEqual({name for item in items for name in item.split(" , ")}, kinds)
        self.assertLessEqual(kinds, set(self.text(0, HOST, "bench", "--help").split()))


if __name__ == "__main__":
    main()
