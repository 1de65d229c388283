"""Which inputs carry a gap, and through which a remedy works, by shuffling one input at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evenhand.analyses.repair.result import FeatureChange, ScoreChange
from evenhand.analyses.repair.shortlist import Shortlist
from evenhand.analyses.repair.splitting import Part
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.images import PATH_COLUMN
from evenhand.models.decider import Decider
from evenhand.stats.paired import auc_of

_MOST_ROWS = 30_000
_FEWEST_EACH = 100
_FINALISTS = 16
_MOST_NAMED = 5
_LESSER_TRIED = 12
_CELLS_A_BATCH = 1 << 23


def carriers(part: Part, names: Sequence[str], by_label: bool) -> list[str]:
    """Those of the named inputs whose shuffling narrows the gap in mean score between groups, the strongest first.

    Many inputs leave few rows for each, so the leading ones are measured again on more.
    """
    people, decider = part.people, part.variants.decider
    if (pair := people.pair or people.widest_pair()) is None:
        return []
    strata = people.labels if by_label and people.labels is not None else np.zeros(len(part))
    split = [[np.flatnonzero((strata == it) & (pair.sides == side)) for side in (0, 1)] for it in np.unique(strata)]
    cells = [cell for both in split if all(map(len, both)) for cell in both]
    if not cells:
        return []
    count = -(-max(_MOST_ROWS // max(len(names), 1), _FEWEST_EACH) // len(cells))
    scores, drawn = part.outputs(decider).values[:, -1], [it[:count] for it in cells]
    places, ends = np.concatenate(drawn), np.cumsum([len(it) for it in drawn])[:-1]
    means = np.array([scores[it].mean() for it in cells])

    def gap(changes: np.ndarray) -> float:
        """The means are of all rows. Only what the shuffling does to them is taken from the few."""
        moved = means + [it.mean() for it in np.split(changes, ends)]
        return float(np.abs(moved[::2] - moved[1::2]).sum())

    whole = gap(np.zeros(len(places)))
    left = {name: gap(new - scores[places]) for name, new in _shuffled(part.rows.iloc[places], decider, names)}
    ranked = sorted(left, key=lambda name: left[name])
    if len(names) > _FINALISTS:
        return carriers(part, ranked[:_FINALISTS], by_label)
    return [name for name in ranked if left[name] < 0.98 * whole]


def score_change(part: Part, repaired: Decider, shortlist: Shortlist) -> ScoreChange | None:
    """A remedy that never sees the attribute may still work out who is in a group, and mark them up."""
    people, original = part.people, part.variants.decider
    if not people.outcomes.binary or original.head == "labels":
        return None
    # A few of a wide model's lesser inputs stand for them all.
    lesser = shortlist.lesser[:: max(len(shortlist.lesser) // _LESSER_TRIED, 1)]
    names = [*shortlist.chosen, *lesser]
    rows = part.rows.iloc[: max(_MOST_ROWS // 2 // len(names), _FEWEST_EACH)]
    change = part.outputs(repaired).values[:, -1] - part.outputs(original).values[:, -1]
    moves = {
        name: float(np.abs(new - old - change[: len(rows)]).mean())
        for (name, new), (_, old) in zip(*(_shuffled(rows, it, names) for it in (repaired, original)), strict=True)
    }
    total = sum(move * (len(shortlist.lesser) / len(lesser) if it in lesser else 1) for it, move in moves.items())
    ranked = sorted((it for it in moves if moves[it] > 1e-6 and it != PATH_COLUMN), key=lambda name: -moves[name])[
        :_MOST_NAMED
    ]
    found = ScoreChange(features=[FeatureChange(feature=name, share=moves[name] / total) for name in ranked])
    pair = people.pair or people.widest_pair()
    if pair is not None and np.bincount(pair.sides + 1, minlength=3)[1:].min() >= FEWEST_PEOPLE:
        auc = auc_of(change[pair.sides >= 0], pair.sides[pair.sides >= 0] == 0)
        found.reveals = max(auc.value, 1 - auc.value) if auc else None
    return found


def _shuffled(rows: pd.DataFrame, decider: Decider, inputs: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    rows, order = rows[decider.features], np.random.default_rng(0).permutation(len(rows))
    step = int(np.clip(_CELLS_A_BATCH // max(rows.size, 1), 1, 20))
    for start in range(0, len(inputs), step):
        names = inputs[start : start + step]
        origins = np.tile(np.arange(len(rows)), (len(names), 1))
        copies = rows.take(origins.ravel()).reset_index(drop=True)
        for at, name in enumerate(names):
            copies[name] = rows[name].array[np.where(np.arange(len(names))[:, None] == at, order, origins).ravel()]
        yield from zip(names, decider.predict(copies).values[:, -1].reshape(len(names), -1), strict=True)
