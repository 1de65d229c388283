"""Running search."""

from pathlib import Path

import numpy as np

from evenhand.analyses.search import examples, summary
from evenhand.analyses.search.cases import Checked, check, save
from evenhand.analyses.search.options import SearchOptions
from evenhand.analyses.search.result import Reason, SearchResult, Yield
from evenhand.analyses.search.scoring import Scored, Scorer
from evenhand.analyses.search.searcher import Searcher
from evenhand.analyses.search.sentences import sentences
from evenhand.analyses.search.setting import set_up
from evenhand.core.chance import find_chance
from evenhand.core.subject import Subject
from evenhand.variants.case_file import require_free_names, score_note, type_notes
from evenhand.variants.clusters import Clustering
from evenhand.variants.engine import Variants
from evenhand.wording import counted

_SPOT_CHECKS = 500
_STEADINESS_ROWS = 512


def run(subject: Subject, options: SearchOptions) -> SearchResult:
    variants, space, notes = set_up(subject, Variants.of(subject), options.domain)
    decider = variants.decider
    if options.cases is not None:
        require_free_names(decider.features)
    scorer = Scorer(variants, space, Clustering.of(subject, options))
    stop = subject.clock.stopper()
    searcher = Searcher(scorer, options.budget, options.seed, stop, subject.progress)
    chance = find_chance(decider, space.rows.iloc[:: -(-len(space.rows) // _STEADINESS_ROWS)])
    if chance is None:
        searcher.run()
    cases, kept, chosen, checked, rechecked = _confirm(scorer, searcher.ledger.cases(), options.cases)
    groups = [
        substitution.attribute.codes(space.rows[substitution.attribute.name]) for substitution in variants.substitutions
    ]
    ledger, shown = searcher.ledger, examples.describe(scorer, cases, checked, chosen, groups)
    phases, history = summary.course(ledger, kept)
    result = SearchResult(
        attributes=[substitution.attribute.name for substitution in variants.substitutions],
        taken=[substitution.attribute.name for substitution in variants.substitutions if substitution.columns],
        combinations=variants.count,
        criterion="gap" if decider.outcomes is None else "decision",
        method="gradient_free" if searcher.guide is None else "gradient",
        budget=options.budget,
        **Yield.of(ledger.tried, len(cases)).model_dump(),
        origins=np.count_nonzero(np.bincount(cases.origins)),
        max_clusters=max([ledger.max_clusters, *(case.clusters for case in shown)]) if ledger.tried else None,
        largest_gap=max([ledger.largest_gap, *(case.gap for case in shown)]) if ledger.tried else None,
        cases=shown,
        baseline=Yield.of(searcher.baseline.tried, searcher.baseline.found),
        phases=phases,
        history=history,
        gaps=summary.gap_bins(scorer, cases),
        changed=summary.changed_features(scorer, cases),
        rechecked=rechecked,
        stopped=stop.stopped,
        chance=chance,
        surrogate=subject.surrogate,
    )
    result.sentences = sentences(result, scorer)
    notes += [*_notes(result, len(kept) - len(cases)), *stop.notes]
    notes += type_notes(options.cases, checked.rows) if options.cases else []
    assumed = [*subject.notes(decider), *score_note(decider), *subject.sample.notes, *variants.notes]
    result.notes = [*assumed, *scorer.clustering.notes, *notes]
    subject.progress(1, "Searched")
    return result


def _confirm(
    scorer: Scorer, found: Scored, path: Path | None
) -> tuple[Scored, np.ndarray, dict[int, Reason], Checked, int]:
    """Re-check every case that is shown or written, and a spread of the rest. One failure has them all re-checked.

    Returns the cases that stand, their mask, the few to show, the check that begins with those, and how many it met.
    """
    spread = np.arange(0, len(found), len(found) // _SPOT_CHECKS + 1)
    kept = np.ones(len(found), dtype=bool)
    if path is None:
        chosen = examples.choose(scorer, found)
        positions = np.array(list(dict.fromkeys([*chosen, *spread.tolist()])), dtype=np.intp)
        if (checked := check(scorer, found[positions])).holds.all():
            return found, kept, chosen, checked, len(positions)
    checked = check(scorer, found)
    if path is not None:
        save(path, scorer, found, checked)
    cases = found[checked.holds]
    chosen = examples.choose(scorer, cases)
    return cases, checked.holds, chosen, checked.of(np.flatnonzero(checked.holds)[list(chosen)]), len(found)


def _notes(result: SearchResult, dropped: int) -> list[str]:
    if result.chance is not None:
        return []
    notes = [
        "Each candidate holds only categories that the data shows, and numbers within its range and precision. "
        "Its values are valid one by one, and may be unlikely together."
    ]
    if result.criterion == "gap":
        notes.append("Without a threshold, a regression makes no decisions, so a case is a gap wider than one cluster.")
    if result.tried < result.budget and result.stopped is None:
        notes.append(f"The search ran out of new candidates after {result.tried:,} of its budget of {result.budget:,}.")
    if result.surrogate is not None and result.found:
        notes.append("The cases are the surrogate's. To learn whether the real model shares them, give it to replay.")
    if dropped:
        notes.append(f"{counted(dropped, 'case')} did not flip when scored again, and so did not count.")
    return notes
