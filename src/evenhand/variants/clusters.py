"""Clustering the scores of each row's variants: the more clusters, the more the score tells about the attribute."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from evenhand.core.option_types import option
from evenhand.core.options import Options
from evenhand.core.subject import Subject
from evenhand.core.surrogate import prepare_decider
from evenhand.models.decider import Decider, Outputs
from evenhand.wording import number

Method = Literal["cover", "grid"]

# Lets an interval of width 0.025 hold both 0.5 and 0.525.
_SLACK = 1 + 1e-9
# With fewer rows than this for each variant, NumPy's own sort is quicker.
_ROWS_A_VARIANT = 12


class ClusterOptions(Options):
    clustering: Method = option("cover", "Group scores by the fewest intervals that cover them, or by a fixed grid.")
    epsilon: float = option(
        0.025, "The width of a cluster; for regression, as a share of the predictions' range.", "WIDTH", gt=0, le=1
    )


class Clusters(NamedTuple):
    """For each row, the number of clusters and the entropy of their sizes in bits."""

    counts: np.ndarray
    shannon: np.ndarray


@dataclass(frozen=True)
class Extent:
    """The lowest and highest score."""

    low: float = 0.0
    high: float = 1.0

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(min(self.low, other.low), max(self.high, other.high))


@dataclass(frozen=True)
class Clustering:
    """`columns` are the outputs that are clustered. Where there are several, each figure takes the row's worst."""

    method: Method = "cover"
    epsilon: float = 0.025
    columns: tuple[int, ...] = (0,)
    extent: Extent = Extent()

    @classmethod
    def of(cls, subject: Subject, options: ClusterOptions, decider: Decider | None = None) -> "Clustering":
        """For a regression, this takes a pass over the table to find the range of the predictions."""
        decider = decider or prepare_decider(subject)
        extent = _prediction_extent(subject, decider) if decider.regression else Extent()
        return cls(options.clustering, options.epsilon, scored_columns(decider), extent)

    @property
    def width(self) -> float:
        return self.epsilon * (self.extent.high - self.extent.low)

    @property
    def notes(self) -> list[str]:
        how = "the fewest intervals that hold them all" if self.method == "cover" else "fixed bins"
        notes = [f"The scores of a row's variants are clustered into {how}, each {number(self.width)} wide."]
        if self.extent != Extent():
            notes.append(f"That width is {self.epsilon:g} of the range of the predictions.")
        if len(self.columns) > 1:
            notes.append("Each class's probability is clustered apart, and each row counts with its worst class.")
        return notes

    def __call__(self, outputs: Outputs) -> Clusters:
        """Cluster outputs whose values are shaped (rows, variants, classes)."""
        each = [self.of_scores(outputs.values[..., column]) for column in self.columns]
        return Clusters(np.max([it.counts for it in each], axis=0), np.max([it.shannon for it in each], axis=0))

    def of_scores(self, scores: np.ndarray) -> Clusters:
        """Cluster scores shaped (rows, variants)."""
        rows, variants = scores.shape
        ordered = _ranked(scores)
        opens = np.ones(ordered.shape, dtype=bool)
        if self.method == "grid" and self.width:
            bins = self._bins(ordered)
            np.not_equal(bins[1:], bins[:-1], out=opens[1:])
        else:
            _cover(ordered, self.width * _SLACK, opens)
        starts = np.flatnonzero(opens.T)
        shares = np.arange(1, variants + 1) / variants
        bits = (shares * np.log2(1 / shares))[np.diff(starts, append=opens.size) - 1]
        owner = starts // variants
        return Clusters(np.bincount(owner, minlength=rows), np.bincount(owner, bits, rows))

    def _bins(self, scores: np.ndarray) -> np.ndarray:
        """The top of the range belongs to the last bin. A regression's variant may lie in a bin beyond the range."""
        bins = np.subtract(scores, self.extent.low, dtype=float)
        bins /= self.width
        np.floor(bins, out=bins)
        bins[scores == self.extent.high] = math.ceil(1 / self.epsilon / _SLACK) - 1
        return bins


def scored_columns(decider: Decider) -> tuple[int, ...]:
    """The outputs that matter: a regression's one, the favourable of two classes, or each of more."""
    outcomes = decider.outcomes
    if decider.regression or outcomes is None:
        return (0,)
    return (outcomes.favourable or (1,)) if outcomes.binary else tuple(range(len(outcomes.classes)))


def _ranked(scores: np.ndarray) -> np.ndarray:
    """Each row's scores in order, as (ranks, rows). Many short rows are sorted at once, by Batcher's merge exchange."""
    rows, variants = scores.shape
    if rows < _ROWS_A_VARIANT * variants:
        return np.ascontiguousarray(np.sort(scores, axis=1).T)
    ranks, spare = list(scores.T.copy()), np.empty(rows, scores.dtype)
    for low, high in _exchanges(variants):
        np.minimum(ranks[low], ranks[high], out=spare)
        np.maximum(ranks[low], ranks[high], out=ranks[high])
        ranks[low], spare = spare, ranks[low]
    return np.array(ranks)


@cache
def _exchanges(count: int) -> list[tuple[int, int]]:
    """The places to put in order, one pair after another. Each run of `size` is merged with the next."""
    powers = [1 << it for it in range((count - 1).bit_length())]
    return [
        (low, low + gap)
        for size in powers
        for gap in powers[size.bit_length() - 1 :: -1]
        for start in range(gap % size, count - gap, 2 * gap)
        for low in range(start, min(start + gap, count - gap))
        if low // (2 * size) == (low + gap) // (2 * size)
    ]


def _cover(ordered: np.ndarray, width: float, opens: np.ndarray) -> None:
    """Mark the later scores that open a new interval. Starting each at the lowest score left needs the fewest."""
    end = ordered[0].astype(float) + width
    for rank in range(1, len(ordered)):
        scores = ordered[rank].astype(float)
        np.greater(scores, end, out=opens[rank])
        np.putmask(end, opens[rank], scores + width)


def _prediction_extent(subject: Subject, decider: Decider) -> Extent:
    def summarise(part: pd.DataFrame) -> Extent:
        values = decider.predict(part).values
        return Extent(float(values.min()), float(values.max()))

    return subject.source.reduce(summarise, decider.features)
