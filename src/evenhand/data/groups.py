"""Turning a sensitive column into groups: spellings, pools, bins and blanks."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.columns import bin_numbers
from evenhand.data.names import words
from evenhand.data.notation import Notation
from evenhand.data.ranks import Place, Ranks
from evenhand.data.unknowns import says_unknown
from evenhand.data.values import (
    Value,
    meaning,
    quoted,
    recode,
    require_one_coding,
    show,
    sort_key,
    spelling_notes,
    spellings,
)
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.wording import Caution, listed

# The most values in a sensitive column, and in one that makes segments or strata.
MAX_GROUPS, MAX_SEGMENTS = 1000, 5000
MAX_UNBINNED = 12
# Up to this many groups, a result lists every pair.
MAX_PAIRED_GROUPS = 40
# Without rows, nothing is shown of fewer people than this.
FEWEST_PEOPLE = 5


@dataclass(frozen=True)
class Attribute:
    """A column's groups, in display order. The unknown group, if there is one, is None and comes last."""

    name: str
    groups: list[Value | None]
    code_by_meaning: Mapping[Hashable, int] = field(default_factory=dict)
    edges: tuple[float, ...] = ()
    code_by_bin: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    notation: Notation = field(default_factory=Notation)

    @property
    def known(self) -> list[Value]:
        return [group for group in self.groups if group is not None]

    def codes(self, cells: Any) -> np.ndarray:
        """Each cell's position in `groups`. An unknown is `len(known)`, and a value that no group holds is -1."""
        blank = len(self.known)
        if not self.edges:
            return recode(cells, lambda key: blank if key is None else self.code_by_meaning.get(key, -1))
        positions = self.notation.positions(pd.Series(cells, name=self.name))
        return np.array([*self.code_by_bin, blank])[bin_numbers(positions, self.edges, "binned")]

    def find(self, value: Value, role: str) -> int:
        """The group that a user means by its name or by a value in it."""
        key = meaning(value)
        names = [meaning(group) for group in self.known]
        code = names.index(key) if key in names else self.code_by_meaning.get(key, -1)
        if code < 0 and self.edges and isinstance(key, int | float):
            code = int(self.codes([self.notation.position(key, self.name)])[0])
        if not 0 <= code < len(names):
            raise InputError(f"{self.name} has no group '{show(value)}' ({role}). It has {quoted(self.known)}.")
        return code


def listed_attribute(
    name: str,
    cells: np.ndarray,
    weights: np.ndarray,
    pools: Sequence[Sequence[Value]] = (),
    order: Sequence[Any] | None = None,
    real: Collection[Value] | None = None,
    markers: Collection[str] = (),
) -> Attribute:
    """One group for each distinct meaning, or for each pool of them.

    Values that say only "unknown" join the blanks, except those in `real`. With no `real`, they are all groups.
    The `markers` of blanks are in the cells only where the model knows them.
    """
    found = spellings(cells, weights)
    require_one_coding(name, found)
    kept = {meaning(value) for values in (*pools, real or ()) for value in values}
    # U is the usual code for unknown beside M and F.
    blanks = {*map(meaning, markers), *["u"] * ({"m", "f"} <= found.keys())}
    unknown = {key: it[0] for key, it in found.items() if key in blanks or (real is not None and says_unknown(it[0]))}
    unknown = {key: value for key, value in unknown.items() if key not in kept}
    found = {key: it for key, it in found.items() if key not in unknown}
    if order is None:
        keys = sorted(found, key=lambda key: sort_key(found[key][0]))
    else:
        places = {meaning(category): place for place, category in enumerate(order)}
        keys = sorted(found, key=lambda key: (places.get(key, len(places)), sort_key(found[key][0])))
    names: dict[Hashable, Value] = {key: found[key][0] for key in keys}
    notes = spelling_notes(name, found) + _pool(name, names, pools)
    groups: list[Value | None] = list(dict.fromkeys(names.values()))
    if len(groups) > most_groups(real is None):
        raise too_many_groups(name, real is None)
    notes += [*_unknown_notes(name, unknown.values()), *_short_form_notes(name, groups)]
    if order is None and len(groups) > MAX_UNBINNED and not any(isinstance(key, str) for key in found):
        stored = "is stored as text" if all(isinstance(group, str) for group in groups) else "is read as codes"
        notes.append(f"{name} {stored}, so each number is a group, unless bins are given.")
    places = {group: place for place, group in enumerate(groups)}
    codes = {key: places[group] for key, group in names.items()} | dict.fromkeys(unknown, len(groups))
    if unknown or any(meaning(cell) is None for cell in pd.unique(cells)):
        groups.append(None)
    return Attribute(name, groups, codes, notes=tuple(notes))


def _unknown_notes(name: str, values: Collection[Value]) -> list[str]:
    note = (
        f"In {name}, {quoted(values, 'or')} counts as a blank, in the unknown group. If it is real, name it as known."
    )
    return [note] if values else []


