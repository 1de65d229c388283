"""The parts of parity's view that only some runs have: scores, and Local Law 144's tables."""

from collections.abc import Sequence

from evenhand.analyses.parity.result import GroupScores, ImpactTable, Scores, SweepPoint
from evenhand.data.values import show
from evenhand.report.blocks import Block, Choice, Plot, Points, Table
from evenhand.wording import counted, listed, number

_MOST_CURVES = 8


def score_blocks(scores: Scores, threshold: float | None) -> list[Block]:
    alternatives: dict[str, Sequence[Block]] = {}
    for attributes in dict.fromkeys(tuple(group.attributes) for group in scores.groups):
        groups = [it for it in scores.groups if tuple(it.attributes) == attributes]
        sweep = [it for it in scores.sweep if tuple(it.attributes) == attributes]
        alternatives[listed(attributes)] = [*_sweep(sweep, threshold), *_quality(groups, scores.probabilities)]
    return [Choice("Groups", alternatives, print_all=False)]


def _sweep(points: list[SweepPoint], threshold: float | None) -> list[Block]:
    curves = {
        "Lowest selection rate over highest": [it.disparate_impact for it in points],
        "Widest gap in selection rate": [it.demographic_parity for it in points],
        "Widest gap in TPR or FPR": [it.equalized_odds for it in points],
        "Accuracy": [it.accuracy for it in points],
    }
    thresholds = [it.threshold for it in points]
    series = [Points(name, thresholds, y) for name, y in curves.items() if any(it is not None for it in y)]
    used = "" if threshold is None else f"The audit's threshold is {number(threshold)}. "
    caption = f"{used}These are plain figures with no intervals; groups under 30 are left out where two others remain."
    return (
        [Plot("How the gaps move with the threshold", series, "Threshold", lines=True, caption=caption)]
        if series
        else []
    )


def _quality(groups: list[GroupScores], probabilities: bool) -> list[Block]:
    def name(group: GroupScores) -> str:
        return ", ".join(map(show, group.group))

    table = Table(
        "Scores by group",
        {"Group": "text", "People": "count", "Mean score": "number", "AUC": "number", "Calibration error": "number"},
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
        caption=f"The {_MOST_CURVES} largest groups." if len(groups) > _MOST_CURVES else "",
    )
    return [chart, table] if curves else [table]


def impact_blocks(tables: Sequence[ImpactTable]) -> list[Block]:
    return [
        Table(
            f"{table.kind.capitalize()} by {listed(table.attributes)}: {table.outcome}",
            {
                "Category": "text",
                "Applicants": "count",
                "Selected" if table.kind == "selection" else "Above the median": "count",
                f"{table.kind.capitalize()} rate": "percent",
                "Impact ratio": "ratio",
                "Under 2% of the data": "number",
            },
            [
                [", ".join(map(show, it.group)), it.n, it.selected, it.rate, it.impact_ratio, it.under_two_percent]
                for it in table.rows
            ],
            f"Left out for an unknown category: {counted(table.unknown, 'person', 'people')}.",
        )
        for table in tables
    ]
