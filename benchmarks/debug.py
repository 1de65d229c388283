"""How often debug and three other rankings put a planted neuron first in its layer, and what debug costs.

The 100 random networks for each figure are those of tests/planted.py, and each ranking is told the layer. The peers'
rankings are rebuilt from their source. FairLint-DL's is the mean activation on 30 discriminatory people, here those
whose score moves most. DICE's holds a neuron at its least value and at its mean, and takes the difference in the
clusters of discriminatory people's variants; its check on accuracy is left out, as there are no labels. The third is
the mean change in activation between variants, which debug reports as `response`.

Times are on the census network, without pictures; the bare passes are one for each neuron over the same 2,000 rows.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch

import evenhand
from benchmarks.harness import DATA, Figure, best_times
from tests.dice import dice_network, dice_table
from tests.planted import people, planted_network

NETWORKS, STRENGTHS, GRID = 100, (2, 8, 32), 0.025


def measure() -> Iterator[Figure]:
    table = people()
    for side, strength in itertools.product(("in", "out"), STRENGTHS):
        found = pd.DataFrame([_finds(table, *planted_network(seed, strength, side)) for seed in range(NETWORKS)]).mean()
        name = f"debug, share of planted neurons first, with weights {side} {strength} times the usual"
        detail = "(" + "; ".join(f"{peer}: {share:.2f}" for peer, share in found.drop("debug").items()) + ")"
        yield Figure(name, found["debug"], 0.95 if (side, strength) == ("in", 32) else None, detail=detail)
    yield from _costs()


@torch.no_grad()
def _finds(table: pd.DataFrame, network: torch.nn.Sequential, depth: int, planted: int) -> dict[str, bool]:
    front, back = network[: 2 * depth + 2], network[2 * depth + 2 :]
    values = front(torch.tensor(np.array([table.assign(sex=it) for it in (0, 1)]), dtype=torch.float32))
    own, scores = values[table.sex.to_numpy(), np.arange(len(table))], back(values)[..., 0]
    parted = (scores[0] // GRID) != (scores[1] // GRID)

    def clusters(neuron: int, value: torch.Tensor) -> float:
        bins = back(values[:, parted].index_fill(2, torch.tensor(neuron), value)) // GRID
        return 1 + float((bins[0] != bins[1]).float().mean())

    sizes = {
        "change in activation": (values[0] - values[1]).abs().mean(dim=0),
        "DICE": [abs(clusters(at, it.mean()) - clusters(at, it.min())) for at, it in enumerate(own.T)],
        "FairLint-DL": own[(scores[0] - scores[1]).abs().topk(30).indices].abs().mean(dim=0),
    }
    first = evenhand.debug(table, model=network, sensitive="sex", picture_rows=0).layers[depth].neurons[0].index
    return {"debug": first == planted} | {name: np.argmax(np.asarray(it)) == planted for name, it in sizes.items()}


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
