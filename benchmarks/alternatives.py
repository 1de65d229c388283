"""`repair` on models that never see the attribute, beside fairlearn and OxonFair. Figures are medians of 5 seeds.

Each model is trained and repaired on one table, and everything is scored on another: for Adult, adult.csv and
adult.test; otherwise a random 70% and 30%. The chosen remedy is scored from its file. Each peer gets the same rows and
may change the share selected. Our priced frontier is read at the gap that the peer reached, and counts as -inf where it
stops short. fairlearn decides at random, so its expected figures are used. OxonFair is skipped unless it is installed.

EVENHAND_CASES picks cases by a part of their name, such as "lightgbm".
"""

import importlib.util
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from fairlearn import reductions
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import evenhand
from benchmarks.harness import DATA, Figure
from evenhand.analyses.repair.held_out import report

SEEDS = range(5)
MODELS = {
    "lightgbm": lambda seed: LGBMClassifier(random_state=seed, verbose=-1, n_jobs=1),
    "xgboost": lambda seed: XGBClassifier(random_state=seed, enable_categorical=True, n_jobs=1),
    "forest": lambda seed: RandomForestClassifier(30, min_samples_leaf=3, random_state=seed),
    "logistic": lambda seed: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
}


class Case(NamedTuple):
    data: str
    model: str
    target: str = "disparate_impact"

    @property
    def has_targets(self) -> bool:
        return self.data == "adult" and self.target == "disparate_impact" and self.model in ("lightgbm", "xgboost")


CASES = [
    *(Case("adult", it) for it in ("lightgbm", "xgboost")),
    *(Case(data, it) for data in ("compas", "bank") for it in ("forest", "logistic")),
    Case("compas", "logistic", "equalized_odds"),
    Case("compas", "lightgbm", "equalized_odds"),
]


def tables(case: Case, seed: int) -> list[pd.DataFrame]:
    """With the columns `group` and `y`. In COMPAS, y = 1 is the harmful outcome."""
    if case.data == "adult":
        first = pd.read_csv(DATA / "adult" / "adult.csv")
        test = pd.read_csv(DATA / "adult" / "adult.test", skiprows=1, names=list(first), skipinitialspace=True)
        table = pd.concat([first, test], ignore_index=True)
        table = table.assign(group=table.sex, y=table.income.str.startswith(">") * 1)
        table = table.drop(columns=["sex", "race", "income", "fnlwgt"])
    elif case.data == "compas":
        table = pd.read_csv(DATA / "compas" / "two_years.csv").query("race in ['African-American', 'Caucasian']")
        table = table.assign(group=table.race, y=table.two_year_recid)
        table = table.drop(columns=["race", "decile_score", "score_text", "two_year_recid"])
    else:
        table = pd.read_csv(DATA / "bank" / "bank.csv", sep=";")
        group = np.where(table.age.between(25, 59), "25 to 59", "other")
        table = table.assign(group=group, y=(table.y == "yes") * 1).drop(columns="age")
    texts = [it for it in table.select_dtypes(object) if it != "group"]
    if case.model in ("lightgbm", "xgboost"):
        table = table.astype(dict.fromkeys(texts, "category"))
    else:
        table = pd.get_dummies(table, columns=texts, dtype=float)
    if case.data == "adult":
        return [table.iloc[: len(first)], table.iloc[len(first) :]]
    return train_test_split(table, test_size=0.3, random_state=seed)


def inputs(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=["group", "y"])


def scored(case: Case, test: pd.DataFrame, ones: np.ndarray) -> tuple[float, float, float]:
    """The ratio or gap, and in points the accuracy and share selected, from each row's chance of the decision 1.

    The first group starts behind in every case. If it ends ahead, the ratio is over 1 and the gap negative.
    """
    selected = pd.Series(1 - ones if case.data == "compas" else ones, test.index, dtype=float)
    behind, ahead = selected.groupby(test.group).mean()
    errors = selected.groupby([test.y, test.group]).mean().unstack().diff(axis=1).iloc[:, 1]
    accuracy = np.where(test.y == 1, ones, 1 - ones).mean()
    gap = max(errors, key=abs) if case.target == "equalized_odds" else behind / max(ahead, 1e-9)
    return gap, 100 * accuracy, 100 * selected.mean()


def either_way(case: Case, gap: float) -> float:
    return abs(gap) if case.target == "equalized_odds" else min(gap, 1 / max(gap, 1))


def by_fairlearn(case: Case, model: Any, training: pd.DataFrame) -> Any:
    """It bounds each group's distance from the overall rate, so the bound is worked out from the tolerance."""
    large = training.group.value_counts(normalize=True).max()
    if case.target == "equalized_odds":
        moment = reductions.EqualizedOdds(difference_bound=0.07 * large)
    else:
        good = model.predict(inputs(training)) == (case.data != "compas")
        behind = (training.group == pd.Series(good, training.index).groupby(training.group).mean().idxmin()).mean()
        moment = reductions.DemographicParity(difference_bound=large * good.mean() * 0.18 / (1 - 0.18 * behind))
    weight = "logisticregression__sample_weight" if case.model == "logistic" else "sample_weight"
    peer = reductions.ExponentiatedGradient(clone(model), moment, sample_weight_name=weight)
    peer.fit(inputs(training), training.y, sensitive_features=training.group)
    return peer


