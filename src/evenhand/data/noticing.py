"""Noticing the column that tells whose each row is: one whose values repeat, and keep a person's attributes.

A glance rules most columns out. The rest are judged on all the rows of a sample of their values, so that the order
of the table does not matter.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from evenhand.data.columns import is_number
from evenhand.data.groups import MAX_UNBINNED
from evenhand.data.names import describes_people, identifies_people, lasting_traits, names_rows, words
from evenhand.data.notation import find_dates
from evenhand.data.people import digests
from evenhand.data.source import HEAD_ROWS, Source
from evenhand.data.summaries import joined
from evenhand.data.unknowns import says_unknown
from evenhand.data.values import meaning
from evenhand.errors import InputError
from evenhand.spelling import opt

_MOST_ROWS = 1 << 16
_FEWEST_VALUES = 8
# So that a stand-in such as 0, on very many rows, does not speak for the whole column.
_MOST_PAIRS = 10
# How often an attribute may change within a value, as a share of what chance gives. A bare number has the least room,
# since a census weight can come close.
_BARE, _MARKED, _DOUBTFUL = 0.07, 0.2, 0.35
# The rows of the median value: of an applicant, and of someone who is decided on every week or month.
_FEW_ROWS, _MANY_ROWS = 12, 60
_CODE = re.compile(r"[^\s\d]*[\d@]\S*")
_AMOUNT = re.compile(r"[A-Z]{0,3}[$£€¥₹].*|.*[%$£€]|-?[\d,]*\.\d+")


def notice_person(source: Source, sensitive: Sequence[str], taken: Collection[str]) -> str | None:
    """`taken` are the columns that have another role. It asks where a column may or may not be the person."""
    names = [it for it in source.columns if it not in (*sensitive, *taken) and not describes_people(it)]
    traits = [it for it in lasting_traits(source.columns) if it not in sensitive]
    if not names:
        return None
    try:
        glance = source.spread([*names, *sensitive, *traits])
        seen = _Traits(glance, sensitive, traits)
        names = [it for it in names if _has_many_values(glance[it]) and not _Candidate(it, seen).ruled_out]
        names = [it for it in names if not _spells_quantities(glance[it]) and source.may_repeat(it)]
        if not names:
            return None
        with source.without_notes():
            samples = source.reduce(_Sampler(names, [*sensitive, *traits]), [*names, *sensitive, *traits], True)
    except InputError:  # A column that the run may never need is unreadable.
        return None
    found = [_Candidate(it.name, _Traits(it.rows, sensitive, traits), 2**it.bits) for it in samples]
    if sure := [it for it in found if it.answer == "yes"]:
        return max(sure, key=lambda it: (identifies_people(it.name), it.named, it.marked, it.extra_rows)).name
    for it in (it for it in found if it.answer == "ask"):
        raise InputError(
            f"The rows that share a value of '{it.name}' mostly share their attributes too, so they may be one "
            f"person's, which widens every interval. If they are, pass {opt('person', it.name)}. If each row is a "
            f"different person, pass {opt('person', 'none')}."
        )
    return None


def _has_many_values(cells: pd.Series) -> bool:
    """Of whole numbers or text. A column that is named for people may be blank so far."""
    if cells.dtype.kind not in "iufOU":
        return False
    try:
        distinct = pd.unique(cells.values[:: max(len(cells) // 256, 1)])
    except (TypeError, NotImplementedError):
        return False
    if cells.dtype.kind == "f" and any(float(it) % 1 > 0 for it in distinct[~pd.isna(distinct)][:24]):
        return False
    # Of so many rows from across a table, few are one person's unless the table is small.
    fewest = _FEWEST_VALUES if len(cells) < HEAD_ROWS else 3 * _FEWEST_VALUES
    return len(distinct) >= fewest or identifies_people(str(cells.name))


def _spells_quantities(cells: pd.Series) -> bool:
    """Amounts or dates, written as text."""
    if is_number(cells):
        return False
    some = [str(it) for it in cells.values[:24] if not pd.isna(it)]
    with suppress(InputError):  # Such as dates whose order is in doubt.
        amounts = sum(bool(_AMOUNT.fullmatch(it)) for it in some)
        return 2 * amounts > len(some) or find_dates(some[:6], str(cells.name)) is not None
    return True


@dataclass(frozen=True)
class _Sample:
    """Every row of one value in 2**bits."""

    name: str
    rows: pd.DataFrame
    keys: np.ndarray
    bits: int = 0

    def bounded(self, bits: int = 0) -> "_Sample":
        while np.count_nonzero(keep := (self.keys != 0) & (self.keys % np.uint64(1 << bits) == 0)) > _MOST_ROWS:
            bits += 1
        rows = self.rows if keep.all() else self.rows[keep]
        plain = {name: object for name, kind in rows.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}
        return _Sample(self.name, rows.astype(plain) if plain else rows, self.keys[keep], bits)

    def __add__(self, other: "_Sample") -> "_Sample":
        both = _Sample(self.name, joined([self.rows, other.rows]), np.concatenate([self.keys, other.keys]))
        return both.bounded(max(self.bits, other.bits))


class _Samples(list[_Sample]):
    def __add__(self, other: Any) -> Any:
        return _Samples(mine + theirs for mine, theirs in zip(self, other, strict=True))


@dataclass(frozen=True)
class _Sampler:
    names: list[str]
    others: list[str]

    def __call__(self, part: pd.DataFrame) -> _Samples:
        return _Samples(
            _Sample(it, part[list(dict.fromkeys([it, *self.others]))], digests(part[it])).bounded() for it in self.names
        )


@dataclass(frozen=True)
class _Trait:
    """A column as numbers, with NaN where it is not known. Two that are within `slack` are the same."""

    values: np.ndarray
    slack: float = 0.0

    @classmethod
    def of(cls, cells: pd.Series) -> "_Trait":
        places, distinct = pd.factorize(cells)
        if is_number(cells) and len(distinct) > MAX_UNBINNED:
            values = np.append(np.asarray(distinct, dtype=float), np.nan)[places]
            # People grow older between applications.
            return cls(values, max(np.nanstd(values) / 4, 5 * ("age" in words(str(cells.name)))))
        meanings = [None if says_unknown(it) else meaning(it) for it in distinct] if len(distinct) < 100 else distinct
        codes = np.append(pd.factorize(np.array(meanings, dtype=object))[0], -1)[places]
        return cls(np.where(codes < 0, np.nan, codes))

    @cached_property
    def chance(self) -> float:
        """How often two rows differ."""
        known = np.sort(self.values[~np.isnan(self.values)])
        beyond = len(known) - np.searchsorted(known, known + self.slack, side="right")
        return 2 * beyond.sum() / max(len(known), 1) ** 2

    def changes(self, first: np.ndarray, second: np.ndarray) -> tuple[int, float]:
        """How many of these pairs of rows differ, and how many would by chance."""
        gaps = np.abs(self.values[first] - self.values[second])
        return np.count_nonzero(gaps > self.slack), np.count_nonzero(gaps >= 0) * self.chance


class _Traits:
    """Some rows' sensitive attributes, and the `others` that the table records and that a person keeps."""

    def __init__(self, rows: pd.DataFrame, sensitive: Sequence[str], others: Sequence[str]) -> None:
        self.rows, self._sensitive, self._others = rows, sensitive, others

    @cached_property
    def sensitive(self) -> list[_Trait]:
        return self._read(self._sensitive)

    @cached_property
    def others(self) -> list[_Trait]:
        return self._read(self._others)

    def _read(self, names: Sequence[str]) -> list[_Trait]:
        with suppress(TypeError, NotImplementedError):  # Lists and records are refused where they matter.
            return [_Trait.of(self.rows[name]) for name in names]
        return []


