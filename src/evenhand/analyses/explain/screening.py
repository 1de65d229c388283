"""Which of a wide table's features matter: those that move the model, and those that also set groups apart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.analyses.explain.masker import Masker
from evenhand.analyses.explain.output import Output
from evenhand.data.domain import Domain
from evenhand.stats.association import associations

_ROWS = 3000
_BLOCKS = 192
_TRIAL_PAIRS, _FINAL_PAIRS = 48, 192
# Features that go to the last round for how well they tell groups, however little they seem to do.
_TELLING = 48
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Screening:
    """`effects` is the root mean square change in output when a feature takes another row's value, or 0 if it lost.

    `ties[d, feature]` is how closely the feature goes with the groups of division d, from 0 to 1. A feature's part in a
    gap grows with both.
    """

    effects: np.ndarray
    ties: np.ndarray

    @classmethod
    def of(
        cls, output: Output, domain: Domain, rows: pd.DataFrame, divisions: Sequence[np.ndarray], seed: int
    ) -> "Screening":
        """Each division gives the rows' groups, with -1 for none.

        Features are tried in random blocks, and the weaker half of the blocks drops out, until each can be tried alone.
        """
        random = np.random.default_rng(seed)
        drawn = _favouring_small_groups(divisions, random)
        masker = Masker(output, domain, rows.iloc[drawn])
        ties = np.array([associations(masker.coded, groups[drawn]) for groups in divisions])
        left = np.arange(masker.width)
        while len(left) > _BLOCKS:
            blocks = np.array_split(random.permutation(left), _BLOCKS)
            strongest = np.argsort(-_effects(masker, blocks, _TRIAL_PAIRS, random), kind="stable")
            blocks = [blocks[at] for at in strongest]
            left = np.concatenate(blocks)[: max(len(left) // 2, _BLOCKS)]
        left = np.union1d(left, in_turns(ties, _TELLING))
        effects = np.zeros(masker.width)
        effects[left] = _effects(masker, list(left[:, None]), _FINAL_PAIRS, random)
        return cls(effects, ties)

    def leading(self, count: int) -> list[int]:
        """At most `count` features: half for their effect, and half for their part in a gap."""
        return in_turns([it for ties in self.ties for it in (self.effects, self.effects * ties)], count)


def in_turns(scores: Collection[np.ndarray], count: int) -> list[int]:
    """Each ranking in turn takes its best position that is still free. A score of 0 takes none."""
    queues = [iter(np.argsort(-it, kind="stable")[: np.count_nonzero(it > 0)].tolist()) for it in scores]
    taken: dict[int, None] = {}
    for _ in range(count):
        for queue in queues:
            if (best := next((it for it in queue if it not in taken), None)) is not None:
                taken[best] = None
    return list(taken)[:count]


def _favouring_small_groups(divisions: Sequence[np.ndarray], random: np.random.Generator) -> np.ndarray:
    """Positions of rows, among which a small group is common enough for what sets it apart to show."""
    weights = np.full(len(divisions[0]), len(divisions) / len(divisions[0]))
    for groups in divisions:
        sizes = np.bincount(groups + 1)
        weights += (groups >= 0) / sizes[groups + 1] / max(np.count_nonzero(sizes[1:]), 1)
    return random.choice(len(weights), min(len(weights), _ROWS), p=weights / weights.sum())


def _effects(masker: Masker, blocks: list[np.ndarray], pairs: int, random: np.random.Generator) -> np.ndarray:
    starts, ends = random.integers(len(masker.rows), size=(2, pairs))
    places = np.full(masker.width, len(blocks))
    for place, block in enumerate(blocks):
        places[block] = place
    alone = np.eye(len(blocks), len(blocks) + 1, dtype=bool)
    outputs = masker.in_batches(masker.between(starts, ends, alone, np.tile(places, (pairs, 1))))
    changes = outputs.reshape(len(blocks), pairs) - masker.own[starts]
    changes[np.abs(changes) <= _ROUNDING * np.abs(masker.own).max()] = 0
    return np.sqrt(np.square(changes).mean(axis=1))
