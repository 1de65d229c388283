"""The one way to the model during a search: it drops repeats, keeps the counts and the cases, and ends the run."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.analyses.search.scoring import Scored, Scorer
from evenhand.analyses.search.seen import Seen
from evenhand.analyses.stopping import Stopper

Phase = Literal["global", "local", "random"]

_VARIANTS_A_STEP = 1 << 15
_CELLS_A_STEP = 1 << 22
_FIRST_TIMED_STEP = 64
_SECONDS_A_TIMED_STEP = 0.1


class Finished(Exception):
    """The budget or the time is spent, or the user interrupted."""


@dataclass(frozen=True)
class Entry:
    """One call of the model: how many candidates it scored, and those that flip."""

    phase: Phase
    tried: int
    cases: Scored


class Ledger:
    def __init__(self, scorer: Scorer, budget: int, stop: Stopper, after_step: Callable[[], None] = lambda: None):
        self.scorer, self.space, self.budget, self.stop = scorer, scorer.space, budget, stop
        self.entries: list[Entry] = []
        self.tried = self.found = self.max_clusters = 0
        self.largest_gap = 0.0
        self._after_step = after_step
        self._seen = Seen(len(self.space.axes), budget)
        self._nothing = Scored.nothing(len(self.space.axes))
        variants = min(_VARIANTS_A_STEP, _CELLS_A_STEP // len(scorer.decider.features))
        self._most = max(1, variants // scorer.variants.count)
        # Under a time limit, steps start small and grow while they are quick, so that a slow model cannot overrun it.
        self._step = self._most if stop.time_limit is None else max(1, _FIRST_TIMED_STEP // scorer.variants.count)

    def attempt(
        self, codes: np.ndarray, origins: np.ndarray, phase: Phase, cluster: bool = False
    ) -> tuple[np.ndarray, Scored]:
        """Score the candidates that are new. Returns their positions among those given, and their scores."""
        if self.tried >= self.budget or self.stop.due():
            raise Finished
        new = self._seen.admit(codes)[: self.budget - self.tried]
        batches: list[Scored] = []
        done = 0
        while done < len(new):
            if done and self.stop.due():
                raise Finished
            part = new[done : done + self._step]
            batches.append(self._score(codes.take(part, axis=0), origins[part], phase, cluster))
            done += len(part)
            self._after_step()
        return new, batches[0] if len(batches) == 1 else Scored.join([self._nothing, *batches])

    def _score(self, codes: np.ndarray, origins: np.ndarray, phase: Phase, cluster: bool) -> Scored:
        start = time.monotonic()
        scored = self.scorer.score(codes, origins, cluster or self.max_clusters < self.scorer.variants.count)
        if len(codes) == self._step and time.monotonic() - start < _SECONDS_A_TIMED_STEP:
            self._step = min(2 * self._step, self._most)
        self.entries.append(entry := Entry(phase, len(scored), scored[scored.flips]))
        self.tried += entry.tried
        self.found += len(entry.cases)
        self.max_clusters = max(self.max_clusters, int(scored.clusters.max()))
        self.largest_gap = max(self.largest_gap, float(scored.gap.max()))
        return scored

    def cases(self) -> Scored:
        """Every case, in the order found."""
        return Scored.join([self._nothing, *(entry.cases for entry in self.entries)])
