"""Choosing the fastest explainer that is right for the model. All of them estimate the same interventional values."""

import warnings
from typing import Literal, NamedTuple

import numpy as np

from evenhand.analyses.explain.masker import Masker
from evenhand.analyses.explain.permutation import exact_values, sampled_values
from evenhand.data.domain import Quantity
from evenhand.errors import require

Explainer = Literal["linear", "tree", "exact", "permutation"]

# shap's interventional tree code numbers nodes in 16 bits.
_MOST_NODES = 2**15 - 1


class Shapley(NamedTuple):
    """`noise` is the mean error from sampling orders, as a share of the values' mean size."""

    values: np.ndarray
    explainer: Explainer
    noise: float = 0.0


def shapley_values(masker: Masker, background: int, coalitions: int, seed: int) -> Shapley:
    """The values of the masker's rows after the first `background`, scoring about `coalitions` mixes of each pair."""
    if (found := _from_structure(masker, background)) is not None:
        return found
    if 2**masker.width <= coalitions:
        return Shapley(exact_values(masker, background), "exact")
    values, noise = sampled_values(masker, background, max(1, coalitions // (2 * masker.width)), seed)
    return Shapley(values, "permutation", noise)


def _from_structure(masker: Masker, background: int) -> Shapley | None:
    """Values read from the model's weights or trees, kept only if they add up to what the model really answers."""
    decider = masker.output.decider
    if len(decider.order) > 2 or decider.head == "labels":
        return None
    explainer: Explainer
    if decider.model.structure == "linear":
        values, explainer = _linear(masker, background), "linear"
    elif decider.model.structure == "trees" and all(isinstance(it, Quantity) for it in masker.domain.features):
        values, explainer = _tree(masker, background), "tree"
    else:
        return None
    if values is None:
        return None
    wanted = masker.own[background:] - masker.own[:background].mean()
    tolerance = 1e-5 * (1 + np.abs(masker.own).max())
    signs = [sign for sign in (1, -1) if np.allclose(sign * values.sum(axis=1), wanted, rtol=0, atol=tolerance)]
    return Shapley(signs[0] * values, explainer) if len(signs) == 1 else None


def _linear(masker: Masker, background: int) -> np.ndarray | None:
    """The pieces of a one-hot block add up to its value, because a linear model has no interactions."""
    weights = np.ravel(masker.output.decider.model.original.coef_)
    if len(weights) != len(masker.rows.columns):
        return None
    shap, matrix = require("shap", "explain"), masker.rows.to_numpy(dtype=float)
    independent = shap.maskers.Independent(matrix[:background], max_samples=background)
    pieces = shap.LinearExplainer((weights, 0.0), independent).shap_values(matrix[background:])
    return _by_feature(masker, pieces)


def _by_feature(masker: Masker, pieces: np.ndarray) -> np.ndarray:
    places = [masker.rows.columns.get_indexer(feature.columns) for feature in masker.features]
    return np.column_stack([pieces[:, place].sum(axis=1) for place in places])


def _tree(masker: Masker, background: int) -> np.ndarray | None:
    # shap rounds thresholds to single precision, so a value that lies on one must be rounded alike.
    shap, matrix = require("shap", "explain"), masker.domain.encode(masker.rows).astype(np.float32).astype(float)
    independent = shap.maskers.Independent(matrix[:background], max_samples=background)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            explainer = shap.TreeExplainer(masker.output.decider.model.trees, independent, model_output="raw")
            if explainer.model.values.shape[1] > _MOST_NODES:
                return None
            values = np.asarray(explainer.shap_values(matrix[background:], check_additivity=False))
    except Exception:  # shap cannot read every loss, split or release of these libraries, and fails in many ways.
        return None
    return _by_feature(masker, values) if values.shape == matrix[background:].shape else None
