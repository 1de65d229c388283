"""A table as the surrogate's input matrix: numbers standardised, everything else one-hot."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.columns import numbers
from evenhand.data.values import TRUTH, meaning, recode, spellings

MAX_LEVELS = 50

LINEAR_WITHIN = 4.0


@dataclass(frozen=True)
class Scaled:
    """Standardised, and logarithmic far from the centre, so that an outlier cannot drown the rest.

    A blank takes the centre. With `blanks`, a second column marks it.
    """

    name: str
    centre: float
    spread: float
    blanks: bool

    @property
    def width(self) -> int:
        return 1 + self.blanks

    def fill(self, block: np.ndarray, column: pd.Series) -> None:
        values = amounts(column)
        blank = np.isnan(values)
        block[:, 0] = _standardised(values, self.centre, self.spread)
        if self.blanks:
            block[:, 1] = blank


def _standardised(values: np.ndarray, centre: Any, spread: Any) -> np.ndarray:
    standard = (values - centre) / spread
    standard[np.isnan(standard)] = 0
    far = np.abs(standard) > LINEAR_WITHIN
    standard[far] = np.sign(standard[far]) * (LINEAR_WITHIN + np.log1p(np.abs(standard[far]) - LINEAR_WITHIN))
    return standard


@dataclass(frozen=True)
class Levels:
    """A column for each meaning in `levels`, where None is a blank. With `pooled`, all others share a last column."""

    name: str
    levels: list[Any]
    pooled: bool

    @property
    def width(self) -> int:
        return len(self.levels) + self.pooled

    def fill(self, block: np.ndarray, column: pd.Series) -> None:
        # A stored level may be a word, such as yes, that means 1.
        places = {TRUTH.get(level, level): place for place, level in reversed(list(enumerate(self.levels)))}
        codes = recode(column, lambda key: places.get(key, len(self.levels)))
        rows = np.flatnonzero(codes < self.width)
        block[rows, codes[rows]] = 1


@dataclass(frozen=True)
class Encoding:
    parts: list[Scaled | Levels]

    @classmethod
    def fit(cls, rows: pd.DataFrame, uncapped: Collection[str] = ()) -> "Encoding":
        """Columns in `uncapped` keep every level, as a sensitive one must for its variants to differ."""
        return cls(
            [
                _scaled(rows[name]) if is_amount(rows[name]) else _levels(rows[name], name not in uncapped)
                for name in rows.columns
            ]
        )

    @classmethod
    def from_json(cls, parts: list[dict[str, Any]]) -> "Encoding":
        return cls([Levels(**part) if "levels" in part else Scaled(**part) for part in parts])

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(part) for part in self.parts]

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    @property
    def spans(self) -> dict[str, slice]:
        edges = pairwise(accumulate((part.width for part in self.parts), initial=0))
        return {part.name: slice(*edge) for part, edge in zip(self.parts, edges, strict=True)}

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        matrix = np.zeros((len(rows), self.width), dtype=np.float32)
        # Plain numbers are scaled in one step, which a wide table needs.
        floats = {name for name, it in rows.dtypes.items() if isinstance(it, np.dtype) and it.kind in "iuf"}
        plain = {it.name: it for it in self.parts if isinstance(it, Scaled) and not it.blanks and it.name in floats}
        spans, values = self.spans, rows[list(plain)].to_numpy(dtype=float)
        if np.isinf(values).any():
            plain = {}  # Column by column, the message names the column.
        if plain:
            centres, spreads = np.array([(it.centre, it.spread) for it in plain.values()]).T
            matrix[:, [spans[name].start for name in plain]] = _standardised(values, centres, spreads)
        for part in (it for it in self.parts if it.name not in plain):
            part.fill(matrix[:, spans[part.name]], rows[part.name])
        return matrix


def is_amount(column: pd.Series) -> bool:
    return (column.infer_objects() if column.dtype == object else column).dtype.kind in "biufM"


def amounts(column: pd.Series) -> np.ndarray:
    """Floats, with NaN for blanks and seconds for dates."""
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind == "M":
        column = (
            pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC").as_unit("s")
        ).dt.total_seconds()
    return numbers(column, "an input of the surrogate")


def _scaled(column: pd.Series) -> Scaled:
    values = amounts(column)
    known = np.sort(values[~np.isnan(values)])  # So that the order of rows cannot change a sum.
    blanks = len(known) < len(values)
    if not len(known) or known.min() == known.max():
        return Scaled(str(column.name), float(known[0]) if len(known) else 0.0, 1.0, blanks)
    if np.isin(known, (0, 1)).all():
        # Standardising a rare 0/1 column would make it shout.
        return Scaled(str(column.name), 0.0, 1.0, blanks)
    bulk = known.clip(*np.quantile(known, (0.01, 0.99), method="nearest"))
    bulk = bulk if bulk.min() < bulk.max() else known
    return Scaled(str(column.name), float(bulk.mean()), float(bulk.std()), blanks)


def _levels(column: pd.Series, capped: bool) -> Levels:
    positions, distinct = pd.factorize(column)
    commonest_first: list[Any] = list(spellings(distinct, np.bincount(positions + 1, minlength=len(distinct) + 1)[1:]))
    kept = commonest_first[:MAX_LEVELS] if capped else commonest_first
    blank = (positions < 0).any() or any(meaning(cell) is None for cell in distinct)
    return Levels(str(column.name), [*kept, *([None] if blank else [])], len(kept) < len(commonest_first))
