"""Agreement with fairlearn, scikit-learn, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from scipy import stats
from sklearn.metrics import confusion_matrix, precision_score, roc_auc_score
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import proportion_confint

import evenhand
from evenhand.data.synthetic import loan_book
from evenhand.stats.contingency import fisher_exact
from tests.parity.lookup import finding, group


def random_table(seed, rows=1500, classes=2):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"a": random.choice(list("xyz"), rows), "b": random.integers(2, size=rows)})
    table["y"] = random.integers(classes, size=rows)
    right = random.random(rows) < table.a.map(dict(zip("xyz", random.random(3), strict=True)))
    return table.assign(p=np.where(right, table.y, random.integers(classes, size=rows)), w=random.integers(1, 4, rows))


@pytest.mark.parametrize("seed", range(4))
def test_rates_and_gaps_match_fairlearn(seed):
    table = random_table(seed)
    result = evenhand.parity(table, sensitive=["a", "b"], label="y", prediction="p", weight="w")
    rates = {
        "selection_rate": fairlearn.selection_rate,
        "tpr": fairlearn.true_positive_rate,
        "tnr": fairlearn.true_negative_rate,
        "fpr": fairlearn.false_positive_rate,
        "fnr": fairlearn.false_negative_rate,
        "ppv": precision_score,
    }
    for attributes in (["a"], ["b"], ["a", "b"]):
        split = {"y_true": table.y, "y_pred": table.p, "sensitive_features": table[attributes]}
        weights = {name: {"sample_weight": table.w} for name in rates}
        for values, expected in fairlearn.MetricFrame(
            metrics=rates, sample_params=weights, **split
        ).by_group.iterrows():
            ours = group(result, *(values if isinstance(values, tuple) else [values])).rates
            assert [getattr(ours, name).value for name in rates] == pytest.approx(expected.tolist())

        def gaps(metric, attributes=attributes):
            return [abs(it.value) for it in result.findings if it.metric == metric and it.attributes == attributes]

        split["sample_weight"] = table.w
        assert min(gaps("disparate_impact")) == pytest.approx(fairlearn.demographic_parity_ratio(**split))
        assert max(gaps("demographic_parity")) == pytest.approx(fairlearn.demographic_parity_difference(**split))
        assert max(gaps("equalized_odds")) == pytest.approx(fairlearn.equalized_odds_difference(**split))
        assert max(gaps("tpr")) == pytest.approx(fairlearn.equal_opportunity_difference(**split))


@pytest.mark.parametrize(("favourable", "classes"), [([], [[0], [1], [2], [3]]), ([2], [[2]]), ([1, 3], [[1, 3]])])
def test_multiclass_is_one_against_the_rest(favourable, classes):
    table = random_table(0, classes=4)
    result = evenhand.parity(table, sensitive="a", label="y", prediction="p", favourable=favourable)
    assert len(result.groups) == 3 * len(classes)
    assert len(result.results) == 4
    for chosen in classes:
        rows = table[table.a == "y"]
        tn, fp, fn, tp = confusion_matrix(rows.y.isin(chosen), rows.p.isin(chosen)).ravel()
        ours = group(result, "y", class_=chosen[0] if len(chosen) == 1 else chosen)
        assert ours.counts.model_dump() == {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        assert "class" in ours.model_dump(mode="json")


def test_group_intervals_are_clopper_pearson():
    result = evenhand.parity(random_table(1, rows=90), sensitive="a", prediction="p", confidence=0.9)
    for each in result.groups:
        rate = each.rates.selection_rate
        assert (rate.low, rate.high) == pytest.approx(proportion_confint(each.selected, each.n, 0.1, "beta"))


def test_fishers_test_matches_scipy():
    random = np.random.default_rng(0)
    for scale in (5, 50, 5000, 500_000):
        for _ in range(25):
            sizes = random.integers(1, scale, 2)
            hits = random.binomial(sizes, np.clip(random.random() + random.normal(0, scale**-0.5, 2), 0, 1))
            expected = stats.fisher_exact([hits, sizes - hits]).pvalue
            ours = fisher_exact(int(hits[0]), int(sizes[0]), int(hits[1]), int(sizes[1]))
            assert ours == pytest.approx(expected, rel=1e-6)


def test_fishers_test_matches_scipy_in_ties_and_far_tails():
    tables = [(a, m, c, n) for m in (1, 2, 6) for n in (1, 6, 7) for a in range(m + 1) for c in range(n + 1)]
    for size in (40, 3000, 10**6):
        step = int(size**0.5)
        tables += [(size // 2 + k * step // 3, size, size // 2, size) for k in (0, 1, 4, 9)]
        tables += [(k, size, 0, 50 * size) for k in (1, 5, 40)]
    tables += [(500_000 + k, 10**6, 500_000, 10**6) for k in (1, 2, 20_000, 25_000, 90_000)]
    for a, m, c, n in tables:
        expected = stats.fisher_exact([[a, m - a], [c, n - c]]).pvalue
        assert fisher_exact(a, m, c, n) == pytest.approx(expected, rel=1e-6, abs=1e-300), (a, m, c, n)


def test_mantel_haenszel_matches_statsmodels():
    table = random_table(2, rows=400)
    (odds,) = evenhand.parity(table, sensitive="b", prediction="p", given="a", reference={"b": 0}).odds_ratios
    peer = StratifiedTable([pd.crosstab(rows.b, rows.p).to_numpy() for _, rows in table.groupby("a")])
    assert list(odds.odds_ratio.model_dump().values()) == pytest.approx(
        [peer.oddsratio_pooled, *peer.oddsratio_pooled_confint()]
    )


def test_auc_calibration_and_sweep():
    book = loan_book(3000)
    result = evenhand.parity(book, sensitive="sex", label="repaid", prediction="score", threshold=0.5)
    for scores in result.scores.groups:
        rows = book[book.sex == scores.group[0]]
        assert scores.auc.value == pytest.approx(roc_auc_score(rows.repaid, rows.score))
        bands = rows.groupby(pd.cut(rows.score, [*(np.arange(10) / 10), 2], right=False), observed=True)
        assert [band.observed.value for band in scores.calibration] == pytest.approx(bands.repaid.mean().tolist())
        error = ((bands.repaid.sum() - bands.score.sum()).abs()).sum() / len(rows)
        assert scores.calibration_error == pytest.approx(error)
        random = np.random.default_rng(0)
        draws = [rows.iloc[random.integers(len(rows), size=len(rows))] for _ in range(200)]
        spread = np.std([roc_auc_score(it.repaid, it.score) for it in draws])
        assert scores.auc.high - scores.auc.low == pytest.approx(2 * 1.96 * spread, rel=0.15)
    for point in result.scores.sweep[::3]:
        split = {"y_true": book.repaid, "y_pred": book.score >= point.threshold, "sensitive_features": book.sex}
        assert point.disparate_impact == pytest.approx(fairlearn.demographic_parity_ratio(**split))
        assert point.equalized_odds == pytest.approx(fairlearn.equalized_odds_difference(**split))
        assert point.accuracy == pytest.approx((split["y_pred"] == book.repaid).mean())


def test_scores_that_are_no_probabilities(shared_data):
    table = pd.read_csv(shared_data / "compas" / "two_years.csv")
    options = {"sensitive": "sex", "prediction": "decile_score", "label": "two_year_recid", "favourable": 0}
    scores = evenhand.parity(table, threshold=5, **options).scores
    assert [point.threshold for point in scores.sweep] == list(range(2, 11))
    assert scores.sweep[3].selection_rate == pytest.approx((table.decile_score < 5).mean())
    assert [(len(it.calibration), it.calibration_error) for it in scores.groups] == [(10, None)] * 2


@pytest.mark.parametrize("offset", [0, 1e9])
def test_regression_means_and_intervals(offset):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"g": np.repeat(["a", "b"], 2000), "y": offset + random.normal(size=4000)})
    table["p"] = table.y + np.where(table.g == "a", random.normal(0.5, 1, 4000), random.normal(0, 0.3, 4000))
    result = evenhand.parity(table, sensitive="g", label="y", prediction="p")
    errors = (table.p - table.y).groupby(table.g)
    for name, own in errors:
        means = group(result, name).means
        assert (means.mean_error.low, means.mean_error.high) == pytest.approx(
            stats.ttest_1samp(own, 0).confidence_interval()
        )
        assert means.root_mean_squared_error == pytest.approx(np.sqrt((own**2).mean()))
        margin = stats.t.ppf(0.975, 1999) * stats.sem(table.p[table.g == name] - offset)
        assert means.mean_prediction.high - means.mean_prediction.value == pytest.approx(margin, rel=1e-4)
    sizes = errors.apply(lambda own: own.abs().mean())
    assert finding(result, "mean_absolute_error", "a").value == pytest.approx(sizes["a"] / sizes["b"])
    assert result.verdicts == dict.fromkeys(["mean_prediction", "mean_error", "mean_absolute_error"], "disparity")
    low = evenhand.parity(table, sensitive="g", label="y", prediction="p", favourable="low")
    assert finding(low, "mean_prediction", "a").reference == ["b"]


def test_survey_weights_use_the_effective_sample_size():
    table = pd.DataFrame({"g": np.repeat(["a", "b"], 400), "p": [0, 0, 1, 1] * 200, "w": [0.5, 4.5] * 400})
    options = {"sensitive": "g", "prediction": "p", "weight": "w", "weight_kind": "sampling"}
    kish = 400 * 2.5**2 / ((0.5**2 + 4.5**2) / 2)
    for scale in (1, 1000):
        first = evenhand.parity(table.assign(w=table.w * scale), **options).groups[0]
        assert first.effective_n == pytest.approx(kish)
        rate = first.rates.selection_rate
        assert (rate.low, rate.high) == pytest.approx(proportion_confint(kish / 2, kish, method="beta"))


def test_fishers_test_holds_for_counts_in_the_billions():
    # By hand: z = 0.000018 / sqrt(0.400009 * 0.599991 * 2 / 5e9) = 1.8371. A group of ten stays binomial.
    assert fisher_exact(2 * 10**9, 5 * 10**9, 2 * 10**9 + 90_000, 5 * 10**9) == pytest.approx(0.0662, abs=1e-4)
    assert fisher_exact(4 * 10**9, 10**10, 1, 10) == pytest.approx(stats.binomtest(1, 10, 0.4).pvalue, rel=1e-3)
