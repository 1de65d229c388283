"""scikit-learn estimators and pipelines, and whatever else has their `predict`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.names import match_name
from evenhand.data.values import plain
from evenhand.models.base import Answer, Model, Structure
from evenhand.models.function import in_row_order
from evenhand.models.nesting import dropped_columns, encoded_categories, final_estimators
from evenhand.models.outputs import SeveralOutputs, one_output, position_of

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
_BOOSTED = ("GradientBoosting", "HistGradientBoosting")


class EstimatorModel(Model):
    def __init__(self, estimator: Any) -> None:
        self.original = self._inner = estimator
        names = [str(name) for name in getattr(estimator, "feature_names_in_", ())]
        # LightGBM makes up names for the columns of an array.
        self.features = None if names == [f"Column_{place}" for place in range(len(names))] else names
        self.input_count = getattr(estimator, "n_features_in_", None)
        self._all_classes = getattr(estimator, "classes_", None)
        self._several = isinstance(self._all_classes, list) and any(np.ndim(each) for each in self._all_classes)
        if self._all_classes is not None:
            self.classes = None if self._several else _plain(self._all_classes)
            self.output_type = "categorical"
        elif _is_regressor(estimator):
            self.output_type = "regression"
        final = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        self._one_call = type(final).__name__ in _DECIDE_BY_PROBABILITY and _from_sklearn(final)
        self._takes_array = not names and _from_sklearn(estimator) and not hasattr(estimator, "steps")
        self._underscores = any(type(it).__module__.startswith("lightgbm.") for it in final_estimators(estimator))
        self._checked = False
        self.structure = _structure_of(estimator)
        self.has_margins = _from_sklearn(estimator) and hasattr(estimator, "decision_function")

    def replace_original(self, model: Any) -> None:
        """Adapt a refitted model in its place."""
        self.original = self._inner = model

    def choose_output(self, choice: Sequence[str]) -> None:
        """Each output of a classifier has classes of its own, which for one of many labels are 0 and 1."""
        super().choose_output(choice)
        if choice and self._all_classes is not None:
            place = position_of(choice[0], [str(place) for place in range(len(self._all_classes))])
            self.classes = _plain(self._all_classes[place]) if self._several else [0, 1]

    def features_among(self, columns: list[str]) -> list[str] | None:
        """A column that a pipeline drops need not be there."""
        features, dropped = super().features_among(columns), self.ignored
        return features and [name for name in features if name in columns or name not in dropped]

    @property
    def ignored(self) -> set[str]:
        return dropped_columns(self._inner)

    def respell_name(self, name: str) -> str:
        return name.replace(" ", "_") if self._underscores else name

    def prepared(self, rows: pd.DataFrame) -> Any:
        """The rows as an array, or a copy under the names that the model had for them."""
        if self._takes_array:
            return rows.to_numpy()
        recorded = self.features or []
        known = set(recorded)
        names = [it if self.respell_name(it) in known else match_name(it, recorded) for it in rows.columns]
        return rows.reset_index(drop=True).set_axis(names, axis=1) if recorded else rows.reset_index(drop=True)

    def answer(self, rows: pd.DataFrame) -> Answer:
        model, inputs = self.original, self.prepared(rows)
        if not hasattr(model, "predict_proba"):
            return Answer(in_row_order(self._decisions(inputs), rows))
        decides = hasattr(model, "predict") and not (self._one_call and self._checked and not self.choice)
        decisions = in_row_order(self._decisions(inputs.copy()), rows) if decides else None
        scores = model.predict_proba(inputs)
        scores = one_output(tuple(scores) if self._several else scores, self.choice)
        if self.choice and np.ndim(scores) == 2 and np.shape(scores)[1] == 1:
            scores = np.column_stack([1 - scores, scores])
        self._checked = True
        return Answer(in_row_order(scores, rows), None if self._one_call and not self.choice else decisions)

    def margins(self, inputs: Any) -> np.ndarray:
        unnamed = self.features is None and not hasattr(self.original, "steps")
        return np.asarray(
            self.original.decision_function(inputs.to_numpy() if unnamed else inputs.reset_index(drop=True))
        )

    def _decisions(self, inputs: Any) -> Any:
        """A classifier that makes several decisions a row has several labels, however its scores look."""
        output = self.original.predict(inputs)
        output = one_output(output.toarray() if hasattr(output, "toarray") else output, self.choice)
        if self._all_classes is not None and np.ndim(output) == 2 and np.shape(output)[1] > 1:
            raise SeveralOutputs(dict.fromkeys(map(str, range(np.shape(output)[1])), 1))
        return output

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        return encoded_categories(self._inner)

    @property
    def notes(self) -> list[str]:
        if self.classes is None or hasattr(self.original, "predict_proba"):
            return []
        return ["The model has no predict_proba, so only its decisions are used."]


def _structure_of(estimator: Any) -> Structure | None:
    if type(estimator).__module__.startswith("sklearn.linear_model") and hasattr(estimator, "coef_"):
        return "linear"
    return "trees" if type(estimator).__name__.startswith(_BOOSTED) else None


def _plain(classes: Any) -> list[Any]:
    return [value for value in map(plain, classes) if value is not None]


def _from_sklearn(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def _is_regressor(estimator: Any) -> bool:
    from sklearn.base import BaseEstimator, is_regressor

    return isinstance(estimator, BaseEstimator) and bool(is_regressor(estimator))
