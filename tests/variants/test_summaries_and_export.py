import csv
import math

import numpy as np
import pandas as pd
import pytest

from evenhand import InputError
from evenhand.data.export import read_rows, write_rows
from evenhand.data.summaries import Patterns, Worst, exact_sums

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\tx", "\r=1", " =1"]


def test_sums_do_not_depend_on_the_parts():
    values = np.random.default_rng(0).normal(size=10_000)
    whole = exact_sums(values)
    assert (sum(exact_sums(part) for part in np.array_split(values[::-1], 13)) == whole).all()
    assert whole.sum() == pytest.approx(math.fsum(values), abs=1e-10)


def test_the_worst_rows_of_parts_are_the_worst_of_the_whole():
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(200, 2)), columns=["a", "b"])
    parts = [Worst.of(table[at : at + 9], table[at : at + 9].to_numpy(), 20) for at in range(0, 200, 9)]
    expected = table.sort_values(["a", "b"], ascending=False, kind="stable")[:20]
    pd.testing.assert_frame_equal(sum(parts[1:], parts[0]).rows, expected)


def test_patterns_count_blanks_too():
    table = pd.DataFrame({"a": ["x", None, "x", "y", None], "b": [1, 2, 1, 1, 2]})
    found = Patterns.of(table[:2]) + Patterns.of(table[2:])
    assert (found.rows["b"].tolist(), found.counts.tolist()) == ([1, 2, 1], [2, 2, 1])


def test_no_cell_or_heading_is_a_formula(tmp_path):
    write_rows(tmp_path / "rows.csv", pd.DataFrame({"=x": FORMULAS, "kind": pd.Categorical(FORMULAS), "n": -1.5}))
    with (tmp_path / "rows.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=x", "kind", "n"]
    assert rows == [[f"'{text}", f"'{text}", "-1.5"] for text in FORMULAS]


@pytest.mark.parametrize(
    "cells",
    [
        FORMULAS,
        ["'quoted", "''", 'say "hi", twice', "two\nlines", "Zoë", "NA", "null", "", " ", " padded "],
        ["007", "1", "1e3"],
        ["True", "false"],
        ["inf", "nan"],
        ["1", "2", "5more"],
        ["x", np.nan],
        [0.1 + 0.2, 1e-300, -5.0, np.nan],
        [2**62 + 1, -3],
        [True, False],
    ],
)
def test_cells_read_back_exactly(tmp_path, cells):
    rows = pd.DataFrame({"@cells": cells, "n": range(len(cells))})
    write_rows(tmp_path / "rows.csv", rows)
    pd.testing.assert_frame_equal(read_rows(tmp_path / "rows.csv"), rows, check_exact=True)


def test_stated_types_are_restored(tmp_path):
    rows = pd.DataFrame({"a": np.float32([0.1, 0.7]), "b": pd.Categorical([2, 1]), "c": pd.array([1, None], "Int64")})
    write_rows(tmp_path / "rows.csv", rows)
    pd.testing.assert_frame_equal(read_rows(tmp_path / "rows.csv", dict(rows.dtypes)), rows, check_exact=True)


def test_a_missing_file_gets_a_message(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_rows(tmp_path / "none.csv")
