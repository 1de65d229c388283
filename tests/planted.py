"""Random networks in which one known neuron carries sex to the score, beside decoys that look guiltier."""

import numpy as np
import pandas as pd
import torch
from torch import nn


def people(rows=400, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    table.insert(0, "sex", random.integers(0, 2, rows))
    return table


@torch.no_grad()
def planted_network(seed):
    """The network, and the planted neuron's layer and index. Odd seeds plant it in the second layer.

    Every other neuron leaks a little. One decoy is far larger and well connected, but ignores sex. One responds ten
    times as much but has no way out, and another feeds only a neuron that never fires.
    """
    random = np.random.default_rng(seed)
    linears = [nn.Linear(*sizes) for sizes in ((6, 16), (16, 16), (16, 16), (16, 1))]
    for layer in linears:
        layer.weight.copy_(torch.from_numpy(random.normal(0, layer.in_features**-0.5, layer.weight.shape)))
        layer.bias.fill_(0.3)
    linears[0].weight[:, 0] *= 0.1
    depth, sex = seed % 2, 0
    if depth:
        # Neuron 0 of the first layer passes sex on unchanged.
        linears[0].weight[0], linears[0].bias[0] = torch.eye(6)[0], 0
        linears[1].weight[:, 0] *= 0.1
    layer, after = linears[depth], linears[depth + 1]
    planted, large, mute, blocked = random.choice(16, 4, replace=False).tolist()
    layer.weight[planted, sex] = 1.5
    layer.weight[large, sex], layer.bias[large] = 0, 30
    after.bias -= 30 * after.weight[:, large]
    layer.weight[[mute, blocked], sex] = 15
    after.weight[:, [mute, blocked]] = 0
    after.weight[0, blocked], after.bias[0] = -5, -100
    network = nn.Sequential(*(part for each in linears[:-1] for part in (each, nn.ReLU())), linears[-1], nn.Sigmoid())
    return network, depth, planted
