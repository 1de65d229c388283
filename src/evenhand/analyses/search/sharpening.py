"""Making the worst candidates worse: more clusters and wider gaps, however far that leads from any real row."""

import numpy as np

from evenhand.analyses.search.ledger import Ledger
from evenhand.analyses.search.scoring import Scored

_ROUNDS_A_VARIANT = 3
_MOST_ROUNDS = 80
_SMALLEST_ROUND = 64
_SURVIVING = 0.93
_FEWEST_LINES = 6
_MOVES_A_CHILD = 2
_EVENNESS = 4
_WHOLE_GAP = 0.99
_MEMORY = 0.85


def sharpen(ledger: Ledger, pool: np.ndarray, allowance: int, random: np.random.Generator) -> None:
    """Ever fewer lines survive, and each of them tries more moves. Only the last of a line counts as a case."""
    space, count = ledger.space, ledger.scorer.variants.count
    # The more variants there are, the more clusters there are to reach.
    each_round = max(allowance // _MOST_ROUNDS, _SMALLEST_ROUND)
    rounds = min(_ROUNDS_A_VARIANT * count, allowance // each_round)
    if not rounds or not len(space.movable) or not ledger.scored.gap[pool].any():
        return
    elite = pool[np.argsort(-_severity(ledger, pool), kind="stable")[:each_round]]
    made, gained = np.ones((2, len(space.movable)))
    for _ in range(rounds):
        if _at_the_limit(ledger, ledger.scored[elite]) or ledger.stop.stopped or ledger.left(count) < each_round:
            break
        lines, merit = np.arange(each_round) % len(elite), (gained / made) ** 2
        drawn = random.choice(len(merit), (_MOVES_A_CHILD, each_round), p=merit / merit.sum())
        codes = ledger.scored.codes[elite[lines]]
        for features in space.movable[drawn]:
            space.mutate(codes, features, random)
        done, children = ledger.attempt(codes, ledger.scored.origins[elite[lines]], "global")
        gains = _severity(ledger, children) - _severity(ledger, elite)[lines[done]]
        for tally, counted in ((made, done), (gained, done[np.argsort(-gains)[: len(done) // 5]])):
            tally[:] = _MEMORY * tally + np.bincount(drawn[:, counted].ravel(), minlength=len(tally)) + 1 - _MEMORY
        family, lines = np.concatenate([children, elite]), np.concatenate([lines[done], np.arange(len(elite))])
        worst_first = np.argsort(-_severity(ledger, family), kind="stable")
        heads = np.sort(np.unique(lines[worst_first], return_index=True)[1])
        elite = family[worst_first[heads[: max(int(len(elite) * _SURVIVING), _FEWEST_LINES)]]]
    ledger.keep(elite)


def _at_the_limit(ledger: Ledger, elite: Scored) -> bool:
    """Whether a case has a cluster for every variant and nearly the widest gap there can be, so none is worse."""
    scorer = ledger.scorer
    extreme = elite.flips & (elite.clusters == scorer.groups) & (elite.gap >= _WHOLE_GAP)
    return not scorer.decider.regression and bool(extreme.any())


def _severity(ledger: Ledger, numbers: np.ndarray) -> np.ndarray:
    scored = ledger.scored
    spread = scored.clusters[numbers] + _EVENNESS * scored.evenness[numbers]
    return spread + scored.gap[numbers] / ledger.scorer.scale + scored.flips[numbers]
