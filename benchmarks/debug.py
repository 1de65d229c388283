"""How often debug finds a planted neuron, and what it costs.

The 100 random networks are those of tests/planted.py. Ranking by activation is FairLint-DL's method. Times are on the
census network, without pictures; the bare passes are one for each neuron over the same 2,000 rows.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import torch

import evenhand
from benchmarks.harness import DATA, Figure, best_times
from tests.dice import dice_network, dice_table
from tests.planted import people, planted_network

NETWORKS = 100


def measure() -> Iterator[Figure]:
    table, by_effect, by_activation = people(), 0, 0
    for seed in range(NETWORKS):
        network, depth, planted = planted_network(seed)
        neurons = evenhand.debug(table, model=network, sensitive="sex", picture_rows=0).layers[depth].neurons
        by_effect += neurons[0].index == planted
        by_activation += max(neurons, key=lambda neuron: neuron.activation).index == planted
    detail = f"(by activation: {by_activation / NETWORKS:.2f})"
    yield Figure("debug, share of planted neurons first in their layer", by_effect / NETWORKS, 0.95, detail=detail)
    yield from _costs()


def _costs() -> Iterator[Figure]:
    census, network = dice_table(DATA, "census"), dice_network(DATA, "census")
    inputs = torch.tensor(census.drop(columns="label").to_numpy("float32")[:2000])

    def debug(table: pd.DataFrame, **options: Any) -> None:
        evenhand.debug(table, model=network, label="label", sensitive="sex", **options)

    @torch.no_grad()
    def bare() -> None:
        for _ in range(64 + 32 + 16 + 8 + 4):
            network(inputs).softmax(dim=1)

    passes, usual, tenfold, pictured = best_times(
        bare,
        lambda: debug(census.iloc[:2000], picture_rows=0),
        lambda: debug(census.iloc[:20_000], picture_rows=0, debug_rows=20_000),
        lambda: debug(census.iloc[:2000]),
        rounds=3,
    )
    detail = f"({usual:.2f} s, and {pictured:.2f} s with pictures)"
    yield Figure("debug over one bare pass a neuron", usual / passes, detail=detail)
    yield Figure("debug, time for ten times the rows", tenfold / usual, at_most=12)
