"""LIME: a weighted linear model of the output around one row, fitted by the lime library to valid neighbours."""

from dataclasses import dataclass

import numpy as np

from evenhand.analyses.explain.masker import Masker, Pool
from evenhand.data.domain import Quantity
from evenhand.errors import require

POOR_FIT = 0.5

_SAMPLES = 2000
_SAMPLES_A_TERM = 8
_MOST_LEVELS = 16
# In standard deviations. Without a limit, an outlying row would have no neighbours.
_FARTHEST = 2.0
# Small, so that the step adds little to distances.
_STEP = 0.2
_ROUNDING = 1e-6


@dataclass(frozen=True)
class LocalFit:
    """A weight is the local model's credit for this row's value, against the data's average. `r2` is None if flat."""

    weights: np.ndarray
    r2: float | None
    prediction: float

    @property
    def poor(self) -> bool:
        return self.r2 is not None and self.r2 < POOR_FIT


def fit_locally(masker: Masker, donors: int, row: int, seed: int) -> LocalFit:
    """Explain one of the masker's rows. A neighbour takes about half its features from the first `donors` rows."""
    from sklearn.linear_model import Ridge

    lime = require("lime.lime_base", "explain")
    pool = np.append(np.arange(donors), row)
    terms = [
        _terms(True, _pooled_effects(masker, pool)) if isinstance(it, Pool) else _terms(isinstance(it, Quantity), codes)
        for it, codes in zip(masker.features, masker.coded[pool].T, strict=True)
    ]
    sizes = [each.shape[1] for each in terms]
    random = np.random.default_rng(seed)
    shape = max(_SAMPLES, _SAMPLES_A_TERM * sum(sizes)), masker.width
    picks = np.where(random.random(shape) < 0.5, donors, random.integers(donors, size=shape))
    picks[0] = donors
    outputs = masker(pool[picks])
    if np.ptp(outputs) <= _ROUNDING * np.abs(outputs).max():
        return LocalFit(np.zeros(masker.width), None, float(outputs[0]))
    design = np.hstack([each[pick] for each, pick in zip(terms, picks.T, strict=True)])
    squares = sum(_squared_distances(each)[pick] for each, pick in zip(terms, picks.T, strict=True))
    width = 0.75 * np.sqrt(masker.width)
    fitter = lime.LimeBase(lambda distance: np.exp(-((distance / width) ** 2) / 2), random_state=seed)
    _, found, r2, prediction = fitter.explain_instance_with_data(
        design, outputs[:, None], np.sqrt(squares), 0, sum(sizes), "none", Ridge(alpha=1e-3)
    )
    credits = np.array([slope for _, slope in sorted(found)]) * design[0]
    weights = np.add.reduceat(credits, np.cumsum(sizes) - sizes)
    weights[np.abs(weights) < _ROUNDING * np.ptp(outputs)] = 0
    return LocalFit(weights, float(r2), float(prediction[0]))


def _pooled_effects(masker: Masker, donors: np.ndarray) -> np.ndarray:
    """A pool as one number: the output for the last row, with each donor's pooled features."""
    mixed = np.full((len(donors), masker.width), donors[-1])
    mixed[:, -1] = donors
    return masker(mixed)


def _terms(numeric: bool, codes: np.ndarray) -> np.ndarray:
    """A feature's columns in the local model, centred on the donors. The last of `codes` is the explained row's."""
    if numeric:
        known = np.isfinite(codes)
        seen = codes[known] if known.any() else np.zeros(1)
        scaled = np.where(known, (codes - seen.mean()) / (seen.std() or 1), 0)
        # A step at the row's own value lets the fit follow a bend that one slope would miss.
        step = _STEP * (codes == codes[-1])
        terms = np.column_stack([scaled, step] if known.all() else [scaled, step, ~known])
    else:
        levels, counts = np.unique(codes, return_counts=True)
        commonest = levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
        terms = (codes[:, None] == np.union1d(commonest, codes[-1:])).astype(float)
    return terms - terms[:-1].mean(axis=0)


def _squared_distances(terms: np.ndarray) -> np.ndarray:
    """From the explained row: another category is 1 away, and a number its standard deviations."""
    return np.minimum(np.abs(terms - terms[-1]).max(axis=1), _FARTHEST) ** 2
