"""Parity's speed, on adult.csv resampled to 1,000,000 rows, by race, with a synthetic prediction column.

Both sides of a comparison get the same rounds, in turns. fairlearn gives the same nine rates, without intervals. Its
MetricFrame copies every row for each metric, so it gets arrays of codes and one metric: the four counts behind the
rates. The bare floor factorizes the three columns and counts their combinations. Commands are timed as whole processes,
from compiled files. pandas reads the same three columns, is told their types, maps the file and looks for no blanks.
"""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame

import evenhand
from benchmarks.harness import DATA, Figure, best_times

ROWS = 1_000_000
COMMAND = [sys.executable, "-m", "evenhand"]
_TYPES = {"race": "category", "income": "int8", "prediction": "bool"}
_READ = f"import sys, pandas; pandas.read_csv(sys.argv[1], usecols={list(_TYPES)}, dtype={_TYPES}, %s)"


def resampled_adult(rows: int, seed: int = 0) -> pd.DataFrame:
    """With the label as 0 and 1, and a prediction that is wrong for one row in seven."""
    table = pd.read_csv(DATA / "adult" / "adult.csv").sample(rows, replace=True, random_state=seed, ignore_index=True)
    table["income"] = (table.income == ">50K").astype(int)
    return table.assign(prediction=table.income ^ (np.random.default_rng(seed).random(rows) < 1 / 7))


def _bare(table: pd.DataFrame) -> np.ndarray:
    groups, labels, predictions = (pd.factorize(table[name])[0] for name in ("race", "income", "prediction"))
    return np.bincount(4 * groups + 2 * labels + predictions)


def _fairlearn(table: pd.DataFrame) -> list[np.ndarray]:
    frame = MetricFrame(
        metrics=lambda true, said: np.bincount(2 * true + said, minlength=4),
        y_true=table.income.to_numpy(int),
        y_pred=table.prediction.to_numpy(int),
        sensitive_features=pd.factorize(table.race)[0],
    )
    tn, fp, fn, tp = np.stack(frame.by_group).T
    pairs = [(tp + fp, tn + fn), (tp, fn), (tn, fp), (fp, tn), (fn, tp), (tp, fp), (tn, fn), (fp, tp), (fn, tn)]
    return [hits / (hits + misses) for hits, misses in pairs]


def _process(*command: object) -> partial:
    return partial(subprocess.run, [str(word) for word in command], check=True, capture_output=True)


def _command(path: Path, rows: int, target: float, rounds: int) -> Iterator[Figure]:
    flags = ["--sensitive", "race", "--label", "income", "--prediction", "prediction"]
    settings = "na_filter=False, memory_map=True", "engine='pyarrow'"
    peers = (_process(sys.executable, "-c", _READ % it, path) for it in settings)
    own, plain, arrow = best_times(_process(*COMMAND, "parity", path, *flags), *peers, rounds=rounds)
    name = f"The command on {rows:,} rows, over read_csv"
    yield Figure(f"{name} with usecols", own / plain, at_most=target, detail=f"{own:.2f} s, {plain:.2f} s")
    yield Figure(f"{name} with usecols and pyarrow", own / arrow, detail=f"{own:.2f} s, {arrow:.2f} s")


def measure() -> Iterator[Figure]:
    table = resampled_adult(ROWS)
    ours = partial(evenhand.parity, table, sensitive="race", label="income", prediction="prediction")
    own, peer = best_times(ours, partial(_fairlearn, table), rounds=3)
    yield Figure("Times as fast as fairlearn", peer / own, at_least=300, detail=f"{own * 1000:.0f} ms, {peer:.2f} s")
    own, bare = best_times(ours, partial(_bare, table), rounds=15)
    yield Figure(
        "Over factorize and bincount", own / bare, at_most=1.5, detail=f"{own * 1000:.0f} ms, {bare * 1000:.0f} ms"
    )

    compileall.compile_dir(Path(evenhand.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "adult.csv", index=False)
        yield from _command(path, ROWS, target=1, rounds=7)
        rows = path.read_bytes().partition(b"\n")[2]
        with path.open("ab") as file:
            file.writelines([rows] * 9)
        yield from _command(path, 10 * ROWS, target=0.6, rounds=3)
    own, bare = best_times(_process(*COMMAND, "--help"), _process(sys.executable, "-c", "import pandas"))
    yield Figure("--help, over importing pandas", own / bare, at_most=1, detail=f"{own:.2f} s, {bare:.2f} s")
