"""What a library must do for its models to be refitted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

_CLOSE = 1e-6
_TRIAL_ROWS = 200


@dataclass(frozen=True)
class Settings:
    """`complexity` scales the model's main setting of that. A model that `can_continue` may go `onward`."""

    seed: int
    complexity: float = 1
    onward: bool = False


class Learner(ABC):
    """Scores are the probability of the second class."""

    suits: bool
    can_continue = False
    tries_cuts = False  # Its time grows with the distinct values of its inputs.
    is_random = False  # Another seed gives another model.

    def __init__(self, final: Any) -> None:
        self.final = final

    def typed(self, inputs: Any) -> Any:
        return inputs

    def silenced(self, inputs: Any) -> Any:
        """Inputs from whose constant columns a fit takes no weight."""
        return inputs

    @abstractmethod
    def nearby(self, complexity: float) -> dict[str, Any]:
        """The changed setting, if the model has one for its complexity."""

    @abstractmethod
    def fit(
        self, inputs: Any, places: np.ndarray, labels: np.ndarray, weights: np.ndarray, settings: Settings, soft: bool
    ) -> Any:
        """On the rows at `places`, which if `soft` come in pairs. Weights of classes are not applied again."""

    @abstractmethod
    def scores(self, fitted: Any, inputs: Any) -> np.ndarray: ...

    @abstractmethod
    def shift(self, fitted: Any, amount: float) -> bool:
        """Add to every row's raw score, in place, if the model has somewhere to add it."""

    def move(self, fitted: Any, inputs: Any, score: float, cut: float) -> bool:
        """Change a model in place so that what scored `score` scores `cut`. A raw score may be in any unit."""
        inputs = rows_at(inputs, np.arange(min(inputs.shape[0], _TRIAL_ROWS)))
        before = self.scores(fitted, inputs)
        row, inside = np.abs(before - 0.5).argmin(), np.clip([score, cut], _CLOSE, 1 - _CLOSE)
        wanted = float(np.diff(special.logit(inside))[0])
        if not self.shift(fitted, 0.5):
            return False
        moved = float(np.diff(special.logit([before[row], self.scores(fitted, inputs)[row]]))[0])
        return self.shift(fitted, 0.5 * wanted / moved - 0.5 if np.isfinite(moved) and moved > 0 else -0.5)


def rows_at(inputs: Any, places: np.ndarray) -> Any:
    if hasattr(inputs, "iloc"):
        return inputs.iloc[places].reset_index(drop=True)
    return inputs.tocsr()[places] if hasattr(inputs, "tocsr") else inputs[places]
