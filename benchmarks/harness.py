"""Timing side by side, and the figure that a benchmark reports."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("EVENHAND_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    """A measurement, and its target if it has one."""

    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        limits = {"at least": self.at_least, "at most": self.at_most}
        target = " and ".join(f"{side} {limit:g}" for side, limit in limits.items() if limit is not None)
        outcome = f" [{'met' if self.met else 'MISSED'}: {target}]" if target else ""
        value = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.4g}"
        return f"{self.name}: {value}{outcome} {self.detail}".rstrip()


def best_times(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each job's fastest time in seconds. Jobs take turns, so that a busy moment hurts them alike."""
    times = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for position, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[position] = min(times[position], time.perf_counter() - start)
    return times
