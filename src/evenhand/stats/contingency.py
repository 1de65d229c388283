"""Tests on two-by-two tables."""

from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.stats.estimate import Estimate
from evenhand.stats.intervals import divide

_LEAST_EXPECTED = 2
_MOST_VARIANCE = 2.0**28


def fisher_exact(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """The two-sided p-value: the chance of a table with these margins that is no likelier than this one."""
    total, both = size + other_size, hits + other_hits
    if not 0 < both < total or not size or not other_size:
        return 1.0
    mean = size * both / total
    variance = size * other_size * both * (total - both) / total**3
    if variance > _MOST_VARIANCE:  # With billions in each margin, Yates's test agrees.
        return float(special.chdtrc(1, max(abs(hits - mean) - 0.5, 0) ** 2 / variance))
    reach = 40 * variance**0.5 + 400  # Any table further out has a chance that rounds to 0.
    low, high = max(0, both - other_size, int(mean - reach)), min(size, both, int(mean + reach))
    if not low <= hits <= high:
        return 0.0
    # Each table's chance follows from its neighbour's. Importing scipy.stats would take longer than most runs.
    x = np.arange(low, high, dtype=float)
    steps = np.log((size - x) * (both - x) / ((x + 1) * (other_size - both + x + 1)))
    mode = np.count_nonzero(steps > 0)
    logs = np.concatenate([-np.cumsum(steps[:mode][::-1])[::-1], [0], np.cumsum(steps[mode:])])
    chances = np.exp(logs)
    return float(chances[logs <= logs[hits - low] * (1 - 1e-12) + 1e-11].sum() / chances.sum())


class CommonOdds(NamedTuple):
    odds_ratio: Estimate
    chi_squared: float
    p_value: float


def mantel_haenszel(table: np.ndarray, confidence: float, effect: float = 1.0) -> CommonOdds:
    """`table` is hits, misses, the other group's hits and its misses, by stratum.

    The interval is Robins, Breslow and Greenland's, and the test has the continuity correction. Both variances
    are multiplied by the design `effect`.
    """
    a, b, c, d = table[:, table.sum(axis=0) > 1]
    n = a + b + c + d
    with_, against, agree = a * d / n, b * c / n, (a + d) / n
    r, s = with_.sum(), against.sum()
    variance = (
        divide((agree * with_).sum(), 2 * r**2)
        + divide((agree * against + (1 - agree) * with_).sum(), 2 * r * s)
        + divide(((1 - agree) * against).sum(), 2 * s**2)
    )
    odds, margin = float(divide(r, s)), np.exp(special.ndtri((1 + confidence) / 2) * np.sqrt(effect * variance))
    excess = abs((a - (a + b) * (a + c) / n).sum())
    spread = ((a + b) * (c + d) * (a + c) * (b + d) / (n**2 * (n - 1))).sum()
    chi_squared = float(divide((excess - 0.5 if excess >= 0.5 else excess) ** 2, effect * spread))
    return CommonOdds(Estimate.of(odds, odds / margin, odds * margin), chi_squared, special.chdtrc(1, chi_squared))


def breslow_day(table: np.ndarray) -> tuple[float, int, float] | None:
    """Whether one odds ratio fits all strata: chi-squared with Tarone's correction, its degrees, and the p-value.

    Sparse strata, which would inflate it, are left out. Their margins alone decide that.
    """
    a, b, c, d = table
    least = divide(np.minimum(a + b, c + d) * np.minimum(a + c, b + d), a + b + c + d)
    a, b, c, d = table[:, least >= _LEAST_EXPECTED]
    n, mine, hits = a + b + c + d, a + b, a + c
    odds = float(divide((a * d / n).sum(), (b * c / n).sum()))
    if len(a) < 2 or not odds > 0:
        return None
    # The root of x (n - mine - hits + x) = odds (mine - x) (hits - x) that the margins allow.
    middle = n - mine - hits + odds * (mine + hits)
    expected = 2 * odds * mine * hits / (middle + np.sqrt(middle**2 + 4 * (1 - odds) * odds * mine * hits))
    variance = 1 / (1 / expected + 1 / (mine - expected) + 1 / (hits - expected) + 1 / (n - mine - hits + expected))
    excess = a - expected
    chi_squared = max(float((excess**2 / variance).sum() - excess.sum() ** 2 / variance.sum()), 0)
    return chi_squared, len(a) - 1, float(special.chdtrc(len(a) - 1, chi_squared))
