"""A rate or a mean in each group and stratum, and what it comes to once strata are weighted alike."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.stats.intervals import Bounds, divide, mean_bounds, rate_bounds
from evenhand.stats.repeats import MEAN_RARITY, Repeats


@dataclass(frozen=True)
class Level:
    """A value for each group, with its effective sample size. Rates have no `variance`."""

    value: np.ndarray
    size: np.ndarray
    variance: np.ndarray | None = None

    def bounds(self, alpha: float, growth: np.ndarray | float = 1.0) -> Bounds:
        """`growth` asks what they would be with that many times the rows."""
        if isinstance(growth, np.ndarray) or growth != 1:
            return self._bounds(alpha, growth)
        return self._present_bounds(alpha)

    def _present_bounds(self, alpha: float) -> Bounds:
        if (key := np.asarray(alpha).tobytes()) not in self._known:
            self._known[key] = self._bounds(alpha, 1.0)
        return self._known[key]

    @cached_property
    def _known(self) -> dict[bytes, Bounds]:
        return {}

    def _bounds(self, alpha: float, growth: np.ndarray | float) -> Bounds:
        if self.variance is None:
            return rate_bounds(self.value, self.size * growth, alpha)
        return mean_bounds(self.value, self.variance, self.size * growth, alpha)

    def take(self, groups: np.ndarray) -> "Level":
        return Level(self.value[groups], self.size[groups], None if self.variance is None else self.variance[groups])


@dataclass(frozen=True, kw_only=True)
class _References(Level):
    """Each group's reference among `everyone`, whose bounds serve again. The two always have the same alpha."""

    everyone: Level
    places: np.ndarray

    def _present_bounds(self, alpha: float) -> Bounds:
        return Bounds(*(it[self.places] for it in self.everyone.bounds(alpha)))


