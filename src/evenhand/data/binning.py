"""Whether a column's values are groups as they stand, or quantities to be cut into bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.data.groups import MAX_UNBINNED, most_groups
from evenhand.data.names import named_as
from evenhand.data.notation import Notation, find_dates, find_notation, open_end
from evenhand.data.unknowns import says_unknown
from evenhand.data.values import meaning
from evenhand.errors import InputError
from evenhand.spelling import opt

QUARTILES, EACH = "quartiles", "each"

# Codes are shared by many people. Numbers that hardly repeat are measurements.
_ROWS_A_CODE = 3
# Up to this many numbers are held fixed as they stand, since pooling them would hold less fixed.
_MOST_FIXED = 100

Edges = Sequence[float | str]


@dataclass(frozen=True)
class Binning:
    """What the user said: each column's edges, or `quartiles` or `each`, and how numbers and dates are written."""

    stated: Edges = ()
    held_fixed: bool = False
    decimal: str | None = None
    date_order: str | None = None

    @property
    def edges(self) -> Edges:
        return () if list(self.stated) in ([QUARTILES], [EACH]) else self.stated

    def notation(self, cells: pd.Series) -> Notation | None:
        """That of distinct cells which are numbers or dates."""
        name = str(cells.name)
        if cells.dtype.kind in "iufM":
            return Notation("date" if cells.dtype.kind == "M" else "number")
        found = find_notation(cells, name, self.decimal) or find_dates(cells, name, self.date_order)
        edges = [edge for edge in self.edges if not isinstance(edge, str)]
        for cell in cells if edges else ():
            end = open_end(cell)
            if end is not None and (min(edges) <= end if "<" in cell else max(edges) > end):
                raise InputError(
                    f"An edge of {opt('bins')} lies inside '{cell}' of '{name}'. Move it outside that range."
                )
        return replace(found or Notation(), binned=True) if found or self.stated else None

    def wanted(self, cells: pd.Series, rows: np.ndarray) -> Notation | None:
        """How to read distinct `cells`, each held by so many `rows`, for binning. None leaves them as groups."""
        filled = np.array([meaning(cell) is not None and not says_unknown(cell) for cell in cells], dtype=bool)
        if EACH in self.stated or (not self.stated and filled.sum() <= MAX_UNBINNED):
            return None
        notation = self.notation(cells[filled].infer_objects())
        if self.stated or notation is None or notation.kind != "number":
            return notation
        values = notation.floats(cells[filled])
        # A word such as Unknown makes text of a file's numbers. Otherwise, text is a way of saying that they are codes.
        as_text = all(isinstance(cell, str) and isinstance(meaning(cell), int) for cell in cells.dropna())
        return notation if (values % 1).any() or self._measures(str(cells.name), rows[filled], as_text) else None

    def _measures(self, name: str, rows: np.ndarray, as_text: bool) -> bool:
        """Whether whole numbers are a quantity."""
        named = named_as(name)
        if self.held_fixed and len(rows) <= _MOST_FIXED:
            return False
        if named is not None or as_text:
            return named == "quantity"
        if np.median(rows) < _ROWS_A_CODE:
            return True
        each = f", or {opt('bins', {name: EACH})} if each is a group" * (len(rows) <= most_groups(self.held_fixed))
        raise InputError(
            f"Column '{name}' holds {len(rows):,} whole numbers, which could be codes or a quantity. Pass "
            f"{opt('bins', {name: QUARTILES})} or its edges if they are a quantity{each}."
        )
