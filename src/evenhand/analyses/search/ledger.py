"""The one way to the model during a search: it scores each candidate once, keeps the record, and ends the run."""

import time
from collections.abc import Callable
from typing import Literal

import numpy as np

from evenhand.analyses.search.scoring import Scored, Scorer
from evenhand.analyses.search.seen import Seen
from evenhand.core.stopping import Stopper

Phase = Literal["global", "local"]

# However many variants a candidate has, the model scores at most this many rows for each candidate of the budget.
PASSES_A_CANDIDATE = 20

_VARIANTS_A_STEP = 1 << 15
_CELLS_A_STEP = 1 << 22
_FIRST_ROOM = 1 << 18
_FIRST_TIMED_STEP = 64
_SECONDS_A_TIMED_STEP = 0.1


class Finished(Exception):
    """The budget or the time is spent, or the user interrupted."""


class Ledger:
    """Candidates are numbered as they are scored, and `scored` has a place for each.

    `kept` marks the cases: those that flip, less the near-copies met on the way to a smaller change or a worse case.
    `passes` counts the rows that the model scored, and `steps` holds the phase and size of each call.
    """

    def __init__(self, scorer: Scorer, budget: int, stop: Stopper, after_step: Callable[[], None] = lambda: None):
        self.scorer, self.space, self.budget, self.stop = scorer, scorer.space, budget, stop
        self.tried = self.passes = self._flipped = 0
        self.steps: list[tuple[Phase, int]] = []
        self.scored = Scored.blank(min(budget, _FIRST_ROOM), self.space)
        self.kept = np.zeros(len(self.scored), dtype=bool)
        self._after_step, self._seen, self._full = after_step, Seen(len(self.scored)), False
        self._most = min(_VARIANTS_A_STEP, _CELLS_A_STEP // len(scorer.decider.features))
        # Under a time limit, steps start small and grow while they are quick, so that a slow model cannot overrun it.
        self._step = self._most if stop.time_limit is None else _FIRST_TIMED_STEP

    @property
    def found(self) -> int:
        return int(np.count_nonzero(self.kept))

    def left(self, variants: int = 2) -> int:
        """How many more candidates the budget allows, if so many variants of each are scored."""
        passes = max(PASSES_A_CANDIDATE * self.budget, self.scorer.variants.count) - self.passes
        return 0 if self._full else min(self.budget - self.tried, passes // variants)

    def attempt(
        self, codes: np.ndarray, origins: np.ndarray, phase: Phase, pairs: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Score the candidates that are new: every variant, or only the two in `pairs`.

        Returns the positions of those that have a score, new or old, and their numbers. Only the run's end loses any.
        """
        variants = self.scorer.variants.count if pairs is None else 2
        if self._full or (self.stop.stopped and self.passes):
            raise Finished
        numbers, new = self._seen.admit(self.space.keys(codes, origins))
        wanted, self._full = new[: self.left(variants)], len(new) > self.left(variants)
        if self.tried + len(wanted) > len(self.kept):
            more = max(len(wanted), self.tried)
            self.scored = Scored.join([self.scored, Scored.blank(more, self.space)])
            self.kept = np.concatenate([self.kept, np.zeros(more, dtype=bool)])
        with self.stop:
            while len(wanted) and not self._due():
                size, start = max(1, self._step // variants), time.monotonic()
                part, wanted = wanted[:size], wanted[size:]
                chosen = None if pairs is None else pairs.take(part, axis=0)
                scored = self.scorer.score(codes.take(part, axis=0), origins.take(part), chosen)
                if len(part) == size and time.monotonic() - start < _SECONDS_A_TIMED_STEP:
                    self._step = min(2 * self._step, self._most)
                self.scored[self.tried : self.tried + len(part)] = scored
                self._flipped += int(np.count_nonzero(scored.flips))
                self.steps.append((phase, len(part)))
                self.tried, self.passes = self.tried + len(part), self.passes + variants * len(part)
                self._after_step()
        positions = np.flatnonzero(numbers < self.tried)
        return positions, numbers.take(positions)

    def _due(self) -> bool:
        """The first step is always taken. A time limit must leave time to score two variants of each case again."""
        return bool(self.passes) and self.stop.due(self.passes / (self.passes + 2 * self._flipped))

    def keep(self, numbers: np.ndarray) -> None:
        """Count as cases those of the candidates that flip."""
        self.kept[numbers] = self.scored.flips.take(numbers)
