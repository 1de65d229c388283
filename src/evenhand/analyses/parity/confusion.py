"""Confusion matrices and the rates within each group."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from evenhand.analyses.parity.metrics import RATE_CELLS
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.parity.result import Classes, Counts, Group, Rates, count
from evenhand.analyses.parity.splits import Split
from evenhand.core.decisions import Coded
from evenhand.data.outcomes import Outcomes
from evenhand.stats.estimate import Estimate, finite
from evenhand.stats.intervals import divide
from evenhand.stats.measures import Level, Measure


@dataclass(frozen=True)
class ClassSplit:
    """Some classes against the rest. Selection counts the `favourable` ones, and error rates the `positive` ones."""

    favourable: tuple[int, ...]
    positive: tuple[int, ...]
    class_: Classes


def classes_at(outcomes: Outcomes, positions: tuple[int, ...]) -> Classes:
    values = [outcomes.classes[position] for position in positions]
    return values if len(values) > 1 else next(iter(values), None)


def each_class(outcomes: Outcomes) -> list[ClassSplit]:
    return [ClassSplit((position,), (position,), value) for position, value in enumerate(outcomes.classes)]


def find_targets(outcomes: Outcomes) -> list[ClassSplit]:
    if not outcomes.binary and not outcomes.favourable:
        return each_class(outcomes)
    favourable = outcomes.require_favourable()
    positive = favourable if outcomes.positive is None else (outcomes.positive,)
    return [ClassSplit(favourable, positive, None if outcomes.binary else classes_at(outcomes, favourable))]


def confusion_cells(coded: Coded, target: ClassSplit) -> dict[str, np.ndarray]:
    """Which entries each cell holds."""
    selected = np.isin(coded.decisions, target.favourable)
    cells = {"selected": selected, "refused": ~selected}
    if coded.labels is not None:
        predicted, true = np.isin(coded.decisions, target.positive), np.isin(coded.labels, target.positive)
        false = ~true & (coded.labels >= 0)
        cells |= {
            "tp": predicted & true,
            "fp": predicted & false,
            "fn": ~predicted & true,
            "tn": ~predicted & false,
        }
    return cells


@dataclass(frozen=True)
class Confusion:
    """Each cell's weights and squared weights, as (groups, strata). Without labels, only selection is counted."""

    split: Split
    target: ClassSplit
    weights: dict[str, np.ndarray]
    squares: dict[str, np.ndarray]
    cells: dict[str, np.ndarray]

    @classmethod
    def of(cls, split: Split, coded: Coded, target: ClassSplit) -> "Confusion":
        cells = confusion_cells(coded, target)
        tally = split.tally
        weights = {name: split.by_stratum(tally.weights * inside) for name, inside in cells.items()}
        if "square" not in tally.sums:
            return cls(split, target, weights, weights, cells)
        squares = {name: split.by_stratum(tally.squares * inside) for name, inside in cells.items()}
        return cls(split, target, weights, squares, cells)

    def total(self, *cells: str) -> np.ndarray:
        return reduce(np.add, (self.weights[cell] for cell in cells)).sum(axis=1)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return {name: self._measure(hit, miss) for name, (hit, miss) in RATE_CELLS.items() if hit in self.weights}

    def _measure(self, hit: str, miss: str) -> Measure:
        weights, squares, hits = self.weights, self.squares, self.split.tally.weights * self.cells[hit]
        repeats = self.split.repeats(self.cells[hit] | self.cells[miss], hits, hits)
        return Measure(
            weights[hit], weights[hit] + weights[miss], squares[hit] + squares[miss], squares[hit], repeats=repeats
        )

    def inside(self, measure: str) -> np.ndarray:
        """The entries that a rate is taken over."""
        hit, miss = RATE_CELLS[measure]
        return self.cells[hit] | self.cells[miss]

    def groups(self, options: ParityOptions) -> list[Group]:
        measures = self.measures
        rates = {name: estimates(measure.crude(), options) for name, measure in measures.items()}
        standardised = measures["selection_rate"].standardised.value if options.given else None
        totals = {name: self.total(name) for name in self.weights}
        shares = divide(totals["selected"], totals["selected"].sum())
        people = {name: self.split.people(options.sampled, self.inside(name)) for name in measures}
        groups = plain_groups(self.split, options, people)
        base_rates = self._base_rates(options)
        for position, group in enumerate(groups):
            group.base_rate = finite(base_rates[position])
            group.class_ = self.target.class_
            group.selected, group.share_of_selected = count(totals["selected"][position]), finite(shares[position])
            group.rates = Rates.model_validate({name: each[position] for name, each in rates.items()})
            group.standardised_rate = None if standardised is None else finite(standardised[position])
            if "tp" in totals:
                group.counts = Counts(**{name: count(totals[name][position]) for name in Counts.model_fields})
        return groups

    def _base_rates(self, options: ParityOptions) -> np.ndarray:
        """Where past outcomes are audited as the decisions, they are the true outcomes too."""
        if "tp" in self.weights:
            return divide(self.total("tp", "fn"), self.total("tp", "fn", "fp", "tn"))
        if options.model is not None or options.prediction is not None:
            return np.full(len(self.split), np.nan)
        positive = "selected" if self.target.positive == self.target.favourable else "refused"
        return self.total(positive) / self.total("selected", "refused")


def plain_groups(split: Split, options: ParityOptions, people: dict[str, np.ndarray]) -> list[Group]:
    """Each group, with only its size and the `people` behind each measure filled in."""
    sizes, squares = split.total(split.tally.weights), split.total(split.tally.squares)
    return [
        Group(
            **split.about(position),
            n=count(size),
            effective_n=size**2 / square if options.sampled else None,
            people={name: count(it[position]) for name, it in people.items()},
        )
        for position, (size, square) in enumerate(zip(sizes, squares, strict=True))
    ]


def estimates(level: Level, options: ParityOptions) -> list[Estimate]:
    """Each group's own interval, uncorrected."""
    return [
        Estimate.of(*ends) for ends in zip(*(it.tolist() for it in level.bounds(1 - options.confidence)), strict=True)
    ]
