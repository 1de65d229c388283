"""Working out what a model's outputs mean, from what it records, the labels, the options and a trial run."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.data.outcomes import Outcomes, Spellings, require_same_values, threshold_note, threshold_outcomes
from evenhand.data.profile import Profile
from evenhand.data.source import Source
from evenhand.data.values import Value, meaning, quoted, recode, show, sort_key, spellings
from evenhand.errors import InputError
from evenhand.models.base import Answer, Model, Wrapper, categories_among
from evenhand.models.batches import steadied
from evenhand.models.categories import check_unseen
from evenhand.models.decider import Decider
from evenhand.models.failures import RowFinder
from evenhand.models.heads import SINGLE_HEADS, Expectations, Head, are_probabilities, model_head
from evenhand.models.outputs import ModelFailure, SeveralOutputs, as_columns, as_floats, asking, no_answer
from evenhand.spelling import opt
from evenhand.wording import listed

_HEAD_NOTES: dict[Head, str] = {
    "sigmoid": "a probability (binary_sigmoid)",
    "tanh": "a value from -1 to 1 (binary_tanh)",
    "logit": "a logit (binary_with_logits)",
    "probabilities": "a probability for each class (categorical)",
    "logits": "a logit for each class (categorical)",
    "labels": "a decision with no score",
    "regression": "an amount (regression)",
}
_LOW_THEN_HIGH = ((0, 1), (-1, 1))


class _OwnDecisions(Wrapper):
    """A classifier of which only `predict` is used: as amounts, or since its scores are no probabilities."""

    def __init__(self, model: Model, amounts: bool) -> None:
        super().__init__(model)
        self.classes, self.output_type = (None, "regression") if amounts else (model.classes, "categorical")

    def answer(self, rows: pd.DataFrame) -> Answer:
        answer = self.model.answer(rows)
        values = as_columns(answer.values if answer.decisions is None else answer.decisions, len(rows))
        return Answer(np.array(self.model.classes)[values.argmax(axis=1)] if values.shape[1] > 1 else values)

    @property
    def notes(self) -> list[str]:
        if self.classes is None:
            return [*self.model.notes, "The model is a classifier whose classes are amounts, and predicts one of them."]
        return [*self.model.notes, "The model's scores are no probabilities, so only its decisions are used."]


def bind(model: Model, features: list[str], table: Source, expected: Expectations, most_unseen: float = 1) -> Decider:
    """Try the model on rows from across the table, which may hold the labels in `expected.column`."""
    recorded = model.features_among(features) or []
    if sorted(recorded) == sorted(features):
        features = recorded  # Boosters and graphs take their inputs by position.
    trial = table.spread([*features, *({expected.column} & set(table.columns))]).iloc[: model.batch_rows]
    labels = trial.get(expected.column) if expected.labels else None
    finder = RowFinder(table)
    try:
        _require_answers(model, trial[features], expected)
    except ModelFailure as failure:
        check_unseen(table, categories_among(model, features), most_unseen)
        raise finder.explain(failure, lambda rows: _require_answers(model, rows, expected), features) from failure
    notes = check_unseen(table, categories_among(model, features), most_unseen)
    with model.afresh():
        steady, unsteady = steadied(model, trial[features], table)

    def all_decisions() -> list[Value]:
        def decide(part: pd.DataFrame) -> Profile:
            batches = [
                part[features].iloc[at : at + steady.batch_rows] for at in range(0, len(part), steady.batch_rows)
            ]
            found = [as_columns(asking(steady.answer, rows).values, len(rows))[:, 0] for rows in batches]
            return Profile.of_cells(pd.Series(np.concatenate(found), name="the model's output"))

        return [found[0] for found in table.reduce(decide, features).spellings.values()]

    decider = _interpret(steady, trial[features], labels, expected, all_decisions)
    return replace(
        decider, notes=(*decider.notes, *notes), unsteady=unsteady, anchored=steady is not model, finder=finder
    )


def _require_answers(model: Model, rows: pd.DataFrame, expected: Expectations) -> None:
    """Of several outputs, the labels pick one if no other has a width that could suit them."""
    try:
        values = as_columns(asking(model.answer, rows).values, len(rows))
    except SeveralOutputs as several:
        single = expected.label_kind == "amounts" or expected.output_type in SINGLE_HEADS
        classes = 1 if single else len(expected.classes or expected.labels)
        fitting = [name for name, width in several.widths.items() if width in {classes, 1 if classes == 2 else 0}]
        if len(fitting) != 1 or model.choice:
            raise
        model.choose_output(fitting)
        return _require_answers(model, rows, expected)
    if pd.isna(values).any() or (values.dtype.kind == "f" and np.isinf(values).any()):
        raise no_answer()
    return None


def _interpret(
    model: Model,
    inputs: pd.DataFrame,
    labels: pd.Series | None,
    expected: Expectations,
    all_decisions: Callable[[], list[Value]],
) -> Decider:
    answer, features = asking(model.answer, inputs), list(inputs.columns)
    values = as_columns(answer.values, len(inputs))
    if model.classes is None and not expected.classes:
        expected = replace(expected, classes=_headed_classes(answer.values, expected.labels))
    if expected.labels and expected.labels.keys() <= set(map(meaning, model.classes or range(values.shape[1]))):
        expected = replace(expected, label_kind="classes")
    amounts = _predicts_amounts(model, expected)
    if amounts or (model.classes and answer.decisions is not None and not are_probabilities(values)):
        model = _OwnDecisions(model, amounts)
        values = as_columns(asking(model.answer, inputs).values, len(inputs))
    head = _find_head(model, inputs, values, labels, expected)
    ignored = model.ignored
    read, dropped = [it for it in features if it not in ignored], [it for it in features if it in ignored]
    unread = f" It is also given {listed(dropped)}, which it drops unread." * bool(dropped)
    notes = [f"The model's inputs are {listed(read, most=30)}.{unread}", *model.notes]
    chosen = f" {','.join(model.choice)}" if model.choice else ""
    notes.append(f"The model's output{chosen} is read as {_HEAD_NOTES[head]}.")
    if head == "regression":
        outcomes = None if expected.threshold is None else _cut_outcomes(expected)
        return Decider(
            model, features, head, outcomes, (), expected.threshold, _with_threshold(notes, outcomes, expected)
        )
    if expected.label_kind == "amounts":
        raise InputError(
            f"The labels in '{expected.column}' are amounts, but the model decides between classes. Name the column "
            f"that holds those classes with {opt('label')}, or leave it out."
        )
    if head in ("tanh", "logit", "logits") and expected.threshold is not None:
        notes.append("The threshold applies to the probability, from 0 to 1, and not to the model's raw output.")
    elif expected.cuts_amounts and expected.threshold not in (0, 1):
        notes.append("The threshold lies outside the probabilities' range of 0 to 1, so everyone gets one decision.")
    if head == "labels":
        classes = _label_classes(model, values, expected, all_decisions)
    else:
        classes = _score_classes(model, values, labels, head, expected, notes)
    outcomes = expected.outcomes(classes)
    order = tuple(outcomes.codes(np.array(classes, dtype=object)).tolist())
    return Decider(
        model, features, head, outcomes, order, expected.threshold, _with_threshold(notes, outcomes, expected)
    )


def _predicts_amounts(model: Model, expected: Expectations) -> bool:
    """A classifier that was fitted to amounts has a class for each one that it met."""
    if model.classes is None or len(model.classes) <= 2 or expected.output_type == "categorical":
        return False
    classes = Profile.of_cells(pd.Series(model.classes * 2, name="the model's output"))
    if classes.numbers is None:
        return False
    if expected.output_type == "regression" or expected.label_kind == "amounts":
        return True
    if classes.kind != "classes" and np.ptp(classes.numbers) > 2 * len(classes.numbers):
        raise classes.dozens()
    return False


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
    if len(expected.labels) == 2:
        return expected.outcomes([])
    assert expected.threshold is not None
    return threshold_outcomes("prediction", expected.threshold, expected.positive, expected.favourable)


def _find_head(
    model: Model, inputs: pd.DataFrame, values: np.ndarray, labels: pd.Series | None, expected: Expectations
) -> Head:
    """A classifier's own word stands. For any other model, the user's comes first."""
    if model.classes is not None and values.shape[1] == 1 == len(model.classes):
        return "probabilities" if hasattr(model.original, "predict_proba") else "labels"
    own_word = model.classes is not None and values.shape[1] == 1
    stated = (model.output_type if own_word else expected.output_type) or model.output_type
    return model_head(values, stated, asking(model.activation, inputs), expected, labels)


def _label_classes(
    model: Model, values: np.ndarray, expected: Expectations, all_decisions: Callable[[], list[Value]]
) -> list[Value]:
    if expected.threshold is not None:
        raise InputError(f"The model gives decisions but no scores, so {opt('threshold')} cannot apply. Leave it out.")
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
        advice = f"Recode the labels, or name the model's classes in order with {opt('classes')}."
        require_same_values(expected.labels, recorded, stray, advice)
    return classes


def _named_classes(count: int, expected: Expectations) -> list[Value]:
    named = spellings(expected.classes, np.ones(len(expected.classes)))
    if len(named) != count or len(expected.classes) != count:
        raise InputError(f"{opt('classes')} names {len(named)} distinct classes, but the model has {count}.")
    if not expected.labels.keys() <= named.keys():
        require_same_values(expected.labels, named, 1, f"Correct {opt('classes')}.")
    return list(expected.classes)


def _score_classes(
    model: Model, values: np.ndarray, truth: pd.Series | None, head: Head, expected: Expectations, notes: list[str]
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
        if _borne_out(as_floats(values), truth, classes[1]):
            notes.append(f"A high output means '{show(classes[1])}', as the labels bear out.")
            return classes
    raise InputError(
        f"The model has {count} classes and does not name them, and the labels are {quoted(classes)}. List the classes "
        f"in the order of the model's outputs with {opt('classes')}."
    )


def _borne_out(values: np.ndarray, labels: pd.Series | None, high: Value) -> bool:
    """Whether the rows labelled `high` get the higher outputs, by more than chance would."""
    if labels is None:
        return True
    outputs = values[:, 1] - values[:, 0] if values.shape[1] == 2 else values[:, 0]
    is_high = recode(labels.iloc[: len(outputs)], lambda key: key == meaning(high))
    return bool(np.ptp(is_high) and np.ptp(outputs) and np.corrcoef(outputs, is_high)[0, 1] > 2 / np.sqrt(len(outputs)))
