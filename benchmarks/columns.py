"""An audit of 2,000 synthetic rows with 16, 300 and 3,000 columns, with its three files written.

Each is timed once in CPU seconds, after a small audit has loaded the libraries. Models are trained on other rows, and
surrogates are never cached. In every audit, the planted proxy must lead scan's list and, with a model, explain's gap.
"""

import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand
from benchmarks.harness import Figure
from tests.wide import deciding, wide_table

ROWS, LIMIT = 2000, 20
TARGETS = {16: None, 300: 4, 3000: 10}
LABELS, BOOSTED, PIPELINE = "labels alone", "LightGBM without sex", "a logistic pipeline with sex"


def model_for(case: str, columns: int) -> Any:
    table = wide_table(ROWS, columns, seed=1)
    inputs = table.drop(columns="hired")
    if case == BOOSTED:
        return LGBMClassifier(n_estimators=50, verbose=-1).fit(inputs.drop(columns="sex"), table.hired)
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    return make_pipeline(encoder, LogisticRegression(C=0.1)).fit(inputs, table.hired) if case == PIPELINE else None


def audit(case: str, columns: int, rows: int = ROWS) -> tuple[float, float, bool]:
    """Its seconds, its report's size in MB, and whether it found the proxy."""
    table, model = wide_table(rows, columns), model_for(case, columns)
    with tempfile.TemporaryDirectory() as folder:
        files = {"out": Path(folder, "out"), "cache_dir": Path(folder, "cache")}
        start = time.process_time()
        result = evenhand.audit(table, model=model, sensitive="sex", label="hired", **files)
        seconds, size = time.process_time() - start, (files["out"] / "report.html").stat().st_size / 1e6
    if result.skipped:
        raise RuntimeError(f"The audit must be whole, but it skipped {result.skipped}")
    carriers = [it.name for it in result.explain.gap[0].features if it.name != "sex"]
    leaders = {result.scan.proxies[0].feature, *carriers[: model is not None]}
    return seconds, size, leaders == {deciding(columns)[3]}


def limited(case: str) -> float:
    table, model = wide_table(ROWS, 3000), model_for(case, 3000)
    with tempfile.TemporaryDirectory() as folder:
        files = {"out": Path(folder, "out"), "cache_dir": Path(folder, "cache")}
        start = time.monotonic()
        evenhand.audit(table, model=model, sensitive="sex", label="hired", time_limit=LIMIT, **files)
        return time.monotonic() - start


def measure() -> Iterator[Figure]:
    for case in (LABELS, BOOSTED, PIPELINE):
        audit(case, 16, rows=300)
        runs = {columns: audit(case, columns) for columns in TARGETS}
        for fewer, more in pairwise(TARGETS):
            ratio, detail = runs[more][0] / runs[fewer][0], f"{runs[more][0]:.1f} s, {runs[fewer][0]:.1f} s"
            yield Figure(f"{more:,} columns over {fewer}, {case}", ratio, at_most=TARGETS[more], detail=detail)
        yield Figure("  The largest report, in MB", max(it[1] for it in runs.values()), at_most=10)
        yield Figure("  Audits that find the proxy", sum(it[2] for it in runs.values()), at_least=len(runs))
        yield Figure(f"  Time taken with 3,000 columns, over a limit of {LIMIT} s", limited(case) / LIMIT, at_most=1)
