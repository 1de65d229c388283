"""Small changes to one column, and what the search has learnt of their effect on the score."""

from dataclasses import dataclass

import numpy as np

from evenhand.analyses.search.scoring import Scored
from evenhand.analyses.search.space import Axis, Space

# In standard deviations. Each step up is followed by the same step down.
_STEPS = np.outer([1 / 32, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1], [1, -1]).reshape(-1)
_OPTIONS = len(_STEPS)
_MOST_BINS = 16
_URN = 1024
_PRIOR_TRIES = 10
_PRIOR_SHIFTS = 5
_THINNEST_BAND = 0.01
# A step that is taken again shifts the margin as before, give or take this share of that and of its usual scatter.
_AGAIN = 0.35
_TINY = 1e-6


@dataclass
class Steps:
    """For each candidate, a column and one of its options as one number, and the shifts that it gave the margins."""

    tickets: np.ndarray
    high: np.ndarray
    low: np.ndarray


@dataclass(frozen=True)
class Proposals:
    """Candidates after a move each, with its ticket, its kind and its chance of a flip. Under 0, it is void."""

    codes: np.ndarray
    tickets: np.ndarray
    kinds: np.ndarray
    chances: np.ndarray

    @property
    def columns(self) -> np.ndarray:
        return self.tickets // _OPTIONS


class Urn:
    """Draws the tickets that have succeeded most often, the more so the greater its `greed`."""

    def __init__(self, space: Space, greed: float, random: np.random.Generator) -> None:
        self._greed, self._random, self._open = greed, random, np.repeat(space.sizes > 1, _OPTIONS)
        self._tried, self._won = np.zeros((2, len(self._open)))

    def draw(self, draws: int, count: int) -> np.ndarray:
        usual = (self._won.sum() + 1) / (self._tried.sum() + 2)
        rates = (self._won + _PRIOR_TRIES * usual) / (self._tried + _PRIOR_TRIES) * self._open
        shares = np.cumsum((rates / rates.max()) ** self._greed)
        tickets = np.searchsorted(shares, (np.arange(_URN) + self._random.random()) / _URN * shares[-1], side="right")
        return tickets.take(self._random.integers(_URN, size=(draws, count), dtype=np.int16))

    def learn(self, tickets: np.ndarray, won: np.ndarray) -> None:
        self._tried += np.bincount(tickets, minlength=len(self._open))
        self._won += np.bincount(tickets, won, len(self._open))


