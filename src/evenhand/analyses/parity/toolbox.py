"""The ten metrics in the shape that AI Verify's Fairness Metrics Toolbox gives them, with rates within each group."""

from itertools import combinations

import numpy as np

from evenhand.analyses.parity.confusion import Confusion, each_class
from evenhand.analyses.parity.metrics import RATE_CELLS
from evenhand.analyses.parity.result import ClassMetrics, GroupMetric, count
from evenhand.analyses.parity.splits import Split
from evenhand.core.decisions import Coded
from evenhand.data.groups import MAX_PAIRED_GROUPS
from evenhand.stats.estimate import finite
from evenhand.stats.intervals import divide

MAX_PAIRS = 100_000


def toolbox_results(split: Split, coded: Coded) -> tuple[list[ClassMetrics], list[str]]:
    """One block for each class, and a note if there were too many pairs to list."""
    targets, groups = each_class(coded.outcomes), range(len(split))
    if len(split) <= MAX_PAIRED_GROUPS and len(targets) * len(split) * (len(split) - 1) // 2 <= MAX_PAIRS:
        pairs, notes = list(combinations(groups, 2)), []
    else:
        largest = int(np.argmax(split.total(split.tally.weights)))
        pairs = [(group, largest) for group in groups if group != largest]
        notes = ["There are too many pairs of groups to list, so `results` pairs each only with the largest."]
    return [_block(Confusion.of(split, coded, target), pairs) for target in targets], notes


def _block(confusion: Confusion, pairs: list[tuple[int, int]]) -> ClassMetrics:
    groups = confusion.split.groups
    block = {}
    for name, (hit, miss) in RATE_CELLS.items():
        if name == "selection_rate":
            continue
        labelled = hit in confusion.weights
        rates = divide(confusion.total(hit), confusion.total(hit, miss)) if labelled else np.full(len(groups), np.nan)
        metrics = [GroupMetric(group=group, metric=finite(rate)) for group, rate in zip(groups, rates, strict=True)]
        block["for_" if name == "for" else name] = metrics
    selected, sizes = confusion.total("selected"), confusion.total("selected", "refused")
    first, second = np.array(pairs).T
    paired = [groups[one] + groups[other] for one, other in pairs]
    ratios = divide(selected[first] * sizes[second], selected[second] * sizes[first])
    gaps = np.abs(selected[first] - selected[second])
    block["disparate_impact"] = [
        GroupMetric(group=it, metric=finite(by)) for it, by in zip(paired, ratios, strict=True)
    ]
    block["equal_selection_parity"] = [
        GroupMetric(group=it, metric=count(by)) for it, by in zip(paired, gaps, strict=True)
    ]
    return ClassMetrics.model_validate(block)
