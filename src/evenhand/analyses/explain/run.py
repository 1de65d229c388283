"""Running explain."""

import numpy as np

from evenhand.analyses.explain.gaps import split_gaps
from evenhand.analyses.explain.options import ExplainOptions
from evenhand.analyses.explain.overall import global_lime, global_shap
from evenhand.analyses.explain.result import ExplainResult, Gap, GlobalLime, GlobalShap
from evenhand.analyses.explain.rows import explain_one, fetch_rows
from evenhand.analyses.explain.sentences import sentences
from evenhand.analyses.explain.setting import Setting, spread
from evenhand.core.chance import find_chance
from evenhand.core.subject import Subject
from evenhand.core.surrogate.giveaways import cautions, find_giveaways
from evenhand.core.surrogate.intervals import drop_intervals
from evenhand.wording import counted

_EXAMPLES = 3
_METHODS = {
    "linear": "are exact, from the model's weights",
    "tree": "are exact, from the model's trees",
    "exact": "are exact, from every coalition of features",
    "permutation": "are estimated from random orders of the features",
}


def run(subject: Subject, options: ExplainOptions) -> ExplainResult:
    progress = subject.progress
    with progress.span(0, 0.3):
        setting = Setting.of(subject, options)
    progress(0.3, "Explaining single rows")
    setting = setting.also_leading(options.set)
    asked = options.row or ([0] if options.set else [])
    # An audit that holds no person would only discard the examples.
    examples = _examples(setting) if getattr(subject.options, "rows", True) else []
    people = fetch_rows(subject, asked or examples, setting.output.decider.features)
    rows = [explain_one(subject, setting, people.iloc[[at]], options.set) for at in range(len(people))]
    giveaways = find_giveaways(subject, subject.sample, subject.features, own_model=subject.surrogate is None)
    with progress.span(0.4, 0.65):
        gaps, gap_notes = split_gaps(subject, setting, options, giveaways)
    progress(0.65, "Computing SHAP values")
    shap = global_shap(setting, options.shap_rows)
    progress(0.85, "Fitting LIME")
    lime = global_lime(setting, options.lime_rows)
    progress(1, "Explained")
    output = setting.output
    notes = [*cautions(giveaways), *subject.notes(output.decider), *subject.sample.notes, *output.notes, *gap_notes]
    if chance := find_chance(output.decider, setting.pool):
        notes += [chance.sentence, chance.remedy]
    notes += [*_method_notes(shap, lime, gaps), *(note for row in rows for note in row.notes)]
    result = ExplainResult(
        scale=output.scale,
        outcome=output.outcome,
        shap=shap,
        lime=lime,
        gap=gaps,
        rows=rows,
        chance=chance,
        surrogate=subject.surrogate,
        focus=subject.focus,
        giveaways=giveaways,
        cautions=cautions(giveaways),
        notes=list(dict.fromkeys(notes)),
    )
    drop_intervals(result)
    result.sentences = sentences(result, about_a_row=bool(asked))
    return result


def _examples(setting: Setting) -> list[int]:
    return setting.pool.index[spread(setting.pool_outputs, _EXAMPLES, np.random.default_rng(setting.seed))].tolist()


def _method_notes(shap: GlobalShap, lime: GlobalLime, gaps: list[Gap]) -> list[str]:
    error = f", with a mean error of about {shap.noise:.0%}" if shap.noise >= 0.005 else ""
    notes = [
        f"SHAP explains {counted(shap.n, 'row')} against a background of {shap.background:,}, both spread evenly over "
        f"the outputs of a random sample. Its values {_METHODS[shap.explainer]}{error}.",
        "SHAP and LIME mix the values of real rows, so they may try pairings that the data never shows. They say what "
        "the model relies on, not what causes the outcome.",
    ]
    sides = [side for gap in gaps for side in (gap.group_rows, gap.reference_rows)]
    if capped := [side.measured for side in sides if side.measured < side.rows]:
        notes.append(
            f"A gap is split on at most {counted(capped[0], 'row')} of each group, spread evenly over its outputs."
        )
    if pooled := shap.features[-1].pooled:
        chosen = len(shap.features) - 1
        notes.append(
            f"Of {chosen + pooled:,} features, a first screening chose {chosen:,} for their effect on the model or "
            "their part in a gap. The rest are explained as one, so totals still add up."
        )
    if lime.poor_fits:
        notes.append(
            f"LIME's local fit is poor for {lime.poor_fits:,} of the {counted(lime.n, 'row')} in its average, "
            "so its weights may mislead."
        )
    return notes
