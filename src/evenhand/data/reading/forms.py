"""The ways in which a cell can spell a number. The patterns suit both `re` and Arrow's regular expressions."""

import re
from collections.abc import Collection, Iterable
from functools import cache

_SIGN = "[-+\u2212]?"
_LEAD = r"[1-9]\d{0,2}"
_SPACED = _LEAD + "([ '\u2019]\\d{3})+"
_COMMAS = rf"{_LEAD}(,\d\d)*(,\d{{3}})+"  # the pairs are for lakhs and crores
_POINTS = rf"{_LEAD}(\.\d{{3}})+"
_POWER = r"e[-+]?\d+"

# A cell has the first form that fits it.
FORMS = {
    name: f"(?i)^({pattern})$"
    for name, pattern in {
        "integer": rf"{_SIGN}(0|[1-9]\d{{0,17}}|{_SPACED})",
        "point_or_thousands": rf"{_SIGN}{_LEAD}\.\d{{3}}",
        "point": rf"{_SIGN}((\d+|{_SPACED}|{_COMMAS})\.\d*|\.\d+)({_POWER})?",
        "code": rf"{_SIGN}\d+",  # leading zeros, or too long for an integer
        "real": rf"{_SIGN}(\d+{_POWER}|inf|infinity)",
        "truth": "true|false",
        "gap": r"na|n/a|nan|-nan|null|none|<na>|#n/a|#div/0!|#value!|#ref!|#num!|#name\?|#null!",
        "comma_or_thousands": rf"{_SIGN}{_LEAD},\d{{3}}",
        "comma": rf"{_SIGN}(\d*|{_SPACED}|{_POINTS}),\d+({_POWER})?",
        "thousands_commas": f"{_SIGN}{_COMMAS}",
        "thousands_points": f"{_SIGN}{_POINTS}",
    }.items()
}
MAYBE_CODE = r"^[-+]?(0\d|\d{19})"
NUMBERS = frozenset(FORMS) - {"code", "truth", "gap"}
PROOFS = {".": ("point", "thousands_commas"), ",": ("comma", "thousands_points")}
AMBIGUOUS = {".": "point_or_thousands", ",": "comma_or_thousands"}


@cache
def _any_form() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{name}>{it.removeprefix('(?i)')})" for name, it in FORMS.items()), re.IGNORECASE)


def form_of(cell: str) -> str:
    found = _any_form().match(cell)
    return str(found.lastgroup) if found else "word"


def proven_marks(forms: Collection[str]) -> set[str]:
    """The decimal marks that cells of these forms cannot be read without."""
    return {mark for mark, proofs in PROOFS.items() if any(form in forms for form in proofs)}


def marks_in_use(columns: Iterable[Iterable[str]]) -> set[str]:
    """The decimal marks that the numeric ones among these columns prove."""
    marks: set[str] = set()
    for cells in map(set, columns):
        text = "".join(cells)
        # Only a comma, or two points in one number, can prove the comma.
        if "," in text or ("." in text and ("." not in marks or any(it.count(".") > 1 for it in cells))):
            forms = {form_of(cell) for cell in cells if cell}
            marks |= set() if "word" in forms else proven_marks(forms)
    return marks
