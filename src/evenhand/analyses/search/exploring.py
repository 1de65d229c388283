"""The local phase: walkers that wander from each hit, and learn which moves keep a flip."""

import numpy as np

from evenhand.analyses.search.ledger import Ledger
from evenhand.analyses.search.scoring import Scored
from evenhand.analyses.search.space import Space

_WALKERS = 8192
_FEWEST_ROUNDS = 24
_FINEST_SHARE = 1024
_GROWTH = 1.5
_TAKEOVER = 0.1
_STALE = 0.3
_IDLE_ROUNDS = 6
_MOST_MOVES = 4
_KEPT_DEPTH = 0.8
_MEMORY = 0.85
_GREED = 30
_NOVELTY = 6
_CURIOSITY = 0.005
_TICKETS = 1024


class Moves:
    """Each kind of move changes one feature by up to some number of levels. Those that succeed are drawn more."""

    def __init__(self, space: Space, greed: float = _GREED) -> None:
        self._space, self._greed = space, greed
        kinds = [(feature, reach) for feature in space.movable for reach in _reaches(space, feature)]
        self._features, self._reaches = np.array(kinds, dtype=np.int32).T
        self._made, self._scored, self._found = (np.ones(len(kinds)) for _ in range(3))

    def make(self, codes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Move each candidate in place, and return the kinds of move."""
        merit = (self._found / self._scored) ** self._greed * (self._scored / self._made) ** _NOVELTY + 1e-300
        shares = np.cumsum((1 - _CURIOSITY) * merit / merit.sum() + _CURIOSITY / len(merit))
        tickets = np.searchsorted(shares, (np.arange(_TICKETS) + random.random()) / _TICKETS).clip(max=len(merit) - 1)
        strides = self._space.strides(self._features[tickets], self._reaches[tickets], random)
        drawn = random.integers(_TICKETS, size=len(codes))
        kinds = tickets[drawn]
        features, cells = self._features[kinds], codes.reshape(-1)
        places = np.arange(len(codes)) * codes.shape[1] + features
        cells[places] = self._space.step(features, cells[places], strides[drawn])
        return kinds

    def learn(self, kinds: np.ndarray, new: np.ndarray, succeeded: np.ndarray) -> None:
        for tally, counted in (
            (self._made, kinds),
            (self._scored, kinds[:, new]),
            (self._found, kinds[:, new[succeeded]]),
        ):
            tally[:] = _MEMORY * tally + np.bincount(counted.ravel(), minlength=len(tally)) + 1 - _MEMORY


def _reaches(space: Space, feature: int) -> list[int]:
    size = int(space.sizes[feature])
    finest = max(1, size // _FINEST_SHARE)
    return [finest * 4**power for power in range(6) if finest * 4**power < size] if space.ordered[feature] else [size]


def explore(ledger: Ledger, hits: Scored, random: np.random.Generator) -> None:
    """Return only when the walkers find nothing new. They start few, while the moves are unproven, and multiply."""
    if not len(hits) or not len(ledger.space.movable):
        return
    moves, most = Moves(ledger.space), int(np.clip(ledger.budget // _FEWEST_ROUNDS, 16, _WALKERS))
    walkers = hits[random.permutation(len(hits))[np.arange(np.clip(len(hits), most // 8 + 1, most)) % len(hits)]]
    idle, repeats = 0, 1
    while idle < _IDLE_ROUNDS:
        proposed = walkers.codes.copy()
        kinds = np.stack([moves.make(proposed, random) for _ in range(repeats)])
        new, scored = ledger.attempt(proposed, walkers.origins, "local", walkers.pair)
        moves.learn(kinds, new, scored.flips)
        idle = 0 if scored.flips.any() else idle + 1
        repeats = min(repeats + 1, _MOST_MOVES) if len(new) < _STALE * len(walkers) else max(repeats - 1, 1)
        # A walker keeps to the middle of the region that flips, where its next step is least likely to leave it.
        depth = walkers.depth[new]
        keeps = np.flatnonzero(scored.flips & (scored.depth >= np.minimum(depth, _KEPT_DEPTH * depth)))
        if len(keeps) >= _TAKEOVER * len(walkers):
            spare = min(int(_GROWTH * len(walkers)) + 1, most) - len(keeps)
            walkers = scored[np.concatenate([keeps, keeps[random.integers(len(keeps), size=spare)]])]
        else:
            walkers[new[keeps]] = scored[keeps]
