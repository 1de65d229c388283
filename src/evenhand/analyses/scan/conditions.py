"""The conditions that a slice may put on a column: one level, a blank, or a range of numbers."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from evenhand.analyses.scan.columns import CodedColumn, cut_points
from evenhand.analyses.scan.result import Condition
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.values import Value, show
from evenhand.deadline import check_time

_MOST_LEVELS = 500
_MOST_VALUES = 80
_QUANTILES = 50
_COARSE_STEPS = 10


@dataclass(frozen=True)
class Menu:
    """A column in `size` bins. Choice i holds the bins from `starts[i]` up to, but without, `stops[i]`.

    `costs` is what a search must gain to take a choice, and is higher where it had more of that kind to pick from.
    A number's bins hold values from `lows` to `highs`, and are followed by one for blanks.
    """

    name: str
    bins: np.ndarray
    size: int
    starts: np.ndarray
    stops: np.ndarray
    costs: np.ndarray
    levels: list[Value | None]
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, column: CodedColumn, columns: int) -> "Menu":
        check_time()
        if column.levels is None:
            return cls._of_numbers(column, columns)
        bins = column.bins(_MOST_LEVELS)
        first_rows = np.unique(bins, return_index=True)[1][:_MOST_LEVELS]
        levels = [column.levels[int(code)] for code in column.codes[first_rows]]
        starts, none = np.arange(len(levels)), np.empty(0)
        costs = np.full(len(levels), _cost(columns * len(levels)))
        return cls(column.name, bins, len(levels) + 1, starts, starts + 1, costs, levels, none, none)

    @classmethod
    def _of_numbers(cls, column: CodedColumn, columns: int) -> "Menu":
        values = column.codes
        distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
        cuts = distinct[1:] if len(distinct) <= _MOST_VALUES else _rounded(cut_points(values, _QUANTILES))
        places = np.setdiff1d(np.searchsorted(distinct, cuts), [0, len(distinct)])
        below = np.cumsum(sizes)[places - 1]
        places = places[np.minimum(below, sizes.sum() - below) >= FEWEST_PEOPLE]  # no cut isolates anyone
        count = len(places) + 1
        bins = np.where(np.isnan(values), count, np.searchsorted(distinct[places], values, side="right"))
        lows, highs = distinct[np.append(0, places)], distinct[np.append(places, 0) - 1]
        starts, stops = _ranges(count)
        inner = (starts > 0) & (stops < count)
        costs = np.where(inner, _cost(columns * max(inner.sum(), count)), _cost(columns * count))
        return cls(column.name, bins, count + 1, starts, stops, costs, [], lows, highs)

    @cached_property
    def coarse(self) -> np.ndarray:
        """Choices near which any other lies: every level, tail and narrow range, and ranges between deciles."""
        starts, stops, step = self.starts, self.stops, -(-self.size // _COARSE_STEPS)
        tail, narrow = (starts == 0) | (stops >= self.size - 1), stops - starts == 2
        return np.flatnonzero(bool(self.levels) | tail | narrow | ((starts % step == 0) & (stops % step == 0)))

    def holds(self, choice: int) -> np.ndarray:
        return (self.bins >= self.starts[choice]) & (self.bins < self.stops[choice])

    def condition(self, choice: int) -> Condition:
        first, last = self.starts[choice], self.stops[choice] - 1
        if self.levels or first == len(self.lows):
            return Condition(column=self.name, value=self.levels[first] if self.levels else None)
        low, high = float(self.lows[first]), float(self.highs[last])
        if low == high:
            return Condition(column=self.name, value=int(low) if low.is_integer() else low)
        return Condition(
            column=self.name,
            low=_shortest(self.highs[first - 1], low) if first else None,
            high=-_shortest(-self.lows[last + 1], -high) + 0.0 if last + 1 < len(self.lows) else None,
        )


@dataclass(frozen=True)
class CoarseMenus:
    """Every menu's coarse choices end to end, to be scored at once. Menu m's begin at `firsts[m]`."""

    bins: np.ndarray
    size: int
    starts: np.ndarray
    stops: np.ndarray
    costs: np.ndarray
    firsts: np.ndarray

    @classmethod
    def of(cls, menus: list[Menu], bins: list[np.ndarray]) -> "CoarseMenus":
        *offsets, size = np.cumsum([0, *(menu.size for menu in menus)]).tolist()
        placed = list(zip(menus, offsets, strict=True))
        return cls(
            np.column_stack([(it + offset + 1).astype(np.int32) for it, offset in zip(bins, offsets, strict=True)]),
            size,
            np.concatenate([menu.starts[menu.coarse] + offset for menu, offset in placed]),
            np.concatenate([menu.stops[menu.coarse] + offset for menu, offset in placed]),
            np.concatenate([menu.costs[menu.coarse] for menu in menus]),
            np.cumsum([0, *(len(menu.coarse) for menu in menus[:-1])]),
        )

    def totals(self, rows: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        """For each choice, how many of the rows it holds, and the sum of their values."""
        bins, spread = self.bins[rows].ravel(), np.repeat(values, self.bins.shape[1])
        running = (np.bincount(bins, weights, self.size + 1).cumsum() for weights in (None, spread))
        return [it[self.stops] - it[self.starts] for it in running]


def describe(condition: Condition) -> str:
    name, low, high = condition.column, condition.low, condition.high
    if low is None and high is None:
        return f"{name} is {'blank' if condition.value is None else show(condition.value)}"
    if low is None or high is None:
        return f"{name} is at most {show(high)}" if low is None else f"{name} is at least {show(low)}"
    return f"{name} is from {show(low)} to {show(high)}"


@cache
def _ranges(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Every run of bins but the whole, and then the bin of blanks."""
    starts, stops = np.triu_indices(count + 1, 1)
    partial = stops - starts < count
    return np.append(starts[partial], count), np.append(stops[partial], count + 1)


def _cost(choices: float) -> float:
    """About the squared z-score that the best of so many choices reaches by chance."""
    return 2 * float(np.log(max(choices, 2)))


def _rounded(cuts: np.ndarray) -> np.ndarray:
    """Each cut, moved by less than a third of a bin to a number with few digits."""
    if len(cuts) < 2:
        return cuts
    room = np.gradient(cuts) / 3
    return np.array([_shortest(cut - slack, cut + slack) for cut, slack in zip(cuts, room, strict=True)])


def _shortest(above: float, most: float) -> float:
    """A number with as few digits as can be, greater than `above` and at most `most`."""
    if above < 0 <= most:
        return 0.0
    middle = (above + most) / 2
    tries = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return (
        most
        if float(most).is_integer() and most - above == 1
        else next((it for it in tries if above < it <= most), most)
    )
