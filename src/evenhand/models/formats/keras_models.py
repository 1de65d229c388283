"""Keras models on any backend, with one matrix input or one named input for each column."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError
from evenhand.models.base import Answer, MatrixModel, Model, OutputType
from evenhand.models.formats.feeding import in_batches_of, named_input
from evenhand.models.matrix import numeric_matrix

_HEADS: dict[str, OutputType] = {"sigmoid": "binary_sigmoid", "tanh": "binary_tanh"}


def adapt_keras(model: Any) -> Model:
    inputs = getattr(model, "inputs", None) or []
    if len(getattr(model, "outputs", None) or []) > 1:
        raise InputError("The Keras model has several outputs. Wrap it in a function that returns the one to audit.")
    if len(inputs) > 1 or isinstance(getattr(model, "input", None), dict):
        return KerasColumns(model)
    return KerasMatrix(model)


class KerasMatrix(MatrixModel):
    batch_rows = 8192

    def __init__(self, model: Any) -> None:
        self.original = model
        self.output_type = _head(model)
        self._batch = None
        if inputs := getattr(model, "inputs", None):  # a subclassed model records none
            self._batch, *self.row_shape = inputs[0].shape
            self.input_count = self.row_shape[0] if len(self.row_shape) == 1 else None

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        return numeric_matrix(rows)

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        return Answer(in_batches_of(self._batch, lambda batch: [_predict(self.original, batch)], matrix)[0])


class KerasColumns(Model):
    batch_rows = KerasMatrix.batch_rows

    def __init__(self, model: Any) -> None:
        self.original = model
        self.output_type = _head(model)
        self._by_name = isinstance(model.input, dict)
        self._inputs = dict(model.input) if self._by_name else {tensor.name: tensor for tensor in model.inputs}
        self.features = list(self._inputs)

    def answer(self, rows: pd.DataFrame) -> Answer:
        arrays = [
            named_input(rows.iloc[:, [place]], tensor.dtype, tensor.shape)
            for place, tensor in enumerate(self._inputs.values())
        ]
        inputs = dict(zip(self._inputs, arrays, strict=True)) if self._by_name else arrays
        return Answer(_predict(self.original, inputs))


def _predict(model: Any, inputs: Any) -> np.ndarray:
    output = model.predict_on_batch(inputs)
    return next(iter(output.values())) if isinstance(output, dict) and len(output) == 1 else output


def _head(model: Any) -> OutputType | None:
    """A single output's activation. A subclassed model's last layer need not be its last operation."""
    outputs = getattr(model, "outputs", None)
    if not outputs or outputs[0].shape[-1] != 1:
        return None
    activation = getattr(model.operations[-1] if hasattr(model, "operations") else model.layers[-1], "activation", None)
    return _HEADS.get(getattr(activation, "__name__", ""))
