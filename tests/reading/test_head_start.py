import json
import subprocess
import sys

import pytest

from evenhand.cli import head_start
from evenhand.data.reading import ReadOptions, TableFile, delimited, table
from evenhand.errors import InputError
from evenhand.spelling import as_flag, spelt

ROWS = [f"P{at},{'FM'[at % 2]},{int(at % 3 == 0)},{20 + at % 7}\n" for at in range(600)]
HEADER = "id,sex,hired,age\n"


@pytest.fixture
def begun(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr(head_start.os, "cpu_count", lambda: 2)

    def begin(text, encoding="utf-8"):
        (path := tmp_path / "people.csv").write_bytes(text.encode(encoding))
        head_start.begin([str(path), "--sensitive=Sex", "--label", "hired"])
        assert path in table.OPENED
        return path

    return begin


@pytest.mark.parametrize("held", [1, 1 << 25])
@pytest.mark.parametrize("columns", [["hired", "sex"], ["sex"], ["sex", "age"]])
def test_a_head_start_reads_the_same_rows(begun, monkeypatch, held, columns):
    monkeypatch.setattr(head_start, "_MOST_BYTES", held)
    file = TableFile(begun("".join([HEADER, *ROWS[:300], ",,,\n", HEADER, *ROWS[300:], "Total,,200,13795\n"])))
    rows = file.read(columns)
    assert list(rows) == columns
    assert rows.sex.tolist() == ["F", "M"] * 300
    assert sorted(file.notes) == [
        "Skipped 1 blank row.",
        "Skipped 1 repeated header.",
        "Skipped 1 row that holds the totals of others.",
    ]
    assert not table.OPENED


def test_other_options_start_afresh(begun):
    path = begun("".join([HEADER, *ROWS]))
    assert TableFile(path, ReadOptions(missing=("M",))).read(["sex"]).sex.count() == 300
    assert not table.OPENED


def test_a_late_fault_is_reported_in_the_commands_words(begun):
    with spelt(as_flag), pytest.raises(InputError, match="Pass --encoding"):
        TableFile(begun("".join([HEADER, *ROWS * 3, "Zoë,F,1,30\n"]), "cp1252")).read(["sex"])


def test_the_command_counts_every_row_of_a_large_file(tmp_path):
    (path := tmp_path / "people.csv").write_text("sex,hired,remark\n" + f"F,1,{'x' * 90}\nM,0,y\nM,1,z\n" * 100_000)
    command = [sys.executable, "-m", "evenhand", "parity", path, "--sensitive", "sex", "--label", "hired", "--json"]
    groups = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["groups"]
    assert [(it["n"], it["selected"]) for it in groups] == [(100_000, 100_000), (200_000, 100_000)]
