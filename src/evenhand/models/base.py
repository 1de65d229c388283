"""What Evenhand needs from a model. Adapters pass outputs on as they come; a Decider gives them their meaning."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from evenhand.data.values import Value

OutputType = Literal["binary_sigmoid", "binary_tanh", "binary_with_logits", "categorical", "regression"]


@dataclass(frozen=True)
class Answer:
    """A model's outputs for a batch, one row each.

    `values` holds numbers, or hard labels for a model that gives nothing else. `decisions` holds the model's own
    choice of class, where that may differ from its highest score.
    """

    values: Any
    decisions: Any = None


class Model(ABC):
    """An adapter. It sets what the model records about itself and leaves the rest None."""

    original: Any
    features: list[str] | None = None
    input_count: int | None = None
    classes: list[Value] | None = None
    output_type: OutputType | None = None
    batch_rows: int = 65_536

    @abstractmethod
    def answer(self, rows: pd.DataFrame) -> Answer:
        """Run the model on at most `batch_rows` rows, which hold exactly its inputs, in order."""

    def features_among(self, columns: list[str]) -> list[str] | None:
        """The recorded inputs under the table's names for them, which some libraries alter."""
        return self.features

    def suggest_output_type(self, rows: pd.DataFrame) -> OutputType | None:
        """The output type, where the model's structure shows it."""
        return self.output_type

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        """The categories that each input had in training, where the model records them."""
        return {}

    @property
    def notes(self) -> list[str]:
        """What was assumed in feeding the model."""
        return []


class MatrixModel(Model):
    """A model whose inputs become a matrix column by column, so that variants can be made without pandas."""

    row_shape: list[int | None] | None = None

    @abstractmethod
    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """The matrix for rows that hold exactly the model's inputs."""

    @abstractmethod
    def answer_matrix(self, matrix: np.ndarray) -> Answer: ...

    def spans(self, features: list[str]) -> dict[str, slice]:
        """The columns of the matrix that each input fills."""
        return {name: slice(position, position + 1) for position, name in enumerate(features)}

    def answer(self, rows: pd.DataFrame) -> Answer:
        return self.answer_matrix(self.encode(rows))

    def suggest_for_matrix(self, matrix: np.ndarray) -> OutputType | None:
        return self.output_type

    def suggest_output_type(self, rows: pd.DataFrame) -> OutputType | None:
        return self.suggest_for_matrix(self.encode(rows.iloc[:2]))
