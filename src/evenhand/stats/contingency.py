"""Tests on two-by-two tables."""

from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.stats.estimate import Estimate
from evenhand.stats.intervals import divide

_LEAST_EXPECTED = 2


def fisher_exact(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """The two-sided p-value: the chance of a table with these margins that is no likelier than this one."""
    from scipy import stats  # slow to import

    table = np.array([[hits, size - hits], [other_hits, other_size - other_hits]])
    # scipy multiplies the first row's total by the first column's, in 64 bits.
    table = table[np.argsort(table.sum(axis=1))][:, np.argsort(table.sum(axis=0))]
    if int(table[0].sum()) * int(table[:, 0].sum()) > 2**62:
        return float(stats.chi2_contingency(table.astype(float)).pvalue)  # With billions in each margin, they agree.
    return float(stats.fisher_exact(table).pvalue)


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
