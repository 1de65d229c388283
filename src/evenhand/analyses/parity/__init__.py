"""Do groups get different outcomes or errors?"""

from evenhand.analyses.parity.metrics import DEFINITIONS
from evenhand.analyses.parity.options import Options
from evenhand.analyses.parity.result import ParityResult as Result
from evenhand.analyses.parity.steps import run

__all__ = ["DEFINITIONS", "Options", "Result", "run"]
