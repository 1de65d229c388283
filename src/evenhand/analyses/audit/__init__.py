"""Every analysis that applies, in one result."""

from evenhand.analyses.audit.options import Options
from evenhand.analyses.audit.result import AuditResult as Result
from evenhand.analyses.audit.steps import run
from evenhand.analyses.result import Definition

DEFINITIONS = [
    Definition(
        "verdict",
        "Verdict",
        "Parity's verdict: disparity, inconclusive or within tolerance, on the metrics chosen.",
        "It concerns groups. Single people can be treated differently while groups fare alike.",
    ),
    Definition(
        "score",
        "Score",
        "100, less five deductions for individual and group gaps, with bands at 80 and 60.",
        "Its weights are a convention. It ignores sample size, and a model that uses proxies can score well.",
    ),
]

__all__ = ["DEFINITIONS", "Options", "Result", "run"]
