"""Every analysis, by name. Its function, command, schemas and AI Verify algorithm follow from its entry here."""

import importlib
from dataclasses import dataclass
from types import ModuleType


@dataclass(frozen=True)
class Analysis:
    """`extras` are those that its AI Verify algorithm installs."""

    name: str
    title: str
    question: str
    extras: tuple[str, ...] = ()
    regression: bool = True

    @property
    def module(self) -> ModuleType:
        """Holds `Options`, `Result`, `run(subject, options)` and `DEFINITIONS`. Loaded late, to keep start-up quick."""
        return importlib.import_module(f"evenhand.analyses.{self.name}")


ANALYSES = {
    analysis.name: analysis
    for analysis in (
        Analysis("parity", "Group parity", "Do groups get different outcomes or errors?"),
        Analysis("qid", "Individual discrimination", "How many bits of sensitive information reach each score?"),
        Analysis("flip", "Flip test", "Whose decision changes if only this attribute changes?"),
        Analysis("search", "Worst cases", "What are the worst cases, beyond the rows we have?"),
        Analysis("debug", "Layers and neurons", "Which layers and neurons carry the attribute?", ("torch",)),
        Analysis("repair", "Repair", "What removes the unequal treatment, and at what cost?", regression=False),
        Analysis("explain", "Explanations", "Which features drive decisions, and the gap?", ("explain",)),
        Analysis("scan", "Proxies and subgroups", "Which features are proxies, and which subgroups fare worst?"),
        Analysis("audit", "Full audit", "Run every analysis that applies, into one report.", ("torch", "explain")),
    )
}
