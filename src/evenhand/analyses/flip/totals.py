"""Answers before and after a change, added up by change so that the totals of parts make those of the whole."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.analyses.flip.result import FlipChange, FlipMove, FlipSide
from evenhand.data.summaries import exact_sums
from evenhand.data.tally import Tally
from evenhand.models.decider import Decider, Outputs
from evenhand.stats.estimate import Estimate, finite
from evenhand.stats.intervals import divide, rate_bounds, rate_estimate
from evenhand.variants.noise import without_noise

STRONGEST = 20


def has_score(decider: Decider) -> bool:
    return decider.regression or (decider.outcomes is not None and bool(decider.outcomes.favourable))


def score_scale(decider: Decider, rows: pd.DataFrame) -> float:
    """A power of two near the size of the scores."""
    return 2.0 ** np.frexp(np.abs(decider.predict(rows).values).max())[1] if decider.regression else 1.0


@dataclass(frozen=True)
class Pairs:
    """Rows' answers before and after a move, each with the move's position in a list of moves."""

    moves: np.ndarray
    before: Outputs
    after: Outputs

    def settled(self, first: int, scale: float) -> "Pairs":
        """With the moves numbered from `first`, and no change that is only floating-point noise."""
        return Pairs(first + self.moves, self.before, without_noise(self.after, self.before, scale))

    def scores(self, decider: Decider) -> np.ndarray:
        """The scores before and after, in two rows. NaN where no outcome is favourable."""
        if not has_score(decider):
            return np.full((2, len(self.moves)), np.nan)
        return np.array([decider.scores(self.before), decider.scores(self.after)], dtype=float)

    @property
    def flips(self) -> np.ndarray:
        """Whether each decision changes; for a regression without decisions, whether the prediction does."""
        if self.before.decisions is None:
            return ~np.isclose(self.before.values[:, 0], self.after.values[:, 0], rtol=1e-6, atol=0)
        return self.before.decisions != self.after.decisions


@dataclass(frozen=True)
class ChangeTotals:
    """The last axis of each array is the move. `sums` are of scores before, scores after, and absolute changes."""

    rows: np.ndarray
    sums: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    decisions: Tally | None

    @classmethod
    def empty(cls, decider: Decider, size: int) -> "ChangeTotals":
        nothing = decider.predict(pd.DataFrame(columns=decider.features))
        return cls.of(decider, Pairs(np.empty(0, dtype=np.intp), nothing, nothing), size, 1)

    @classmethod
    def of(cls, decider: Decider, pairs: Pairs, size: int, scale: float) -> "ChangeTotals":
        moves, scores = pairs.moves, np.nan_to_num(pairs.scores(decider))
        sums = np.array([exact_sums(each, moves, size, scale) for each in (*scores, np.abs(scores[1] - scores[0]))])
        lowest, highest = np.full((2, size), np.inf), np.full((2, size), -np.inf)
        for side in range(2):
            np.minimum.at(lowest[side], moves, scores[side])
            np.maximum.at(highest[side], moves, scores[side])
        decisions = None
        if pairs.before.decisions is not None:
            decisions = Tally.of({"move": moves, "before": pairs.before.decisions, "after": pairs.after.decisions})
        return cls(np.bincount(moves, minlength=size), sums, lowest, highest, decisions)

    def __add__(self, other: "ChangeTotals") -> "ChangeTotals":
        return ChangeTotals(
            self.rows + other.rows,
            self.sums + other.sums,
            np.minimum(self.lowest, other.lowest),
            np.maximum(self.highest, other.highest),
            None if self.decisions is None or other.decisions is None else self.decisions + other.decisions,
        )

    def take(self, moves: np.ndarray) -> "ChangeTotals":
        """Only these moves, which are in order, numbered afresh."""
        if (decisions := self.decisions) is not None:
            decisions = decisions.where(np.isin(decisions.keys["move"].astype(np.intp), moves))
            renumbered = np.searchsorted(moves, decisions.keys["move"].astype(np.intp))
            decisions = replace(decisions, keys={**decisions.keys, "move": renumbered})
        arrays = self.rows, self.sums, self.lowest, self.highest
        rows, sums, lowest, highest = (it[..., moves] for it in arrays)
        return ChangeTotals(rows, sums, lowest, highest, decisions)

    def effects(self, decider: Decider, steady: bool) -> np.ndarray:
        """For each move: its mean absolute change of score, the size of its mean change, and its flip rate."""
        flipped = self._flips(decider)[0] * steady
        sums = self.sums[2].sum(axis=0), np.abs((self.sums[1] - self.sums[0]).sum(axis=0)), flipped
        return np.nan_to_num(divide(np.array(sums), self.rows))

    def changes(self, decider: Decider, moves: list[FlipMove], steady: bool) -> list[FlipChange]:
        """Unless the model is `steady`, only figures in which chance averages out are given."""
        size = len(moves)
        blank = np.full(size, np.nan)
        rows = self.rows if has_score(decider) else blank
        means = divide(self.sums.sum(axis=1), rows)
        change = divide((self.sums[1] - self.sums[0]).sum(axis=0), rows)
        flipped, gained, lost = self._flips(decider) if steady else (blank, blank, blank)
        rates = np.transpose(rate_bounds(divide(flipped, self.rows), self.rows, 0.05))
        sides = [self._sides(decider, side, means[side]) for side in range(2)]
        return [
            FlipChange(
                **dict(move),
                rows=int(self.rows[at]),
                flipped=finite(flipped[at]),
                gained=finite(gained[at]),
                lost=finite(lost[at]),
                flip_rate=Estimate.of(*rates[at]),
                mean_score_change=finite(change[at]),
                mean_absolute_score_change=finite(means[2, at]) if steady else None,
                before=sides[0][at],
                after=sides[1][at],
            )
            for at, move in enumerate(moves)
        ]

    def _flips(self, decider: Decider) -> np.ndarray:
        """The rows that flip, gain and lose under each move. NaN where that has no meaning."""
        counts = np.full((3, len(self.rows)), np.nan)
        if self.decisions is not None and decider.outcomes is not None:
            move, before, after = (self.decisions.keys[name].astype(np.intp) for name in ("move", "before", "after"))
            had, has = (np.isin(side, decider.outcomes.favourable) for side in (before, after))
            kinds = [before != after, has & ~had, had & ~has] if decider.outcomes.favourable else [before != after]
            counts[: len(kinds)] = [np.bincount(move, self.decisions.weights * it, len(self.rows)) for it in kinds]
        return counts

    def _sides(self, decider: Decider, side: int, means: np.ndarray) -> list[FlipSide]:
        counts = np.zeros((len(means), len(decider.outcomes.classes) if decider.outcomes else 0), dtype=int)
        if self.decisions is not None:
            cells = tuple(self.decisions.keys[name].astype(np.intp) for name in ("move", ("before", "after")[side]))
            np.add.at(counts, cells, self.decisions.weights.astype(int))
        lowest, highest = (np.where(np.isnan(means), np.nan, ends[side]) for ends in (self.lowest, self.highest))
        return [
            FlipSide(mean_score=finite(mean), min_score=finite(low), max_score=finite(high), decisions=count.tolist())
            for mean, low, high, count in zip(means, lowest, highest, counts, strict=True)
        ]


def effect(change: FlipChange) -> tuple[float, float]:
    """The low end of the flip rate's interval, so that no tiny group leads by luck. A surrogate's ranks alike."""
    least = change.flip_rate.low or (change.flipped and rate_estimate(change.flipped, change.rows).low)
    return least or 0, abs(change.mean_score_change or 0)


def strongest(changes: list[FlipChange]) -> list[int]:
    """The positions of those of largest effect. Each attribute stays."""
    if not any(it.flipped or it.mean_score_change or it.mean_absolute_score_change for it in changes):
        return []
    ranked = sorted(
        (at for at, change in enumerate(changes) if change.rows), key=lambda at: effect(changes[at]), reverse=True
    )
    leaders = {(changes[at].attribute, changes[at].shift): at for at in reversed(ranked)}.values()
    return [at for place, at in enumerate(ranked) if place < STRONGEST or at in leaders]
