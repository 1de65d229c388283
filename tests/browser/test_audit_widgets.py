"""The audit and its summary as the portal prints them, and the input blocks that steer them."""

import subprocess

import pytest

import evenhand
from evenhand.data.synthetic import loan_book
from tests import trees

from .portal import ROOT, chosen, lines, mock_data

SCORED = {"sensitive": ["sex", "region"], "prediction": "score", "threshold": 0.5, "label": "repaid"}
RUNS = {
    "scores": SCORED,
    "a harmful class": SCORED | {"favourable": [0]},
    "no labels": {"sensitive": ["sex"], "prediction": "approved"},
    "amounts": {"sensitive": ["sex"], "prediction": "income", "output_type": "regression"},
    "its own name": SCORED | {"outcome_name": "credit"},
}
ABOUT = {"auditor": "<b>A & B</b>", "owner": "{props} $& \ue000outcome\ue001", "purpose": " ", "period": "2025"}
ERRORS = {"wrong": ["refused"], "wrongly_refused": ["no"]}
TREES = [
    {"answers": {"goals": ["benefit"], "sizes": ["no"]}},
    {"answers": {"goals": ["wrong"], **ERRORS}, "reasons": {"wrong": "It <i>harms</i> most", "goals": " "}},
    mock_data("audit_whole", "InputBlock")["fairness_tree"] | {"sample_data": False},
]
WIDEST = {"goals": ["benefit", "wrong", "right"], "sizes": ["no"], "wrong": ["refused", "granted"]}
WIDEST |= {"right": ["refused", "granted"], "wrongly_refused": ["yes"], "wrongly_granted": ["no"]}
WIDEST |= {"rightly_granted": ["no"], "rightly_refused": ["yes"]}

printing = pytest.mark.usefixtures("pdftotext")


def parity(**options):
    return chosen(evenhand.parity(loan_book(3000), **options))


def printed(portal, path):
    portal.pdf(path / "report.pdf")
    text = subprocess.check_output(["pdftotext", "-layout", path / "report.pdf", "-"], text=True)
    return [[it for it in lines(page) if it] for page in text.split("\f")[:-1]]


@pytest.mark.parametrize("run", RUNS)
def test_a_tree_chosen_afterwards_gives_the_summary_that_the_option_gives(portal, run):
    plain = parity(**RUNS[run])
    for tree in TREES:
        with trees.only_a_few():
            expected = portal.show("audit_summary", parity(**RUNS[run], tree=tree))
        assert portal.show("audit_summary", plain, {"fairness_tree": tree}) == expected
        assert "Chosen in the fairness tree" in expected
        assert "\ue000" not in expected


def test_a_tree_leads_with_its_metric_reason_and_name_and_no_page_keeps_the_runs_verdict(portal):
    book = loan_book(6000)
    book["decided"] = book.repaid = (book.score > 0.5).astype(int)  # unequal rates, and no error at all
    results = chosen(evenhand.parity(book, sensitive="sex", label="repaid", prediction="decided"))
    assert results["evenhand_parity"]["verdict"] == "disparity"
    tree = {"fairness_tree": TREES[1] | {"favourableOutcomeName": "a loan"}}
    page = portal.show("parity_conclusion", results, tree)
    assert all(it in page for it in ["Within tolerance", "False Negative Rate Parity", "“It <i>harms</i> most”"])
    assert "getting a loan" in page
    assert "there is a disparity in disparate impact" in page.partition("Before you rely on this")[2]
    for cid in ["audit_whole", "audit_summary", "parity_recommendation", "parity_chart", "parity_interpretation"]:
        portal.show(cid, results, tree)
        assert portal.page.locator(".eh-within_tolerance").count(), cid
        assert not portal.page.locator(".eh-disparity").count(), cid


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (SCORED | {"metric": ["ppv"]}, "already fixed its metrics, so the verdict is on positive predictive value"),
        (SCORED | {"tree": TREES[0]}, "already fixed its metrics, so the verdict is on demographic parity"),
        (RUNS["no labels"], "could not be computed: that needs both true outcomes and decisions"),
        (RUNS["amounts"], "So the verdict is on mean prediction"),
    ],
)
def test_a_tree_that_cannot_steer_says_so_and_changes_no_verdict(portal, options, said):
    results = parity(**options)
    portal.show("parity_conclusion", results)
    verdict = portal.page.locator(".eh-lead").inner_text()
    assert said in portal.show("parity_conclusion", results, {"fairness_tree": TREES[1]})
    assert portal.page.locator(".eh-lead").inner_text() == verdict


@pytest.mark.usefixtures("few_trees")
def test_the_block_fills_the_cover_as_text_over_what_the_run_was_given(portal):
    about = {"auditor": "Replaced", "purpose": "lending", "Ticket": "R-7"}
    audit = evenhand.audit(loan_book(300).assign(n=2), **RUNS["no labels"], weight="n", about=about)
    assert "Auditor: Replaced Purpose: lending Ticket: R-7" in lines(portal.show("audit_summary", chosen(audit)))
    shown = lines(portal.show("audit_summary", chosen(audit), {"about": ABOUT}))
    assert f"Auditor: <b>A & B</b> Owner: {ABOUT['owner']} Purpose: lending Data period: 2025 Ticket: R-7" in shown
    assert shown.count("Signature") == 2


def test_the_about_block_keeps_what_is_typed_and_is_valid_when_empty(portal):
    form, summary = (portal.compile(ROOT / "inputs" / it) for it in ("about.mdx", "about.summary.mdx"))
    assert portal.page.evaluate("it => stage.call(it)", {"code": summary, "name": "validate", "data": {}}) is True
    portal.page.evaluate("it => stage.block(it)", {"code": form, "data": {}, "isEditing": True})
    for field, text in zip(portal.page.get_by_role("textbox").all(), "abcd", strict=True):
        field.fill(text)
    assert portal.page.evaluate("stage.data") == dict(zip(ABOUT, "abcd", strict=True))


@pytest.mark.usefixtures("few_trees")
def test_an_audit_of_counts_has_no_score_and_says_what_it_skipped(portal):
    counts = loan_book(300).assign(people=2)
    audit = evenhand.audit(counts, prediction="approved", sensitive=["sex"], weight="people", fail_on="disparity")
    text = portal.show("audit_cover", chosen(audit))
    assert "of 100" not in text
    assert audit.skipped["flip"] in text
    assert "The gate failed" in text
    assert audit.skipped["flip"] in portal.show("flip_chart", chosen(audit))


@printing
def test_the_whole_audit_has_page_one_to_itself_and_no_leftover_page(portal, tmp_path):
    portal.show("audit_whole", mock_data("audit_whole"), mock_data("audit_whole", "InputBlock"))
    pages = printed(portal, tmp_path)
    assert len(pages) <= 15
    assert min(map(len, pages)) >= 15
    assert any("What fixes it?" in line for line in pages[0])
    assert pages[1][0] == "Why these metrics"


@printing
def test_the_summary_keeps_to_three_pages_with_many_groups_and_the_widest_tree(portal, tmp_path):
    book = loan_book(4000).assign(town=[f"Town {at % 40}" for at in range(4000)])
    audit = evenhand.audit(book.assign(n=2), **SCORED | {"sensitive": ["sex", "town"]}, weight="n")
    tree = TREES[2] | {"answers": WIDEST, "reasons": dict.fromkeys(WIDEST, "A reason of the usual length, or so.")}
    assert "Negative Predictive" in portal.show("audit_summary", chosen(audit), {"fairness_tree": tree, "about": ABOUT})
    assert len(printed(portal, tmp_path)) <= 3
