"""Working out what a model's outputs mean, from what it records, the labels, the options and a trial run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from evenhand.data.outcomes import (
    Outcomes,
    Spellings,
    require_same_values,
    scored_outcomes,
    settle_outcomes,
    threshold_note,
    threshold_outcomes,
)
from evenhand.data.values import Value, meaning, quoted, recode, show, sort_key, spellings
from evenhand.errors import InputError
from evenhand.models.base import Model, OutputType
from evenhand.models.decider import Decider, Head, as_columns, as_floats, asking
from evenhand.wording import listed

_SINGLE_HEADS: dict[str, Head] = {
    "binary_sigmoid": "sigmoid",
    "binary_tanh": "tanh",
    "binary_with_logits": "logit",
    "regression": "regression",
}
_HEAD_NOTES: dict[Head, str] = {
    "sigmoid": "a probability (binary_sigmoid)",
    "tanh": "a value from -1 to 1 (binary_tanh)",
    "logit": "a logit (binary_with_logits)",
    "probabilities": "a probability for each class (categorical)",
    "logits": "a logit for each class (categorical)",
    "labels": "a decision with no score",
    "regression": "an amount (regression)",
}
_LOW_THEN_HIGH = ((0, 1), (-1, 1), ("no", "yes"))


@dataclass(frozen=True)
class Expectations:
    """What the user and the labels say about a model's outputs."""

    column: str = "decision"
    labels: Spellings = field(default_factory=dict)
    continuous_labels: bool = False
    output_type: OutputType | None = None
    classes: Sequence[Value] = ()
    positive: Value | None = None
    favourable: Sequence[Value] = ()
    threshold: float | None = None

    def outcomes(self, classes: Sequence[Value]) -> Outcomes:
        seen = [found[0] for found in self.labels.values()]
        settle = settle_outcomes if self.threshold is None else scored_outcomes
        return settle([*seen, *classes], self.column, self.positive, self.favourable)

    @property
    def cuts_amounts(self) -> bool:
        """Whether the threshold is of no use on a probability."""
        return self.threshold is not None and not 0 < self.threshold < 1


def bind(
    model: Model,
    features: list[str],
    trial: pd.DataFrame,
    expected: Expectations,
    all_decisions: Callable[[], list[Value]] = list,
) -> Decider:
    """`all_decisions` lists all that a labels-only model decides, for when nothing else names its classes."""
    recorded = model.features_among(features) or []
    if sorted(recorded) == sorted(features):
        features = recorded  # Boosters and graphs take their inputs by position.
    inputs = trial[features].iloc[: model.batch_rows]
    output = asking(model.answer, inputs).values
    values = as_columns(output, len(inputs))
    if model.classes is None and not expected.classes:
        expected = replace(expected, classes=_headed_classes(output, expected.labels))
    head = _find_head(model, inputs, values, expected)
    notes = [f"The model's inputs are {listed(features, most=30)}.", *model.notes]
    notes.append(f"The model's output is read as {_HEAD_NOTES[head]}.")
    if head == "regression":
        outcomes = None if expected.threshold is None else _cut_outcomes(expected)
        return Decider(
            model, features, head, outcomes, (), expected.threshold, _with_threshold(notes, outcomes, expected)
        )
    if head in ("tanh", "logit", "logits") and expected.threshold is not None:
        notes.append("The threshold applies to the probability, from 0 to 1, and not to the model's raw output.")
    elif expected.cuts_amounts and expected.threshold not in (0, 1):
        notes.append("The threshold lies outside the probabilities' range of 0 to 1, so everyone gets one decision.")
    if head == "labels":
        classes = _label_classes(model, values, expected, all_decisions)
    else:
        classes = _score_classes(model, values, trial, head, expected, notes)
    outcomes = expected.outcomes(classes)
    order = tuple(outcomes.codes(np.array(classes, dtype=object)).tolist())
    return Decider(
        model, features, head, outcomes, order, expected.threshold, _with_threshold(notes, outcomes, expected)
    )


def _headed_classes(output: object, labels: Spellings) -> list[Value]:
    """The class of each column, where the model answers with a table that is headed by the labels."""
    headings = [meaning(it) for it in output.columns] if isinstance(output, pd.DataFrame) else []
    named = len(headings) == len(labels) > 1 and set(headings) == labels.keys()
    return [labels[it][0] for it in headings] if named else []


def _with_threshold(notes: list[str], outcomes: Outcomes | None, expected: Expectations) -> tuple[str, ...]:
    if outcomes is None or expected.threshold is None:
        return tuple(notes)
    return (*notes, threshold_note(outcomes, expected.threshold))


def _cut_outcomes(expected: Expectations) -> Outcomes:
    if len(expected.labels) == 2 and not expected.continuous_labels:
        return expected.outcomes([])
    assert expected.threshold is not None
    return threshold_outcomes("prediction", expected.threshold, expected.positive, expected.favourable)


def _find_head(model: Model, inputs: pd.DataFrame, values: np.ndarray, expected: Expectations) -> Head:
    stated = expected.output_type
    if model.classes is not None and values.shape[1] == 1 and not hasattr(model.original, "predict_proba"):
        stated = model.output_type
    if values.shape[1] > 1 or (model.classes is not None and len(model.classes) == 1 and stated is None):
        return _class_head(as_floats(values), stated)
    stated = stated or asking(model.suggest_output_type, inputs)
    if stated in _SINGLE_HEADS:
        return _SINGLE_HEADS[stated]
    if stated == "categorical" or values.dtype.kind not in "iuf":
        return "labels"
    return _infer_single_head(as_floats(values), expected)


