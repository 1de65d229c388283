"""A parity audit from start to end: settle the cut, count once, then compare."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.analyses.parity.counting import MoreClasses, count_rows, find_origin
from evenhand.analyses.parity.fitness import blanks, representation, representation_notes
from evenhand.analyses.parity.ll144 import impact_tables
from evenhand.analyses.parity.metrics import METRICS
from evenhand.analyses.parity.notes import absence_notes, method_notes, uncut_notes, undecided_notes
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.parity.ranking import rank_scores, select_top, top_note, unfavourable_score_notes
from evenhand.analyses.parity.result import Finding, ParityResult, Scores, count
from evenhand.analyses.parity.row_outcomes import RowOutcomes
from evenhand.analyses.parity.scopes import Scopes, Slice
from evenhand.analyses.parity.score_gaps import score_gaps
from evenhand.analyses.parity.scores import ScoreTally, describe_scores, rounding_note
from evenhand.analyses.parity.sentences import headline
from evenhand.analyses.parity.splits import everyone_in, make_splits
from evenhand.core.decisions import Coded, DecisionReader
from evenhand.core.funnel import PATH, Funnel
from evenhand.core.gate import verdict_gate
from evenhand.core.subject import Subject
from evenhand.data.counts import require_people
from evenhand.data.grouping import require_two_groups
from evenhand.data.groups import Attribute
from evenhand.data.names import require_columns
from evenhand.data.profile import Profile
from evenhand.data.ranks import RoundedTally
from evenhand.data.split_people import require_real_weights
from evenhand.data.tally import Tally
from evenhand.data.values import show
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.estimate import Verdict, worst
from evenhand.wording import Caution


def run(subject: Subject, options: ParityOptions) -> ParityResult:
    """Most tables have two classes. The one pass is begun on that footing, and done again if the table has more."""
    if subject.text is not None:
        subject.text.require_two_groups(subject.source)
    funnel = Funnel.of(subject) if options.stage else None
    if funnel is not None:
        subject = funnel.at(subject)
        options = subject.options.narrowed(type(options))
    try:
        return _run(subject, options, funnel, presume=True)
    except MoreClasses:
        return _run(subject, options, funnel, presume=False)


def _run(subject: Subject, options: ParityOptions, funnel: Funnel | None, presume: bool) -> ParityResult:
    require_columns(options.given, subject.source.columns, opt("given"))
    require_columns(options.adjust, subject.source.columns, opt("adjust"))
    require_columns(options.by, subject.source.columns, opt("by"))
    grouping = subject.grouping([*options.given, *options.by])
    subject.progress(0, "Counting outcomes by group")
    ll144 = options.ll144 or options.ll144_exclude_small
    reader = DecisionReader.of(subject, scores_suffice=ll144, ranked=options.top is not None, presume=presume)
    if reader.column in (*options.given, *options.by):
        role = opt("given" if reader.column in options.given else "by")
        raise InputError(f"'{reader.column}' holds the decisions, so holding it fixed with {role} hides every gap.")
    if options.weight is not None:
        require_real_weights(subject.source, options.weight, options.sensitive, reader.columns)
    ranks = rank_scores(subject, reader) if ll144 or options.top else None
    top = select_top(ranks, options.top, not options.sampled) if options.top else None
    reader = reader if top is None else replace(reader, threshold=top.threshold)
    reader = reader.for_labels(lambda label: _count_labels(subject.profile(label)))
    median = ranks.median() if ranks and ll144 else None
    origin = find_origin(subject.source, reader)
    counted = count_rows(grouping, reader, options, median, origin, carried=[PATH] if funnel else [])

    subject.progress(0.9, "Comparing groups")
    everyone = _require_anyone(counted.outcomes.where(counted.outcomes.weights > 0), "a weight above 0")
    if reader.column is not None and options.weight is None and reader.threshold is None and not reader.amounts:
        known = [
            *options.sensitive,
            *options.given,
            *options.by,
            *options.adjust,
            *options.exclude,
            *subject.probabilities,
            options.label,
        ]
        require_people(subject.source, everyone.sums["rows"].sum(), reader.column, known)
    attributes = grouping.attributes(everyone)
    sensitive, given = attributes[: len(options.sensitive)], [it for it in attributes if it.name in options.given]
    require_two_groups(sensitive)
    tally, coded, unlabelled = decided_entries(everyone, reader)
    if coded and counted.scores and not np.ptp(coded.decisions) and np.ptp(counted.scores.tally.keys["value"]):
        reader.require_stated_cut()
    splits = make_splits(tally, sensitive, given, options)
    scopes = Scopes(Slice(splits, coded, options), everyone, reader, attributes, funnel, origin)
    fields = scopes.pooled()
    if options.membership:
        from evenhand.analyses.parity.membership import with_membership

        fields = with_membership(fields, subject, RowOutcomes.of(reader, coded, "membership"), origin, tally, options)
    if counted.scores is not None and coded is not None and sensitive:
        fields["scores"], rounding = _scores(counted.scores, reader, coded, sensitive, fields["findings"], options)
        fields["notes"] += rounding
    notes = [*subject.notes(None, attributes), *fields.pop("notes")]
    notes = [it for it in notes if not funnel or it not in reader.notes]  # They speak of one column of decisions.
    notes += [top_note(top, not options.sampled)] if top else []
    if ranks is not None and coded is not None and coded.outcomes.positive not in coded.outcomes.favourable:
        notes += unfavourable_score_notes(top is not None, ll144)
    notes += funnel.notes if funnel else undecided_notes(everyone, tally, sensitive, options.sampled)
    fields["blanks"] = blanks(everyone, tally, coded, sensitive, options.sampled)
    fields["representation"] = representation(sensitive, splits, options)
    notes += representation_notes(fields["representation"])
    notes += absence_notes(sensitive, splits)
    notes += uncut_notes(coded, reader, counted.scores is not None)
    notes = list(dict.fromkeys([*notes, *method_notes(splits, options, unlabelled)]))
    fields |= scopes.fields(fields, _verdicts(fields))
    verdicts, tree = fields["verdicts"], fields["tree"]
    verdict = worst(verdicts[metric] for metric in fields["metrics"])
    result = ParityResult(
        **fields,
        **options.model_dump(include={"given", "reference", "confidence", "ratio_tolerance", "difference_tolerance"}),
        verdict=verdict,
        gate=verdict_gate(verdict, getattr(options, "fail_on", None)),
        decided_by="column" if options.prediction else "labels" if options.model is None else "model",
        outcome_column=options.label or options.prediction,
        outcome_name=options.outcome_name or (tree and tree.outcome_name),
        n=count(tally.weights.sum()),
        person=subject.person,
        people=everyone_in(tally, options.sampled) if subject.person else None,
        threshold=reader.threshold,
        sensitive_feature=[*options.sensitive, *options.membership],
        top=top,
        ll144=impact_tables(splits, attributes, coded, median, options) if ll144 else [],
        about=getattr(options, "about", {}) if ll144 else {},
        notes=notes,
        cautions=[it for it in notes if isinstance(it, Caution)],
    )
    if options.adjust:
        from evenhand.analyses.parity.adjust import Adjuster

        result = Adjuster(subject, RowOutcomes.of(reader, coded, "adjust"), sensitive, funnel, options).added_to(result)
    result.sentences = headline(result)
    return result


def _count_labels(labels: Profile) -> float:
    return np.inf if labels.fractional else len(labels.spellings)


def _require_anyone(tally: Tally, what: str) -> Tally:
    if not len(tally):
        raise InputError(f"No row has {what}, so there is nothing to audit.")
    return tally


def decided_entries(everyone: Tally, reader: DecisionReader) -> tuple[Tally, Coded | None, float]:
    """The entries that have a decision, their classes, and how many of their rows lack a label."""
    if reader.regression:
        tally = _require_anyone(everyone.where(everyone.keys["decided"]), "a prediction")
        return tally, None, tally.sums["rows"] @ ~tally.keys["labelled"] if reader.label else 0
    coded = reader.settle(everyone.keys["decision"], everyone.keys.get("label"), everyone.weights)
    decided = coded.decisions >= 0
    tally = _require_anyone(everyone.where(decided), "a decision")
    labels = None if coded.labels is None else coded.labels[decided]
    unlabelled = 0 if labels is None else tally.sums["rows"] @ (labels < 0)
    if labels is not None and (labels < 0).all():
        raise InputError(
            f"Column '{reader.label}' ({opt('label')}) is blank for everyone with a decision. Leave {opt('label')} out."
        )
    if labels is not None and reader.cuts_labels and not np.ptp(labels[labels >= 0]):
        raise InputError(
            f"Column '{reader.label}' ({opt('label')}) holds amounts that all lie on one side of the scores' "
            f"threshold, {show(reader.threshold)}, so it cannot say who is truly positive. Recode it into two classes, "
            f"or leave {opt('label')} out."
        )
    return tally, replace(coded, decisions=coded.decisions[decided], labels=labels), unlabelled


def _scores(
    rounded: RoundedTally,
    reader: DecisionReader,
    coded: Coded,
    attributes: Sequence[Attribute],
    findings: Sequence[Finding],
    options: ParityOptions,
) -> tuple[Scores, list[str]]:
    tally = rounded.tally.where((rounded.tally.weights > 0) & (rounded.tally.keys["step"] >= 0))
    positive = coded.outcomes.require_positive()
    labels = (
        np.full(len(tally), -1) if reader.label is None else reader.label_codes(coded.outcomes, tally.keys["label"])
    )
    scored = ScoreTally.of(tally, np.where(labels < 0, -1, labels == positive), reader.amounts)
    splits = make_splits(tally, attributes, [], options)
    notes = [rounding_note(scored, splits)] if rounded.bits and reader.label else []
    scores = describe_scores(scored, splits, positive in coded.outcomes.favourable, options)
    scores.gaps = score_gaps(scored, splits, scores.groups, findings, options)
    return scores, notes


def _verdicts(fields: dict[str, Any]) -> dict[str, Verdict]:
    """The unknown group has findings, but decides nothing."""
    found: dict[str, list[Verdict]] = {metric: [] for metric in fields["metrics"]}
    for finding in fields["findings"]:
        found.setdefault(finding.metric, []).extend([] if None in finding.group else [finding.verdict])
    return {metric: worst(found[metric]) for metric in METRICS if metric in found}
