"""Measuring every remedy on the held-out rows, which are first used here, once the choice is made."""

from types import ModuleType
from typing import NamedTuple

from evenhand.analyses.repair.choosing import USUAL_F1, Assessment, best_comparable, cheapest_within
from evenhand.analyses.repair.cost import cost_of
from evenhand.analyses.repair.features import score_change
from evenhand.analyses.repair.figures import figures, group_figures
from evenhand.analyses.repair.focus import measure_focus
from evenhand.analyses.repair.result import Candidate, Figures, RepairResult, RowCounts
from evenhand.analyses.repair.splitting import DataSplit
from evenhand.analyses.repair.task import Attempt, Task
from evenhand.analyses.repair.verdicts import parity_of
from evenhand.core.subject import Subject
from evenhand.models.decider import Decider
from evenhand.wording import listed


class Trial(NamedTuple):
    """An attempt on the validation rows."""

    remedy: ModuleType
    attempt: Attempt
    assessment: Assessment
    figures: Figures


def report(subject: Subject, task: Task, split: DataSplit, tried: list[Trial], chosen: Attempt) -> RepairResult:
    part, options, assessments = split.held_out, task.options, [it.assessment for it in tried]
    assert options.target is not None
    images = subject.kind == "images"  # An image may show the attribute, which cannot then be changed alone.
    picks = best_comparable(assessments), cheapest_within(assessments)
    comparable, cheapest = (None if at is None else tried[at].attempt.name for at in picks)

    def measured(decider: Decider) -> Figures:
        decisions = part.decisions(decider)
        found = figures(part.people, decisions, None if images else part.flips(decider), intervals=True)
        found.groups = group_figures(part.people, decisions, subject.attributes)
        if subject.surrogate is None and (parity := parity_of(subject, part.people, decisions)) is not None:
            found.verdict, found.verdicts = parity.verdict, {it: parity.verdicts[it] for it in parity.metrics}
        return found

    def candidate(trial: Trial, held_out: Figures) -> Candidate:
        attempt = trial.attempt
        cost = cost_of(part, attempt.decider, attempt.baseline or task.original)
        focus = measure_focus(subject, part.people, part.decisions(attempt.decider))
        named = options.target != "flips" and attempt.name in (comparable, cheapest, chosen.name)
        return Candidate(
            **dict(held_out),
            remedy=attempt.kind,
            name=attempt.name,
            description=attempt.description,
            summary=attempt.summary,
            hides=task.taken if attempt.hidden else [],
            drops=list(attempt.drops),
            caution=_caution(task, attempt, subject),
            comparable=cost.within(options.margin),
            accuracy_change=cost.accuracy,
            auc_change=cost.auc,
            against_baseline=attempt.baseline is not None,
            focus=focus and focus.after,
            score_change=score_change(part, attempt.decider, task.shortlist) if named else None,
            harm=trial.assessment.harm,
            chosen=attempt is chosen,
            within_limit=trial.assessment.keeps(options.keep_f1 or USUAL_F1),
            validation=trial.figures.model_copy(update={"flip_rate": None}) if images else trial.figures,
        )

    before, after = measured(task.original), [measured(it.attempt.decider) for it in tried]
    baseline = next((it.attempt.baseline for it in tried if it.attempt.baseline), None)
    tolerances = {"flips": None, "disparate_impact": options.ratio_tolerance}
    return RepairResult(
        attributes=[attribute.name for attribute in subject.attributes],
        taken=None if images else task.taken,
        target=options.target,
        focus=measure_focus(subject, part.people, part.decisions(chosen.decider)),
        remedy=chosen.kind,
        chosen=chosen.name or None,
        best_comparable=comparable,
        cheapest_within_tolerance=cheapest,
        margin=options.margin,
        tolerance=tolerances.get(options.target, options.difference_tolerance),
        baseline=baseline and measured(baseline),
        before=before,
        after=next((each for each, it in zip(after, tried, strict=True) if it.attempt is chosen), before),
        accuracy_change=cost_of(part, chosen.decider, chosen.baseline or task.original).accuracy,
        candidates=list(map(candidate, tried, after)),
        attack=None,
        rows=RowCounts(training=len(split.training), validation=len(split.validation), held_out=len(part)),
        file=None,
        surrogate=subject.surrogate,
    )


def _caution(task: Task, attempt: Attempt, subject: Subject) -> str | None:
    found = []
    if attempt.hidden:
        found.append(f"hiding works by telling the model that everyone has the same {listed(task.taken)}")
    elif used := [name for name in task.taken if name not in attempt.drops]:
        found.append(f"the model still uses {listed(used)}")
    if attempt.kind in ("priced", "fine_tune") and task.options.target != "flips":
        focus = subject.focus if task.training.people.pair else None
        found.append(f"its training uses {listed(focus.attributes if focus else subject.options.sensitive)}")
    return f"{', and '.join(found)}, which may need legal review" if found else None
