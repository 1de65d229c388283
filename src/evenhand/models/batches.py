"""Whether a row's answer depends on chance, on its position or on its batch, and a cure for the last."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from evenhand.data.columns import is_number
from evenhand.data.source import Source
from evenhand.errors import InputError
from evenhand.models.base import Answer, Model, Wrapper
from evenhand.models.outputs import as_columns, asking
from evenhand.spelling import opt

# `position`: the same rows in the same order get the same answers, but not in another.
Unsteady = Literal["random", "position"] | None

# Single-precision sums differ by less than this share of the answers' scale when their order changes.
ROUNDING = 1e-4
_HALF_ROUNDING, _DOUBLE_ROUNDING = 2.0**-6, 1e-10

_ALONE, _SLICED_COLUMNS = 4, 8
_MOST_CODES, _MOST_ANCHORS = 64, 4096


@dataclass(frozen=True)
class Answers:
    """Raw answers, with text and the model's own decisions apart from numbers."""

    numbers: np.ndarray
    words: np.ndarray

    def __getitem__(self, rows: Any) -> "Answers":
        return Answers(self.numbers[rows], self.words[rows])

    def distance(self, other: "Answers", spared: int = 0) -> float:
        """The largest change as a share of the numbers' scale, after `spared` rows. Another decision is 1."""
        if self.numbers.shape != other.numbers.shape or self.words.shape != other.words.shape:
            return 1.0
        size = max(np.abs(it.numbers).max(initial=0) for it in (self, other)) or 1.0
        scale = min(size, np.ptp(self.numbers) + size / 50) if self.numbers.size else size
        moved = np.abs(self.numbers - other.numbers).max(axis=1, initial=0) / max(scale, min(size, 1), 1e-300)
        # A score that is rounded across the boundary changes its decision too.
        moved[(self.words != other.words).any(axis=1) & (moved == 0)] = 1
        return float(np.sort(moved)[-1 - spared])


def answers(model: Model, rows: pd.DataFrame) -> Answers:
    return _read(asking(model.answer, rows), len(rows))


def _read(answer: Answer, count: int) -> Answers:
    values, none = as_columns(answer.values, count), np.empty((count, 0))
    words = none if answer.decisions is None else as_columns(answer.decisions, count)
    with suppress(TypeError, ValueError):
        return Answers(np.nan_to_num(values.astype(float), posinf=0, neginf=0), words.astype(str))
    return Answers(none, values.astype(str))


class Anchored(Wrapper):
    """Every batch begins with the same real rows, which hold each category, so an encoder fitted on it never varies."""

    def __init__(self, model: Model, anchors: pd.DataFrame) -> None:
        super().__init__(model)
        self._anchors, self._own = anchors, answers(model, anchors)

    def answer(self, rows: pd.DataFrame) -> Answer:
        start, total = len(self._anchors), len(rows) + len(self._anchors)
        answer = self.model.answer(pd.concat([self._anchors, rows], ignore_index=True))
        if _read(answer, total)[:start].distance(self._own) > ROUNDING:
            raise _depends_on_batch()
        headed = isinstance(answer.values, pd.DataFrame)
        values = answer.values.iloc[start:] if headed else as_columns(answer.values, total)[start:]
        return Answer(values, None if answer.decisions is None else as_columns(answer.decisions, total)[start:])

    @property
    def notes(self) -> list[str]:
        note = "The model codes categories afresh in each batch, so every batch was given all that the table holds."
        return [*self.model.notes, note]


