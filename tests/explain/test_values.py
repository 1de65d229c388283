"""SHAP values and gaps, against closed forms and a sum over every order."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, logsumexp
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS = ["age", "hours", "debt", "noise"]


def terms(rows):
    """A linear model's log-odds, feature by feature. It ignores sex, town and noise."""
    job = rows.job.map({"care": -1.0, "desk": 0.0, "trade": 0.5})
    parts = {"age": 0.02 * rows.age, "hours": 0.1 * rows.hours - 4, "debt": -2 * rows.debt, "job": job}
    return pd.DataFrame(parts).assign(sex=0.0, town=0.0, noise=0.0)


def linear(rows):
    return expit(terms(rows).sum(axis=1))


def assert_adds_up(result, tolerance=1e-9):
    assert result.rows and result.gap
    for row in result.rows:
        assert row.base_value + sum(row.shap.values()) == pytest.approx(row.log_odds, abs=tolerance)
    for gap in result.gap:
        assert sum(part.contribution for part in gap.features) == pytest.approx(gap.total)
        assert gap.total == pytest.approx(gap.group_rows.mean - gap.reference_rows.mean, abs=tolerance)


def test_a_linear_model_matches_the_closed_form(explain, people):
    result = explain(people, model=linear, label="y", row=7)
    centred = terms(people) - terms(people).loc[result.shap.background_rows].mean()
    assert (result.shap.explainer, result.rows[0].explainer) == ("permutation", "exact")
    assert result.rows[0].shap == pytest.approx(centred.loc[7].to_dict(), abs=1e-9)
    assert result.rows[0].log_odds == pytest.approx(logit(linear(people)[7]))
    expected = centred.loc[result.shap.plotted_rows].abs().mean().to_dict()
    assert {it.name: it.mean_abs for it in result.shap.features} == pytest.approx(expected, abs=1e-9)
    assert_adds_up(result)


def test_a_blind_models_gap_is_split_among_the_columns_that_carry_it(explain, people):
    result = explain(people, model=linear, label="y")
    means = terms(people).groupby(people.sex).mean()
    (gap,) = result.gap
    assert (gap.group, gap.reference, gap.group_rows.measured) == ("female", "male", (people.sex == "female").sum())
    expected = (means.loc["female"] - means.loc["male"]).to_dict()
    assert {part.name: part.contribution for part in gap.features} == pytest.approx(expected, abs=1e-9)
    assert [part.name for part in gap.features if part.direct] == ["sex"]
    assert all(word in result.sentences[0] for word in ("hours (-", "job (-", "lower", "y = 1", "600 rows"))


def test_a_gap_on_part_of_the_rows_says_so_and_stays_near_the_whole(explain, people):
    result = explain(people, model=linear, label="y", gap_rows=50, reference={"sex": "female"})
    means = logit(linear(people)).groupby(people.sex).mean()
    assert result.gap[0].all_rows.value == pytest.approx(means["male"] - means["female"])
    assert result.gap[0].total == pytest.approx(result.gap[0].all_rows.value, abs=0.02)
    assert "100 of 600 rows" in result.sentences[0]
    assert_adds_up(result)


def test_the_other_favourable_class_turns_every_sign(explain, people):
    ours, theirs = (explain(people, model=linear, label="y", row=0, favourable=it, background=600) for it in (1, 0))
    assert theirs.rows[0].shap == pytest.approx({name: -value for name, value in ours.rows[0].shap.items()})
    assert (theirs.gap[0].group, theirs.gap[0].total) == ("male", pytest.approx(ours.gap[0].total))


def by_every_order(output, row, background):
    @cache
    def worth(names):
        return float(output(background.assign(**{name: row[name] for name in names})).mean())

    def step(order, name):
        before = frozenset(order[: order.index(name)])
        return worth(before | {name}) - worth(before)

    return {name: np.mean([step(order, name) for order in permutations(background)]) for name in background}


def test_interactions_match_the_definition(explain, people):
    def output(rows):
        return rows.age / 40 * np.maximum(rows.noise, rows.debt) * (rows.hours > 35) - 0.5

    result = explain(people, model=lambda rows: expit(output(rows)), feature=NUMBERS, row=3)
    expected = by_every_order(output, people.loc[3], people.loc[result.shap.background_rows, NUMBERS])
    assert result.rows[0].explainer == "exact" and result.rows[0].shap == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("width", [12, 40])
