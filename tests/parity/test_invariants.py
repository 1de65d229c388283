"""What must make no difference to a result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import evenhand
from evenhand.data import ranks
from evenhand.data.synthetic import loan_book
from tests.core.parts import InParts
from tests.parity.lookup import assert_close, figures, group

ROLES = {"sensitive": "g", "label": "y", "prediction": "p"}

person = st.tuples(st.sampled_from(["a", "b", "c", None]), st.integers(0, 1), st.integers(0, 1), st.integers(1, 3))
tables = st.lists(person, min_size=2, max_size=40).map(lambda rows: pd.DataFrame(rows, columns=["g", "y", "p", "w"]))
quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)


@quick
@given(tables, st.integers(1, 7))
def test_row_order_weights_and_parts(table, part_rows):
    assume(table.g.nunique() > 1)
    repeated = table.loc[table.index.repeat(table.w)]
    expected = figures(evenhand.parity(repeated, **ROLES))
    assert_close(figures(evenhand.parity(repeated.sample(frac=1, random_state=0), **ROLES)), expected)
    assert_close(figures(evenhand.parity(table, weight="w", **ROLES)), expected)
    assert_close(figures(evenhand.parity(InParts(repeated, part_rows), **ROLES)), expected)


@quick
@given(tables, st.sampled_from([(False, True), ("no", "yes"), (0.0, 1.0), ("bad", "good"), (2, 1)]))
def test_group_names_and_label_spelling(table, classes):
    assume(table.g.nunique() > 1)
    names = {"a": 30, "b": 20, "c": 10, None: None}
    spelt = table.assign(g=table.g.map(names), y=np.array(classes)[table.y], p=np.array(classes)[table.p])
    plain, renamed = evenhand.parity(table, **ROLES), evenhand.parity(spelt, favourable=classes[1], **ROLES)
    assert plain.verdicts == renamed.verdicts
    for each in plain.groups:
        twin = group(renamed, names[each.group[0]])
        assert (twin.counts, twin.rates) == (each.counts, each.rates)


@quick
@given(tables)
def test_rates_add_up_and_lie_in_their_intervals(table):
    assume(table.g.nunique() > 1)
    result = evenhand.parity(table, **ROLES)
    for rates in (each.rates for each in result.groups):
        for one, other in (
            (rates.tpr, rates.fnr),
            (rates.tnr, rates.fpr),
            (rates.ppv, rates.fdr),
            (rates.npv, rates.for_),
        ):
            assert one.value is other.value is None or one.value + other.value == pytest.approx(1)
    for each in result.findings:
        assert None not in each.reference
        if each.value is not None:
            assert each.low - 1e-12 <= each.value <= (np.inf if each.high is None else each.high) + 1e-12


@pytest.mark.parametrize(
    "options",
    [
        {"sensitive": ["sex", "age"], "prediction": "score", "threshold": 0.5, "label": "repaid", "given": "region"},
        {"sensitive": "wealth", "prediction": "score", "top": "10%", "ll144": True},
        {
            "sensitive": "sex",
            "prediction": "wealth",
            "label": "debt_ratio",
            "weight": "score",
            "weight_kind": "sampling",
        },
    ],
)
def test_a_table_in_parts_gives_the_same_result(options, monkeypatch):
    monkeypatch.setattr(ranks, "MAX_ENTRIES", 1000)
    book = loan_book(6000).assign(wealth=np.random.default_rng(0).normal(size=6000))
    whole = evenhand.parity(book, **options).model_dump(mode="json")
    assert_close(evenhand.parity(InParts(book, 700), **options).model_dump(mode="json"), whole)


def test_rounded_scores_keep_the_auc_within_the_stated_limit(monkeypatch):
    monkeypatch.setattr(ranks, "MAX_ENTRIES", 3000)
    book = loan_book(20_000)
    result = evenhand.parity(book, sensitive="sex", prediction="score", threshold=0.5, label="repaid")
    (note,) = (note for note in result.notes if "rounded" in note)
    women = book[book.sex == "female"]
    error = abs(result.scores.groups[0].auc.value - roc_auc_score(women.repaid, women.score))
    assert 0 < error <= float(note.split()[-1].rstrip("."))
