"""One pass that finds the groups and tallies by them. Only a column of very many numbers takes further passes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.binning import Binning
from evenhand.data.columns import bin_numbers, numbers, precision
from evenhand.data.groups import (
    Attribute,
    binned_attribute,
    listed_attribute,
    most_groups,
    quartile_edges,
    too_many_groups,
)
from evenhand.data.notation import Notation
from evenhand.data.people import People
from evenhand.data.profile import Profile
from evenhand.data.ranks import Ranks
from evenhand.data.source import S, Source
from evenhand.data.tally import Tally, TooManyValues
from evenhand.data.values import Value
from evenhand.errors import InputError
from evenhand.spelling import opt

# Room for several spellings of each group.
_SPELLINGS = 4

GroupKeys = dict[str, Any]


def group_key(column: str) -> str:
    """A column's key in a tally, which cannot clash with an analysis's own keys."""
    return f"column:{column}"


@dataclass(frozen=True)
class _Cut:
    edges: list[float]
    notation: Notation

    def key(self, column: pd.Series) -> np.ndarray:
        """One value from each row's bin."""
        bins = bin_numbers(self.notation.positions(column), self.edges, opt("bins"))
        return np.array([np.nextafter(self.edges[0], -np.inf), *self.edges, np.nan])[bins]


@dataclass
class Grouping:
    """How the columns that `binnings` names are to be split into groups. `real` values never mean unknown.

    `settled` holds groups that were found on a wider table, and stand. Parts hold the column of the `people`.
    """

    source: Source
    binnings: Mapping[str, Binning]
    merge: Mapping[str, Sequence[Sequence[Value]]] = field(default_factory=dict)
    weight: str | None = None
    real: Sequence[Value] = ()
    markers: Sequence[str] = ()
    settled: Mapping[str, Attribute] = field(default_factory=dict)
    people: People | None = None
    _cuts: dict[str, _Cut] = field(default_factory=dict)

    @property
    def limits(self) -> dict[str, int]:
        return {group_key(name): _SPELLINGS * most_groups(it.held_fixed) for name, it in self.binnings.items()}

    def reduce(
        self, summarise: Callable[[pd.DataFrame, GroupKeys], S], columns: Sequence[str] = (), compact: bool = False
    ) -> S:
        """Add up `summarise(part, keys)`, which tallies by `keys` and within `limits`."""
        wanted = [*self.binnings, *columns, *filter(None, [self.weight, self.people.column if self.people else None])]
        self._cuts |= {name: self._stated_cut(name) for name, it in self.binnings.items() if it.edges}
        self._cuts |= {name: _Cut(list(it.edges), it.notation) for name, it in self.settled.items() if it.edges}
        while True:
            cuts = {name: self._cuts.get(name) for name in self.binnings}
            try:
                return self.source.reduce(_keyed(summarise, cuts), wanted, compact)
            except TooManyValues as error:
                name = next((name for name in self.binnings if group_key(name) == error.key), None)
                if name is None:
                    raise
                self._cuts[name] = self._stream_quartiles(name)

    def attributes(self, tally: Tally) -> list[Attribute]:
        """The groups in a tally that `reduce` made."""
        return [self._attribute(name, tally.keys[group_key(name)], tally.weights) for name in self.binnings]

    def find_attributes(self) -> list[Attribute]:
        limits, weight = self.limits, self.weight

        def summarise(part: pd.DataFrame, keys: GroupKeys) -> Tally:
            return Tally.of(keys, {"weight": read_weights(part[weight])} if weight else None, limits)

        return self.attributes(self.reduce(summarise, compact=True))

    def _attribute(self, name: str, cells: np.ndarray, weights: np.ndarray) -> Attribute:
        binning = self.binnings[name]
        if name in self.settled:
            return self.settled[name]
        if (cut := self._cuts.get(name)) is not None:
            return binned_attribute(name, cells, cut.edges, cut.notation, chosen=bool(binning.edges))
        order = self.source.category_order(name)
        distinct = Tally.of({"cell": cells}, {"weight": weights})
        as_stated = (order is not None or name in self.merge) and not binning.stated
        if as_stated or not (notation := binning.wanted(pd.Series(distinct.keys["cell"], name=name), distinct.weights)):
            real = None if binning.held_fixed else self.real
            return listed_attribute(name, cells, weights, self.merge.get(name, ()), order, real, self.markers)
        column = pd.Series(cells, name=name).infer_objects()
        quartiles = quartile_edges(Ranks(notation.floats(column), weights), precision(column), notation.kind == "date")
        return binned_attribute(name, cells, quartiles, notation, chosen=False)

    def _stated_cut(self, name: str) -> _Cut:
        binning, cells = self.binnings[name], self.source.spread([name])[name]
        if cells.dtype.kind not in "iufM" or cells.isna().all():
            cells = Profile.of(self.source, name).cells
        notation = binning.notation(cells) or Notation()
        return _Cut([notation.position(edge, name) for edge in binning.edges], notation)

    def _stream_quartiles(self, name: str) -> _Cut:
        profile = Profile.of(self.source, name)
        notation = (
            None if name in self.merge else self.binnings[name].wanted(profile.cells, np.ones(len(profile.cells)))
        )
        if notation is None:
            raise too_many_groups(name, self.binnings[name].held_fixed)
        weight, floats = self.weight, notation.floats

        def select(part: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
            return floats(part[name]), read_weights(part[weight]) if weight else None

        ranks = Ranks.of(self.source, [name, *filter(None, [weight])], select)
        return _Cut(quartile_edges(ranks, precision(profile.cells), notation.kind == "date"), notation)


def read_weights(column: pd.Series) -> np.ndarray:
    weights = numbers(column, opt("weight"))
    if (bad := np.flatnonzero(~(weights >= 0))).size:
        found = "blank" if np.isnan(weights[bad[0]]) else "negative"
        raise InputError(
            f"Column '{column.name}' ({opt('weight')}) is {found} in row {column.index[bad[0]]}, counting from 0. Give "
            "every row a weight of 0 or more."
        )
    return weights


def require_two_groups(attributes: Sequence[Attribute]) -> None:
    for attribute in attributes:
        if len(attribute.groups) < 2:
            holds = f"only one group, '{attribute.known[0]}'" if attribute.known else "no values"
            raise InputError(f"Column '{attribute.name}' has {holds}. A comparison needs at least two groups.")


def _keyed(
    summarise: Callable[[pd.DataFrame, GroupKeys], S], cuts: Mapping[str, _Cut | None]
) -> Callable[[pd.DataFrame], S]:
    def keys(part: pd.DataFrame) -> GroupKeys:
        return {group_key(name): part[name] if cut is None else cut.key(part[name]) for name, cut in cuts.items()}

    return lambda part: summarise(part, keys(part))
