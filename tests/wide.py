"""Synthetic wide tables, in which a few columns decide and the others are noise."""

import numpy as np
import pandas as pd
from scipy.special import expit

WEIGHTS = (1.0, 0.8, 0.6, 1.0, 0.4, 0.3)


def deciding(columns):
    """The inputs that decide, spread over the table. The fourth is a proxy for sex."""
    return [f"x{at}" for at in np.linspace(0, columns - 3, len(WEIGHTS)).astype(int)]


def wide_table(rows, columns, seed=0):
    """`columns` counts sex and hired too."""
    random = np.random.default_rng(seed)
    men = random.random(rows) < 0.5
    table = pd.DataFrame(random.normal(size=(rows, columns - 2)).round(3)).add_prefix("x")
    table[deciding(columns)[3]] += men
    merit = table[deciding(columns)] @ WEIGHTS + 0.5 * men - 0.7
    return table.assign(sex=np.where(men, "M", "F"), hired=(random.random(rows) < expit(merit)).astype(int))
