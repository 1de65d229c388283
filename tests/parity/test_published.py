"""Figures from ProPublica, Aequitas, R, the Ricci opinion and New York City's rules."""

import json

import pandas as pd
import pytest

import evenhand
from tests.parity.lookup import finding, from_counts, group

PROPUBLICA = {
    "African-American": {"tn": 990, "fp": 805, "fn": 532, "tp": 1369},
    "Caucasian": {"tn": 1139, "fp": 349, "fn": 461, "tp": 505},
}


def test_the_command_gives_propublicas_counts(shared_data, command):
    path = shared_data / "compas" / "compas_for_aequitas.csv"
    flags = "--prediction score --label label_value --sensitive race --favourable 0"
    status, out, _ = command("parity", path, *flags.split(), "--json")
    result = json.loads(out)
    assert status == 0
    assert {it["group"][0]: it["counts"] for it in result["groups"]}.items() >= PROPUBLICA.items()
    assert result["verdict"] == "disparity"
    assert all(count in command("parity", path, *flags.split())[1] for count in ("1,369", "805", "532", "990"))


def test_compas_from_decile_scores(shared_data):
    path = shared_data / "compas" / "two_years.csv"
    result = evenhand.parity(
        path, sensitive="race", prediction="decile_score", threshold=5, label="two_year_recid", favourable=0
    )
    for race, published in {
        "African-American": (44.85, 27.99, 0.63, 0.65),
        "Caucasian": (23.45, 47.72, 0.59, 0.71),
    }.items():
        rates = group(result, race).rates
        assert group(result, race).counts.model_dump() == PROPUBLICA[race]
        measured = (100 * rates.fpr.value, 100 * rates.fnr.value, rates.ppv.value, rates.npv.value)
        assert tuple(round(value, 2) for value in measured) == published
    assert group(result, "Caucasian").rates.selection_rate.value == (1139 + 461) / 2454
    toolbox = result.model_dump(mode="json")["results"][result.output_classes.index(1)]
    assert {"group": ["Caucasian"], "metric": 461 / 966} in toolbox["False Negative Rate"]
    assert finding(result, "equalized_odds", "African-American").verdict == "disparity"


def test_all_440_aequitas_disparities(shared_data):
    table = pd.read_csv(shared_data / "compas" / "compas_for_aequitas.csv")
    published = pd.read_csv(shared_data / "tables" / "aequitas_compas_disparities.csv")
    ours = {"precision": "ppv", "pprev": "disparate_impact"}
    checked = 0
    for (attribute, reference), rows in published.groupby(["attribute", "reference_group"]):
        result = evenhand.parity(
            table, sensitive=attribute, prediction="score", label="label_value", reference={attribute: reference}
        )
        for row in rows.itertuples():
            if row.metric == "ppr" or row.group == reference:
                ratio = group(result, row.group).share_of_selected / group(result, reference).share_of_selected
            else:
                ratio = finding(result, ours.get(row.metric, row.metric), row.group).ratio
            assert ratio == pytest.approx(row.disparity, abs=6e-7), row
            checked += 1
    assert checked == 440


def test_berkeleys_gap_reverses_within_departments(shared_data):
    path = shared_data / "tables" / "UCBAdmissions.csv"
    options = {"sensitive": "Gender", "label": "Admit", "favourable": "Admitted", "weight": "Freq"}
    crude = evenhand.parity(path, **options)
    assert round(finding(crude, "disparate_impact", "Female").value, 4) == 0.6818
    assert crude.verdict == "disparity"
    assert any("counts" in note for note in crude.notes)

    fixed = evenhand.parity(path, given="Dept", **options)
    men = finding(fixed, "disparate_impact", "Male")
    assert (round(men.group_value, 4), round(men.reference_value, 4)) == (0.3873, 0.4300)
    (odds,) = fixed.odds_ratios
    measured = (odds.crude_odds_ratio, *odds.odds_ratio.model_dump().values(), odds.chi_squared, odds.p_value)
    assert [round(value, 4) for value in measured] == [1.8411, 0.9047, 0.7719, 1.0603, 1.4269, 0.2323]

    women = finding(
        evenhand.parity(path, given="Dept", reference={"Gender": "Male"}, **options), "disparate_impact", "Female"
    )
    assert women.value == pytest.approx(43.00 / 38.73, abs=1e-3)
    assert women.below_four_fifths


