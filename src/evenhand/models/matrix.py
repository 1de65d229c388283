"""Tables as the numeric matrices that networks take."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.columns import numbers
from evenhand.errors import InputError
from evenhand.spelling import opt


def numeric_matrix(rows: pd.DataFrame, dtype: Any = np.float32) -> np.ndarray:
    """A new row-major matrix, with NaN for blanks."""
    if all(isinstance(it, np.dtype) and it.kind in "iufb" for it in set(rows.dtypes)):
        with np.errstate(over="ignore"):
            whole = np.array(rows.to_numpy(dtype=dtype), order="C")
        if not np.isinf(whole).any():
            return whole
    matrix = np.empty(rows.shape, dtype=dtype)
    for position, (name, column) in enumerate(rows.items()):
        try:
            matrix[:, position] = numbers(column, "a model input")
        except InputError as error:
            raise InputError(
                f"This model takes only finite numbers, but column '{name}' holds other values. Leave it out with "
                f"{opt('exclude')}, list the inputs with {opt('feature')}, or wrap the model in a function that "
                "encodes it."
            ) from error
    return matrix
