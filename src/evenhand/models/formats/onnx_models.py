"""ONNX graphs, with one matrix input or one named input for each column."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError, require
from evenhand.models.base import Answer, MatrixModel, Model, OutputType
from evenhand.models.binding import are_probabilities
from evenhand.models.formats.feeding import in_batches_of, named_input, original_names, spelt_codes

_TYPES = {"float": "float32", "double": "float64"}
_HEADS: dict[str, OutputType] = {"Sigmoid": "binary_sigmoid", "Tanh": "binary_tanh"}
_RESHAPES = frozenset({"Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"})


def adapt_onnx(model: Any) -> Model:
    onnx = require("onnx", "onnx")
    if isinstance(model, onnx.ModelProto):
        runtime = require("onnxruntime", "onnx")
        session, proto = runtime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"]), model
    elif model._model_path:  # a session tells nothing of its graph, so read that again
        session, proto = model, onnx.load(model._model_path, format="protobuf", load_external_data=False)
    else:
        session, proto = model, onnx.load_from_string(model._model_bytes)
    inputs = session.get_inputs()
    if len(inputs) == 1 and inputs[0].type != "tensor(string)":
        return OnnxMatrix(model, session, proto.graph)
    return OnnxColumns(model, session, proto.graph)


class OnnxModel(Model):
    def __init__(self, original: Any, session: Any, graph: Any) -> None:
        self.original, self._session = original, session
        self._inputs = session.get_inputs()
        first = self._inputs[0].shape
        self._batch = first[0] if first and isinstance(first[0], int) else None
        self._makers = {output: node for node in graph.node for output in node.output}
        self._categories = self._encoded_inputs(graph)
        self._scores, self._labels = _choose_outputs(session.get_outputs())
        self.classes = _class_labels(graph)
        self._margins: bool | None = None
        operation = self._source(self._scores)[0]
        if self.classes is not None:
            self.output_type = "categorical"
        else:
            self.output_type = "regression" if operation.endswith("Regressor") else _HEADS.get(operation)

    def _run(self, *arrays: np.ndarray) -> Answer:
        names = [self._scores] if self._labels is None else [self._scores, self._labels]

        def run(*batch: np.ndarray) -> list[Any]:
            scores, *labels = self._session.run(names, dict(zip([i.name for i in self._inputs], batch, strict=True)))
            if isinstance(scores, list):  # a map from class to probability for each row
                scores = np.array([[row[name] for name in self.classes or row] for row in scores])
            return [scores, *labels]

        scores, *labels = in_batches_of(self._batch, run, *arrays)
        if self._margins is None:
            # Converters give margins a scale, and even a sign, of their own.
            named = bool(labels) and self.classes is not None and np.isfinite(scores).all()
            self._margins = named and not are_probabilities(scores.reshape(len(scores), -1))
        return Answer(*labels) if self._margins else Answer(scores, *labels)

    @property
    def notes(self) -> list[str]:
        return ["The graph's scores are no probabilities, so only its decisions are used."] if self._margins else []

    def _source(self, name: str) -> tuple[str, str]:
        """The operation behind a value, past any reshaping, and the name of its result. An input has no operation."""
        while name in self._makers and self._makers[name].op_type in _RESHAPES:
            name = self._makers[name].input[0]
        return self._makers[name].op_type if name in self._makers else "", name

    def _encoded_inputs(self, graph: Any) -> dict[str, list[Any]]:
        encoders = [node for node in graph.node if node.op_type == "OneHotEncoder"]
        return {self._source(node.input[0])[1]: _listed_values(node, "cats") for node in encoders}


class OnnxMatrix(OnnxModel, MatrixModel):
    def __init__(self, original: Any, session: Any, graph: Any) -> None:
        super().__init__(original, session, graph)
        self.row_shape = [size if isinstance(size, int) else None for size in self._inputs[0].shape[1:]]
        self.input_count = self.row_shape[0] if len(self.row_shape) == 1 else None

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        return named_input(rows, _dtype(self._inputs[0]), rows.shape)

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        return self._run(matrix.astype(_dtype(self._inputs[0]), copy=False))


class OnnxColumns(OnnxModel):
    """Inputs of one column each are found by name. Wider ones take the features in order."""

    def __init__(self, original: Any, session: Any, graph: Any) -> None:
        super().__init__(original, session, graph)
        self._widths = [1 if len(each.shape) < 2 else each.shape[1] for each in self._inputs]
        if not all(isinstance(width, int) for width in self._widths):
            raise InputError("The ONNX model has inputs of no fixed width. Wrap it in a function of a DataFrame.")
        self.input_count = sum(self._widths)
        self.features = [each.name for each in self._inputs] if self.input_count == len(self._inputs) else None
        self._columns: dict[str, str] = {}

    def features_among(self, columns: Sequence[str]) -> list[str] | None:
        return self.features and original_names(self.features, columns, _as_identifier)

    def answer(self, rows: pd.DataFrame) -> Answer:
        if self.features:
            self._columns = dict(zip(self.features, rows.columns, strict=True))
        ends = np.cumsum(self._widths)
        inputs = zip(self._inputs, ends - self._widths, ends, strict=True)
        return self._run(*(named_input(rows.iloc[:, a:b], _dtype(each), each.shape) for each, a, b in inputs))

    @property
    def known_categories(self) -> dict[str, list[Any]]:
        # A number reaches a text input as text, so the category "1" covers the cell 1.
        return {
            self._columns[name]: [cell for cell in spelt_codes(known) if cell in known or not isinstance(cell, str)]
            for name, known in self._categories.items()
            if name in self._columns
        }


def _as_identifier(name: str) -> str:
    """A column's name as skl2onnx writes it."""
    return re.sub(r"^(?=\d)|[^\w+]", "_", name)


def _dtype(tensor: Any) -> str:
    name = tensor.type.removeprefix("tensor(").removesuffix(")")
    return _TYPES.get(name, name)


def _choose_outputs(outputs: list[Any]) -> tuple[str, str | None]:
    """The output that holds scores, and the one that holds the model's own decisions, if any."""
    scores = [output.name for output in outputs if re.search("float|double", output.type)]
    labels = [output.name for output in outputs if output.name not in scores and output.name != "class_labels"]
    if len(scores) > 1:
        scores = [name for name in scores if re.search("prob|logit", name, re.IGNORECASE)]
        if len(scores) != 1:
            raise InputError("The ONNX model has several outputs. Wrap it in a function that returns the one to audit.")
    if not scores:
        return labels[0], None
    return scores[0], labels[0] if len(labels) == 1 and "label" in labels[0].lower() else None


def _class_labels(graph: Any) -> list[Any] | None:
    """The classes in the order of the scores, from a classifier, a ZipMap, or the table that skl2onnx looks up."""
    for node in reversed(graph.node):
        if found := _listed_values(node, "classlabels"):
            return found
    tables = [table for table in graph.initializer if re.fullmatch(r"classes\d*", table.name)]
    return require("onnx", "onnx").numpy_helper.to_array(tables[0]).tolist() if len(tables) == 1 else None


def _listed_values(node: Any, prefix: str) -> list[Any]:
    lists = [attribute for attribute in node.attribute if attribute.name.startswith(prefix)]
    return [value for each in lists for value in (*each.ints, *(text.decode() for text in each.strings))]
