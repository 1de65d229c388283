"""The one table of metrics, from which the arithmetic, the sentences and every view's definitions follow."""

from dataclasses import dataclass
from typing import Literal

from evenhand.analyses.result import Definition

# Each rate is its first cell over the sum of both.
RATE_CELLS = {
    "selection_rate": ("selected", "refused"),
    "tpr": ("tp", "fn"),
    "tnr": ("tn", "fp"),
    "fpr": ("fp", "tn"),
    "fnr": ("fn", "tp"),
    "ppv": ("tp", "fp"),
    "npv": ("tn", "fn"),
    "fdr": ("fp", "tp"),
    "for": ("fn", "tn"),
}
ERRORS = frozenset({"fpr", "fnr", "fdr", "for", "mean_absolute_error"})


@dataclass(frozen=True)
class Metric:
    key: str
    name: str
    form: Literal["ratio", "difference", "largest gap"]
    measures: tuple[str, ...]
    meaning: str
    caution: str


def _gap(key: str, name: str, meaning: str, caution: str) -> Metric:
    return Metric(key, name, "difference", (key,), f"{meaning} The gap is group minus reference; 0 is equal.", caution)


_TRUSTS_LABELS = "It takes the labels as true, and labels can carry bias of their own."
_FOLLOWS_BASE_RATE = "It moves with each group's base rate, so it can differ while error rates are equal."

METRICS = {
    metric.key: metric
    for metric in (
        Metric(
            "disparate_impact",
            "Disparate impact",
            "ratio",
            ("selection_rate",),
            "The share of a group that gets the favourable outcome, over the reference's share; 1 is equal.",
            "It ignores whether the groups differ in ways that bear on the decision.",
        ),
        Metric(
            "demographic_parity",
            "Demographic parity",
            "difference",
            ("selection_rate",),
            "The share of a group that gets the favourable outcome, minus the reference's share; 0 is equal.",
            "Where the outcome is rare, a small difference can be a large ratio.",
        ),
        Metric(
            "equalized_odds",
            "Equalized odds",
            "largest gap",
            ("tpr", "fpr"),
            "The larger of the absolute gaps in true positive rate and false positive rate; 0 is equal.",
            _TRUSTS_LABELS,
        ),
        _gap(
            "tpr",
            "True positive rate",
            "Of those who are truly positive, the share predicted positive: TP / (TP + FN). Also equal opportunity.",
            _TRUSTS_LABELS,
        ),
        _gap(
            "tnr",
            "True negative rate",
            "Of those who are truly negative, the share predicted negative: TN / (TN + FP).",
            _TRUSTS_LABELS,
        ),
        _gap(
            "fpr",
            "False positive rate",
            "Of those who are truly negative, the share predicted positive: FP / (FP + TN).",
            "A false positive helps a person if the positive class is favourable, and harms them if not.",
        ),
        _gap(
            "fnr",
            "False negative rate",
            "Of those who are truly positive, the share predicted negative: FN / (FN + TP).",
            "A false negative harms a person if the positive class is favourable, and helps them if not.",
        ),
        _gap(
            "ppv",
            "Positive predictive value",
            "Of those predicted positive, the share who truly are: TP / (TP + FP).",
            _FOLLOWS_BASE_RATE,
        ),
        _gap(
            "npv",
            "Negative predictive value",
            "Of those predicted negative, the share who truly are: TN / (TN + FN).",
            _FOLLOWS_BASE_RATE,
        ),
        _gap(
            "fdr",
            "False discovery rate",
            "Of those predicted positive, the share who are truly negative: FP / (FP + TP).",
            _FOLLOWS_BASE_RATE,
        ),
        _gap(
            "for",
            "False omission rate",
            "Of those predicted negative, the share who are truly positive: FN / (FN + TN).",
            _FOLLOWS_BASE_RATE,
        ),
        _gap(
            "mean_prediction",
            "Mean prediction",
            "For regression, a group's average predicted amount.",
            "Its tolerance is the difference tolerance times the outcome's standard deviation.",
        ),
        _gap(
            "mean_error",
            "Mean error",
            "For regression, a group's average of prediction minus label.",
            "Errors in opposite directions cancel.",
        ),
        Metric(
            "mean_absolute_error",
            "Mean absolute error",
            "ratio",
            ("mean_absolute_error",),
            "For regression, the average size of a group's errors, over the reference's; 1 is equal.",
            "Groups with larger amounts tend to have larger errors.",
        ),
    )
}

DEFINITIONS = [
    *(Definition(metric.key, metric.name, metric.meaning, metric.caution) for metric in METRICS.values()),
    Definition(
        "equal_selection_parity",
        "Equal selection parity",
        "The absolute difference between two groups in the number of people selected; 0 is equal.",
        "It means little unless the groups are about the same size.",
    ),
    Definition(
        "four_fifths",
        "Four-fifths rule",
        "A group fails if its selection rate is below 0.8 of the highest group's. Exactly 0.8 passes.",
        "It makes no allowance for chance, so small groups often fail it by luck.",
    ),
    Definition(
        "p_value",
        "Fisher's exact p-value",
        "How often chance alone would give a gap this large between two groups with one true rate.",
        "It tests for any gap, however small, and is not corrected for the number of comparisons.",
    ),
    Definition(
        "verdict",
        "Verdict",
        "Disparity if a gap's whole interval lies beyond the tolerance, within tolerance if it lies wholly inside, "
        "and otherwise inconclusive. The intervals hold for all comparisons at once.",
        "It describes these rows and this tolerance. It is no legal finding.",
    ),
    Definition(
        "auc",
        "AUC",
        "The chance that a truly positive member of the group outscores a truly negative one.",
        "Groups can have equal AUCs while one is scored lower throughout.",
    ),
    Definition(
        "calibration_error",
        "Calibration error",
        "The average distance between the mean score and the share truly positive, over ten bands of score.",
        "Chance inflates it in small groups.",
    ),
    Definition(
        "impact_ratio",
        "Impact ratio (Local Law 144)",
        "A category's selection rate, or its share above the median score, over the highest category's.",
        "The law sets no pass mark.",
    ),
]