def steadied(model: Model, rows: pd.DataFrame, table: Source) -> tuple[Model, Unsteady]:
    """The model in a form whose answers do not depend on the batch. `rows` are its inputs for some of the table."""
    rows = rows.iloc[: max(2, model.batch_rows // 4)]
    whole = answers(model, rows)
    rounding = _rounding(whole.numbers)
    if _moved_by_order(model, rows, whole) > rounding:
        if model.draws or answers(model, rows).distance(whole) > rounding:
            return model, "random"
        cured = _anchored(model, rows, table, rounding)
        return (model, "position") if cured is None else (cured, None)
    moved = _moved_in_parts(model, rows, whole)
    # An estimator that works in doubles has no noise to hide a slight effect.
    exact = hasattr(model.original, "fit") and not _fits(whole.numbers, np.float32)
    if moved is not None and moved <= (_DOUBLE_ROUNDING if exact else rounding):
        return model, None
    if cured := _anchored(model, rows, table, rounding if moved is None or moved > rounding else _DOUBLE_ROUNDING):
        return cured, None
    if moved is None or moved <= rounding:
        return model, None
    raise _depends_on_batch()


def _anchored(model: Model, rows: pd.DataFrame, table: Source, rounding: float) -> Anchored | None:
    """None if anchors are no cure."""
    with suppress(InputError):
        anchored = Anchored(model, _anchors(table, rows))
        whole = answers(anchored, rows)
        moved = _moved_in_parts(anchored, rows, whole)
        if moved is not None and max(moved, _moved_by_order(anchored, rows, whole)) <= rounding:
            return anchored
    return None


def _moved_by_order(model: Model, rows: pd.DataFrame, whole: Answers) -> float:
    order = np.roll(np.random.default_rng(0).permutation(len(rows)), 1)
    return answers(model, rows.iloc[order]).distance(whole[order])


def _fits(numbers: np.ndarray, dtype: Any) -> bool:
    with np.errstate(over="ignore"):
        return bool((numbers.astype(dtype) == numbers).all())


def _rounding(numbers: np.ndarray) -> float:
    """Half precision, of either kind, leaves the last thirteen bits of a single empty."""
    halves = _fits(numbers, np.float32) and not (numbers.astype(np.float32).view(np.uint32) & 0x1FFF).any()
    return _HALF_ROUNDING if halves and (numbers % 1).any() else ROUNDING


def _moved_in_parts(model: Model, rows: pd.DataFrame, whole: Answers) -> float | None:
    """How far answers move in batches that are unlike the whole. None if they stay, but the model fails on some."""
    moved, failed = 0.0, False
    for part in _unlike_parts(rows, whole):
        try:
            # Rounding can tip a rare row's decision, or its rounded score.
            moved = max(moved, whole[part].distance(answers(model, rows.iloc[part]), spared=len(part) // 500))
        except InputError:
            failed = True
    return None if failed and moved <= ROUNDING else moved


def _unlike_parts(rows: pd.DataFrame, whole: Answers) -> Iterator[np.ndarray]:
    """The rows with the lowest answers, with the highest, some alone, and those that share a column's last value."""
    ranked = np.argsort((whole.numbers if whole.numbers.size else whole.words)[:, -1], kind="stable")
    quarter = max(1, len(rows) // 4)
    yield from (ranked[:quarter], ranked[-quarter:])
    yield from (ranked[[at]] for at in np.unique(np.linspace(0, len(rows) - 1, _ALONE).astype(int)))
    for name in sorted(_coded_columns(rows), key=lambda name: is_number(rows[name]))[:_SLICED_COLUMNS]:
        cells = rows[name].astype(str).to_numpy()
        yield np.flatnonzero(cells == max(cells, key=str))[:quarter]


def _coded_columns(rows: pd.DataFrame) -> list[str]:
    counts = {name: (it if is_number(it) else it.astype(str)).nunique(dropna=False) for name, it in rows.items()}
    return [
        name for name, count in counts.items() if count <= (_MOST_CODES if is_number(rows[name]) else len(rows) / 2)
    ]


@dataclass(frozen=True)
class _FirstRows:
    """The first row with each value of each of `columns`."""

    rows: pd.DataFrame
    columns: list[str]

    def fewest(self) -> "_FirstRows":
        first = ~np.all([self.rows[name].duplicated() for name in self.columns], axis=0)
        if first.sum() > _MOST_ANCHORS:
            raise _depends_on_batch()
        return _FirstRows(self.rows[first], self.columns)

    def __add__(self, other: "_FirstRows") -> "_FirstRows":
        return _FirstRows(pd.concat([self.rows, other.rows]), self.columns).fewest()


def _anchors(table: Source, rows: pd.DataFrame) -> pd.DataFrame:
    features = list(rows.columns)
    columns = list(dict.fromkeys([*_coded_columns(rows), *(it for it in features if not is_number(rows[it]))]))
    if not columns:
        raise _depends_on_batch()
    return table.reduce(lambda part: _FirstRows(part[features], columns).fewest(), features).rows


def _depends_on_batch() -> InputError:
    return InputError(
        "The model's answer for a row changes with the other rows that it is given, as when it scales, ranks or "
        "encodes each batch afresh. Fit those steps once, or run it on the whole table yourself and audit its answers "
        f"with {opt('prediction')}."
    )
