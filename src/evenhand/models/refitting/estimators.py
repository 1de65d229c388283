"""Refitting scikit-learn's classifiers, and others that follow its interface."""

from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from evenhand.models.refitting.learner import Learner, Settings, rows_at

_FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier", "ExtraTreeClassifier")
_SOFT_LEAF = 10


class EstimatorLearner(Learner):
    def __init__(self, final: Any) -> None:
        super().__init__(final)
        scored = hasattr(final, "predict_proba") or hasattr(final, "decision_function")
        self.suits = scored and hasattr(final, "get_params") and np.shape(getattr(final, "classes_", ())) == (2,)
        self._own = final.get_params() if self.suits else {}
        self._seeds = [name for name in self._own if name.endswith("random_state")]
        self._forest, self._linear = type(final).__name__ in _FORESTS, hasattr(final, "coef_")
        self.tries_cuts = type(final).__name__ == "HistGradientBoostingClassifier"
        self.is_random = bool(self._seeds) and not self._linear

    def silenced(self, inputs: Any) -> Any:
        if not self._linear:
            return inputs
        if sparse.issparse(inputs):
            varies = (inputs.max(axis=0) != inputs.min(axis=0)).toarray().ravel()
            return inputs @ sparse.diags(varies * 1.0)
        return inputs * (np.ptp(np.asarray(inputs, dtype=float), axis=0) > 0)

    def nearby(self, complexity: float) -> dict[str, Any]:
        own = self._own
        for name, power in (("C", 3), ("max_depth", 0.5), ("max_leaf_nodes", 1), ("alpha", -3), ("n_neighbors", -1)):
            if isinstance(value := own.get(name), int | float) and np.isfinite(value):
                scaled = value * complexity**power
                scaled = scaled if abs(power) == 3 else max(round(scaled), 2)
                return {name: scaled} if scaled != value else {}
        leaf = own.get("min_samples_leaf")
        return {"min_samples_leaf": 4 * leaf} if isinstance(leaf, int) and complexity < 1 else {}

    def fit(
        self, inputs: Any, places: np.ndarray, labels: np.ndarray, weights: np.ndarray, settings: Settings, soft: bool
    ) -> Any:
        changes: dict[str, Any] = {"warm_start": False} | dict.fromkeys(self._seeds, settings.seed)
        changes |= self.nearby(settings.complexity) if settings.complexity != 1 else {}
        changes |= {"class_weight": None} if soft else {}
        if soft and self._forest:
            # A bootstrap would part each pair of rows, and a tree would give each pair a leaf.
            leaf = self._own["min_samples_leaf"]
            changes |= {"bootstrap": False, "oob_score": False, "max_samples": None}
            changes["min_samples_leaf"] = max(leaf, _SOFT_LEAF) if isinstance(leaf, int) else leaf
        fitted = clone(self.final).set_params(**{name: it for name, it in changes.items() if name in self._own})
        classes = np.asarray(self.final.classes_)
        if np.ptp(weights) and has_fit_parameter(fitted, "sample_weight"):
            return fitted.fit(rows_at(inputs, places), classes[labels], sample_weight=weights)
        # Each row is repeated in proportion to its weight.
        drawn = np.searchsorted(np.cumsum(weights), np.arange(0.5, weights.sum() - 1e-6, 0.5 if soft else 1))
        return fitted.fit(rows_at(inputs, places[drawn]), classes[labels[drawn]])

    def scores(self, fitted: Any, inputs: Any) -> np.ndarray:
        if hasattr(fitted, "predict_proba"):
            return fitted.predict_proba(inputs)[:, 1]
        return special.expit(fitted.decision_function(inputs))

    def shift(self, fitted: Any, amount: float) -> bool:
        kind, library = type(fitted).__name__, type(fitted).__module__
        if library.startswith("sklearn.linear_model") or kind in ("LinearSVC", "LinearDiscriminantAnalysis"):
            fitted.intercept_ = fitted.intercept_ + amount
        elif kind == "MLPClassifier":
            fitted.intercepts_[-1] += amount
        elif kind == "HistGradientBoostingClassifier":
            fitted._baseline_prediction += amount
        elif kind == "GradientBoostingClassifier":
            fitted.estimators_[0, 0].tree_.value[:] += amount
        elif kind == "GaussianNB":
            priors = fitted.class_prior_ * np.exp([0, amount])
            fitted.class_prior_ = priors / priors.sum()
        else:
            return False
        return True

    def move(self, fitted: Any, inputs: Any, score: float, cut: float) -> bool:
        """A forest averages its leaves' shares, so scaling one class's share in every leaf scales its score."""
        if not self._forest:
            return super().move(fitted, inputs, score, cut)
        side, scale = (1, cut / score) if score > cut else (0, (1 - cut) / (1 - score))
        for tree in getattr(fitted, "estimators_", [fitted]):
            shares = tree.tree_.value[:, 0]
            shares[:, side] *= scale / shares.sum(axis=1)
            shares[:, 1 - side] = 1 - shares[:, side]
        return True
