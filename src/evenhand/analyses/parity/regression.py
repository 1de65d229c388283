"""Parity for predicted amounts: mean prediction and error by group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.analyses.parity.confusion import estimates, plain_groups
from evenhand.analyses.parity.effect_sizes import add_standardised_differences
from evenhand.analyses.parity.findings import Comparer, choose_metrics
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.parity.result import Group, Means
from evenhand.analyses.parity.sentences import Context, predictor
from evenhand.analyses.parity.splits import Split
from evenhand.core.decisions import DecisionReader
from evenhand.data.tally import Tally
from evenhand.data.values import meaning
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.estimate import finite
from evenhand.stats.intervals import divide
from evenhand.stats.measures import Measure
from evenhand.wording import number

# A small sample of a skewed amount misses the tail, and so understates its own spread. In findings, each group's
# variance is therefore raised towards everyone's, as if it had this many more rows with that variance.
_BORROWED_ROWS = 100


def compare_amounts(
    splits: Sequence[Split],
    reader: DecisionReader,
    origin: float,
    options: ParityOptions,
    share: float = 1.0,
    whole: Tally | None = None,
) -> dict[str, Any]:
    """The result's fields, for a regression with a `share` of alpha. A part takes its tolerance from the `whole`."""
    tally = splits[0].tally
    labelled = bool((whole or tally).keys["labelled"].any())
    if labelled and whole is None:
        _require_one_scale(tally, origin, str(reader.label))
    low_is_good = _low_is_good(options)
    scale = tolerance_unit(whole or tally)
    measures = [amount_measures(split, origin, labelled) for split in splits]
    chosen = choose_metrics(options, list(measures[0]), ("mean_prediction", "mean_absolute_error"))
    comparer = Comparer(options, chosen["metrics"], len(splits) / share, scale, low_is_good)
    outcome = str(reader.label or reader.column or "the outcome")
    context = Context(outcome, outcome, options.given, predictor(options, outcome))
    groups, findings = [], []
    for split, own in zip(splits, measures, strict=True):
        overall = amount_measures(replace(split, stratum=np.zeros_like(split.stratum), strata=1), origin, labelled)
        groups += _groups(split, overall, options, origin)
        cautious = {name: cautious_measure(measure, overall[name]) for name, measure in own.items()}
        findings += (found := comparer.findings(split, cautious, context, None))
        add_standardised_differences(split, overall["mean_prediction"], found)
    notes = [
        *reader.notes,
        f"{'Low' if low_is_good else 'High'} amounts were named as favourable."
        if options.favourable
        else "Neither high nor low amounts were named as favourable, so no group is called worse off, and the "
        "reference is the one with the highest mean.",
        f"The tolerance for a difference of means is {options.difference_tolerance:g} standard deviations of the "
        f"{'labels' if labelled else 'predictions'}, which is {number(options.difference_tolerance * scale)}.",
    ]
    fields = {"task": "regression", "predictor": context.predictor, "mean_absolute_error": None, **chosen}
    if labelled and whole is None:
        error = amount_measures(splits[0].as_one(), origin, labelled)["mean_absolute_error"]
        (quality,) = estimates(error.standardised, options)
        fields |= {"mean_absolute_error": quality.value, "quality": quality}
    fields["good_amounts"] = ("low" if low_is_good else "high") if options.favourable else None
    return fields | {"groups": groups, "findings": findings, "notes": notes}


def tolerance_unit(tally: Tally) -> float:
    """The standard deviation of the labels, or else of the predictions."""
    labelled = tally.keys["labelled"]
    return _deviation(tally, "label", labelled) if labelled.any() else _deviation(tally, "prediction", True)


