"""Running search."""

import numpy as np
import pandas as pd

from evenhand.analyses.search import examples, summary
from evenhand.analyses.search.cases import Checked, check, save
from evenhand.analyses.search.options import SearchOptions
from evenhand.analyses.search.people import Reached
from evenhand.analyses.search.result import SearchResult, Yield
from evenhand.analyses.search.scoring import Scored
from evenhand.analyses.search.searcher import Searcher
from evenhand.analyses.search.sentences import notes, sentences
from evenhand.analyses.search.setting import set_up
from evenhand.core.chance import find_chance
from evenhand.core.subject import Subject
from evenhand.variants.case_file import require_free_names, score_note, type_notes
from evenhand.variants.clusters import Clustering
from evenhand.variants.engine import Variants

_STEADINESS_ROWS = 512


def run(subject: Subject, options: SearchOptions) -> SearchResult:
    variants = Variants.of(subject)
    decider = variants.decider
    if options.cases is not None:
        require_free_names(decider.features)
    scorer, setting_notes = set_up(subject, variants, Clustering.of(subject, options), options.domain)
    space, stop = scorer.space, subject.clock.stopper()
    searcher = Searcher(scorer, options.budget, options.seed, stop, subject.progress)
    chance = find_chance(decider, space.rows.iloc[:: -(-len(space.rows) // _STEADINESS_ROWS)])
    if chance is None:
        searcher.run()
    ledger, rechecked = searcher.ledger, searcher.ledger.found
    subject.progress(1, "Checking every case again")
    cases, checked, reached, failed = _confirm(searcher)
    written = None
    if options.cases is not None:
        written = save(options.cases, scorer, cases, checked, reached.told(space, cases))
    shown = examples.describe(scorer, cases, checked, examples.choose(scorer, cases, reached))
    phases, history = summary.course(ledger)
    scored, tested = ledger.scored, searcher.reacher.base[space.twins] >= 0
    result = SearchResult(
        attributes=[substitution.attribute.name for substitution in variants.substitutions],
        taken=[substitution.attribute.name for substitution in variants.substitutions if substitution.columns],
        people=reached.count(space, cases, tested, subject.clusters(space.rows)) if chance is None else None,
        combinations=scorer.variants.count,
        criterion="gap" if decider.outcomes is None else "decision",
        method="gradient_free",
        budget=options.budget,
        **Yield.of(ledger.tried, len(cases)).model_dump(),
        passes=ledger.passes,
        origins=np.count_nonzero(np.bincount(cases.origins)),
        max_clusters=max([scored.clusters.max(), *(case.clusters for case in shown)]) if ledger.tried else None,
        largest_gap=max([scored.gap.max(), *(case.gap for case in shown)]) if ledger.tried else None,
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
    result.notes = [
        *subject.notes(decider),
        *score_note(decider),
        *subject.sample.notes,
        *variants.notes,
        *scorer.clustering.notes,
        *setting_notes,
        *notes(result, scorer, failed),
        *stop.notes,
        *([] if options.cases is None or written is None else type_notes(options.cases, written)),
    ]
    subject.progress(1, "Searched")
    return result


def _confirm(searcher: Searcher) -> tuple[Scored, Checked, Reached, int]:
    """Re-check every case, and strike from the ledger those that fail or repeat another.

    Returns those that stand, people's smallest changes first, with their check, who is reached, and how many failed.
    """
    ledger, space = searcher.ledger, searcher.ledger.space
    reached = Reached.of(space, ledger.scored, searcher.reacher.smallest[space.twins])
    places, leading = pd.factorize(reached.cases)
    ledger.kept[leading] = False
    found = ledger.scored[numbers := np.concatenate([leading, np.flatnonzero(ledger.kept)])]
    checked = check(ledger.scorer, found)
    ledger.kept[numbers] = stands = checked.same == np.arange(len(found))
    own = checked.same[places]
    reached = Reached(reached.rows[own >= 0], np.cumsum(stands)[own[own >= 0]] - 1)
    if not stands.all():
        found = found[stands]
    return found, checked.only(stands), reached, int(np.count_nonzero(checked.same < 0))
