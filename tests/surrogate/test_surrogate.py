"""What the surrogate learns from, what it says about itself, and what it leaves alone."""

import io
import pickletools
import zipfile
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from evenhand import InputError
from evenhand.core.options import SurrogateOptions, TimeOptions
from evenhand.core.subject import Subject
from evenhand.core.surrogate import prepare_decider
from evenhand.data.synthetic import LOAN_FEATURES, loan_book
from evenhand.variants.engine import Variants

torch = pytest.importorskip("torch")

from evenhand.models.surrogate.network import Scaling  # noqa: E402
from evenhand.variants.mimic import mimic  # noqa: E402

BOOK = loan_book(1000)
INPUTS = BOOK[LOAN_FEATURES]
DECIDED = INPUTS.assign(approved=BOOK.approved)


class Options(SurrogateOptions, TimeOptions):
    pass


def subject(data, **options):
    prepared = Subject(data, Options.parse({"sensitive": "sex", "architecture": "16,8"} | options))
    prepare_decider(prepared)
    return prepared


def said(subject, words):
    return any(words in note for note in subject.stand_in[0].notes)


def held_out(subject):
    rows = subject.data.iloc[subject.stand_in[0].model.held_out]
    return rows, subject.stand_in[0].predict(rows)


def test_the_default_network_is_plain_torch_with_the_published_layers():
    module = subject(DECIDED, label="approved", architecture="default", epochs=1).stand_in[0].model.module
    assert [type(layer).__name__ for layer in module] == ["Linear", "BatchNorm1d", "ReLU", "Dropout"] * 5 + ["Linear"]
    assert [layer.out_features for layer in module[::4]] == [64, 32, 16, 8, 4, 2]
    assert module[3].p == 0.2
    saved = io.BytesIO()
    torch.save(module, saved)
    steps = pickletools.genops(zipfile.ZipFile(saved).read("archive/data.pkl"))
    assert not [argument for _, argument, _ in steps if "evenhand" in str(argument)]


def test_quality_matches_scikit_learn_on_the_held_out_rows():
    audited = subject(DECIDED, label="approved")
    (rows, outputs), quality = held_out(audited), audited.surrogate
    assert len(rows) == 200
    assert quality.accuracy == pytest.approx(metrics.accuracy_score(rows.approved, outputs.decisions))
    assert quality.auc == pytest.approx(metrics.roc_auc_score(rows.approved, outputs.values[:, 1]))
    assert quality.majority_accuracy == pytest.approx(rows.approved.value_counts(normalize=True).max())
    assert quality.accuracy > 0.85
    assert not quality.poor
    assert said(audited, "about the data, not a deployed model")
    assert not said(audited, "Warning")


def test_held_out_outcomes_have_no_say_in_training():
    data = INPUTS.assign(score=BOOK.score)
    first = subject(data, label="score").stand_in[0]
    data.loc[first.model.held_out, "score"] = 0.123
    second = subject(data, label="score").stand_in[0]
    np.testing.assert_array_equal(first.predict(data).values, second.predict(data).values)


def test_it_learns_the_predictions_before_the_labels():
    audited = subject(DECIDED.assign(refused=1 - BOOK.approved), prediction="approved", label="refused")
    rows, outputs = held_out(audited)
    assert audited.stand_in[0].features == LOAN_FEATURES
    assert (outputs.decisions == rows.approved).mean() > 0.85


def test_a_threshold_that_cut_a_score_column_is_not_applied_again():
    audited = subject(INPUTS.assign(points=BOOK.score * 1000), prediction="points", threshold=700)
    rows, outputs = held_out(audited)
    assert audited.stand_in[0].threshold is None
    assert (outputs.decisions == (rows.points >= 700)).mean() > 0.85


def test_with_labels_alone_the_threshold_cuts_the_surrogates_probabilities():
    data = INPUTS.assign(answer=np.where(BOOK.approved, "yes", "no"))
    _, outputs = held_out(subject(data, label="answer", threshold=0.9))
    assert ((outputs.values[:, 1] > 0.5) & (outputs.values[:, 1] < 0.9)).any()
    np.testing.assert_array_equal(outputs.decisions, outputs.values[:, 1] >= 0.9)
    with pytest.raises(InputError, match="from 0 to 1"):
        _ = subject(data, label="answer", threshold=50).stand_in[0]


def test_a_threshold_on_its_probabilities_does_not_make_a_good_surrogate_poor():
    audited = subject(DECIDED, label="approved", threshold=0.001)
    rows, outputs = held_out(audited)
    assert audited.surrogate.accuracy == metrics.accuracy_score(rows.approved, outputs.values[:, 1] > 0.5)
    assert not audited.surrogate.poor


