"""Every pair of groups in every scope, watched day by day with one allowance for false alarms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analyses.monitor.options import MonitorOptions
from evenhand.analyses.monitor.scopes import Scope
from evenhand.analyses.parity.metrics import METRICS, Metric
from evenhand.analyses.parity.splits import Split
from evenhand.data.dates import A_YEAR, Calendar
from evenhand.data.people import ALONE
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.intervals import divide
from evenhand.stats.measures import Level
from evenhand.stats.sequential import Crossing, Line, Looks, Stream, first_crossing, start_shares

MOST_CELLS = 10_000_000
_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Episode:
    """The group at `lower` was shown to be beyond the tolerance below that at `higher`, and later `closed`."""

    scope: Scope
    metric: Metric
    lower: int
    higher: int
    opened: Crossing
    closed: Crossing | None
    from_the_first: bool


def single_measures(metrics: Sequence[str]) -> list[Metric]:
    """Equalized odds is watched as its two rates, which have a direction."""
    keys = (METRICS[it].measures if METRICS[it].form == "largest gap" else [it] for it in metrics)
    return [METRICS[it] for it in dict.fromkeys(key for each in keys for key in each)]


class Watch:
    """What begins in a window is shared among the comparisons that exist by then, so a later one takes from no earlier.

    `days` are the looks. `scales` is the unit of a difference's tolerance at each.
    """

    def __init__(
        self, scopes: Sequence[Scope], metrics: Sequence[str], calendar: Calendar, options: MonitorOptions
    ) -> None:
        self.scopes, self._metrics, self._options = scopes, single_measures(metrics), options
        self.days = np.unique(np.concatenate([it.days for it in scopes if it.segment is None]))
        self.numbers, window = np.unique(calendar.windows(self.days), return_inverse=True)
        self.looks = Looks(window)
        self._starts = start_shares(len(self.numbers), A_YEAR[calendar.every])[window]
        self._alpha = 1 - options.confidence
        self.calendar, self.comparisons = calendar, 0
        for scope in scopes:
            self._check_size(scope.split)

    @cached_property
    def scales(self) -> np.ndarray:
        """For amounts, the deviation so far of the labels, or else of the predictions."""
        scope = self.scopes[0]
        if scope.cells is not None:
            return np.ones(len(self.days))
        tally, look = scope.split.tally, np.searchsorted(self.days, scope.days)
        found = []
        for amount, inside in (("label", tally.keys["labelled"]), ("prediction", True)):
            columns = tally.weights, tally.sums[amount], tally.sums[f"{amount} squared"]
            total, first, second = (np.cumsum(np.bincount(look, it * inside, len(self.days))) for it in columns)
            found.append(np.sqrt(np.maximum(divide(second, total) - divide(first, total) ** 2, 0)))
        return np.where(np.isnan(found[0]), found[1], found[0])

    def episodes(self) -> list[Episode]:
        """In the order raised. Of one day's, the best proven comes first."""
        found: list[Episode] = []
        for scope, share in zip(self.scopes, self._scope_shares(), strict=True):
            found += self._watch(scope, share)
        return sorted(found, key=lambda it: (it.opened.look, -round(it.opened.evidence, 6)))

    def _scope_shares(self) -> list[np.ndarray]:
        """Stages share alike, and then classes and splits. Everyone gets as much as all segments, or all strata."""
        options, begun = self._options, [self._begun(it) for it in self.scopes]
        alike: dict[object, np.ndarray] = defaultdict(lambda: np.zeros(len(self.days)))
        kinds = [(it.stage, it.by) for it in self.scopes]
        for kind, own in zip(kinds, begun, strict=True):
            alike[kind] += own
        parts = (1 + len(options.stage)) * (1 + bool(options.by) + bool(options.given)) * len(self._metrics)
        return [own / np.maximum(alike[kind], 1) / parts for kind, own in zip(kinds, begun, strict=True)]

    def _begun(self, scope: Scope) -> np.ndarray:
        """A class that is audited against the rest is watched once it occurs."""
        days, cells = scope.days, scope.cells
        if cells and scope.outcomes and not scope.outcomes.favourable:
            days = days[cells["selected"] | cells.get("fn", False)]
        return self.days >= days.min(initial=_NEVER)

    def _watch(self, scope: Scope, share: np.ndarray) -> Iterator[Episode]:
        split = scope.split
        first = np.full(len(split), _NEVER)
        np.minimum.at(first, split.member, scope.days)
        seen = (self.days[:, None] >= first) & split.known
        groups, references = seen.sum(axis=1), (seen & split.allowed).sum(axis=1)
        pairs = references * (2 * groups - references - 1)  # in both directions
        self.comparisons += int(pairs[-1]) // 2 * len(self._metrics)
        if not pairs[-1]:
            return
        shares = self._starts * share / np.maximum(pairs, 1)
        needed = -np.log(self._alpha * max(np.max(share / np.maximum(pairs, 1) * (pairs > 0)), 1e-300))
        known = np.flatnonzero(split.known)
        for metric in self._metrics:
            streams, line = self._streams(scope, metric.measures[0]), self._line(metric)
            for lower in known.tolist():
                others = known[(known != lower) & (split.allowed[known] | split.allowed[lower])]
                ceilings = np.max([it.ceiling(lower, others.tolist(), line) for it in streams], axis=0)
                for higher in others[ceilings >= needed].tolist():
                    both = seen[:, lower] & seen[:, higher]
                    earliest = self.looks.window[np.argmax(both)]
                    for opened, closed in self._crossings(streams, lower, higher, line, shares * both):
                        yield Episode(scope, metric, lower, higher, opened, closed, bool(opened.since == earliest))

    def _crossings(
        self, streams: Sequence[Stream], lower: int, higher: int, line: Line, shares: np.ndarray
    ) -> Iterator[tuple[Crossing, Crossing | None]]:
        """After an alarm a new purse bets the other way. Once that wins, the watch resumes with what is left."""
        looks = self.looks
        gains = [(it.starts, it.gains(lower, higher, line)) for it in streams]
        while opened := first_crossing(looks, gains, shares, self._alpha):
            back = [(it.starts, it.gains(lower, higher, line, -1)) for it in streams]
            later = looks.window - looks.window[opened.look] - 1
            fresh = start_shares(len(looks.last), A_YEAR[self._options.every])[later] * (later >= 0)
            closing = first_crossing(looks, back, fresh, self._alpha)
            yield opened, closing
            if closing is None:
                return
            shares = shares * (looks.window > looks.window[closing.look])

    def _line(self, metric: Metric) -> Line:
        if metric.form == "ratio":
            return Line(self._options.ratio_tolerance, 0.0)
        return Line(1.0, self._options.difference_tolerance * self.scales[:, None, None])

    def _streams(self, scope: Scope, measure: str) -> list[Stream]:
        """A person who comes back brings no fresh evidence. So from each start, only their first day counts."""
        split, inside, (sums, seconds) = scope.split, scope.inside(measure), scope.sums(measure)
        look = np.searchsorted(self.days, scope.days)
        cells = (look * len(split) + split.member) * split.strata + split.stratum
        shape = len(self.days), len(split), split.strata
        columns = np.array([split.tally.weights, split.tally.squares, sums, seconds]) * inside
        hit_squares = split.tally.squares * (sums > 0) * inside
        codes = np.where(inside, split.tally.keys.get("person", ALONE), ALONE)
        again = np.flatnonzero(codes != ALONE)
        earlier = np.full(len(look), -1)
        if again.size:
            visits, visit = np.unique(codes[again].astype(np.int64) * shape[0] + look[again], return_inverse=True)
            whose, when = np.divmod(visits, shape[0])
            earlier[again] = np.where(np.diff(whose, prepend=-1), -1, np.roll(self.looks.window[when], 1))[visit]
            # Several rows of one day are one row, of their mean.
            rows = np.bincount(visit, split.heads(self._options.sampled)[again])[visit]
            columns[:, again] /= rows
            hit_squares[again] /= rows

        def stream(starts: slice) -> Stream:
            kept = earlier < starts.start
            totals, squares, first, second, hits = (
                self.looks.to_date(np.bincount(cells, it * kept, np.prod(shape)).reshape(shape))
                for it in (*columns, hit_squares)
            )
            value, size = np.nan_to_num(divide(first, totals)), np.nan_to_num(divide(totals**2, squares))
            if scope.cells is None:
                spread = np.maximum(np.nan_to_num(divide(second, totals)) - value**2, 0)
                return Stream(self.looks, Level(value, size, spread), starts)
            if self._options.sampled:  # As in parity, heavy weights may fall on the rarer outcome.
                variance = divide(hits * (1 - value) ** 2 + (squares - hits) * value**2, totals**2)
                size = np.fmin(size, divide(value * (1 - value), variance))
            return Stream(self.looks, Level(np.clip(value, 0, 1), size), starts)

        windows = len(self.numbers)
        step = windows if not again.size else 7 if self._options.every == "day" else 1
        return [stream(slice(start, start + step)) for start in range(0, windows, step)]

    def _check_size(self, split: Split) -> None:
        if len(self.days) * len(split) * split.strata > MOST_CELLS:
            raise InputError(
                f"{len(split):,} groups in {split.strata:,} strata over {len(self.days):,} days are more than the "
                f"limit of {MOST_CELLS:,} cells. Hold fewer columns fixed with {opt('given')}."
            )
