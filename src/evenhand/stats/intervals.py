"""Intervals for rates and means, and for their differences and ratios. NaN marks what is undefined."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from evenhand.stats.estimate import Estimate


class Bounds(NamedTuple):
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def divide(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """A quotient, and NaN where the denominator is 0."""
    return np.asarray(top) / np.where(np.asarray(bottom) == 0, np.nan, bottom)


def rate_bounds(rate: np.ndarray, size: np.ndarray, alpha: float) -> Bounds:
    """Clopper and Pearson's exact bounds, each missing with probability at most alpha / 2."""
    hits, misses = rate * size, (1 - rate) * size
    low = np.where(hits == 0, 0.0, special.betaincinv(hits, misses + 1, alpha / 2))
    high = np.where(misses == 0, 1.0, 1 - special.betaincinv(misses, hits + 1, alpha / 2))
    return Bounds(rate, low, high)


def mean_bounds(mean: np.ndarray, variance: np.ndarray, size: np.ndarray, alpha: float) -> Bounds:
    """Student's bounds. They need two observations."""
    degrees = np.where(size > 1, size - 1, np.nan)
    margin = -special.stdtrit(degrees, alpha / 2) * np.sqrt(divide(variance, size))
    return Bounds(mean, mean - margin, mean + margin)


def difference(first: Bounds, second: Bounds) -> Bounds:
    """First minus second, from each side's own bounds (the method of variance estimates recovery)."""
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Bounds(value, value - below, value + above)


def ratio(first: Bounds, second: Bounds) -> Bounds:
    """First over second, by the same method. The upper bound is infinite where the second may be 0."""
    with np.errstate(divide="ignore"):
        return Bounds(divide(first.value, second.value), _lowest_ratio(first, second), 1 / _lowest_ratio(second, first))


def _lowest_ratio(top: Bounds, bottom: Bounds) -> np.ndarray:
    """The r at which the lower bound of top - r * bottom is 0."""
    low = np.maximum(top.low, 0)
    product, spare = top.value * bottom.value, low * (2 * top.value - low)
    root = np.sqrt(np.maximum(product**2 - spare * bottom.high * (2 * bottom.value - bottom.high), 0))
    return np.where(spare == 0, 0 * root, divide(spare, product + root))


def magnitude(bounds: Bounds) -> Bounds:
    """Bounds on the absolute value."""
    nearest = np.maximum(np.maximum(bounds.low, -bounds.high), 0)
    return Bounds(np.abs(bounds.value), nearest, np.maximum(-bounds.low, bounds.high))


def rate_estimate(hits: float, size: float, confidence: float = 0.95) -> Estimate:
    return Estimate.of(*map(float, rate_bounds(divide(hits, size), np.asarray(size), 1 - confidence)))


def mean_estimate(values: np.ndarray, confidence: float = 0.95) -> Estimate:
    if len(values) < 2:
        return Estimate(value=float(values[0]) if len(values) else None)
    values = values.astype(float)
    bounds = mean_bounds(values.mean(), values.var(ddof=1), np.asarray(len(values)), 1 - confidence)
    return Estimate.of(*map(float, bounds))
