"""Every analysis, by name. Its function, command, schemas and AI Verify algorithm follow from its entry here."""

import importlib
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from evenhand.errors import InputError
from evenhand.spelling import opt

MOST_INPUTS = 10_000

_IMAGES, _TEXT, _EVERY_KIND = ("table", "images"), ("table", "text"), ("table", "images", "text")
_OF_DECISIONS = ("parity", "monitor")
_ALL: dict[str, Any] = {"kinds": _EVERY_KIND, "weights": True}


@dataclass(frozen=True)
class Analysis:
    """`extras` are those that its AI Verify algorithm installs. It takes these `kinds` of data, and `weights` if so."""

    name: str
    title: str
    question: str
    extras: tuple[str, ...] = ()
    regression: bool = True
    kinds: tuple[str, ...] = ("table",)
    weights: bool = False

    @property
    def module(self) -> ModuleType:
        """Holds `Options`, `Result`, `run(subject, options)` and `DEFINITIONS`. Loaded late, to keep start-up quick."""
        return importlib.import_module(f"evenhand.analyses.{self.name}")

    def unsuited(self, subject: Any) -> str | None:
        """Why it cannot take a Subject's data, if it cannot."""
        if subject.kind not in self.kinds:
            return f"It needs a table of features, and the data is {subject.kind}."
        if subject.weight is not None and not self.weights:
            return f"It takes each row as one person, and these rows are weighted by {subject.weight}."
        return None

    def run(self, subject: Any) -> Any:
        if reason := self.unsuited(subject):
            raise InputError(f"{self.title} does not apply. {reason} Run group parity or the full audit.")
        if self.name not in _OF_DECISIONS:
            _require_few_inputs(subject)
        result = self.module.run(subject, subject.options)
        if subject.clock.cut_training:  # Only analyses that can stop have a time limit.
            result.stopped = result.stopped or "time_limit"
        return result


def _require_few_inputs(subject: Any) -> None:
    if len(subject.columns) > MOST_INPUTS and (count := len(subject.features)) > MOST_INPUTS:
        raise InputError(
            f"There are {count:,} input columns, and at most {MOST_INPUTS:,} can be examined. Run group parity, which "
            f"has no such limit, or with no model name fewer with {opt('feature')}."
        )


ANALYSES = {
    analysis.name: analysis
    for analysis in (
        Analysis("parity", "Group parity", "Do groups get different outcomes or errors?", **_ALL),
        Analysis("monitor", "Gaps over time", "Has a gap opened, and since when?", **_ALL),
        Analysis(
            "qid", "Individual discrimination", "How many bits of sensitive information reach each score?", kinds=_TEXT
        ),
        Analysis("flip", "Flip test", "Whose decision changes if only this attribute changes?", kinds=_TEXT),
        Analysis("search", "Worst cases", "What are the worst cases, beyond the rows we have?"),
        Analysis(
            "debug", "Layers and neurons", "Which layers and neurons carry the attribute?", ("torch",), kinds=_IMAGES
        ),
        Analysis(
            "repair", "Repair", "What removes the unequal treatment, and at what cost?", regression=False, kinds=_IMAGES
        ),
        Analysis("explain", "Explanations", "Which features drive decisions, and the gap?", ("explain",)),
        Analysis(
            "scan",
            "Proxies and subgroups",
            "Which features are proxies, and which subgroups fare worst?",
            kinds=_EVERY_KIND,
        ),
        Analysis(
            "audit", "Full audit", "Run every analysis that applies, into one report.", ("torch", "explain"), **_ALL
        ),
    )
}
# What each public function and command of that name is for.
PURPOSES = {name: analysis.question for name, analysis in ANALYSES.items()} | {
    "compare": "Put several models or prediction columns side by side.",
    "replay": "Check whether saved cases still flip.",
}