@dataclass(frozen=True)
class Measure:
    """Arrays are (groups, strata). `squares` sums squared survey weights; for counts of people it equals `totals`.

    A rate has `hit_squares`, the part of `squares` that its numerator holds. A mean has a `variance` in each
    cell, and its `sums` may be taken about an `origin`. With `repeats`, sizes allow for one person's several rows.
    """

    sums: np.ndarray
    totals: np.ndarray
    squares: np.ndarray
    hit_squares: np.ndarray | None = None
    variance: np.ndarray | None = None
    origin: float = 0.0
    repeats: Repeats | None = None
    mix: np.ndarray | None = None  # The strata's weights, where they are not everyone's totals.

    def crude(self) -> Level:
        """Each group's own rate, with no regard to strata."""
        assert self.hit_squares is not None
        if self.totals.shape[1] == 1:
            return self.standardised
        cells = (self.sums, self.totals, self.squares, self.hit_squares)
        sums, totals, squares, hits = (each.sum(axis=1, keepdims=True) for each in cells)
        repeats = self.repeats and replace(self.repeats, stratum=np.zeros_like(self.repeats.stratum))
        return Measure(sums, totals, squares, hits, repeats=repeats).standardised

    @cached_property
    def standardised(self) -> Level:
        """Each group's figure, had it been spread over its strata as everyone is."""
        return self._level(slice(None), self.totals > 0)

    def against(self, reference: int | np.ndarray) -> tuple[Level, Level]:
        """Each group's figure and the reference's, over the strata they share. With one, references may differ."""
        beside_each = np.full(len(self.totals), reference)
        if self.totals.shape[1] == 1:
            own, theirs = self.standardised, self.standardised.take(beside_each)
            return own, _References(theirs.value, theirs.size, theirs.variance, everyone=own, places=beside_each)
        shared = (self.totals > 0) & (self.totals[reference] > 0)
        if (key := beside_each.tobytes()) not in self._pairs:
            self._pairs[key] = self._level(slice(None), shared), self._level(beside_each, shared)
        return self._pairs[key]

    @cached_property
    def _pairs(self) -> dict[bytes, tuple[Level, Level]]:
        return {}

    def denominators(self, reference: int) -> tuple[np.ndarray, np.ndarray]:
        """The totals behind the figures of `against`."""
        return shared_sums(self.totals, (self.totals > 0) | (self.totals.shape[1] == 1), reference)

    @cached_property
    def cell_effects(self) -> np.ndarray:
        """The design effect of each group's rate in each stratum alone."""
        if (it := self.repeats) is None:
            return np.ones(self.totals.shape)
        assert self.hit_squares is not None
        strata = self.totals.shape[1]
        units = np.unique(it.unit * strata + it.stratum, return_inverse=True)[1]
        apart = replace(it, unit=units, group=it.group * strata + it.stratum, stratum=np.zeros_like(units))
        sums, totals, squares, hits = (
            each.reshape(-1, 1) for each in (self.sums, self.totals, self.squares, self.hit_squares)
        )
        plain, clustered = (Measure(sums, totals, squares, hits, repeats=each).standardised for each in (None, apart))
        return np.nan_to_num(plain.size / clustered.size, nan=1).reshape(-1, strata)

    def people(self, used: np.ndarray | bool = True, group: int | None = None) -> np.ndarray:
        """Each group's distinct people in the `used` cells, or one group's for each row of them.

        Under survey weights, those with one row count by Kish's size.
        """
        if used is True and group is None:
            return self._everyone
        if group is not None and np.ndim(group):  # Stacked segments have one stratum, and a reference for each group.
            return self.people()[group]
        totals, squares = self.totals.copy(), self.squares.copy()
        again: np.ndarray | int = 0
        used = np.broadcast_to(used, totals.shape)
        if (it := self.repeats) is not None:
            np.subtract.at(totals, (it.group, it.stratum), it.totals)
            np.subtract.at(squares, (it.group, it.stratum), it.squares)
            if group is None:
                kept = it.where(used[it.group, it.stratum])
                again = np.bincount(kept.group[np.unique(kept.unit, return_index=True)[1]], minlength=len(totals))
            else:
                own, (kinds, kind) = it.where(it.group == group), np.unique(used, axis=0, return_inverse=True)
                again = np.array([len(np.unique(own.unit[each[own.stratum]])) for each in kinds])[kind.ravel()]
        rows = slice(None) if group is None else group
        return again + np.nan_to_num(divide((totals[rows] * used).sum(axis=1) ** 2, (squares[rows] * used).sum(axis=1)))

    @cached_property
    def _everyone(self) -> np.ndarray:
        return self.people(np.ones(self.totals.shape, bool))

    def _level(self, groups: np.ndarray | slice, used: np.ndarray) -> Level:
        weights = used * (self.totals.sum(axis=0) if self.mix is None else self.mix)
        shares = divide(weights, weights.sum(axis=1, keepdims=True))
        totals = np.where(used, self.totals[groups], 1)
        means, scale = self.sums[groups] / totals, (shares / totals) ** 2
        value = (shares * means).sum(axis=1)
        size = 1 / (scale * self.squares[groups]).sum(axis=1)
        if self.variance is not None:
            of_mean = (scale * self.squares[groups] * np.where(used, self.variance[groups], 0)).sum(axis=1)
            effect = self._effect(groups, shares / totals, means, size, of_mean, np.full(len(size), MEAN_RARITY))
            # The rows' spread about their own mean falls short by the variance of that mean.
            short = 1.0 if self.repeats is None else np.fmax(divide(size - 1, size - effect), 1)
            return Level(value + self.origin, size / effect, of_mean * size * short)
        assert self.hit_squares is not None
        # Kish's size is too kind where the heavy weights fall on the rarer outcome, so take the smaller of the two.
        hits = self.hit_squares[groups]
        variance = (scale * (hits * (1 - means) ** 2 + (self.squares[groups] - hits) * means**2)).sum(axis=1)
        value = np.minimum(value, 1)
        effect = self._effect(groups, shares / totals, means, size, variance, value * (1 - value))
        return Level(value, np.fmin(size / effect, divide(value * (1 - value), variance * effect)))

    def _effect(self, groups: np.ndarray | slice, loads: np.ndarray, *figures: np.ndarray) -> np.ndarray | float:
        """`groups` is all of them, or one group again and again with different loads."""
        if self.repeats is None:
            return 1.0
        loads = np.nan_to_num(loads)
        if isinstance(groups, slice):
            return self.repeats.effect(loads, *figures)
        own = self.repeats.where(self.repeats.group == groups[0])
        own = replace(own, group=np.zeros_like(own.group))
        _, firsts, alike = np.unique(loads, axis=0, return_index=True, return_inverse=True)
        effects = [own.effect(*(it[[first]] for it in (loads, *figures))) for first in firsts]
        return np.concatenate(effects)[alike.ravel()]


def shared_sums(sums: np.ndarray, present: np.ndarray, reference: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's sum, and the reference's, over the strata in which both are present."""
    both = present & present[reference]
    return (sums * both).sum(axis=1), (sums[reference] * both).sum(axis=1)
