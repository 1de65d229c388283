"""Which features are proxies, and which subgroups fare worst."""

from evenhand.analyses.scan.analysis import run
from evenhand.analyses.scan.definitions import DEFINITIONS
from evenhand.analyses.scan.options import ScanOptions as Options
from evenhand.analyses.scan.result import ScanResult as Result

__all__ = ["DEFINITIONS", "Options", "Result", "run"]
