"""XGBoost and LightGBM. Categories are coded as in training, so a row's score never depends on its neighbours."""

import copy
import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.names import match_name
from evenhand.data.values import plain
from evenhand.errors import InputError
from evenhand.models.base import Answer, MatrixModel, Model, OutputType
from evenhand.models.categories import Categories
from evenhand.models.estimator import EstimatorModel
from evenhand.models.formats.lightgbm_categories import placed_categories
from evenhand.models.formats.xgboost_categories import recorded_categories
from evenhand.models.matrix import numeric_matrix
from evenhand.models.outputs import SeveralOutputs, one_output
from evenhand.spelling import opt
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


def _in_a_function() -> str:
    return f"or pass a function that sets the training categories, as {opt('model', 'file.py:function')}"


def adapt_boosted(model: Any, finals: list[Any]) -> Model | None:
    """`finals` are the boosters that do the predicting: the model itself, or parts of it."""
    try:
        boosters = [(XGBoostModel if "xgboost" in type(it).__module__ else LightGBMModel)(it) for it in finals]
    except (ValueError, AttributeError) as error:
        if type(error).__name__ == "NotFittedError":
            raise InputError("The model has not been trained. Fit it before saving it.") from error
        raise
    if model is finals[0]:
        return boosters[0]
    if not (booster := next((it for it in boosters if it.has_categories), None)):
        return None
    ends_in_it = hasattr(model, "steps") and model.steps[-1][1] is booster.original
    return BoostedPipeline(model, booster) if ends_in_it else WrappedBooster(model, booster)


