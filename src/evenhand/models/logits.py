"""A classifying network's outputs as one logit a class, with their gradients."""

import torch

from evenhand.models.decider import Decider

_TINY = 1e-30


def class_logits(decider: Decider, output: torch.Tensor) -> torch.Tensor:
    """Logits as (rows, classes), in the order of the decider's classes. Their softmax is the model's probabilities."""
    assert decider.outcomes is not None
    output = output.reshape(len(output), -1)
    if decider.head == "logit":
        output = torch.cat([torch.zeros_like(output), output], dim=1)
    elif decider.head in ("sigmoid", "tanh"):
        output = torch.cat([1 - output, output + (decider.head == "tanh")], dim=1)
    if decider.head not in ("logit", "logits"):
        output = output.clamp(min=_TINY).log()
    logits = output.new_full((len(output), len(decider.outcomes.classes)), -1e4)
    logits[:, list(decider.order)] = output
    return logits
