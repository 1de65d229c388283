"""Parity's view of the scores, where a run has them."""

from collections.abc import Sequence

from evenhand.analyses.parity.result import GroupScores, ParityResult, ScoreGap, Scores, SweepPoint
from evenhand.data.values import name_group, show
from evenhand.report.blocks import Block, Choice, Format, Plot, Points, Table
from evenhand.report.views import parity_names as names
from evenhand.report.views.shared import filled, joined
from evenhand.wording import listed, number

_MOST_CURVES = 8


def score_blocks(result: ParityResult, scores: Scores) -> list[Block]:
    alternatives: dict[str, Sequence[Block]] = {}
    for attributes in dict.fromkeys(tuple(group.attributes) for group in scores.groups):
        groups = [it for it in scores.groups if tuple(it.attributes) == attributes]
        sweep = [it for it in scores.sweep if tuple(it.attributes) == attributes]
        gaps = score_gap_tables(result, [it for it in scores.gaps if tuple(it.attributes) == attributes])
        own = _quality(groups, scores.probabilities, result.unit)
        alternatives[listed(attributes)] = [*gaps, *_sweep(sweep, result.threshold), *own]
    return [Choice("Groups", alternatives, print_all=False)]


def score_gap_tables(result: ParityResult, gaps: Sequence[ScoreGap]) -> list[Table]:
    columns: dict[str, Format] = {"Group": "text", "Standardised mean difference": "decimal"}
    columns |= {"AUC gap": "decimal", "On AUC": "verdict", "Calibration gap": "points", "On calibration": "verdict"}
    rows = []
    for it in gaps:
        auc, calibration = (
            names.NOT_COUNTED if verdict and None in it.group else verdict
            for verdict in (it.auc_verdict, it.calibration_verdict)
        )
        rows.append([names.full_name(result, it), it.standardised_difference, it.auc, auc, it.calibration, calibration])
    against = listed(dict.fromkeys(name_group(it.attributes, it.reference) for it in gaps), "or")
    limit = result.difference_tolerance
    judged = (
        "A calibration gap above 0 means that the group is truly positive more often at the same score. The tolerance "
        f"is {limit:g} of AUC, or {100 * limit:g} points. These verdicts are no part of the audit's, which is on the "
        "decisions."
    )
    caption = joined(
        f"Each gap is the group's figure minus that of {against}.", judged * any(it.auc_verdict for it in gaps)
    )
    title = f"Gaps in the scores{names.held(result, False)}"
    return [filled(Table(title, columns, rows, caption, name="score_gaps"))] if rows else []


def _sweep(points: list[SweepPoint], threshold: float | None) -> list[Block]:
    curves = {
        "Lowest selection rate over highest": [it.disparate_impact for it in points],
        "Widest gap in selection rate": [it.demographic_parity for it in points],
        "Widest gap in TPR or FPR": [it.equalized_odds for it in points],
        "Accuracy": [it.accuracy for it in points],
    }
    thresholds = [it.threshold for it in points]
    series = [Points(name, thresholds, y) for name, y in curves.items() if any(it is not None for it in y)]
    used = "" if threshold is None else f"The dotted line marks the threshold used, {number(threshold)}. "
    caption = (
        f"{used}There are no intervals, nothing is held fixed, and groups under 30 are left out if two others remain."
    )
    return (
        [Plot("How the gaps move with the threshold", series, "Threshold", lines=True, caption=caption, rule=threshold)]
        if series
        else []
    )


def _quality(groups: list[GroupScores], probabilities: bool, unit: str) -> list[Block]:
    def name(group: GroupScores) -> str:
        return ", ".join(map(show, group.group))

    table = Table(
        "Scores by group",
        {
            "Group": "text",
            unit.title(): "count",
            "Mean score": "number",
            "AUC": "decimal",
            "Calibration error": "decimal",
        },
        [[name(it), it.n, it.mean_score, it.auc, it.calibration_error] for it in groups],
    )
    largest = sorted((it for it in groups if it.calibration), key=lambda it: -it.n)[:_MOST_CURVES]
    curves = [
        Points(name(it), [band.mean_score for band in it.calibration], [band.observed.value for band in it.calibration])
        for it in largest
    ]
    chart = Plot(
        "Calibration",
        curves,
        "Mean score",
        "Share truly positive",
        lines=True,
        diagonal=probabilities,
        y_format="percent",
        caption="A group whose line lies above another's is truly positive more often at the same score. "
        "A small group's line is noisy." + f" These are the {_MOST_CURVES} largest." * (len(groups) > _MOST_CURVES),
        groups_of=listed(groups[0].attributes),
    )
    return [chart, table] if curves else [table]
