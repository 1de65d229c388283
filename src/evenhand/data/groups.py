"""Turning a sensitive column into groups: spellings, pools, bins and blanks."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.columns import bin_numbers
from evenhand.data.ranks import Ranks
from evenhand.data.values import Value, meaning, quoted, recode, show, sort_key, spelling_notes, spellings
from evenhand.errors import InputError
from evenhand.wording import listed

MAX_GROUPS = 1000
MAX_UNBINNED = 12


@dataclass(frozen=True)
class Attribute:
    """A column's groups, in display order. The blank group, if there is one, is None and comes last."""

    name: str
    groups: list[Value | None]
    code_by_meaning: Mapping[Hashable, int] = field(default_factory=dict)
    edges: tuple[float, ...] = ()
    code_by_bin: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def known(self) -> list[Value]:
        return [group for group in self.groups if group is not None]

    def codes(self, cells: Any) -> np.ndarray:
        """Each cell's position in `groups`. A blank is `len(known)`, and a value that no group holds is -1."""
        blank = len(self.known)
        if not self.edges:
            return recode(cells, lambda key: blank if key is None else self.code_by_meaning.get(key, -1))
        return np.array([*self.code_by_bin, blank])[bin_numbers(pd.Series(cells, name=self.name), self.edges, "binned")]

    def find(self, value: Value, role: str) -> int:
        """The group that a user means by its name or by a value in it."""
        key = meaning(value)
        names = [meaning(group) for group in self.known]
        code = names.index(key) if key in names else self.code_by_meaning.get(key, -1)
        if code < 0 and self.edges and isinstance(key, int | float):
            code = int(self.codes([key])[0])
        if code < 0:
            raise InputError(f"{self.name} has no group '{show(value)}' ({role}). It has {quoted(self.known)}.")
        return code


def listed_attribute(
    name: str,
    cells: np.ndarray,
    weights: np.ndarray,
    pools: Sequence[Sequence[Value]] = (),
    order: Sequence[Any] | None = None,
) -> Attribute:
    """One group for each distinct meaning, or for each pool of them."""
    found = spellings(cells, weights)
    if order is None:
        keys = sorted(found, key=lambda key: sort_key(found[key][0]))
    else:
        places = {meaning(category): place for place, category in enumerate(order)}
        keys = sorted(found, key=lambda key: (places.get(key, len(places)), sort_key(found[key][0])))
    names: dict[Hashable, Value] = {key: found[key][0] for key in keys}
    notes = spelling_notes(name, found) + _pool(name, names, pools)
    groups: list[Value | None] = list(dict.fromkeys(names.values()))
    if len(groups) > MAX_GROUPS:
        raise too_many_groups(name)
    if order is None and len(groups) > MAX_UNBINNED and all(map(_spells_number, groups)):
        notes.append(
            f"{name} is stored as text, so each number is a group. If they are amounts, set edges with --bins."
        )
    places = {group: place for place, group in enumerate(groups)}
    codes = {key: places[group] for key, group in names.items()}
    if any(meaning(cell) is None for cell in pd.unique(cells)):
        groups.append(None)
    return Attribute(name, groups, codes, notes=tuple(notes))


def _spells_number(group: Value | None) -> bool:
    return isinstance(group, str) and not isinstance(meaning(group), str)


def _pool(name: str, names: dict[Hashable, Value], pools: Sequence[Sequence[Value]]) -> list[str]:
    """Give the members of each pool one name."""
    alone = dict(names)
    notes = []
    for pool in pools:
        keys = list(dict.fromkeys(meaning(member) for member in pool))
        if absent := [member for member in pool if meaning(member) not in alone]:
            raise InputError(f"{name} has no group {quoted(absent)} (--merge). It has {quoted(alone.values())}.")
        if twice := [alone[key] for key in keys if names[key] != alone[key]]:
            raise InputError(f"--merge puts {quoted(twice)} of {name} in two pools. Name each group once.")
        names.update(dict.fromkeys(keys, " + ".join(show(alone[key]) for key in keys)))
        notes.append(f"In {name}, {quoted(alone[key] for key in keys)} are pooled as one group.")
    return notes


def binned_attribute(name: str, cells: np.ndarray, edges: Sequence[float], chosen: bool) -> Attribute:
    """One group for each bin that holds anyone. A bin holds its lower edge."""
    bins = bin_numbers(pd.Series(cells, name=name), edges, "--bins")
    shown = [show(float(edge)) for edge in edges]
    titles = [
        f"under {shown[0]}",
        *(f"{low} to under {high}" for low, high in pairwise(shown)),
        f"{shown[-1]} and over",
    ]
    filled = np.unique(bins[bins >= 0]).tolist()
    groups: list[Value | None] = [titles[index] for index in filled]
    if (bins < 0).any():
        groups.append(None)
    how = f"at {listed(shown)}" if chosen else f"at its quartiles, {listed(shown)}; --bins sets other edges"
    codes = tuple(filled.index(index) if index in filled else -1 for index in range(len(titles)))
    note = f"{name} is split into bins {how}. A bin holds its lower edge."
    return Attribute(name, groups, edges=tuple(edges), code_by_bin=codes, notes=(note,))


def quartile_edges(ranks: Ranks, stored: type[np.floating] = np.float64) -> list[float]:
    """Observed values at the quartiles. One that falls on the minimum moves up, so that no bin is empty."""
    places = [ranks.at(ranks.total * quarter / 4) for quarter in (1, 2, 3)]
    edges = {place.value if place.below else ranks.at(place.equal).value for place in places}
    return sorted(float(str(stored(edge))) for edge in edges)  # A float32 3.3 is not shown as 3.299999952.


def too_many_groups(name: str) -> InputError:
    return InputError(
        f"Column '{name}' has more than {MAX_GROUPS:,} distinct values, the most groups that one column may have. "
        "If it is an ID, choose another column; otherwise recode it into fewer groups."
    )