def test_sampled_orders_agree_with_the_definition(explain, people, width):
    def output(rows):
        return rows.age / 40 * np.maximum(rows.noise, rows.debt) * (rows.hours > 35)

    idle = {f"idle{number}": people.noise.to_numpy()[::-1] * number for number in range(1, width - 3)}
    result = explain(people.assign(**idle), model=lambda rows: expit(output(rows)), feature=[*NUMBERS, *idle], row=3)
    sampled = result.rows[0]
    exact = by_every_order(output, people.loc[3], people.loc[result.shap.background_rows, NUMBERS])
    assert sampled.explainer == "permutation"
    assert sampled.shap == pytest.approx(exact | dict.fromkeys(idle, 0), abs=0.01)
    assert all(abs(sampled.shap[name]) < 1e-12 for name in idle)


@pytest.mark.parametrize("favourable", [0, 1])
def test_a_one_hot_block_is_one_feature_and_saturation_costs_nothing(explain, people, favourable):
    table = pd.get_dummies(people.drop(columns="town"), columns=["job", "sex"], dtype=int)
    inputs = table.drop(columns="y")
    model = LogisticRegression(max_iter=500).fit(inputs, table.y)
    model.coef_ *= 100
    result = explain(table, model=model, label="y", row=5, favourable=favourable)
    pieces = (inputs.loc[5] - inputs.loc[result.shap.background_rows].mean()) * model.coef_[0] * (2 * favourable - 1)
    assert result.shap.explainer == "linear" and abs(result.rows[0].log_odds) > 40
    assert result.rows[0].shap == pytest.approx(pieces.groupby(lambda name: name.split("_")[0]).sum().to_dict())
    assert result.rows[0].values["job"] == people.job[5]
    assert_adds_up(result)


def test_a_pipeline_is_explained_in_the_users_columns(explain, people):
    encoder = make_column_transformer((OneHotEncoder(), ["sex", "job", "town"]), (StandardScaler(), NUMBERS))
    model = make_pipeline(encoder, LogisticRegression()).fit(people.drop(columns="y"), people.y)
    result = explain(people, model=model, label="y", row=1)
    assert set(result.rows[0].lime) == set(people) - {"y"}
    assert result.rows[0].log_odds == pytest.approx(model.decision_function(people)[1])
    assert result.shap.features[0].name == result.gap[0].features[0].name == "hours"
    slopes = model[-1].coef_[0, -4:] / model[0].transformers_[1][1].scale_
    expected = slopes * (people.loc[1, NUMBERS] - people.loc[result.shap.background_rows, NUMBERS].mean())
    assert result.rows[0].explainer == "exact"
    assert [result.rows[0].shap[name] for name in NUMBERS] == pytest.approx(expected.tolist())
    assert_adds_up(result)


def boosted(name, inputs, labels):
    """A fitted booster, and its own library's log-odds. The plain XGBoost's probabilities round to 0 and 1."""
    if name == "lightgbm":
        model = pytest.importorskip(name).LGBMClassifier(n_estimators=8, num_leaves=6, n_jobs=1, verbose=-1)
        return model.fit(inputs, labels).booster_, lambda rows: model.predict(rows, raw_score=True)
    if name in ("plain", "histogram"):
        model = (
            GradientBoostingClassifier(n_estimators=8)
            if name == "plain"
            else HistGradientBoostingClassifier(max_iter=8)
        )
        return model.fit(inputs, labels), model.decision_function
    settings = {
        "xgboost": {"learning_rate": 2, "min_child_weight": 0, "reg_lambda": 0.1},
        "dart": {"booster": "dart", "rate_drop": 0.5},
        "stopped early": {"learning_rate": 1, "early_stopping_rounds": 2},
    }
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1, **settings[name])
    model.fit(inputs[:300], labels[:300], eval_set=[(inputs[300:], labels[300:])], verbose=False)
    return model, lambda rows: model.predict(rows, output_margin=True)


@pytest.mark.parametrize("name", ["plain", "histogram", "lightgbm", "xgboost", "dart", "stopped early"])
def test_boosted_trees_are_read_and_match_the_definition(explain, people, name):
    """Hours are rounded, so some lie on a threshold."""
    people.loc[::5, "debt"] = 0.5 if name == "plain" else np.nan
    model, log_odds = boosted(name, people[NUMBERS], people.y)
    result = explain(people, model=model, label="y", row=2, background=200)
    expected = by_every_order(log_odds, people.loc[2], people.loc[result.shap.background_rows, NUMBERS])
    assert (result.shap.explainer, result.rows[0].explainer) == ("tree", "tree")
    assert result.rows[0].shap == pytest.approx(expected, abs=1e-4)


