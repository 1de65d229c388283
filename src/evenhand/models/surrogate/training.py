"""Fitting the surrogate, with early stopping. Every random choice comes from its own seed."""

import copy
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import nn

from evenhand.models.surrogate.encoding import Encoding
from evenhand.models.surrogate.network import DROPOUT, Surrogate, build

HELD_OUT_SHARE = 0.2
VALIDATION_SHARE = 0.1

_RATE = 0.01
_DECAY = 0.05
_PATIENCE = 2
_SLOWDOWNS = 2
_MEASURING_ROWS = 8192
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Examples:
    """`targets` has a column of probabilities for each class, or one column of amounts.

    The index of `inputs` says whose row each is. A person's examples all fall on one side of the split.
    """

    inputs: pd.DataFrame
    targets: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    epochs: int
    batch_size: int | None = None
    seed: int = 0
    sensitive: tuple[str, ...] = ()
    dropout: float = DROPOUT


@dataclass(frozen=True)
class _Tensors:
    inputs: torch.Tensor
    targets: torch.Tensor
    weights: torch.Tensor

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, positions: np.ndarray) -> "_Tensors":
        index = torch.from_numpy(positions)
        return _Tensors(*(each.index_select(0, index) for each in (self.inputs, self.targets, self.weights)))

    def loss(self, outputs: torch.Tensor) -> torch.Tensor:
        if self.targets.shape[1] == 1:
            return ((outputs - self.targets).square() * self.weights).mean()
        return -(outputs.log_softmax(1) * (self.targets * self.weights)).sum() / len(self)


def train(examples: Examples, recipe: Recipe, report: Callable[[float], None] = lambda share: None) -> Surrogate:
    random = np.random.default_rng(recipe.seed)
    held_out, validation, training = _split(examples, random)
    encoding = Encoding.fit(examples.inputs, recipe.sensitive)
    targets, amounts = examples.targets, examples.targets.shape[1] == 1
    centre, spread = (float(targets[training].mean()), float(targets[training].std()) or 1.0) if amounts else (0, 1)
    weights = examples.weights[:, None] / examples.weights.mean()
    arrays = encoding.encode(examples.inputs), (targets - centre) / spread, weights
    with _one_thread(), torch.inference_mode(False), torch.enable_grad():
        everyone = _Tensors(*(torch.from_numpy(each).float() for each in arrays))
        module = build(encoding.width, recipe.hidden, targets.shape[1])
        _fit(module, everyone.take(training), everyone.take(validation), recipe, random, report)
        module.output.weight.data.mul_(spread)
        module.output.bias.data.mul_(spread).add_(centre)
    return Surrogate(module, encoding, np.unique(examples.inputs.index[held_out]))


def _split(examples: Examples, random: np.random.Generator) -> list[np.ndarray]:
    """Positions of the held-out, validation and training examples. People are dealt out class by class."""
    _, first, person = np.unique(examples.inputs.index, return_index=True, return_inverse=True)
    order = np.lexsort((random.random(len(first)), examples.targets[first].argmax(axis=1)))
    hand = np.empty(len(first), dtype=np.intp)
    hand[order] = np.array([2, 2, 0, 2, 2, 1, 2, 0, 2, 2])[np.arange(len(first)) % 10]
    return [np.flatnonzero(hand[person] == part) for part in range(3)]


def _fit(
    module: nn.Sequential,
    training: _Tensors,
    validation: _Tensors,
    recipe: Recipe,
    random: np.random.Generator,
    report: Callable[[float], None],
) -> None:
    """Slow down whenever the validation loss stalls, then stop, and keep the best epoch."""
    _initialise(module, training, random)
    steps = math.ceil(len(training) / (recipe.batch_size or int(np.clip(len(training) // 32, 32, 512))))
    steps = min(steps, len(training) // 2)
    optimiser, measured = _Adam(module), training.take(random.permutation(len(training))[:_MEASURING_ROWS])
    best, lowest, stalled = copy.deepcopy(module.state_dict()), math.inf, 0
    for epoch in range(recipe.epochs):
        report(epoch / recipe.epochs)
        rate = _RATE * 0.3 ** (stalled // _PATIENCE)
        for positions in np.array_split(random.permutation(len(training)), steps):
            batch = training.take(positions)
            optimiser.step(batch.loss(_forward(module, batch.inputs, recipe.dropout, random)), rate)
        _measure_norms(module, measured.inputs)
        with torch.no_grad():
            loss = float(validation.loss(module(validation.inputs)))
        stalled += not loss < lowest * 0.999
        if loss < lowest:
            best, lowest = copy.deepcopy(module.state_dict()), loss
        if stalled >= _PATIENCE * (_SLOWDOWNS + 1):
            break
    module.load_state_dict(best, assign=True)


def _initialise(module: nn.Sequential, training: _Tensors, random: np.random.Generator) -> None:
    """Start from the base rates. A rare level starts with little say, and one never seen with none."""
    for layer in module[:-1]:
        if isinstance(layer, nn.Linear):
            layer.weight.data.copy_(
                torch.from_numpy(random.uniform(-1, 1, layer.weight.shape) / layer.in_features**0.5)
            )
    module[0].weight.data.mul_((2 * training.inputs.std(dim=0)).clamp(max=1))
    if training.targets.shape[1] > 1:
        module.output.bias.data.copy_(((training.targets * training.weights).mean(dim=0) + 1e-4).log())


def _forward(module: nn.Sequential, values: torch.Tensor, dropout: float, random: np.random.Generator) -> torch.Tensor:
    """A training pass. torch's own dropout would draw on the caller's random numbers."""
    for layer in module:
        if isinstance(layer, nn.BatchNorm1d):
            values = nn.functional.batch_norm(values, None, None, layer.weight, layer.bias, training=True)
        elif not isinstance(layer, nn.Dropout):
            values = layer(values)
        elif dropout:
            kept = random.random(values.shape, dtype=np.float32) >= dropout
            values = values * torch.from_numpy(kept * np.float32(1 / (1 - dropout)))
    return values


@torch.no_grad()
def _measure_norms(module: nn.Sequential, values: torch.Tensor) -> None:
    """Set each batch norm's statistics with dropout off, as it will be in use."""
    for layer in module:
        if isinstance(layer, nn.BatchNorm1d):
            layer.running_mean.copy_(values.mean(dim=0))
            layer.running_var.copy_((values - layer.running_mean).square().mean(dim=0))
        values = layer(values)


class _Adam:
    """AdamW over one flat vector. torch.optim takes longer to import its compiler than a small surrogate to train."""

    def __init__(self, module: nn.Module) -> None:
        self.parameters = list(module.parameters())
        self.flat = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.flat, self.parameters)
        self.decay = torch.cat([torch.full((it.numel(),), _DECAY * (it.dim() > 1)) for it in self.parameters]).float()
        self.mean, self.square, self.steps = torch.zeros_like(self.flat), torch.zeros_like(self.flat), 0

    def step(self, loss: torch.Tensor, rate: float) -> None:
        gradient = torch.cat([each.reshape(-1) for each in torch.autograd.grad(loss, self.parameters)])
        self.steps += 1
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.square(), 0.001)
        size = (self.square / (1 - 0.999**self.steps)).sqrt_().add_(1e-8)
        self.flat.mul_(1 - rate * self.decay).addcdiv_(self.mean, size, value=-rate / (1 - 0.9**self.steps))


@contextmanager
def _one_thread() -> Iterator[None]:
    """Steps this small gain nothing from threads, and their sums would depend on the number of cores."""
    with _ONE_AT_A_TIME:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
