"""Choosing the fastest explainer that is right for the model. All of them estimate the same interventional values."""

import warnings
from typing import Literal, NamedTuple

import numpy as np

from evenhand.analyses.explain.mixer import Mixer
from evenhand.analyses.explain.permutation import sampled_values
from evenhand.data.domain import Quantity
from evenhand.errors import require

Explainer = Literal["linear", "tree", "exact", "permutation"]

# Their trees add up to the log-odds or the prediction. A forest's add up to a probability, which is another scale.
_BOOSTED = ("GradientBoosting", "HistGradientBoosting", "XGBClassifier", "XGBRegressor", "LGBM")
# shap's interventional tree code numbers nodes in 16 bits.
_MOST_NODES = 2**15 - 1


class Shapley(NamedTuple):
    """`noise` is the mean error from sampling orders, as a share of the values' mean size."""

    values: np.ndarray
    explainer: Explainer
    noise: float = 0.0


def shapley_values(mixer: Mixer, background: int, coalitions: int, seed: int) -> Shapley:
    """The values of the mixer's rows after the first `background`, scoring about `coalitions` mixes of each pair."""
    if (found := _from_structure(mixer, background)) is not None:
        return found
    if 2**mixer.width <= coalitions:
        return Shapley(_enumerated(mixer, background), "exact")
    values, noise = sampled_values(mixer, background, max(1, coalitions // (2 * mixer.width)), seed)
    return Shapley(values, "permutation", noise)


def _enumerated(mixer: Mixer, background: int) -> np.ndarray:
    """Given every coalition, KernelExplainer is exact and draws no random number. Each row is one of its outputs."""
    explained, starts = np.arange(background, len(mixer.rows)), np.arange(background)

    def worth(members: np.ndarray) -> np.ndarray:
        donors = np.where(members[:, None, None, :] > 0, explained[:, None, None], starts[:, None])
        return mixer(donors.reshape(-1, mixer.width)).reshape(len(members), len(explained), background).mean(axis=2)

    explainer = require("shap", "explain").KernelExplainer(worth, np.zeros((1, mixer.width)))
    values = explainer.shap_values(np.ones(mixer.width), nsamples=2**mixer.width, l1_reg=False, silent=True)
    return np.reshape(values, (mixer.width, len(explained))).T


def _from_structure(mixer: Mixer, background: int) -> Shapley | None:
    """Values read from the model's weights or trees, kept only if they add up to what the model really answers."""
    decider = mixer.output.decider
    kind = type(decider.model.original)
    if len(decider.order) > 2 or decider.head == "labels":
        return None
    explainer: Explainer
    if kind.__module__.startswith("sklearn.linear_model") and hasattr(decider.model.original, "coef_"):
        values, explainer = _linear(mixer, background), "linear"
    elif kind.__name__.startswith(_BOOSTED) and all(isinstance(it, Quantity) for it in mixer.domain.features):
        values, explainer = _tree(mixer, background), "tree"
    else:
        return None
    if values is None:
        return None
    wanted = mixer.own[background:] - mixer.own[:background].mean()
    tolerance = 1e-5 * (1 + np.abs(mixer.own).max())
    signs = [sign for sign in (1, -1) if np.allclose(sign * values.sum(axis=1), wanted, rtol=0, atol=tolerance)]
    return Shapley(signs[0] * values, explainer) if len(signs) == 1 else None


def _linear(mixer: Mixer, background: int) -> np.ndarray | None:
    """The pieces of a one-hot block add up to its value, because a linear model has no interactions."""
    weights = np.ravel(mixer.output.decider.model.original.coef_)
    if len(weights) != len(mixer.rows.columns):
        return None
    shap, matrix = require("shap", "explain"), mixer.rows.to_numpy(dtype=float)
    masker = shap.maskers.Independent(matrix[:background], max_samples=background)
    pieces = shap.LinearExplainer((weights, 0.0), masker).shap_values(matrix[background:])
    places = [mixer.rows.columns.get_indexer(feature.columns) for feature in mixer.domain.features]
    return np.column_stack([pieces[:, place].sum(axis=1) for place in places])


def _tree(mixer: Mixer, background: int) -> np.ndarray | None:
    shap, matrix = require("shap", "explain"), mixer.coded
    masker = shap.maskers.Independent(matrix[:background], max_samples=background)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            explainer = shap.TreeExplainer(mixer.output.decider.model.original, masker, model_output="raw")
            if explainer.model.values.shape[1] > _MOST_NODES:
                return None
            values = np.asarray(explainer.shap_values(matrix[background:], check_additivity=False))
    except Exception:  # shap cannot read every loss, split or release of these libraries, and fails in many ways.
        return None
    return values if values.shape == matrix[background:].shape else None
