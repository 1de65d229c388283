"""A model bound to its inputs, classes and threshold: rows in, checked scores and decisions out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from evenhand.data.outcomes import Outcomes
from evenhand.errors import InputError
from evenhand.models.base import Answer, MatrixModel, Model

# What the model's numbers are.
Head = Literal["sigmoid", "tanh", "logit", "probabilities", "logits", "labels", "regression"]

_RANGES = {"sigmoid": (0.0, 1.0), "tanh": (-1.0, 1.0), "probabilities": (0.0, 1.0)}


@dataclass(frozen=True)
class Outputs:
    """`values[..., c]` is class c's probability, or a regression's one prediction. `decisions` are class positions.

    A regression without a threshold has no decisions. A model that gives only labels has probabilities of 0 and 1.
    """

    values: np.ndarray
    decisions: np.ndarray | None

    @classmethod
    def join(cls, parts: Sequence["Outputs"]) -> "Outputs":
        if len(parts) == 1:
            return parts[0]
        decisions = [part.decisions for part in parts if part.decisions is not None]
        return cls(np.concatenate([part.values for part in parts]), np.concatenate(decisions) if decisions else None)


@dataclass(frozen=True)
class Decider:
    """`order[i]` is the class position of the model's output i. Plain regression has no `outcomes`."""

    model: Model
    features: list[str]
    head: Head
    outcomes: Outcomes | None
    order: tuple[int, ...] = ()
    threshold: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def regression(self) -> bool:
        return self.head == "regression"

    def predict(self, rows: pd.DataFrame) -> Outputs:
        """Score rows that hold at least the model's inputs."""
        inputs = rows[self.features]
        return self._in_batches(len(inputs), lambda batch: self.model.answer(inputs.iloc[batch]))

    def predict_matrix(self, matrix: np.ndarray) -> Outputs:
        """Score rows that a MatrixModel has encoded."""
        model = self.model
        assert isinstance(model, MatrixModel)
        return self._in_batches(len(matrix), lambda batch: model.answer_matrix(matrix[batch]))

    def scores(self, outputs: Outputs) -> np.ndarray:
        """The favourable outcome's probability, or the prediction. Asks the user if that outcome is unknown."""
        if self.regression or self.outcomes is None:
            return outputs.values[..., 0]
        favourable = self.outcomes.require_favourable()
        if len(favourable) == 1:
            return outputs.values[..., favourable[0]]
        return outputs.values[..., list(favourable)].sum(axis=-1)

    def favoured(self, outputs: Outputs) -> np.ndarray:
        """Whether each decision is the favourable outcome."""
        if self.outcomes is None or outputs.decisions is None:
            raise InputError("A regression makes no decisions. Pass --threshold to turn its predictions into some.")
        is_favourable = np.zeros(len(self.outcomes.classes), dtype=bool)
        is_favourable[list(self.outcomes.require_favourable())] = True
        return is_favourable[outputs.decisions]

    def _in_batches(self, count: int, ask: Callable[[slice], Answer]) -> Outputs:
        if not count:
            width = 1 if self.regression or self.outcomes is None else len(self.outcomes.classes)
            return Outputs(np.empty((0, width)), None if self.outcomes is None else np.empty(0, dtype=np.intp))
        step = self.model.batch_rows
        batches = [slice(start, min(start + step, count)) for start in range(0, count, step)]
        return Outputs.join([self.read(asking(ask, batch), batch.stop - batch.start) for batch in batches])

    def read(self, answer: Answer, count: int) -> Outputs:
        """Check and interpret the model's answer for `count` rows."""
        values = as_columns(answer.values, count)
        if self.outcomes is None:
            return Outputs(self._checked(values, 1), None)
        if self.head == "regression":
            values = self._checked(values, 1)
            return Outputs(values, self._cut(values[:, 0]))
        if self.head == "labels":
            decisions = self._positions(values, count)
            return Outputs(np.eye(len(self.outcomes.classes))[decisions], decisions)
        probabilities, decisions = self._classify(values, len(self.outcomes.classes))
        if self.threshold is not None:
            decisions = self._cut(probabilities[:, self.outcomes.require_positive()])
        elif answer.decisions is not None:
            decisions = self._positions(as_columns(answer.decisions, count), count)
        return Outputs(probabilities, decisions)

    def _classify(self, values: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities in class order, and the class that the scores point to."""
        single = self.head in ("sigmoid", "tanh", "logit")
        values = self._checked(values, 1 if single else len(self.order))
        if single:
            high = values[:, 0]
            chosen = (high >= (0.5 if self.head == "sigmoid" else 0)).astype(np.intp)
            high = (high + 1) / 2 if self.head == "tanh" else high
            columns: Any = _logistic(high) if self.head == "logit" else (1 - high, high)
        elif self.head == "logits" and values.shape[1] == 2:
            chosen = (values[:, 1] > values[:, 0]).astype(np.intp)
            columns = _logistic(values[:, 1] - values[:, 0])
        else:
            chosen = values.argmax(axis=1)
            columns = (special.softmax(values, axis=1) if self.head == "logits" else values).T
        probabilities = np.zeros((classes, len(values)), dtype=values.dtype)
        for position, column in zip(self.order, columns, strict=True):
            probabilities[position] = column
        in_order = self.order == tuple(range(len(self.order)))
        return probabilities.T, chosen if in_order else np.array(self.order)[chosen]

    def _cut(self, scores: np.ndarray) -> np.ndarray:
        assert self.outcomes is not None and self.threshold is not None
        positive = self.outcomes.require_positive()
        return np.where(scores >= self.threshold, positive, 1 - positive)

    def _positions(self, labels: np.ndarray, count: int) -> np.ndarray:
        assert self.outcomes is not None
        _require_width(labels, 1)
        if self.model.classes is None:
            positions = self.outcomes.codes(labels[:, 0])
        else:
            own = Outcomes(self.model.classes, [], None, ()).codes(labels[:, 0])
            positions = np.array([*self.order, -1])[own]
        if blank := np.count_nonzero(positions < 0):
            raise _not_a_number(blank, count)
        return positions

    def _checked(self, values: np.ndarray, width: int) -> np.ndarray:
        _require_width(values, width)
        values = as_floats(values)
        if self.head in _RANGES:
            low, high = _RANGES[self.head]
            if values.min() < low - 1e-6 or values.max() > high + 1e-6:
                raise InputError(
                    f"The model returned values from {values.min():.3g} to {values.max():.3g}, but its outputs were "
                    f"taken to lie between {low:g} and {high:g}. Say what they are with --output-type."
                )
        return values


def _logistic(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both classes' probabilities, each exact even where it is tiny."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(logits)), 1 / (1 + np.exp(-logits))


def asking(ask: Callable[[Any], Any], rows: Any) -> Any:
    """Call the user's model, and turn its failure into one message."""
    try:
        return ask(rows)
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        raise InputError(
            f"The model failed on the data ({type(error).__name__}: {reason}). "
            "Check that it gets the inputs that it was trained on; --feature lists them and --exclude leaves one out."
        ) from error


def as_columns(output: Any, count: int) -> np.ndarray:
    """A model's output as a matrix with one row for each input row."""
    values = asking(np.asarray, output.detach().cpu() if hasattr(output, "detach") else output)
    if values.ndim == 0 and count == 1 and output is not None:
        values = values.reshape(1)
    if values.ndim == 0 or len(values) != count or sum(size != 1 for size in values.shape[1:]) > 1 or not values.size:
        raise InputError(
            f"The model returned the wrong shape, {values.shape}, for {count:,} rows. "
            "It must return one value, or one value per class, for each row."
        )
    return values.reshape(count, -1)


def as_floats(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        try:
            values = values.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError("The model returned text where scores were expected. Leave out --output-type.") from error
    if not np.isfinite(values).all():
        raise _not_a_number(np.count_nonzero(~np.isfinite(values).all(axis=1)), len(values))
    return values


def _require_width(values: np.ndarray, width: int) -> None:
    if values.shape[1] != width:
        raise InputError(
            f"The model returned the wrong shape: {values.shape[1]} values a row, where {width} were expected. "
            "Check --output-type."
        )


def _not_a_number(bad: int, count: int) -> InputError:
    return InputError(
        f"The model returned NaN or infinity for {bad:,} of {count:,} rows in a batch. "
        "Blank inputs are the usual cause: fill them in, or give the model an imputer."
    )
