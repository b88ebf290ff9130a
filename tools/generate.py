#!/usr/bin/env python3
"""Write one of the files that are derived from the public headers."""

import argparse
import sys
from pathlib import Path

from apigen import (error_texts, fortran, man_pages, port_table, sdk_headers, second_names,
                    vendor_errors, version_script)
from apigen.checks import check
from apigen.model import HeaderError
from apigen.parser import parse

# The outputs that are one file, and need nothing but the headers.
RENDERERS = {
    "error-texts": error_texts.render,
    "port-table": port_table.render,
    "second-names": second_names.render,
    "vendor-errors": vendor_errors.render,
    "version-script": version_script.render,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=[*RENDERERS, "fortran", "man-pages", "sdk-headers"])
    parser.add_argument("output", type=Path, help="the file or the folder to write")
    parser.add_argument("headers", type=Path, nargs="+", help="all of the public headers")
    parser.add_argument("--release", default="", help="the version in the man pages' footer")
    parser.add_argument(
        "--pages", type=Path, nargs="+", default=[], help="the other man pages, for @see"
    )
    parser.add_argument(
        "--examples", type=Path, nargs="+", default=[], help="programs for the man pages"
    )
    parser.add_argument("--template", type=Path, help="the hand-written part, for fortran")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    try:
        interface = parse(arguments.headers)
        check(interface)
        if arguments.kind in RENDERERS:
            arguments.output.write_text(RENDERERS[arguments.kind](interface), encoding="utf-8")
        elif arguments.kind == "fortran":
            source = fortran.render(interface, arguments.template.read_text(encoding="utf-8"))
            arguments.output.write_text(source, encoding="utf-8")
        elif arguments.kind == "sdk-headers":
            include = next(path for path in arguments.headers if path.name == "gpuabi.h").parent
            sdk_headers.write(interface, include, arguments.output)
        else:
            man_pages.check_references(interface, arguments.pages)
            date = man_pages.date_of(arguments.headers)
            man_pages.write(interface, arguments.examples, arguments.output, arguments.release,
                            date)
    except (HeaderError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
