"""Random networks in which one known neuron carries more of sex to the score than its neighbours do."""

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
def planted_network(seed, strength=32, side="in"):
    """The network, and the planted neuron's layer and index. Odd seeds plant it in the second layer.

    Every neuron of that layer reads sex. The planted one's weight from sex (`side` "in"), or its weights to the next
    layer ("out"), are `strength` times the usual size. All else about it is as random as the others.
    """
    random = np.random.default_rng(seed)
    linears = [nn.Linear(*sizes) for sizes in ((6, 16), (16, 16), (16, 16), (16, 1))]
    for layer in linears:
        layer.weight.copy_(torch.from_numpy(random.normal(0, layer.in_features**-0.5, layer.weight.shape)))
        layer.bias.fill_(0.3)
    depth, planted = seed % 2, int(random.integers(16))
    if depth:  # Neuron 0 of the first layer alone passes sex on.
        linears[0].weight[:, 0] = 0
        linears[0].weight[0], linears[0].bias[0] = torch.eye(6)[0], 0
    from_sex, onward = random.normal(size=16), linears[depth + 1].weight
    from_sex[planted] = np.sign(from_sex[planted])
    sizes = np.where(np.arange(16) == planted, 1, 1 / strength)
    linears[depth].weight[:, 0] = torch.from_numpy(1.5 * from_sex * (sizes if side == "in" else 1))
    if side == "out":
        onward *= torch.from_numpy(4 * sizes)
    network = nn.Sequential(*(part for each in linears[:-1] for part in (each, nn.ReLU())), linears[-1], nn.Sigmoid())
    return network, depth, planted
