"""qid and flip on DICE's census network, with 90 variants for each of its 32,561 rows.

The bare forward passes score a matrix of all variants that is made beforehand, in batches of the size that suits them
best. They run the layers as qid does, by models/stack.py, and end in a softmax. qid is timed whole, from the DataFrame
to its result. It scores rows that differ only in the attributes once, which spares a fifth of this table, so it is also
timed on the rows that have no such twin.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

import evenhand
from benchmarks.harness import DATA, Figure, best_times
from evenhand.models.stack import plain_layers, run_stack
from tests.dice import dice_network, dice_table

SENSITIVE = ["sex", "race", "age"]
BATCH_SIZES = (4096, 8192)


def measure() -> Iterator[Figure]:
    table, network = dice_table(DATA, "census"), dice_network(DATA, "census").eval()
    options = {"model": network, "label": "label", "sensitive": SENSITIVE}
    distinct = table.drop_duplicates(table.columns.difference(["label", *SENSITIVE])).reset_index(drop=True)
    cases = (("cover", table, "cover", 1.5), ("grid", table, "grid", 1.5), ("no twins", distinct, "cover", None))
    for name, rows, method, target in cases:
        bare = [partial(_bare, plain_layers(network), _variants(rows), size) for size in BATCH_SIZES]
        seconds, *passes = best_times(partial(evenhand.qid, rows, clustering=method, **options), *bare, rounds=7)
        detail = f"({seconds:.2f} s against {min(passes):.2f} s)"
        yield Figure(f"qid ({name}) over the bare forward passes", seconds / min(passes), at_most=target, detail=detail)
    for name in ("qid", "flip"):
        runs = [partial(getattr(evenhand, name), rows, **options) for rows in (table[: len(table) // 10], table)]
        small, large = best_times(*runs, rounds=3)
        yield Figure(f"{name}, time for ten times the rows", large / small, at_most=12)


def _variants(table: pd.DataFrame) -> torch.Tensor:
    inputs = table.drop(columns="label")
    combinations = list(itertools.product(*(np.unique(table[name]) for name in SENSITIVE)))
    variants = np.repeat(inputs.to_numpy(np.float32)[:, None], len(combinations), axis=1)
    variants[:, :, inputs.columns.get_indexer(SENSITIVE)] = combinations
    return torch.from_numpy(variants).flatten(0, 1)


@torch.no_grad()
def _bare(layers: Any, matrix: torch.Tensor, size: int) -> None:
    for batch in matrix.split(size):
        run_stack(layers, batch).T.softmax(dim=0)
