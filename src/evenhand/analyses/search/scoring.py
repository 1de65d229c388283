"""Scoring every variant of a batch of candidates, and measuring how near each is to a flip."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.clusters import Clustering
from evenhand.analyses.search.space import Space
from evenhand.analyses.variants import Variants
from evenhand.models.base import MatrixModel
from evenhand.models.decider import Decider, Outputs

# A network's flip by a margin below this may vanish when its sums run in another order, so it would not replay.
ROUNDING = 5e-5

_MOST_CACHED_CELLS = 1 << 23
_SURE = 1e-7


@dataclass
class Scored:
    """Candidates and what the model made of them.

    `depth` is how far a candidate lies inside the region that flips, and is negative outside it. `gap` is the range of
    its variants' scores. `pair` names the variants with the highest and lowest score, which differ in a flip.
    """

    codes: np.ndarray
    origins: np.ndarray
    flips: np.ndarray
    depth: np.ndarray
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

    def __setitem__(self, chosen: np.ndarray, other: "Scored") -> None:
        for mine, theirs in zip(self._parts, other._parts, strict=True):
            mine[chosen] = theirs

    @property
    def _parts(self) -> list[np.ndarray]:
        return [getattr(self, part.name) for part in fields(self)]

    @classmethod
    def join(cls, batches: Sequence["Scored"]) -> "Scored":
        return cls(*map(np.concatenate, zip(*(batch._parts for batch in batches), strict=True)))

    @classmethod
    def nothing(cls, width: int) -> "Scored":
        kinds = (np.int32, bool, np.float32, np.float32, np.int16)
        rest = np.empty((0, 2), np.int16), np.empty(0, np.int16), np.empty(0, np.float32)
        origins, flips, depth, gap, decision = (np.empty(0, kind) for kind in kinds)
        return cls(np.empty((0, width), np.int32), origins, flips, depth, gap, decision, *rest)

    def best(self, merit: np.ndarray, count: int) -> "Scored":
        return self[np.argsort(-merit, kind="stable")[:count]]


@dataclass(frozen=True)
class Scorer:
    variants: Variants
    space: Space
    clustering: Clustering

    @property
    def decider(self) -> Decider:
        return self.variants.decider

    def score(self, codes: np.ndarray, origins: np.ndarray, cluster: bool) -> Scored:
        """Without `cluster`, `clusters` is left at 0."""
        count = len(codes)
        if self.encoding is None:
            outputs = self.variants.score(self.space.table(codes, origins))
            values = np.ascontiguousarray(outputs.values.transpose(2, 1, 0))
            decisions = None if outputs.decisions is None else np.ascontiguousarray(outputs.decisions.T)
        else:
            matrix = self.encoding.matrix(codes, origins)
            outputs = self.decider.predict_matrix(matrix.reshape(-1, matrix.shape[2]))
            values = outputs.values.T.reshape(-1, self.variants.count, count)
            decisions = None if outputs.decisions is None else outputs.decisions.reshape(-1, count)
        clusters, evenness = np.zeros(count, np.int16), np.zeros(count, np.float32)
        if cluster:
            clusters[:], evenness[:] = self.clustering(Outputs(values.transpose(2, 1, 0), None))
        return Scored(codes, origins, *self._judge(values, decisions), clusters, evenness)

    def _judge(self, values: np.ndarray, decisions: np.ndarray | None) -> tuple[np.ndarray, ...]:
        """Values come as (classes, variants, rows), so that every reduction runs along whole rows of memory."""
        gap = np.max([np.ptp(values[column], axis=0) for column in self.clustering.columns], axis=0)
        if decisions is None:
            depth = (gap - self.clustering.width) / self.scale
            return gap > self.clustering.width, depth, gap, np.zeros(len(gap), np.int16), _extremes(values[0], None)
        margins = self._margins(values, decisions)
        depth = np.minimum(margins.max(axis=0), -margins.min(axis=0))
        flips = (decisions != decisions[0]).any(axis=0)
        if isinstance(self.decider.model, MatrixModel):
            flips &= (depth <= 0) | (depth > ROUNDING)
        return flips, depth, gap, decisions[0].astype(np.int16), _extremes(margins, decisions)

    @property
    def scale(self) -> float:
        return (self.clustering.extent.high - self.clustering.extent.low) or 1.0

    def _margins(self, values: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """Each variant's signed distance from the boundary. Of many classes, the first variant's sets it."""
        decider = self.decider
        assert decider.outcomes is not None
        if decider.regression:
            return (values[0] - decider.threshold) / self.scale
        if decider.outcomes.binary:
            cut = np.array(0.5 if decider.threshold is None else decider.threshold, dtype=values.dtype)
            return _log_odds(values[1 if decider.outcomes.positive is None else decider.outcomes.positive]) - _log_odds(
                cut
            )
        logs = np.log(np.maximum(values, _SURE))
        own = np.arange(len(values))[:, None, None] == decisions[0]
        return np.where(own, logs, -np.inf).max(axis=0) - np.where(own, -np.inf, logs).max(axis=0)

    @cached_property
    def encoding(self) -> "Encoding | None":
        return Encoding.of(self.variants, self.space)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    held = np.clip(probabilities, _SURE, 1 - _SURE)
    return np.log(held / (1 - held))


def _extremes(margins: np.ndarray, decisions: np.ndarray | None) -> np.ndarray:
    """The highest variant, and the lowest of those that are decided otherwise, if there are any."""
    pair = np.empty((margins.shape[1], 2), dtype=np.int16)
    if len(margins) == 2:
        pair[:, 0] = margins[1] > margins[0]
        pair[:, 1] = 1 - pair[:, 0]
        return pair
    pair[:, 0] = highest = margins.argmax(axis=0)
    if decisions is not None:
        margins = margins + 1e3 * (decisions == decisions[highest, np.arange(len(highest))])
    pair[:, 1] = margins.argmin(axis=0)
    return pair


@dataclass(frozen=True)
class Encoding:
    """A matrix model's inputs by look-up: what each level of an axis, and each variant, puts in its places."""

    width: int
    places: list[Any]
    tables: list[np.ndarray]
    sensitive_places: np.ndarray
    sensitive_table: np.ndarray
    profiles: np.ndarray

    @classmethod
    def of(cls, variants: Variants, space: Space) -> "Encoding | None":
        """None if the model takes no matrix, or if the tables would be too large."""
        model, features, rows = variants.decider.model, variants.decider.features, space.rows
        if not isinstance(model, MatrixModel) or not variants.columns:
            return None
        telling = [*variants.columns, *(lever.attribute.name for lever in variants.levers if lever.mixed)]
        profiles = (
            rows.groupby(list(dict.fromkeys(telling)), dropna=False, observed=True, sort=False).ngroup().to_numpy()
        )
        examples = rows.iloc[pd.Series(profiles).drop_duplicates().sort_values().index]
        width, spans = model.encode(rows[features].iloc[:1]).shape[1], model.spans(features)
        longest = max((len(axis.levels) for axis in space.axes), default=1)
        if len(examples) * variants.count * width > _MOST_CACHED_CELLS or longest * width > 8 * _MOST_CACHED_CELLS:
            return None

        def places_of(columns: list[str]) -> np.ndarray:
            return np.concatenate([np.arange(width)[spans[column]] for column in columns])

        every_level = np.minimum(np.arange(longest)[:, None], [len(axis.levels) - 1 for axis in space.axes])
        encoded = model.encode(space.table(every_level, np.zeros(longest, dtype=np.intp))[features])
        places = [places_of(axis.feature.columns) for axis in space.axes]
        tables = [encoded[: len(axis.levels), at].copy(order="C") for axis, at in zip(space.axes, places, strict=True)]
        sensitive = places_of(variants.columns)
        settings = np.ascontiguousarray(variants.encode(examples)[:, :, sensitive].transpose(1, 0, 2))
        return cls(width, [_as_slice(at) for at in places], tables, sensitive, settings, profiles)

    def matrix(self, codes: np.ndarray, origins: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
        """Inputs as (variants, rows, width): every variant, or the `chosen` ones, given as (variants, rows)."""
        profiles, table = self.profiles[origins], self.sensitive_table
        settings = table.take(profiles, axis=1) if chosen is None else table[chosen, profiles]
        matrix = np.empty((len(settings), len(codes), self.width), dtype=table.dtype)
        for position, (places, levels) in enumerate(zip(self.places, self.tables, strict=True)):
            matrix[0][:, places] = levels.take(codes[:, position], axis=0)
        matrix[1:] = matrix[0]
        for position, place in enumerate(self.sensitive_places):
            matrix[:, :, place] = settings[:, :, position]
        return matrix


def _as_slice(places: np.ndarray) -> Any:
    adjacent = len(places) and (np.diff(places) == 1).all()
    return slice(places[0], places[-1] + 1) if adjacent else places