def test_certain_answers_stay_finite(explain, people):
    forest = RandomForestClassifier(10, random_state=0).fit(people[NUMBERS], people.y)
    result = explain(people, model=forest, label="y")
    assert result.rows[0].score == 0 and result.rows[0].log_odds == pytest.approx(np.log(0.01))
    assert any("0 and 1 have no log-odds" in note for note in result.notes)
    assert_adds_up(result)


def test_a_model_that_gives_only_labels(explain, people):
    result = explain(people, model=lambda rows: np.where(rows.hours > 36, "yes", "no"), exclude="y")
    assert [it.name for it in result.shap.features if it.mean_abs > 1e-12] == ["hours"]
    assert result.gap[0].group_rows.mean_score == pytest.approx((people.hours[people.sex == "female"] > 36).mean())
    assert_adds_up(result)


def test_blanks_reach_the_model_and_earn_their_own_credit(explain, people):
    people.loc[::5, ["debt", "job", "sex"]] = np.nan
    result = explain(people, model=lambda rows: expit(2 * rows.debt.isna() - rows.job.isna()), label="y", row=0)
    blank = people.debt[result.shap.background_rows].isna().mean()
    assert result.rows[0].shap["debt"] == pytest.approx(2 * (1 - blank))
    assert result.rows[0].lime["debt"] == pytest.approx(2 * 0.8, abs=0.01)
    assert result.rows[0].values["job"] is None
    assert result.gap[-1].group is None and result.gap[-1].reference is not None


@pytest.mark.parametrize("threshold", [None, 38])
def test_a_regression_is_explained_in_its_own_units(explain, people, threshold):
    inputs = people[["age", "debt", "y"]]
    model = LinearRegression().fit(inputs, people.hours)
    result = explain(people, model=model, label="hours", threshold=threshold)
    means = pd.Series(model.predict(inputs)).groupby(people.sex).mean()
    assert (result.scale, result.outcome, result.shap.explainer) == ("prediction", None, "linear")
    assert result.gap[0].total == pytest.approx(means["female"] - means["male"])
    assert_adds_up(result)


@pytest.mark.parametrize("favourable", [[2], [1, 2]])
def test_a_networks_classes_are_explained_from_its_logits(explain, people, favourable):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(4, 6), torch.nn.ReLU(), torch.nn.Linear(6, 3))

    def output(rows):
        logits = network(torch.tensor(rows[NUMBERS].to_numpy(), dtype=torch.float32)).detach().numpy()
        return logsumexp(logits[:, favourable], axis=1) - logsumexp(np.delete(logits, favourable, axis=1), axis=1)

    result = explain(people, model=network, feature=NUMBERS, favourable=favourable, row=4)
    expected = by_every_order(output, people.loc[4], people.loc[result.shap.background_rows, NUMBERS])
    assert result.rows[0].log_odds == pytest.approx(output(people)[4], abs=1e-4)
    assert result.rows[0].explainer == "exact" and result.rows[0].shap == pytest.approx(expected, abs=1e-4)
    assert_adds_up(result, 1e-4)


def test_with_no_favourable_class_of_many_the_commonest_is_named(explain, people):
    model = LogisticRegression(max_iter=300).fit(people[["hours", "debt"]], people.job)
    result = explain(people, model=model, label="job")
    assert result.outcome == "job = care" and any("none is named favourable" in note for note in result.notes)


def test_the_surrogate_shows_a_planted_bias(explain):
    pytest.importorskip("torch")
    from evenhand.data.synthetic import loan_book

    result = explain(loan_book(2000), prediction="approved", exclude=["score", "repaid"], epochs=15)
    assert result.surrogate is not None
    assert result.gap[0].features[0].name == "sex" and "the surrogate's" in result.sentences[0]
    assert_adds_up(result, 1e-4)


def test_the_stated_noise_is_near_the_real_error(explain, people):
    def model(rows):
        return expit(3 * (rows.age > 40) * (rows.hours > 35) * (rows.debt > 0.4) * (rows.noise > -0.5))

    exact = explain(people, model=model, feature=NUMBERS, shap_rows=100).shap
    sampled = explain(people, model=model, feature=[*NUMBERS, "job", "town"], shap_rows=100).shap
    truth, found = ({swarm.name: swarm.shap for swarm in each.swarms} for each in (exact, sampled))
    truth, found = (np.array([each[name] for name in NUMBERS]) for each in (truth, found))
    assert (exact.explainer, sampled.explainer) == ("exact", "permutation")
    assert exact.noise == 0 and sampled.noise == pytest.approx(
        np.abs(found - truth).mean() / np.abs(truth).mean(), rel=0.4
    )
