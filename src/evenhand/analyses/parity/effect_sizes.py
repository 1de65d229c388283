"""A gap in the units that regulators ask for: standard deviations, and people."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evenhand.analyses.parity.result import Finding
from evenhand.analyses.parity.splits import Split
from evenhand.stats.estimate import finite
from evenhand.stats.intervals import divide
from evenhand.stats.measures import Measure


def shortfall(rate: ArrayLike, other_rate: ArrayLike, size: ArrayLike) -> Any:
    """How many more of `size` a rate would count at the other rate. The last axis is strata; the shared count."""
    return (np.nansum(np.atleast_1d(np.subtract(other_rate, rate) * size), axis=-1).round(9) + 0.0).tolist()


def add_selection_sizes(split: Split, measure: Measure, findings: Sequence[Finding], sampled: bool) -> None:
    """Fill in `z` and `shortfall`. Survey weights may have any scale, so they count no people."""
    selection = [it for it in findings if it.measure == "selection_rate" and it.group_value is not None]
    if not selection:
        return
    reference = np.full(len(split), split.position(selection[0].reference))
    add_sizes_at(measure, selection, [split.position(it.group) for it in selection], reference, sampled)


def add_sizes_at(
    measure: Measure, findings: Sequence[Finding], rows: Iterable[int], reference: np.ndarray, sampled: bool
) -> None:
    z, rates = _pooled_z(measure, reference, sampled), divide(measure.sums, measure.totals)
    shortfalls = shortfall(rates, rates[reference], measure.totals)
    for finding, group in zip(findings, rows, strict=True):
        finding.z = finite(z[group])
        finding.shortfall = None if sampled else shortfalls[group]


def _pooled_z(measure: Measure, reference: np.ndarray, sampled: bool) -> np.ndarray:
    """Each gap over its standard deviation, had the two groups one rate in each stratum."""
    totals, levels = measure.totals, measure.against(reference)
    mix = ((totals > 0) & (totals[reference] > 0)) * totals.sum(axis=0)
    shares = divide(mix, mix.sum(axis=1, keepdims=True))
    pooled = divide(measure.sums + measure.sums[reference], totals + totals[reference])
    variance = np.zeros(len(totals))
    for level, side in zip(levels, (slice(None), reference), strict=True):
        loads = shares**2 * divide(measure.squares[side], totals[side] ** 2)
        own = np.nansum(loads * pooled * (1 - pooled), axis=1)
        # Weights and repeats cost what they cost the finding's interval.
        variance += divide(own, np.nansum(loads, axis=1) * level.size) if sampled or measure.repeats else own
    return divide(levels[0].value - levels[1].value, np.sqrt(np.maximum(variance, 0)))


def pooled_deviation(measure: Measure, reference: int) -> np.ndarray:
    """The standard deviation within each group and the reference, for a mean with one stratum."""
    assert measure.variance is not None
    degrees = np.maximum(divide(measure.totals**2, measure.squares)[:, 0] - 1, 0)
    spread = degrees * np.nan_to_num(measure.variance[:, 0])
    return np.sqrt(divide(spread + spread[reference], degrees + degrees[reference]))


def add_standardised_differences(split: Split, overall: Measure, findings: Sequence[Finding]) -> None:
    if not (means := [it for it in findings if it.metric == "mean_prediction"]):
        return
    deviations = pooled_deviation(overall, split.position(means[0].reference))
    for it in means:
        if it.value is not None:
            it.standardised_difference = finite(float(divide(it.value, deviations[split.position(it.group)])))