def _require_one_scale(tally: Tally, origin: float, label: str) -> None:
    """Beside labels in other units, such as pay beside its logarithm, every gap would look negligible or vast."""
    inside = tally.keys["labelled"]
    means = [origin + tally.sums[it][inside].sum() / tally.weights[inside].sum() for it in ("prediction", "label")]
    spreads = sorted(_deviation(tally, it, inside) for it in ("prediction", "label"))
    small, large = sorted(map(abs, means))
    if spreads[0] and large > 10 * small and large - small > max(10 * spreads[0], spreads[1] / 4):
        raise InputError(
            f"The predictions average {number(means[0])} and the labels in '{label}' {number(means[1])}, so they are "
            f"not in the same units. Convert one of them, as by undoing a logarithm, or leave {opt('label')} out."
        )


def _low_is_good(options: ParityOptions) -> bool:
    directions = [meaning(value) for value in options.favourable]
    if directions not in ([], ["high"], ["low"]):
        raise InputError(
            f"For a regression, {opt('favourable')} is high or low. Pass {opt('threshold')} to audit decisions instead."
        )
    return directions == ["low"]


def _deviation(tally: Tally, amount: str, inside: np.ndarray | bool) -> float:
    total, first, second = (
        (it * inside).sum() for it in (tally.weights, tally.sums[amount], tally.sums[f"{amount} squared"])
    )
    return float(np.sqrt(max(second / total - (first / total) ** 2, 0)))


def amount_measures(split: Split, origin: float, labelled: bool) -> dict[str, Measure]:
    tally = split.tally

    def measure(amount: str, squared: str, inside: np.ndarray | bool, shift: float = 0) -> Measure:
        sums, totals, squares = (
            split.by_stratum(it * inside) for it in (tally.sums[amount], tally.weights, tally.squares)
        )
        spread = np.maximum(divide(split.by_stratum(tally.sums[squared]), totals) - divide(sums, totals) ** 2, 0)
        unbiased = divide(spread * totals**2, totals**2 - squares)
        repeats = split.repeats(inside, tally.sums[amount], tally.sums[squared])
        return Measure(sums, totals, squares, variance=unbiased, origin=shift, repeats=repeats)

    measures = {"mean_prediction": measure("prediction", "prediction squared", True, origin)}
    if labelled:
        measures["mean_error"] = measure("error", "error squared", tally.keys["labelled"])
        measures["mean_absolute_error"] = measure("absolute error", "error squared", tally.keys["labelled"])
    return measures


def cautious_measure(measure: Measure, overall: Measure) -> Measure:
    """Each cell's variance is raised towards its stratum's, and that towards the variance within all cells."""
    assert measure.variance is not None and overall.variance is not None
    sizes = np.where(np.isnan(measure.variance), 0, divide(measure.totals**2, measure.squares))
    spread = sizes * np.nan_to_num(measure.variance)
    # Where no cell holds two rows, only the groups' whole variance is known.
    everyone = spread.sum() / sizes.sum() if sizes.any() else overall.variance
    strata = _raised(divide(spread.sum(axis=0), sizes.sum(axis=0)), sizes.sum(axis=0), everyone)
    cells = _raised(measure.variance, sizes, strata)
    return replace(measure, variance=np.where(np.isnan(overall.variance), np.nan, cells))


def _raised(variance: np.ndarray, size: np.ndarray, towards: np.ndarray) -> np.ndarray:
    return np.fmax(variance, (size * np.nan_to_num(variance) + _BORROWED_ROWS * towards) / (size + _BORROWED_ROWS))


def _groups(split: Split, measures: dict[str, Measure], options: ParityOptions, origin: float) -> list[Group]:
    means = {name: estimates(measure.standardised, options) for name, measure in measures.items()}
    tally = split.tally
    labelled = split.total(tally.weights * tally.keys["labelled"])
    errors = np.sqrt(divide(split.total(tally.sums["error squared"]), labelled))
    labels = origin + divide(split.total(tally.sums["label"] * tally.keys["labelled"]), labelled)
    people = {it: split.people(options.sampled, it == "mean_prediction" or tally.keys["labelled"]) for it in measures}
    groups = plain_groups(split, options, people)
    for position, group in enumerate(groups):
        own = {name: each[position] for name, each in means.items()}
        group.means = Means(
            **own, root_mean_squared_error=finite(errors[position]), mean_label=finite(labels[position])
        )
    return groups
