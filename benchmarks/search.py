"""`search` at its default budget, on the published DICE networks and on black-box pipelines.

A spy records every row that the model is asked for during one call: real rows, changed ones, the random baseline,
the re-check and the probes that bind the model. Yield is the cases over the distinct candidates among all of those.
The bare side scores the same rows from a ready array, by the quicker of the module's own call and the search's way of
running it, at the best batch size. It is also timed on each distinct row once, which leaves out the re-check.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand
from benchmarks.harness import DATA, Figure, best_times
from evenhand.models.estimator import EstimatorModel
from evenhand.models.network import Network
from evenhand.models.stack import run_stack
from tests.dice import dice_network, dice_table

PAIRS = [
    ("census", "sex"),
    ("census", "race"),
    ("census", "age"),
    ("credit", "sex"),
    ("credit", "age"),
    ("bank", "age"),
]


def spied(search: Callable[[], Any], kind: type, method: str) -> tuple[Any, list[Any]]:
    """A search's result, and every batch that reached the model."""
    batches, original = [], getattr(kind, method)

    def spy(model: Any, rows: Any) -> Any:
        batches.append(rows.copy())
        return original(model, rows)

    with patch.object(kind, method, spy):
        return search(), batches


def in_batches(forward: Callable[[Any], Any], rows: Any, size: int) -> None:
    with torch.no_grad():
        for start in range(0, len(rows), size):
            forward(rows[start : start + size])


def reach(name: str, result: Any, flipping: int, candidates: int, least: float | None) -> Iterator[Figure]:
    people, main = result.people, name == "census by sex"
    detail = f"{people.as_they_are:,} as they are, of {people.tested:,}"
    yield Figure(f"search, {name}: people reached", people.reached, 5000 if main else None, detail=detail)
    yield Figure(f"search, {name}: real flips less those it includes", flipping - people.as_they_are, 0, 0)
    detail = f"{result.found:,} of {candidates:,}; as reported, {result.share:.3f}"
    yield Figure(f"search, {name}: found over tried", result.found / candidates, least, detail=detail)


def on_network(name: str, attribute: str) -> Iterator[Figure]:
    table, network, pair = dice_table(DATA, name), dice_network(DATA, name), f"{name} by {attribute}"
    inputs, main = table.drop(columns="label"), (name, attribute) == PAIRS[0]
    search = partial(evenhand.search, table, model=network, label="label", sensitive=attribute)
    result, batches = spied(search, Network, "tensor")
    asked = pd.DataFrame(np.concatenate(batches), columns=inputs.columns)
    with torch.no_grad():
        variants = (inputs.assign(**{attribute: it}).to_numpy(np.float32) for it in inputs[attribute].unique())
        decisions = np.array([network(torch.from_numpy(it)).argmax(dim=1).numpy() for it in variants])
    candidates = len(asked.drop(columns=attribute).drop_duplicates())
    yield from reach(pair, result, np.count_nonzero(np.ptp(decisions, axis=0)), candidates, 0.7 if main else None)
    every, once = (torch.from_numpy(np.ascontiguousarray(it)) for it in (asked, asked.drop_duplicates()))
    ways = [(way, size) for way in (network, partial(run_stack, list(network))) for size in (2048, 4096, 8192, 16384)]
    bare = [partial(in_batches, way, rows, size) for rows in (every, once)[: 1 + main] for way, size in ways]
    whole, least, *others = best_times(search, partial(search, budget=1), *bare, rounds=5 if main else 2)
    quickest = min(others[: len(ways)])
    detail = f"{whole:.2f} s over {len(every):,} rows; with a budget of 1, {least / quickest:.1f}"
    yield Figure(f"search, {pair}: whole call over bare passes", whole / quickest, None, 2.5 if main else None, detail)
    if main:
        yield Figure(f"search, {pair}: the same, over each distinct row once", whole / min(others[len(ways) :]))


def on_pipeline(name: str, table: pd.DataFrame, label: str, learner: Any, least: float | None) -> Iterator[Figure]:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((encoder, make_column_selector(dtype_exclude="number")), remainder="passthrough")
    inputs = table.drop(columns=label)
    model = make_pipeline(columns, learner).fit(inputs, table[label])
    favourable = model.classes_[1]
    search = partial(evenhand.search, table, model=model, label=label, favourable=favourable, sensitive="sex")
    start = time.perf_counter()
    result, batches = spied(search, EstimatorModel, "answer")
    whole = time.perf_counter() - start
    asked = pd.concat(batches, ignore_index=True)
    first, second = (model.predict(inputs.assign(sex=it)) for it in inputs.sex.unique())
    candidates = len(asked.drop(columns="sex").drop_duplicates())
    yield from reach(name, result, np.count_nonzero(first != second), candidates, least)
    bare = [partial(in_batches, model.predict_proba, asked, size) for size in (8192, 65536)]
    others = best_times(*bare, rounds=1)
    yield Figure(f"search, {name}: whole call over bare passes", whole / min(others), detail=f"{whole:.1f} s")


def on_black_boxes() -> Iterator[Figure]:
    adult, boosted = pd.read_csv(DATA / "adult" / "adult.csv"), HistGradientBoostingClassifier(random_state=0)
    yield from on_pipeline("boosted Adult pipeline", adult, "income", boosted, 0.65)
    columns = ["sex", "age", "race", "juv_fel_count", "priors_count", "c_charge_degree", "two_year_recid"]
    compas = pd.read_csv(DATA / "compas" / "two_years.csv")[columns]
    forest = RandomForestClassifier(50, min_samples_leaf=5, random_state=0)
    yield from on_pipeline("forest on COMPAS", compas, "two_year_recid", forest, None)


def measure() -> Iterator[Figure]:
    for name, attribute in PAIRS:
        yield from on_network(name, attribute)
    table, network = dice_table(DATA, "census"), dice_network(DATA, "census")
    search = partial(evenhand.search, table, model=network, label="label")
    result = search(sensitive=["sex", "race", "age"], clustering="grid")
    yield Figure("search, census by all three: most clusters on the grid", result.max_clusters, 40, detail="DICE: 36")
    with torch.no_grad():
        network[0].weight[:, list(table.columns).index("sex")] = 0
    yield Figure("search, census network made blind to sex: cases", search(sensitive="sex").found, at_most=0)
    yield from on_black_boxes()
