"""An audit of 100 groups against one of 2, on the same synthetic rows and columns, with its three files written.

Each is timed once in CPU seconds, after a small audit has loaded the libraries. Surrogates are never cached.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import evenhand
from benchmarks.harness import Figure

LABELS, TAKES, BLIND = "labels alone", "a model that takes the attribute", "a model that does not"


class Run(NamedTuple):
    seconds: float
    report_mb: float
    result_mb: float
    analyses: set[str]


def table(rows: int, groups: int) -> pd.DataFrame:
    """Sixteen columns. The nth group's size is in proportion to 1 / (n + 2), and every other one is worse off."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 11)).round(2), columns=[f"x{it}" for it in range(11)])
    for it in range(3):
        frame[f"c{it}"] = pd.Categorical(rng.choice(list("abcde"), rows))
    shares = np.cumsum(1 / (np.arange(groups) + 3))
    group = np.searchsorted(shares / shares[-1], rng.permutation(rows) / rows, side="right")
    frame["x0"] -= 0.5 * (group % 2)
    merit = frame.x0 + frame.x1 - 0.5 * frame.x2 + (frame.c0 == "a") - group % 2 + rng.logistic(size=rows) / 2
    return frame.assign(origin=pd.Categorical([f"Place {it:03}" for it in group]), hired=(merit > -0.5).astype(int))


def settings(case: str, frame: pd.DataFrame, sensitive: list[str]) -> dict[str, Any]:
    if case == LABELS:
        return {"force_retrain": True}
    inputs = frame.drop(columns=["hired", *(sensitive if case == BLIND else [])])
    return {"model": LGBMClassifier(n_estimators=50, random_state=0, verbose=-1).fit(inputs, frame.hired)}


def audit(case: str, rows: int, groups: int, also: tuple[str, ...] = ()) -> Run:
    frame, sensitive = table(rows, groups), ["origin", *also]
    options = settings(case, frame, sensitive) | {"sensitive": sensitive, "label": "hired", "favourable": 1}
    with tempfile.TemporaryDirectory() as folder:
        out, start = Path(folder, "out"), time.process_time()
        result = evenhand.audit(frame, **options, out=out, cache_dir=Path(folder, "cache"))
        seconds = time.process_time() - start
        report, stored = ((out / it).stat().st_size / 1e6 for it in ("report.html", "audit.json"))
    return Run(
        seconds, report, stored, {name for name, it in result.parts().items() if not getattr(it, "stopped", None)}
    )


def compared(name: str, many: Run, two: Run) -> Iterator[Figure]:
    if lost := two.analyses - many.analyses:
        raise RuntimeError(f"With {name}, {sorted(lost)} did not finish, though with 2 groups they did.")
    detail = f"{many.seconds:.1f} s, {two.seconds:.1f} s"
    yield Figure(f"{name}, over 2 groups", many.seconds / two.seconds, at_most=3, detail=detail)
    yield Figure("  Its report, in MB", many.report_mb, at_most=10, detail=f"audit.json {many.result_mb:.1f} MB")


def measure() -> Iterator[Figure]:
    for case in (LABELS, TAKES):
        audit(case, 300, 2)
    for rows in (2000, 20_000):
        for case in (LABELS, TAKES, BLIND):
            two = audit(case, rows, 2)
            yield from compared(f"100 groups in {rows:,} rows, {case}", audit(case, rows, 100), two)
            if (rows, case) == (2000, TAKES):
                yield from compared(f"20 by 5 groups in {rows:,} rows, {case}", audit(case, rows, 20, ("c1",)), two)
                more = audit(case, rows, 200)
                yield Figure(
                    "The report of 200 groups, in MB", more.report_mb, detail=f"audit.json {more.result_mb:.1f} MB"
                )
