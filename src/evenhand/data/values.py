"""Single cells: their JSON form, how they are shown, and when two spellings mean the same."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.wording import listed

Value = bool | int | float | str

UNKNOWN = "unknown"

# A leading zero marks a code, so 01 is not the number 1.
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)")
_NAME = re.compile(r"[^\W\d_][^\d=<>]{2,}")
_BIN = re.compile(r"^(under|before) -?\d|\d (to (under|before) |and (over|later)$)")
_NO_NAMES = (UNKNOWN, "other", "others", "none", "all", "same", "first", "second", "last", "high", "low", "middle")
TRUTH = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}


def plain(cell: Any) -> Value | None:
    """A cell as a JSON value, and None if it is blank."""
    if isinstance(cell, str):
        return str(cell) if cell.strip() else None
    if pd.isna(cell) is True or cell is None:
        return None
    if isinstance(cell, np.timedelta64):
        return str(pd.Timedelta(cell))
    if isinstance(cell, np.floating):
        cell = float(str(cell))  # Keeps a float32 0.1 from becoming 0.10000000149.
    elif isinstance(cell, np.integer | np.bool_):
        cell = cell.item()
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else str(cell)
    if isinstance(cell, bool | int):
        return cell
    return str(pd.Timestamp(cell) if isinstance(cell, np.datetime64) else cell)


def meaning(cell: Any) -> Hashable:
    """What a cell means. Case, padding, a closing full stop, and 1 against 1.0, TRUE or Y make no difference."""
    value = plain(cell)
    if not isinstance(value, str):
        return value
    text = " ".join(unicodedata.normalize("NFKC", value).split()).casefold()
    if _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    text = text.removesuffix(".") or text
    return TRUTH.get(text, text)


def show(value: Value | None) -> str:
    if value is None:
        return UNKNOWN
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def quoted(values: Iterable[Value | None], joiner: str = "and") -> str:
    return listed((f"'{show(value)}'" for value in values), joiner)


def sort_key(value: Value) -> tuple[bool, Any]:
    """Numbers in order, then text."""
    return isinstance(value, str), value


def describe_group(attributes: Iterable[str], group: Iterable[Value | None]) -> str:
    return ", ".join([f"{name} = {show(value)}" for name, value in zip(attributes, group, strict=True)])


def name_group(attributes: Iterable[str], group: Iterable[Value | None]) -> str:
    """A group in a sentence: by its value alone where that is a name, as in "the Female group"."""
    pairs = [(name, show(value)) for name, value in zip(attributes, group, strict=True)]
    if len(pairs) == 1 and _NAME.fullmatch(value := pairs[0][1]) and value.casefold() not in (*TRUTH, *_NO_NAMES):
        return f"the {value} group"
    if len(pairs) == 1 and pairs[0][0].casefold() == "group":
        return f"group {pairs[0][1]}"
    traits = (f"{name} {value}" if _BIN.search(value) else f"{name} = {value}" for name, value in pairs)
    return f"the group with {listed(traits)}"


def spellings(cells: Iterable[Any], weights: Iterable[float]) -> dict[Hashable, list[Value]]:
    """Each meaning's spellings, the commonest first. Blanks are left out."""
    totals: dict[Value, float] = {}
    if isinstance(cells, np.ndarray) and len(cells) > 100:  # A tally by day or by person repeats its few cells.
        places, distinct = pd.factorize(cells)
        cells, weights = distinct, np.bincount(places + 1, np.asarray(weights), len(distinct) + 1)[1:]
    for cell, weight in zip(cells, weights, strict=True):
        if (value := plain(cell)) is not None:
            value = value.strip() if isinstance(value, str) else value
            totals[value] = totals.get(value, 0) + weight
    found: dict[Hashable, list[Value]] = {}
    for value in sorted(totals, key=lambda value: (-totals[value], sort_key(value))):
        found.setdefault(meaning(value), []).append(value)
    return found


def spelling_notes(column: str, found: dict[Hashable, list[Value]]) -> list[str]:
    merged = [f"{quoted(others)} as '{show(main)}'" for main, *others in found.values() if others]
    return [f"In {column}, spellings were merged: {'; '.join(merged)}."] if merged else []


def require_one_coding(column: str, found: dict[Hashable, list[Value]]) -> None:
    """Yes and no are 1 and 0 only where no other number shows that those are codes."""
    if not any(isinstance(key, int | float) and key not in (0, 1) for key in found):
        return
    for key in (0, 1):
        said = [it for it in found.get(key, []) if isinstance(it, str) and not _NUMBER.fullmatch(it)]
        if said and len(said) < len(found[key]):
            raise InputError(
                f"Column '{column}' holds {quoted(said)} among numbers, where it may be {key} or a code of its own. "
                f"Recode it, or name it with {opt('missing')} if it marks a blank."
            )


def recode(cells: Any, code_of: Any) -> np.ndarray:
    """Apply `code_of` to the meaning of each distinct cell, and spread the answers over all cells."""
    positions, distinct = pd.factorize(cells)
    blank = code_of(None) if (positions < 0).any() else -1
    return np.array([*(code_of(meaning(cell)) for cell in distinct), blank], dtype=np.intp)[positions]
