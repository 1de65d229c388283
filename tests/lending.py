"""A synthetic table with awkward columns, and lenders whose flips can be worked out by hand."""

import numpy as np
import pandas as pd


def applicants(rows=600, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "sex": random.choice(["female", "male"], rows),
            "points": random.integers(0, 101, rows),
            "ratio": np.where(random.random(rows) < 0.1, np.nan, random.random(rows).round(2)),
            "branch": random.choice(["007", "010", "1"], rows).astype(object),
            "region": random.choice(np.array(["NA", "=1+1", 'say "hi", twice', "é", None], dtype=object), rows),
            "owner": random.random(rows) < 0.5,
            "weight": random.normal(size=rows).astype(np.float32),
        }
    )


def lender(rows):
    """Men pass from 50 points and women from 56, so exactly 50 to 55 flip."""
    return (rows.points + 0.5 - 6 * (rows.sex == "female")).clip(0, 100) / 100


def linear_network(weights, bias, *after):
    import torch

    layer = torch.nn.Linear(len(weights), 1)
    layer.load_state_dict({"weight": torch.tensor([weights]).float(), "bias": torch.tensor([bias]).float()})
    return torch.nn.Sequential(layer, *after)
