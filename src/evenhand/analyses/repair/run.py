"""Running repair."""

from dataclasses import replace

import numpy as np

from evenhand.analyses.repair.choosing import Assessor, choose
from evenhand.analyses.repair.figures import figures
from evenhand.analyses.repair.focus import find_target
from evenhand.analyses.repair.held_out import Trial, report
from evenhand.analyses.repair.options import RepairOptions
from evenhand.analyses.repair.remedies import remedies_for
from evenhand.analyses.repair.result import Attack, RepairResult
from evenhand.analyses.repair.sentences import sentences
from evenhand.analyses.repair.shortlist import COARSE_LEVELS
from evenhand.analyses.repair.splitting import DataSplit, Part
from evenhand.analyses.repair.task import Attempt, Task
from evenhand.analyses.search.result import Yield
from evenhand.analyses.search.scoring import Scorer
from evenhand.analyses.search.searcher import Searcher
from evenhand.analyses.search.setting import free_domain, space_of
from evenhand.core.chance import find_chance
from evenhand.core.images import with_last_layer
from evenhand.core.progress import Progress
from evenhand.core.stopping import Stopper
from evenhand.core.subject import Subject
from evenhand.core.surrogate import prepare_decider
from evenhand.core.surrogate.intervals import drop_intervals
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.images import PATH_COLUMN
from evenhand.errors import InputError
from evenhand.models.decider import Decider
from evenhand.spelling import opt
from evenhand.stats.estimate import STEADY_SIZE
from evenhand.variants.clusters import Clustering, scored_columns
from evenhand.variants.engine import Variants

# The share of the time, and of the progress, that goes to making remedies.
_MAKING = 0.75
_USUAL_REMEDIES = 9


def run(subject: Subject, options: RepairOptions) -> RepairResult:
    subject = with_last_layer(subject) if subject.kind == "images" else subject
    original = _original(subject, options)
    variants = Variants.of(subject, original)
    split, stop = DataSplit.of(subject, variants, options.seed), subject.clock.stopper()
    if options.target is None:
        people = split.training.people.joined(split.validation.people).joined(split.held_out.people)
        options = options.model_copy(update={"target": find_target(subject, variants, people)})
    task = Task(
        split.training, split.validation, options, np.random.default_rng(options.seed), lambda: stop.due(_MAKING)
    )
    remedies, part = remedies_for(task), split.validation
    assessor = Assessor(part, options)
    tried: list[Trial] = []
    usual = _USUAL_REMEDIES * (1 if options.target == "flips" else 2)
    with stop:
        for remedy, attempt in ((it, each) for it in remedies for each in it.attempts(task)):
            judge = Assessor(part, options, attempt.baseline) if attempt.baseline else assessor
            flips = part.flips(attempt.decider)
            assessment = judge.in_full(attempt.decider, flips, attempt.measured_on)
            tried.append(
                Trial(remedy, attempt, assessment, figures(part.people, part.decisions(attempt.decider), flips))
            )
            subject.progress(_MAKING * min(max(len(tried) / usual, stop.spent), 1), f"Tried: {attempt.name}")
    best = choose([it.assessment for it in tried], options.keep_f1)
    remedy, chosen = (remedies[0], Attempt("none", "", "", original)) if best is None else tried[best][:2]
    with subject.progress.span(_MAKING, 1):
        result = report(subject, task, split, tried, chosen)
        if chosen.kind != "none":
            result.attack = _attack(split.held_out, chosen.decider, options, stop, subject.progress)
    result.stopped = stop.stopped
    notes = [
        *subject.notes(original),
        *subject.sample.notes,
        *variants.notes * (subject.kind != "images"),
        *split.notes,
    ]
    notes += [*_notes(result, task), *stop.notes]
    if options.out is not None:
        path, usage = remedy.save(options.out, chosen, split)
        result.file = path and path.name
        notes += usage if best is not None else [*usage, f"No remedy was chosen, so {result.file} changes nothing."]
    drop_intervals(result)
    result.sentences, result.notes = sentences(result), list(dict.fromkeys(notes))
    subject.progress(1, "Repaired")
    return result


