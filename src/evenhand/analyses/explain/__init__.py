"""Which features drive decisions, and the gap between groups."""

from evenhand.analyses.explain.analysis import run
from evenhand.analyses.explain.definitions import DEFINITIONS
from evenhand.analyses.explain.options import ExplainOptions as Options
from evenhand.analyses.explain.result import ExplainResult as Result

__all__ = ["DEFINITIONS", "Options", "Result", "run"]
