"""The one conclusion, on tables of counts whose figures are worked out by hand."""

import json

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.analyses.parity.conclusion import Concluder
from evenhand.core.tree import load_tree


def counts(columns, rows):
    return pd.DataFrame(rows, columns=[*columns.split(), "n"])


def hires(**groups):
    rows = [(name, *it) for name, (size, hired) in groups.items() for it in ((1, hired), (0, size - hired))]
    return counts("g hired", rows)


def confusions(**groups):
    cells = (1, 1), (0, 1), (1, 0), (0, 0)
    return counts("g y p", [(name, *cell, n) for name, it in groups.items() for cell, n in zip(cells, it, strict=True)])


def parity(table, **options):
    roles = {"prediction": "p", "label": "y"} if "p" in table else {"prediction": "hired"}
    return evenhand.parity(table, **{"sensitive": "g", "weight": "n"} | roles | options)


def conclude(table, **options):
    return Concluder(parity(table, **options)).conclude()


def said(conclusion):
    return " ".join([conclusion.headline, *(it.text for it in conclusion.answers)])


def test_unconfirmed_groups_are_not_named_over_confirmed_ones():
    groups = {"Ayr": (4000, 2400), "Bute": (4000, 800), "Dull": (60, 26)}
    assert "On the same measure, the gap for the Dull group" in said(conclude(hires(**groups)))
    found = said(conclude(hires(**groups, Coll=(900, 250), Eigg=(900, 250))))
    assert "a disparity is confirmed for 2 other groups. The gap for the Dull group" in found


def test_the_evidence_and_not_the_size_of_a_gap_picks_the_lead():
    found = conclude(hires(Ayr=(4000, 2400), Bute=(4000, 800), Coll=(2, 0), Dull=(40, 3)))
    assert (found.finding.group, found.comparison.reference) == (["Bute"], ["Ayr"])
    assert found.headline == "The Bute group gets a favourable decision about a third as often as the Ayr group."
    assert "20.0% of the 4,000 people in the Bute group" in said(found) and "about 1,600 more people" in said(found)
    assert [it.group for it in found.others] == [["Dull"]] and "Coll" not in said(found)


def test_an_intersection_leads_only_where_no_single_attribute_shows_the_gap():
    def lead(*hired):
        cells = [(a, b) for a in ("Female", "Male") for b in ("Black", "White")]
        rows = [(*cell, *it) for cell, got in zip(cells, hired, strict=True) for it in ((1, got), (0, 2000 - got))]
        return conclude(counts("sex race hired", rows), sensitive=["sex", "race"]).finding

    assert lead(100, 900, 1000, 1000).attributes in (["sex"], ["race"])
    assert lead(500, 1000, 1000, 500).attributes == ["sex", "race"]


def test_the_unknown_group_never_decides_but_is_a_caution():
    result = parity(hires(Ayr=(5000, 2500), Bute=(5000, 2500), Declined=(400, 40)))
    found = Concluder(result).conclude()
    assert (result.verdict, found.finding) == ("within_tolerance", None)
    assert [it.verdict for it in result.findings if it.group == [None] and it.metric == "disparate_impact"] == [
        "disparity"
    ]
    assert (
        len(found.cautions) == 1 and "For 3.8% of people, g is not known, and their figures differ" in found.cautions[0]
    )
    assert parity(hires(Ayr=(5000, 2500), Declined=(400, 40))).verdict == "inconclusive"


def test_a_rate_of_very_few_people_never_leads():
    table = confusions(Ayr=(9990, 100, 10, 9900), Bute=(0, 100, 4, 9900))
    found = conclude(table, metric="tpr")
    assert (found.verdict, found.finding) == ("disparity", None) and "%" not in said(found)


def test_a_prediction_is_not_told_as_an_outcome():
    result = parity(confusions(Female=(350, 30, 270, 350), Male=(550, 120, 60, 270)))
    text = said(Concluder(result).conclude())
    assert "38.0% of the 1,000 people in the Female group get a favourable decision" in text
    assert "means that the decision is p = 1, which was taken as the good outcome" in text
    assert "In the records, 62.0% of the Female group and 61.0% of the Male group have y = 1." in text
    table = confusions(Female=(350, 30, 270, 350), Male=(550, 120, 60, 270))
    modelled = parity(table, prediction=None, model=lambda rows: rows.p)
    assert "share for whom the model predicts y = 1 is 38.0%" in modelled.findings[0].sentence
    assert "means that the model predicts y = 1" in said(Concluder(modelled).conclude())