@pytest.mark.parametrize(
    ("exams", "black", "hispanic"),
    [(["Captain"], 0.586, 0.586), (["Lieutenant"], 0.543, 0.344), (["Captain", "Lieutenant"], 0.553, 0.433)],
)
def test_ricci(shared_data, exams, black, hispanic):
    table = pd.read_csv(shared_data / "ricci" / "ricci.csv")
    result = evenhand.parity(table[table.Position.isin(exams)], sensitive="Race", prediction="Combine", threshold=70)
    found = [finding(result, "disparate_impact", race) for race in "BH"]
    assert [round(it.value, 3) for it in found] == [black, hispanic]
    assert all(it.below_four_fifths and it.reference == ["W"] for it in found)


@pytest.mark.parametrize(
    ("own", "highest", "ratio", "fails"),
    [((40, 100), (50, 100), 0.8, False), ((8, 12), (10, 12), 0.8, False), ((79, 200), (100, 200), 0.79, True)],
)
def test_exactly_four_fifths_passes(own, highest, ratio, fails):
    found = finding(from_counts({"a": own, "b": highest}), "disparate_impact", "a")
    assert (found.value, found.below_four_fifths) == (ratio, fails)


@pytest.mark.parametrize(("kind", "hits"), [("selection", "selected"), ("scoring", "above_median")])
def test_local_law_144_ratios(shared_data, kind, hits):
    published = pd.read_csv(shared_data / "tables" / f"nyc_ll144_{kind}.csv", dtype={"impact_ratio": str})
    checked = 0
    for _, rows in published.groupby("table"):
        attributes = [name for name in ("sex", "race_ethnicity") if rows[name].notna().all()]
        people = pd.concat(
            [rows.assign(outcome=1, n=rows[hits]), rows.assign(outcome=0, n=rows.applicants - rows[hits])]
        )
        how = {}
        if kind == "scoring":
            # The median is of everyone, those of unknown category too. These put it on the lower score.
            people, how = pd.concat([people, pd.DataFrame({"outcome": [0], "n": [15]})]), {"output_type": "regression"}
        result = evenhand.parity(people, sensitive=attributes, prediction="outcome", weight="n", ll144=True, **how)
        (table,) = (it for it in result.ll144 if it.attributes == attributes and it.kind == kind)
        ratios = {tuple(row.group): row.impact_ratio for row in table.rows}
        for row in rows.itertuples():
            decimals = len(row.impact_ratio.partition(".")[2])
            assert round(ratios[tuple(getattr(row, it) for it in attributes)] + 1e-12, decimals) == float(
                row.impact_ratio
            )
            checked += 1
        assert table.unknown == (15 if kind == "scoring" else 0)
    assert checked == 23


def test_local_law_144_small_categories_and_ties():
    counts = {"large": (400, 1000), "other": (300, 1000), "tiny": (20, 20)}
    kept, left_out = (from_counts(counts, ll144=True, ll144_exclude_small=it).ll144[0] for it in (False, True))
    assert [(row.impact_ratio, row.under_two_percent) for row in kept.rows] == [(0.4, False), (0.3, False), (1, True)]
    assert [(row.impact_ratio, row.rate) for row in left_out.rows] == [(1, 0.4), (0.75, 0.3), (None, 1)]

    table = pd.DataFrame({"sex": list("fffmmm"), "score": [1.5, 2.5, 3.5, 2.5, 4.5, 2.5]})
    (scoring,) = evenhand.parity(table, sensitive="sex", prediction="score", ll144=True).ll144
    assert (scoring.median, [row.selected for row in scoring.rows]) == (2.5, [1, 1])
