"""A number with its interval, and the three verdicts."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

Verdict = Literal["disparity", "inconclusive", "within_tolerance"]

WORST_FIRST: tuple[Verdict, ...] = ("disparity", "inconclusive", "within_tolerance")

# A smaller group is passed over as the reference, or as the widest gap, while a group of this size is at hand.
STEADY_SIZE = 30


class Estimate(BaseModel):
    """A value and its interval. Each is null where it is undefined."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Estimate":
        return cls(value=finite(value), low=finite(low), high=finite(high))


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def judge(low: np.ndarray, high: np.ndarray, floor: float, ceiling: float) -> np.ndarray:
    """Each interval's position in `WORST_FIRST`. An undefined interval is inconclusive."""
    return np.where((high < floor) | (low > ceiling), 0, np.where((low >= floor) & (high <= ceiling), 2, 1))


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="inconclusive")


def beyond_rounding(changes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Absolute changes in some scores, with 0 for any that the last digits of their arithmetic could explain."""
    return np.where(changes <= 1e-10 * np.abs(scores).max(initial=0), 0, changes)