def _original(subject: Subject, options: RepairOptions) -> Decider:
    if options.target == "equalized_odds" and options.label is None:
        raise InputError(
            f"{opt('target', 'equalized_odds')} compares errors, so it needs the true outcomes. Give {opt('label')}."
        )
    if options.target == "flips" and subject.kind == "images":
        raise InputError(f"Nothing in an image can be changed alone, so it has no flips. Leave {opt('target')} out.")
    decider = prepare_decider(subject)
    if decider.outcomes is None:
        raise InputError(
            "A regression makes no decisions to repair. Set a threshold to turn its predictions into some."
        )
    if options.target == "disparate_impact":
        decider.outcomes.require_favourable()
    if (chance := find_chance(decider, subject.sample.rows)) is not None:
        raise InputError(f"{chance.sentence} {chance.remedy}")
    return replace(decider, model=decider.model.editable or decider.model)


def _attack(part: Part, repaired: Decider, options: RepairOptions, stop: Stopper, progress: Progress) -> Attack | None:
    """Two searches that were cut short could not be compared, so they give nothing."""
    if not options.attack_budget or stop.stopped or not part.variants.columns:
        return None
    original = part.variants.decider
    space, yields = space_of(part.rows, part.variants, free_domain(part.rows, part.variants), {}), []
    for start, decider in ((0, original), (0.5, repaired)):
        scorer = Scorer(replace(part.variants, decider=decider), space, Clustering(columns=scored_columns(decider)))
        searcher = Searcher(scorer, options.attack_budget, options.seed, stop, progress, every_row=False)
        with progress.span(start, start + 0.5):
            searcher.run()
        yields.append(Yield.of(searcher.ledger.tried, searcher.ledger.found))
    return None if stop.stopped else Attack(before=yields[0], after=yields[1])


def _notes(result: RepairResult, task: Task) -> list[str]:
    rows, refitter = result.rows, task.refitter
    notes = [
        f"Remedies are made on {rows.training:,} rows and chosen on {rows.validation:,} others. The figures come from "
        f"a further {rows.held_out:,}"
        + (", which the original model may have been trained on." if result.surrogate is None else "."),
        f"A gap is the widest between two groups of one attribute. Groups with under {STEADY_SIZE} rows in a rate's "
        f"denominator are left out wherever some attribute has two larger ones, and under {FEWEST_PEOPLE} always.",
    ]
    if result.focus is not None and result.target != "flips":
        notes.append("Remedies are tuned and chosen on the gap between the two groups that the audit compares.")
    if refitter is not None:
        notes += refitter.failures
        if not task.options.frees_share and result.chosen != (result.cheapest_within_tolerance or ""):
            notes.append(
                "Every refit aims to select as many people as before. Selecting more may narrow the gap for less, "
                f"which {opt('max_share_change', 1)} allows."
            )
        notes.append(
            f"A refit from scratch learns from {len(refitter.training):,} rows. If the original had more, that alone "
            "costs accuracy, as the remedy 'Refit' shows. Every refit takes the same inputs as the original."
        )
        if refitter.coarsened:
            notes.append(
                f"To save time, refits learn from {len(refitter.coarsened):,} lesser inputs in about {COARSE_LEVELS} "
                "bands each. All figures are measured on the inputs as they are."
            )
    elif task.original.features == [PATH_COLUMN]:
        if not any(it.name.startswith("Last layer") for it in result.candidates):
            notes.append("Of models of images, only a two-class network that ends in a dense layer can be refitted.")
    elif task.original.model.editable is None:
        notes.append(
            "The model cannot be edited, so the remedies are hiding and one moved threshold for everyone."
            if result.target == "flips"
            else "Only a two-class XGBoost, LightGBM or scikit-learn model with scores can be refitted, and only a "
            "PyTorch module edited. For this model, the remedies are hiding and one moved threshold for everyone."
        )
    if result.baseline is not None:
        notes.append(
            "The original does on these rows as a model does on its own training rows, which flatters it. Refits from "
            "scratch are therefore judged against the same model refitted without the held-out rows."
        )
    if result.before.accuracy is None:
        notes.append(
            "Without labels, accuracy, F1 and equalized odds are unknown. Remedies are judged by the decisions kept."
        )
    if result.surrogate is not None:
        notes.append("It is the surrogate that is repaired, not the process that made the data's decisions.")
    return notes
