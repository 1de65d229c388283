"""A small optimiser. torch.optim takes longer to import its compiler than a small network takes to train."""

from collections.abc import Iterable

import torch
from torch import nn


class Adam:
    """AdamW over one flat vector. `decay` and `scales` hold one number, or one for each weight in order."""

    def __init__(
        self, parameters: Iterable[torch.Tensor], decay: torch.Tensor | float = 0, scales: torch.Tensor | float = 1
    ) -> None:
        self.parameters, self.decay, self.scales = list(parameters), decay, scales
        self.flat = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.flat, self.parameters)
        self.mean, self.square, self.steps = torch.zeros_like(self.flat), torch.zeros_like(self.flat), 0

    def step(self, loss: torch.Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self.parameters, allow_unused=True, materialize_grads=True)
        gradient = torch.cat([each.reshape(-1) for each in gradients])
        self.steps += 1
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.square(), 0.001)
        size = (self.square / (1 - 0.999**self.steps)).sqrt_().add_(1e-8).div_(self.scales)
        self.flat.mul_(1 - rate * self.decay).addcdiv_(self.mean, size, value=-rate / (1 - 0.9**self.steps))