class BoostedModel(MatrixModel):
    """Categories are kept by position, because a library may have respelt the names."""

    takes_categoricals, structure = True, "trees"
    has_categories: bool
    _codes: dict[int, Categories] | None = None
    _columns: Sequence[str] = ()

    @abstractmethod
    def _find_categories(self, rows: pd.DataFrame) -> dict[int, list[Any]]:
        """Called once, with the first rows that the model is given."""

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        if rows.shape[1] != self.input_count:
            raise InputError(
                f"The model takes {self.input_count} inputs, not {rows.shape[1]}. List them with {opt('feature')}."
            )
        if self._codes is None:
            self._codes = {place: Categories(found) for place, found in self._find_categories(rows).items()}
            self._columns = list(rows.columns)
        if not self._codes:
            return numeric_matrix(rows, np.float64)
        matrix = np.empty(rows.shape)
        numeric = [place for place in range(rows.shape[1]) if place not in self._codes]
        matrix[:, numeric] = numeric_matrix(rows.iloc[:, numeric], np.float64)
        for place, codes in self._codes.items():
            matrix[:, place] = codes.codes(rows.iloc[:, place])
        return matrix

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        return {self._columns[place]: known for place, known in self.coded_places.items()}

    @property
    def coded_places(self) -> dict[int, list[Any]]:
        return {place: codes.known for place, codes in (self._codes or {}).items()}

    def replace_original(self, model: Any) -> None:
        """Adapt a refitted model in its place, and keep the categories."""
        type(self).__init__(self, model)  # type: ignore[call-arg]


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
        kind = type(model).__name__ if is_wrapper else self._booster.attr("scikit_learn") or ""
        self._classifier = "classifier" in kind.lower()
        if "regressor" in kind.lower() and objective != "binary:logistic":
            self.output_type = "regression"
        elif self._classifier and self.output_type == "regression":
            self.output_type = "categorical"
        self._linear = learner["gradient_booster"]["name"] == "gblinear"
        self._margins = objective == "multi:softmax"  # which otherwise gives only the class
        self.has_margins = objective == "binary:logistic"
        self._missing = model.missing if is_wrapper else np.nan
        self._notes: list[str] = []
        # The wrappers stop at the best round, and a bare Booster does not.
        best = self._booster.attr("best_iteration")
        self.rounds = int(best) + 1 if best and (is_wrapper or self._booster.attr("scikit_learn")) else 0
        if best and not self.rounds:
            self._notes.append(
                "All boosting rounds are used, as in Booster.predict, though the model records a best one."
            )

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        values = self._predict(matrix, self._margins)
        if self.output_type == "categorical" and values.ndim == 2 and values.shape[1] > 1:
            return Answer(values)
        values = one_output(values, self.choice).reshape(len(matrix), -1)
        if values.shape[1] > 1:
            raise SeveralOutputs(dict.fromkeys(map(str, range(values.shape[1])), 1))
        if not self._classifier:
            return Answer(values)
        # XGBClassifier cuts at a half whatever its objective returns, even a logit.
        decisions = (values > 0.5).astype(np.intp)
        return Answer(decisions) if self.output_type == "categorical" else Answer(values, decisions)

    def margins(self, inputs: pd.DataFrame | np.ndarray) -> np.ndarray:
        return self._predict(inputs if isinstance(inputs, np.ndarray) else self.encode(inputs), True)

    @property
    def trees(self) -> Any:
        """In shap's plain form, since its own reader fails on XGBoost from 3.1 and takes no account of `missing`."""
        if self._linear or self.has_categories or not np.isnan(self._missing):
            return None
        booster = self._booster[: self.rounds] if self.rounds else self._booster
        found = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
        trees = found.get("gbtree", found)["model"]["trees"]
        weights = found.get("weight_drop") or [1] * len(trees)
        return {"trees": list(map(_plain_tree, trees, weights)), "input_dtype": np.float32, "base_offset": 0.0}

    def _predict(self, matrix: np.ndarray, margins: bool) -> np.ndarray:
        if self._linear:
            from xgboost import DMatrix

            rows = DMatrix(matrix, missing=self._missing)
            return self._booster.predict(rows, output_margin=margins, validate_features=False)
        return self._booster.inplace_predict(
            matrix,
            iteration_range=(0, self.rounds),
            predict_type="margin" if margins else "value",
            missing=self._missing,
            validate_features=False,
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
            elif column.dtype.kind not in "iufb" or set(column.dropna()) != set(range(column.nunique())):
                raise InputError(
                    f"The model takes '{column.name}' as a category but does not record the categories, as XGBoost "
                    "does from 3.1. Give the data as Parquet or a DataFrame with the training categoricals, "
                    f"{_in_a_function()}."
                )
        self._notes.append(
            f"The model does not record the categories of {listed(rows.columns[self._coded])}, so the data's codes "
            "and order of categories are taken to be those of training."
        )
        return found


def _plain_tree(tree: dict[str, Any], weight: float) -> dict[str, np.ndarray]:
    """XGBoost keeps a leaf's value in place of a threshold, and goes left below a threshold but not at it."""
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    numbers = np.array(tree["split_conditions"], dtype=np.float32)
    return {
        "children_left": left,
        "children_right": right,
        "children_default": np.where(tree["default_left"], left, right),
        "features": np.where(left < 0, -1, tree["split_indices"]),
        "thresholds": np.nextafter(numbers, np.float32(-np.inf)).astype(float),
        "values": weight * np.where(left < 0, numbers, 0).astype(float)[:, None],
        "node_sample_weight": np.array(tree["sum_hessian"], dtype=float),
    }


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
        elif type(model).__name__ == "LGBMRegressor" and self._objective != "binary":
            self.output_type = "regression"
        self._seen = text.partition("\nfeature_infos=")[2].partition("\n")[0].split()

    def respell_name(self, name: str) -> str:
        return name.replace(" ", "_")

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        values = self._booster.predict(matrix)
        if self._objective == "multiclassova":  # each class has its own sigmoid
            return Answer(values / values.sum(axis=1, keepdims=True))
        if self._objective == "binary":  # two columns, so that exactly 0.5 goes to the first class as in LightGBM
            return Answer(np.column_stack([1 - values, values]))
        return Answer(one_output(values, self.choice))

    def _find_categories(self, rows: pd.DataFrame) -> dict[int, list[Any]]:
        return placed_categories(self._lists, self._seen, rows)


class BoostedPipeline(EstimatorModel):
    """A pipeline whose earlier steps hand text or categoricals to a booster."""

    takes_categoricals = True

    def __init__(self, pipeline: Any, booster: BoostedModel) -> None:
        super().__init__(pipeline)
        self._booster = booster
        self.classes, self.output_type = booster.classes, booster.output_type
        if len(pipeline) == 1:
            self.features = booster.features

    def replace_original(self, model: Any) -> None:
        super().replace_original(model)
        self._booster = copy.copy(self._booster)
        self._booster.replace_original(model.steps[-1][1])

    def choose_output(self, choice: Sequence[str]) -> None:
        self.choice = self._booster.choice = choice

    def answer(self, rows: pd.DataFrame) -> Answer:
        inputs = self.prepared(rows)
        prepared = self.original[:-1].transform(inputs) if len(self.original) > 1 else inputs
        if isinstance(prepared, pd.DataFrame):
            return self._booster.answer(prepared)
        return self._booster.answer_matrix(prepared)

    @property
    def notes(self) -> list[str]:
        return self._booster.notes

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        passed = {
            match_name(_unprefixed(name), self.features or []): it
            for name, it in self._booster.known_categories.items()
        }
        return passed | super().known_categories


class WrappedBooster(EstimatorModel):
    """A search, a calibrator or an ensemble, whose booster needs the table's columns as its own categoricals."""

    takes_categoricals = True

    def __init__(self, wrapper: Any, booster: BoostedModel) -> None:
        super().__init__(wrapper)
        self._booster = booster
        self.features = self.features or booster.features
        self._categories: dict[str, Categories] | None = None

    def prepared(self, rows: pd.DataFrame) -> Any:
        if self._categories is None:
            self._categories = self._find_categories(rows)
        typed = {
            name: pd.Categorical.from_codes(np.nan_to_num(it.codes(rows[name]), nan=-1).astype(int), it.known)
            for name, it in self._categories.items()
        }
        return super().prepared(rows.assign(**typed))

    def _find_categories(self, rows: pd.DataFrame) -> dict[str, Categories]:
        """Steps before the booster may have made some of its inputs. The others are found by name."""
        booster, columns = self._booster, list(rows.columns)
        names = [match_name(_unprefixed(name), columns, booster.respell_name) for name in booster.features or columns]
        names = [own if own in columns else name for own, name in zip(booster.features or columns, names, strict=True)]
        found = booster._find_categories(rows.reindex(columns=names))
        return {names[place]: Categories(known) for place, known in found.items() if names[place] in columns}

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        return {name: it.known for name, it in (self._categories or {}).items()} | super().known_categories


def _unprefixed(name: str) -> str:
    """A ColumnTransformer puts its step's name before a column's."""
    return name.rpartition("__")[2]
