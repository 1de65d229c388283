"""What adapters share in feeding a model: its own names for columns, its category codes and its batch size."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import meaning, plain, show
from evenhand.errors import InputError
from evenhand.models.matrix import numeric_matrix
from evenhand.wording import listed


def original_names(recorded: Sequence[str], columns: Sequence[str], respell: Callable[[str], str]) -> list[str]:
    """The columns behind names that a library respelt as it recorded them."""
    originals = {respell(column): column for column in columns}
    return [name if name in columns else originals.get(name, name) for name in recorded]


def spelt_codes(categories: Sequence[Any]) -> dict[Any, int]:
    """Each category's code, also under the spellings that a reader gives it: "a" for " a", and 1 for "1"."""
    codes: dict[Any, int] = {}
    for code, category in enumerate(categories):
        codes[str(category).strip()] = code
        if isinstance(number := meaning(category), int | float):
            codes[number] = code
    return codes | {category: code for code, category in enumerate(categories)}


def category_codes(column: pd.Series, codes: Mapping[Any, int]) -> np.ndarray:
    """Each cell's code, and NaN for a blank or unseen one."""
    places, cells = pd.factorize(column)
    return np.array([*(codes.get(cell, np.nan) for cell in cells), np.nan], dtype=float)[places]


def in_batches_of(size: int | None, run: Callable[..., list[Any]], *inputs: np.ndarray) -> list[Any]:
    """The outputs of a model that takes exactly `size` rows. The last batch is filled up with its last row."""
    if size is None:
        return run(*inputs)
    count = len(inputs[0])
    positions = np.minimum(np.arange(-(-count // size) * size), count - 1).reshape(-1, size)
    outputs = [run(*(values[batch] for values in inputs)) for batch in positions]
    # A model that squeezes its output returns a bare number for one row.
    return [
        np.concatenate([_as_rows(piece, size) for piece in pieces])[:count] for pieces in zip(*outputs, strict=True)
    ]


def _as_rows(output: Any, size: int) -> np.ndarray:
    return np.asarray(output).reshape(size, -1)


def named_input(columns: pd.DataFrame, dtype: str, shape: Sequence[Any]) -> np.ndarray:
    """Columns as the array for one input of a graph, which declares its type and shape."""
    if dtype == "string":
        values = columns.map(lambda cell: "" if pd.isna(cell) else show(plain(cell))).to_numpy(dtype=object)
    else:
        numbers = numeric_matrix(columns, np.float64)
        if np.dtype(dtype).kind != "f" and not np.array_equal(numbers, np.floor(numbers)):
            raise InputError(
                f"The model takes {listed(columns.columns)} as whole numbers, but the data has blanks or fractions "
                "there. Fill them in, or export the model with a float input."
            )
        values = numbers.astype(dtype)
    return values.reshape(len(values)) if len(shape) == 1 else values
