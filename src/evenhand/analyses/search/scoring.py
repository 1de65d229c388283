"""Scoring every variant of a batch of candidates, and measuring how near each is to a flip."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand.analyses.search.lookup import Lookup
from evenhand.analyses.search.space import Space
from evenhand.models.decider import Decider, Outputs
from evenhand.stats.estimate import beyond_rounding
from evenhand.variants.clusters import Clustering
from evenhand.variants.engine import Variants

# A network's flip by a margin below this may vanish when its sums run in another order, so it would not replay.
ROUNDING = 5e-5

_SURE = 1e-7


@dataclass
class Scored:
    """Candidates and what the model made of them.

    `high` and `low` are the margins of the variants with the highest and lowest score, which `pair` names: in a flip
    they lie either side of 0. `gap` is the range of the variants' scores.
    """

    codes: np.ndarray
    origins: np.ndarray
    flips: np.ndarray
    high: np.ndarray
    low: np.ndarray
    gap: np.ndarray
    decision: np.ndarray
    pair: np.ndarray
    clusters: np.ndarray
    evenness: np.ndarray

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, chosen: np.ndarray) -> "Scored":
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Scored(*(part.take(chosen, axis=0) for part in self._parts))

    def __setitem__(self, chosen: slice, other: "Scored") -> None:
        for mine, theirs in zip(self._parts, other._parts, strict=True):
            mine[chosen] = theirs

    @property
    def _parts(self) -> list[np.ndarray]:
        return list(vars(self).values())

    @classmethod
    def join(cls, batches: Sequence["Scored"]) -> "Scored":
        return cls(*map(np.concatenate, zip(*(batch._parts for batch in batches), strict=True)))

    @classmethod
    def blank(cls, count: int, space: Space) -> "Scored":
        kinds = (np.int32, bool, np.float32, np.float32, np.float64, np.int16, (np.int16, 2), np.int16, np.float32)
        return cls(np.zeros((count, len(space.axes)), space.code_type), *(np.zeros(count, it) for it in kinds))

    def nearness(self, chosen: np.ndarray) -> np.ndarray:
        """Grows as the boundary comes closer, and as the variants lie further apart."""
        high, low = self.high.take(chosen), self.low.take(chosen)
        return (high - low + 1e-3) / ((high + low) ** 2 + np.abs(high - low) + 1e-3)

    def depth(self, chosen: np.ndarray) -> np.ndarray:
        """How far inside the region that flips."""
        return np.minimum(self.high.take(chosen), -self.low.take(chosen))

    def shifts(self, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.high.take(after) - self.high.take(before), self.low.take(after) - self.low.take(before)


@dataclass(frozen=True)
class Scorer:
    """The first variants may be those of rows of no known group. `spare` marks the rows with no use for each."""

    variants: Variants
    space: Space
    clustering: Clustering
    spare: np.ndarray | None = None

    @property
    def decider(self) -> Decider:
        return self.variants.decider

    @property
    def groups(self) -> int:
        """How many variants every row has. They are the last ones."""
        return self.variants.count - (0 if self.spare is None else len(self.spare))

    def steady(self) -> AbstractContextManager:
        """Switching a network to eval mode once saves doing so for every batch."""
        return getattr(self.decider.model, "evaluating", nullcontext)()

    def score(self, codes: np.ndarray, origins: np.ndarray, pairs: np.ndarray | None = None) -> Scored:
        """Score every variant, or only each candidate's two in `pairs`, which leaves `clusters` at 0."""
        count, clustered = len(codes), pairs is None
        pairs = None if self.variants.count == 2 else pairs
        if pairs is not None and self.spare is not None:
            pairs = self._usable(pairs, origins)
        if self.lookup is None:
            if pairs is None:
                outputs = self.variants.score(self.space.table(codes, origins))
            else:
                outputs = self.decider.predict(self.pair_rows(codes, origins, pairs))
            values = np.ascontiguousarray(outputs.values.reshape(count, -1, outputs.values.shape[-1]).T)
            decisions = (
                None if outputs.decisions is None else np.ascontiguousarray(outputs.decisions.reshape(count, -1).T)
            )
        else:
            matrix = self.lookup.matrix(codes, origins, None if pairs is None else pairs.T)
            outputs = self.decider.predict_matrix(matrix.reshape(-1, matrix.shape[2]))
            values = outputs.values.T.reshape(-1, len(matrix), count)
            decisions = None if outputs.decisions is None else outputs.decisions.reshape(-1, count)
        if pairs is None and self.spare is not None:
            variant, row = np.nonzero(self.spare[:, origins])
            values[:, variant, row] = values[:, -1, row]
            if decisions is not None:
                decisions[variant, row] = decisions[-1, row]
        clusters, evenness = np.zeros(count, np.int16), np.zeros(count, np.float32)
        if clustered:
            clusters[:], evenness[:] = self.clustering(Outputs(values.T, None))
        flips, high, low, gap, decision, pair = self._judge(values, decisions)
        if decisions is not None and self.decider.model.takes_matrix:
            # A real row counts however narrowly it flips, as it does in the flip test.
            depth = np.minimum(high, -low)
            narrow = np.flatnonzero((depth > 0) & (depth <= ROUNDING))
            flips[narrow[self.space.changes(codes[narrow], origins[narrow]) > 0]] = False
        if pairs is not None:
            pair = np.where(pair[:, :1], pairs[:, ::-1], pairs)
        return Scored(codes, origins, flips, high, low, gap, decision, pair, clusters, evenness)

    def _usable(self, pairs: np.ndarray, origins: np.ndarray) -> np.ndarray:
        assert self.spare is not None
        first = len(self.spare)
        return np.where((pairs < first) & self.spare[np.minimum(pairs, first - 1), origins[:, None]], first, pairs)

    def pair_rows(self, codes: np.ndarray, origins: np.ndarray, pairs: np.ndarray) -> pd.DataFrame:
        """The model's inputs for each candidate's pair of variants."""
        return self.variants.make(self.space.table(codes, origins), pairs)

    def _judge(self, values: np.ndarray, decisions: np.ndarray | None) -> tuple[np.ndarray, ...]:
        """Values come as (classes, variants, rows), so that every reduction runs along whole rows of memory."""
        gap = np.max([np.ptp(values[column], axis=0) for column in self.clustering.columns], axis=0)
        gap = beyond_rounding(gap, np.array([self.clustering.extent.low, self.clustering.extent.high]))
        if decisions is None:
            # Any gap beyond the width is a case, so the lower margin is put out of reach.
            high, undecided = (gap - self.clustering.width) / self.scale, np.zeros(len(gap), np.int16)
            return gap > self.clustering.width, high, high - 2, gap, undecided, _extremes(values[0], None)
        leans, flips = self._leans(values, decisions), (decisions[1:] != decisions[0]).any(axis=0)
        high, low = self._margin(leans.max(axis=0)), self._margin(leans.min(axis=0))
        return flips, high, low, gap, decisions[-1], _extremes(leans, decisions)

    @property
    def scale(self) -> float:
        return (self.clustering.extent.high - self.clustering.extent.low) or 1.0

    def _margin(self, leans: np.ndarray) -> np.ndarray:
        """The signed distance from the boundary."""
        decider = self.decider
        assert decider.outcomes is not None
        if decider.regression:
            return (leans - decider.threshold) / self.scale
        cut = np.array(decider.cut, dtype=leans.dtype)
        return _log_odds(leans) - _log_odds(cut) if decider.outcomes.binary else leans

    def _leans(self, values: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """How far each variant leans to the positive class or, of many, to the class of the last variant."""
        outcomes = self.decider.outcomes
        assert outcomes is not None
        if self.decider.regression or outcomes.binary:
            return values[-1 if self.decider.regression or outcomes.positive is None else outcomes.positive]
        logs = np.log(np.maximum(values, _SURE))
        own = np.arange(len(values))[:, None, None] == decisions[-1]
        return np.where(own, logs, -np.inf).max(axis=0) - np.where(own, -np.inf, logs).max(axis=0)

    @cached_property
    def lookup(self) -> Lookup | None:
        return Lookup.of(self.variants, self.space)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    held = np.clip(probabilities, _SURE, 1 - _SURE)
    return np.log(held / (1 - held))


def _extremes(leans: np.ndarray, decisions: np.ndarray | None) -> np.ndarray:
    """The highest variant, and the lowest of those that are decided otherwise, if there are any."""
    pair, numbers = np.empty((leans.shape[1], 2), dtype=np.int16), np.arange(len(leans), dtype=np.int16)[:, None]
    if len(leans) == 2:
        pair[:, 0], pair[:, 1] = (second := leans[1] >= leans[0]), ~second
        return pair
    # Several times as fast as argmax along this axis.
    pair[:, 0] = highest = ((leans == leans.max(axis=0)) * numbers).max(axis=0)
    pair[:, 1] = lowest = ((leans == leans.min(axis=0)) * numbers).max(axis=0)
    if decisions is not None:
        each = np.arange(len(highest))
        alike = np.flatnonzero(decisions[lowest, each] == decisions[highest, each])
        others = decisions[:, alike] != decisions[highest[alike], alike]
        pair[alike, 1] = np.lexsort((leans[:, alike], ~others), axis=0)[0]
    return pair
