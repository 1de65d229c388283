"""Long lists keep what matters, and count the rest."""

import base64
import gzip
import json
import re

import pytest

from evenhand.report import html
from evenhand.report.blocks import Bars, Choice, Label, Plot, Points, Series, Table
from evenhand.report.outline import outline
from evenhand.report.shortening import shortened
from evenhand.report.terminal import print_result
from tests.report.test_serial import parity

VERDICTS = [*["within_tolerance"] * 40, *["inconclusive"] * 29, *["disparity"] * 30, "reference"]
SAID = "These are the leading 25 of 100 {}. A disparity is confirmed in 6 more. The result's JSON has them all."


def table(verdicts):
    return Table("", {"Group": "count", "Verdict": "verdict"}, list(enumerate(verdicts)))


def test_a_table_and_a_chart_keep_the_reference_and_the_disparities():
    labels = [*(Label(str(at), verdict=it) for at, it in enumerate(VERDICTS[:-1])), Label("99", tag="Reference")]
    rows, bars = shortened(table(VERDICTS)), shortened(Bars("", labels, [Series("", range(100))]))
    kept = [99, *range(69, 93)]
    assert [it[0] for it in rows.rows] == [int(it.label) for it in bars.labels] == bars.series[0].values == kept
    assert (rows.caption, bars.caption) == (SAID.format("rows"), SAID.format("bars"))
    assert shortened(table(VERDICTS[40:])) == table(VERDICTS[40:])


def test_a_long_choice_keeps_the_alternatives_with_a_disparity():
    choice = shortened(Choice("", {str(at): [table([it])] for at, it in enumerate(VERDICTS)}))
    assert list(choice.alternatives) == [str(at) for at in (*range(69, 99), *range(40, 50))]


def test_a_scatter_of_many_groups_keeps_every_point():
    plot = shortened(Plot("", [Points(f"g{at}", [at] * at, [0] * at) for at in range(1, 21)], groups_of="town"))
    assert [(it.name, len(it.x)) for it in plot.series[:2]] == [("15 other groups", 120), ("g20", 20)]
    assert sum(len(it.x) for it in plot.series) == 210


@pytest.fixture(scope="module")
def many():
    """Of 100 groups, the last 30 are far behind, and the very last furthest."""
    return parity({f"g{at:02}": (6000 - at - 3000 * (at >= 70), 10_000) for at in range(100)})


def test_the_terminal_leads_with_the_worst_and_counts_the_other_disparities(many, capsys):
    print_result(many)
    text = capsys.readouterr().out
    assert re.findall(r"(?m)^ (g\d\d) ", text) == ["g00", *(f"g{at}" for at in range(99, 75, -1))]
    assert SAID.format("rows") in text


def test_every_printed_exhibit_with_verdicts_accounts_for_all_disparities(many):
    exhibits = {it.name: it for section in outline(many) for it in section.blocks}
    chart, gaps = exhibits["gap.disparate_impact"], exhibits["gap_table"]
    assert [it.verdict for it in chart.labels].count("disparity") == sum("disparity" in it for it in gaps.rows) == 5
    assert all("A disparity is confirmed in 25 more." in it.caption for it in (chart, gaps))


def test_the_result_grows_with_the_groups_and_a_long_one_is_packed(many, monkeypatch):
    assert len(many.results[0].disparate_impact) == 99
    monkeypatch.setattr(html, "_MOST_UNPACKED", 1000)
    page = html.render_report(many)
    packed = re.search(r'type="application/gzip" id="result">(.*?)<', page)[1]
    assert json.loads(gzip.decompress(base64.b64decode(packed))) == many.model_dump(mode="json")
    assert "20 of 99 rows. A disparity is confirmed in 10 more." in page
