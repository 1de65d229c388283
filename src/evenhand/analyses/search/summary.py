"""A search's counts, charts and sentences."""

from itertools import pairwise

import numpy as np

from evenhand.analyses.search.ledger import Ledger
from evenhand.analyses.search.result import Bin, FeatureShare, SearchResult, Yield
from evenhand.analyses.search.scoring import Scored, Scorer
from evenhand.wording import counted, listed, number, percent

_POINTS = 40
_BINS = 20
_FEATURES_SHOWN = 20
_CASES_COMPARED = 10_000


def course(ledger: Ledger, kept: np.ndarray) -> tuple[dict[str, Yield], list[Yield]]:
    """The counts by phase and over time. `kept` marks the cases that stand."""
    entries = ledger.entries
    ends = np.cumsum([0, *(len(entry.cases) for entry in entries)])
    found = np.array([np.count_nonzero(kept[start:end]) for start, end in pairwise(ends)], dtype=int)
    tried = np.array([entry.tried for entry in entries], dtype=int)
    within = {phase: np.array([entry.phase == phase for entry in entries], dtype=bool) for phase in ("global", "local")}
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


def sentences(result: SearchResult, scorer: Scorer) -> list[str]:
    if result.chance is not None:
        return [result.chance.sentence, "No search was made, since its cases would not replay.", result.chance.remedy]
    attributes = listed(result.attributes, "or")
    effect = (
        "decision changes"
        if result.criterion == "decision"
        else f"prediction moves by over {number(scorer.clustering.width)}"
    )
    model = "model" if result.surrogate is None else "surrogate"
    among = counted(result.tried, "candidate")
    baseline = result.baseline
    if result.found:
        lines = [
            f"The search found {counted(result.found, 'case')} in which the {model}'s {effect} with {attributes} "
            f"alone, among {among}; {'it descends' if result.found == 1 else 'they descend'} "
            f"from {counted(result.origins, 'real row')}."
        ]
    else:
        lines = [f"The search found no case in which the {model}'s {effect} with {attributes} alone, among {among}."]
    if baseline.share is not None and result.share is not None and (result.found or baseline.found):
        lines.append(
            f"That is {percent(result.share)} of those tried, against {percent(baseline.share)} of "
            f"{counted(baseline.tried, 'uniform random row')}."
        )
    lines += _worst(result, scorer, attributes)
    if result.found:
        return [*lines, "A count of cases is not a rate in the population: flip measures that, on real rows."]
    return [*lines, f"Finding none does not prove that there are none, and proxies may still carry {attributes}."]


def _worst(result: SearchResult, scorer: Scorer, attributes: str) -> list[str]:
    if result.largest_gap is None or scorer.decider.head == "labels":
        return []
    if not result.largest_gap:
        return [f"No candidate's score moved at all when {attributes} changed."]
    return [
        f"At the worst seen, the scores of one candidate's {result.combinations:,} variants lie "
        f"{number(result.largest_gap)} apart, and they form up to {counted(result.max_clusters or 0, 'cluster')}."
    ]
