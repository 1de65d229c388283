"""Refitting XGBoost and LightGBM, or going on boosting, for a Booster and for its scikit-learn wrapper alike."""

import copy
import json
from typing import Any

import numpy as np
import pandas as pd

from evenhand.models.refitting.learner import Learner, Settings, rows_at

_ONWARD_ROUNDS = 80
_ONWARD_RATE = 0.25
_MOST_ROUNDS = 300

# The settings that shape the trees. The others concern a machine, a data file or the weights of classes.
_LIGHTGBM_KEPT = (
    *("boosting", "learning_rate", "num_leaves", "max_depth", "min_data_in_leaf", "min_sum_hessian_in_leaf"),
    *("bagging_fraction", "bagging_freq", "feature_fraction", "lambda_l1", "lambda_l2", "min_gain_to_split"),
    *("max_bin", "monotone_constraints", "interaction_constraints", "sigmoid", "zero_as_missing", "use_missing"),
    *("cat_l2", "cat_smooth", "max_cat_to_onehot", "min_data_per_group", "linear_tree"),
)
_XGBOOST_KEPT = (
    *("eta", "max_depth", "max_leaves", "grow_policy", "min_child_weight", "gamma", "lambda", "alpha", "max_bin"),
    *("subsample", "colsample_bytree", "monotone_constraints", "interaction_constraints", "max_cat_to_onehot"),
)


class BoosterLearner(Learner):
    tries_cuts = True

    def __init__(self, final: Any, adapter: Any) -> None:
        super().__init__(final)
        self._adapter = adapter

    def typed(self, inputs: Any) -> Any:
        """A frame of numbers and the training categoricals, as the model's owner would pass it."""
        if not isinstance(inputs, pd.DataFrame):
            return inputs
        matrix, known = self._adapter.encode(inputs), self._adapter.coded_places
        if not known and self._adapter.features is None:
            return matrix
        frame = pd.DataFrame(matrix, columns=self._adapter.features)
        for place, categories in known.items():
            codes = np.nan_to_num(matrix[:, place], nan=-1).astype(int)
            frame.isetitem(place, pd.Categorical.from_codes(codes, categories))
        return frame

    def _wrapped(self, booster: Any) -> Any:
        if not hasattr(self.final, "fit"):
            return booster
        wrapper = copy.copy(self.final)
        wrapper._Booster = booster
        if hasattr(wrapper, "_best_iteration"):
            wrapper._best_iteration = 0
        return wrapper


def _schedule(rounds: int, rate: float, onward: bool) -> tuple[int, float]:
    """A very long run is shortened, with larger steps."""
    if onward:
        return _ONWARD_ROUNDS, _ONWARD_RATE
    return min(rounds, _MOST_ROUNDS), max(rate, min(rate * rounds / _MOST_ROUNDS, 0.3))


class LightGBMLearner(BoosterLearner):
    def __init__(self, final: Any, adapter: Any) -> None:
        import lightgbm

        super().__init__(final, adapter)
        # The text stops at the best round, as `predict` does, and has each setting under its main name.
        self._start = lightgbm.Booster(model_str=getattr(final, "booster_", final).model_to_string())
        own = self._start.params
        self._own = {name: own[name] for name in (*_LIGHTGBM_KEPT, "objective") if name in own}
        self._coded = [it for it in own.get("categorical_feature", []) if isinstance(it, int)]
        self.suits = own.get("objective") in ("binary", "cross_entropy") and adapter.output_type != "regression"
        self.can_continue = own.get("boosting") != "rf"
        self.is_random = min(own.get("feature_fraction", 1), own.get("bagging_fraction", 1)) < 1

    def nearby(self, complexity: float) -> dict[str, Any]:
        return {"num_leaves": max(round(self._own["num_leaves"] * complexity), 2)}

    def fit(
        self, inputs: Any, places: np.ndarray, labels: np.ndarray, weights: np.ndarray, settings: Settings, soft: bool
    ) -> Any:
        import lightgbm

        rounds, rate = _schedule(self._start.current_iteration(), self._own["learning_rate"], settings.onward)
        params = self._own | self.nearby(settings.complexity) | ({"boosting": "gbdt"} if settings.onward else {})
        params |= {"learning_rate": rate, "seed": settings.seed, "deterministic": True, "force_row_wise": True}
        names: Any = self._start.feature_name()
        rows = lightgbm.Dataset(
            rows_at(inputs, places), labels, weight=weights, feature_name=names, categorical_feature=self._coded
        )
        start = self._start if settings.onward else None
        return self._wrapped(lightgbm.train(params | {"verbosity": -1}, rows, rounds, init_model=start))

    def scores(self, fitted: Any, inputs: Any) -> np.ndarray:
        return getattr(fitted, "booster_", fitted).predict(inputs)

    def shift(self, fitted: Any, amount: float) -> bool:
        booster = getattr(fitted, "booster_", fitted)
        for leaf in range(booster.dump_model(num_iteration=1)["tree_info"][0]["num_leaves"]):
            booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + amount)
        return True