@pytest.mark.parametrize("threshold", [None, 1_000_500])
def test_amounts_are_predicted_in_their_own_units(threshold):
    audited = subject(INPUTS.assign(limit=1e6 + 1000 * BOOK.score), label="limit", threshold=threshold)
    (rows, outputs), quality = held_out(audited), audited.surrogate
    assert quality.r2 == pytest.approx(metrics.r2_score(rows.limit, outputs.values[:, 0]), abs=1e-4)
    assert quality.r2 > 0.85
    assert quality.auc is None
    assert quality.accuracy is None if threshold is None else quality.accuracy > 0.85


def test_training_that_a_time_limit_ends_says_so_and_is_not_cached(tmp_path):
    limited, whole = (subject(DECIDED, label="approved", cache_dir=tmp_path, time_limit=it) for it in (1e-9, None))
    assert not whole.surrogate.cached and limited.surrogate.accuracy < whole.surrogate.accuracy
    assert said(limited, "time limit ended") and not said(whole, "time limit")


def test_multiclass_keeps_the_classes_names():
    grades = pd.cut(BOOK.score, [-1, 0.3, 0.7, 1], labels=["low", "mid", "high"]).astype(str)
    audited = subject(INPUTS.assign(grade=grades), label="grade")
    rows, outputs = held_out(audited)
    assert (np.array(audited.stand_in[0].outcomes.classes)[outputs.decisions] == rows.grade).mean() > 0.75
    expected = metrics.roc_auc_score(rows.grade, outputs.values, multi_class="ovr")
    assert audited.surrogate.auc == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_it_warns_when_the_labels_are_noise(seed):
    audited = subject(INPUTS.assign(coin=np.random.default_rng(seed).integers(0, 2, 1000)), label="coin")
    assert audited.surrogate.poor
    assert said(audited, "the majority class, so findings")


def test_a_messy_table_is_learnt_as_well_as_a_clean_one():
    random = np.random.default_rng(0)
    data = DECIDED.assign(
        customer_id=random.permutation(1000),
        town=[f"town {number}" for number in random.integers(0, 80, 1000)],
        applied=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 300, 1000), unit="D"),
        empty=np.nan,
        same=7,
        owner=random.random(1000) < 0.5,
        region=BOOK.region.mask(random.random(1000) < 0.1).astype("category"),
        age=BOOK.age.astype("Int64").mask(random.random(1000) < 0.1),
        approved=BOOK.approved.mask(BOOK.index < 10),
    )
    data.loc[[20, 30], "income"] = 999_999_999
    audited = subject(data, label="approved")
    assert audited.surrogate.accuracy > 0.85
    assert "customer_id" not in audited.stand_in[0].features
    assert said(audited, "left out: customer_id")
    assert said(audited, "50 commonest values of town")
    assert said(audited, "leaves out 10 rows")
    assert audited.stand_in[0].model.held_out.min() >= 10
    assert np.isfinite(audited.stand_in[0].predict(data.assign(region="unseen", income=np.nan)).values).all()


def test_a_sensitive_column_keeps_all_its_levels_and_variants_encode_alike_both_ways():
    data = DECIDED.assign(country=[f"land {row % 70}" for row in range(1000)], sex=BOOK.sex.mask(BOOK.index % 9 == 0))
    audited = subject(data, label="approved", sensitive=["country", "sex"], epochs=1)
    variants, rows = Variants.of(audited), data.iloc[:2]
    encoded = variants.encode(rows)
    assert len(np.unique(encoded[0], axis=0)) == 140
    np.testing.assert_array_equal(encoded.reshape(280, -1), audited.stand_in[0].model.encode(variants.make(rows)))


def test_the_scaling_module_encodes_like_the_surrogate_far_from_the_centre_too():
    numbers = BOOK[["age", "income"]].assign(sex=BOOK.index % 2)
    model = subject(numbers.assign(approved=BOOK.approved), label="approved", epochs=1).stand_in[0].model
    far = numbers.assign(age=-numbers.age, income=100 * numbers.income)
    traced = torch.fx.symbolic_trace(Scaling(model.encoding.parts))
    np.testing.assert_allclose(traced(torch.tensor(far.to_numpy("float32"))), model.encode(far), atol=1e-5)


def test_the_seed_alone_decides_and_the_callers_state_is_untouched():
    def scores(**options):
        return (
            subject(DECIDED, label="approved", epochs=2, force_retrain=True, **options).stand_in[0].predict(BOOK).values
        )

    first, threads = scores(), torch.get_num_threads()
    torch.manual_seed(5)
    states = torch.get_rng_state(), np.random.get_state()[1:3]
    torch.set_num_threads(2)
    try:
        with torch.inference_mode():
            second = scores()
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    np.testing.assert_allclose(first, second, atol=1e-6)
    assert torch.equal(torch.get_rng_state(), states[0])
    np.testing.assert_equal(np.random.get_state()[1:3], states[1])
    assert not np.allclose(first, scores(seed=1), atol=1e-3)


