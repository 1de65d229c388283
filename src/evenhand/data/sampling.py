"""A uniform sample, drawn while reading. It depends on the seed and the row numbers, never on how parts are cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.data.source import Source


def lottery(rows: pd.Index, seed: int) -> np.ndarray:
    """A number from 0 to 1 for each row number."""
    salt = np.random.default_rng(seed).integers(1 << 63, dtype=np.uint64)
    return pd.util.hash_array(rows.to_numpy(dtype=np.uint64) + salt) / 2.0**64


@dataclass(frozen=True)
class Sample:
    """Rows in their original order, indexed by their numbers in the whole table of `total` rows."""

    rows: pd.DataFrame
    total: int
    size: int
    seed: int

    def __add__(self, other: "Sample") -> "Sample":
        both = Sample(pd.concat([self.rows, other.rows]), self.total + other.total, self.size, self.seed)
        return both.at_most(self.size)

    def at_most(self, size: int) -> "Sample":
        rows = self.rows
        if len(rows) > size:
            rows = rows.iloc[np.sort(np.argpartition(lottery(rows.index, self.seed), size)[:size])]
        return Sample(rows, self.total, size, self.seed)

    @property
    def notes(self) -> list[str]:
        if len(self.rows) == self.total:
            return []
        return [f"This uses a random sample of {len(self.rows):,} of the {self.total:,} rows (seed {self.seed})."]


def draw_sample(source: Source, columns: Sequence[str], size: int, seed: int) -> Sample:
    names = list(dict.fromkeys(columns))
    return source.reduce(lambda part: Sample(part[names], len(part), size, seed).at_most(size), names)
