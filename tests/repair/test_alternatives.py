"""Alternatives to a model that never sees the attribute. Every file is checked with its own library's predict."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

import evenhand
from evenhand.analyses.repair import membership, task
from evenhand.analyses.repair.alternatives import parity_verdict
from evenhand.analyses.repair.choosing import Assessment, choose
from evenhand.analyses.repair.remedies import priced
from evenhand.analyses.repair.sentences import answer
from evenhand.data.synthetic import loan_book
from evenhand.models.lender import loan_pipeline
from evenhand.report.views.repair import summary

ROWS = 2500


def people(rows=ROWS, seed=0):
    """The job all but gives sex away, and bears on the label. `noise` bears on nothing."""
    random = np.random.default_rng(seed)
    female = random.random(rows) < 0.45
    table = pd.DataFrame({"sex": np.where(female, "Female", "Male"), "merit": random.normal(size=rows)})
    table["job"] = pd.Categorical(np.where(female ^ (random.random(rows) < 0.08), "clerk", "trade"))
    table["noise"] = random.normal(size=rows)
    return table.assign(good=(table.merit + 0.9 * (table.job == "trade") + random.normal(0, 0.6, rows) > 0.9) * 1)


TABLE, EARLIER, INPUTS = people(), people(seed=1), ["merit", "job", "noise"]
HELD_OUT = TABLE.iloc[np.random.default_rng(0).permutation(ROWS)[: ROWS // 5]]


def piped(final, texts=("job",)):
    return make_pipeline(make_column_transformer((OneHotEncoder(), list(texts)), remainder="passthrough"), final)


def repair(model, table=TABLE, **options):
    return evenhand.repair(table, model=model, **{"sensitive": "sex", "label": "good", "keep_f1": 0.7} | options)


@pytest.fixture
def quick(monkeypatch, no_verdicts):
    """Only the price that aims at the tolerance."""
    monkeypatch.setattr(priced, "_CLOSED", ())
    monkeypatch.setattr(task.Task, "droppable", [])
    monkeypatch.setattr("evenhand.analyses.repair.remedies.refit._plans", lambda _: [])
    monkeypatch.setattr(membership, "_ROUNDS", 15)


def ratio(selected, rows=HELD_OUT):
    rates = pd.Series(selected, rows.index).groupby(rows.sex).mean()
    return rates.min() / rates.max()


def check(result, selected, right):
    assert result.remedy == "priced" and result.before.disparate_impact < 0.55 and ratio(selected) > 0.7
    after = result.after
    assert (after.disparate_impact, after.selection_rate, after.accuracy) == pytest.approx(
        (ratio(selected), selected.mean(), right.mean())
    )
    assert abs(after.selection_rate - result.before.selection_rate) < 0.04


def lgbm():
    lightgbm = pytest.importorskip("lightgbm")
    return lightgbm.LGBMClassifier(n_estimators=15, num_leaves=4, learning_rate=0.3, verbose=-1, n_jobs=1)


def xgb():
    return pytest.importorskip("xgboost").XGBClassifier(n_estimators=15, max_depth=2, enable_categorical=True)


KINDS = {
    "lightgbm": lgbm,
    "xgboost": xgb,
    "piped booster": lambda: make_pipeline(FunctionTransformer(), lgbm()),
    "forest": lambda: piped(RandomForestClassifier(8, min_samples_leaf=20, random_state=0)),
    "boosting": lambda: piped(GradientBoostingClassifier(n_estimators=15, learning_rate=0.4, max_depth=2)),
    "histograms": lambda: piped(HistGradientBoostingClassifier(max_iter=15, learning_rate=0.4, max_depth=2)),
    "search": lambda: GridSearchCV(piped(LogisticRegression()), {"logisticregression__C": [1]}, cv=2),
    "margins": lambda: piped(LinearSVC()),
    "no intercept": lambda: piped(CalibratedClassifierCV(LogisticRegression(), cv=2)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_file_is_of_the_same_kind_and_predicts_as_reported(kind, quick, tmp_path):
    model = KINDS[kind]().fit(EARLIER[INPUTS], EARLIER.good)
    untouched = model.predict(TABLE[INPUTS])
    result = repair(model, out=tmp_path / "new.pkl")
    content = (tmp_path / "new.pkl").read_bytes()
    saved = pickle.loads(content)
    decided = saved.predict(HELD_OUT[INPUTS])
    check(result, decided == 1, decided == HELD_OUT.good)
    assert type(saved) is type(model) and b"evenhand" not in content and result.baseline is None
    assert (model.predict(TABLE[INPUTS]) == untouched).all()


def test_a_bare_booster_is_saved_in_its_own_format(quick, tmp_path):
    lightgbm, xgboost = pytest.importorskip("lightgbm"), pytest.importorskip("xgboost")
    rows = HELD_OUT[INPUTS].assign(job=HELD_OUT.job.cat.reorder_categories(["trade", "clerk"]))
    first = repair(lgbm().fit(EARLIER[INPUTS], EARLIER.good).booster_, out=tmp_path / "new.pt")
    selected = lightgbm.Booster(model_file=tmp_path / first.file).predict(rows) > 0.5
    check(first, selected, selected == HELD_OUT.good)
    second = repair(xgb().fit(EARLIER[INPUTS], EARLIER.good).get_booster(), out=tmp_path / "new.pt")
    matrix = xgboost.DMatrix(HELD_OUT[INPUTS], enable_categorical=True)
    selected = xgboost.Booster(model_file=tmp_path / second.file).predict(matrix) > 0.5
    check(second, selected, selected == HELD_OUT.good)
    assert (first.file, second.file) == ("new.txt", "new.json")


def test_a_harmful_class_and_a_threshold_of_the_users(quick, tmp_path):
    model = piped(LogisticRegression()).fit(EARLIER[INPUTS], 1 - EARLIER.good)
    options = {"label": "bad", "favourable": 0, "threshold": 0.6, "out": tmp_path / "new.pkl"}
    result = repair(model, TABLE.assign(bad=1 - TABLE.good), **options)
    selected = pickle.loads(options["out"].read_bytes()).predict_proba(HELD_OUT[INPUTS])[:, 1] < 0.6
    check(result, selected, selected == HELD_OUT.good)
    assert result == repair(model, TABLE.assign(bad=1 - TABLE.good), **options)


def test_a_model_that_takes_the_attribute_is_refitted_without_it(quick):
    model = piped(LogisticRegression(), ["sex", "job"]).fit(EARLIER[["sex", *INPUTS]], EARLIER.good)
    result = repair(model, label=None, target="disparate_impact", attack_budget=0)
    chosen = result.named(result.chosen)
    assert (chosen.remedy, chosen.drops, chosen.flip_rate, chosen.comparable) == ("priced", ["sex"], 0, None)
    assert all("same sex" in it.caution for it in result.candidates if it.hides) and result.candidates[0].hides


def test_error_rates_are_evened_out(quick):
    table = people(6000)
    model = piped(LogisticRegression()).fit(EARLIER[INPUTS], EARLIER.good)
    result = repair(model, table.assign(good=(table.merit > 0.45) * 1), target="equalized_odds")
    assert result.before.equalized_odds_difference > 0.3 and result.after.equalized_odds_difference < 0.12


def test_two_attributes_are_priced_at_once(quick):
    table = people(6000)
    table["area"] = np.array(["north", "middle", "south"])[np.digitize(table.noise, [-0.5, 0.5])]
    model = piped(LogisticRegression()).fit(table[INPUTS], table.merit + (table.job == "trade") + table.noise / 3 > 1)
    result = repair(model, table, sensitive=["sex", "area"], label=None)
    before, after = ({it.group: it.ratio for it in each.groups} for each in (result.before, result.after))
    assert max(before["Female"], before["north"]) < 0.66 and min(after.values()) > 0.72


def test_where_the_tolerance_costs_too_much_the_f1_allowed_is_spent(quick, monkeypatch):
    monkeypatch.setattr(priced, "_CLOSED", (0.1,))
    result = repair(piped(LogisticRegression()).fit(EARLIER[INPUTS], EARLIER.good), keep_f1=0.9, label=None)
    assert "F1 limit" in result.chosen and result.named(result.chosen).within_limit
    assert result.after.disparate_impact > result.named("Priced (10%)").disparate_impact + 0.1
    assert any("max_share_change" in it for it in result.notes)


def test_people_are_split_whatever_the_seed_that_drew_their_sex():
    sex = np.random.default_rng(0).permutation(500) < 200
    table = TABLE.assign(id=np.arange(ROWS) // 5, sex=np.where(sex, "Female", "Male").repeat(5))
    result = repair(lambda rows: (rows.merit > 0) * 0.9, table, target="disparate_impact", person="id")
    women, men = (it.n for it in result.before.groups)
    assert women + men == 500 and 125 < women < 275


def test_a_model_that_knows_the_rows_by_heart_is_not_the_yardstick(quick):
    result = repair(piped(RandomForestClassifier(10, random_state=0)).fit(TABLE[INPUTS], TABLE.good))
    chosen = result.named(result.chosen)
    assert result.before.accuracy > 0.97 and result.baseline.accuracy < 0.87
    assert chosen.accuracy_change.value == pytest.approx(chosen.accuracy - result.baseline.accuracy)
    assert "seems to have been trained on these rows" in result.sentences[0]


def test_page_one_names_two_alternatives_and_the_search_is_listed(tmp_path):
    model = piped(LogisticRegression()).fit(EARLIER[INPUTS], EARLIER.good)
    skip = ["qid", "flip", "search", "debug", "explain", "scan"]
    options = {"sensitive": "sex", "label": "good", "skip": skip, "margin": 0.04, "repaired": tmp_path / "new.pkl"}
    audit = evenhand.audit(TABLE, model=model, **options)
    result, text = audit.repair, audit.answers[-1].text
    best, cheapest = result.named(result.best_comparable), result.named(result.cheapest_within_tolerance)
    assert result.target == "disparate_impact" and result.named("Drop job").focus.gap.value > 0.8
    assert best.accuracy_change.value > -0.04  # It is picked on other rows, so these need not confirm it.
    assert ("best comparable" in str(summary(result).rows)) == best.comparable
    assert result.named("Priced (10%)").comparable and not result.named("Priced (92%)").comparable
    assert ("do not confirm it as comparable" in text) == (min(best.accuracy_change.low, best.auc_change.low) < -0.04)
    assert all(f"to {it.focus.gap.value:.2f}" in text for it in (best, cheapest)) and "legal review" in text
    cut_short = result.model_copy(update={"stopped": "time_limit"})
    assert "ended before every remedy" in " ".join(answer(cut_short)) and "ended before" not in text
    untried = {"candidates": [], "chosen": None, "best_comparable": None, "cheapest_within_tolerance": None}
    assert answer(cut_short.model_copy(update=untried))[0].startswith("The run ended before any remedy")
    assert "A plain refit" not in text  # This model learnt from the same outcome.
    assert best.score_change.features[0].feature == "job" and best.score_change.reveals > 0.85
    decided = pickle.loads(options["repaired"].read_bytes()).predict(HELD_OUT[INPUTS])
    again = evenhand.parity(HELD_OUT.assign(decided=decided), prediction="decided", sensitive="sex", label="good")
    assert result.after.verdicts == {it: again.verdicts[it] for it in again.metrics}
    failing = best.model_copy(update={"verdict": "disparity", "verdicts": {"equalized_odds": "disparity"}})
    for before, word in (("disparity", "still"), ("inconclusive", "then")):
        result.before.verdicts = {"equalized_odds": before}
        assert parity_verdict(result, failing) == f"Parity {word} finds a disparity, in equalized odds"
    moved = (decided - model.predict(HELD_OUT[INPUTS]))[HELD_OUT.sex == "Female"]
    assert (result.after.groups[0].gained, result.after.groups[0].lost) == ((moved > 0).sum(), (moved < 0).sum())


def test_with_a_column_held_fixed_no_remedy_is_claimed(quick):
    model = piped(LogisticRegression()).fit(EARLIER[INPUTS], EARLIER.good)
    skip = ["qid", "flip", "search", "debug", "explain", "scan"]
    audit = evenhand.audit(
        TABLE.assign(desk=np.arange(ROWS) % 2), model=model, sensitive="sex", given="desk", skip=skip
    )
    assert audit.answers[-1].text.startswith("No remedy was measured with desk held fixed.")


def test_the_cheapest_within_tolerance_wins_only_if_it_keeps_enough():
    comparable, middling = Assessment(0.2, 1, 0, 0.87, comparable=2), Assessment(0.5, 0.97, 0, 0.86)
    within, beyond = Assessment(0.8, 0.93, 0, 0.85, reached=True), Assessment(1, 0.92, 0, 0.84, reached=True)
    found = [comparable, middling, within, beyond, Assessment(1, 1, 0, 0.9, "levels_down", 2, True)]
    assert [choose(found, keep) for keep in (None, 0.9, 0.95, 0.99)] == [0, 2, 1, 0]


def test_a_tiny_group_and_its_complement_are_withheld(quick):
    table = TABLE.assign(sex=TABLE.sex.mask(TABLE.index.isin(HELD_OUT.index[:3]), "Other"))
    result = repair(lambda rows: (rows.merit > 0) * 0.9, table, target="disparate_impact")
    assert len(result.before.groups) == 3 and [it.group for it in result.without_rows().before.groups] == ["Male"]


def test_page_one_does_not_credit_a_remedy_with_what_new_labels_do():
    inputs, label = ["income", "years_employed", "occupation"], "repaid"  # The model learnt from approvals.
    model, book = loan_pipeline(loan_book(seed=1), inputs), loan_book(seed=2)[[*inputs, "sex", label]]
    skip = ["qid", "flip", "search", "debug", "explain", "scan"]
    text = evenhand.audit(book, model=model, sensitive="sex", label=label, skip=skip).answers[-1].text
    assert ", which is to train it again" in text and "A plain refit on these labels takes" in text
