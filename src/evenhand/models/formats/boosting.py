"""XGBoost and LightGBM. Categories are coded as in training, so a row's score never depends on its neighbours."""

import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import plain
from evenhand.errors import InputError
from evenhand.models.base import Answer, MatrixModel, Model, OutputType
from evenhand.models.estimator import EstimatorModel
from evenhand.models.formats.feeding import category_codes, original_names, spelt_codes
from evenhand.models.formats.xgboost_categories import recorded_categories
from evenhand.models.matrix import numeric_matrix
from evenhand.wording import listed

_OBJECTIVES: dict[str, OutputType] = {
    "binary:logistic": "binary_sigmoid",
    "reg:logistic": "binary_sigmoid",
    "binary:logitraw": "binary_with_logits",
    "binary:hinge": "categorical",
    "multi:softprob": "categorical",
    "multi:softmax": "categorical",
    "binary": "binary_sigmoid",
    "cross_entropy": "binary_sigmoid",
    "multiclass": "categorical",
    "multiclassova": "categorical",
}
_IN_A_FUNCTION = "or pass a function that sets the training categories, as --model file.py:function"


def adapt_boosted(model: Any, final: Any) -> Model | None:
    """`final` is the model itself, or its last step if it is a pipeline."""
    library = type(final).__module__.partition(".")[0]
    if library not in ("xgboost", "lightgbm"):
        return None  # a subclass may decide in its own way
    try:
        booster = XGBoostModel(final) if library == "xgboost" else LightGBMModel(final)
    except (ValueError, AttributeError) as error:
        if type(error).__name__ == "NotFittedError":
            raise InputError("The model has not been trained. Fit it before saving it.") from error
        raise
    if model is final:
        return booster
    return BoostedPipeline(model, booster) if booster.has_categories else None


class BoostedModel(MatrixModel):
    """Categories are kept by position, because a library may have respelt the names."""

    has_categories: bool
    _codes: dict[int, dict[Any, int]] | None = None
    _columns: Sequence[str] = ()

    @abstractmethod
    def _find_categories(self, rows: pd.DataFrame) -> dict[int, list[Any]]:
        """Called once, with the first rows that the model is given."""

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        if rows.shape[1] != self.input_count:
            raise InputError(
                f"The model takes {self.input_count} inputs, not {rows.shape[1]}. List them with --feature."
            )
        if self._codes is None:
            self._codes = {place: spelt_codes(found) for place, found in self._find_categories(rows).items()}
            self._columns = list(rows.columns)
        matrix = np.empty(rows.shape)
        numeric = [place for place in range(rows.shape[1]) if place not in self._codes]
        matrix[:, numeric] = numeric_matrix(rows.iloc[:, numeric], np.float64)
        for place, codes in self._codes.items():
            matrix[:, place] = category_codes(rows.iloc[:, place], codes)
        return matrix

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        return {self._columns[place]: list(codes) for place, codes in (self._codes or {}).items()}


class XGBoostModel(BoostedModel):
    """XGBoost numbers its classes, so they are matched to the labels as a network's outputs are."""

    def __init__(self, model: Any) -> None:
        self.original = model
        is_wrapper = hasattr(model, "get_booster")
        self._booster = model.get_booster() if is_wrapper else model
        self.features, self.input_count = self._booster.feature_names, self._booster.num_features()
        self._coded = [place for place, kind in enumerate(self._booster.feature_types or []) if kind == "c"]
        self.has_categories = bool(self._coded)
        learner = json.loads(self._booster.save_config())["learner"]
        objective = learner["objective"]["name"]
        self.output_type = _OBJECTIVES.get(objective, "regression")
        self._linear = learner["gradient_booster"]["name"] == "gblinear"
        self._margins = objective == "multi:softmax"  # which otherwise gives only the class
        self._missing = model.missing if is_wrapper else np.nan
        self._notes: list[str] = []
        # The wrappers stop at the best round, and a bare Booster does not.
        best = self._booster.attr("best_iteration")
        self._rounds = int(best) + 1 if best and (is_wrapper or self._booster.attr("scikit_learn")) else 0
        if best and not self._rounds:
            self._notes.append(
                "All boosting rounds are used, as in Booster.predict, though the model records a best one."
            )

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        if self._linear:
            from xgboost import DMatrix

            rows = DMatrix(matrix, missing=self._missing)
            return Answer(self._booster.predict(rows, output_margin=self._margins, validate_features=False))
        return Answer(
            self._booster.inplace_predict(
                matrix,
                iteration_range=(0, self._rounds),
                predict_type="margin" if self._margins else "value",
                missing=self._missing,
                validate_features=False,
            )
        )

    @property
    def notes(self) -> list[str]:
        return self._notes

    def _find_categories(self, rows: pd.DataFrame) -> dict[int, list[Any]]:
        if not self._coded:
            return {}
        if recorded := recorded_categories(self._booster, rows):
            return recorded
        found = {}
        for place in self._coded:
            column = rows.iloc[:, place]
            if isinstance(column.dtype, pd.CategoricalDtype):
                found[place] = list(column.dtype.categories)
            elif column.dtype.kind not in "iufb":
                raise InputError(
                    f"The model takes '{column.name}' as a category but does not record the categories, as XGBoost "
                    "does from 3.1. Give the data as Parquet or a DataFrame with the training categoricals, "
                    f"{_IN_A_FUNCTION}."
                )
        self._notes.append(
            f"The model does not record the categories of {listed(rows.columns[self._coded])}, so the data's codes "
            "and order of categories are taken to be those of training."
        )
        return found


