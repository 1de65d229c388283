"""scikit-learn estimators and pipelines, and whatever else has their `predict`."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import plain
from evenhand.errors import InputError
from evenhand.models.base import Answer, Model
from evenhand.models.function import in_row_order

# Their `predict` is the highest `predict_proba`, so one call serves. Any other model is asked for its own decision.
_DECIDE_BY_PROBABILITY = frozenset(
    {
        "DecisionTreeClassifier",
        "ExtraTreesClassifier",
        "GradientBoostingClassifier",
        "HistGradientBoostingClassifier",
        "LogisticRegression",
        "MLPClassifier",
        "RandomForestClassifier",
    }
)


class EstimatorModel(Model):
    def __init__(self, estimator: Any) -> None:
        self.original = estimator
        names = getattr(estimator, "feature_names_in_", None)
        self.features = None if names is None else [str(name) for name in names]
        self.input_count = getattr(estimator, "n_features_in_", None)
        classes = getattr(estimator, "classes_", None)
        if isinstance(classes, list) and any(np.ndim(each) for each in classes):
            raise InputError("The model has several outputs. Wrap it in a function that returns the one to audit.")
        if classes is not None:
            self.classes = [value for value in map(plain, classes) if value is not None]
            self.output_type = "categorical"
        elif _is_regressor(estimator):
            self.output_type = "regression"
        final = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        self._one_call = type(final).__name__ in _DECIDE_BY_PROBABILITY and _from_sklearn(final)
        self._takes_array = names is None and _from_sklearn(estimator) and not hasattr(estimator, "steps")

    def answer(self, rows: pd.DataFrame) -> Answer:
        inputs = rows.to_numpy() if self._takes_array else rows.reset_index(drop=True)
        if not hasattr(self.original, "predict_proba"):
            return Answer(in_row_order(self.original.predict(inputs), rows))
        if self._one_call or not hasattr(self.original, "predict"):
            return Answer(in_row_order(self.original.predict_proba(inputs), rows))
        scores = in_row_order(self.original.predict_proba(inputs.copy()), rows)
        return Answer(scores, in_row_order(self.original.predict(inputs), rows))

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        return _encoded_categories(self.original)

    @property
    def notes(self) -> list[str]:
        if self.classes is None or hasattr(self.original, "predict_proba"):
            return []
        return ["The model has no predict_proba, so only its decisions are used."]


def _encoded_categories(estimator: Any, columns: Any = None) -> dict[str, list[Any]]:
    """The categories of the scikit-learn encoders that get the user's columns with their values unchanged."""
    names = getattr(estimator, "feature_names_in_", columns)
    if hasattr(estimator, "best_estimator_"):
        return _encoded_categories(estimator.best_estimator_, names)
    if hasattr(estimator, "steps"):
        # An imputer changes only blanks, which are not counted.
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        while len(steps) > 1 and _only_imputes(steps[0]):
            steps.pop(0)
        return _encoded_categories(steps[0], names) if steps else {}
    if getattr(estimator, "is_categorical_", None) is not None:  # histogram boosting has an encoder inside it
        return _encoded_categories(getattr(estimator, "_preprocessor", None))
    if hasattr(estimator, "transformers_"):
        parts = (_encoded_categories(part) for _, part, _ in estimator.transformers_)
        return {name: known for part in parts for name, known in part.items()}
    categories = getattr(estimator, "categories_", None)
    if names is None or categories is None or len(categories) != len(names):
        return {}
    return {str(name): list(known) for name, known in zip(names, categories, strict=True)}


def _only_imputes(step: Any) -> bool:
    return type(step).__name__ == "SimpleImputer" and pd.isna(step.missing_values)


def _from_sklearn(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def _is_regressor(estimator: Any) -> bool:
    from sklearn.base import BaseEstimator, is_regressor

    return isinstance(estimator, BaseEstimator) and bool(is_regressor(estimator))
