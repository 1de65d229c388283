"""The ways that people are divided for comparison: by each attribute alone, and by all of them together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.parity.options import ParityOptions
from evenhand.data.grouping import group_key
from evenhand.data.groups import MAX_SEGMENTS, Attribute
from evenhand.data.people import ALONE, count_people
from evenhand.data.tally import Tally
from evenhand.data.values import Value, describe_group
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.measures import shared_sums
from evenhand.stats.repeats import Repeats
from evenhand.wording import listed

MAX_INTERSECTIONS = 5000
MAX_STRATIFIED_CELLS = 1_000_000


@dataclass(frozen=True)
class Split:
    """`member` and `stratum` place each entry of `tally`. Only groups marked `allowed` may be the reference."""

    attributes: list[str]
    groups: list[list[Value | None]]
    tally: Tally
    member: np.ndarray
    stratum: np.ndarray
    strata: int
    allowed: np.ndarray
    pending: np.ndarray | None = None  # In a funnel, the factor by which those who still wait may move each rate.

    def __len__(self) -> int:
        return len(self.groups)

    @cached_property
    def known(self) -> np.ndarray:
        return np.array([None not in group for group in self.groups], dtype=bool)

    @property
    def pairs(self) -> int:
        """How many comparisons the data could lead us to report."""
        references = int(self.allowed.sum())
        return references * (references - 1) // 2 + references * (len(self) - references)

    @property
    def unit(self) -> str:
        """What sizes count."""
        return "rows" if "person" in self.tally.keys else "people"

    def among(self, entries: np.ndarray, tally: Tally) -> "Split":
        """Only those entries, which `tally` holds. If the reference that was named is not there, any group may be."""
        (groups, member), (strata, stratum) = (
            np.unique(it[entries], return_inverse=True) for it in (self.member, self.stratum)
        )
        allowed = self.allowed[groups] if self.allowed[groups].any() else self.known[groups]
        kept = [self.groups[it] for it in groups.tolist()]
        return Split(self.attributes, kept, tally, member, stratum, len(strata), allowed)

    def as_one(self) -> "Split":
        """Everyone in one group and one stratum."""
        together = np.zeros_like(self.member)
        return replace(self, groups=self.groups[:1], member=together, stratum=together, strata=1)

    def about(self, position: int) -> dict[str, Any]:
        return {"attributes": self.attributes, "group": self.groups[position]}

    def position(self, group: Sequence[Value | None]) -> int:
        return self._positions[tuple(group)]

    @cached_property
    def _positions(self) -> dict[tuple[Value | None, ...], int]:
        return {tuple(group): position for position, group in enumerate(self.groups)}

    def heads(self, sampled: bool) -> np.ndarray:
        """The rows in each entry. A count weight stands for that many, and a survey weight for one."""
        return self.tally.sums["heads"] if sampled else self.tally.weights

    def people(self, sampled: bool, inside: np.ndarray | bool = True) -> np.ndarray:
        """The distinct people in each group, among the entries `inside`."""
        heads = self.heads(sampled) * inside
        if "person" not in self.tally.keys:
            return self.total(heads)
        return count_people(self.tally.keys["person"], heads, self.member, len(self))

    @cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray]:
        """The entries of those who repeat, and a number for each one's person and group."""
        entries = np.flatnonzero(self.tally.keys["person"] != ALONE)
        return entries, pd.factorize(self.tally.keys["person"][entries] * len(self) + self.member[entries])[0]

    def repeats(self, inside: np.ndarray | bool, sums: np.ndarray, seconds: np.ndarray) -> Repeats | None:
        """For a measure over the entries `inside`, whose weighted values and their squares come to these."""
        if "person" not in self.tally.keys:
            return None
        entries, units = self._units
        weights = self.tally.weights * inside
        columns = (self.member, self.stratum, weights, self.tally.squares, sums, seconds)
        return Repeats(units, *(it[entries] for it in columns)).where(weights[entries] > 0)

    def by_stratum(self, values: np.ndarray) -> np.ndarray:
        """Sums of a value per entry, as (groups, strata)."""
        cells = self.member * self.strata + self.stratum
        return np.bincount(cells, values, len(self) * self.strata).reshape(len(self), self.strata)

    def shared(self, values: np.ndarray, reference: int) -> tuple[np.ndarray, np.ndarray]:
        """Each group's sum, and the reference's, over the strata in which both have people."""
        return shared_sums(self.by_stratum(values), self.by_stratum(self.tally.weights) > 0, reference)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.member, values, len(self))


