"""The local phase: walkers that wander from each hit, and learn which moves keep a flip."""

import numpy as np

from evenhand.analyses.search.ledger import Ledger
from evenhand.analyses.search.scoring import Scored
from evenhand.analyses.search.space import Space

_WALKERS = 8192
_FEWEST_ROUNDS = 24
_FINEST_SHARE = 1024
_PATIENCE = 2
_IDLE_ROUNDS = 6
_MOST_MOVES = 4
_KEPT_DEPTH = 0.9
_MEMORY = 0.7
_GREED = 12
_CURIOSITY = 0.01
_TICKETS = 4096


class Moves:
    """Each kind of move changes one feature by up to some number of levels. Those that find new cases are drawn more."""

    def __init__(self, space: Space) -> None:
        self._space = space
        kinds = [(feature, reach) for feature in space.movable for reach in _reaches(space, feature)]
        self._features, self._reaches = np.array(kinds, dtype=np.int32).T
        self._made, self._scored, self._found = (np.ones(len(kinds)) for _ in range(3))

    def make(self, codes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Move each candidate in place, and return the kinds of move."""
        merit = (self._found / self._scored) ** _GREED * (self._scored / self._made) ** 2 + 1e-300
        shares = np.cumsum((1 - _CURIOSITY) * merit / merit.sum() + _CURIOSITY / len(merit))
        tickets = np.searchsorted(shares, (np.arange(_TICKETS) + random.random()) / _TICKETS).clip(max=len(merit) - 1)
        kinds = tickets[random.integers(_TICKETS, size=len(codes))]
        features, cells = self._features[kinds], codes.reshape(-1)
        places = np.arange(len(codes)) * codes.shape[1] + features
        cells[places] = self._space.step(features, cells[places], self._reaches[kinds], random)
        return kinds

    def learn(self, kinds: np.ndarray, new: np.ndarray, flips: np.ndarray) -> None:
        for tally, counted in ((self._made, kinds), (self._scored, kinds[new]), (self._found, kinds[new[flips]])):
            tally[:] = _MEMORY * tally + np.bincount(counted, minlength=len(tally)) + 1 - _MEMORY


def _reaches(space: Space, feature: int) -> list[int]:
    size = int(space.sizes[feature])
    finest = max(1, size // _FINEST_SHARE)
    return [finest * 4**power for power in range(6) if finest * 4**power < size] if space.ordered[feature] else [size]


def explore(ledger: Ledger, hits: Scored, random: np.random.Generator) -> None:
    """Return only when the walkers find nothing new."""
    if not len(hits) or not len(ledger.space.movable):
        return
    moves = Moves(ledger.space)
    count = int(np.clip(ledger.budget // _FEWEST_ROUNDS, 16, _WALKERS))
    chosen = random.permutation(len(hits))[np.arange(count) % len(hits)]
    codes, origins, depth = hits.codes[chosen], hits.origins[chosen], hits.depth[chosen]
    misses, idle, strides = np.zeros(count, dtype=np.int8), 0, 1
    while idle < _IDLE_ROUNDS:
        proposed = codes.copy()
        for _ in range(strides):
            kinds = moves.make(proposed, random)
        new, scored = ledger.attempt(proposed, origins, "local")
        moves.learn(kinds, new, scored.flips)
        # A walker keeps to the middle of the region that flips, where its next step is least likely to leave it.
        keeps = scored.flips & (scored.depth >= np.minimum(depth[new], _KEPT_DEPTH * depth[new]))
        moving = new[keeps]
        codes[moving], depth[moving] = proposed.take(moving, axis=0), scored.depth[keeps]
        misses += 1
        misses[moving] = 0
        lost = np.flatnonzero(misses >= _PATIENCE)
        misses[lost] = 0
        if len(moving):
            rivals = moving[random.integers(len(moving), size=len(lost))]
            codes[lost], origins[lost], depth[lost] = codes.take(rivals, axis=0), origins[rivals], depth[rivals]
        idle = 0 if scored.flips.any() else idle + 1
        strides = min(strides + 1, _MOST_MOVES) if 2 * len(new) < count else max(strides - 1, 1)
