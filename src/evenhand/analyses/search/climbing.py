"""The global phase: from real rows towards flipped decisions, and on towards more clusters and wider gaps."""

from collections.abc import Callable

import numpy as np

from evenhand.analyses.search.exploring import Moves
from evenhand.analyses.search.ledger import Ledger
from evenhand.analyses.search.scoring import Scored

# Proposes one move for each climber, from the model's gradients.
Guide = Callable[[Scored, np.random.Generator], np.ndarray]

_GUIDED_ROUNDS = 5
_BLIND_ROUNDS = 8
# Once this share of the starts flips, the budget is better spent around them.
_ENOUGH = 0.3
_HALVINGS = 14
_PARTNERS = 4
_SURVIVING = 0.6
_ROUNDS_A_VARIANT = 3
_MOST_SHARPENING_ROUNDS = 80
_SHARE_A_ROUND = 1 / 400
_SHARPENING_SURVIVING = 0.95
_FEWEST_SHARPENED = 12
_MOVES_A_CHILD = 2
_GREED = 2
_EVENNESS = 4
_WHOLE_GAP = 0.99


def climb(ledger: Ledger, starts: Scored, guide: Guide | None, random: np.random.Generator) -> Scored:
    """Move each start until it flips, dropping the least promising as it goes. Returns those that do."""
    hits, climbers = [starts[starts.flips]], starts[~starts.flips]
    if not len(ledger.space.movable):
        return hits[0]
    if guide is None:
        hits.append(_bisect(ledger, climbers.best(climbers.depth, len(climbers) // 3 + 1), starts, random))
        climbers = climbers[~np.isin(climbers.origins, hits[-1].origins)]
    for _ in range(_BLIND_ROUNDS if guide is None else _GUIDED_ROUNDS):
        if not len(climbers) or sum(map(len, hits)) >= _ENOUGH * len(starts):
            break
        if guide is None:
            climbers = climbers.best(climbers.depth, int(len(climbers) * _SURVIVING) + 1)
        codes = ledger.space.mutated(climbers.codes, random) if guide is None else guide(climbers, random)
        new, moved = ledger.attempt(codes, climbers.origins, "global")
        better = moved.flips | (moved.depth >= climbers.depth[new]) | (guide is not None)
        climbers[new[better]] = moved[better]
        hits.append(climbers[climbers.flips])
        climbers = climbers[~climbers.flips]
        if guide is not None:
            climbers = climbers.best(climbers.depth, int(len(climbers) * _SURVIVING) + 1)
    return Scored.join(hits)


def _bisect(ledger: Ledger, climbers: Scored, others: Scored, random: np.random.Generator) -> Scored:
    """Halve the way to a similar row with another decision. This needs no scores: the boundary lies between."""
    hits = [climbers[climbers.flips]]
    near, origins, decision = climbers.codes.copy(), climbers.origins, climbers.decision
    far = _partners(ledger, climbers, others, random)
    for _ in range(_HALVINGS):
        apart = near != far
        steps = np.where(ledger.space.ordered & (np.maximum(near, far) < ledger.space.sizes), np.abs(near - far), apart)
        going = np.flatnonzero(steps.sum(axis=1) > 1)
        if not len(going):
            break
        middle = _between(near[going], far[going], apart[going], random)
        new, moved = ledger.attempt(middle, origins[going], "global")
        hits.append(moved[moved.flips])
        going, crossed = going[new], moved.decision != decision[going[new]]
        far[going[crossed]], near[going[~crossed]] = moved.codes[crossed], moved.codes[~crossed]
        left = going[~moved.flips]
        near, far, origins, decision = near[left], far[left], origins[left], decision[left]
    return Scored.join(hits)


def _partners(ledger: Ledger, climbers: Scored, others: Scored, random: np.random.Generator) -> np.ndarray:
    """For each climber, the likest of a few rows that are decided otherwise; itself if there are none."""
    far = climbers.codes.copy()
    for decision in np.unique(climbers.decision):
        mine, theirs = np.flatnonzero(climbers.decision == decision), others.codes[others.decision != decision]
        if len(theirs):
            drawn = theirs[random.integers(len(theirs), size=(len(mine), _PARTNERS))]
            drawn = np.where(drawn < ledger.space.sizes, drawn, far[mine, None])
            far[mine] = drawn[np.arange(len(mine)), (drawn != far[mine, None]).sum(axis=2).argmin(axis=1)]
    return far


def _between(near: np.ndarray, far: np.ndarray, apart: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Half of the features that differ, taken from the far end; or the middle of the only one, which is a number."""
    counts = apart.sum(axis=1, keepdims=True)
    ranks = np.where(apart, random.random(near.shape), 2).argsort(axis=1).argsort(axis=1)
    return np.where(counts > 1, np.where(ranks < counts // 2, far, near), (near + far) // 2)


def sharpen(ledger: Ledger, pool: Scored, random: np.random.Generator) -> Scored:
    """Make the worst of the pool worse. Ever fewer lines survive, and each of them tries more moves."""
    # The more variants there are, the more clusters there are to reach.
    rounds = min(_ROUNDS_A_VARIANT * ledger.scorer.variants.count, _MOST_SHARPENING_ROUNDS)
    each_round = int(ledger.budget * _SHARE_A_ROUND)
    elite = pool.best(_severity(ledger, pool), max(each_round, 1))
    if not each_round or not len(ledger.space.movable) or not ledger.largest_gap:
        return elite
    moves = Moves(ledger.space, greed=_GREED)
    for _ in range(rounds):
        if _at_the_limit(ledger, elite):
            break
        parents = np.arange(each_round) % len(elite)
        codes = elite.codes[parents]
        kinds = np.stack([moves.make(codes, random) for _ in range(_MOVES_A_CHILD)])
        new, children = ledger.attempt(codes, elite.origins[parents], "global")
        gains = _severity(ledger, children) - _severity(ledger, elite)[parents[new]]
        moves.learn(kinds, new, gains >= np.quantile(gains, 0.8) if len(new) else gains > 0)
        family, lines = Scored.join([children, elite]), np.concatenate([parents[new], np.arange(len(elite))])
        worst_first = np.argsort(-_severity(ledger, family), kind="stable")
        heads = np.sort(np.unique(lines[worst_first], return_index=True)[1])
        elite = family[worst_first[heads[: max(int(len(elite) * _SHARPENING_SURVIVING), _FEWEST_SHARPENED)]]]
    return elite


def _at_the_limit(ledger: Ledger, elite: Scored) -> bool:
    """Whether a case has a cluster for every variant and nearly the widest gap there can be, so none is worse."""
    scorer = ledger.scorer
    extreme = elite.flips & (elite.clusters == scorer.variants.count) & (elite.gap >= _WHOLE_GAP)
    return not scorer.decider.regression and bool(extreme.any())


def _severity(ledger: Ledger, scored: Scored) -> np.ndarray:
    return scored.clusters + _EVENNESS * scored.evenness + scored.gap / ledger.scorer.scale + scored.flips
