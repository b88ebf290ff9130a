"""The generator writes what a small header says, and refuses a faulty one with file and line."""

import os
import sys
import tempfile
from pathlib import Path

from support import ROOT, attempt, expect, report

HEADER = """\
/** A result. */
typedef enum gpuError GPUABI_ENUM_BASE {
    gpuSuccess = 0,  /**< no error */
    gpuErrorOdd = 7, /**< a "quoted" text */
    gpuErrorStrange = gpuErrorOdd
} gpuError;

#define gpuFast 0x01 /**< Hurry. */

/**
 * Do one thing.
 *
 * .Dots and \\ are
 * harmless.
 *
 * @param[out] result What came
 *     of it.
 * @param[in] flags May be gpuFast.
 * @retval gpuErrorOdd `flags` is odd.
 * @blocking Never waits.
 * @twin cudaOne
 * @see gpuTwo, other(7)
 * @since 1.0
 */
GPUABI_API gpuError_t gpuOne(int *result,
                             unsigned int flags GPUABI_DEFAULT(0));

/**
 * Do another.
 *
 * @returns A string.
 * @blocking Waits.
 * @twin none
 * @see gpuOne
 * @since 1.10
 */
GPUABI_API const char *gpuTwo(void);
"""

# The text to replace, its replacement, and the line and words of the refusal.
FAULTS = [
    (" * @param[in] flags May be gpuFast.\n", "", 24, "parameter 'flags' is not documented"),
    (" * @returns", " * @param[in] ghost Boo.\n * @returns", 31, "no further parameter 'ghost'"),
    ("@param[in] flags", "@param flags", 18, "expected @param[in|out|in,out]"),
    ("@blocking Never", "@blocks Never", 20, "unknown tag @blocks"),
    (" * @blocking Never waits.\n", "", 10, "@blocking is missing"),
    (" * @returns A string.\n", "", 28, "@returns is missing"),
    ("@twin cudaOne", "@since 1.0", 10, "@twin is missing"),
    (" * @twin none", " * @twin none\n * @twin none", 34, "@twin is given twice"),
    ("@since 1.0", "@since one", 23, "expected @since MAJOR.MINOR"),
    ("@see gpuTwo", "@see gpuThree", 22, "gpuThree, which has no man page"),
    ("other(7)", "missing(7)", 22, "missing(7), which does not exist"),
    ("@returns A", "@errors gpuNone\n * @returns A", 31, "gpuNone, which is no function"),
    ("@retval gpuErrorOdd", "@retval gpuFast", 19, "gpuFast is not an error code"),
    ("May be gpuFast", "May be gpuSlow", 18, "gpuSlow is not declared"),
    ("`flags` is", "`flags is", 19, "a backquote is not closed"),
    ("Do one thing.", "Do one thing. Or two.", 10, "one-sentence summary"),
    (" *     of it.", " * of it.", 17, "must be indented"),
    ("gpuTwo(void);", "gpuTwo(void);\nGPUABI_API int gpuBare(void);", 38, "is not documented"),
    ("GPUABI_API const", "const", 28, "cannot read this declaration"),
    ("*gpuTwo(", "*gpuOne(", 37, "gpuOne is declared twice"),
    ("gpuErrorOdd = 7,", "gpuErrorOdd,", 4, "expected an enumerator with a decimal value"),
    ("= gpuErrorOdd", "= 7 /**< again */", 5, "has the value of gpuErrorOdd"),
    ("  /**< no error */", "", 3, "gpuSuccess has no text"),
    (" GPUABI_ENUM_BASE", "", 1, "cannot read this declaration"),
    ("} gpuError;", "} gpuError_t;", 2, "the tag must be gpuError_t"),
    (" /**< Hurry. */", "", 8, "gpuFast is not documented"),
    ("#define gpuFast", "#define GPU_END 0\n#define gpuFast", 8, "GPU_END is not documented"),
    ("May be gpuFast", "May be GPU_SLOW", 18, "GPU_SLOW is not declared"),
    ("/** A result", '#include "more.h"\n/** A result', 1, "more.h is not a listed public header"),
]


def generate(kind, header):
    """Returns the finished process, and what it wrote by file name."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "api.h").write_text(header)
        command = [sys.executable, "-B", ROOT / "tools/generate.py", kind, "out", "api.h"]
        environment = {**os.environ, "SOURCE_DATE_EPOCH": "86400"}
        result = attempt([*command, "--pages", "other.7"], cwd=folder, env=environment)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        return result, {path.name: path.read_text() for path in files if path.name != "api.h"}


def written(kind, name):
    result, files = generate(kind, HEADER)
    expect(result.returncode == 0, result.stderr)
    return files[name]


def versions_form_a_chain():
    script = " ".join(written("version-script", "out").split())
    nodes = ("GPUABI_1.0 { global: gpuOne; local: *; }; "
             "GPUABI_1.1 { global: __gpuabi_One; } GPUABI_1.0; "
             "GPUABI_1.10 { global: __gpuabi_Two; gpuTwo; } GPUABI_1.1;")
    expect(script.endswith(nodes), script)


def error_texts_leave_out_aliases():
    rows = written("error-texts", "out").splitlines()
    wanted = [
        '{gpuSuccess, "gpuSuccess", "no error"},',
        r'{gpuErrorOdd, "gpuErrorOdd", "a \"quoted\" text"},',
    ]
    expect(rows == wanted, rows)


def a_page_holds_the_contract():
    page = written("man-pages", "gpuOne.3")
    for part in [
        ".TH GPUONE 3 1970-01-02",
        "gpuOne \\- do one thing\n",
        "gpuError_t gpuOne(int *result, unsigned int flags);",
        "\\&.Dots and \\e are harmless.",
        "\\fIresult\\fR [out]\nWhat came of it.",
        "In C++ it defaults to \\fB0\\fR.",
        "\\fBgpuFast\\fR (0x01)\nHurry.",
        "\\fBgpuErrorOdd\\fR\n\\fIflags\\fR is odd.",
        ".SH BLOCKING\nNever waits.",
        "\\fBcudaOne\\fR",
        "\\fBgpuTwo\\fR(3), \\fBother\\fR(7)",
    ]:
        expect(part in page, f"no {part!r} in:\n{page}")


def refuses(old, new, line, words):
    expect(HEADER.count(old) == 1, f"{old!r} is not in the header just once")
    result, files = generate("man-pages", HEADER.replace(old, new))
    expect(result.returncode == 1 and not files, f"status {result.returncode}, wrote {list(files)}")
    expect(result.stderr.startswith(f"api.h:{line}: error: "), result.stderr)
    expect(words in result.stderr, result.stderr)


report(
    [
        ("versions form a chain", versions_form_a_chain),
        ("error texts leave out aliases", error_texts_leave_out_aliases),
        ("a page holds the contract", a_page_holds_the_contract),
        *((f"refusal: {fault[-1]}", refuses, *fault) for fault in FAULTS),
    ]
)
