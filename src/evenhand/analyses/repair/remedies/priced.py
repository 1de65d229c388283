"""Refitting, or going on boosting, towards the model's own scores with the gap priced in. It needs no labels.

Each row's chance of being in each group is estimated from the model's inputs, on other rows. Each group has a price,
set by dual ascent so that all groups come within an aim; for equalized odds there is one on each side of the label. The
model learns its own scores plus the expected price, through sample weights, so the result is one deterministic model
with one threshold.
"""

from collections.abc import Iterator

import numpy as np

from evenhand.analyses.repair import saving
from evenhand.analyses.repair.choosing import Assessor
from evenhand.analyses.repair.membership import constraints
from evenhand.analyses.repair.pricing import Constraint, cut_for, find_bonus
from evenhand.analyses.repair.refitter import Refitter
from evenhand.analyses.repair.task import Attempt, Task
from evenhand.analyses.repair.tolerance import Gap, aimed_gap
from evenhand.models.decider import Decider
from evenhand.wording import listed

save = saving.save_refitted

_CLOSED = (0.1, 0.2, 0.3, 0.45, 0.6, 0.92)
_TRIES = 6
_HALVINGS = 3
_SHARES = 7
_MOST_SHIFT = 0.3


def applies(task: Task) -> bool:
    return task.refitter is not None


def attempts(task: Task) -> Iterator[Attempt]:
    """A model that takes the attribute is first refitted without it, so that no price can reach it directly."""
    refitter, dropped = task.refitter, task.training.variants.columns
    assert refitter is not None
    if task.due() or len(dropped) == len(task.original.features):
        return
    start: Decider | None = task.original
    if dropped:
        scores = refitter.scores(refitter.training, task.original)
        start = refitter.priced(scores, 0 * scores, dropped)
    if start is not None and dropped:
        text = f"refit without {listed(task.taken)}, towards the original scores"
        lay = f"train it again without {listed(task.taken)}"
        yield Attempt("refit", "Refit blind", text, start, lay, drops=task.taken, baseline=refitter.baseline)
    if start is not None and not task.due():
        yield from _Sweep(task, refitter, start).attempts()


