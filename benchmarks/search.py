"""`search` against batched random rows, on the published DICE networks and on a boosted Adult pipeline.

Both sides draw from the bounds that DICE published. The random side is a bare loop: whole batches of integers straight
into the module, at whichever batch size is fastest, with no check for repeats and no record of its cases. The search
is timed twice: as the whole call of `evenhand.search`, which also reads the table, draws its own baseline, re-checks
and describes its cases; and as its two phases alone. The search runs these networks by a quicker way than their own
call, so the random loop is also timed with that way lent to it. Each time is the best of seven, taken in turns.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand
from benchmarks.harness import DATA, Figure, best_times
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
RANDOM_ROWS = 200_000


def random_cases(
    network: Callable[[torch.Tensor], torch.Tensor], bounds: pd.DataFrame, attribute: str, batch: int
) -> int:
    random = np.random.default_rng(0)
    low, sizes = bounds.low.to_numpy(np.float32), (bounds.high - bounds.low + 1).to_numpy(np.float32)
    column = list(bounds.column).index(attribute)
    groups = low[column] + np.arange(sizes[column])
    step, found = batch // len(groups), 0
    for start in range(0, RANDOM_ROWS, step):
        rows = np.floor(random.random((min(step, RANDOM_ROWS - start), len(low)), dtype=np.float32) * sizes) + low
        variants = np.repeat(rows[None], len(groups), axis=0)
        variants[:, :, column] = groups[:, None]
        with torch.no_grad():
            logits = network(torch.from_numpy(variants.reshape(-1, len(low)))).numpy()
        decisions = (logits[:, 1] > logits[:, 0]).reshape(len(groups), -1)
        found += np.count_nonzero((decisions != decisions[0]).any(axis=0))
    return found


def on_network(name: str, attribute: str) -> Iterator[Figure]:
    table, network = dice_table(DATA, name), dice_network(DATA, name)
    bounds = pd.read_csv(DATA / "dice" / "bounds.csv").query("dataset == @name")
    reports: list[float] = []
    phases: list[float] = []

    def search() -> Any:
        reports.clear()
        listener = lambda share, activity: reports.append(time.perf_counter())  # noqa: E731
        result = evenhand.search(
            table, model=network, label="label", sensitive=attribute, domain=bounds, progress=listener
        )
        # The first report comes as the phases begin, and the last but one as they end.
        phases.append(reports[-2] - reports[0])
        return result

    result, by_chance = search(), random_cases(network, bounds, attribute, 8192)
    ways = network, partial(run_stack, list(network))
    randoms = [partial(random_cases, way, bounds, attribute, batch) for way in ways for batch in (2048, 8192)]
    whole, *others = best_times(search, *randoms, rounds=7)
    pace, pair = by_chance / min(others[:2]), f"{name} by {attribute}"
    target = {"sex": 15, "race": 5, "age": 5}[attribute] if name == "census" else None
    yield Figure(
        f"search, {pair}: found over tried", result.share, 0.75, detail=f"random {by_chance / RANDOM_ROWS:.3f}"
    )
    detail = f"{result.found / whole:,.0f} against {pace:,.0f} a second"
    yield Figure(
        f"search, {pair}: cases a second over random's, whole call", result.found / whole / pace, target, None, detail
    )
    yield Figure(f"search, {pair}: the same, phases alone", result.found / min(phases) / pace)
    lent_pace = by_chance / min(others[2:])
    yield Figure(f"search, {pair}: whole call, with the quicker way on both sides", result.found / whole / lent_pace)
    yield Figure(f"search, {pair}: real rows behind the cases", result.origins, 1000 if name == "census" else None)


def on_pipeline() -> Iterator[Figure]:
    adult = pd.read_csv(DATA / "adult" / "adult.csv")
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((encoder, make_column_selector(dtype_exclude="number")), remainder="passthrough")
    model = make_pipeline(columns, HistGradientBoostingClassifier(random_state=0))
    model.fit(adult.drop(columns="income"), adult.income)
    result = evenhand.search(adult, model=model, label="income", favourable=">50K", sensitive="sex")
    yield Figure("search, boosted Adult pipeline: found over tried", result.share, 0.65)
    yield Figure("search, boosted Adult pipeline: yield over random's", result.share / result.baseline.share, 20)


def measure() -> Iterator[Figure]:
    for name, attribute in PAIRS:
        yield from on_network(name, attribute)
    table, network = dice_table(DATA, "census"), dice_network(DATA, "census")
    search = partial(evenhand.search, table, model=network, label="label")
    result = search(sensitive=["sex", "race", "age"], clustering="grid")
    yield Figure("search, census by all three: most clusters on the grid", result.max_clusters, 40, detail="DICE: 36")
    yield from on_pipeline()
    with torch.no_grad():
        network[0].weight[:, list(table.columns).index("sex")] = 0
    yield Figure("search, census network made blind to sex: cases", search(sensitive="sex").found, at_most=0)
