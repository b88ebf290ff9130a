"""The man pages are complete, well formed, and lead somewhere.

Usage: test_manual.py MAN3-FOLDER
"""

import re
import sys
from pathlib import Path

from support import ROOT, attempt, declared_functions, expect, expect_same, report

FUNCTION_PAGES = sorted(Path(sys.argv[1]).iterdir())
ALL_PAGES = FUNCTION_PAGES + sorted((ROOT / "man").glob("*.[1-9]"))


def every_function_has_a_page():
    wanted = [f"{name}.3" for name in declared_functions()]
    expect_same([page.name for page in FUNCTION_PAGES], wanted)


def lint_is_clean():
    result = attempt(["mandoc", "-T", "lint", *ALL_PAGES])
    # mandoc looks for references among the installed pages; the next check looks among ours.
    findings = re.sub(r".*referenced manual not found: Xr gpu.*\n", "", result.stdout)
    expect(not findings and not result.stderr, findings + result.stderr)


def references_lead_to_pages():
    text = "".join(page.read_text() for page in ALL_PAGES).replace("\\-", "-")
    references = re.findall(r"\\fB(gpu[\w-]+)\\fR\((\d)\)", text)
    references += re.findall(r"^\.(?:BR|Xr) (gpu[\w-]+) \(?(\d)\b", text, re.MULTILINE)
    targets = [f"{name}.{section}" for name, section in references]
    expect_same(targets, [page.name for page in ALL_PAGES])


report(
    [
        ("every function has a page", every_function_has_a_page),
        ("mandoc finds nothing", lint_is_clean),
        ("every reference has a page, and every page a reference", references_lead_to_pages),
    ]
)
