"""The one renderer, on blocks of every kind."""

import subprocess

import pytest

from evenhand.report.blocks import Bars, Choice, Heading, Heatmap, Label, Plot, Points, Series, Table, Text, Tile, Tiles
from evenhand.report.serial import FORMAT, serialised
from evenhand.stats.estimate import Estimate
from tests.report import specimen

LONG = "Native Hawaiian or Other Pacific Islander, not Hispanic or Latino"


def show(portal, *blocks):
    report = {"format": FORMAT, "sections": [], "alone": {"flip": serialised(blocks)}}
    return portal.show("flip_chart", {"evenhand_flip": {"report": report}})


def gaps(*values, name="Group"):
    figures = [None if it is None else Estimate(value=it, low=it - 0.05, high=it + 0.1) for it in values]
    labels = [Label(f"{name} {at}", 1234, verdict="inconclusive") for at in range(len(values))]
    return Bars("Gaps", labels, [Series("Gap", figures)], "Gap", "points", (-0.1, 0.1))


@pytest.mark.parametrize("name", ["A", LONG, "x" * 90, "<b>{props}</b>"])
@pytest.mark.parametrize("values", [[0, 0], [0.4, None, -0.2], [n / 20 for n in range(20)]], ids=len)
def test_every_block_draws_cleanly(portal, name, values):
    names = [f"{name} {at}" for at in range(len(values))]
    lines = [Points(it, range(len(values)), values) for it in names[:8]]
    text = show(
        portal,
        gaps(*values, name=name),
        Tiles([Tile(name, name, "text", name)] * 4),
        Table(name, {"Group": "text", "Share": "percent"}, list(zip(names, values, strict=True))),
        Bars(name, names, [Series(name, values)] * 2, upright=True),
        Plot(name, lines, name, name, lines=True),
        Plot(name, [Points(name, values, range(len(values)))], y_ticks=names),
        Heatmap(name, names, names[:3], [[it] * len(names[:3]) for it in values]),
    )
    assert names[1] in text


def test_awkward_text_stays_text_and_long_exhibits_say_that_they_are_cut(portal):
    text = show(portal, *specimen.blocks())
    assert all(it in text for it in specimen.AWKWARD)
    assert portal.page.evaluate("window.ran") is None
    assert f"These are the leading 25 of {specimen.MANY} rows." in text
    assert "These are the leading 25 of 70 bars." in text


def test_a_bar_and_its_interval_are_drawn_to_scale(portal):
    show(portal, gaps(0.4, -0.2))
    row = portal.page.locator(".eh-row").first
    band, bar, whisker = (row.locator(f".eh-{part}").bounding_box() for part in ("band", "fill0", "whisker"))
    zero, unit = band["x"] + band["width"] / 2, band["width"] / 0.2
    edges = [(edge - zero) / unit for box in (bar, whisker) for edge in (box["x"], box["x"] + box["width"])]
    assert edges == pytest.approx([0, 0.4, 0.35, 0.5], abs=0.005)


def test_a_choice_switches_and_a_widget_leaves_out_blocks_by_name_inside_it(portal):
    each = {it: [Text(f"Only {it}"), Text("Left out", name="sides")] for it in ("first", "second")}
    text = show(portal, Choice("Gallery", each, print_all=False))
    assert ("Only first" in text, "Only second" in text, "Left out" in text) == (True, False, False)
    portal.page.get_by_label("Gallery").select_option("second")
    assert portal.page.get_by_text("Only second").is_visible()


@pytest.mark.usefixtures("pdftotext")
def test_print_keeps_a_short_table_with_its_heading_and_repeats_a_long_ones_titles(portal, tmp_path):
    def table(name, rows):
        return Table(f"Title-{name}", {f"Head-{name}": "text"}, [[f"{name}-{at}"] for at in range(rows)])

    show(portal, *(it for n in "abcdefg" for it in (Heading(f"Part-{n}"), table(n, 9))), table("z", 60))
    portal.pdf(tmp_path / "report.pdf")
    pages = [
        it.split() for it in subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True).split("\f")
    ]
    assert all(any({f"Part-{n}", f"Title-{n}", f"{n}-0", f"{n}-8"} <= set(page) for page in pages) for n in "abcdefg")
    holding = [page for page in pages if any(word.startswith("z-") for word in page)]
    assert len(holding) > 1
    assert all("Head-z" in page for page in holding)
    assert {f"z-{at}" for at in range(60)} <= {word for page in holding for word in page}


def test_the_portals_dark_background_is_not_printed(portal):
    show(portal, gaps(0.4))
    portal.page.emulate_media(media="print")
    background = portal.page.evaluate("getComputedStyle(document.body).backgroundImage")
    portal.page.emulate_media(media="screen")
    assert background == "none"


def test_the_checks_notice_a_broken_widget(portal, tmp_path):
    broken = tmp_path / "broken.mdx"
    broken.write_text(
        "<div>{0 / 0}</div>\n\n<div style={{ marginTop: -20 }}>On top</div>\n\n"
        '<svg width="30" height="20"><text y="15">Too long for its picture</text></svg>\n'
    )
    faults = "\n".join(portal.draw(broken, {}).faults)
    assert all(fault in faults for fault in ["raw value: 'NaN'", 'overlaps "On top"', 'cut off: "Too long'])
