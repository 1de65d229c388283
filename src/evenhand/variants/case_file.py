"""The case file: two rows for each case, as `search` writes it and `replay` reads it."""

from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.core.result import Record
from evenhand.data.columns import is_number
from evenhand.data.export import read_rows, write_rows
from evenhand.data.reading import ReadOptions, TableFile
from evenhand.data.values import Value, plain
from evenhand.errors import InputError
from evenhand.files import replacing
from evenhand.models.decider import Decider, Outputs
from evenhand.models.heads import Head
from evenhand.spelling import opt
from evenhand.wording import listed

CASE, ORIGIN, SCORE, PREDICTION, READING = RECORDED = ("_case", "_origin", "_score", "_prediction", "_reading")
# In a search's file: the real rows whose smallest change a case is.
SMALLEST = "_smallest"
NO_INPUTS = (*RECORDED, SMALLEST)
ROUNDING = 1e-5

_PARQUET = (".parquet", ".pq")


class Reading(Record):
    """How the search read the model. `numbered` are the inputs that a function got under an integer's name."""

    head: Head | None = None
    threshold: float | None = None
    classes: list[Value] = []
    positive: Value | None = None
    favourable: list[Value] = []
    numbered: list[str] | None = None
    text: str | None = None

    @classmethod
    def of(cls, decider: Decider) -> "Reading":
        numbered = [name for name, own in decider.model.names.items() if isinstance(own, Integral)]
        found = cls(
            head=decider.head, threshold=decider.threshold, numbered=None if decider.model.takes_matrix else numbered
        )
        found.text = decider.features[0] if decider.model.takes_text else None
        if (outcomes := decider.outcomes) is not None:
            found.classes, found.favourable = outcomes.classes, [outcomes.classes[it] for it in outcomes.favourable]
            found.positive = None if outcomes.positive is None else outcomes.classes[outcomes.positive]
        return found

    @classmethod
    def recorded(cls, table: pd.DataFrame) -> "Reading":
        """A file without the column tells only what its scores and predictions show."""
        if READING in table:
            with suppress(ValueError):
                (text,) = table[READING].unique()
                return cls.model_validate_json(text)
            raise InputError(f"The column {READING} is edited, or mixes searches. Replay each search's file as it is.")
        if SCORE not in table or PREDICTION not in table or not is_number(table[SCORE]):
            return cls()
        scores, decided = table[SCORE], table[PREDICTION]
        if is_number(decided) and not decided.isin([0, 1]).all() and np.allclose(decided, scores, atol=0):
            return cls(head="regression")
        head: Head | None = None if scores.between(-ROUNDING, 1 + ROUNDING).all() else "regression"
        classes = [plain(it) for it in decided.iloc[np.argsort(-scores.to_numpy())].dropna().unique()]
        return cls.model_validate({"head": head, "classes": classes, "favourable": classes[:1] * (head is None)})


def case_scores(decider: Decider, outputs: Outputs) -> np.ndarray:
    """Each row's score. Which way a flip goes does not matter, so a favourable class need not be named."""
    outcomes = decider.outcomes
    if decider.regression or outcomes is None or outcomes.favourable:
        return decider.scores(outputs)
    return outputs.values[:, 1] if outcomes.binary else outputs.values.max(axis=1)


def score_note(decider: Decider) -> list[str]:
    outcomes = decider.outcomes
    if decider.regression or outcomes is None or outcomes.favourable:
        return []
    scored = outcomes.names[1] if outcomes.binary else "the likeliest class"
    return [f"No outcome is named as favourable, so a score is the probability of {scored}."]


def decided_as(decider: Decider, outputs: Outputs) -> np.ndarray:
    """Each row's class, or a plain regression's prediction."""
    if decider.outcomes is None or outputs.decisions is None:
        return outputs.values[:, 0].astype(float)
    return pd.Series(decider.outcomes.classes).to_numpy()[outputs.decisions]


def require_free_names(features: list[str]) -> None:
    if taken := [name for name in NO_INPUTS if name in features]:
        raise InputError(f"The case file needs the column name '{taken[0]}', which the model's inputs use. Rename it.")


def type_notes(path: Path, rows: pd.DataFrame) -> list[str]:
    """CSV keeps every value, but not every pandas type."""
    lost = [name for name, dtype in rows.dtypes.items() if dtype.kind in "mM" or dtype.name == "category"]
    if path.suffix.lower() in _PARQUET or not lost:
        return []
    return [
        f"A CSV file gives {listed(lost)} back as plain values. If the model needs their pandas types to replay, name "
        f"a .parquet file with {opt('cases')}."
    ]


def write_cases(path: Path, table: pd.DataFrame) -> None:
    if path.suffix.lower() not in _PARQUET:
        write_rows(path, table)
        return
    with replacing(path, private=True) as scratch:
        try:
            table.to_parquet(scratch, index=False)
        except pa.ArrowException as error:
            raise InputError(
                f"Parquet cannot hold these cases ({error}). Name a .csv file with {opt('cases')}."
            ) from error


def read_cases(cases: Any) -> pd.DataFrame:
    """The rows of a case file or DataFrame, with each case's two rows together."""
    if not isinstance(cases, pd.DataFrame | str | Path):
        raise InputError(
            f"The cases are a {type(cases).__name__}. Pass the file that search wrote with {opt('cases')}."
        )
    table = cases.rename(columns=str) if isinstance(cases, pd.DataFrame) else _read_file(Path(cases))
    if CASE not in table.columns:
        raise InputError(
            f"This is no case file: it has no column '{CASE}'. To write one, run search with {opt('cases')}."
        )
    numbers, names = pd.factorize(table[CASE], use_na_sentinel=False)
    sizes = np.bincount(numbers, minlength=len(names))
    if len(odd := np.flatnonzero(sizes != 2)):
        raise InputError(
            f"Case {names[odd[0]]} has {sizes[odd[0]]} of the file's rows, but each case needs exactly two. "
            "Keep or remove both rows of a case, and give each case its own number."
        )
    return table.iloc[np.argsort(numbers, kind="stable")].reset_index(drop=True)


def _read_file(path: Path) -> pd.DataFrame:
    if path.suffix.lower() in _PARQUET:
        try:
            return pd.read_parquet(path)
        except (OSError, pa.ArrowException) as error:
            raise InputError(
                f"Cannot read {path}: {error}. Name the file that search wrote with {opt('cases')}."
            ) from error
    with suppress(InputError):
        if CASE in (table := read_rows(path)).columns:
            return table
    # A spreadsheet has saved the file again in a form of its own. It keeps the apostrophes that mark text.
    return TableFile(path, ReadOptions(people=False)).read().replace("^'", "", regex=True)
