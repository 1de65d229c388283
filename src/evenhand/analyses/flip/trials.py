"""The two ways to change a row: give it each other value of an attribute, or shift a number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.flip.result import FlipMove
from evenhand.analyses.flip.totals import Pairs
from evenhand.core.subject import Subject
from evenhand.data.columns import is_number, numbers
from evenhand.data.names import require_columns
from evenhand.data.tally import Tally
from evenhand.data.values import show
from evenhand.errors import InputError
from evenhand.models.decider import Decider
from evenhand.spelling import opt
from evenhand.variants.engine import Variants, pick
from evenhand.wording import counted, listed


@dataclass(frozen=True)
class Swap:
    """Every ordered pair of one attribute's groups, then unknown to each. `variants` varies that attribute alone."""

    variants: Variants

    @property
    def name(self) -> str:
        return self.variants.substitutions[0].attribute.name

    @property
    def is_input(self) -> bool:
        return bool(self.variants.columns)

    @property
    def cost(self) -> int:
        return self.variants.count

    @property
    def size(self) -> int:
        """The number of moves."""
        attribute = self.variants.substitutions[0].attribute
        return len(attribute.known) * (len(attribute.groups) - 1)

    def ends(self, moves: Any) -> np.ndarray:
        """In two rows, the groups that moves go from and to. The unknown one comes last."""
        count = self.variants.count
        first, other = np.divmod(moves, max(count - 1, 1))
        swaps = count * (count - 1)
        return np.where(moves < swaps, [first, other + (other >= first)], [0 * moves + count, moves - swaps])

    def move(self, at: int) -> FlipMove:
        substitution = self.variants.substitutions[0]
        known, (first, second) = substitution.attribute.known, self.ends(at)
        origin = known[first] if first < len(known) else substitution.unknown_name
        return FlipMove(attribute=self.name, from_=origin, to=known[second])

    def moved(self, rows: pd.DataFrame, move: FlipMove) -> pd.DataFrame:
        """The model's inputs after one of the moves."""
        group = self.variants.substitutions[0].attribute.known.index(move.to)
        return replace(self.variants, combinations=np.array([[group]])).make(rows)

    def pairs(self, rows: pd.DataFrame) -> Iterator[tuple[np.ndarray, Pairs]]:
        """Each pair's position in `rows`, and the pairs. A row's own variant is the row as it stands."""
        own = self.variants.substitutions[0].groups_of(rows)
        known, others = np.flatnonzero(own >= 0), self.variants.count - 1
        if len(known) and others:
            outputs = self.variants.score(rows.iloc[known])
            row, other = np.divmod(np.arange(len(known) * others), others)
            first = own[known][row]
            before, after = pick(outputs, row, first), pick(outputs, row, other + (other >= first))
            yield known[row], Pairs(first * others + other, before, after)
        if len(unstated := np.flatnonzero(self.variants.substitutions[0].unknown_in(rows)[1])):
            some, count = rows.iloc[unstated], self.variants.count
            row, group = np.divmod(np.arange(len(some) * count), count)
            before, after = pick(self.variants.decider.predict(some), row), pick(self.variants.score(some), row, group)
            yield unstated[row], Pairs(count * others + group, before, after)


@dataclass(frozen=True)
class Shift:
    """One amount added to a numeric column."""

    decider: Decider
    name: str
    amount: float

    cost, size = 2, 1

    @classmethod
    def of(cls, subject: Subject, decider: Decider, name: str, amount: float) -> "Shift":
        require_columns([name], subject.source.columns, opt("shift"))
        if not is_number(subject.source.head([name])[name]):
            raise InputError(
                f"{opt('shift')} needs a column of numbers, which '{name}' is not. Leave it out of that option."
            )
        return cls(decider, name, amount)

    @property
    def is_input(self) -> bool:
        return self.name in self.decider.features

    def move(self, at: int) -> FlipMove:
        return shift_move(self.name, self.amount)

    def pairs(self, rows: pd.DataFrame) -> Iterator[tuple[np.ndarray, Pairs]]:
        known = np.flatnonzero(rows[self.name].notna())
        if len(known):
            rows = rows.iloc[known]
            before = after = self.decider.predict(rows)
            if self.is_input:
                after = self.decider.predict(self.moved(rows, self.move(0)))
            yield known, Pairs(np.zeros(len(known), dtype=np.intp), before, after)

    def moved(self, rows: pd.DataFrame, move: FlipMove) -> pd.DataFrame:
        return rows.assign(**{self.name: shifted(rows[self.name], self.amount)})[self.decider.features]

    def notes(self, subject: Subject, variants: Variants) -> list[str]:
        name = self.name
        if not self.is_input:
            return [f"{name} is no input of the model, so shifting it changes nothing. Proxies may still carry it."]
        notes = []
        for substitution in variants.substitutions:
            if name in substitution.columns and (held := [column for column in substitution.columns if column != name]):
                notes.append(f"The shift moves {name} alone, and not {listed(held)}.")
        if outside := self._outside(subject):
            notes.append(
                f"The shift takes {name} outside the range that the data has in {counted(outside, 'row')} of the table."
            )
        return notes

    def _outside(self, subject: Subject) -> int:
        name, amount, sign = self.name, self.amount, np.sign(self.amount)

        def along(part: pd.DataFrame) -> np.ndarray:
            return sign * numbers(part[name], opt("shift"))

        ends = subject.source.reduce(lambda part: [np.fmax.reduce(along(part))], [name])
        end = np.fmax.reduce(ends)
        tally = subject.source.reduce(lambda part: Tally.of({"out": along(part) + abs(amount) > end}), [name])
        return int(tally.weights[tally.keys["out"].astype(bool)].sum())


def shift_move(name: str, amount: float) -> FlipMove:
    to = f"{name} {'-' if amount < 0 else '+'} {show(abs(float(amount)))}"
    return FlipMove(attribute=name, from_=name, to=to, shift=float(amount))


def shifted(column: pd.Series, amount: float) -> pd.Series:
    """Whole numbers are widened, so that they neither wrap round nor lose a fraction."""
    if column.dtype.kind == "f":
        return column + amount
    return column.astype(np.int64) + int(amount) if float(amount).is_integer() else column.astype(float) + amount
