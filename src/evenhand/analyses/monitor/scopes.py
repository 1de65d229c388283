"""What is watched: everyone, each segment, stratum and stage, and in each the groups' figures over any span of time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evenhand.analyses.monitor.counting import Dated
from evenhand.analyses.monitor.options import MonitorOptions
from evenhand.analyses.parity.confusion import ClassSplit, confusion_cells, find_targets
from evenhand.analyses.parity.metrics import RATE_CELLS
from evenhand.analyses.parity.regression import amount_measures, cautious_measure
from evenhand.analyses.parity.result import Classes, Finding, GroupValues
from evenhand.analyses.parity.run import decided_entries
from evenhand.analyses.parity.splits import Split, distinct_rows, make_splits, segment_of
from evenhand.core.decisions import Coded
from evenhand.core.funnel import PATH, Funnel
from evenhand.data.grouping import group_key
from evenhand.data.groups import Attribute
from evenhand.data.outcomes import Outcomes
from evenhand.data.tally import Tally
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.measures import Measure
from evenhand.wording import listed

_AMOUNTS = {
    "mean_prediction": ("prediction", "prediction squared"),
    "mean_error": ("error", "error squared"),
    "mean_absolute_error": ("absolute error", "error squared"),
}

MOST_GROUPS = 300


@dataclass(frozen=True, eq=False)
class Scope:
    """One split of one class, in one segment at one stage. Amounts have no `outcomes`, `target` or `cells`."""

    split: Split
    outcomes: Outcomes | None
    target: ClassSplit | None
    cells: dict[str, np.ndarray] | None
    origin: float
    segment: GroupValues | None = None
    stage: str | None = None
    by: tuple[str, ...] = ()  # The columns whose values `segment` holds.
    _measures: dict[str, Measure] = field(default_factory=dict, init=False)
    _people: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def days(self) -> np.ndarray:
        return self.split.tally.keys["day"]

    @property
    def class_(self) -> Classes:
        return self.target.class_ if self.target else None

    def part(self, keep: Any) -> "Scope":
        """Some entries, and only the groups that they hold."""
        split = self.split
        present, member = np.unique(split.member[keep], return_inverse=True)
        changes = {"groups": [split.groups[it] for it in present], "allowed": split.allowed[present]}
        split = replace(split, tally=split.tally.where(keep), member=member, stratum=split.stratum[keep], **changes)
        return replace(self, split=split, cells=self.cells and {name: it[keep] for name, it in self.cells.items()})

    def free(self, options: MonitorOptions) -> MonitorOptions:
        """Within one stratum, nothing is left to hold fixed."""
        return options.model_copy(update={"given": []}) if len(self.by) > len(options.by) else options

    def holds(self, finding: Finding) -> bool:
        place = self.split.attributes, self.class_, list(self.by), self.segment, self.stage
        return place == (finding.attributes, finding.class_, finding.by, finding.segment, finding.stage)

    def during(self, first: int, last: int) -> "Scope":
        return self.part(slice(*np.searchsorted(self.days, [first, last + 1])))

    def inside(self, measure: str) -> np.ndarray:
        """The entries that a measure is taken over."""
        if self.cells is None:
            return self.split.tally.keys["labelled"] | (measure == "mean_prediction")
        hit, miss = RATE_CELLS[measure]
        return self.cells[hit] | self.cells[miss]

    def sums(self, measure: str) -> list[np.ndarray]:
        """Each entry's weighted sum of a measure's values, and of their squares."""
        if self.cells is None:
            return [self.split.tally.sums[it] for it in _AMOUNTS[measure]]
        return [self.split.tally.weights * self.cells[RATE_CELLS[measure][0]]] * 2

    def people(self, measure: str, sampled: bool) -> np.ndarray:
        if measure not in self._people:
            self._people[measure] = self.split.people(sampled, self.inside(measure))
        return self._people[measure]

    def measure(self, name: str) -> Measure:
        """As parity has it."""
        if name in self._measures:
            return self._measures[name]
        split, tally = self.split, self.split.tally
        if self.cells is None:
            pooled = replace(split, stratum=np.zeros_like(split.stratum), strata=1)
            own, overall = (amount_measures(it, self.origin, True) for it in (split, pooled))
            self._measures.update({key: cautious_measure(it, overall[key]) for key, it in own.items()})
        else:
            inside, hit, hits = self.inside(name), self.cells[RATE_CELLS[name][0]], self.sums(name)[0]
            entries = hits, tally.weights * inside, tally.squares * inside, tally.squares * hit
            sums, totals, squares, hit_squares = map(split.by_stratum, entries)
            self._measures[name] = Measure(
                sums, totals, squares, hit_squares, repeats=split.repeats(inside, hits, hits)
            )
        return self._measures[name]


def find_scopes(dated: Dated, funnel: Funnel | None, options: MonitorOptions) -> tuple[list[Scope], Coded | None]:
    """Those of everyone's final decisions come first, and these are the decisions returned."""
    tally, coded, _ = decided_entries(dated.tally, dated.reader)
    stages: list[tuple[str | None, Tally, Coded | None]] = [(None, tally, coded)]
    if funnel is not None and coded is not None:
        stages = [(it, *_at_stage(dated, coded, funnel, it)) for it in (None, *funnel.stages)]
    return [scope for stage in stages if len(stage[1]) for scope in _scopes(dated, *stage, options)], stages[0][2]