def are_probabilities(values: np.ndarray) -> bool:
    return bool(values.min() >= -1e-6 and np.allclose(values.sum(axis=1), 1, atol=1e-3))


def _class_head(values: np.ndarray, stated: OutputType | None) -> Head:
    agrees = stated == "binary_sigmoid" and are_probabilities(values) and values.shape[1] == 2
    if stated in _SINGLE_HEADS and not agrees:
        raise InputError(
            f"The model returned the wrong shape for --output-type {stated}: {values.shape[1]} values a row, not one. "
            "Use --output-type categorical."
        )
    return "probabilities" if are_probabilities(values) else "logits"


def _infer_single_head(values: np.ndarray, expected: Expectations) -> Head:
    low, high, whole = values.min(), values.max(), bool((values == np.floor(values)).all())
    distinct = set(np.unique(values).tolist())
    if expected.continuous_labels or (expected.cuts_amounts and len(distinct) > 2 and (low < 0 or high > 1)):
        return "regression"
    if whole and (distinct <= expected.labels.keys() or distinct <= {0, 1} or distinct <= {-1, 1}):
        return "sigmoid" if expected.threshold is not None and low >= 0 and high <= 1 else "labels"
    if not whole and len(expected.labels) > 2 and not any(isinstance(key, str) for key in expected.labels):
        return "regression"
    if low >= 0 and high <= 1:
        return "sigmoid"
    if len(expected.labels) == 2 and not whole and low < 0 and max(-low, high) > 1:
        return "logit"
    raise InputError(
        f"The model returns one number a row, from {low:.3g} to {high:.3g}, which could mean several things. Say which "
        "with --output-type: binary_with_logits, binary_tanh, regression, or categorical for class numbers."
    )


def _label_classes(
    model: Model, values: np.ndarray, expected: Expectations, all_decisions: Callable[[], list[Value]]
) -> list[Value]:
    if expected.threshold is not None:
        raise InputError("The model gives decisions but no scores, so --threshold cannot apply. Leave it out.")
    if model.classes is not None:
        return _recorded_classes(model.classes, expected)
    if expected.classes:
        return list(expected.classes)
    decided = spellings(values[:, 0], np.ones(len(values)))
    stray = np.mean([meaning(value) not in expected.labels for value in values[:, 0]])
    require_same_values(expected.labels, decided, float(stray), "Make the model return the labels' values.")
    return [found[0] for found in decided.values()] + ([] if len(expected.labels) == 2 else all_decisions())


def _recorded_classes(classes: list[Value], expected: Expectations) -> list[Value]:
    if expected.classes:
        return _named_classes(len(classes), expected)
    recorded = spellings(classes, np.ones(len(classes)))
    if not expected.labels.keys() <= recorded.keys():
        stray = len(recorded.keys() - expected.labels.keys()) / len(recorded)
        advice = "Recode the labels, or name the model's classes in order with --classes."
        require_same_values(expected.labels, recorded, stray, advice)
    return classes


def _named_classes(count: int, expected: Expectations) -> list[Value]:
    named = spellings(expected.classes, np.ones(len(expected.classes)))
    if len(named) != count or len(expected.classes) != count:
        raise InputError(f"--classes names {len(named)} distinct classes, but the model has {count}.")
    if not expected.labels.keys() <= named.keys():
        require_same_values(expected.labels, named, 1, "Correct --classes.")
    return list(expected.classes)


def _score_classes(
    model: Model, values: np.ndarray, trial: pd.DataFrame, head: Head, expected: Expectations, notes: list[str]
) -> list[Value]:
    """The class of each output. A single output stands for the second of two."""
    count = values.shape[1] if head in ("probabilities", "logits") else 2
    if model.classes is not None:
        return _recorded_classes(model.classes, expected)
    if expected.classes:
        return _named_classes(count, expected)
    labels = {key: found[0] for key, found in expected.labels.items()}
    for pair in _LOW_THEN_HIGH if count == 2 else [range(count)]:
        if labels.keys() <= set(pair):
            return [labels.get(key, key) for key in pair]
    classes = sorted(labels.values(), key=sort_key)
    if count == len(classes) == 2 and (expected.positive is not None or expected.favourable):
        positive = replace(expected, labels={}).outcomes(classes).require_positive()
        classes = [classes[1 - positive], classes[positive]]
        if not _contradicted(as_floats(values), trial.get(expected.column), classes[1]):
            notes.append(f"A high output is taken to mean '{show(classes[1])}'; --classes sets another order.")
            return classes
    raise InputError(
        f"The model has {count} classes and does not name them, and the labels are {quoted(classes)}. "
        "List the classes in the order of the model's outputs with --classes."
    )


def _contradicted(values: np.ndarray, labels: pd.Series | None, high: Value) -> bool:
    """Whether the rows labelled `high` get the lower outputs, by more than chance would."""
    if labels is None:
        return False
    outputs = values[:, 1] - values[:, 0] if values.shape[1] == 2 else values[:, 0]
    is_high = recode(labels.iloc[: len(outputs)], lambda key: key == meaning(high))
    return bool(
        np.ptp(is_high) and np.ptp(outputs) and np.corrcoef(outputs, is_high)[0, 1] < -2 / np.sqrt(len(outputs))
    )
