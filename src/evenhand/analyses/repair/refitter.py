"""Refits on the training rows that select as many people as the original, and a fair model to judge them by."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.analyses.repair.pricing import cut_for, priced_targets
from evenhand.analyses.repair.shortlist import Shortlist
from evenhand.analyses.repair.splitting import Part
from evenhand.models.decider import Decider
from evenhand.models.refitting import Refit
from evenhand.models.refitting.learner import Settings
from evenhand.stats.repeats import among, clustered_estimate

_MOST_ROWS = 40_000
_TRIAL_ROWS = 500
_SHARE_TRIES = 4
_CLOSE_SHARE = 0.003


class Refitter:
    """Scores here are those of the model's second output, whose class is `second`."""

    def __init__(self, refit: Refit, training: Part, validation: Part, shortlist: Shortlist, seed: int) -> None:
        self.refit, self.seed, self.original = refit, seed % 2**31, training.variants.decider
        self.training, self.validation = training.first(_MOST_ROWS), validation
        self.pooled = self.training.joined(validation)
        original = self.original
        self.second = original.order[1]
        by_second = original.threshold is None or training.people.outcomes.positive == self.second
        self.cut = float(np.clip(original.cut if by_second else 1 - original.cut, 1e-6, 1 - 1e-6))
        self.failures: list[str] = []
        self.coarsened = shortlist.lesser if refit.learner.tries_cuts else []
        rows = self.training.rows[original.features]
        self._learnt_from = shortlist.coarsened(rows) if self.coarsened else rows
        self._inputs: dict[int, Any] = {}
        self._without: dict[tuple[str, ...], Any] = {}

    def inputs(self, part: Part) -> Any:
        if id(part) not in self._inputs:
            self._inputs[id(part)] = self.refit.inputs(part.rows[self.original.features])
        return self._inputs[id(part)]

    def _training_inputs(self, dropped: Sequence[str]) -> Any:
        """Only the latest are kept."""
        if (key := tuple(dropped)) not in self._without:
            self._without = {key: self.refit.without(self._learnt_from, dropped)}
        return self._without[key]

    def scores(self, part: Part, decider: Decider) -> np.ndarray:
        """A model that gives only labels has margins."""
        if decider.head != "labels":
            return part.outputs(decider).values[:, self.second].astype(float)
        return self.refit.predicts(decider.model.original, part.rows[decider.features])[0]

    def on_labels(self, settings: Settings, dropped: Sequence[str] = (), free: bool = False) -> Decider | None:
        """Where a label is missing, the original's score stands in. A `free` refit selects as many as it will."""
        part = self.training
        targets, labels = self.scores(part, self.original), part.people.labels
        targets = targets if labels is None else np.where(labels < 0, targets, labels == self.second)
        if (fitted := self._fit(targets, np.ones(len(part)), settings, dropped)) is None:
            return None
        if not free:
            like = self.validation.decisions(self.baseline or self.original)
            self._move(fitted, self.validation, float(np.mean(like == self.second)))
        return self._decider(fitted)

    def priced(
        self, scores: np.ndarray, bonus: np.ndarray, dropped: Sequence[str], free: bool = False
    ) -> Decider | None:
        """Where a model has no intercept to move, a bonus for everyone keeps the share selected.

        If that share is `free`, it is the one that the bonus gives.
        """
        settings, part = Settings(self.seed, onward=self.goes_on(dropped)), self.tuning_rows(dropped)
        like = self.original if settings.onward else self.baseline or self.original
        share = float(np.mean(scores + bonus >= self.cut if free else part.decisions(like) == self.second))
        bonus = bonus + self.cut - cut_for(scores + bonus, share)
        for _ in range(_SHARE_TRIES):
            fitted = self._fit(*priced_targets(scores, bonus, self.cut), settings, dropped)
            if fitted is None or self._move(fitted, part, share):
                break
            excess = np.mean(part.decisions(self._decider(fitted)) == self.second) - share
            if abs(excess) < _CLOSE_SHARE:
                break
            bonus = bonus + self.cut - cut_for(scores + bonus, np.mean(scores + bonus >= self.cut) - excess)
        return None if fitted is None else self._decider(fitted)

    def goes_on(self, dropped: Sequence[str]) -> bool:
        """Whether a priced model keeps the original's trees, and so all that it learnt from other rows."""
        return self.refit.learner.can_continue and not dropped

    def tuning_rows(self, dropped: Sequence[str]) -> Part:
        """A priced fit sees nobody's group, so its own rows measure a gap fairly, unless they were learnt by heart."""
        return self.pooled if self.goes_on(dropped) or self.baseline is None else self.validation

    @cached_property
    def control(self) -> Decider | None:
        """The original's recipe on the training rows."""
        return self.on_labels(Settings(self.seed), free=True)

    @cached_property
    def baseline(self) -> Decider | None:
        """The control, if the original does on these rows as a model does on rows that it was trained on.

        It must beat the control, and lie nearer to the control's error on its own rows than to that on others.
        """
        if self.training.people.labels is None or (control := self.control) is None:
            return None

        def errors(part: Part, decider: Decider) -> np.ndarray:
            labels = np.asarray(part.people.labels)
            return (self.scores(part, decider) - (labels == self.second))[labels >= 0] ** 2

        people = self.validation.people
        clusters = among(people.clusters, np.asarray(people.labels) >= 0)
        lead = clustered_estimate(errors(self.validation, control) - errors(self.validation, self.original), clusters)
        if lead.low is None or lead.low <= 0:
            return None
        ends = [errors(part, control).mean() for part in (self.training, self.validation)]
        return control if errors(self.pooled, self.original).mean() < np.mean(ends) else None

    def _fit(self, targets: np.ndarray, weights: np.ndarray, settings: Settings, dropped: Sequence[str]) -> Any:
        """None if the fit fails, or if a dropped input still moves the scores."""
        refit, rows = self.refit, self.validation.rows[self.original.features].iloc[:_TRIAL_ROWS]
        try:
            fitted = refit.fit(self._training_inputs(dropped), targets, weights, settings)
            trials = rows, rows.assign(**{name: rows[name].array[::-1] for name in dropped})
            own, other = (refit.learner.scores(fitted, refit.inputs(it)) for it in trials)
        except Exception as error:  # The user's estimator may refuse in any way.
            self.failures.append(f"A refit failed with {type(error).__name__}: {' '.join(str(error).split())[:200]}")
            return None
        if np.allclose(own, other, rtol=0, atol=1e-9):
            return fitted
        self.failures.append("This kind of model cannot be made to ignore an input, so none was dropped.")
        return None

    def _move(self, fitted: Any, part: Part, share: float) -> bool:
        learner, inputs = self.refit.learner, self.inputs(part)
        score = cut_for(learner.scores(fitted, inputs), share)
        return learner.move(fitted, inputs, score, self.cut)

    def _decider(self, fitted: Any) -> Decider:
        return replace(self.original, model=self.refit.adapted(fitted))
