"""Verdicts within each segment, stage and stratum. All come from slices of the one tally, and share its alpha."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.analyses.parity.classification import compare_decisions
from evenhand.analyses.parity.confusion import Confusion, find_targets
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.parity.pending import with_pending
from evenhand.analyses.parity.regression import amount_measures, compare_amounts, tolerance_unit
from evenhand.analyses.parity.result import Finding, GroupValues, Scope, Segment, count
from evenhand.analyses.parity.severity import counts
from evenhand.analyses.parity.splits import Split, distinct_rows, make_splits, segment_of
from evenhand.analyses.parity.stacked import compare_stacked
from evenhand.analyses.parity.strata import disagree, strata_to_test
from evenhand.core.comparison import opened_with, place_name
from evenhand.core.decisions import Coded, DecisionReader
from evenhand.core.funnel import PATH, Funnel
from evenhand.data.grouping import group_key
from evenhand.data.groups import Attribute
from evenhand.data.tally import Tally
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.estimate import Verdict, worst
from evenhand.stats.measures import Measure
from evenhand.wording import listed

MAX_SCOPED_GROUPS = 50_000


@dataclass(frozen=True)
class Slice:
    """Some of the tally, divided into groups, with its decisions. A regression has none."""

    splits: Sequence[Split]
    coded: Coded | None
    options: ParityOptions
    by: Sequence[str] = ()
    segment: GroupValues | None = None
    stage: str | None = None

    @property
    def tally(self) -> Tally:
        return self.splits[0].tally

    def among(self, entries: np.ndarray, **changes: Any) -> "Slice":
        tally, coded = self.tally.where(entries), self.coded
        if coded is not None:
            labels = None if coded.labels is None else coded.labels[entries]
            coded = replace(coded, decisions=coded.decisions[entries], labels=labels)
        return replace(self, splits=[it.among(entries, tally) for it in self.splits], coded=coded, **changes)

    def divided(self, columns: Sequence[Attribute], only: np.ndarray | None = None) -> Iterator["Slice"]:
        """A slice for each combination of the columns' values, or `only` for those at some positions."""
        rows, place = distinct_rows([it.codes(self.tally.keys[group_key(it.name)]) for it in columns])
        entries = np.split(np.argsort(place, kind="stable"), np.cumsum(np.bincount(place))[:-1])
        by = [*self.by, *(it.name for it in columns)]
        for at in range(len(rows)) if only is None else only:
            values = [it.groups[code] for it, code in zip(columns, rows[at].tolist(), strict=True)]
            yield self.among(entries[at], by=by, segment=[*(self.segment or []), *values])


