"""A whole search: real rows as they are, then small changes to them, and random rows beside them for comparison."""

import math
from contextlib import suppress

import numpy as np

from evenhand.analyses.search.ledger import Finished, Ledger
from evenhand.analyses.search.reaching import Reacher
from evenhand.analyses.search.scoring import Scorer
from evenhand.analyses.search.sharpening import sharpen
from evenhand.core.progress import Progress
from evenhand.core.stopping import Stopper
from evenhand.wording import counted

# Shares of the budget, or of what is left of it.
_WAVE = 1 / 6
_REACHING = 1 / 14
_MOST_REACHING = 1 / 3
_SHARPENING = 1 / 16
_BASELINE = 1 / 40

_SMALLEST_BASELINE = 5000
_BASELINE_PASSES = 100_000
_LARGEST_STEP = 20_000
_MOST_LEAPS_A_ROW = 100
_RARE = 100
_NARROW = 32
_PAYING = 1 / 3


class Searcher:
    """With `every_row`, all real rows are scored first if the budget covers them. Otherwise they come in waves."""

    def __init__(
        self, scorer: Scorer, budget: int, seed: int, stop: Stopper, progress: Progress, every_row: bool = True
    ) -> None:
        self._random, self._baseline_random = np.random.default_rng(seed).spawn(2)
        self._scorer, self._space, self._stop, self._progress = scorer, scorer.space, stop, progress
        self._count, self._every_row, self._drawn = scorer.variants.count, every_row, 0
        self.ledger = Ledger(scorer, budget, stop, self._keep_pace)
        compared = min(budget, max(int(budget * _BASELINE), _SMALLEST_BASELINE), _BASELINE_PASSES // self._count)
        self.baseline = Ledger(scorer, compared if every_row and scorer.variants.columns else 0, stop)
        # A wide row is slow to score, so it gets fewer of the further cases and of the leaps.
        self._narrowness = min(1, _NARROW / len(scorer.decider.features))
        self._first_draw = _SMALLEST_BASELINE if stop.time_limit is None else 0
        self.reacher = Reacher(self.ledger, self._random)

    def run(self) -> None:
        """Search until the budget or the time is spent, or until every row has had its turns."""
        self._progress(0, "Searching")
        with self._scorer.steady(), self._stop, suppress(Finished):
            self._search()
        smallest = self.reacher.smallest
        self.ledger.keep(smallest[smallest >= 0])

    def _search(self) -> None:
        ledger, reacher = self.ledger, self.reacher
        rows = self._random.permutation(self._space.distinct).astype(np.int32)
        room = ledger.left(self._count)
        size = len(rows) if self._every_row and len(rows) <= room else math.ceil(room * _WAVE)
        for start in range(0, len(rows), size):
            reacher.test(wave := rows[start : start + size])
            if not self._scorer.variants.columns:
                return
            wave = wave[reacher.base[wave] >= 0]
            if not start:
                self._sweep()
                allowance = min(int(ledger.budget * _SHARPENING), len(wave) // 2, ledger.left(self._count) // 2)
                sharpen(ledger, reacher.base[wave], allowance, self._random)
            # Reaching goes on for as long as it pays.
            share = _REACHING
            while self._reach(wave, share) > _PAYING and ledger.left() > ledger.budget * _WAVE:
                share = min(2 * share, _MOST_REACHING)
            reacher.spread(wave, self._narrowness)
        if 2 * ledger.left() > ledger.budget:
            self._reach(rows, _MOST_REACHING)
        self._leap(rows)

    def _reach(self, rows: np.ndarray, share: float) -> float:
        """Spend a share of the budget that is left. Returns the rows reached for each candidate of that share."""
        reacher, allowance = self.reacher, math.ceil(self.ledger.left() * share)
        rows = rows[(reacher.smallest[rows] < 0) & (reacher.base[rows] >= 0)]
        reacher.reach(rows, allowance)
        reacher.shrink(rows)
        return np.count_nonzero(reacher.smallest[rows] >= 0) / max(allowance, 1)

    def _sweep(self) -> None:
        """Score the whole of a domain that fits the budget."""
        sizes, ledger = self._space.sizes.tolist(), self.ledger
        if not self._space.complete or (whole := math.prod(sizes)) > ledger.left(self._count):
            return
        for start in range(0, whole, _LARGEST_STEP):
            numbers = np.arange(start, min(start + _LARGEST_STEP, whole))
            codes = numbers[:, None] // np.cumprod([1, *sizes])[:-1] % np.array(sizes, dtype=int)
            origins = self._random.choice(self._space.distinct, len(codes))
            ledger.keep(ledger.attempt(codes.astype(self._space.code_type), origins, "global")[1])

    def _leap(self, rows: np.ndarray) -> None:
        """While cases are rare, rows without one have a random share of their columns redrawn, to find far pockets."""
        ledger, reacher, space = self.ledger, self.reacher, self._space
        # Half of what is left is kept for walking the hits back towards their rows.
        left = int(
            min(ledger.left(self._count), ledger.left() / self._count, _MOST_LEAPS_A_ROW * len(rows)) * self._narrowness
        )
        size, unreached = len(rows), rows[reacher.smallest[rows] < 0]
        while left and len(space.movable) and _RARE * np.count_nonzero(reacher.smallest >= 0) < len(rows):
            some = self._random.choice(unreached, size := min(2 * size, _LARGEST_STEP, left))
            leaping = self._random.random((size, len(space.axes))) < self._random.random((size, 1))
            codes, left = np.where(leaping, space.uniform(size, self._random), space.starts(some)), left - size
            done, numbers = ledger.attempt(codes, some, "global")
            reacher.offer(some[done], numbers)
        reacher.shrink(unreached)

    def _keep_pace(self) -> None:
        """The baseline comes early, so that a run cut short has one too. Under a time limit, it only keeps up."""
        ledger = self.ledger
        self._progress(
            max(ledger.tried / ledger.budget, self._stop.spent), f"Searching: {counted(ledger.tried, 'candidate')}"
        )
        count = min(max(ledger.tried, self._first_draw), self.baseline.budget) - self._drawn
        if count > 0 and (2 * count >= self._drawn or ledger.tried >= self.baseline.budget):
            self._drawn += count
            origins = self._baseline_random.integers(len(self._space.rows), size=count, dtype=np.int32)
            with suppress(Finished):
                codes = self._space.uniform(count, self._baseline_random)
                self.baseline.keep(self.baseline.attempt(codes, origins, "global")[1])
