"""The training categories that XGBoost records from release 3.1.

It measures text in characters but stores it in bytes (seen in 3.2). Outside ASCII, the names therefore come back
shifted, and the end of the list is lost. They are rebuilt here, with the data's help where that is certain.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.errors import InputError


def recorded_categories(booster: Any, rows: pd.DataFrame) -> dict[int, list[Any]]:
    """Each categorical input's categories by its position, or nothing for a model that records none."""
    if not hasattr(booster, "get_categories"):
        return {}
    recorded = booster.get_categories(export_to_arrow=True)
    arrays = [] if recorded.empty() else [array for _, array in recorded.to_arrow()]
    return {place: _names(array, rows.iloc[:, place]) for place, array in enumerate(arrays) if array is not None}


def _names(array: pa.Array, column: pd.Series) -> list[Any]:
    if not pa.types.is_string(array.type):
        return array.to_pylist()
    offsets = np.frombuffer(array.buffers()[1], np.int32)[: len(array) + 1].tolist()
    stored = array.buffers()[2].to_pybytes()[: offsets[-1]]
    as_stored = [stored[start:end].decode(errors="replace") for start, end in pairwise(offsets)]
    if stored.isascii():
        return as_stored
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    cells = [str(cell) for cell in (column.cat.categories if is_categorical else column.dropna().unique())]
    lengths = np.diff(offsets).tolist()
    if is_categorical and list(map(len, cells)) == lengths and "".join(cells).encode().startswith(stored):
        return cells
    if rebuilt := _rebuild(stored, lengths, cells):
        return rebuilt
    if "\ufffd" not in "".join(as_stored) and any(name in cells for name in as_stored if not name.isascii()):
        return as_stored  # a release that measures in bytes
    raise InputError(
        f"XGBoost lost part of the training categories of '{column.name}', as it does when they are not all ASCII. "
        "Give the data as Parquet or a DataFrame with the training categoricals."
    )


def _rebuild(stored: bytes, lengths: list[int], cells: list[str]) -> list[str] | None:
    """Cut the text by characters. A name that is cut short must fit exactly one of the data's values."""
    names: list[str] = []
    for length in lengths:
        name = stored.decode(errors="ignore")[:length]
        if len(name) < length:
            fits = [c for c in cells if len(c) == length and c not in names and c.encode().startswith(stored)]
            if len(fits) != 1:
                return None
            name = fits[0]
        names.append(name)
        stored = stored[len(name.encode()) :]
    return names
