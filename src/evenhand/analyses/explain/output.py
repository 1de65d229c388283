"""The one number a row that is explained: the log-odds of the favourable outcome, or a regression's prediction."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from evenhand.models.base import Answer
from evenhand.models.decider import Decider, Outputs
from evenhand.models.outputs import as_columns, as_floats, asking

Scale = Literal["log_odds", "prediction"]

_COARSEST_FLOOR = 0.01


@dataclass(frozen=True)
class Output:
    """Log-odds come from the model's own logits where it has them, since probabilities round to 0 and 1.

    `floor` stands in for a probability of 0. `margin` is the sign that makes the model's margins the log-odds, or 0.
    """

    decider: Decider
    classes: tuple[int, ...] = ()
    floor: float = 0.0
    margin: int = 0
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, decider: Decider, trial: pd.DataFrame) -> "Output":
        if decider.regression:
            return cls(decider)
        outputs = decider.predict(trial)
        output = cls._for_classes(decider, outputs)
        if decider.head in ("logit", "logits"):
            return output
        sides = output._sides(outputs)
        if margin := _margin_sign(decider, trial, sides[0]):
            return replace(output, margin=margin)
        return output._floored(sides, outputs.values.dtype)

    @classmethod
    def _for_classes(cls, decider: Decider, outputs: Outputs) -> "Output":
        outcomes = decider.outcomes
        assert outcomes is not None and outputs.decisions is not None
        if outcomes.favourable or outcomes.binary:
            return cls(decider, outcomes.require_favourable())
        commonest = int(np.bincount(outputs.decisions).argmax())
        note = f"The outcome explained is the commonest, {outcomes.name([commonest])}, as none is named favourable."
        return cls(decider, (commonest,), notes=(note,))

    def _floored(self, sides: np.ndarray, dtype: np.dtype) -> "Output":
        """A model that answers in coarse steps, as a forest does, gets half its smallest step for a floor."""
        finest = float(np.finfo(dtype).eps)
        certain = bool((sides <= 0).any())
        if not certain and 2 * len(np.unique(sides[0])) > sides.shape[1]:
            return replace(self, floor=finest)
        floor = float(np.clip(sides[sides > finest].min() / 2, finest, _COARSEST_FLOOR))
        note = (
            f"Probabilities of 0 and 1 have no log-odds, so they are read as {floor:.2g} from either end. "
            "The size of the log-odds depends on that choice."
        )
        return replace(self, floor=floor, notes=(*self.notes, note) if certain else self.notes)

    @property
    def scale(self) -> Scale:
        return "prediction" if self.decider.regression else "log_odds"

    @property
    def outcome(self) -> str | None:
        outcomes = self.decider.outcomes
        return outcomes.name(self.classes) if outcomes and self.classes else None

    def __call__(self, inputs: pd.DataFrame | np.ndarray) -> np.ndarray:
        """Takes rows of exactly the model's inputs, or a MatrixModel's encoding of them."""
        step = self.decider.model.batch_rows
        batches = [self._batch(inputs[start : start + step]) for start in range(0, len(inputs), step)]
        return np.concatenate([np.empty(0), *batches])

    def scores(self, inputs: pd.DataFrame) -> np.ndarray:
        """The outcome's probability as the model gives it, or the prediction."""
        outputs = self.decider.predict(inputs)
        return outputs.values[:, 0].astype(float) if self.decider.regression else self._sides(outputs)[0]

    def _batch(self, inputs: pd.DataFrame | np.ndarray) -> np.ndarray:
        decider = self.decider
        if self.margin:
            return self.margin * as_floats(asking(decider.model.margins, inputs))
        if decider.head in ("logit", "logits"):
            return self._from_logits(as_floats(as_columns(asking(self._answer, inputs).values, len(inputs))))
        outputs = decider.predict_matrix(inputs) if isinstance(inputs, np.ndarray) else decider.predict(inputs)
        if decider.regression:
            return outputs.values[:, 0]
        sides = self._sides(outputs)
        finest = np.finfo(outputs.values.dtype).eps
        logs = np.log(np.where(sides > finest, sides, self.floor))
        return logs[0] - logs[1]

    def _answer(self, inputs: pd.DataFrame | np.ndarray) -> Answer:
        model = self.decider.model
        if isinstance(inputs, np.ndarray):
            return model.answer_matrix(inputs)
        return model.answer(inputs)

    def _sides(self, outputs: Outputs) -> np.ndarray:
        """The probability of the outcome, and that of all others."""
        values = outputs.values
        chosen = np.isin(np.arange(values.shape[1]), self.classes)
        return np.array([chosen, ~chosen], dtype=float) @ values.T

    def _from_logits(self, logits: np.ndarray) -> np.ndarray:
        chosen = np.isin(self.decider.order, self.classes)
        logits = logits.astype(float)
        if chosen.all() or not chosen.any():
            return np.zeros(len(logits))
        if len(chosen) > 2:
            return special.logsumexp(logits[:, chosen], axis=1) - special.logsumexp(logits[:, ~chosen], axis=1)
        second = logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]
        return second if chosen[1] else -second


def _margin_sign(decider: Decider, trial: pd.DataFrame, probabilities: np.ndarray) -> int:
    """Whether the model's margins are the log-odds (1), their negative (-1) or neither."""
    if not decider.model.has_margins or len(decider.order) != 2 or decider.head == "labels":
        return 0
    margins = asking(decider.model.margins, trial)
    if margins.ndim != 1:
        return 0
    fits = (sign for sign in (1, -1) if np.allclose(special.expit(sign * margins), probabilities, rtol=0, atol=1e-6))
    return next(fits, 0)
