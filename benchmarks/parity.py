"""Parity's speed, on adult.csv resampled to 1,000,000 rows, by race, with a synthetic prediction column.

The peers get the same columns. fairlearn's MetricFrame computes the same nine rates, without intervals. The bare floor
factorizes the three columns and counts their combinations. Commands are timed as whole processes.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn import metrics
from sklearn.metrics import precision_score

import evenhand
from benchmarks.harness import DATA, Figure, best_times

ROWS = 1_000_000
COMMAND = [sys.executable, "-m", "evenhand"]


def resampled_adult(rows: int, seed: int = 0) -> pd.DataFrame:
    """With the label as 0 and 1, and a prediction that is wrong for one row in seven."""
    table = pd.read_csv(DATA / "adult" / "adult.csv").sample(rows, replace=True, random_state=seed, ignore_index=True)
    table["income"] = (table.income == ">50K").astype(int)
    return table.assign(prediction=table.income ^ (np.random.default_rng(seed).random(rows) < 1 / 7))


def _bare(table: pd.DataFrame) -> np.ndarray:
    groups, labels, predictions = (pd.factorize(table[name])[0] for name in ("race", "income", "prediction"))
    return np.bincount(4 * groups + 2 * labels + predictions)


def _fairlearn(table: pd.DataFrame) -> pd.DataFrame:
    npv = partial(precision_score, pos_label=0)
    rates = {
        "selection_rate": metrics.selection_rate,
        "tpr": metrics.true_positive_rate,
        "tnr": metrics.true_negative_rate,
        "fpr": metrics.false_positive_rate,
        "fnr": metrics.false_negative_rate,
        "ppv": precision_score,
        "npv": npv,
        "fdr": lambda labels, predictions: 1 - precision_score(labels, predictions),
        "for": lambda labels, predictions: 1 - npv(labels, predictions),
    }
    frame = metrics.MetricFrame(
        metrics=rates, y_true=table.income, y_pred=table.prediction, sensitive_features=table.race
    )
    return frame.by_group


def _process(*command: object) -> partial:
    return partial(subprocess.run, [str(word) for word in command], check=True, capture_output=True)


def measure() -> Iterator[Figure]:
    table = resampled_adult(ROWS)
    ours = partial(evenhand.parity, table, sensitive="race", label="income", prediction="prediction")
    own, bare = best_times(ours, partial(_bare, table), rounds=15)
    (peer,) = best_times(partial(_fairlearn, table), rounds=1)
    yield Figure("Times as fast as fairlearn", peer / own, at_least=300, detail=f"{own * 1000:.0f} ms, {peer:.1f} s")
    yield Figure(
        "Over factorize and bincount", own / bare, at_most=1.5, detail=f"{own * 1000:.0f} ms, {bare * 1000:.0f} ms"
    )

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "adult.csv"
        table.to_csv(path, index=False)
        flags = ["--sensitive", "race", "--label", "income", "--prediction", "prediction"]
        reading = _process(sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
        own, bare = best_times(_process(*COMMAND, "parity", path, *flags), reading)
    yield Figure("The command, over pandas.read_csv", own / bare, at_most=1, detail=f"{own:.2f} s, {bare:.2f} s")
    own, bare = best_times(_process(*COMMAND, "--help"), _process(sys.executable, "-c", "import pandas"))
    yield Figure("--help, over importing pandas", own / bare, at_most=1, detail=f"{own:.2f} s, {bare:.2f} s")
