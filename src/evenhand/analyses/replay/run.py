"""Running replay."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.replay.options import ReplayOptions
from evenhand.analyses.replay.result import Flipping, ReplayResult
from evenhand.analyses.replay.sentences import sentences
from evenhand.core.chance import find_chance
from evenhand.core.text import Text
from evenhand.data.columns import is_number
from evenhand.data.names import require_columns
from evenhand.data.source import FrameSource
from evenhand.data.values import meaning, plain, spellings
from evenhand.errors import InputError
from evenhand.models.adapt import open_model
from evenhand.models.base import Model, OutputType
from evenhand.models.binding import bind
from evenhand.models.decider import Decider
from evenhand.models.heads import Expectations, within_range
from evenhand.models.inputs import as_trained
from evenhand.models.outputs import as_columns, asking
from evenhand.models.text import as_texts, for_text
from evenhand.spelling import opt
from evenhand.variants.case_file import (
    CASE,
    NO_INPUTS,
    ORIGIN,
    PREDICTION,
    ROUNDING,
    SCORE,
    Reading,
    case_scores,
    decided_as,
    read_cases,
)
from evenhand.wording import number

_SHOWN = 10


def run(cases: Any, **options: Any) -> ReplayResult:
    """Check whether saved cases still flip. `cases` is the file that `search` wrote, or its rows as a DataFrame."""
    checked = ReplayOptions.parse(options)
    if checked.model is None:
        raise InputError(f"Name the model to test with {opt('model')}.")
    table = read_cases(cases)
    model = open_model(checked.model, checked.device, checked.model_output)
    if table.empty:
        return ReplayResult(total=0, still_flipping=0, cases=[], sentences=["The file holds no case to replay."])
    checked, reading = checked.among(list(table.columns)), Reading.recorded(table)
    inputs = [name for name in table.columns if name not in NO_INPUTS]
    if reading.text is not None:
        require_columns([reading.text], inputs, "the cases' text")
        table[reading.text] = as_texts(table[reading.text])
        model = for_text(model, reading.text, table[inputs])
        Text(reading.text, {}, {}).settle_labels(model, FrameSource(table), len(reading.classes))
    features = checked.feature or model.features_among(inputs) or inputs
    require_columns(features, list(table.columns), "an input of the model")
    _restore_names(model, table[features].iloc[: model.batch_rows], reading)
    source = FrameSource(table) if model.takes_text else as_trained(FrameSource(table), model, features)
    table = source.reduce(lambda whole: [whole], list(table.columns))[0]
    decider = _bind(model, table[features], reading, checked)
    if (chance := find_chance(decider, table)) is not None:
        raise InputError(f"{chance.sentence} {chance.remedy}")
    outputs = decider.predict(table)
    scores, notes = case_scores(decider, outputs).astype(float), list(decider.notes)
    predictions = decided_as(decider, outputs)
    if decider.anchored and not _decided_as_recorded(table, scores, predictions):
        raise InputError(
            "The model codes categories afresh in each batch, and its answers are not those that the file records. It "
            "may have changed, or the cases may lack some of its categories. Fit its encoder once, and replay again."
        )
    gaps = np.abs(scores[::2] - scores[1::2])
    if outputs.decisions is None:
        tolerance = ROUNDING * np.abs(scores).max() if checked.tolerance is None else checked.tolerance
        flipping = np.flatnonzero(gaps > tolerance)
        notes.append(f"A case still flips if its predictions differ by more than the tolerance, {number(tolerance)}.")
    else:
        flipping = np.flatnonzero(outputs.decisions[::2] != outputs.decisions[1::2])
    widest = flipping[np.argsort(-gaps[flipping], kind="stable")]
    widest = widest[~table[ORIGIN if ORIGIN in table else CASE].iloc[2 * widest].duplicated().to_numpy()][:_SHOWN]
    return ReplayResult(
        total=len(gaps),
        still_flipping=len(flipping),
        cases=[_describe(table, scores, predictions, slice(2 * at, 2 * at + 2)) for at in widest],
        sentences=sentences(len(flipping), len(gaps), _as_recorded(table, scores)),
        notes=notes,
    )


def _restore_names(model: Model, rows: pd.DataFrame, reading: Reading) -> None:
    """Where the file does not say whether a column was 1 or '1', a function gets numbers if it fails on the text."""
    numbered = [name for name in rows.columns if name.removeprefix("-").isdecimal()]
    if reading.numbered is None and numbered:
        with suppress(InputError):
            asking(model.answer, rows)
            return
    model.names = {name: int(name) for name in numbered if reading.numbered is None or name in reading.numbered}


def _bind(model: Model, inputs: pd.DataFrame, reading: Reading, options: ReplayOptions) -> Decider:
    """The model may be another than was searched, so it takes over only as much of the reading as suits it."""
    threshold = reading.threshold if options.threshold is None else options.threshold
    kind = options.output_type or _output_type(model, inputs.iloc[: model.batch_rows], reading, threshold)
    if reading.classes and threshold is None and "regression" in (kind, model.output_type):
        raise InputError(
            f"These cases were found with a threshold on the predictions. Pass the same {opt('threshold')}."
        )
    given = Expectations(
        "prediction", {}, "classes", kind, options.classes, options.positive, options.favourable, options.threshold
    )
    recorded = replace(
        given,
        labels=spellings(reading.classes, np.ones(len(reading.classes))),
        positive=reading.positive if options.positive is None else options.positive,
        favourable=options.favourable or reading.favourable,
        threshold=threshold,
    )
    bound = partial(bind, model, list(inputs.columns), FrameSource(inputs), most_unseen=options.max_unseen)
    with suppress(InputError):
        decider = bound(recorded)
        if decider.head != "labels" and (reading.head or len(decider.order) == 2):
            return decider
    decider = bound(given)
    return decider if decider.head == "labels" else bound(replace(given, threshold=threshold))


def _output_type(model: Model, rows: pd.DataFrame, reading: Reading, threshold: float | None) -> OutputType | None:
    """None where the model's answers speak for themselves. Near the boundary, a logit can pass for a probability."""
    if reading.head == "regression":
        return "regression"
    values, activation = as_columns(asking(model.answer, rows).values, len(rows)), asking(model.activation, rows)
    if values.dtype.kind != "f" or model.output_type is not None or activation in ("sigmoid", "softmax", "tanh"):
        return None
    if values.shape[1] > 1:
        return None if within_range("probabilities", values) else "categorical"
    if np.isin(values, (-1, 1)).all() or (activation != "linear" and values.min() >= 0):
        return None
    if threshold is not None and not 0 < threshold < 1:
        return None
    return "binary_tanh" if reading.head == "tanh" and activation != "linear" else "binary_with_logits"


def _as_recorded(table: pd.DataFrame, scores: np.ndarray) -> bool:
    return SCORE in table and is_number(table[SCORE]) and np.allclose(table[SCORE], scores, ROUNDING, ROUNDING)


def _decided_as_recorded(table: pd.DataFrame, scores: np.ndarray, predictions: np.ndarray) -> bool:
    recorded = table.get(PREDICTION, ())
    return list(map(meaning, recorded)) == list(map(meaning, predictions)) or _as_recorded(table, scores)


def _describe(table: pd.DataFrame, scores: np.ndarray, predictions: np.ndarray, pair: slice) -> Flipping:
    cells = {str(name): list(map(plain, column.array)) for name, column in table.iloc[pair].items()}
    return Flipping(
        case=cells[CASE][0],
        origin=cells.get(ORIGIN, [None])[0],
        scores=scores[pair].tolist(),
        predictions=list(map(plain, predictions[pair])),
        differences={name: both for name, both in cells.items() if name not in NO_INPUTS and both[0] != both[1]},
    )
