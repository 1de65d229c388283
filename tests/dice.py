"""The published DICE networks, as PyTorch modules."""

import numpy as np
import pandas as pd


def dice_table(shared_data, name):
    return pd.read_csv(shared_data / "dice" / f"{name}.csv")


def dice_network(shared_data, name):
    import torch

    weights = np.load(shared_data / "dice" / f"{name}.npz")
    layers = []
    for index in range(6):
        layer = torch.nn.Linear(*weights[f"W{index}"].shape)
        layer.load_state_dict(
            {"weight": torch.tensor(weights[f"W{index}"].T), "bias": torch.tensor(weights[f"b{index}"])}
        )
        layers += [layer, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])
