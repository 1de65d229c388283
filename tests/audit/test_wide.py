"""Wide tables: screening keeps what matters, totals stay whole, and a blind model is not asked about variants."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evenhand
from evenhand.analyses.explain.sentences import answer
from evenhand.report.html import render_report
from tests.subgroups import decisions, members, subgroup
from tests.wide import deciding, wide_table

QUICK = {"sensitive": "sex", "label": "hired", "shap_rows": 5, "lime_rows": 1, "background": 10}


def test_a_faint_proxy_among_stronger_features_is_named_and_the_pool_holds_the_rest():
    table = wide_table(600, 402)
    proxy, inputs = deciding(402)[3], list(table.columns[:400])
    weights = pd.Series(np.random.default_rng(0).uniform(0.1, 0.2, 400), inputs)
    weights[proxy], weights["x7"] = 0.09, 2
    table[proxy] += 4 * (table.sex == "M")

    def model(rows):
        return expit(rows[inputs] @ weights / 4 + 0.01 * (rows.sex == "M"))

    result = evenhand.explain(table, model=model, **QUICK, row=3, set={"x11": 2}, reference={"sex": "M"})
    true = table.groupby("sex")[inputs].mean().diff(-1).iloc[0] * weights / 4
    *singles, pool = result.gap[0].features
    parts = {it.name: it.contribution for it in singles}
    assert parts.pop("sex") == pytest.approx(-0.01) and singles[0].name == proxy and {"x7", "x11"} <= set(parts)
    assert parts == pytest.approx(true[list(parts)].to_dict())
    assert (pool.pooled, pool.contribution) == (400 - len(parts), pytest.approx(true.drop(list(parts)).sum()))
    (row,) = result.rows
    assert row.base_value + sum(row.shap.values()) == pytest.approx(row.log_odds) and row.lime_r2 > 0.99
    assert result.shap.features[0].name == "x7" and f"{pool.pooled} lesser features together" in result.sentences[1]
    assert f"The other {401 - 15}" in render_report(result)


def test_page_one_gives_the_pool_its_own_share():
    table = pd.DataFrame(np.repeat([[0.0] * 4, [1.0] * 4], 30, axis=0), columns=list("abcd"))
    table = (table + np.random.default_rng(0).normal(0, 0.01, table.shape)).assign(sex=np.repeat(["F", "M"], 30))
    given = QUICK | {"label": None, "exclude": "sex", "max_features": 1, "output_type": "regression"}
    result = evenhand.explain(table, model=lambda it: 4 * it.a + 2 * (it.b + it.c + it.d), **given)
    (said,) = answer(result)
    assert said.startswith("About 40% of") and said.endswith(", and about 60% through 3 lesser features together.")


def test_what_sets_a_small_group_apart_is_not_screened_out():
    table = wide_table(3000, 222).assign(sex=lambda it: it.sex.mask(it.index < 15, "X"))
    table["flag"], inputs = (table.index < 12) * 1, list(table.columns[:220])
    given = QUICK | {"gap_rows": 20, "reference": {"sex": "M"}}
    result = evenhand.explain(table, model=lambda it: expit(it[inputs].sum(axis=1) / 10 - it.flag), **given)
    first = next(it for it in result.gap if it.group == "X").features[0]
    assert (first.name, first.contribution) == ("flag", pytest.approx(-12 / 15))


def test_a_subgroup_of_three_conditions_is_found_among_many_idle_columns():
    table = decisions(16_000, 0, 0.1, times=4)
    idle = pd.DataFrame(np.random.default_rng(1).integers(20, size=(len(table), 70))).add_prefix("idle")
    given = {"sensitive": "sex", "label": "truth", "prediction": "decision", "proxy_flip": False, "max_slices": 1}
    worst = evenhand.scan(table.join(idle), **given).slices[0]
    found, planted = members(table.join(idle), worst.conditions), subgroup(table)
    assert worst.confirmed and (found & planted).sum() > (found | planted).sum() / 2


def test_a_wide_booster_is_repaired_through_its_proxy():
    table, other = wide_table(2000, 66), wide_table(2000, 66, seed=1)
    model = LGBMClassifier(n_estimators=30, num_leaves=6, verbose=-1).fit(other.iloc[:, :64], other.hired)
    result = evenhand.repair(table, model=model, sensitive="sex", label="hired", target="disparate_impact", keep_f1=0.8)
    assert result.before.disparate_impact < 0.65 and result.after.disparate_impact > 0.72
    assert result.named(result.chosen).score_change.features[0].feature == deciding(66)[3]
    assert any("lesser inputs in about 8 bands" in it for it in result.notes)


def test_a_pipeline_that_drops_the_attribute_is_asked_no_more_for_more_groups(monkeypatch):
    table, asked = wide_table(600, 8), []
    model = make_pipeline(make_column_transformer(("passthrough", deciding(8))), LogisticRegression())
    model.fit(table.drop(columns="hired"), table.hired)
    scores = LogisticRegression.predict_proba
    monkeypatch.setattr(LogisticRegression, "predict_proba", lambda *it: asked.append(len(it[1])) or scores(*it))

    def rows_asked(groups):
        asked.clear()
        given = {"model": model, "sensitive": "sex", "label": "hired", "skip": ["explain", "repair", "scan"]}
        audit = evenhand.audit(table.assign(sex=[f"g{it % groups}" for it in range(600)]), **given)
        assert audit.search.tried <= len(table) and audit.conclusion.direct is False
        assert "does not take sex" in audit.answers[2].text and "sex is no input" in " ".join(audit.qid.sentences)
        return sum(asked)

    assert rows_asked(20) <= 1.1 * rows_asked(2)


def test_too_many_columns_are_refused_but_parity_takes_them(monkeypatch):
    monkeypatch.setattr("evenhand.core.registry.MOST_INPUTS", 10)
    table = wide_table(40, 12)
    for analysis in (evenhand.audit, evenhand.scan):
        with pytest.raises(evenhand.InputError, match="11 input columns, and at most 10 "):
            analysis(table, sensitive="sex", label="hired")
    assert evenhand.parity(table, sensitive="sex", label="hired").findings