@pytest.mark.parametrize("metric", load_tree().metrics)
def test_which_class_is_called_positive_changes_neither_the_victim_nor_the_words(metric):
    table = confusions(Ayr=(900, 400, 100, 600), Bute=(400, 50, 600, 950))
    good = conclude(table, metric=metric, favourable=1)
    harm = conclude(table, metric=load_tree().metrics[metric].mirror, positive=0, favourable=1)
    assert good.answers[1].text == harm.answers[1].text
    assert good.answers[1].text.startswith("Neither" if metric in ("ppv", "fdr") else "The Bute group")


def test_with_0_as_the_good_outcome_the_group_flagged_most_is_not_the_best_off():
    result = parity(confusions(Ayr=(500, 200, 500, 800), Bute=(800, 450, 200, 550)), favourable=0)
    assert {(it.group[0], it.better_off) for it in result.findings if it.metric in ("tpr", "fnr")} == {("Bute", False)}


@pytest.mark.parametrize(("direction", "hit"), [(None, "Neither"), ("low", "The Male"), ("high", "The Female")])
def test_amounts_name_a_victim_only_with_a_direction(direction, hit):
    noise = np.random.default_rng(0).normal(0, 10, 2000)
    table = pd.DataFrame({"g": ["Female", "Male"] * 1000, "price": np.tile([100, 130], 1000) + noise})
    found = Concluder(evenhand.parity(table, sensitive="g", label="price", favourable=direction)).conclude()
    assert found.verdict == "disparity" and found.answers[1].text.startswith(hit)


def test_a_clear_verdict_does_not_speak_for_the_other_metrics():
    found = conclude(confusions(Ayr=(4500, 500, 500, 4500), Bute=(2500, 2500, 2500, 2500)), metric="disparate_impact")
    assert found.verdict == "within_tolerance" and found.headline.startswith("On the metrics that decide")
    assert "there is a disparity in equalized odds" in found.cautions[0]


TREE = {
    "answers": {"goals": ["wrong"], "wrong": ["refused"], "wrongly_refused": ["no"]},
    "reasons": {"wrong": "A refusal cannot be appealed."},
    "favourableOutcomeName": "a loan",
}


@pytest.mark.parametrize(("roles", "metric"), [({}, "fnr"), ({"positive": 0, "favourable": 1}, "fpr")])
def test_a_tree_steers_alike_before_and_after_the_run(roles, metric, tmp_path):
    table = confusions(Ayr=(900, 100, 100, 900), Bute=(700, 300, 300, 700))
    (tmp_path / "tree.json").write_text(json.dumps(TREE))
    result = parity(table, tree=tmp_path / "tree.json", **roles)
    before = Concluder(result).conclude()
    assert before == Concluder(parity(table, **roles)).conclude([metric], "a loan")
    assert before.metrics == [metric] and result.tree.picks[0].steps[1].reason == "A refusal cannot be appealed."
    assert before.headline.endswith("the Bute group misses out on a loan about three times as often as the Ayr group.")


@pytest.mark.parametrize("tree", [{}, {"answers": {"goals": ["wrong"]}}, {"answers": 3}])
def test_a_tree_with_no_metric_is_refused(tree):
    with pytest.raises(evenhand.InputError, match="no answers that lead to a metric"):
        parity(hires(Ayr=(50, 25), Bute=(50, 20)), tree=tree)


def test_whatever_a_tree_picks_at_most_5_percent_of_audits_of_equal_groups_find_a_disparity():
    """With no tolerance every gap is on its edge, which is the worst case."""
    picks, random = load_tree().every_pick(), np.random.default_rng(0)
    assert len(picks) == 3**5 - 1
    alarms = dict.fromkeys(picks, 0)
    for _ in range(100):
        table = confusions(**{name: random.multinomial(4000, [0.3, 0.2, 0.2, 0.3]) for name in ("Ayr", "Bute")})
        verdicts = parity(table, ratio_tolerance=1, difference_tolerance=0).verdicts
        for pick in picks:
            alarms[pick] += any(verdicts[it] == "disparity" for it in pick)
    assert 0 < max(alarms.values()) <= 5