class _Candidate:
    """A column, over rows that hold one in `thinned` of its values."""

    def __init__(self, name: str, traits: _Traits, thinned: int = 1) -> None:
        self.name, self.traits, self.thinned, self.cells = name, traits, thinned, traits.rows[name]
        self.named = identifies_people(name) or names_rows(name)
        codes = pd.factorize(self.cells, sort=is_number(self.cells))[0]
        order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        self.sizes = np.bincount(codes[order])
        starts = np.cumsum(self.sizes) - self.sizes
        place = np.arange(len(order)) - np.repeat(starts, self.sizes)
        later = np.flatnonzero((place > 0) & (place <= _MOST_PAIRS))
        self.pairs, self.firsts = (order[later - 1], order[later]), order[starts]
        self.extra_rows = (len(order) - len(self.sizes)) * thinned

    @cached_property
    def changes(self) -> list[tuple[int, float]]:
        return [it.changes(*self.pairs) for it in self.traits.sensitive]

    @property
    def _flawless(self) -> bool:
        found, expected = np.sum(self.changes, axis=0)
        return bool(found <= expected / 100)

    @property
    def _unlike_people(self) -> bool:
        """Other traits change within it, as age does within a first name; or its numbers bunch as amounts do."""
        if is_number(self.cells) and not self.marked:
            low, first, third, high = np.percentile(self._numbers, [0.5, 25, 75, 99.5])
            if third - first < 0.3 * (high - low):
                return True
        others = (it.changes(*self.pairs) for it in self.traits.others)
        return any(found > 2 + _MARKED * expected for found, expected in others)

    @property
    def ruled_out(self) -> bool:
        """By these rows, whatever the rest hold."""
        if not self.extra_rows or not self.changes or self._flawless:
            return False
        varies = [found > 8 + 1.3 * _DOUBTFUL * expected for found, expected in self.changes]
        return all(varies) or (not self.named and (any(varies) or (not self.marked and self._unlike_people)))

    @cached_property
    def _numbers(self) -> np.ndarray:
        return self.cells.iloc[self.firsts].to_numpy(dtype=float)

    @cached_property
    def _coded(self) -> bool:
        """Numbers, or text such as A1042 or an e-mail address, as against words."""
        if is_number(self.cells):
            return True
        some = self.cells.iloc[self.firsts[:20]]
        return 2 * sum(bool(_CODE.search(str(it))) for it in some) > len(some)

    @cached_property
    def marked(self) -> bool:
        """Its name or its form says that it is an identifier: a code, or serial numbers of which most come once."""
        if self.named or not is_number(self.cells):
            return self.named or self._coded
        values = self._numbers
        steps = np.ptp(values) / max(np.gcd.reduce(np.diff(values).astype(np.int64)), 1)
        return bool(len(values) * self.thinned >= 0.9 * steps and np.median(self.sizes) == 1)

    @property
    def _follows_attribute(self) -> bool:
        """It is an attribute in another form, or an amount whose neighbouring values share the attribute as well."""
        for trait in self.traits.sensitive:
            own = trait.values[self.firsts]
            if not trait.slack and len(own) < 1.5 * len(pd.unique(own)) and np.median(self.sizes) > 1:
                return True
        if self.marked or not is_number(self.cells):
            return False
        steps = (it.changes(self.firsts[:-1], self.firsts[1:]) for it in self.traits.sensitive)
        return any(found < _DOUBTFUL * expected for found, expected in steps) and bool(np.ptp(self.sizes))

    @cached_property
    def answer(self) -> Literal["yes", "ask", "no"]:
        if not self.extra_rows or not self.changes:
            return "no"
        personal, usual = identifies_people(self.name), np.median(self.sizes)
        found, expected = np.sum(self.changes, axis=0)
        luck = min(special.pdtr(*it) for it in [*self.changes, (found, expected)])
        if self.marked and not found:
            # One person's many rows may be all that a small table has to show.
            apart = max(_Trait(it.values[self.firsts], it.slack).chance for it in self.traits.sensitive)
            luck = min(luck, (1 - apart) ** (self.extra_rows / self.thinned)) if expected else luck
        if personal and not found:
            return "yes"
        most_rows = np.inf if personal else _MANY_ROWS if self._coded else 3
        if (
            luck > (0.05 if self.named else 0.01 if self.marked else 1e-4)
            or usual > most_rows
            or len(self.sizes) < _FEWEST_VALUES
        ):
            return "no"
        sure = self._coded and self._flawless and expected >= 100
        if not self.named and (self._follows_attribute or (self._unlike_people and not sure)):
            return "no"
        if all(found <= 2 + (_MARKED if self.marked else _BARE) * expected for found, expected in self.changes):
            return "yes" if self.named or usual <= _FEW_ROWS else "ask" if len(self.sizes) >= 30 else "no"
        doubtful = self.named and any(found < _DOUBTFUL * expected for found, expected in self.changes)
        return "ask" if doubtful else "no"
