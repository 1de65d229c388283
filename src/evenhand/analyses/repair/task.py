"""What a remedy is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.analyses.repair.choosing import Assessor
from evenhand.analyses.repair.features import carriers
from evenhand.analyses.repair.options import RepairOptions
from evenhand.analyses.repair.refitter import Refitter
from evenhand.analyses.repair.shortlist import Shortlist
from evenhand.analyses.repair.splitting import Part
from evenhand.data.values import plain, show
from evenhand.models.decider import Decider
from evenhand.models.refitting import Refit
from evenhand.wording import listed

MOVING = "move the score at which it decides, alike for everyone"

_MOST_DROPPED = 3


@dataclass(frozen=True)
class Attempt:
    """One repaired model. `summary` says what is done in lay words, apart from hiding, as in "retrain it briefly".

    If it is `hidden`, everyone gets one value of each attribute: the `fixed` inputs, for a model that cannot be edited.
    It has no use for the attributes and inputs that it `drops`. It is judged against the original unless it has another
    `baseline`, and its gap is taken on the validation rows unless it can fairly be `measured_on` more.
    """

    kind: str
    name: str
    description: str
    decider: Decider
    summary: str = ""
    hidden: bool = False
    fixed: Mapping[str, Any] = field(default_factory=dict)
    drops: Sequence[str] = ()
    baseline: Decider | None = None
    measured_on: Part | None = None


@dataclass(frozen=True)
class Task:
    """A remedy learns from the `training` rows, may tune a number or two on `validation`, and stops once `due`."""

    training: Part
    validation: Part
    options: RepairOptions
    random: np.random.Generator
    due: Callable[[], bool]

    @property
    def original(self) -> Decider:
        return self.training.variants.decider

    @property
    def taken(self) -> list[str]:
        """The attributes that are inputs of the model."""
        return [it.attribute.name for it in self.training.variants.substitutions if it.columns]

    @property
    def trainable(self) -> bool:
        """Whether the model scores classes, and its weights could bear on the target."""
        return self.original.head not in ("regression", "labels") and bool(self.taken or self.options.target != "flips")

    def assessor(self, rows: int = 20_000) -> Assessor:
        return Assessor(self.training.first(rows), self.options)

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist.of(self.training, self.options.seed)

    @cached_property
    def refitter(self) -> Refitter | None:
        """Against a gap, for a model of two classes that can be fitted again."""
        original = self.original
        if self.options.target == "flips" or original.regression or len(original.order) != 2:
            return None
        refit = Refit.of(original.model) if self.training.people.outcomes.binary else None
        return Refitter(refit, self.training, self.validation, self.shortlist, self.options.seed) if refit else None

    @cached_property
    def droppable(self) -> list[list[str]]:
        """The inputs that carry most of the gap, singly and in growing sets that leave the model some."""
        hidden, by_label = self.training.variants.columns, self.options.target == "equalized_odds"
        inputs = [it for it in self.shortlist.leading if it not in hidden]
        found = carriers(self.training, inputs, by_label)[:_MOST_DROPPED]
        sets = [*([it] for it in found), *(found[:count] for count in range(2, len(found) + 1))]
        return [it for it in sets if len(it) + len(hidden) < len(self.original.features)]

    @cached_property
    def commonest(self) -> dict[str, Any]:
        """The inputs that carry each attribute, as its commonest group has them."""
        part = self.training
        return {
            column: substitution.settings[column].iloc[np.bincount(groups[groups >= 0], minlength=1).argmax()]
            for substitution, groups in zip(part.variants.substitutions, part.people.groups, strict=True)
            for column in substitution.columns
        }

    @property
    def hiding_text(self) -> str:
        values = listed(f"{name} = {show(plain(value))}" for name, value in self.commonest.items())
        return f"give the model {values} for everyone"
