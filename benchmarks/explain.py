"""explain's SHAP values against shap's KernelExplainer and PermutationExplainer, at equal error.

All explain the log-odds of the same rows against the same 100 background rows, by the same forward pass:
models/stack.py for DICE's census network, and `predict_proba` for a forest of Bank's first 12 columns. Error is the
mean distance from Shapley's formula, as a share of the values' mean size. Evenhand runs at its defaults. A peer's
samples are doubled until it is as close, with KernelExplainer's feature selection off, and its time is then
interpolated on log scales. Every setting runs three times after a warm-up, and gives its mean error and least CPU time.
"""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import shap
import torch
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import DATA, Figure
from evenhand.analyses.explain import Options
from evenhand.analyses.explain.overall import COALITIONS
from evenhand.analyses.explain.setting import Setting, spread
from evenhand.analyses.explain.shapley import shapley_values
from evenhand.core.subject import Subject
from evenhand.models.stack import plain_layers, run_stack
from tests.dice import dice_network, dice_table

ROWS, RUNS, DOUBLINGS = 40, 3, 5

Forward = Callable[[np.ndarray], np.ndarray]


def measure() -> Iterator[Figure]:
    network = dice_network(DATA, "census").eval()
    yield from _compare("census network", dice_table(DATA, "census"), network, _network)
    bank = dice_table(DATA, "bank").sample(5000, random_state=0, ignore_index=True)
    inputs = bank.iloc[:, :12]
    forest = RandomForestClassifier(20, max_depth=8, random_state=0).fit(inputs.to_numpy(), bank.label)
    yield from _compare("Bank forest", inputs.assign(label=bank.label), forest, _forest)


def _network(network: Any, _: float) -> Forward:
    layers = plain_layers(network)

    @torch.no_grad()
    def forward(matrix: np.ndarray) -> np.ndarray:
        batches = torch.from_numpy(matrix.astype(np.float32)).split(8192)
        return torch.cat([run_stack(layers, it).T.diff(dim=0)[0] for it in batches]).numpy()

    return forward


def _forest(forest: Any, floor: float) -> Forward:
    def forward(matrix: np.ndarray) -> np.ndarray:
        chances = forest.predict_proba(matrix)
        return np.diff(np.log(np.where(chances > 0, chances, floor)))[:, 0]

    return forward


def _compare(name: str, table: pd.DataFrame, model: Any, bare: Callable[[Any, float], Forward]) -> Iterator[Figure]:
    options = Options.parse({"model": model, "label": "label", "sensitive": "age"})
    setting = Setting.of(Subject(table, options), options)
    forward = bare(model, setting.output.floor)
    chosen = setting.pool.iloc[spread(setting.pool_outputs, ROWS, np.random.default_rng(0))]
    background, rows = setting.background.to_numpy(float), chosen.to_numpy(float)
    exact = np.array([np.mean([_exact(forward, start, row) for start in background], axis=0) for row in rows])

    def tried(values: Callable[[int], np.ndarray]) -> tuple[float, float]:
        errors, times = [], []
        for seed in range(RUNS):
            np.random.seed(seed)  # shap draws on the global state.
            start, found = time.process_time(), values(seed)
            times.append(time.process_time() - start)
            errors.append(np.abs(found - exact).mean() / np.abs(exact).mean())
        return float(np.mean(errors)), min(times)

    def ours(seed: int) -> np.ndarray:
        return shapley_values(setting.masker(setting.background, chosen), len(background), COALITIONS, seed).values

    kernel = shap.KernelExplainer(forward, background)
    orders = shap.PermutationExplainer(forward, shap.maskers.Independent(background, len(background)))

    def by_kernel(size: int, rows: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return kernel.shap_values(rows, nsamples=size, l1_reg=False, silent=True)

    def by_orders(size: int, rows: np.ndarray) -> np.ndarray:
        return orders(rows, max_evals=size, silent=True).values

    ours(0)
    error, seconds = tried(ours)
    yield Figure(f"explain, {name}: mean error", error, detail=f"in {seconds:.2f} s")
    for peer, values, target in (("KernelExplainer", by_kernel, 5), ("PermutationExplainer", by_orders, None)):
        values(64, rows[:1])
        sweep = []
        for size in (128 << it for it in range(DOUBLINGS)):
            sweep.append(tried(lambda _, values=values, size=size: values(size, rows)))
            if sweep[-1][0] <= error:
                break
        # A peer that never gets as close keeps its last time, so the ratio is then a lower bound.
        theirs = np.exp(np.interp(np.log(error), *np.log(sorted(sweep)).T))
        detail = f"(with {size} samples, an error of {sweep[-1][0]:.3f} in {sweep[-1][1]:.2f} s)"
        yield Figure(f"explain, {name}: times as fast as {peer}", theirs / seconds, target, detail=detail)


def _exact(forward: Forward, start: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Shapley's formula over the features in which the two rows differ."""
    values, differ = np.zeros(len(row)), np.flatnonzero(start != row)
    count = len(differ)
    held = np.arange(2**count)[:, None] >> np.arange(count) & 1 > 0
    mixed = np.tile(start, (len(held), 1))
    mixed[:, differ] = np.where(held, row[differ], start[differ])
    weights = np.array([*(1 / (count * math.comb(count - 1, it)) for it in range(count)), 0])
    sizes = held.sum(axis=1, keepdims=True)
    values[differ] = forward(mixed) @ np.where(held, weights[sizes - 1], -weights[sizes])
    return values
