"""The rows of the table behind gpuGetErrorName and gpuGetErrorString, one for each code."""

import json

from .model import Interface


def render(interface: Interface) -> str:
    # A JSON string of ASCII text is also a C string literal.
    return "".join(
        f'{{{code.name}, "{code.name}", {json.dumps(code.text.words)}}},\n'
        for code in interface.error_codes()
        if code.text and not code.is_alias
    )
