"""How closely each of many columns goes with a division into groups."""

import numpy as np

from evenhand.deadline import check_time

_BINS = 8
_MOST_VALUES = 24


def associations(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Cramér's V for each column of a matrix, less what chance would give. Rows of the group -1 are left out."""
    inside = groups >= 0
    groups = np.unique(groups[inside], return_inverse=True)[1]
    count = int(groups.max(initial=0)) + 1
    if count < 2:
        return np.zeros(columns.shape[1])
    return np.array([_cramers_v(_binned(column), groups, count) for column in np.ascontiguousarray(columns[inside].T)])


def _binned(column: np.ndarray) -> np.ndarray:
    """Each value apart if there are few, and otherwise quantiles. Blanks have a bin of their own."""
    _, codes, sizes = np.unique(column, return_inverse=True, return_counts=True)
    if len(sizes) <= _MOST_VALUES:
        return codes
    bins = (np.cumsum(sizes) - sizes) * _BINS // len(column)
    bins[-1] = _BINS if np.isnan(column).any() else bins[-1]
    return np.unique(bins, return_inverse=True)[1][codes]


def _cramers_v(bins: np.ndarray, groups: np.ndarray, count: int) -> float:
    check_time()
    table = np.bincount(bins * count + groups, minlength=(bins.max() + 1) * count).reshape(-1, count)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(groups)
    excess = ((table - expected) ** 2 / expected).sum() - (len(table) - 1) * (count - 1)
    return float(np.sqrt(max(excess, 0) / len(groups) / max(min(table.shape) - 1, 1)))
