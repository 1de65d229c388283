"""A real explorer on a free port, over a small loan book and a model whose scores can be worked out by hand."""

import threading
from contextlib import contextmanager

import numpy as np
import pytest

from evenhand.data.synthetic import loan_book

FEATURES = ["sex", "debt_ratio", "region"]
QUICK = {"budget": 500, "shap_rows": 10, "lime_rows": 2, "gap_rows": 50, "epochs": 2, "picture_rows": 20}


def small_book():
    book = loan_book(400)[[*FEATURES, "repaid"]]
    book.loc[0, FEATURES] = ["female", 0.3, "north"]
    return book


def lender(rows):
    """Row 0 gets log-odds of -0.5, and would get 0.5 as a man."""
    return 1 / (1 + np.exp(-(2 - 5 * rows["debt_ratio"] - (rows["sex"] == "female"))))


@contextmanager
def serving(data, **start):
    pytest.importorskip("fastapi")
    pytest.importorskip("lime")
    from evenhand.explorer.server import Explorer
    from evenhand.explorer.table import ExploredTable

    explorer = Explorer(ExploredTable(data, start), 0)
    thread = threading.Thread(target=explorer.serve_until_stopped)
    thread.start()
    try:
        yield explorer
    finally:
        explorer.stop()
        thread.join()