class _Sweep:
    def __init__(self, task: Task, refitter: Refitter, start: Decider) -> None:
        self._task, self._refitter, self._dropped = task, refitter, task.training.variants.columns
        self._tuning, part = refitter.tuning_rows(self._dropped), refitter.training
        self._start, self._before, self._scores = start, self._gap(start), refitter.scores(part, start)
        good = (*part.people.outcomes.favourable, 1)[0]
        self._sign, self._share = 1 if good == refitter.second else -1, float(np.mean(part.people.original == good))
        self._chances = self._scores if self._sign > 0 else 1 - self._scores
        inputs = part.rows[[it for it in task.shortlist.telling if it not in self._dropped]]
        self._terms = constraints(part.people, inputs, self._chances, good, task.options.target == "equalized_odds")
        self._made: list[tuple[np.ndarray, Attempt]] = []

    def attempts(self) -> Iterator[Attempt]:
        if (before := self._before) is None or not self._terms:
            return
        for closed in _CLOSED:
            if self._task.due():
                return
            if found := self._fit(
                f"{closed:.0%}", f"close {closed:.0%} of it", self._bonus((1 - closed) * before.size)
            ):
                yield found
        if before.size > before.limit:
            yield from self._to_tolerance(before)
            if (keep_f1 := self._task.options.keep_f1) is not None and self._made:
                yield from self._to_limit(keep_f1)

    def _to_tolerance(self, before: Gap) -> Iterator[Attempt]:
        """A model follows its targets only so far, so the prices are corrected by what it did."""
        first = bonus = self._bonus(before.aim)
        scale, sizes = 1.0, {0.0: before.size}
        for turn in range(1, _TRIES + 1):
            if self._task.due() or not (found := self._fit(f"tolerance, try {turn}", "meet the tolerance", bonus)):
                return
            yield found
            gap = self._gap(found.decider) or before
            if abs(gap.size - gap.aim) <= gap.room / 4:
                return
            if sum(it.chances.shape[1] for it in self._terms) > 2:
                self._terms = self._corrected(bonus, found.decider)
                bonus = self._bonus(gap.aim)
            else:
                sizes[scale] = -gap.size if self._reverses(found.decider) else gap.size
                scale = _next_scale(sizes, gap.aim)
                bonus = first * scale

    def _to_limit(self, keep_f1: float) -> Iterator[Attempt]:
        """Where the tolerance costs more F1 than the user will pay, the highest price that does not, by bisection."""
        task = self._task
        assessor = Assessor(task.validation, task.options, self._made[0][1].baseline)
        made = sorted(self._made, key=lambda it: it[0].std())
        kept = [at for at, (_, it) in enumerate(made) if assessor(it.decider).keeps(keep_f1)]
        gaps = (self._gap(made[at][1].decider) for at in kept)
        if not kept or kept[-1] + 1 == len(made) or any(it and it.reached for it in gaps):
            return
        low, high = made[kept[-1]][0], made[kept[-1] + 1][0]
        for turn in range(1, _HALVINGS + 1):
            bonus = (low + high) / 2
            if task.due() or not (found := self._fit(f"F1 limit, try {turn}", "close all that F1 allows", bonus)):
                return
            yield found
            low, high = (bonus, high) if assessor(found.decider).keeps(keep_f1) else (low, bonus)

    def _corrected(self, bonus: np.ndarray, decider: Decider) -> list[Constraint]:
        """With several prices, each needs a correction of its own."""
        refitter, ratio = self._refitter, self._task.options.target == "disparate_impact"
        wanted = (self._scores + bonus >= refitter.cut) == (self._sign > 0)
        got = (refitter.training.decisions(decider) == refitter.second) == (self._sign > 0)
        return [it.corrected(wanted, got, ratio) for it in self._terms]

    def _reverses(self, decider: Decider) -> bool:
        """Whether the group that was behind is now ahead."""
        part, (term,) = self._refitter.training, self._terms
        ends = (part.decisions(it) == self._refitter.second for it in (self._start, decider))
        return bool(np.prod([np.diff(term.levels(it, False)) for it in ends]) < 0)

    def _gap(self, decider: Decider) -> Gap | None:
        return aimed_gap(self._tuning.people, self._tuning.decisions(decider), self._task.options)

    def _bonus(self, allowed: float) -> np.ndarray:
        """If the user frees the share selected, it is the one at which the scores promise the fewest errors."""
        options, chances, share = self._task.options, self._chances, self._share
        reach = min(options.max_share_change, _MOST_SHIFT * min(share, 1 - share))
        shares = share + reach * np.linspace(-1, 1, _SHARES) if options.frees_share else [share]
        cut = self._refitter.cut if self._sign > 0 else 1 - self._refitter.cut
        found = [find_bonus(chances, self._terms, allowed, it, options.target == "disparate_impact") for it in shares]
        centred = [bonus + cut - cut_for(chances + bonus, it) for bonus, it in zip(found, shares, strict=True)]
        return self._sign * max(centred, key=lambda bonus: (chances - cut) @ (chances + bonus >= cut))

    def _fit(self, name: str, aim: str, bonus: np.ndarray) -> Attempt | None:
        refitter, taken = self._refitter, self._task.taken
        onward = refitter.goes_on(self._dropped)
        decider = refitter.priced(self._scores, bonus, self._dropped, self._task.options.frees_share)
        how = "go on boosting" if onward else f"refit without {listed(taken)}," if taken else "refit"
        if decider is None:
            return None
        attempt = Attempt(
            "priced",
            f"Priced ({name})",
            f"{how} with the gap priced in, aiming to {aim}",
            decider,
            f"train it {'further' if onward else 'again'} with a price on the gap",
            drops=taken,
            baseline=None if onward else refitter.baseline,
            measured_on=self._tuning,
        )
        self._made.append((bonus, attempt))
        return attempt


def _next_scale(sizes: dict[float, float], aim: float) -> float:
    """By the secant through the scales tried, between the nearest on each side of the aim once there are both."""
    high = min((it for it in sizes if sizes[it] < aim), default=None)
    low = max(it for it in sizes if high is None or it < high)
    if high is None:
        return low * min((sizes[0] - aim) / max(sizes[0] - sizes[low], 1e-9), 1.6)
    step = (sizes[low] - aim) / (sizes[low] - sizes[high])
    return low + (high - low) * (float(np.clip(step, 0.25, 0.75)) if low else max(step, 0.5))
