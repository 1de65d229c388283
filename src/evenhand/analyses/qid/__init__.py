"""Quantitative individual discrimination: how many bits of sensitive information reach each person's score."""

from evenhand.analyses.qid.analysis import QidOptions as Options
from evenhand.analyses.qid.analysis import run
from evenhand.analyses.qid.definitions import DEFINITIONS
from evenhand.analyses.qid.result import QidResult as Result

__all__ = ["DEFINITIONS", "Options", "Result", "run"]