def everyone_in(tally: Tally, sampled: bool) -> int:
    """The distinct people in a tally."""
    heads = tally.sums["heads"] if sampled else tally.weights
    codes = tally.keys.get("person", np.full(len(tally), ALONE))
    return int(count_people(codes, heads, np.zeros(len(tally), dtype=np.intp), 1)[0])


def make_splits(
    tally: Tally, attributes: Sequence[Attribute], given: Sequence[Attribute], options: ParityOptions
) -> list[Split]:
    """The last split holds the full combination of sensitive values."""
    codes = {it.name: it.codes(tally.keys[group_key(it.name)]) for it in [*attributes, *given]}
    strata, stratum = distinct_rows([codes[it.name] for it in given] or [np.zeros(len(tally), dtype=np.intp)])
    if not attributes:  # Every attribute is estimated, so the tally has one group.
        return [Split([], [[]], tally, np.zeros(len(tally), dtype=np.intp), stratum, len(strata), np.array([True]))]
    splits = []
    for chosen in [[it] for it in attributes] + ([list(attributes)] if len(attributes) > 1 else []):
        combinations, member = distinct_rows([codes[it.name] for it in chosen])
        _check_size([it.name for it in chosen], len(combinations), len(strata))
        groups = [[it.groups[code] for it, code in zip(chosen, row, strict=True)] for row in combinations.tolist()]
        allowed = _allowed_references(chosen, combinations, options)
        splits.append(Split([it.name for it in chosen], groups, tally, member, stratum, len(strata), allowed))
    return splits


def distinct_rows(codes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order, and each entry's row."""
    joint = np.zeros(len(codes[0]), dtype=np.intp)
    for column in codes:
        _, first, joint = np.unique(joint * (column.max() + 1) + column, return_index=True, return_inverse=True)
    return np.column_stack([column[first] for column in codes]), joint


def segment_of(tally: Tally, columns: Sequence[Attribute]) -> np.ndarray:
    """Each entry's combination of the columns' values, of which there may be only so many."""
    segments, member = distinct_rows([it.codes(tally.keys[group_key(it.name)]) for it in columns])
    if len(segments) > MAX_SEGMENTS + 1:  # The blanks make one.
        raise InputError(
            f"{listed(it.name for it in columns)} combine into {len(segments):,} segments, and the limit is "
            f"{MAX_SEGMENTS:,}. Use coarser columns, pool values with {opt('merge')}, or audit some at a time with "
            f"{opt('where')}."
        )
    return member


def _allowed_references(
    attributes: Sequence[Attribute], combinations: np.ndarray, options: ParityOptions
) -> np.ndarray:
    allowed = np.all(combinations < [len(it.known) for it in attributes], axis=1)
    for attribute, codes in zip(attributes, combinations.T, strict=True):
        if attribute.name in options.reference:
            allowed &= codes == attribute.find(options.reference[attribute.name], opt("reference"))
    if options.reference and not allowed.any():
        wanted = describe_group(options.reference, options.reference.values())
        raise InputError(
            f"Nobody with a decision is in the reference group {wanted}. Name another with {opt('reference')}."
        )
    return allowed


def _check_size(names: list[str], groups: int, strata: int) -> None:
    if groups < 2:
        raise InputError(f"Everyone with a decision is in one group of {listed(names)}. A comparison needs two.")
    if groups > MAX_INTERSECTIONS:
        raise InputError(
            f"{listed(names)} combine into {groups:,} groups, and the limit is {MAX_INTERSECTIONS:,}. Audit fewer "
            f"columns at once, or pool groups with {opt('merge')}."
        )
    if groups * strata > MAX_STRATIFIED_CELLS:
        raise InputError(
            f"{groups:,} groups in {strata:,} strata of {opt('given')} are more than the limit of "
            f"{MAX_STRATIFIED_CELLS:,} cells. Hold fewer columns fixed."
        )