def _at_stage(dated: Dated, final: Coded, funnel: Funnel, stage: str | None) -> tuple[Tally, Coded]:
    """Early failures are known before late passes, so to leave out those who wait would widen the latest gaps."""
    paths = dated.tally.keys[PATH]
    passed = funnel.decisions(paths, stage)
    if stage is None:
        passed = np.maximum(passed, np.max([funnel.decisions(paths, it) for it in funnel.stages], axis=0).clip(max=0))
    tally, good = dated.tally.where(passed >= 0), final.outcomes.require_favourable()[0]
    labels = None if final.labels is None else dated.reader.label_codes(final.outcomes, tally.keys["label"])
    return tally, replace(final, decisions=np.where(passed[passed >= 0], good, 1 - good), labels=labels)


def _scopes(
    dated: Dated, stage: str | None, tally: Tally, coded: Coded | None, options: MonitorOptions
) -> Iterator[Scope]:
    sensitive, given, by = (
        [dated.attributes[it] for it in names] for names in (options.sensitive, options.given, options.by)
    )
    splits = make_splits(tally, sensitive, given, options)
    if len(splits[-1]) > MOST_GROUPS:
        raise InputError(
            f"There are {len(splits[-1]):,} groups by {listed(options.sensitive)}, and at most {MOST_GROUPS} can be "
            f"watched over time. Watch fewer columns at once, or pool groups with {opt('merge')}."
        )
    if by:
        segment_of(tally, by)
    whole = [Scope(it, None, None, None, dated.origin) for it in splits]
    if coded is not None:
        classes = [(it, confusion_cells(coded, it)) for it in find_targets(coded.outcomes)]
        whole = [Scope(it, coded.outcomes, target, cells, 0, None, stage) for target, cells in classes for it in splits]
    yield from whole
    if by:
        yield from _divided(whole, by)
    if given:  # An average over the strata could hide a gap in one of them.
        free = [replace(it, split=replace(it.split, stratum=0 * it.split.stratum, strata=1)) for it in whole]
        yield from _divided(free, [*by, *given])


def _divided(whole: list[Scope], columns: list[Attribute]) -> Iterator[Scope]:
    keys, names = whole[0].split.tally.keys, tuple(it.name for it in columns)
    segments, member = distinct_rows([it.codes(keys[group_key(it.name)]) for it in columns])
    each = np.split(np.argsort(member, kind="stable"), np.cumsum(np.bincount(member))[:-1])
    for codes, entries in zip(segments.tolist(), each, strict=True):
        segment = [it.groups[code] for it, code in zip(columns, codes, strict=True)]
        yield from (replace(it.part(entries), by=names, segment=segment) for it in whole)
