"""Whether a table's last row is a person or its totals."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from evenhand.data.reading.columns import Column
from evenhand.data.reading.forms import NUMBERS, form_of
from evenhand.data.reading.layout import Layout, Row, trimmed
from evenhand.errors import InputError

_LABEL = re.compile(
    r"(?i)(.*\b(sub)?total(s|e|es)?\b.*|sum|all|overall|average|mean|count|summe|gesamt\w*|totaal|合計|合计|总计):?"
)


@dataclass(frozen=True)
class Foot:
    """`tables` reads the named columns of every row, the last included. Only a suspect row costs that pass."""

    layout: Layout
    column: Callable[[str], Column]
    tables: Callable[[Sequence[str]], Iterable[pa.Table]]

    def judge(self, row: Row, file: str) -> tuple[bool, list[str]]:
        """Whether to skip the row, and what to note. A row is skipped only if both its label and a sum say so."""
        row = trimmed(row)
        cells = {name: row[place] if place < len(row) else "" for name, place in self.layout.places.items()}
        filled = [name for name, cell in cells.items() if cell]
        if not filled or len(self.layout.sample) < 3 or row == trimmed(self.layout.header or []):
            return False, []
        amounts = [name for name in filled if form_of(cells[name]) in NUMBERS]
        words = [name for name in filled if form_of(cells[name]) == "word"]
        if words and _LABEL.fullmatch(label := cells[words[0]]):
            if any(map(self._is_sum, amounts)):
                return True, [f"Skipped the last row, {label!r}, which holds the totals of the rows above it."]
            others = [name for name in words if not _LABEL.fullmatch(cells[name])]
            if others or self._recurs(words[0], label):
                return False, [f"The last row, {label!r}, was read as data. If it or others are totals, delete them."]
        elif amounts != filled or len(cells) < 2 or not self._are_sums(amounts, cells):
            return False, []
        raise InputError(
            f"The last row of {file} ({', '.join(cells[name] for name in filled[:4])}) looks like a row of totals. "
            "Delete it or, if it is data, move it up the table."
        )

    def _are_sums(self, names: list[str], cells: dict[str, str]) -> bool:
        def dwarfs_the_first_rows(name: str) -> bool:
            first = [row[self.layout.places[name]] for row in self.layout.sample[:-1]]
            sizes = np.abs(_amounts(self.column(name), pa.chunked_array([[*first, cells[name]]])))
            return bool(sizes[-1] > sizes[:-1].max())

        return all(map(dwarfs_the_first_rows, names)) and all(self._is_sum(name, terms=3) for name in names)

    def _is_sum(self, name: str, terms: int = 2) -> bool:
        """Whether the last cell is the sum of those above it, of which at least `terms` are not 0."""
        column, total, count, last = self.column(name), 0.0, 0, 0.0
        for table in self.tables([name]):
            if len(values := _amounts(column, table[name])):
                total, count, last = total + values.sum(), count + np.count_nonzero(values), values[-1]
        return count > terms and last != 0 and math.isclose(total - last, last, rel_tol=1e-6)

    def _recurs(self, name: str, label: str) -> bool:
        column = self.column(name)
        return sum((column.convert(table[name], True) == label).sum() for table in self.tables([name])) > 1


def _amounts(column: Column, cells: pa.ChunkedArray) -> np.ndarray:
    """The cells as numbers, with 0 for blanks and for a column of text."""
    values = column.convert(cells, True)
    if values.dtype.kind not in "iuf":
        return np.zeros(len(values))
    return np.nan_to_num(values.to_numpy(dtype=float), posinf=0, neginf=0)