@dataclass(frozen=True)
class Scopes:
    """The whole table has half of alpha. Segments and stages share the rest equally, with half of it for any strata."""

    whole: Slice
    everyone: Tally
    reader: DecisionReader
    attributes: Sequence[Attribute]
    funnel: Funnel | None
    origin: float

    def pooled(self) -> dict[str, Any]:
        """The result's fields for the whole table."""
        whole, options = self.slices[0][0], self.whole.options
        share = 0.5 if options.by or self.funnel or whole.splits[0].strata > 1 else 1.0
        if whole.coded is None:
            return compare_amounts(whole.splits, self.reader, self.origin, options, share)
        return compare_decisions(whole.splits, whole.coded, options, share)

    def compare(self, part: Slice, share: float) -> dict[str, Any]:
        """A part's groups and findings, with a `share` of alpha."""
        if not len(part.tally):
            return {"groups": [], "findings": []}
        if part.coded is None:
            return compare_amounts(part.splits, self.reader, self.origin, part.options, share, self.whole.tally)
        return compare_decisions(part.splits, part.coded, part.options, share, brief=True)

    def _compare_all(self, parts: Sequence[Slice], share: float, metrics: list[str]) -> list[dict[str, Any]]:
        """Parts at one stage."""
        filled = [(it.splits, it.coded) for it in parts if it.coded and len(it.tally)]
        if not filled or self.whole.options.given:
            return [self.compare(it, share) for it in parts]
        found = iter(compare_stacked(filled, parts[0].options, metrics, share))
        return [next(found) if len(it.tally) else self.compare(it, share) for it in parts]

    def _measured(self, part: Slice) -> list[tuple[Split, dict[str, Measure], float]]:
        if (coded := part.coded) is None:
            labelled, scale = bool(self.whole.tally.keys["labelled"].any()), tolerance_unit(self.whole.tally)
            return [(it, amount_measures(it, self.origin, labelled), scale) for it in part.splits]
        targets = find_targets(coded.outcomes)
        return [(it, Confusion.of(it, coded, target).measures, 1.0) for target in targets for it in part.splits]

    def _columns(self, names: Sequence[str]) -> list[Attribute]:
        return [it for name in names for it in self.attributes if it.name == name]

    @cached_property
    def slices(self) -> list[tuple[Slice, list[Slice]]]:
        """The whole table and then each segment, with its stages. One with no final decision yet is empty."""
        options = self.whole.options
        base = self._undecided_too() if self.funnel else self.whole
        found = [base]
        if options.by:
            self._check_size(base)
            found += base.divided(self._columns(options.by))
        if self.funnel is None:
            return [(it, []) for it in found]
        return [(self._at(it, None), [self._at(it, stage) for stage in self.funnel.stages]) for it in found]

    def fields(self, pooled: dict[str, Any], verdicts: dict[str, Verdict]) -> dict[str, Any]:
        """What the result gains beside the `pooled` fields, with `verdicts` that take it all in."""
        options, metrics = self.whole.options, pooled["metrics"]
        if not (options.by or options.given or self.funnel):
            return {"verdicts": verdicts}
        scopes = len(self.slices) * (1 + len(self.slices[0][1]))
        share = (0.25 if options.given and scopes > 1 else 0.5) / max(scopes - 1, 1)
        strata_share = (0.25 if scopes > 1 else 0.5) / scopes
        strata: list[Scope] = []
        tested = 0

        def judged(part: Slice, fields: dict[str, Any]) -> Scope:
            nonlocal tested
            scope = _scope(part, fields, list(verdicts), metrics)
            if options.given and len(part.tally):
                own, number = self._strata(part, scope, strata_share, metrics)
                strata.extend(own)
                tested += number
                _take_in(scope, [it for each in own for it in each.findings if counts(it, each)], metrics)
            return scope

        found = []
        table = [[part, *stages] for part, stages in self.slices]
        wholes, *stages = zip(*table, strict=True)
        columns = [[pooled, *self._compare_all(wholes[1:], share, metrics)]]
        columns += [self._compare_all(it, share, metrics) for it in stages]
        for parts, fields in zip(table, zip(*columns, strict=True), strict=True):
            whole, *own = map(judged, parts, fields)
            found.append(Segment(**dict(whole), stages=own))
            for each in own:
                found[-1].verdicts = {key: worst([it, each.verdicts[key]]) for key, it in found[-1].verdicts.items()}
            found[-1].verdict = worst(found[-1].verdicts[key] for key in metrics)
        return {
            "verdicts": {key: worst(it.verdicts[key] for it in found) for key in verdicts},
            "by": options.by,
            "segments": found[1:],
            "stages": found[0].stages,
            "strata": strata,
            "strata_tested": tested,
            "across_segments": self._across(list(verdicts), metrics) if options.by else None,
        }

    def _strata(self, part: Slice, scope: Scope, share: float, metrics: list[str]) -> tuple[list[Scope], int]:
        """Those in which a disparity could be confirmed and, for the whole table, the most uneven of the others."""
        options, is_whole = part.options, part.segment is None and part.stage is None
        uneven = disagree(scope.odds_ratios, 2 * share * (1 - options.confidence))
        chosen, tested = strata_to_test(self._measured(part), options, share, listed_too=is_whole or uneven)
        free = replace(part, options=options.model_copy(update={"given": []}))
        found = [
            _scope(it, self.compare(it, share / tested), list(scope.verdicts), metrics)
            for it in free.divided(self._columns(options.given), chosen)
        ]
        for it in found:
            it.uneven = uneven
        return found, tested

    def _across(self, keys: list[str], metrics: list[str]) -> Scope:
        """The comparison with the segments held fixed, which tells a gap within them from one in their mix."""
        options = self.whole.options
        fixed = options.model_copy(update={"given": [*options.by, *options.given]})
        splits = make_splits(self.whole.tally, self._columns(options.sensitive), self._columns(fixed.given), fixed)
        part = replace(self.whole, splits=splits, options=fixed)
        return _scope(part, self.compare(part, 0.5), keys, metrics)

    def _undecided_too(self) -> Slice:
        """Someone who is still waiting has no final decision, but counts at the stages behind them."""
        options, coded, tally = self.whole.options, self.whole.coded, self.everyone
        assert coded is not None
        labels = None if coded.labels is None else self.reader.label_codes(coded.outcomes, tally.keys["label"])
        _require_true_outcome(coded, self.reader.label)
        splits = make_splits(tally, self._columns(options.sensitive), self._columns(options.given), options)
        return Slice(splits, replace(coded, decisions=np.zeros(len(tally), dtype=np.intp), labels=labels), options)

    def _at(self, part: Slice, stage: str | None) -> Slice:
        assert self.funnel is not None and part.coded is not None
        passed, outcomes = self.funnel.decisions(part.tally.keys[PATH], stage), part.coded.outcomes
        good, column = outcomes.favourable[0], stage or outcomes.column
        names = [outcomes.name([it], column) for it in range(2)]
        coded = replace(part.coded, decisions=np.where(passed == 1, good, 1 - good))
        coded = replace(coded, outcomes=replace(outcomes, names=names, column=column))
        options = part.options.model_copy(update={"prediction": column})
        decided = replace(part, coded=coded).among(np.flatnonzero(passed >= 0), stage=stage, options=options)
        if stage is not None:
            return decided
        pairs = zip(decided.splits, part.splits, strict=True)
        return replace(decided, splits=[with_pending(own, everyone, self.funnel) for own, everyone in pairs])

    def _check_size(self, base: Slice) -> None:
        options, stages = base.options, len(self.funnel.stages if self.funnel else ())
        segment = segment_of(base.tally, self._columns(options.by))
        classes = 1 if base.coded is None or base.coded.outcomes.favourable else len(base.coded.outcomes.classes)
        groups = sum(len(np.unique(segment * len(it) + it.member)) for it in base.splits) * classes * (1 + stages)
        if groups > MAX_SCOPED_GROUPS and segment.max() > 1:
            raise InputError(
                f"The {segment.max() + 1:,} segments of {listed(options.by)} ({opt('by')}) hold {groups:,} groups in "
                f"all, and the limit is {MAX_SCOPED_GROUPS:,}. Use a coarser column, audit fewer sensitive columns at "
                f"once, or audit some segments at a time with {opt('where')}."
            )


