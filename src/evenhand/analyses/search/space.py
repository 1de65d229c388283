"""The valid rows that a search may visit. A candidate is one level's number for each feature.

A number with few values, each on several rows, may be a code, so it takes only values that occur, unless a limit gives
both ends of a range. Any other also takes evenly spaced values within its range and decimals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.search.limits import Limit
from evenhand.analyses.search.seen import weights
from evenhand.data.domain import Category, Feature, Quantity
from evenhand.data.values import Value, plain, show
from evenhand.errors import InputError
from evenhand.spelling import opt

GRID_LEVELS = 4096
# A small change alters at most so many columns.
MOST_CHANGES = 3

# Numbers that take so few values, each so often, may be codes: nothing between them is tried, unless the user
# states both ends of a range.
_MOST_CODES = 64
_ROWS_A_CODE = 5


@dataclass(frozen=True)
class Axis:
    """A feature's levels, in its own coding. Only the first `size` may be moved to; a row may keep a later one.

    `even` lists the levels that a uniform draw takes. `real` is each real row's level, and `start` the nearest allowed.
    """

    feature: Feature
    levels: np.ndarray
    size: int
    even: np.ndarray
    real: np.ndarray
    start: np.ndarray

    @property
    def ordered(self) -> bool:
        return isinstance(self.feature, Quantity)

    @cached_property
    def places(self) -> np.ndarray:
        """A number's levels in standard deviations of the real rows. A blank, like a category, has no place."""
        held = self.levels[self.real]
        held = held[np.isfinite(held)]
        if not self.ordered or not len(held):
            return np.full(len(self.levels), np.nan)
        return np.where(np.isfinite(self.levels), (self.levels - held.mean()) / (held.std() or 1), np.nan)

    def cells(self, codes: np.ndarray) -> dict[str, Any]:
        return self.feature.decode(self.levels[codes])

    def title(self, code: int) -> Value | None:
        if isinstance(self.feature, Category):
            return plain(self.feature.titles[int(self.levels[code])])
        return plain(self.cells(np.array([code]))[self.feature.name][0])


