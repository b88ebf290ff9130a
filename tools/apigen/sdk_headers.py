"""The headers that gpuabi-cc gives a file in place of the vendors', such as cuda_runtime.h.

They declare our API under the names that `gpuabi port` knows, and under none of ours. Each call
binds to its second name. The inline wrappers are translations of those in the public headers.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from . import sdk_forms as forms
from .model import Function, Interface, Type
from .parser import CPLUSPLUS, CPLUSPLUS_NAME
from .sdk_names import OUR_NAME, Spelling
from .second_names import defined_apart, second_name
from .vendor_gaps import FIELDS
from .vendor_names import Api, api_of, expand, renames
from .vendor_sdk import RANGE_HEADERS, VERSIONS

HEADERS = {Api.RUNTIME: "cuda_runtime.h", Api.DRIVER: "cuda.h", Api.HIP: "hip/hip_runtime_api.h"}
NOTICE = "/* Generated from gpuabi's public headers. gpuabi-compilers(7) describes it. */"
ABOUT_WARPS = {"gpuGetDeviceProperties", "gpuDeviceGetAttribute"}
# A null stream is then the thread's own. The calls with no stream keep to the legacy one, which
# only orders them more strictly.
IF_PER_THREAD = ("#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || "
                 "defined(HIP_API_PER_THREAD_DEFAULT_STREAM)")

# The warp's width is that of the file's language. A file in plain C or C++ goes by its header.
PREAMBLE = """
#ifndef GPUABI_DEFAULT_ARGUMENT
#ifdef __cplusplus
#define GPUABI_DEFAULT_ARGUMENT(value) = value
#define GPUABI_INT_BASE : int
#else
#define GPUABI_DEFAULT_ARGUMENT(value)
#define GPUABI_INT_BASE
#endif
#endif

