"""A synthetic table of decisions whose errors fall at random, or more often in one planted subgroup."""

import numpy as np
import pandas as pd


def decisions(rows, seed, base=0.1, times=1):
    """The subgroup, about 3% of the rows, errs `times` as often as the `base` rate."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "sex": random.choice(["female", "male"], rows),
            "age": random.integers(20, 70, rows),
            "region": random.choice(["east", "north", "south", "west"], rows),
            "job": random.choice(list("abcdef"), rows),
            "income": random.lognormal(10, 0.5, rows).round(),
            "debt": random.random(rows),
        }
    )
    truth = random.random(rows) < 0.3 + 0.4 * table.debt
    wrong = random.random(rows) < base * np.where(subgroup(table), times, 1)
    return table.assign(truth=truth.astype(int), decision=(truth ^ wrong).astype(int))


def subgroup(table):
    return (table.sex == "female") & (table.region == "north") & (table.age >= 58)


def members(table, conditions):
    """The rows that meet a slice's conditions."""
    inside = pd.Series(True, index=table.index)
    for condition in conditions:
        cells = table[condition.column]
        if condition.low is None and condition.high is None:
            inside &= cells.isna() if condition.value is None else cells == condition.value
        else:
            low, high = condition.low, condition.high
            inside &= cells.between(-np.inf if low is None else low, np.inf if high is None else high)
    return inside
