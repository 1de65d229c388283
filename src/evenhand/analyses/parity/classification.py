"""Parity for decisions: rates, findings and plain tests for each split and class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.analyses.parity.confusion import ClassSplit, Confusion, classes_at, estimates, find_targets
from evenhand.analyses.parity.effect_sizes import add_selection_sizes
from evenhand.analyses.parity.findings import Comparer, choose_metrics
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.parity.plain_tests import four_fifths, odds_ratios
from evenhand.analyses.parity.sentences import Context, predictor
from evenhand.analyses.parity.splits import Split
from evenhand.analyses.parity.toolbox import toolbox_results
from evenhand.core.decisions import Coded
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.estimate import Estimate
from evenhand.stats.measures import Measure
from evenhand.wording import Caution, percent

MAX_GROUP_CLASSES = 20_000


def compare_decisions(
    splits: Sequence[Split], coded: Coded, options: ParityOptions, share: float = 1.0, brief: bool = False
) -> dict[str, Any]:
    """The result's fields, for a classification that has a `share` of alpha. If `brief`, only those about groups."""
    outcomes = coded.outcomes
    _check_size(splits, len(outcomes.classes))
    targets = find_targets(outcomes)
    confusions = [Confusion.of(split, coded, target) for target in targets for split in splits]
    harmful = not set(targets[0].positive) <= set(targets[0].favourable)
    chosen = choose_metrics(options, list(confusions[0].measures), ("disparate_impact", "equalized_odds"), harmful)
    who = predictor(options, outcomes.column)
    comparer = Comparer(
        options, chosen["metrics"], len(confusions) / share, low_is_good=harmful, error_rates=coded.labels is not None
    )
    fields: dict[str, Any] = {"groups": [], "findings": [], "four_fifths": [], "odds_ratios": []}
    for confusion in confusions:
        target = confusion.target
        context = Context(outcomes.name(target.favourable), outcomes.name(target.positive), options.given, who)
        findings = comparer.findings(confusion.split, confusion.measures, context, target.class_)
        add_selection_sizes(confusion.split, confusion.measures["selection_rate"], findings, options.sampled)
        fields["groups"] += confusion.groups(options)
        fields["findings"] += findings
        fields["four_fifths"] += [] if brief or options.verdicts_only else four_fifths(confusion, findings, options)
        fields["odds_ratios"] += odds_ratios(confusion, findings, options)
    if brief:
        return fields
    results, cut_short = ([], []) if options.membership or options.verdicts_only else toolbox_results(splits[-1], coded)
    quality = _accuracy(splits[0].as_one(), coded, options)
    named = targets[0] if outcomes.favourable else ClassSplit((), (), None)
    return (
        fields
        | chosen
        | {
            "task": "binary" if outcomes.binary else "multiclass",
            "favourable_stated": bool(options.favourable),
            "accuracy": quality.value,
            "quality": quality,
            "positive": classes_at(outcomes, named.positive),
            "favourable": classes_at(outcomes, named.favourable),
            "favourable_outcome": outcomes.name(named.favourable) or None,
            "recorded_outcome": outcomes.name(named.favourable, options.label) or None,
            "recorded_opposite": outcomes.name([1 - named.favourable[0]], options.label) if outcomes.binary else None,
            "predictor": who,
            "output_classes": outcomes.classes,
            "results": results,
            "notes": [*coded.notes, *_notes(coded, quality.value, splits[0].tally.weights, splits[0].unit), *cut_short],
        }
    )


def _accuracy(everyone: Split, coded: Coded, options: ParityOptions) -> Estimate:
    if coded.labels is None:
        return Estimate()
    tally, known, right = everyone.tally, coded.labels >= 0, coded.decisions == coded.labels
    hits = tally.weights * right
    cells = hits, tally.weights * known, tally.squares * known, tally.squares * right
    sums, totals, squares, hit_squares = map(everyone.by_stratum, cells)
    measure = Measure(sums, totals, squares, hit_squares, repeats=everyone.repeats(known, hits, hits))
    return estimates(measure.standardised, options)[0]


def _by_chance(coded: Coded, weights: np.ndarray) -> float:
    """The accuracy of the same decisions, dealt out at random."""
    assert coded.labels is not None
    known, size = coded.labels >= 0, len(coded.outcomes.classes)
    decided, true = (np.bincount(it[known], weights[known], size) for it in (coded.decisions, coded.labels))
    return float(decided @ true / true.sum() ** 2)


def _notes(coded: Coded, accuracy: float | None, weights: np.ndarray, unit: str) -> list[str]:
    notes = []
    if not coded.outcomes.favourable:
        notes.append("No class is named as favourable, so each is audited in turn against the rest.")
    classes = coded.outcomes.classes
    if coded.labels is None:
        notes.append("Error rates are not measured, since they need both true labels and decisions.")
    if accuracy is not None and accuracy < min(1 / len(classes), _by_chance(coded, weights) - 1e-9):
        notes.append(
            Caution(
                f"The decisions match the labels for only {percent(accuracy)} of {unit}, less than chance would. Check "
                f"that the classes are not swapped ({opt('positive')}, {opt('classes')})."
            )
        )
    return notes


def _check_size(splits: Sequence[Split], classes: int) -> None:
    groups = sum(len(split) for split in splits)
    if groups * classes > MAX_GROUP_CLASSES:
        raise InputError(
            f"{groups:,} groups times {classes:,} classes is more than the limit of {MAX_GROUP_CLASSES:,}. Audit fewer "
            f"columns at once or, if the outcome is an amount, pass {opt('output_type', 'regression')}."
        )
