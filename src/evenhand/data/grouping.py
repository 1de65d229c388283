"""One pass that finds the groups and tallies by them. Only a column of very many numbers takes further passes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.columns import bin_numbers, is_number, numbers, precision
from evenhand.data.groups import (
    MAX_GROUPS,
    MAX_UNBINNED,
    Attribute,
    binned_attribute,
    listed_attribute,
    quartile_edges,
    too_many_groups,
)
from evenhand.data.ranks import Ranks
from evenhand.data.source import S, Source
from evenhand.data.tally import Tally, TooManyValues
from evenhand.data.values import Value
from evenhand.errors import InputError

# Room for several spellings of each group.
_MAX_CELLS = 4 * MAX_GROUPS
# Whole numbers held fixed may be codes, as of departments, and pooling those would hold nothing fixed.
_MAX_CODES = 100

GroupKeys = dict[str, Any]


def group_key(column: str) -> str:
    """A column's key in a tally, which cannot clash with an analysis's own keys."""
    return f"column:{column}"


@dataclass
class Grouping:
    """How the named columns are to be split into groups."""

    source: Source
    names: Sequence[str]
    bins: Mapping[str, Sequence[float]] = field(default_factory=dict)
    merge: Mapping[str, Sequence[Sequence[Value]]] = field(default_factory=dict)
    weight: str | None = None
    held_fixed: Sequence[str] = ()
    _quartiles: dict[str, list[float]] = field(default_factory=dict)

    @property
    def limits(self) -> dict[str, int]:
        return {group_key(name): _MAX_CELLS for name in self.names}

    def reduce(
        self, summarise: Callable[[pd.DataFrame, GroupKeys], S], columns: Sequence[str] = (), compact: bool = False
    ) -> S:
        """Add up `summarise(part, keys)`, which tallies by `keys` and within `limits`."""
        wanted = [*self.names, *columns, *filter(None, [self.weight])]
        while True:
            edges = {name: self.bins.get(name) or self._quartiles.get(name) for name in self.names}
            try:
                return self.source.reduce(_keyed(summarise, edges), wanted, compact)
            except TooManyValues as error:
                name = next((name for name in self.names if group_key(name) == error.key), None)
                if name is None:
                    raise
                self._quartiles[name] = self._stream_quartiles(name)

    def attributes(self, tally: Tally) -> list[Attribute]:
        """The groups in a tally that `reduce` made."""
        return [self._attribute(name, tally.keys[group_key(name)], tally.weights) for name in self.names]

    def find_attributes(self) -> list[Attribute]:
        limits, weight = self.limits, self.weight

        def summarise(part: pd.DataFrame, keys: GroupKeys) -> Tally:
            return Tally.of(keys, {"weight": read_weights(part[weight])} if weight else None, limits)

        return self.attributes(self.reduce(summarise, compact=True))

    def _attribute(self, name: str, cells: np.ndarray, weights: np.ndarray) -> Attribute:
        if edges := self.bins.get(name) or self._quartiles.get(name):
            return binned_attribute(name, cells, edges, chosen=name in self.bins)
        order = self.source.category_order(name)
        if order is None and name not in self.merge and _holds_many_numbers(cells, name in self.held_fixed):
            column = pd.Series(cells, name=name)
            quartiles = quartile_edges(Ranks(numbers(column, "--sensitive"), weights), precision(column))
            return binned_attribute(name, cells, quartiles, chosen=False)
        return listed_attribute(name, cells, weights, self.merge.get(name, ()), order)

    def _stream_quartiles(self, name: str) -> list[float]:
        head = self.source.head([name])[name]
        if name in self.bins or name in self.merge or not (is_number(head) or _are_numbers(head)):
            raise too_many_groups(name)
        weight = self.weight

        def select(part: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
            return numbers(part[name], "--sensitive"), read_weights(part[weight]) if weight else None

        ranks = Ranks.of(self.source, [name, *filter(None, [weight])], select)
        return quartile_edges(ranks, precision(head))


def read_weights(column: pd.Series) -> np.ndarray:
    weights = numbers(column, "--weight")
    if (bad := np.flatnonzero(~(weights >= 0))).size:
        found = "blank" if np.isnan(weights[bad[0]]) else "negative"
        raise InputError(
            f"Column '{column.name}' (--weight) is {found} in row {column.index[bad[0]]}, counting from 0. "
            "Give every row a weight of 0 or more."
        )
    return weights


def require_two_groups(attributes: Sequence[Attribute]) -> None:
    for attribute in attributes:
        if len(attribute.groups) < 2:
            holds = f"only one group, '{attribute.known[0]}'" if attribute.known else "no values"
            raise InputError(f"Column '{attribute.name}' has {holds}. A comparison needs at least two groups.")


def _keyed(
    summarise: Callable[[pd.DataFrame, GroupKeys], S], edges: Mapping[str, Sequence[float] | None]
) -> Callable[[pd.DataFrame], S]:
    return lambda part: summarise(part, {group_key(name): _key(part[name], edges[name]) for name in edges})


def _key(column: pd.Series, edges: Sequence[float] | None) -> Any:
    """The column, or one value from each row's bin."""
    if not edges:
        return column
    return np.array([np.nextafter(edges[0], -np.inf), *edges, np.nan])[bin_numbers(column, edges, "--bins")]


def _are_numbers(cells: Any) -> bool:
    return pd.api.types.infer_dtype(cells) in {"integer", "floating", "mixed-integer-float", "decimal"}


def _holds_many_numbers(cells: np.ndarray, held_fixed: bool) -> bool:
    distinct = pd.unique(cells[pd.notna(cells)])
    if not _are_numbers(distinct):
        return False
    codes = held_fixed and all(value % 1 == 0 for value in distinct)
    return len(distinct) > (_MAX_CODES if codes else MAX_UNBINNED)
