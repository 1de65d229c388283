"""`repair` on the DICE census network, and on a network trained here on Adult. Figures are medians over seeds.

The census figures are the result's own, from rows that the repair never saw, and hiding is the more accurate there of
the average and the commonest sex. For Adult, each seed trains a new network on adult.csv and repairs it there; the
saved file is then measured on adult.test by fairlearn and scikit-learn. Hiding gives the network the average of sex, or
either value, whichever leaves the smallest gap on adult.test.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from fairlearn.metrics import equalized_odds_difference
from sklearn.metrics import f1_score
from torch import nn

import evenhand
from benchmarks.harness import DATA, Figure
from tests.dice import dice_network, dice_table

CENSUS_SEEDS = range(5)
ADULT_SEEDS = range(20)  # Its gap rests on few women who earn more, so seeds differ widely.


def on_census(seed: int) -> list[float]:
    table, network = dice_table(DATA, "census"), dice_network(DATA, "census")
    result = evenhand.repair(table, model=network, label="label", sensitive="sex", seed=seed, attack_budget=0)
    before, after = result.before, result.after
    hidden = max(map(result.named, ("Hide", "Hide as commonest group")), key=lambda it: it.accuracy)
    return [1 - after.flip_rate / before.flip_rate, *(100 * (before.accuracy - it.accuracy) for it in (after, hidden))]


def adult_tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Standardised numbers and one-hot categories, with sex as one 0/1 column."""
    training = pd.read_csv(DATA / "adult" / "adult.csv")
    test = pd.read_csv(DATA / "adult" / "adult.test", skiprows=1, names=list(training), skipinitialspace=True)
    both = pd.concat([training, test], ignore_index=True)
    amounts = training.select_dtypes("number")
    both[list(amounts)] = (both[list(amounts)] - amounts.mean()) / amounts.std()
    both = both.assign(sex=both.sex == "Male", income=both.income.str.startswith(">"))
    both = pd.get_dummies(both).astype(np.float32)
    return both.iloc[: len(training)], both.iloc[len(training) :]


def trained(table: pd.DataFrame, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    inputs, labels = torch.tensor(table.drop(columns="income").to_numpy()), torch.tensor(table.income.to_numpy()).long()
    network = nn.Sequential(nn.Linear(inputs.shape[1], 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 2))
    optimiser = torch.optim.Adam(network.parameters(), 2e-3)
    for _ in range(8):
        for batch in torch.randperm(len(inputs)).split(256):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
            optimiser.step()
    return network


def on_adult(training: pd.DataFrame, test: pd.DataFrame, seed: int) -> list[float]:
    def measured(module: nn.Module, rows: pd.DataFrame) -> tuple[float, float]:
        decisions = module(torch.tensor(rows.drop(columns="income").to_numpy(np.float32))).argmax(dim=1).numpy()
        labels = test.income.astype(int)
        return equalized_odds_difference(labels, decisions, sensitive_features=test.sex), f1_score(labels, decisions)

    network = trained(training, seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "repaired.pt"
        options = {"target": "equalized_odds", "out": path, "seed": seed, "attack_budget": 0}
        evenhand.repair(training, model=network, label="income", sensitive="sex", **options)
        gap, f1 = measured(torch.load(path, weights_only=False), test)
    gap_before, f1_before = measured(network, test)
    hidden = min(measured(network, test.assign(sex=value))[0] for value in (0, training.sex.mean(), 1))
    return [1 - gap / gap_before, 1 - hidden / gap_before, f1 / f1_before, gap_before]


def measure() -> Iterator[Figure]:
    removed, cost, hiding = np.median([on_census(seed) for seed in CENSUS_SEEDS], axis=0)
    yield Figure("repair, census by sex: share of flips removed", removed, 0.8)
    yield Figure("repair, census by sex: points of accuracy lost", cost, at_most=0.7, detail=f"hiding: {hiding:.2f}")
    training, test = adult_tables()
    closed, hiding, kept, gap = np.median([on_adult(training, test, seed) for seed in ADULT_SEEDS], axis=0)
    yield Figure("repair, adult.test: share of the equalized odds gap closed", closed, 1 / 3, detail=f"of {gap:.3f}")
    yield Figure("repair, adult.test: that share less hiding's", closed - hiding, 0.001, detail=f"hiding: {hiding:.3f}")
    yield Figure("repair, adult.test: share of F1 kept", kept, 0.95)