class XGBoostLearner(BoosterLearner):
    can_continue = True

    def __init__(self, final: Any, adapter: Any) -> None:
        super().__init__(final, adapter)
        booster = _booster(final)
        config = json.loads(booster.save_config())["learner"]
        self._objective, trees = config["objective"]["name"], config["gradient_booster"]
        own = trees.get("gbtree", trees).get("tree_train_param", {})
        self.suits = bool(own) and adapter.output_type == "binary_sigmoid"
        self._own = {name: own[name] for name in _XGBOOST_KEPT if own.get(name) not in (None, "", "()")}
        self._start = booster[: adapter.rounds] if adapter.rounds and self.suits else booster
        self.is_random = min(float(own.get("subsample", 1)), float(own.get("colsample_bytree", 1))) < 1

    def nearby(self, complexity: float) -> dict[str, Any]:
        depth = int(self._own["max_depth"])
        return {"max_depth": max(round(depth + 2 * np.log2(complexity)), 1)} if depth else {}

    def _matrix(self, inputs: Any, **more: Any) -> Any:
        import xgboost

        start, missing = self._start, getattr(self.final, "missing", np.nan)
        about = {"feature_names": start.feature_names, "feature_types": start.feature_types, "missing": missing}
        return xgboost.DMatrix(inputs, enable_categorical=True, **about, **more)

    def fit(
        self, inputs: Any, places: np.ndarray, labels: np.ndarray, weights: np.ndarray, settings: Settings, soft: bool
    ) -> Any:
        import xgboost

        rounds, rate = _schedule(self._start.num_boosted_rounds(), float(self._own["eta"]), settings.onward)
        params = {name: it for name, it in self._own.items() if name != "interaction_constraints" or it != "[]"}
        params |= self.nearby(settings.complexity) | {"objective": self._objective, "scale_pos_weight": 1}
        params |= {"eta": rate, "learning_rate": rate, "seed": settings.seed, "verbosity": 0}
        rows = self._matrix(rows_at(inputs, places), label=labels, weight=weights)
        booster = xgboost.train(params, rows, rounds, xgb_model=self._start if settings.onward else None)
        booster.set_attr(best_iteration=None, best_score=None, scikit_learn=_booster(self.final).attr("scikit_learn"))
        return self._wrapped(booster)

    def scores(self, fitted: Any, inputs: Any) -> np.ndarray:
        return _booster(fitted).predict(self._matrix(inputs)).astype(float)

    def shift(self, fitted: Any, amount: float) -> bool:
        """In the first tree's leaves, since a wrapper may set the base score again."""
        booster = _booster(fitted)
        stored = json.loads(booster.save_raw("json"))
        trees = stored["learner"]["gradient_booster"]
        first = trees.get("gbtree", trees)["model"]["trees"][0]
        for node in np.flatnonzero(np.array(first["left_children"]) < 0):
            first["split_conditions"][node] += amount
        booster.load_model(bytearray(json.dumps(stored).encode()))
        return True


def _booster(model: Any) -> Any:
    return model.get_booster() if hasattr(model, "get_booster") else model
