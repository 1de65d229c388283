"""A search's counts and charts."""

from itertools import pairwise

import numpy as np

from evenhand.analyses.search.ledger import Ledger
from evenhand.analyses.search.result import Bin, FeatureShare, Yield
from evenhand.analyses.search.scoring import Scored, Scorer

_POINTS = 40
_BINS = 20
_FEATURES_SHOWN = 20
_CASES_COMPARED = 10_000


def course(ledger: Ledger) -> tuple[dict[str, Yield], list[Yield]]:
    """The counts by phase and over time."""
    tried = np.array([size for _, size in ledger.steps], dtype=int)
    found = np.array([np.count_nonzero(ledger.kept[a:b]) for a, b in pairwise(np.cumsum([0, *tried]))], dtype=int)
    within = {phase: np.array([it == phase for it, _ in ledger.steps], dtype=bool) for phase in ("global", "local")}
    phases = {phase: Yield.of(int(tried[mine].sum()), int(found[mine].sum())) for phase, mine in within.items()}
    tried, found = np.cumsum([0, *tried]), np.cumsum([0, *found])
    points = np.unique(np.searchsorted(tried, np.linspace(0, tried[-1], _POINTS)))
    return phases, [Yield.of(int(tried[point]), int(found[point])) for point in points]


def gap_bins(scorer: Scorer, cases: Scored) -> list[Bin]:
    if not len(cases):
        return []
    top = float(cases.gap.max()) if scorer.decider.regression else 1.0
    counts = np.bincount(np.minimum(cases.gap * (_BINS / (top or 1)), _BINS - 1).astype(np.intp), minlength=_BINS)
    return [Bin(low=top * at / _BINS, high=top * (at + 1) / _BINS, count=count) for at, count in enumerate(counts)]


def changed_features(scorer: Scorer, cases: Scored) -> list[FeatureShare]:
    if not len(cases):
        return []
    step = -(-len(cases) // _CASES_COMPARED)
    shares = (cases.codes[::step] != scorer.space.real(cases.origins[::step])).mean(axis=0)
    commonest = np.argsort(-shares, kind="stable")[:_FEATURES_SHOWN]
    return [FeatureShare(feature=scorer.space.axes[at].feature.name, share=shares[at]) for at in commonest]