#undef GPUABI_WARP_SUFFIX
#if {has_32_lanes}
#define GPUABI_WARP_SUFFIX "_cuda"
#else
#define GPUABI_WARP_SUFFIX ""
#endif
"""


def _paragraphs(text: str) -> list[str]:
    """A definition has no empty line before one that starts in the first column."""
    return re.split(r"\n\n(?=\S)", text.strip())


class _Header:
    """The header of one API."""

    def __init__(self, interface: Interface, include: Path, api: Api) -> None:
        self._interface = interface
        self._include = include
        self._api = api
        self._spelling = Spelling(interface, api)
        self._types: dict[str, str] = {}
        self._pointers = {
            name: positions
            for patterns, positions in forms.DEVICE_POINTERS.items()
            for name in expand(patterns)
        }

    def render(self) -> str:
        # Each part is made before those that it needs, so that they know what it has mentioned.
        interface, spelling = self._interface, self._spelling
        additions = spelling.translate(forms.ADDITIONS[self._api])
        wrappers = "" if self._api is Api.DRIVER else self._wrappers()
        inline = [self._inline(name, source) for name, source in interface.inline_sources.items()
                  if spelling.needs(name)]
        calls = [self._prototype(function, name) for function in interface.functions.values()
                 if spelling.needs(function.name) for name in spelling.all_of(function.name)]
        macros = [f"#define {name} {spelling.translate(macro.value)}"
                  for macro in interface.macros.values()
                  if spelling.needs(macro.name) for name in spelling.all_of(macro.name)]
        for type_ in interface.types.values():
            if spelling.needs(type_.name) or self._enumerators(type_):
                self._declare(type_.name)
        guard, *others = expand(forms.MACROS[self._api])
        lines = [NOTICE, f"#ifndef {guard}", f"#define {guard}"]
        lines += [f"#include <{name}>" for name in forms.INCLUDES[self._api]]
        lines += [f"#define {name}" for name in others]
        lines += [f"#ifndef {name}\n#define {name} {value}\n#endif"
                  for name, value in VERSIONS.items()
                  if name.startswith(forms.VERSION_PREFIXES[self._api])]
        is_hip = self._api is Api.HIP
        lines.append(PREAMBLE.format(
            has_32_lanes="defined(GPUABI_WARP_SIZE)"
            + ("" if is_hip else " || !defined(GPUABI_LANGUAGE_HIP)")))
        lines += [*macros, *self._types.values(), *_in_c_linkage(calls), *inline]
        return "\n".join([*lines, wrappers, additions, "#endif", ""])

    def _read(self, name: str) -> str:
        return (self._include / "gpuabi" / name).read_text(encoding="utf-8")

    def _wrappers(self) -> str:
        """The overloads, and the calls that take a kernel or a variable."""
        overloads = CPLUSPLUS.search(self._read("overloads.h"))
        compilers = self._read("compilers.h")
        attributes = re.search(r"struct gpuFuncAttributes \{.*?\};", compilers, re.DOTALL)
        shared = re.search(r"/\* For all three compilers \*/(.*?)\n\} // extern", compilers,
                           re.DOTALL)
        assert overloads and attributes and shared
        guard = re.compile(r".*GPUABI_CC_KERNEL_CALLS_H.*\n")
        kernel_calls = guard.sub("", self._read("cc/kernel_calls.h"))
        text = "\n\n".join([
            attributes[0],
            "typedef struct gpuFuncAttributes gpuFuncAttributes;",
            "#ifdef __cplusplus", overloads[0], "#endif",
            kernel_calls,
            '#ifdef __cplusplus\nextern "C++" {', shared[1], "}\n#endif",
        ])
        return self._spelling.translate("\n\n".join(filter(self._is_wanted, _paragraphs(text))))

    def _is_wanted(self, paragraph: str) -> bool:
        defined = CPLUSPLUS_NAME.findall(paragraph)
        # An overload of a call that the API lacks, or has in another form only, is left out.
        return all(map(self._spelling.has, defined))

    def _inline(self, ours: str, source: str) -> str:
        source = source.replace("GPUABI_DEFAULT(", "GPUABI_DEFAULT_ARGUMENT(")
        return "\n".join(self._spelling.translate(source.replace(ours, name, 1))
                         for name in self._spelling.all_of(ours))

    def _prototype(self, function: Function, name: str) -> str:
        """The parameters have no names, which a program's macros could replace."""
        parameters = []
        for position, parameter in enumerate(function.parameters):
            type_ = parameter.declaration.removesuffix(parameter.name)
            if position in self._pointers.get(name, ()):
                type_ = re.sub(r"(const )?void \*", "gpuDeviceptr_t ", type_)
            if position == 0 and name in forms.TAKING_KERNELS:
                type_ = "const void *"
            default = f" GPUABI_DEFAULT_ARGUMENT({parameter.default})" if parameter.default else ""
            parameters.append((type_.strip(), default))
        label = second_name(function.name)
        own_label = label + ("_hip" if self._api is Api.HIP else "_cuda")
        if function.name in ABOUT_WARPS:
            symbol = f'"{label}" GPUABI_WARP_SUFFIX'
        else:
            symbol = f'"{own_label if own_label in defined_apart() else label}"'
        translate = self._spelling.translate
        listed = ", ".join(type_ + default for type_, default in parameters) or "void"
        plain = f"{translate(f'{function.result} {name}({listed})')} __asm__({symbol});"
        if all(type_ != "gpuStream_t" for type_, _ in parameters):
            return plain
        named = ", ".join(f"{type_} __{at}{default}"
                          for at, (type_, default) in enumerate(parameters))
        passed = ", ".join(f"__{at} ? __{at} : gpuStreamPerThread" if type_ == "gpuStream_t"
                           else f"__{at}" for at, (type_, _) in enumerate(parameters))
        per_thread = f"static inline gpuError_t {name}({named}) {{ return __{name}({passed}); }}"
        return "\n".join([IF_PER_THREAD, plain.replace(f" {name}(", f" __{name}(", 1),
                          translate(per_thread), "#else", plain, "#endif"])

    def _declare(self, ours: str) -> None:
        """Add a type, after those that it needs."""
        ours = self._spelling.original(ours)
        type_ = self._interface.types.get(ours)
        if type_ is None or ours in self._types or ours == "gpuDim3":
            return
        uses = [field.declaration.replace(field.name, "") for field in type_.fields]
        for used in OUR_NAME.findall(" ".join(uses or [type_.declaration.replace(ours, "")])):
            if used != ours:
                self._declare(used)
        first, *others = names = self._spelling.all_of(ours)
        if type_.enumerators and not self._enumerators(type_):
            self._types[ours] = f"typedef int {first};"
        elif type_.enumerators or type_.fields:
            is_error = ours == "gpuError"
            tag = forms.ERROR_TAGS[self._api] if is_error else first
            head = f"enum {tag} GPUABI_INT_BASE" if type_.enumerators else f"struct {tag}"
            members = self._enumerators(type_) + self._fields(type_, first)
            # Programs have variables and functions called cudaError, which only a tag allows.
            names = [name for name in names if not (is_error and name.endswith("Error"))]
            body = "".join(f"    {member}\n" for member in members)
            self._types[ours] = f"typedef {head} {{\n{body}}} {', '.join(names)};"
        else:
            lines = [self._typedef(type_, first), *(f"typedef {first} {each};" for each in others)]
            self._types[ours] = "\n".join(lines)

    def _typedef(self, type_: Type, name: str) -> str:
        if self._api is Api.DRIVER and type_.name in forms.DRIVER_INTEGERS:
            return f"typedef unsigned long long {name};"
        tags = forms.HIP_TAGS if self._api is Api.HIP else forms.CUDA_TAGS
        if type_.name in tags:
            return f"typedef struct {tags[type_.name]} *{name};"
        return self._spelling.translate(type_.declaration)

    def _enumerators(self, type_: Type) -> list[str]:
        return [f"{name} = {each.value}," for each in type_.enumerators
                if self._spelling.needs(each.name) for name in self._spelling.all_of(each.name)]

    def _fields(self, type_: Type, struct: str) -> list[str]:
        other_names = {ours: theirs for theirs, ours in FIELDS.get(struct, {}).items() if ours}
        lines = []
        for field in type_.fields:
            before, _, after = field.declaration.rpartition(field.name)
            names = [field.name, *([other_names[field.name]] if field.name in other_names else [])]
            line = f"{self._spelling.translate(before)}{', '.join(names)}{after};"
            lines.append(f"__extension__ union {{ {line} }};" if len(names) > 1 else line)
        return lines


