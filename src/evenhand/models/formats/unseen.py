"""Categories that a model never met in training. It scores them somehow, and the reader should know how often."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenhand.data.values import plain, quoted
from evenhand.wording import counted

_MOST_VALUES = 20  # kept by name for each column in each part; the rest are only counted


def count_unseen(rows: pd.DataFrame, known: Mapping[str, list[Any]]) -> Counter:
    """Rows by column and unseen value. The counts of a table's parts add up."""
    counts: Counter = Counter()
    for name in (name for name in known if name in rows):
        column = rows[name].dropna().astype(object)
        unseen = column[~column.isin(known[name])].value_counts()
        for rank, (value, count) in enumerate(unseen.items()):
            counts[name, plain(value) if rank < _MOST_VALUES else None] += count
    return counts


def unseen_notes(counts: Counter) -> list[str]:
    notes = []
    for name in sorted({name for name, _ in counts}):
        values = {value: count for (column, value), count in counts.items() if column == name}
        commonest = sorted((value for value in values if value is not None), key=lambda v: (-values[v], str(v)))
        notes.append(
            f"{name} has a category that the model never saw in training in {counted(sum(values.values()), 'row')}, "
            f"such as {quoted(commonest[:3], 'or')}."
        )
    return notes
