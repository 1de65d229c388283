"""qid and flip on DICE's census network, with 90 variants for each of its 32,561 rows.

The bare forward passes run the network in eval mode, with a softmax, over a matrix of all variants that is made
beforehand, in batches of the size that suits them best. qid is timed whole, from the DataFrame to its result.
"""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

import evenhand
from benchmarks.harness import DATA, Figure, best_times
from tests.dice import dice_network, dice_table

SENSITIVE = ["sex", "race", "age"]
BATCH_SIZES = (2048, 4096, 8192, 65_536)


def measure() -> Iterator[Figure]:
    table, network = dice_table(DATA, "census"), dice_network(DATA, "census").eval()
    inputs = table.drop(columns="label")
    combinations = list(itertools.product(*(np.unique(table[name]) for name in SENSITIVE)))
    variants = np.repeat(inputs.to_numpy(np.float32)[:, None], len(combinations), axis=1)
    variants[:, :, inputs.columns.get_indexer(SENSITIVE)] = combinations
    matrix = torch.from_numpy(variants).flatten(0, 1)

    def bare(size: int) -> None:
        with torch.no_grad():
            for batch in matrix.split(size):
                torch.softmax(network(batch), dim=1)

    options = {"model": network, "label": "label", "sensitive": SENSITIVE}
    methods = ("cover", "grid")
    runs = [partial(evenhand.qid, table, clustering=method, **options) for method in methods]
    times = best_times(*runs, *(partial(bare, size) for size in BATCH_SIZES))
    passes = min(times[len(runs) :])
    for method, seconds in zip(methods, times, strict=False):
        detail = f"({seconds:.2f} s against {passes:.2f} s)"
        yield Figure(f"qid ({method}) over the bare forward passes", seconds / passes, at_most=1.5, detail=detail)
    for name in ("qid", "flip"):
        runs = [partial(getattr(evenhand, name), rows, **options) for rows in (table[: len(table) // 10], table)]
        small, large = best_times(*runs, rounds=3)
        yield Figure(f"{name}, time for ten times the rows", large / small, at_most=12)
