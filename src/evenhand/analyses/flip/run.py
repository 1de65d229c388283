"""Trying every change on every row, a batch at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.flip.flipped import Flips, after_moves, described, exported, save_cases
from evenhand.analyses.flip.listing import Moves
from evenhand.analyses.flip.options import FlipOptions
from evenhand.analyses.flip.result import FlipAttribute, FlipResult
from evenhand.analyses.flip.sentences import result_notes, sentences
from evenhand.analyses.flip.totals import ChangeTotals, score_scale, strongest
from evenhand.analyses.flip.trials import Shift, Swap
from evenhand.core.subject import Subject
from evenhand.core.surrogate.intervals import drop_intervals
from evenhand.data.export import write_rows
from evenhand.data.summaries import Worst, joined
from evenhand.data.tally import Pile
from evenhand.models.decider import Decider
from evenhand.stats.estimate import Estimate
from evenhand.stats.intervals import rate_bounds, rate_estimate
from evenhand.variants.repeaters import Repeaters, tally_repeaters
from evenhand.variants.scoring import ScoringPass, prepare_variants

_CELLS_A_BATCH = 1 << 19


@dataclass(frozen=True)
class _Findings:
    """`reach` has a row for each trial and one for all of them: the rows tried, and those that flip.

    The rates of the `repeaters` are numbered by move, and then by row of `reach`.
    """

    totals: ChangeTotals
    reach: np.ndarray
    worst: Worst
    exported: list[pd.DataFrame]
    repeaters: Pile

    def __add__(self, other: "_Findings") -> "_Findings":
        return _Findings(
            self.totals + other.totals,
            self.reach + other.reach,
            self.worst + other.worst,
            self.exported + other.exported,
            self.repeaters + other.repeaters,
        )


@dataclass(frozen=True)
class _Tester:
    """`starts[t]` is the position of trial t's first move among all moves, and the last is their number."""

    decider: Decider
    trials: list[Swap | Shift]
    starts: list[int]
    scale: float
    worst: int
    exporting: bool

    def __call__(self, part: pd.DataFrame, people: pd.Series | None) -> Iterator[tuple[pd.DataFrame, _Findings]]:
        classes = len(self.decider.outcomes.classes) if self.decider.outcomes else 1
        step = max(1, _CELLS_A_BATCH // (classes * sum(trial.cost for trial in self.trials)))
        for start in range(0, len(part), step):
            rows = part.iloc[start : start + step]
            yield rows, self._test(rows, None if people is None else people[rows.index].to_numpy())

    def _test(self, rows: pd.DataFrame, people: np.ndarray | None) -> _Findings:
        totals, found, again = ChangeTotals.empty(self.decider, self.starts[-1]), [], Pile()
        reached = np.zeros((len(self.trials), 2, len(rows)), dtype=bool)
        for at, trial in enumerate(self.trials):
            for positions, tried in trial.pairs(rows):
                tried = tried.settled(self.starts[at], self.scale)
                totals += ChangeTotals.of(self.decider, tried, self.starts[-1], self.scale)
                again += tally_repeaters(people, tried.moves, positions, tried.flips)
                found.append(Flips.of(self.decider, positions, tried))
                reached[at, 0, positions] = reached[at, 1, found[-1].positions] = True
        flips = Flips.join(found)
        # A row is not tested by changing what the model never sees.
        telling = [at for at, trial in enumerate(self.trials) if trial.is_input] or slice(None)
        reached = np.concatenate([reached, reached[telling].any(axis=0, keepdims=True)])
        for at, (tested, flipped) in enumerate(reached, self.starts[-1]):
            again += tally_repeaters(people, at, tested, flipped[tested])
        exported = [flips.table(rows)] if self.exporting else []
        return _Findings(totals, reached.sum(axis=2), flips.worst(rows, self.worst), exported, again)


def run(subject: Subject, options: FlipOptions) -> FlipResult:
    variants = prepare_variants(subject, options)
    decider, outcomes = variants.decider, variants.decider.outcomes
    if outcomes is not None and outcomes.binary:
        outcomes.require_favourable()
    shifts = [Shift.of(subject, decider, name, amount) for name, amount in options.shift.items()]
    trials: list[Swap | Shift] = [
        *(Swap(variants.only(substitution)) for substitution in range(len(variants.substitutions))),
        *shifts,
    ]
    exporting = options.flipped_rows is not None or options.cases is not None
    scoring = ScoringPass.of(subject, options, variants, sum(it.cost for it in trials), exporting, list(options.shift))
    moves = Moves(trials)
    steady, scale = scoring.chance is None, score_scale(decider, scoring.sample.rows)
    tester = _Tester(decider, trials, moves.starts, scale, options.worst if steady else 0, exporting and steady)
    findings = scoring.reduce(tester, "Changing one attribute at a time")
    flips, text = joined(findings.exported or [findings.worst.rows]), options.text in decider.features and options.text

    def texts_after(table: pd.DataFrame) -> list[str]:
        return after_moves(table, moves)[text].tolist() if text and len(table) else []

    if options.flipped_rows is not None:
        table = exported(flips, decider, moves)
        write_rows(options.flipped_rows, table.assign(_text_after=texts_after(flips)) if text else table)
    if options.cases is not None:
        save_cases(options.cases, flips, decider, moves)
    known = {it.attribute.name: it.attribute.known for it in variants.substitutions}
    repeaters = Repeaters.of(findings.repeaters)

    def allowed(rate: int, figures: Mapping[str, Any]) -> dict[str, Any]:
        rows, estimate = figures["rows"], figures["flip_rate"]
        found = {"people": repeaters.people(rate, rows), "flip_rate": repeaters.widened(rate, estimate, rows)}
        return found if subject.people else {}

    totals = findings.totals
    listed = moves.listed(*_ranking(totals, decider, steady, repeaters))
    described_moves = totals.take(listed).changes(decider, [moves[at] for at in listed.tolist()], steady)
    changes = [
        it.model_copy(update=allowed(at, vars(it)))
        for at, it in zip(listed.tolist(), described_moves, strict=True)
        if it.rows or it.shift is not None or (it.from_ in known[it.attribute] and not text)
    ]
    decided = steady and outcomes is not None
    counts = [_counts(rows, flipped, decided and (rows or not text)) for rows, flipped in findings.reach]
    counts = [it | allowed(at, it) for at, it in enumerate(counts, len(moves))]
    result = FlipResult(
        **counts[-1],
        classes=outcomes.classes if outcomes else [],
        favourable=outcomes.name(outcomes.favourable) if outcomes and outcomes.favourable else None,
        by_attribute=[
            FlipAttribute(attribute=substitution.attribute.name, is_input=bool(substitution.columns), **counts[at])
            for at, substitution in enumerate(variants.substitutions)
        ],
        changes=changes,
        changes_tried=np.count_nonzero(totals.rows) if len(listed) < len(moves) else None,
        strongest=strongest(changes),
        worst=described(findings.worst.rows, decider, moves),
        texts=scoring.texts,
        chance=scoring.chance,
        surrogate=subject.surrogate,
    )
    for row, after in zip(result.worst, texts_after(findings.worst.rows), strict=False):
        row.text_after = after
    result.cautions = scoring.text_cautions(result.flipped)
    drop_intervals(result)
    result.sentences = sentences(result, scoring)
    shift_notes = [note for shift in shifts for note in shift.notes(subject, variants)]
    result.notes = [*scoring.notes, *shift_notes, *result_notes(result, scoring)]
    return result


def _ranking(totals: ChangeTotals, decider: Decider, steady: bool, repeaters: Repeaters) -> tuple[np.ndarray, ...]:
    """What `strongest` will rank each move by, and the people whom it changes."""
    effects, people = totals.effects(decider, steady), totals.rows.copy()
    rates = effects[-1].copy()
    effects[-1] = np.where(rates > 0, rate_bounds(rates, totals.rows, 0.05).low, 0)
    for at in (int(it) for it in repeaters.entries if it < len(people)):
        people[at] = repeaters.people(at, totals.rows[at])
        if rates[at]:
            effects[-1, at] = repeaters.widened(at, Estimate(value=rates[at]), totals.rows[at]).low or 0
    return effects, people


def _counts(rows: int, flipped: int, decided: bool) -> dict[str, Any]:
    rate = rate_estimate(flipped, rows) if decided else Estimate()
    return {"rows": int(rows), "flipped": int(flipped) if decided else None, "flip_rate": rate}