def _in_c_linkage(lines: list[str]) -> list[str]:
    return ['#ifdef __cplusplus\nextern "C" {\n#endif', *lines, "#ifdef __cplusplus\n}\n#endif"]


def _ranges(interface: Interface) -> str:
    """The part of NVTX and ROCTx that has twins."""
    lines = []
    for theirs, ours in renames(interface).items():
        if api_of(theirs) is Api.PROFILER:
            function = interface.functions[ours]
            parameters = ", ".join(each.declaration for each in function.parameters) or "void"
            label = second_name(ours)
            lines.append(f'{function.result} {theirs}({parameters}) __asm__("{label}");')
    return "\n".join([NOTICE, *_in_c_linkage(lines), "#include <gpuabi/cc/nvtx_events.h>", ""])


def write(interface: Interface, include: Path, folder: Path) -> None:
    files = {name: _Header(interface, include, api).render() for api, name in HEADERS.items()}
    files["vector_types.h"] = "\n".join([
        NOTICE, "#include <gpuabi/language/vector_functions.h>",
        *(f"#define {name}" for name in expand(forms.VECTOR_MACROS)), ""])
    for target, patterns in forms.FORWARDERS.items():
        files |= dict.fromkeys(expand(patterns), f"{NOTICE}\n#include <{target}>\n")
    files |= dict.fromkeys(expand(RANGE_HEADERS), _ranges(interface))
    # The folder is made anew, since its own time is what the build looks at.
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
