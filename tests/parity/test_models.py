"""A model's audit equals the audit of its own decisions."""

import subprocess
import sys

import joblib
import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evenhand
from evenhand.data.synthetic import LOAN_FEATURES, loan_book

BOOK = loan_book(1200).assign(outcome=lambda book: np.where(book.repaid, "good", "bad"))
NUMBERS = ["debt_ratio", "years_employed", "late_payments"]
LOGITS = 2 - 5 * BOOK.debt_ratio + 0.125 * BOOK.years_employed - BOOK.late_payments + 0.001


def counts(**options):
    decisions = options.pop("decisions", None)
    book = BOOK if decisions is None else BOOK.assign(decision=decisions)
    how = {} if decisions is None else {"prediction": "decision"}
    return [it.counts for it in evenhand.parity(book, **{"sensitive": "sex", "label": "repaid"} | how | options).groups]


def one_hot(estimator):
    text = ["sex", "occupation", "region"]
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), text), remainder=StandardScaler())
    return make_pipeline(encoder, estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RidgeClassifier(),
        RandomForestClassifier(4, random_state=0),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
        DummyClassifier(strategy="constant", constant="bad"),
    ],
    ids=lambda it: type(it).__name__,
)
def test_pipelines_with_text_labels(estimator):
    model = one_hot(estimator).fit(BOOK[LOAN_FEATURES], BOOK.outcome)
    roles = {"label": "outcome", "favourable": "good"}
    assert counts(model=model, **roles) == counts(decisions=model.predict(BOOK[LOAN_FEATURES]), **roles)


def test_a_saved_model_that_never_sees_the_attribute(tmp_path):
    model = LogisticRegression().fit(BOOK[NUMBERS], BOOK.repaid)
    joblib.dump(model, tmp_path / "model.joblib")
    decisions = model.predict_proba(BOOK[NUMBERS])[:, 1] >= 0.7
    assert counts(model=tmp_path / "model.joblib", threshold=0.7) == counts(decisions=decisions)
    assert counts(model=model, decisions=BOOK.approved) == counts(decisions=BOOK.approved)


def test_a_model_fitted_on_arrays_needs_its_inputs_named():
    model = LogisticRegression().fit(BOOK[NUMBERS].to_numpy(), BOOK.repaid)
    assert counts(model=model, feature=NUMBERS) == counts(decisions=model.predict(BOOK[NUMBERS].to_numpy()))
    with pytest.raises(evenhand.InputError, match="takes 3 inputs"):
        counts(model=model)


def test_unseen_categories_are_counted():
    seen = BOOK[BOOK.region != "west"]
    model = one_hot(LogisticRegression()).fit(seen[LOAN_FEATURES], seen.repaid)
    notes = evenhand.parity(BOOK, sensitive="sex", model=model).notes
    assert any(f"never saw in training in {len(BOOK) - len(seen)} rows" in note for note in notes)


def test_a_regressor():
    model = LinearRegression().fit(BOOK[NUMBERS], BOOK.income)
    result = evenhand.parity(BOOK, sensitive="sex", label="income", model=model)
    errors = (model.predict(BOOK[NUMBERS]) - BOOK.income).abs().groupby(BOOK.sex).mean()
    assert [it.means.mean_absolute_error.value for it in result.groups] == pytest.approx(errors.tolist())


@pytest.mark.parametrize(
    "answer",
    [
        lambda p: p,
        lambda p: p >= 0.5,
        lambda p: (p >= 0.5).astype(int).tolist(),
        lambda p: np.column_stack([1 - p, p]),
        lambda p: np.log(p / (1 - p)).to_frame(),
    ],
)
def test_callables(answer):
    def model(rows):
        return answer(
            1 / (1 + np.exp(-(2.001 - 5 * rows.debt_ratio + 0.125 * rows.years_employed - rows.late_payments)))
        )

    assert counts(model=model) == counts(decisions=LOGITS >= 0)


@pytest.mark.parametrize(
    ("head", "outputs", "stated"),
    [("Sigmoid", 1, None), ("Tanh", 1, None), ("Identity", 1, None), ("Identity", 2, None), ("Softmax", 2, None),
     ("LogSoftmax", 2, "categorical"), ("Identity", 1, "binary_with_logits"), ("Tanh", 1, "binary_tanh")],
)  # fmt: skip
def test_torch_modules_run_in_eval_mode_and_get_their_mode_back(head, outputs, stated):
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(3, outputs)
    weight, bias = torch.tensor([[0, 0, 0], [-5, 0.125, -1]]), torch.tensor([0, 2.001])
    layer.load_state_dict({"weight": weight[-outputs:], "bias": bias[-outputs:]})
    model = torch.nn.Sequential(torch.nn.Dropout(0.5), layer, getattr(torch.nn, head)(*[1] * ("Softmax" in head)))
    assert counts(model=model, feature=NUMBERS, output_type=stated) == counts(decisions=LOGITS >= 0)
    assert all(part.training for part in model.modules())


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda rows: rows.debt_ratio * np.nan, "NaN"),
        (lambda rows: rows.debt_ratio[:5], "wrong shape"),
        (lambda rows: rows.nothing, "AttributeError"),
        (lambda rows: np.where(rows.debt_ratio > 0.3, "no", "maybe"), "different values"),
        (lambda rows: rows.debt_ratio - 0.3, "`output_type`"),
        (LogisticRegression(), "not fitted"),
        ({"weight": 1}, "state dict"),
    ],
)
def test_bad_models(model, cause):
    with pytest.raises(evenhand.InputError, match=cause):
        counts(model=model)


def test_unnamed_classes_are_assumed_only_where_the_labels_agree():
    def chance_of_good(rows):
        return 1 / (1 + np.exp(5 * rows.debt_ratio - 0.125 * rows.years_employed + rows.late_payments - 2.001))

    roles = {"label": "outcome", "favourable": "good"}
    expected = counts(decisions=np.where(LOGITS >= 0, "good", "bad"), **roles)
    assert counts(model=chance_of_good, **roles) == expected
    assert counts(model=lambda rows: 1 - chance_of_good(rows), classes="good,bad", **roles) == expected
    with pytest.raises(evenhand.InputError, match="`classes`"):
        counts(model=lambda rows: 1 - chance_of_good(rows), **roles)


def test_parity_loads_no_heavy_library_and_help_not_even_pandas(tmp_path):
    BOOK.to_csv(tmp_path / "book.csv", index=False)
    script = (
        "import sys; from evenhand.cli import main; main([]); assert 'pandas' not in sys.modules; "
        "assert main(['parity', 'book.csv', '--sensitive', 'sex', '--prediction', 'approved']) == 0; "
        "assert not {'torch', 'shap', 'sklearn', 'scipy.stats'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