def test_parity_writes_a_report_that_names_its_data_and_gates_a_build(command, tmp_path):
    hires(Ayr=(400, 240), Bute=(400, 80), Coll=(3, 1)).to_csv(data := tmp_path / "hires.csv", index=False)
    options = ["--sensitive", "g", "--prediction", "hired", "--weight", "n", "--about", "purpose=a=1 <b>"]
    status, out, error = command(
        "parity", data, *options, "--out", tmp_path / "r.html", "--fail-on", "disparity", "--json"
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert status == 1 and "The gate failed" in error and "hires.csv" in page and "33.3%" not in page
    assert json.loads(out)["provenance"]["options"]["about"] == {"purpose": "a=1 <b>"}
    assert command("parity", data, *options, "--out", data)[0] == 2


def test_many_intersections_do_not_drown_a_single_attribute():
    rows = [
        (sex, f"site {at}", *it)
        for at in range(20)
        for sex, got in (("Female", 11), ("Male", 18))
        for it in ((1, got), (0, 65 - got))
    ]
    assert conclude(counts("sex site hired", rows), sensitive=["sex", "site"]).finding.group == ["Female"]


@pytest.mark.parametrize(
    ("table", "options", "caution"),
    [
        (
            hires(Ayr=(4000, 2440), Bute=(4000, 2120), Coll=(4000, 1800)),
            {"reference": {"g": "Bute"}},
            "only with the Bute",
        ),
        (
            hires(Ayr=(68, 48), Bute=(27, 12)),
            {},
            "four-fifths rule, which makes no allowance for chance, is failed for the Bute group (0.63)",
        ),
        (hires(Ayr=(4000, 3960), Bute=(4000, 3680)), {}, "8.0% of the Bute group against 1.0% of the Ayr group"),
        (
            confusions(Ayr=(720, 10, 80, 190), Bute=(130, 560, 70, 240)),
            {},
            "the other way. Among people whose record is y = 1, 65.0%",
        ),
        (
            counts(
                "g hired", [("Ayr", 1, 900), ("Ayr", 0, 900), ("Bute", 1, 400), ("Bute", 0, 400), ("Bute", None, 1200)]
            ),
            {},
            "60.0% of the Bute group",
        ),
    ],
)
def test_what_the_verdict_hides_is_a_caution(table, options, caution):
    assert [it for it in conclude(table, **options).cautions if caution in it]


def test_a_certain_gap_near_the_tolerance_is_not_denied():
    found = conclude(hires(Ayr=(17000, 15640), Bute=(3300, 2390)))
    assert found.verdict == "inconclusive" and found.answers[0].text.startswith("Yes, but")


def test_an_assumed_direction_stands_beside_the_victim():
    table = hires(Ayr=(1000, 600), Bute=(1000, 200))
    assert "If hired = 1 is in fact bad" in conclude(table).answers[1].text
    assert "in fact bad" not in conclude(table, favourable=1).answers[1].text


def test_decisions_are_not_scored_against_themselves():
    """The portal insists on a label, so a user with none names the decisions twice."""
    table = hires(Ayr=(400, 240), Bute=(400, 80))
    twice = parity(table, label="hired")
    assert twice.metrics == ["disparate_impact"] and twice.findings == parity(table).findings


def test_the_largest_group_stands_beside_a_small_reference():
    table = confusions(Ayr=(95, 10, 5, 90), Bute=(500, 100, 500, 900), Coll=(800, 100, 200, 900))
    assert "The rate is 20.0% for the 1,000 in the Coll group." in said(conclude(table, metric="fnr"))


def test_a_shortfall_is_not_passed_off_as_mistakes():
    assert "not a count of mistakes" in said(conclude(confusions(Ayr=(550, 50, 50, 350), Bute=(90, 30, 10, 870))))
    assert "mistakes" not in said(conclude(confusions(Ayr=(550, 50, 50, 350), Bute=(90, 30, 510, 370))))


def test_with_nothing_confirmed_the_gap_nearest_to_proof_is_shown_and_not_one_of_nil():
    table = confusions(big=(400, 100, 100, 400), mid=(88, 38, 22, 152))
    conclusion = Concluder(parity(table)).conclude()
    assert conclusion.verdict == "inconclusive" and "ratio of 0.84" in conclusion.answers[0].text
