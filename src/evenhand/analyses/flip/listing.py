"""Which changes a result lists. Every pair of groups is tried, but their number grows as the square of the groups."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analyses.flip.result import FlipMove
from evenhand.analyses.flip.totals import STRONGEST
from evenhand.analyses.flip.trials import Shift, Swap
from evenhand.data.groups import FEWEST_PEOPLE, MAX_PAIRED_GROUPS


@dataclass(frozen=True)
class Moves:
    """The moves of all trials, numbered in order. Each is described only when it is asked for."""

    trials: Sequence[Swap | Shift]

    @cached_property
    def starts(self) -> list[int]:
        """Each trial's first position, and last the number of moves."""
        return np.cumsum([0, *(it.size for it in self.trials)]).tolist()

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, at: int) -> FlipMove:
        trial = bisect_right(self.starts, at) - 1
        return self.trials[trial].move(at - self.starts[trial])

    def trial_of(self, at: int) -> Swap | Shift:
        return self.trials[bisect_right(self.starts, at) - 1]

    def listed(self, effects: np.ndarray, people: np.ndarray) -> np.ndarray:
        """Positions. `effects` has rows to rank by, the last first, and `people` counts those whom each move changes.

        Of many groups: each one's strongest move away, the strongest towards it, and the strongest of all. Moves of
        very few people may be withheld later, so those of the others are chosen on their own too.
        """
        found = []
        for trial, start in zip(self.trials, self.starts, strict=False):
            own = start + np.arange(trial.size)
            if isinstance(trial, Shift) or trial.variants.count <= MAX_PAIRED_GROUPS:
                found.append(own)
                continue
            ranked = own[np.lexsort(-effects[:, own])]
            for some in (ranked[people[ranked] > 0], ranked[people[ranked] >= FEWEST_PEOPLE]):
                found.append(some[:STRONGEST])
                found += [some[np.unique(end, return_index=True)[1]] for end in trial.ends(some - start)]
        return np.unique(np.concatenate(found))