class LightGBMModel(BoostedModel):
    def __init__(self, model: Any) -> None:
        self.original = model
        self._booster = model.booster_ if hasattr(model, "fit") else model
        names = self._booster.feature_name()
        self.input_count = len(names)
        self.features = None if names == [f"Column_{place}" for place in range(len(names))] else names
        self._lists = self._booster.pandas_categorical or []
        self.has_categories = bool(self._lists)
        text = self._booster.model_to_string(num_iteration=1)
        objective = re.search(r"^objective=(\w+)", text, re.MULTILINE)
        self._objective = objective[1] if objective else None  # a custom objective is not recorded
        self.output_type = _OBJECTIVES.get(self._objective, "regression") if self._objective else None
        if hasattr(model, "classes_"):
            self.classes = [value for value in map(plain, model.classes_) if value is not None]
            self.output_type = self.output_type or "binary_with_logits" if len(self.classes) == 2 else "categorical"
        declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
        self._declared = set(map(int, declared[1].split(","))) if declared else set()

    def features_among(self, columns: Sequence[str]) -> list[str] | None:
        return self.features and original_names(self.features, columns, lambda name: name.replace(" ", "_"))

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        values = self._booster.predict(matrix)
        if self._objective == "multiclassova":  # each class has its own sigmoid
            return Answer(values / values.sum(axis=1, keepdims=True))
        if self._objective == "binary":  # two columns, so that exactly 0.5 goes to the first class as in LightGBM
            return Answer(np.column_stack([1 - values, values]))
        return Answer(values)

    def _find_categories(self, rows: pd.DataFrame) -> dict[int, list[Any]]:
        """LightGBM records the lists of categories in order, but not the columns that they belong to."""
        if not self._lists:
            return {}
        columns = [column for _, column in rows.items()]
        text = {place for place, column in enumerate(columns) if column.dtype.kind not in "iufb"}
        fitting = {
            place
            for place, column in enumerate(columns)
            if place not in text and any(_share_known(column, categories) == 1 for categories in self._lists)
        }
        for places in (text, text | self._declared, text | fitting, text | self._declared | fitting):
            found = dict(zip(sorted(places), self._lists, strict=False))
            if len(places) == len(self._lists) and all(_share_known(columns[p], found[p]) for p in places - text):
                return found
        raise InputError(
            f"The model was trained with {len(self._lists)} categorical columns, and it is unclear which they are: "
            f"the data has text in {listed(rows.columns[sorted(text)]) or 'none'}. Check that the other inputs hold "
            f"only numbers, {_IN_A_FUNCTION}."
        )


def _share_known(column: pd.Series, categories: list[Any]) -> float:
    cells = column.dropna()
    return float(cells.isin(spelt_codes(categories)).mean()) if len(cells) else 1.0


class BoostedPipeline(EstimatorModel):
    """A pipeline whose earlier steps hand text or categoricals to a booster."""

    def __init__(self, pipeline: Any, booster: BoostedModel) -> None:
        super().__init__(pipeline)
        self._booster = booster
        self.classes, self.output_type = booster.classes, booster.output_type
        if len(pipeline) == 1:
            self.features = booster.features

    def answer(self, rows: pd.DataFrame) -> Answer:
        inputs = rows.reset_index(drop=True)
        prepared = self.original[:-1].transform(inputs) if len(self.original) > 1 else inputs
        if isinstance(prepared, pd.DataFrame):
            return self._booster.answer(prepared)
        return self._booster.answer_matrix(prepared)

    @property
    def notes(self) -> list[str]:
        return self._booster.notes

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        return {name: known for name, known in self._booster.known_categories.items() if name in (self.features or ())}
