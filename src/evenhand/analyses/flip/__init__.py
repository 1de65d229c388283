"""The flip test: whose decision changes if only one attribute changes."""

from evenhand.analyses.flip.analysis import FlipOptions as Options
from evenhand.analyses.flip.analysis import run
from evenhand.analyses.flip.definitions import DEFINITIONS
from evenhand.analyses.flip.result import FlipResult as Result

__all__ = ["DEFINITIONS", "Options", "Result", "run"]