def _require_true_outcome(coded: Coded, label: str | None) -> None:
    """A label that is good for nobody who was turned down records a decision, so its error rates would mean nothing."""
    good = coded.outcomes.favourable[0]
    refused = [] if coded.labels is None else coded.labels[coded.decisions != good]
    if 1 - good in refused and good not in refused:
        raise InputError(
            f"Nobody who failed a stage has the good outcome in '{label}' ({opt('label')}), so it looks like a further "
            f"stage. Give it as the last {opt('stage')}, or leave {opt('label')} out."
        )


def _scope(part: Slice, fields: dict[str, Any], keys: list[str], metrics: list[str]) -> Scope:
    """A metric or an attribute on which nobody could be compared clears nothing."""
    place = {"by": list(part.by), "segment": part.segment, "stage": part.stage}
    findings: list[Finding] = fields["findings"]
    if part.segment is not None or part.stage:
        name = place_name(part)
        for it in findings:
            it.by, it.segment, it.stage = list(part.by), part.segment, part.stage
            it.sentence = opened_with(name, it.sentence)
    found: dict[str, list[Verdict]] = {key: [] for key in keys}
    for it in (it for it in findings if None not in it.group and it.metric in found):
        found[it.metric].append(it.verdict)
    lone = any(it.known.sum() < 2 for it in part.splits) and (part.segment is not None or part.stage is not None)
    verdicts = {key: worst([*each, *["inconclusive"] * lone]) for key, each in found.items()}  # type: ignore[list-item]
    return Scope(
        **place,
        **{key: fields[key] for key in ("groups", "findings", "odds_ratios") if key in fields},
        n=count(part.tally.weights.sum()),
        verdict=worst(verdicts[key] for key in metrics),
        verdicts=verdicts,
    )


def _take_in(scope: Scope, findings: Sequence[Finding], metrics: list[str]) -> None:
    for it in (it for it in findings if it.metric in scope.verdicts):
        scope.verdicts[it.metric] = worst([scope.verdicts[it.metric], it.verdict])
    scope.verdict = worst(scope.verdicts[key] for key in metrics)
