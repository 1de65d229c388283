"""Verdicts by segment, stage and stratum."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import evenhand
from evenhand.analyses.parity.conclusion import Concluder
from evenhand.data.berkeley import admissions
from evenhand.errors import InputError
from evenhand.report.outline import outline
from evenhand.report.serial import serialised_report
from evenhand.stats.contingency import breslow_day
from tests.parity.simulation import scoped_disparities

COUNTS = {"sensitive": "sex", "label": "hired", "weight": "n"}
BERKELEY = {"label": "decision", "favourable": "admitted", "sensitive": "sex", "weight": "applicants"}
FUNNEL = {"sensitive": "sex", "stage": ["screen", "offer"]}


def jobs(*cells):
    rows = [(job, sex, hired, hits if hired else size - hits) for job, sex, hits, size in cells for hired in (0, 1)]
    return pd.DataFrame(rows, columns=["job", "sex", "hired", "n"])


def funnel(*paths):
    rows = [path for *path, size in paths for _ in range(size)]
    return pd.DataFrame(rows, columns=["sex", "screen", "offer"])


def impact(scope):
    return next(it for it in scope.findings if it.metric == "disparate_impact" and None not in it.group)


def page_one(result):
    conclusion = Concluder(result).conclude()
    return conclusion, {it.question: it.text for it in conclusion.answers}


OPPOSED = jobs(("eng", "F", 1200, 4000), ("eng", "M", 2000, 4000), ("aid", "F", 2170, 4000), ("aid", "M", 1400, 4000))
EVEN = [("eng", "F", 2000, 4000), ("eng", "M", 2000, 4000)]


@pytest.mark.parametrize("role", ["by", "given"])
def test_opposite_gaps_are_not_averaged_away(role):
    result = evenhand.parity(OPPOSED, **COUNTS, **{role: "job"})
    assert (result.verdict, impact(result).verdict) == ("disparity", "within_tolerance")
    found = {it.segment[0]: impact(it).value for it in result.segments or result.strata}
    assert found == pytest.approx({"eng": 0.6, "aid": 1 / 1.55})
    conclusion, answers = page_one(result)
    assert (conclusion.comparison.segment, conclusion.comparison.group) == (["eng"], ["F"])
    assert all("ithin job = eng" in it for it in (conclusion.headline, *answers.values()) if "By job" not in it)
    assert "runs the other way within job = aid" in " ".join(answers.values())
    assert "within job = eng" in next(it.title for it in outline(result)[0].blocks if it.name == "finding")


def test_one_bad_stratum_among_thousands_is_found():
    cells = [(f"j{at}", sex, 10, 20) for at in range(900) for sex in "FM"] + [("z", "F", 30, 200), ("z", "M", 130, 200)]
    result = evenhand.parity(jobs(*cells), given="job", **COUNTS)
    assert (result.verdict, result.strata_tested) == ("disparity", 901)
    assert evenhand.parity(jobs(*cells[:-2]), given="job", **COUNTS).verdict == "within_tolerance"


def test_small_strata_that_disagree_do_not_clear():
    cells = [(f"j{at}", sex, 8 if (at % 2 == 0) == (sex == "F") else 16, 30) for at in range(200) for sex in "FM"]
    result = evenhand.parity(jobs(*cells), given="job", **COUNTS)
    assert (result.verdict, impact(result).verdict) == ("inconclusive", "within_tolerance")
    assert "not the same in every stratum" in page_one(result)[1]["Is there a gap?"]


def test_berkeley():
    test = evenhand.parity(admissions(), given="department", **BERKELEY).odds_ratios[0].agreement
    assert (round(test.chi_squared, 3), test.degrees, round(test.p_value, 4)) == (18.826, 5, 0.0021)
    result = evenhand.parity(admissions(), by="department", reference={"sex": "male"}, **BERKELEY)
    assert [round(impact(it).value, 3) for it in result.segments] == [1.328, 1.079, 0.923, 1.056, 0.862, 1.193]
    assert [it.n for it in result.segments] == [933, 585, 918, 792, 584, 714]
    conclusion, answers = page_one(result)
    assert "With department held fixed, that gap is gone" in conclusion.headline
    assert "43.0% for the female group and 38.7%" in answers["Where?"]


def test_a_gap_that_small_segments_share_is_not_put_down_to_their_mix():
    cells = [(f"j{at}", sex, hits, 30) for at in range(40) for sex, hits in (("F", 9), ("M", 15))]
    result = evenhand.parity(jobs(*cells), by="job", **COUNTS)
    conclusion, answers = page_one(result)
    assert {it.verdict for it in result.segments} == {"inconclusive"}
    assert "gone" not in conclusion.headline and "still a disparity" in answers["Where?"]


def test_the_test_of_agreement_keeps_its_level_among_sparse_strata():
    random, sizes = np.random.default_rng(0), np.repeat([3, 12, 100], [200, 60, 5])
    hits = random.binomial(sizes, [[[0.3]], [[0.4]]], (2, 400, len(sizes)))
    tests = [breslow_day(np.array([a, sizes - a, c, sizes - c], dtype=float)) for a, c in zip(*hits, strict=True)]
    assert np.mean([it[2] < 0.05 for it in tests]) <= 0.08


@pytest.mark.parametrize("odd", [[("x", "M", 50, 100)], [("x", "F", 1, 2), ("x", "M", 1, 1)], [("x", None, 5, 9)]])
def test_a_segment_that_cannot_be_judged_clears_nothing(odd):
    result = evenhand.parity(jobs(*EVEN, *odd), by="job", reference={"sex": "F"}, **COUNTS)
    assert [it.verdict for it in result.segments] == ["within_tolerance", "inconclusive"]
    shown = result.without_rows()
    assert result.verdict == shown.verdict == "inconclusive"
    assert all(it.n >= 5 for it in shown.segments[1].findings)
    assert all(it.selected is None for it in shown.segments[1].groups if it.n < 5)
    assert serialised_report(shown, [frozenset(["disparate_impact"])])["sections"]


def test_a_segment_equals_its_rows_alone_with_the_whole_tables_bins_and_tolerance():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"job": random.choice(["a", "b", None], 3000), "age": random.integers(20, 70, 3000)})
    table["pay"] = random.normal(50, 5, 3000) + 30 * (table.job == "a")
    options = {"sensitive": "age", "prediction": "pay", "output_type": "regression"}
    result = evenhand.parity(table, by="job", **options)
    assert [it.segment for it in result.segments] == [["a"], ["b"], [None]]
    own = result.segments[0]
    assert [it.group for it in own.groups] == [it.group for it in result.groups]
    assert own.findings[0].tolerance == result.findings[0].tolerance
    assert sum(it.n * it.means.mean_prediction.value for it in own.groups) == pytest.approx(
        table.pay[table.job == "a"].sum()
    )


def test_stacked_segments_get_the_findings_of_their_rows_alone():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"job": random.choice(list("abc"), 900, p=[0.7, 0.28, 0.02]), "who": random.integers(0, 700, 900)}
    )
    table = table.assign(
        sex=table.who % 2, race=table.who % 3, y=random.integers(0, 2, 900), said=random.integers(0, 2, 900)
    )
    options = {"sensitive": ["sex", "race"], "label": "y", "prediction": "said", "person": "who"}
    for segment in evenhand.parity(table, by="job", **options).segments:
        alone = evenhand.parity(table[table.job == segment.segment[0]], confidence=1 - 0.05 / 6, **options)
        own, expected = ([it for it in each.findings if it.metric in alone.metrics] for each in (segment, alone))
        assert [(it.group, it.reference, it.value) for it in own] == [
            (it.group, it.reference, it.value) for it in expected
        ]
        assert [(it.low, it.z) for it in own] == [pytest.approx((it.low, it.z)) for it in expected]
        assert segment.verdicts == alone.verdicts


@pytest.mark.parametrize("analysis", [evenhand.parity, partial(evenhand.monitor, time="day")])
def test_the_number_of_segments_is_limited(analysis):
    at = np.arange(10_002)
    table = pd.DataFrame({"sex": at % 2, "job": at // 2, "site": at // 100, "grade": at % 100, "hired": at % 3 == 0})
    table = table.astype({"job": str, "site": str, "grade": str}).assign(day="2024-01-01")
    with pytest.raises(InputError, match="'job' has more than 5,000 distinct values"):
        analysis(table, sensitive="sex", label="hired", by="job")
    with pytest.raises(InputError, match="combine into 10,002 segments, and the limit is 5,000"):
        analysis(table, sensitive="sex", label="hired", by=["site", "grade"])


def test_the_promise_holds_over_all_segments_and_stages():
    assert scoped_disparities(ratio=0.8, trials=12) <= 1
    assert scoped_disparities(ratio=0.4, trials=3, planted=1) == 3


@pytest.mark.parametrize(
    ("yes", "no", "unreached"),
    [
        (1, 0, None),
        (1, 0, 0),
        ("Yes", "no", ""),
        (True, False, False),
        ("Passed", "Rejected", "N/A"),
        ("2025-03-01", None, None),
    ],
)
def test_stages_as_people_keep_them(yes, no, unreached):
    women = [("F", no, unreached, 200), ("F", yes, no, 160), ("F", yes, yes, 40)]
    men = [("M", no, unreached, 80), ("M", yes, no, 160), ("M", yes, yes, 160)]
    result = evenhand.parity(funnel(*women, *men), **FUNNEL)
    assert [(it.stage, it.n, impact(it).value) for it in result.stages] == [("screen", 800, 0.625), ("offer", 520, 0.4)]
    assert (result.n, impact(result).value) == (800, 0.25)
    assert "about 66% of the whole funnel's gap arises at offer" in page_one(result)[1]["Where?"]  # ln 0.4 / ln 0.25


def test_people_who_still_wait_make_no_disparity():
    """Both groups pass half at each stage, but half of the women who passed the first have no answer yet."""
    women = [
        ("F", 0, None, 4000),
        ("F", 1, "pending", 1000),
        ("F", 1, None, 1000),
        ("F", 1, 0, 1000),
        ("F", 1, 1, 1000),
    ]
    result = evenhand.parity(funnel(*women, ("M", 0, None, 4000), ("M", 1, 0, 2000), ("M", 1, 1, 2000)), **FUNNEL)
    assert [(it.n, it.verdict) for it in result.stages] == [(16000, "within_tolerance"), (6000, "within_tolerance")]
    whole = impact(result)
    assert whole.value == pytest.approx(2 / 3) and whole.low < 2 / 3 < 1 < whole.high
    assert result.verdict == "inconclusive" and "2,000 rows with no final decision" in result.cautions[0]


def test_someone_who_skips_a_stage_counts_only_at_the_others():
    usual = [(sex, *path, 100) for sex in "FM" for path in ((0, None), (1, 0), (1, 1))]
    result = evenhand.parity(funnel(*usual, ("M", None, 1, 10), ("M", None, 0, 20), ("F", 0, 1, 1)), **FUNNEL)
    assert [[(it.n, it.selected) for it in scope.groups] for scope in (*result.stages, result)] == [
        [(301, 200), (300, 200)],
        [(201, 101), (230, 110)],
        [(301, 101), (330, 110)],
    ]


@pytest.mark.parametrize(
    ("paths", "options", "message"),
    [
        ([(0, 0), (1, 0), (1, 1)], {"stage": ["offer", "screen"]}, "in the order"),
        ([(0, None), (1, 0), (1, 1)], {"stage": ["offer", "screen"]}, "in the order"),
        ([(0, None), (1, None), (1, 1)], {}, "holds no failure"),
        ([(0, None), (1, "Declined"), (1, 1)], {}, "not plainly a pass"),
        ([(0, None), (1, 0), (1, 1)], {"stage": "offer"}, "from 2 to 12 stages"),
        ([(0, None), (1, 0), (1, 1)], {"threshold": 0.5}, "decisions already made"),
    ],
)
def test_an_unclear_funnel_is_asked_about(paths, options, message):
    with pytest.raises(InputError, match=message):
        evenhand.parity(funnel(*((sex, *path, 20) for sex in "FM" for path in paths)), **FUNNEL | options)


def test_an_audit_follows_the_conclusion_into_its_segment():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"job": random.choice(["a", "b"], 3000, p=[0.3, 0.7]), "sex": random.choice(["F", "M"], 3000)})
    table["x"] = random.normal(size=3000) + (table.sex == "F") * np.where(table.job == "a", -1, 0.3)
    table["y"] = (table.x + random.normal(size=3000) > 0).astype(int)
    model, skip = LogisticRegression().fit(table[["x"]], table.y), ["qid", "search", "debug", "repair", "explain"]
    audit = evenhand.audit(table, model=model, label="y", sensitive="sex", by="job", skip=skip)
    assert audit.focus.segment == ["a"]
    assert [it.rows for it in audit.scan.proxy_flips] == [((table.job == "a") & (table.sex == it)).sum() for it in "FM"]
    assert "only on the rows within job = a" in next(it.text for it in audit.answers if it.question == "Why?")
