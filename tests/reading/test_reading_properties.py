import csv
import io
import os
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from evenhand.data.reading import TableFile, TypesChanged, delimited
from evenhand.errors import InputError

seeded = settings(max_examples=int(os.environ.get("EXAMPLES", 60)), derandomize=True, deadline=None, database=None)

WORDS = ["None", "NA", "Zoë", "a,b", "a;b", 'say "hi"', 'a, "b"', "two\nlines", "New York", "007", "女"]
VALUES = {
    "count": st.integers(-(10**12), 10**12),
    "score": st.floats(allow_nan=False, width=64),
    "flag": st.booleans(),
    "group": st.sampled_from(WORDS),
}
AWKWARD = ["", " ", "1", "0", " 2", "1.0", "01", "TRUE", "NA", "x", "y", "1,234", "1.234", "2,5", "1.234.567", "1 000"]
AWKWARD += ["0.5", "nan", "1e3", "-inf"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "table.csv"


def full_pass(file, columns=None):
    for _ in range(20):
        try:
            return pd.concat(list(file.batches(columns)))
        except TypesChanged:
            continue
    raise AssertionError("the types never settled")


def outcome(path, read):
    try:
        file = TableFile(path)
        return read(file), file.notes
    except InputError as error:
        return pd.DataFrame(), [str(error)]


@seeded
@given(
    records=st.lists(st.fixed_dictionaries(VALUES), max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from(["", "\ufeff", "Report for 2024\n\n"]),
    decimal=st.sampled_from(".,"),
    padding=st.sampled_from(["", " "]),
    blank_rows=st.booleans(),
    block=st.integers(1, 200),
)
def test_how_a_table_is_saved_changes_nothing(
    path, records, delimiter, line_end, quoting, above, decimal, padding, blank_rows, block
):
    records = [*records, {"count": 1, "score": 0.5, "flag": True, "group": "Other"}]
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\r\n")
    writer.writerow(VALUES)
    for record in records:
        writer.writerow(padding + str(record[name]).replace(".", decimal) + padding for name in VALUES)
        writer.writerows([[], [""] * 4] * blank_rows)
    path.write_bytes((above + text.getvalue().replace("\r\n", line_end)).encode())
    expected = pd.DataFrame(records, columns=list(VALUES))
    with mock.patch.object(delimited, "BLOCK_CHARACTERS", block):
        assert_frame_equal(full_pass(TableFile(path)), expected, check_exact=True)


@seeded
@given(
    columns=st.lists(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3), min_size=2, max_size=2),
    seed=st.integers(0, 99),
    block=st.integers(1, 40),
    encoded=st.booleans(),
)
def test_batches_equal_the_whole_in_values_types_notes_and_refusals(path, columns, seed, block, encoded):
    random = np.random.default_rng(seed)
    rows = zip(*(random.choice(cells, 8) for cells in columns), strict=True)
    path.write_text("a\tb\n" + "".join("\t".join(row) + "\n" for row in rows))
    whole, notes = outcome(path, lambda file: file.read(["b"]))
    with (
        mock.patch.object(delimited, "BLOCK_CHARACTERS", block),
        mock.patch.object(delimited.DelimitedSource, "_repeats", return_value=encoded),
    ):
        pieces, piece_notes = outcome(path, lambda file: full_pass(file, ["b"]))
    assert_frame_equal(pieces, whole)
    assert piece_notes == notes


@seeded
@given(st.text(alphabet='ab10.,;" \t\n\r\0', max_size=40))
def test_any_text_is_read_or_refused_with_a_message(path, text):
    path.write_bytes(text.encode())
    frame, notes = outcome(path, TableFile.read)
    assert len(frame) or notes[0].count(" ") > 3
