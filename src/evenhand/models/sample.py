"""A quickly trained network on the synthetic loan book, for the widgets' sample data and the manual."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evenhand.data.synthetic import LOAN_FEATURES

if TYPE_CHECKING:
    from evenhand.models.surrogate.network import Surrogate


def loan_network(book: pd.DataFrame, seed: int = 0) -> "Surrogate":
    """A model that learnt the lender's decisions, bias included. Pass it as `model`, with `label="repaid"`."""
    from evenhand.models.surrogate.training import Examples, Recipe, train

    rows = book.reset_index(drop=True)
    examples = Examples(rows[LOAN_FEATURES], np.eye(2)[rows["approved"].to_numpy()])
    return train(examples, Recipe(hidden=(16, 8, 4), epochs=6, seed=seed, noisy=False))