@dataclass(frozen=True)
class Space:
    """`rows` are the real rows that candidates descend from. A candidate's `origin` is a position in them.

    Whatever is on no axis stays as the origin has it. `fixed` names those of such columns that tell candidates apart.
    """

    rows: pd.DataFrame
    axes: list[Axis]
    fixed: list[str]
    complete: bool

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        moving: Sequence[Feature],
        limits: Mapping[str, Limit],
        still: list[str],
        own: list[str],
    ) -> "Space":
        """`still` are the free inputs that never move, and `own` the columns that decide a row's own variant."""
        axes = [_axis(feature, rows, limits.get(feature.name, Limit())) for feature in moving]
        return cls(rows, axes, [*still, *own], not still)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([axis.size for axis in self.axes], dtype=np.int32)

    @cached_property
    def ordered(self) -> np.ndarray:
        return np.array([axis.ordered for axis in self.axes], dtype=bool)

    @cached_property
    def movable(self) -> np.ndarray:
        return np.flatnonzero(self.sizes > 1)

    @cached_property
    def code_type(self) -> type:
        """Candidates are copied often, so their type is the narrowest in which two codes can be added."""
        return np.int16 if all(len(axis.levels) < 1 << 14 for axis in self.axes) else np.int32

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each axis's levels begin, among those of all axes."""
        return np.cumsum([0, *(len(axis.levels) for axis in self.axes)])[:-1]

    @cached_property
    def twins(self) -> np.ndarray:
        """For each real row, the first that is the same candidate: often itself."""
        everyone = np.arange(len(self.rows))
        numbers = pd.factorize(self.keys(self._real, everyone))[0]
        return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))[numbers]

    @cached_property
    def distinct(self) -> np.ndarray:
        return np.flatnonzero(self.twins == np.arange(len(self.rows)))

    def keys(self, codes: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """A hash of each candidate."""
        return codes.astype(np.uint64) @ self._weights[: len(self.axes)] + self._fixed_keys.take(origins)

    def starts(self, origins: np.ndarray) -> np.ndarray:
        return self._starts.take(origins, axis=0)

    def real(self, origins: np.ndarray) -> np.ndarray:
        return self._real.take(origins, axis=0)

    def changes(self, codes: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """In how many features each candidate differs from the real row."""
        return np.einsum("ij->i", codes != self.real(origins), dtype=np.int32)

    def size_of_change(self, codes: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """The number of changes, plus a fraction that grows with their total distance."""
        owners, distances, _ = self._distances(codes, origins)
        total = np.bincount(owners, distances, len(codes))
        return np.bincount(owners, minlength=len(codes)) + total / (total + 1)

    def is_small(self, codes: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """Whether few features change, and each number by at most a standard deviation or to the next value."""
        owners, distances, adjacent = self._distances(codes, origins)
        far = np.bincount(owners, (distances > 1 + 1e-9) & ~adjacent, len(codes))
        return (np.bincount(owners, minlength=len(codes)) <= MOST_CHANGES) & (far == 0)

    def _distances(self, codes: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each change's candidate, its distance, which is 1 for a category, and whether it is to the next value."""
        real = self.real(origins)
        changed = np.flatnonzero(codes != real)
        owners, features = np.divmod(changed, max(len(self.axes), 1))
        old, new, offsets = real.take(changed), codes.take(changed), self.offsets.take(features)
        distances = np.abs(self._places.take(offsets + new) - self._places.take(offsets + old))
        distances[np.isnan(distances)] = 1
        return owners, distances, (np.abs(new - old) == 1) & (old < self.sizes.take(features))

    def uniform(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self._stacked([it.even[random.integers(len(it.even), size=count)] for it in self.axes], count)

    def mutate(self, codes: np.ndarray, features: np.ndarray, random: np.random.Generator) -> None:
        """Step one feature of each in place, at any scale. A number turns back at its end, and categories go round."""
        each, sizes, ordered = np.arange(len(codes)), self.sizes[features], self.ordered[features]
        reach = np.where(ordered, np.minimum(sizes ** random.random(len(codes)), sizes // 2), sizes - 1)
        draws = random.random(len(codes)) * 2 - 1
        strides = np.copysign(np.ceil(np.abs(draws) * reach), draws).astype(np.int32)
        moved = codes[each, features] + strides
        codes[each, features] = (moved - 2 * strides * (ordered & ((moved < 0) | (moved >= sizes)))) % sizes

    def table(self, codes: np.ndarray, origins: np.ndarray) -> pd.DataFrame:
        """Candidates as the model takes them, in the data's own types, with their origins' sensitive values."""
        cells: dict[str, Any] = {}
        for position, axis in enumerate(self.axes):
            cells |= axis.cells(codes[:, position])
        rest = self._rest.take(origins)
        rest.index = pd.RangeIndex(len(codes))
        return pd.concat([pd.DataFrame(cells, rest.index, copy=False), rest], axis=1)

    @cached_property
    def _rest(self) -> pd.DataFrame:
        return self.rows.drop(columns=[name for axis in self.axes for name in axis.feature.columns]).copy()

    @cached_property
    def _starts(self) -> np.ndarray:
        return self._stacked([axis.start for axis in self.axes], len(self.rows))

    @cached_property
    def _real(self) -> np.ndarray:
        return self._stacked([axis.real for axis in self.axes], len(self.rows))

    @cached_property
    def _places(self) -> np.ndarray:
        return np.concatenate([[], *(axis.places for axis in self.axes)])

    @cached_property
    def _weights(self) -> np.ndarray:
        return weights(len(self.axes) + len(self.fixed))

    @cached_property
    def _fixed_keys(self) -> np.ndarray:
        keys = np.zeros(len(self.rows), dtype=np.uint64)
        for name, weight in zip(self.fixed, self._weights[len(self.axes) :], strict=True):
            keys += pd.factorize(self.rows[name])[0].astype(np.uint64) * weight
        return keys

    def _stacked(self, columns: list[np.ndarray], count: int) -> np.ndarray:
        return np.ascontiguousarray(np.array(columns, dtype=self.code_type).reshape(len(self.axes), count).T)


def _axis(feature: Feature, rows: pd.DataFrame, limit: Limit) -> Axis:
    positions, seen = pd.factorize(feature.encode(rows), use_na_sentinel=False)
    if isinstance(feature, Category):
        limit.require_known(feature.titles, feature.name)
        allowed = even = np.flatnonzero(limit.allows(feature.titles, feature.name)).astype(float)
    else:
        allowed, even = _amounts(feature, seen, len(rows), limit)
    if not len(allowed):
        held = f", which runs from {show(feature.low)} to {show(feature.high)}" if isinstance(feature, Quantity) else ""
        raise InputError(f"{opt('domain')} leaves no valid value of '{feature.name}'{held}. Widen its limit.")
    levels = np.concatenate([allowed, seen[~np.isin(seen, allowed)]])
    real = start = pd.Index(levels).get_indexer(seen).astype(np.int32)
    if limit.narrows:
        nearest = np.searchsorted((allowed[1:] + allowed[:-1]) / 2, np.nan_to_num(seen, nan=np.median(allowed)))
        start = nearest.astype(np.int32)
    return Axis(feature, levels, len(allowed), np.searchsorted(allowed, even), real[positions], start[positions])


def _amounts(feature: Quantity, seen: np.ndarray, rows: int, limit: Limit) -> tuple[np.ndarray, np.ndarray]:
    """The values that a number may take, and the evenly spaced ones among them."""

    def within(values: np.ndarray) -> np.ndarray:
        stored = feature.decode(feature.snap(values))[feature.name]
        return np.unique(np.asarray(stored, dtype=float)[limit.allows(stored, feature.name)])

    seen = seen[np.isfinite(seen)]
    if limit.values is not None:
        listed = within(pd.to_numeric(pd.Series(limit.values), errors="coerce").dropna().to_numpy(dtype=float))
        limit.require_known(listed, feature.name) if len(listed) else None
        return listed, listed
    observed = within(seen)
    most_codes = 2 if limit.low is not None and limit.high is not None else min(_MOST_CODES, rows / _ROWS_A_CODE)
    if len(observed) and len(seen) <= max(2, most_codes):
        return observed, observed
    low = feature.low if limit.low is None else max(feature.low, limit.low)
    high = feature.high if limit.high is None else min(feature.high, limit.high)
    steps = GRID_LEVELS if feature.decimals is None else min(GRID_LEVELS, 2 * (high - low) * 10**feature.decimals + 2)
    even = within(np.linspace(low, high, max(int(steps), 1)))
    return np.union1d(even, observed), even if len(even) else observed