@pytest.mark.parametrize("batch_size", [2, 699, 10_000])
def test_any_batch_size_trains(batch_size):
    assert subject(DECIDED, label="approved", epochs=1, batch_size=batch_size).surrogate.auc is not None


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DECIDED, {"label": None}, "`model`, or `prediction` or `label`"),
        (DECIDED.iloc[:20], {}, "at least 30 rows"),
        (DECIDED.assign(approved=1), {}, "same outcome"),
        (DECIDED, {"architecture": "huge"}, "default, wide or deep"),
        (DECIDED, {"architecture": "64,0"}, "default, wide or deep"),
        (DECIDED, {"feature": ["sex", "approved"]}, "cannot also be an input"),
        (DECIDED.assign(income=np.inf), {}, "'income'.*infinite"),
        (DECIDED, {"device": "nowhere"}, '`device="cpu"`'),
    ],
)
def test_bad_input_gets_one_message(data, options, message):
    with pytest.raises(InputError, match=message):
        _ = subject(data, **{"label": "approved", "epochs": 1} | options).stand_in[0]


def test_a_mimic_learns_the_attributes_effect_even_where_a_proxy_hides_it():
    data = INPUTS.assign(proxy=BOOK.sex == "male")

    def model(rows):
        return 1 / (1 + np.exp(5 * (rows.debt_ratio - 0.3) - (rows.sex == "male")))

    audited = subject(data, model=model)
    decider, quality = mimic(audited)
    actual, mimicked = (np.diff(Variants.of(audited, it).score(data).values[..., 1]) for it in (None, decider))
    assert np.abs(mimicked - actual).mean() < 0.1 * actual.mean()
    assert quality.agreement > 0.95
    assert not quality.poor


def test_a_mimic_follows_labels_and_amounts():
    labels = subject(INPUTS, model=lambda rows: np.where((rows.age > 40) & (rows.sex == "male"), "yes", "no"))
    assert mimic(labels)[1].agreement > 0.95
    amounts = subject(INPUTS, model=lambda rows: rows.income + 5000 * (rows.sex == "male"), output_type="regression")
    quality = mimic(amounts)[1]
    assert quality.r2 > 0.95
    assert quality.agreement is None


def test_a_mimic_decides_at_the_models_own_threshold():
    rows = INPUTS[["debt_ratio", "late_payments"]].assign(sex=(INPUTS.sex == "male") * 1)
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.85).fit(rows, BOOK.approved)
    assert np.mean(model.predict(rows) != model.estimator_.predict(rows)) > 0.2
    decider, quality = mimic(subject(rows, model=model))
    assert decider.threshold == pytest.approx(0.85, abs=0.01) and quality.agreement > 0.93


def test_a_close_mimic_of_a_rare_outcome_is_not_poor():
    rows = INPUTS[["sex", "debt_ratio"]]
    _, quality = mimic(subject(rows, model=lambda rows: 0.2 * (rows.sex == "male") + 0.1 * rows.debt_ratio))
    assert quality.agreement == quality.majority_accuracy == 1 and not quality.poor


def test_a_poor_mimic_says_so():
    decider, quality = mimic(subject(INPUTS, model=lambda rows: (np.sin(rows.income * rows.sex.str.len()) + 1) / 2))
    assert quality.poor
    assert any("mimics the model poorly" in note for note in decider.notes)


@pytest.mark.parametrize(
    ("file", "label", "least"), [("german/german.csv", "credit_risk", 0.73), ("bank/bank.csv", "y", 0.85)]
)
def test_public_data_reaches_its_auc_as_the_median_of_five_seeds(shared_data, file, label, least):
    options = {"label": label, "sensitive": "age", "architecture": "default"}
    aucs = (subject(shared_data / file, seed=seed, **options).surrogate.auc for seed in range(5))
    # The median of five reaches it as soon as three do.
    assert len(list(islice((it for it in aucs if it >= least), 3))) == 3


def test_adult_reaches_85_percent(shared_data):
    assert subject(shared_data / "adult/adult.csv", label="income", architecture="default").surrogate.accuracy >= 0.85


@pytest.mark.parametrize("cell", [["a", "b"], {"a": 1}])
def test_a_column_of_lists_or_records_is_named(tmp_path, cell):
    table = DECIDED.assign(skills=[None] * 990 + [cell] * 10)
    table.to_parquet(tmp_path / "t.parquet")
    for data in (table, tmp_path / "t.parquet"):
        with pytest.raises(InputError, match=r"'skills' holds lists or records.* `exclude`"):
            subject(data, label="approved")
    assert subject(table, label="approved", exclude="skills", epochs=1).stand_in[0].features == LOAN_FEATURES
