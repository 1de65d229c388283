"""Intervals, tests and verdicts, as plain functions over arrays."""
