"""A plain stack of dense layers, run with one person in each column, which on a CPU takes about half the time."""

from collections.abc import Iterator

import torch
from torch import nn
from torch.nn.modules import module as every_module

_CELL_BY_CELL = {nn.Dropout, nn.ELU, nn.GELU, nn.Identity, nn.LeakyReLU, nn.SELU, nn.SiLU, nn.Sigmoid, nn.Tanh}
_ROW_BY_ROW = {nn.LayerNorm, nn.LogSoftmax, nn.Softmax}
_KNOWN = {nn.BatchNorm1d, nn.Linear, nn.ReLU, *_CELL_BY_CELL, *_ROW_BY_ROW}


def plain_layers(module: nn.Module) -> list[nn.Module] | None:
    """The layers in order, or None if anything could make the module do more than apply them one after another."""
    if every_module._global_forward_hooks or every_module._global_forward_pre_hooks:
        return None
    layers = list(_unnested(module))
    plain = all(type(layer) in _KNOWN and _is_stock(layer) for layer in layers)
    return layers if plain and layers and type(layers[0]) is nn.Linear else None


def run_stack(layers: list[nn.Module], inputs: torch.Tensor) -> torch.Tensor:
    """What the module returns for (rows, width) inputs, up to rounding. Call it in eval mode, without gradients."""
    flow = inputs.T
    for layer in layers:
        if isinstance(layer, nn.Linear):
            flow = layer.weight @ flow
            if layer.bias is not None:
                flow += layer.bias.reshape(-1, 1)
        elif isinstance(layer, nn.ReLU):
            flow.relu_()
        elif isinstance(layer, nn.BatchNorm1d):
            flow = layer(flow[None])[0]
        else:
            flow = layer(flow) if type(layer) in _CELL_BY_CELL else layer(flow.T).T
    return flow.T


def _unnested(module: nn.Module) -> Iterator[nn.Module]:
    if type(module) is nn.Sequential and _is_stock(module):
        for part in module:
            yield from _unnested(part)
    else:
        yield module


def _is_stock(module: nn.Module) -> bool:
    """Whether it has no hook, no forward of its own, and ordinary single-precision weights."""
    return not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module)) and all(
        weight is None
        or (type(weight) is nn.Parameter and weight.dtype == torch.float32 and weight.layout == torch.strided)
        for weight in module._parameters.values()
    )
