"""Finding columns and telling what kind they are."""

import difflib
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from evenhand.data.values import plain
from evenhand.errors import InputError
from evenhand.wording import listed

_SENSITIVE_WORDS = frozenset(
    "age birth birthdate caste citizen citizenship disability disabled dob ethnic ethnicity female foreign gender "  # noqa: SIM905
    "immigrant male marital married nationality native orientation pregnancy pregnant race racial religion religious "
    "sex sexuality veteran".split()
)
_ID_WORDS = frozenset({"id", "uuid", "guid", "rownames", "unnamed", "identifier"})


def words(name: str) -> list[str]:
    """The lower-case words of a name such as `maritalStatus` or `native_country`."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def likely_sensitive(columns: Iterable[str]) -> list[str]:
    return [column for column in columns if _SENSITIVE_WORDS.intersection(words(column))]


def require_columns(wanted: Iterable[str | None], columns: Sequence[str], role: str) -> None:
    for name in wanted:
        if name is None or name in columns:
            continue
        by_lower = {column.casefold(): column for column in columns}
        nearest = difflib.get_close_matches(name.casefold(), by_lower, n=1, cutoff=0.5)
        advice = f"Did you mean '{by_lower[nearest[0]]}'?" if nearest else f"It has {listed(columns, most=20)}."
        raise InputError(f"The data has no column '{name}' ({role}). {advice}")


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def is_continuous(column: pd.Series) -> bool:
    """Whether a column holds measurements or scores, not classes."""
    if column.dtype.kind != "f":
        return False
    values = column.dropna().to_numpy(dtype=float)
    return bool((values != np.floor(values)).any()) and len(np.unique(values)) > 2


def is_identifier(column: pd.Series) -> bool:
    """Whether a column numbers or names the rows."""
    values = column.dropna()
    if len(values) < 20 or is_continuous(values) or values.nunique() < 0.95 * len(values):
        return False
    if not is_number(values) or _ID_WORDS.intersection(words(str(column.name))):
        return True
    return bool(values.is_unique and values.is_monotonic_increasing)


def numbers(column: pd.Series, role: str) -> np.ndarray:
    """A column as floats, with NaN for blanks."""
    if column.dtype.kind not in "iufb":
        cells = column.astype(object)
        column = pd.to_numeric(cells, errors="coerce")
        for cell in cells[column.isna()].dropna().unique():
            if plain(cell) is not None:
                raise InputError(
                    f"Column '{column.name}' ({role}) must hold numbers, but holds '{cell}'. "
                    "Correct it, or name it with --missing if it marks a blank."
                )
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(values).any():
        raise InputError(f"Column '{column.name}' ({role}) holds an infinite value. Correct it or leave it blank.")
    return values
