"""Spells our names as one of the vendors' APIs does."""

from __future__ import annotations

import re
from collections import defaultdict

from . import sdk_forms
from .model import Interface
from .vendor_names import Api, api_of, renames

OUR_NAME = re.compile(r"\b(?:(?:make_)?gpu[A-Z]\w*|GPU_[A-Z_]+|gpuabi_detail)\b")


class Spelling:
    """What the API lacks, but a declaration or a wrapper needs, gets a reserved name."""

    def __init__(self, interface: Interface, api: Api) -> None:
        self.api = api
        self.mentioned: set[str] = set()
        aliases = {each.name: each.value for each in interface.constants() if each.is_alias}
        for type_ in interface.types.values():
            if typedef := re.fullmatch(r"typedef (gpu\w+) \w+;", type_.declaration):
                aliases[type_.name] = typedef[1]
        self._aliases = aliases
        self._names: dict[str, list[str]] = defaultdict(list)
        for theirs, ours in (renames(interface) | sdk_forms.EXTRA_NAMES).items():
            if api_of(theirs) is api and theirs not in sdk_forms.REDEFINED:
                self._names[self.original(ours)].append(theirs)
        for ours, names in self._names.items():
            # The name that has our stem is the one that overloads and bodies use.
            stem = ours.removeprefix("gpu")
            names.sort(key=lambda name: not name.endswith(stem) or name[:-len(stem)] != api.value)

    def original(self, ours: str) -> str:
        """What an alias stands for."""
        return self.original(self._aliases[ours]) if ours in self._aliases else ours

    def has(self, ours: str) -> bool:
        return self.original(ours) in self._names

    def needs(self, ours: str) -> bool:
        return ours not in self._aliases and (ours in self._names or ours in self.mentioned)

    def all_of(self, ours: str) -> list[str]:
        ours = self.original(ours)
        stem = re.sub(r"gpuabi_|gpu|GPU_", "", ours, count=1)
        return self._names.get(ours) or [f"__{self.api.value}_{stem}"]

    def of(self, ours: str) -> str:
        if ours == "gpuDim3":
            return "dim3"
        self.mentioned.add(self.original(ours))
        names = self.all_of(ours)
        return names[-1] if self.original(ours) == "gpuError" else names[0]

    def translate(self, text: str) -> str:
        """Comments are dropped, since they would only take time to parse."""
        code = re.sub(r" */\*.*?\*/ *\n?| *//.*?$", "", text, flags=re.DOTALL | re.MULTILINE)
        return OUR_NAME.sub(lambda name: self.of(name[0]), code)