def _short_form_notes(name: str, groups: Sequence[Value | None]) -> list[str]:
    """M beside Male is more likely one group than two, but it could be Mixed."""
    texts = {group: words(group) for group in groups if isinstance(group, str) and " + " not in group}
    shorts = {group: found[0] for group, found in texts.items() if len(found) == 1 and len(found[0]) <= 3}
    notes: list[str] = []
    for short, letters in shorts.items() if len(texts) <= 100 else ():
        longer = [
            group
            for group, found in texts.items()
            if group not in shorts and letters.isalpha() and found
            if found[0].startswith(letters) or "".join(word[0] for word in found) == letters
        ]
        if longer:
            # Quoting would respell other values, and so hide a rare one from redaction.
            pool = {name: [short, longer[0]]} if re.fullmatch(r"[\w /-]+", short + longer[0]) else None
            notes.append(
                Caution(
                    f"In {name}, '{short}' may be short for {quoted(longer, 'or')}, but is counted as a group of its "
                    f"own. If they are one group, pass {opt('merge', pool)}."
                )
            )
    return notes


def _pool(name: str, names: dict[Hashable, Value], pools: Sequence[Sequence[Value]]) -> list[str]:
    """Give the members of each pool one name."""
    alone = dict(names)
    notes = []
    for pool in pools:
        keys = list(dict.fromkeys(meaning(member) for member in pool))
        if absent := [member for member in pool if meaning(member) not in alone]:
            raise InputError(f"{name} has no group {quoted(absent)} ({opt('merge')}). It has {quoted(alone.values())}.")
        if twice := [alone[key] for key in keys if names[key] != alone[key]]:
            raise InputError(f"{opt('merge')} puts {quoted(twice)} of {name} in two pools. Name each group once.")
        names.update(dict.fromkeys(keys, " + ".join(show(alone[key]) for key in keys)))
        notes.append(f"In {name}, {quoted(alone[key] for key in keys)} are pooled as one group.")
    return notes


def binned_attribute(
    name: str, cells: np.ndarray, edges: Sequence[float], notation: Notation, chosen: bool
) -> Attribute:
    """One group for each bin that holds anyone. A bin holds its lower edge."""
    bins = bin_numbers(notation.positions(pd.Series(cells, name=name).infer_objects()), edges, opt("bins"))
    shown = [show(notation.edge(float(edge))) for edge in edges]
    below, above = ("before", "and later") if notation.kind == "date" else ("under", "and over")
    titles = [
        f"{below} {shown[0]}",
        *(f"{low} to {below} {high}" for low, high in pairwise(shown)),
        f"{shown[-1]} {above}",
    ]
    filled = np.unique(bins[bins >= 0]).tolist()
    groups: list[Value | None] = [titles[index] for index in filled]
    if (bins < 0).any():
        groups.append(None)
    how = f"at {listed(shown)}" if chosen else f"at its quartiles, {listed(shown)}"
    codes = tuple(filled.index(index) if index in filled else -1 for index in range(len(titles)))
    note = f"{name} is split into bins {how}. A bin holds its lower edge."
    return Attribute(name, groups, edges=tuple(edges), code_by_bin=codes, notes=(note,), notation=notation)


def quartile_edges(ranks: Ranks, stored: type[np.floating] = np.float64, dates: bool = False) -> list[float]:
    """Edges at the quartiles. One that falls on the minimum moves up, so that no bin is empty."""
    places = [ranks.at(ranks.total * quarter / 4) for quarter in (1, 2, 3)]
    edges = {
        (_date_edge if dates else _edge)(ranks, place if place.below else ranks.at(place.equal)) for place in places
    }
    return sorted(float(str(stored(edge))) for edge in edges)  # A float32 3.3 is not shown as 3.299999952.


def _edge(ranks: Ranks, place: Place) -> float:
    """A value that few people hold gives way to the shortest number that splits everyone alike."""
    before = ranks.at(place.below * (1 - 1e-9)).value
    if place.equal >= FEWEST_PEOPLE or float(f"{place.value:.3g}") == place.value or place.value - before == 1:
        return place.value
    tries = (float(f"{(before + place.value) / 2:.{digits}g}") for digits in range(1, 17))
    return next((it for it in tries if before < it <= place.value), place.value)


def _date_edge(ranks: Ranks, place: Place) -> float:
    """The nearest start of a month, or else of a week, that moves only a few people to the other side."""
    few = max(ranks.total / 50, min(FEWEST_PEOPLE, ranks.total / 8))
    low, high = ranks.at(max(place.below - few, 0)).value, ranks.at(place.below + few).value
    for unit in "MW":
        start = np.datetime64(int(place.value), "D").astype(f"datetime64[{unit}]")
        days = np.array([start, start + 1]).astype("datetime64[D]").astype(float)
        if near := [float(day) for day in days if low < day <= high]:
            return min(near, key=lambda day: abs(day - place.value))
    return place.value


def most_groups(held_fixed: bool) -> int:
    return MAX_SEGMENTS if held_fixed else MAX_GROUPS


def too_many_groups(name: str, held_fixed: bool) -> InputError:
    what = "segments or strata" if held_fixed else "groups"
    return InputError(
        f"Column '{name}' has more than {most_groups(held_fixed):,} distinct values, the most {what} that one column "
        f"may have. If it is an ID, choose another column; otherwise recode it into fewer {what}."
    )
