"""Summaries for `Source.reduce` beside the Tally. Each gives the same total however the table is cut into parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.data.tally import TooManyValues

MAX_PATTERNS = 1 << 15

_COARSE, _FINE = 2.0**-20, 2.0**-44


def exact_sums(values: np.ndarray, groups: np.ndarray | None = None, size: int = 1, scale: float = 1) -> np.ndarray:
    """Sums by group, in two rows that add up to the totals.

    Values are cut into a coarse and a fine part on fixed grids, whose sums need no rounding, so the order of adding
    does not matter. `scale` is a power of two near the values' size.
    """
    values = np.asarray(values, dtype=float)
    coarse = np.rint(values / (scale * _COARSE)) * (scale * _COARSE)
    fine = np.rint((values - coarse) / (scale * _FINE)) * (scale * _FINE)
    groups = np.zeros(len(values), dtype=np.intp) if groups is None else groups
    return np.array([np.bincount(groups, part, size) for part in (coarse, fine)], dtype=float)


@dataclass(frozen=True)
class Worst:
    """The `size` rows with the highest keys, worst first. Earlier key columns count first; ties go to earlier rows."""

    rows: pd.DataFrame
    keys: np.ndarray
    size: int

    @classmethod
    def of(cls, rows: pd.DataFrame, keys: np.ndarray, size: int) -> "Worst":
        near = np.arange(len(rows))
        if len(rows) > size > 0:
            near = np.flatnonzero(keys[:, 0] >= np.partition(keys[:, 0], -size)[-size])
        chosen = near[np.lexsort((rows.index.to_numpy()[near], *-keys[near].T[::-1]))[:size]]
        return cls(rows.iloc[chosen], keys[chosen], size)

    def __add__(self, other: "Worst") -> "Worst":
        if not len(self.keys) or not len(other.keys):
            return self if len(self.keys) else other
        if len(self.keys) == self.size and tuple(other.keys[0]) < tuple(self.keys[-1]):
            return self
        return Worst.of(pd.concat([self.rows, other.rows]), np.concatenate([self.keys, other.keys]), self.size)


@dataclass(frozen=True)
class Patterns:
    """The distinct rows of some columns, in the columns' own types, and how often each occurs."""

    rows: pd.DataFrame
    counts: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, counts: np.ndarray | None = None) -> "Patterns":
        pattern = np.zeros(len(rows), dtype=np.intp)
        for _, column in rows.items():
            codes, distinct = pd.factorize(column)
            pattern = pd.factorize(pattern * (len(distinct) + 1) + codes + 1)[0]
        totals = np.bincount(pattern, counts).astype(float)
        if len(totals) > MAX_PATTERNS:
            raise TooManyValues("patterns")
        first = np.flatnonzero(np.diff(np.maximum.accumulate(pattern), prepend=-1))
        return cls(rows.iloc[first].reset_index(drop=True), totals)

    def __add__(self, other: "Patterns") -> "Patterns":
        if not len(self.counts) or not len(other.counts):
            return self if len(self.counts) else other
        return Patterns.of(pd.concat([self.rows, other.rows]), np.concatenate([self.counts, other.counts]))


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Frames that parts gave, as one. Empty ones have no say in the columns' types."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1])
