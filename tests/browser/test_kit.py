import pytest

from .portal import HERE

KIT = HERE / "fixtures" / "kit.mdx"
LONG = "Native Hawaiian or Other Pacific Islander, not Hispanic or Latino"


def result(*values, name="Group"):
    return {"evenhand_kit": {"groups": [{"name": f"{name} {n}", "value": value} for n, value in enumerate(values)]}}


@pytest.mark.parametrize("name", ["A", LONG, "x" * 90, "<b>{props}</b>"])
@pytest.mark.parametrize("values", [[0, 0], [0.4, None, -0.2], [n / 20 for n in range(20)]], ids=len)
def test_every_part_draws_cleanly(portal, name, values):
    assert f"{name} 1" in portal.show(KIT, result(*values, name=name))


def test_rounding_never_turns_a_few_into_none_or_most_into_all(portal):
    text = portal.show(KIT, result(0.0002, 0.9998, None, 1))
    assert all(shown in text for shown in ["<0.1%", ">99.9%", "n/a", "100.0%"])


def test_a_half_is_rounded_as_in_the_sentences(portal):
    shares = [1035 / 1200, 1 / 16, 3 / 16, 0.1235, 0.0115]
    text = portal.show(KIT, result(*shares))
    assert all(f"{share:.1%} (" in text for share in shares)


def test_the_portals_dark_background_is_not_printed(portal):
    portal.show(KIT, result(0.4))
    portal.page.emulate_media(media="print")
    background = portal.page.evaluate("getComputedStyle(document.body).backgroundImage")
    portal.page.emulate_media(media="screen")
    assert background == "none"


def test_a_bar_and_its_interval_are_drawn_to_scale(portal):
    portal.show(KIT, result(0.4, -0.2))
    row = portal.page.locator(".eh-row").first
    band, bar, whisker = (row.locator(f".eh-{part}").bounding_box() for part in ("band", "fill0", "whisker"))
    zero, unit = band["x"] + band["width"] / 2, band["width"] / 0.2
    edges = [(edge - zero) / unit for box in (bar, whisker) for edge in (box["x"], box["x"] + box["width"])]
    assert edges == pytest.approx([0, 0.4, 0.35, 0.5], abs=0.005)


def test_the_checks_notice_a_broken_widget(portal, tmp_path):
    broken = tmp_path / "broken.mdx"
    broken.write_text(
        "<div>{0 / 0}</div>\n\n<div style={{ marginTop: -20 }}>On top</div>\n\n"
        '<svg width="30" height="20"><text y="15">Too long for its picture</text></svg>\n'
    )
    faults = "\n".join(portal.draw(broken, {}).faults)
    assert all(fault in faults for fault in ["raw value: 'NaN'", 'overlaps "On top"', 'cut off: "Too long'])
