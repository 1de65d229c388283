"""The report as the widgets get it."""

import json

import pandas as pd
import pytest

import evenhand
from evenhand.report.axes import number_axis
from evenhand.report.blocks import Bars, Plot, Points, Series, leaves, written
from evenhand.report.outline import Outline, outline
from evenhand.report.serial import serialised, serialised_report
from evenhand.stats.estimate import Estimate
from tests.report import specimen


def parity(people, **options):
    """Each group is its number hired and its size."""
    rows = [(name, hired, n) for name, (yes, size) in people.items() for hired, n in ((1, yes), (0, size - yes))]
    table = pd.DataFrame(rows, columns=["group", "hired", "n"])
    return evenhand.parity(table, sensitive="group", label="hired", weight="n", **options)


def picked(result, name):
    return serialised([it for it in leaves(Outline(result).alone("parity")) if it.name == name])


def test_a_report_is_plain_json_as_the_hosts_worker_needs(monkeypatch):
    report = serialised_report(specimen.specimen(monkeypatch))
    assert json.loads(json.dumps(report, allow_nan=False)) == report


@pytest.mark.parametrize(
    ("values", "form", "ticks"),
    [
        ([0, 0.37], "percent", ["0%", "10%", "20%", "30%", "40%"]),
        ([-0.1, 0.25], "points", ["-10", "0", "10", "20", "30"]),
        ([0, 2], "count", ["0", "1", "2"]),
        ([0.001, 0.0034], "number", ["0.0010", "0.0015", "0.0020", "0.0025", "0.0030", "0.0035"]),
        ([None], "number", ["0", "0.2", "0.4", "0.6", "0.8", "1.0"]),
    ],
)
def test_ticks_are_round_and_span_the_axis(values, form, ticks):
    places, texts = zip(*number_axis("", values, form).serialised()["ticks"], strict=True)
    assert (list(texts), places[0], places[-1]) == (ticks, 0, 100)


def test_rounding_keeps_a_figure_on_its_own_side():
    assert (written(0.0002, "percent"), written(0.9998, "percent")) == ("under 0.1%", "over 99.9%")
    (chart,) = picked(parity({"a": (4498, 10000), "b": (5000, 10000)}, ratio_tolerance=0.9), "gap.disparate_impact")
    assert [row["bars"][0]["text"] for row in chart["rows"]] == ["0.8996", "1.00"]


def test_a_tiny_groups_interval_runs_off_the_axis_and_flattens_no_bar():
    figures = [Estimate(value=1, low=0.1, high=90), Estimate(value=0.6, low=0.5, high=0.7)]
    (chart,) = serialised([Bars("", ["tiny", "large"], [Series("", figures)], "", "ratio", (0.8, 1.25))])
    tiny, large = (row["bars"][0] for row in chart["rows"])
    assert (tiny["whisker"][1] > 100, tiny["interval"], large["at"]) == (True, "(0.10 to 90.00)", 24)


def test_a_sure_gap_is_worse_than_a_wider_one_in_a_small_group_everywhere():
    result = parity({"best": (8000, 10000), "large": (3000, 10000), "small": (8, 40)})
    first = picked(result, "findings.disparate_impact")[0]["sentences"][0]
    assert "group = large" in first
    assert result.sentences[1].startswith(first)


def test_a_chart_that_is_cut_short_keeps_the_reference_and_the_worst_group():
    result = parity({f"g{at:02}": (500, 1000) for at in range(70)} | {"y best": (600, 1000), "z worst": (100, 1000)})
    (chart,) = picked(result, "gap.disparate_impact")
    assert [row["label"] for row in chart["rows"][:2]] == ["y best", "z worst"]
    assert "25 of 72" in chart["caption"]


def test_a_group_keeps_its_colour_whatever_its_order_or_company(monkeypatch):
    plots = [Plot("", [Points(it, [0], [0]) for it in names], groups_of="race") for names in ("cab", "bc")]
    monkeypatch.setattr(specimen, "blocks", lambda: plots)
    first, second = (it for it in outline(specimen.specimen(monkeypatch))[0].blocks if isinstance(it, Plot))
    assert [it.colour for it in (*first.series, *second.series)] == [2, 0, 1, 1, 2]
