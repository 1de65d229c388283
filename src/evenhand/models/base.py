"""What Evenhand needs from a model. Adapters pass outputs on as they come; a Decider gives them their meaning."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from evenhand.data.names import match_name
from evenhand.data.values import Value

OutputType = Literal["binary_sigmoid", "binary_tanh", "binary_with_logits", "categorical", "regression"]
# A network's last operation.
Activation = Literal["sigmoid", "tanh", "softmax", "log_softmax", "linear", "other"]
# What adds up to a model's log-odds or prediction. A forest's trees add up to a probability, so it has none.
Structure = Literal["linear", "trees"]


@dataclass(frozen=True)
class Answer:
    """A model's outputs for a batch, one row each.

    `values` holds numbers, or hard labels for a model that gives nothing else. `decisions` holds the model's own
    choice of class, where that may differ from its highest score: one of its `classes`, or else an output's position.
    """

    values: Any
    decisions: Any = None


class Model(ABC):
    """An adapter. It sets what the model records about itself and leaves the rest None.

    `choice` picks one of several outputs. A model that `draws` its decisions at random is given a seed.
    Analyses never ask what class a model is, only what it offers.
    """

    original: Any
    features: list[str] | None = None
    input_count: int | None = None
    classes: list[Value] | None = None
    output_type: OutputType | None = None
    batch_rows: int = 65_536
    choice: Sequence[str] = ()
    draws: bool = False
    takes_groups: bool = False
    takes_text: bool = False  # Its one input is a column of strings.
    hides_chance: bool = False  # It is asked only once for each input, so nothing shows if it answers at random.
    takes_matrix: bool = False  # It offers `encode` and `answer_matrix`.
    takes_categoricals: bool = False  # Outside Evenhand, its `known_categories` must come as pandas categoricals.
    has_own_cut: bool = True  # Otherwise, cutting its scores at a half is only our assumption.
    has_margins: bool = False
    names: Mapping[str, Any] = {}  # What a function calls those inputs whose names were not text.
    structure: Structure | None = None
    recorded: Any = None  # For a network of images, its layers' values, once they have been asked for.

    @abstractmethod
    def answer(self, rows: pd.DataFrame) -> Answer:
        """Run the model on at most `batch_rows` rows, which hold exactly its inputs, in order."""

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """The matrix for rows that hold exactly the model's inputs."""
        raise NotImplementedError

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        raise NotImplementedError

    def matrix_answerer(self) -> Callable[[np.ndarray], Answer]:
        """`answer_matrix`, for a run of batches during which the model does not change."""
        return self.answer_matrix

    def margins(self, inputs: Any) -> np.ndarray:
        """Where it `has_margins`, the scores before they become probabilities, for rows or for its matrix."""
        raise NotImplementedError

    @property
    def trees(self) -> Any:
        """Where its structure is trees, what shap's TreeExplainer reads, if anything."""
        return self.original

    def spans(self, features: list[str]) -> dict[str, slice]:
        """The columns of the matrix that each input fills."""
        return {name: slice(position, position + 1) for position, name in enumerate(features)}

    @property
    def traceable(self) -> Any:
        """The model as a Network whose layers can be followed, or None."""
        return None

    @property
    def editable(self) -> Any:
        """The model as a Network whose dense layers can be changed in a copy, or None."""
        return None

    @property
    def estimator(self) -> Any:
        """The model as a scikit-learn estimator that takes its inputs by name, or None."""
        named = hasattr(self.original, "get_params") and hasattr(self.original, "feature_names_in_")
        return self.original if named else None

    def afresh(self) -> AbstractContextManager[Any]:
        """Inside this block, a model that remembers its answers works them out again."""
        return nullcontext()

    def choose_output(self, choice: Sequence[str]) -> None:
        self.choice = choice

    def features_among(self, columns: list[str]) -> list[str] | None:
        """The recorded inputs under the table's names for them."""
        return self.features and [match_name(name, columns, self.respell_name) for name in self.features]

    def further_inputs(self, features: list[str], rows: pd.DataFrame, sensitive: list[str]) -> list[str]:
        """If it `takes_groups`, the columns beside `features` that hold them. Only their values show which."""
        return []

    def reads_alike(self, text: str, other: str) -> bool:
        """Whether two texts differ only where it does not read, as far as it can tell."""
        return False

    def respell_name(self, name: str) -> str:
        """A column's name as the model's library would record it."""
        return name

    def activation(self, rows: pd.DataFrame) -> Activation | None:
        """None for a model that is no network."""
        return None

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        """The categories that each input had in training, where the model records them."""
        return {}

    @property
    def ignored(self) -> set[str]:
        """The columns that it is handed, but is known to throw away."""
        return set()

    @property
    def notes(self) -> list[str]:
        """What was assumed in feeding the model."""
        return []


def activation_named(operation: str, linear: Sequence[str] = ()) -> Activation:
    """From an operation's name in PyTorch, Keras or ONNX."""
    name = "linear" if operation in linear else operation.lower().replace("logsoftmax", "log_softmax")
    return next((it for it in get_args(Activation) if it == name), "other")


def categories_among(model: Model, features: list[str]) -> dict[str, list[Any]]:
    """The model's training categories, under the table's names for its inputs."""
    known = {match_name(name, features, model.respell_name): it for name, it in model.known_categories.items()}
    return {name: categories for name, categories in known.items() if name in features}


class Wrapper(Model):
    """Another model, with a step before or after it."""

    def __init__(self, model: Model) -> None:
        self.model, self.structure, self.names = model, model.structure, model.names
        for name in ("original", "features", "input_count", "classes", "output_type", "batch_rows", "choice", "draws"):
            setattr(self, name, getattr(model, name))

    def activation(self, rows: pd.DataFrame) -> Activation | None:
        return self.model.activation(rows)

    @property
    def trees(self) -> Any:
        return self.model.trees

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        return self.model.known_categories

    @property
    def ignored(self) -> set[str]:
        return self.model.ignored

    @property
    def notes(self) -> list[str]:
        return self.model.notes


class MatrixModel(Model):
    """A model whose inputs become a matrix column by column, so that variants can be made without pandas."""

    takes_matrix = True
    row_shape: list[int | None] | None = None
    processor: Any = None  # Its own way from a Pillow image to an array.

    @property
    def image_network(self) -> Any:
        """For images, which no mimic can stand in for: the model as a Network whose layers can be followed, or None."""
        return self.traceable

    def input_slope(self, blank: np.ndarray) -> float | None:
        """What it multiplies an input like `blank` by before any weights, if that is known. Bytes count as 1/255."""
        return None

    def answer(self, rows: pd.DataFrame) -> Answer:
        return self.answer_matrix(self.encode(rows))

    def matrix_activation(self, matrix: np.ndarray) -> Activation | None:
        return None

    def activation(self, rows: pd.DataFrame) -> Activation | None:
        return self.matrix_activation(self.encode(rows.iloc[:2]))