def by_oxonfair(case: Case, model: Any, training: pd.DataFrame, test: pd.DataFrame, seed: int) -> np.ndarray:
    """Its model of the groups learns from 60% of the rows, and its thresholds from the rest."""
    from oxonfair import DataDict, FairPredictor, group_metrics

    first, rest = train_test_split(training, test_size=0.4, random_state=seed)
    groups = clone(model).fit(inputs(first), first.group == first.group.max())
    order = [1, 0] if case.data == "compas" else [0, 1]

    def chances(rows: pd.DataFrame) -> np.ndarray:
        return model.predict_proba(rows)[:, order].astype(float)

    labels = (1 - rest.y if case.data == "compas" else rest.y).to_numpy()
    peer = FairPredictor(chances, DataDict(labels, inputs(rest), rest.group.to_numpy()), inferred_groups=groups)
    limit = (group_metrics.disparate_impact, 0.82)
    peer.fit(
        group_metrics.accuracy,
        *((group_metrics.equalized_odds_max, 0.07) if case.target == "equalized_odds" else limit),
    )
    decided = np.asarray(peer.predict({"data": inputs(test)}))
    return 1 - decided if case.data == "compas" else decided


def repaired(case: Case, model: Any, training: pd.DataFrame, **more: Any) -> tuple[Any, Any, dict[str, Any]]:
    """The result, the model read from its file, and every candidate by name."""
    options = {"sensitive": "group", "label": "y", "favourable": int(case.data != "compas"), "target": case.target}
    spy = mock.patch.object(sys.modules["evenhand.analyses.repair.run"], "report", wraps=report)
    with tempfile.TemporaryDirectory() as folder, spy as reporting:
        out = Path(folder) / "repaired.pkl"
        result = evenhand.repair(training, model=model, keep_f1=0.9, out=out, **options, **more)
        saved = pickle.loads(out.read_bytes())
    return result, saved, {it.attempt.name: it.attempt.decider.model.original for it in reporting.call_args.args[3]}


def one_run(case: Case, seed: int) -> dict[str, float]:
    training, test = tables(case, seed)
    model = MODELS[case.model](seed).fit(inputs(training), training.y)

    def on_test(each: Any) -> tuple[float, float, float]:
        return scored(case, test, each.predict(inputs(test)))

    def frontier(candidates: dict[str, Any]) -> np.ndarray:
        return np.array(sorted([before, *(on_test(it) for name, it in candidates.items() if "Priced" in name)])).T[:2]

    start = time.process_time()
    result, saved, candidates = repaired(case, model, training, seed=seed)
    seconds, before, after = time.process_time() - start, on_test(model), on_test(saved)
    best = result.named(result.best_comparable)
    comparable = on_test(candidates[best.name]) if best and best.comparable else before
    found = {"before": before[0], "after": after[0], "comparable": comparable[0]}
    found = {name: either_way(case, gap) for name, gap in found.items()}
    found |= {"cost": before[1] - after[1], "share": abs(after[2] - before[2]), "its cost": before[1] - comparable[1]}
    found["unchanged"] = result.chosen is None
    free = repaired(case, model, training, seed=seed, max_share_change=1)[2]
    frontiers = {"": frontier(candidates), " free": frontier(free)}
    short = {"left" if case.target == "equalized_odds" else "right": -np.inf}
    start = time.process_time()
    fitted = by_fairlearn(case, model, training)
    found["time"] = seconds / (time.process_time() - start)
    peers = {"fairlearn": np.asarray(fitted._pmf_predict(inputs(test)))[:, 1]}
    if importlib.util.find_spec("oxonfair"):
        with suppress(IndexError):  # It fails within its own predict on Bank's forest; such seeds are left out.
            peers["OxonFair"] = by_oxonfair(case, model, training, test, seed)
    for name, decisions in peers.items():
        gap, accuracy, share = scored(case, test, decisions)
        found |= {f"{name}{kind}": np.interp(gap, *ours, **short) - accuracy for kind, ours in frontiers.items()}
        found |= {f"{name} gap": gap, f"{name} share": share - before[2]}
    return found


def measure() -> Iterator[Figure]:
    for case in (it for it in CASES if os.environ.get("EVENHAND_CASES", "") in " ".join(it)):
        runs, name = pd.DataFrame([one_run(case, seed) for seed in SEEDS], dtype=float), ", ".join(case)
        found = runs.median()

        def target(limit: float, case: Case = case) -> float | None:
            return limit if case.has_targets else None

        detail = f"from {found.before:.3f}; {runs.unchanged.sum():g} seeds chose no remedy"
        yield Figure(f"{name}: after", found.after, target(0.8), detail=detail)
        yield Figure(f"{name}: points of accuracy lost", found.cost, at_most=target(2.1))
        yield Figure(f"{name}: points by which the share selected moves", found.share, at_most=target(1))
        yield Figure(
            f"{name}: comparable", found.comparable, target(0.42), detail=f"for {found['its cost']:.2f} points"
        )
        for peer in (it for it in ("fairlearn", "OxonFair") if it in found):
            detail = f"at {found[f'{peer} gap']:.3f}; its share selected moves {found[f'{peer} share']:+.1f} points"
            yield Figure(f"{name}: points of accuracy over {peer}", found[peer], target(-0.2), detail=detail)
            yield Figure(f"{name}: the same, with our share free too", found[f"{peer} free"])
        yield Figure(f"{name}: time over fairlearn's one point", found.time, at_most=target(3))
