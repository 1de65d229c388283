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

from evenhand.models.adam import Adam
from evenhand.models.surrogate.encoding import Encoding
from evenhand.models.surrogate.network import DROPOUT, Surrogate, build

_RATE = 0.01
_DECAY = 0.05
# A stall of this many epochs and steps cuts the learning rate and the dropout. The last one ends the training.
_PATIENCE = 2
_PATIENCE_STEPS = 60
_STALLS = 3
_CUT = 0.3
# A group lasso on each input's weights. Without it, an input that tells nothing still moves the score.
_LASSO = 0.3
# The weight of errors in the differences among one person's examples.
_CONTRAST = 20
_MEASURED_PEOPLE = 8192
# Of every ten people, two are held out (0), one decides when to stop (1) and seven are trained on (2).
_DEAL = np.array([2, 2, 0, 2, 2, 1, 2, 0, 2, 2])
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Examples:
    """`targets` has a column of probabilities for each class, or one column of amounts.

    The index of `inputs` says whose row each is. Everyone has the same number, and they stay together in training.
    Where several rows of the table are one person's, `clusters` numbers the people, in the order of the rows.
    """

    inputs: pd.DataFrame
    targets: np.ndarray
    clusters: np.ndarray | None = None


@dataclass(frozen=True)
class Recipe:
    """`noisy` targets, unlike a model's answers, call for dropout and the lasso."""

    hidden: tuple[int, ...]
    epochs: int
    batch_size: int | None = None
    seed: int = 0
    sensitive: tuple[str, ...] = ()
    noisy: bool = True


@dataclass(frozen=True)
class _People:
    """Tensors shaped (people, examples each, columns)."""

    inputs: torch.Tensor
    targets: torch.Tensor

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def rows(self) -> torch.Tensor:
        return self.inputs.flatten(0, 1)

    def take(self, positions: np.ndarray) -> "_People":
        index = torch.from_numpy(positions)
        return _People(*(each.index_select(0, index) for each in (self.inputs, self.targets)))

    def loss(self, outputs: torch.Tensor) -> torch.Tensor:
        """Squared error for amounts, and for classes the divergence from the target probabilities."""
        _, each, width = self.targets.shape
        if width == 1:
            outputs = outputs.view_as(self.targets)
            losses = (outputs - self.targets).square()
        else:
            outputs = outputs.log_softmax(1).view_as(self.targets)
            losses = torch.xlogy(self.targets, self.targets) - self.targets * outputs
        if each > 1:
            errors = (outputs if width == 1 else outputs.exp()) - self.targets
            losses = losses + _CONTRAST * (errors - errors.mean(dim=1, keepdim=True)).square()
        return losses.mean() * width


def train(
    examples: Examples,
    recipe: Recipe,
    report: Callable[[float], None] = lambda share: None,
    due: Callable[[], bool] = lambda: False,
) -> Surrogate:
    """Once `due`, it keeps the best network so far."""
    random = np.random.default_rng(recipe.seed)
    row_numbers = np.unique(examples.inputs.index)
    by_person = np.argsort(examples.inputs.index.to_numpy(), kind="stable").reshape(len(row_numbers), -1)
    encoding = Encoding.fit(examples.inputs, recipe.sensitive)
    inputs, targets = encoding.encode(examples.inputs)[by_person], examples.targets[by_person].astype(float)
    order, width = _by_content(inputs, targets), examples.targets.shape[1]
    row_numbers, inputs, targets = row_numbers[order], inputs[order], targets[order]
    people = np.arange(len(order)) if examples.clusters is None else pd.factorize(examples.clusters[order])[0]
    held_out, validation, training = _split(targets[:, 0].argmax(axis=1), people, random)
    centre, spread = (targets[training].mean(), targets[training].std() or 1.0) if width == 1 else (0.0, 1.0)
    arrays = inputs, (targets - centre) / spread
    with _one_thread(), torch.inference_mode(False), torch.enable_grad():
        everyone = _People(*(torch.from_numpy(each).float() for each in arrays))
        module = build(encoding.width, recipe.hidden, width)
        _fit(module, everyone.take(training), everyone.take(validation), recipe, random, report, due)
        module.output.weight.data.mul_(spread)
        module.output.bias.data.mul_(spread).add_(centre)
    return Surrogate(module, encoding, np.sort(row_numbers[held_out]))


def _by_content(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """An order of people that their order in the table has no say in."""
    cells = np.hstack([each.reshape(len(each), -1).astype("<f4", copy=False) for each in (inputs, targets)])
    return np.argsort(np.ascontiguousarray(cells).view(f"V{4 * cells.shape[1]}").ravel(), kind="stable")


def _split(classes: np.ndarray, people: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Positions of the held-out, validation and training rows. People are dealt out by their first row's class."""
    classes = classes[np.unique(people, return_index=True)[1]]
    hand = np.empty(len(classes), dtype=np.intp)
    hand[np.lexsort((random.random(len(classes)), classes))] = np.resize(_DEAL, len(classes))
    return [np.flatnonzero(hand[people] == part) for part in range(3)]


def _fit(
    module: nn.Sequential,
    training: _People,
    validation: _People,
    recipe: Recipe,
    random: np.random.Generator,
    report: Callable[[float], None],
    due: Callable[[], bool],
) -> None:
    """Slow down whenever the validation loss stalls, then stop, and keep the best epoch."""
    _initialise(module, training, random)
    count = len(training.rows)
    steps = min(math.ceil(count / (recipe.batch_size or np.clip(count // 32, 16, 512))), len(training) // 2)
    patience = max(_PATIENCE, math.ceil(_PATIENCE_STEPS / steps))
    decay = torch.cat([torch.full((it.numel(),), _DECAY * (it.dim() > 1)) for it in module.parameters()]).float()
    optimiser = Adam(module.parameters(), decay=decay)
    measured = training.take(random.permutation(len(training))[:_MEASURED_PEOPLE])
    best, lowest, stalled = copy.deepcopy(module.state_dict()), math.inf, 0
    for epoch in range(recipe.epochs):
        report(epoch / recipe.epochs)
        pace = _CUT ** (stalled // patience)
        for positions in np.array_split(random.permutation(len(training)), steps):
            batch = training.take(positions)
            loss = batch.loss(_forward(module, batch.rows, DROPOUT * pace * recipe.noisy, random))
            if recipe.noisy:
                loss = loss + module[0].weight.norm(dim=0).sum() * (_LASSO / count**0.5)
            optimiser.step(loss, _RATE * pace)
            if late := due():
                break
        _measure_norms(module, measured.rows)
        with torch.no_grad():
            reached = float(validation.loss(module(validation.rows)))
        stalled += not reached < lowest * 0.999
        if reached < lowest:
            best, lowest = copy.deepcopy(module.state_dict()), reached
        if late or stalled >= patience * _STALLS:
            break
    module.load_state_dict(best, assign=True)


def _initialise(module: nn.Sequential, training: _People, random: np.random.Generator) -> None:
    """Start from the base rates. A rare level starts with little say, and one never seen with none."""
    for layer in module[:-1]:
        if isinstance(layer, nn.Linear):
            drawn = random.uniform(-1, 1, layer.weight.shape) / layer.in_features**0.5
            layer.weight.data.copy_(torch.from_numpy(drawn))
    module[0].weight.data.mul_((2 * training.rows.std(dim=0)).clamp(max=1))
    if training.targets.shape[2] > 1:
        module.output.bias.data.copy_((training.targets.mean(dim=(0, 1)) + 1e-4).log())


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
