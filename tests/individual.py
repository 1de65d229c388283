"""A small synthetic table, models whose answers are known, and a source that cuts the table into parts."""

import numpy as np
import pandas as pd

RACES = ["Asian", "Black", "Other", "White"]


def people(rows=400, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "sex": random.choice(["female", "male"], rows),
            "race": random.choice(RACES, rows, p=[0.15, 0.25, 0.05, 0.55]),
            "age": random.integers(18, 80, rows),
            "merit": random.normal(size=rows).round(3),
        }
    )


def logit(rows):
    return rows["merit"] + 0.8 * (rows["sex"] == "male") - 0.6 * (rows["race"] == "Black") + 0.01 * (rows["age"] - 45)


def biased(rows):
    return 1 / (1 + np.exp(-logit(rows)))


def blind(rows):
    return 1 / (1 + np.exp(-rows["merit"]))


def three_classes(rows):
    weights = np.exp(np.outer(logit(rows), [-2, 0, 2]) + np.array([0, 0.7, 0]))
    return weights / weights.sum(axis=1, keepdims=True)


def coin(seed=0):
    random = np.random.default_rng(seed)
    return lambda rows: random.random(len(rows))
