"""The analyses that an audit runs."""

from evenhand.analyses.registry import ANALYSES

PARTS = {name: analysis.module for name, analysis in ANALYSES.items() if name != "audit"}
