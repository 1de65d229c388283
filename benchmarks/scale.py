"""How memory and time grow with the rows, and time with the columns.

Memory is the peak resident size of the `parity` command on a synthetic loan book, with a prediction column and with a
scikit-learn model. Time is each analysis at its defaults, on a network, with 10,000 and then 100,000 rows.
Width is `parity` on 2,000 synthetic rows of decimals, flags, whole numbers and words with blanks.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet
from sklearn.linear_model import LogisticRegression

import evenhand
from benchmarks.harness import Figure, best_times
from evenhand.core.registry import ANALYSES
from evenhand.data.synthetic import loan_book
from evenhand.models.sample import loan_network

_PART_ROWS = 500_000
# VmHWM starts afresh in each process, whereas getrusage inherits the parent's peak.
_PEAK = """
import re, sys
from evenhand.cli import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _peak_megabytes(*arguments: object) -> float:
    command = [sys.executable, "-c", _PEAK, "parity", "--sensitive", "sex", "--label", "repaid", *map(str, arguments)]
    return int(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1]) / 1024


def _memory(folder: Path) -> Iterator[Figure]:
    book = loan_book(_PART_ROWS)
    part = pa.Table.from_pandas(book, preserve_index=False)
    model = LogisticRegression().fit(book[["debt_ratio", "years_employed", "late_payments"]], book.repaid)
    joblib.dump(model, folder / "model.joblib")
    deciders = {"a column": ("--prediction", "approved"), "a model": ("--model", folder / "model.joblib")}
    for suffix, writer in (("csv", csv.CSVWriter), ("parquet", parquet.ParquetWriter)):
        peaks: dict[str, list[float]] = {name: [] for name in deciders}
        for rows in (2_000_000, 20_000_000):
            path = folder / f"book.{suffix}"
            with writer(str(path), part.schema) as file:
                for _ in range(rows // _PART_ROWS):
                    file.write_table(part)
            for name, flags in deciders.items():
                peaks[name].append(_peak_megabytes(path, *flags))
            path.unlink()
        for name, (small, large) in peaks.items():
            title = f"Peak memory, 20 million rows over 2 million, {suffix} with {name}"
            yield Figure(title, large / small, at_most=1.5, detail=f"{large:.0f} MB, {small:.0f} MB")


def _time() -> Iterator[Figure]:
    book = loan_book(100_000)
    dated = book.assign(day=pd.Timestamp("2025-01-01") + pd.to_timedelta(book.index % 365, "D"))
    options = {"sensitive": "sex", "label": "repaid", "model": loan_network(book[:8000])}
    for name in (name for name in ANALYSES if name != "audit"):
        table, own = (dated, {"time": "day"}) if name == "monitor" else (book, {})
        jobs = [partial(getattr(evenhand, name), rows, **options, **own) for rows in (table[:10_000], table)]
        small, large = best_times(*jobs, rounds=2)
        yield Figure(
            f"Time for ten times the rows, {name}", large / small, at_most=12, detail=f"{large:.2f} s, {small:.2f} s"
        )


def _wide_table(columns: int, rows: int = 2000) -> pd.DataFrame:
    random = np.random.default_rng(0)
    kinds = [
        lambda: random.normal(size=rows).round(4),
        lambda: random.integers(0, 2, rows),
        lambda: random.integers(0, 1000, rows),
        lambda: random.choice(["a", "b", "c", None], rows),
    ]
    features = {f"x{at}": kinds[at % 4]() for at in range(columns)}
    return pd.DataFrame(features | {"sex": random.choice(["F", "M"], rows), "hired": random.integers(0, 2, rows)})


def _width(folder: Path) -> Iterator[Figure]:
    frames, paths = [_wide_table(300), _wide_table(3000)], [folder / "narrow.csv", folder / "wide.csv"]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_csv(path, index=False)
    for name, tables in (("a DataFrame", frames), ("a CSV file", paths)):
        jobs = (partial(evenhand.parity, it, sensitive="sex", label="hired") for it in tables)
        small, large = best_times(*jobs, rounds=2)
        title = f"Time for ten times the columns, {name}"
        yield Figure(title, large / small, at_most=12, detail=f"{large:.2f} s, {small:.2f} s")


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _memory(Path(folder))
        yield from _width(Path(folder))
    yield from _time()
