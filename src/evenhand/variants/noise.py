"""Scores that differ only by floating-point noise are the same score."""

import numpy as np

from evenhand.models.decider import Outputs

_OF_SCALE = 1e-9
_IN_SINGLE_PRECISION = 1e-6


def without_noise(after: Outputs, before: Outputs, scale: float) -> Outputs:
    """`after`, with the answer of `before` wherever only noise separates them. `scale` is the size of the scores."""
    gaps, limit = after.values - before.values, _OF_SCALE * scale
    np.abs(gaps, out=gaps)
    if gaps.dtype == np.float32:
        limit = np.maximum(limit, _IN_SINGLE_PRECISION * np.abs(before.values))
    near = gaps <= limit
    noisy = near & (gaps > 0)
    if not noisy.any():
        return after
    decisions = after.decisions
    if (
        decisions is not None
        and before.decisions is not None
        and (near[..., 0] & (decisions != before.decisions)).any()
    ):
        # With the very same scores, another decision is the model's own doing, as with a threshold for each group.
        decisions = np.where(near.all(axis=-1) & noisy.any(axis=-1), before.decisions, decisions)
    return Outputs(np.where(near, before.values, after.values), decisions)
