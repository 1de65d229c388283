"""PyTorch modules: batched, in eval mode, and left as they were found."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd
import torch

from evenhand.errors import InputError
from evenhand.models.base import Activation, Answer, MatrixModel, activation_named
from evenhand.models.matrix import numeric_matrix
from evenhand.models.outputs import one_output
from evenhand.models.stack import plain_layers, run_stack
from evenhand.spelling import opt

_LINEAR = ("Addmm", "Mm", "Mv")
_RESHAPES = ("View", "Squeeze", "Unsqueeze", "Select", "Slice", "Reshape", "UnsafeView", "ToCopy", "Clone", "Alias")

# For each module in use, how many blocks are using it and which of its parts were training. Threads may share one.
_MODES: dict[int, tuple[int, list[torch.nn.Module]]] = {}
_MODES_LOCK = threading.Lock()


class Network(MatrixModel):
    # Small enough for a narrow network's activations to stay in cache.
    batch_rows = 8192
    encoding: Any = None  # A surrogate's, from the table to its matrix.

    def __init__(self, module: torch.nn.Module, device: str | None = None) -> None:
        self.original = module
        # A compiled module would compile again for each size of batch.
        self.module = module = getattr(module, "_orig_mod", module)
        weight = next((tensor for tensor in module.parameters() if tensor.is_floating_point()), torch.empty(0))
        self.dtype = weight.dtype
        placed = device is None or (device == "auto" and weight.device.type != "cpu")
        self.device = weight.device if placed else choose_device(str(device))
        if self.device != weight.device:
            self.module = copy.deepcopy(module).to(self.device)
        if (names := getattr(module, "feature_names_in_", None)) is not None:
            self.features = [str(name) for name in names]
        if isinstance(module, torch.nn.Sequential | torch.nn.Linear):
            first = module[0] if isinstance(module, torch.nn.Sequential) and len(module) else module
            self.input_count = getattr(first, "in_features", None)

    @property
    def traceable(self) -> "Network | None":
        """TorchScript runs its operations out of Python's sight."""
        return None if any(isinstance(part, torch.jit.ScriptModule) for part in self.module.modules()) else self

    @property
    def editable(self) -> "Network":
        return self

    def input_slope(self, blank: np.ndarray) -> float | None:
        return 1 / 255 if self.dtype == torch.uint8 else None

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        return numeric_matrix(rows, np.float64 if self.dtype == torch.float64 else np.float32)

    def tensor(self, matrix: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(matrix).to(self.device, self.dtype)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """The module's output tensor, with gradients. Call it inside `evaluating`."""
        output = self.module(inputs.clone())  # The module may work in place.
        output = one_output(tuple(output) if isinstance(output, list) else output, self.choice)
        if not isinstance(output, torch.Tensor):
            raise InputError(f"The module returned a {type(output).__name__}. Wrap it so that it returns one tensor.")
        return output

    def answer(self, rows: pd.DataFrame) -> Answer:
        """Table rows always go through the module's own call, so that a re-check shares nothing with a search."""
        return self._run(self.encode(rows), None)

    def answer_matrix(self, matrix: np.ndarray) -> Answer:
        return self.matrix_answerer()(matrix)

    def matrix_answerer(self) -> Callable[[np.ndarray], Answer]:
        layers = plain_layers(self.module) if self.device.type == "cpu" else None
        return lambda matrix: self._run(matrix, layers if matrix.ndim == 2 else None)

    def _run(self, matrix: np.ndarray, layers: list[torch.nn.Module] | None) -> Answer:
        with self.evaluating(), torch.no_grad():
            inputs = self.tensor(matrix)
            output = self.forward(inputs) if layers is None else one_output(run_stack(layers, inputs), self.choice)
            return Answer(as_array(output))

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch dropout and batch norm to inference, then give each part its own mode back."""
        module = self.module
        with _MODES_LOCK:
            users, training = _MODES.get(id(module)) or (0, _switch_off_training(module))
            _MODES[id(module)] = users + 1, training
        try:
            yield
        finally:
            with _MODES_LOCK:
                users, training = _MODES.pop(id(module))
                if users > 1:
                    _MODES[id(module)] = users - 1, training
                else:
                    for part in training:
                        part.training = True

    def matrix_activation(self, matrix: np.ndarray) -> Activation:
        """Read the last operation from the autograd graph."""
        step: Any = None
        with suppress(RuntimeError), self.evaluating(), torch.enable_grad():
            step = self.forward(self.tensor(matrix).requires_grad_()).grad_fn
        while step is not None and step.name().startswith(_RESHAPES):
            step = step.next_functions[0][0]
        return "other" if step is None else activation_named(step.name().partition("Backward")[0], _LINEAR)


def _switch_off_training(module: torch.nn.Module) -> list[torch.nn.Module]:
    training = [part for part in module.modules() if getattr(part, "training", False)]
    for part in training:
        part.training = False
    return training


def as_array(tensor: torch.Tensor) -> np.ndarray:
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.dtype in (torch.float16, torch.bfloat16) else tensor).numpy()


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"Device '{name}' is not available here. Use {opt('device', 'cpu')} or {opt('device', 'auto')}."
        ) from error
