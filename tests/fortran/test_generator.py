"""The module follows the headers by itself, and what Fortran cannot express is refused."""

import sys
import tempfile
from pathlib import Path

from support import HEADERS, ROOT, attempt, expect, report

ADDITION = """\
#define gpuNewFlag 0x80000000 /**< A flag. */
#define gpuNEWFlag gpuNewFlag

/** A handle. */
typedef struct gpuNew_st *gpuNew_t;

/** A struct. */
typedef struct gpuNewInfo {
    size_t size;    /**< Its size. */
    gpuPos at[2];   /**< Structs. */
    int last;       /**< Padding follows. */
} gpuNewInfo;

/**
 * Do something new.
 *
 * @param[out] made A handle. May be NULL.
 * @param[in] label A name.
 * @param[in] count A number.
 * @blocking Never waits.
 * @twin none
 * @see gpuInit
 * @since 1.1
 */
GPUABI_API gpuError_t gpuNewCall(gpuNew_t *made, const char *label, int count GPUABI_DEFAULT(7));
"""

# The text to replace, its replacement, and the words of the refusal.
FAULTS = [
    ("gpuNEWFlag gpuNewFlag", "gpuNEWFlag gpuSuccess", "gpuNEWFlag and gpuNewFlag are one name"),
    ("gpuNEWFlag", "gpuNewcall", "gpuNewcall and gpuNewCall are one name"),
    ("int last", "long double last", "long double has no Fortran form"),
    ("const char *label", "gpuDim3 label", "for Fortran, label must be a pointer"),
    ("0x80000000", "(1 << 3)", "the value of gpuNewFlag has no Fortran form"),
]


def generate(addition):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "new.h").write_text(addition)
        template = ROOT / "src/fortran/gpuabi.F90.in"
        command = [sys.executable, "-B", ROOT / "tools/generate.py", "fortran", "out"]
        result = attempt([*command, *HEADERS, "new.h", "--template", template], cwd=folder)
        return result, Path(folder, "out").read_text() if result.returncode == 0 else ""


def follows_a_new_header():
    result, source = generate(ADDITION)
    expect(result.returncode == 0, result.stderr)
    for part in [
        "integer(c_long_long), parameter, public :: gpuNewFlag = 2147483648_c_long_long",
        "type, bind(C), public :: gpuNew_t",
        "function gpuNew_t_equal(a, b)",
        "integer(c_size_t) :: size = 64\n        type(gpuPos) :: at(2) = gpuPos()",
        'bind(C, name="gpuNewCall")',
        "module procedure gpuNewCall_0, gpuNewCall_1\n",
        "type(gpuNew_t), intent(out), optional :: made",
        "label_c = trim(label) // c_null_char",
        "count_c = int(7, c_int)",
    ]:
        expect(part in source, f"there is no {part!r}")
    expect("gpuNEWFlag" not in source, "one name is declared twice")
    expect(max(map(len, source.splitlines())) <= 132, "a line is too long for Fortran")


def refuses(old, new, words):
    expect(ADDITION.count(old) == 1, f"{old!r} is not in the header just once")
    result, _ = generate(ADDITION.replace(old, new))
    expect(result.returncode == 1 and result.stderr.startswith("new.h:"), result.stderr)
    expect(words in result.stderr, result.stderr)


report(
    [
        ("new calls, types and constants appear", follows_a_new_header),
        *((f"refusal: {fault[-1]}", refuses, *fault) for fault in FAULTS),
    ]
)