class Moves:
    """Each level of a column has the same number of moves. Those of one kind are alike enough to share a record.

    The record is the mean and the scatter of the shifts that they gave the margin, so any model can be learnt.
    """

    def __init__(self, space: Space) -> None:
        targets = [_targets(axis) for axis in space.axes]
        kinds = [_kinds(axis, it) for axis, it in zip(space.axes, targets, strict=True)]
        counts = [int(it.max()) + 1 for it in kinds]
        self._targets = np.concatenate(targets).reshape(-1).astype(space.code_type)
        self._kinds = np.concatenate([it + first for it, first in zip(kinds, np.cumsum([0, *counts]), strict=False)])
        self._columns = np.repeat(np.arange(len(counts)), counts)
        self._column_of, option = np.divmod(np.arange(len(counts) * _OPTIONS), _OPTIONS)
        self._first_of = space.offsets[self._column_of] * _OPTIONS + option
        self._sums = np.zeros((3, len(self._columns)))
        self._mean, self._scatter = np.zeros(len(self._columns), np.float32), np.ones(len(self._columns), np.float32)

    def best(
        self,
        scored: Scored,
        parents: np.ndarray,
        tickets: np.ndarray,
        starts: np.ndarray | None = None,
        last: Steps | None = None,
    ) -> Proposals:
        """Of each parent's `tickets`, given as (draws, parents), the move that is likeliest to end in a flip.

        With `starts`, only a column that is still as it started may move. A `last` step takes the first draw's place.
        """
        codes, each = scored.codes.take(parents, axis=0), np.arange(len(parents))
        if last is not None:
            np.copyto(tickets[0], last.tickets, where=(again := last.tickets >= 0))
        cells = self._column_of.take(tickets) + each * codes.shape[1]
        levels = codes.take(cells)
        moves = self._first_of.take(tickets) + levels.astype(np.intp) * _OPTIONS
        kinds = self._kinds.take(moves)
        mean, scatter = self._mean.take(kinds), self._scatter.take(kinds)
        high, low = mean + scored.high.take(parents), mean + scored.low.take(parents)
        if last is not None:
            high[0] += again * (last.high - mean[0])
            low[0] += again * (last.low - mean[0])
            np.copyto(scatter[0], _AGAIN * (scatter[0] + np.abs(last.high + last.low) / 2), where=again)
        chances = _below(high / scatter + _THINNEST_BAND) - _below(low / scatter)
        if starts is not None:
            chances -= 2 * (levels != starts.take(cells))
        chosen = chances.argmax(axis=0) * len(each) + each
        codes.put(cells.take(chosen), self._targets.take(moves.take(chosen)))
        return Proposals(codes, tickets.take(chosen), kinds.take(chosen), chances.take(chosen))

    def learn(self, kinds: np.ndarray, high: np.ndarray, low: np.ndarray) -> None:
        """Record how far moves shifted the highest and the lowest margin. A kind seldom tried is like its column."""
        expected = self._mean.take(kinds)
        surprise = (np.abs(high - expected) + np.abs(low - expected)) / 2
        self._sums += [np.bincount(kinds, it, len(self._columns)) for it in (None, (high + low) / 2, surprise)]
        count, shifts, surprises = self._sums
        overall = surprises.sum() / max(count.sum(), 1)
        usual = (np.bincount(self._columns, surprises) + overall) / (np.bincount(self._columns, count) + 1)
        self._mean[:] = shifts / (count + _PRIOR_SHIFTS)
        self._scatter[:] = (surprises + usual[self._columns]) / (count + 1) + _TINY


def _below(bounds: np.ndarray) -> np.ndarray:
    """The distribution function of a shift in units of its scatter, less a half: Student's, for its heavy tails."""
    return bounds / (2 * np.sqrt(bounds * bounds + 1))


def _targets(axis: Axis) -> np.ndarray:
    """Where each level's moves lead: for a category, to the commonest others; for a number, at least to the next."""
    own = np.arange(len(axis.levels))[:, None]
    if not axis.ordered or axis.size == 1:
        commonest = np.argsort(-np.bincount(axis.start, minlength=axis.size)[: axis.size], kind="stable")
        ranks = np.arange(_OPTIONS) % max(axis.size - 1, 1)
        return commonest[np.where(commonest[ranks] == own, min(_OPTIONS, axis.size - 1), ranks)]
    own = np.where(own < axis.size, own, min(int(np.median(axis.start)), axis.size - 1))
    steps = np.where(own == 0, np.abs(_STEPS), np.where(own == axis.size - 1, -np.abs(_STEPS), _STEPS))
    places = axis.places[: axis.size]
    ends = places[own] + steps
    up = np.maximum(np.searchsorted(places, ends.T, side="right").T - 1, own + 1)
    return np.where(steps > 0, up, np.minimum(np.searchsorted(places, ends.T).T, own - 1))


def _kinds(axis: Axis, targets: np.ndarray) -> np.ndarray:
    """Moves are of one kind if they take the same step from the same level or, of many levels, from the same bin."""
    held = np.bincount(axis.start, minlength=len(targets))
    bins = np.arange(len(targets))
    if axis.ordered and len(targets) > 4 * _MOST_BINS:
        bins = (np.cumsum(held) - held) * _MOST_BINS // (held.sum() + 1)
    step = (targets[:, :, None] == targets[:, None, :]).argmax(axis=2)
    return (bins[:, None] * _OPTIONS + step).reshape(-1).astype(np.int32)
