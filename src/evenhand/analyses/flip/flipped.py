"""The rows whose decision changes, as a table: what changed, the answers before and after, then the row's inputs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.analyses.flip.listing import Moves
from evenhand.analyses.flip.result import FlipRow
from evenhand.analyses.flip.totals import Pairs
from evenhand.data.summaries import Worst
from evenhand.models.decider import Decider
from evenhand.stats.estimate import finite
from evenhand.variants.case_file import RECORDED, Reading, case_scores, decided_as, require_free_names, write_cases
from evenhand.variants.engine import pick
from evenhand.variants.scoring import shown_values

# Move, score before and after, decision before and after. No column of the user's can have these names.
_FIELDS = [0, 1, 2, 3, 4]


@dataclass(frozen=True)
class Flips:
    """For each flip, its row's position in a batch, its size, and its `_FIELDS`."""

    positions: np.ndarray
    sizes: np.ndarray
    fields: np.ndarray

    @classmethod
    def of(cls, decider: Decider, positions: np.ndarray, pairs: Pairs) -> "Flips":
        flips = np.flatnonzero(pairs.flips)
        pairs = Pairs(pairs.moves[flips], pick(pairs.before, flips), pick(pairs.after, flips))
        scores = pairs.scores(decider)
        sizes = np.abs(scores[1] - scores[0])
        sizes = np.where(np.isnan(sizes), np.abs(pairs.after.values - pairs.before.values).max(axis=1), sizes)
        sides = [
            np.full(len(flips), -1) if it.decisions is None else it.decisions for it in (pairs.before, pairs.after)
        ]
        return cls(positions[flips], sizes, np.column_stack([pairs.moves, *scores, *sides]))

    @classmethod
    def join(cls, parts: list["Flips"]) -> "Flips":
        parts = [cls(np.empty(0, dtype=np.intp), np.empty(0), np.empty((0, len(_FIELDS)))), *parts]
        return cls(*(np.concatenate([getattr(it, name) for it in parts]) for name in ("positions", "sizes", "fields")))

    def table(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Every flip, in the order of rows and then of moves."""
        return self._table(rows, np.lexsort((self.fields[:, 0], self.positions)))

    def worst(self, rows: pd.DataFrame, size: int) -> Worst:
        """Each row's largest flip, for the rows in which it is largest."""
        order = np.lexsort((self.fields[:, 0], self.positions, -self.sizes))
        chosen = order[np.sort(np.unique(self.positions[order], return_index=True)[1])[:size]]
        return Worst(self._table(rows, chosen), self.sizes[chosen, None], size)

    def _table(self, rows: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
        rows = rows.iloc[self.positions[chosen]]
        return pd.concat([pd.DataFrame(self.fields[chosen], rows.index, _FIELDS), rows], axis=1)


def exported(table: pd.DataFrame, decider: Decider, moves: Moves) -> pd.DataFrame:
    """A table of flips as the user gets it."""
    move, score_before, score_after, before, after = table[_FIELDS].to_numpy(dtype=float).T
    classes = np.array([*(decider.outcomes.classes if decider.outcomes else []), None], dtype=object)
    distinct, move = np.unique(move.astype(np.intp), return_inverse=True)
    made = (moves[at] for at in distinct.tolist())
    described = np.array([(it.attribute, it.from_, it.to) for it in made], dtype=object).reshape(-1, 3)
    columns = {
        "_row": table.index.to_numpy(),
        **dict(zip(("_attribute", "_from", "_to"), described[move].T, strict=True)),
        "_score_before": score_before,
        "_score_after": score_after,
        "_decision_before": classes[before.astype(np.intp)],
        "_decision_after": classes[after.astype(np.intp)],
    }
    return pd.concat([pd.DataFrame(columns), table.drop(columns=_FIELDS).reset_index(drop=True)], axis=1)


def after_moves(table: pd.DataFrame, moves: Moves) -> pd.DataFrame:
    """For a table of one or more flips, the model's inputs after each one's move."""
    rows, made = table.drop(columns=_FIELDS), []
    for at, places in table.groupby(_FIELDS[0]).indices.items():
        trial, move = moves.trial_of(int(at)), moves[int(at)]
        made.append(trial.moved(rows.iloc[places], move).set_axis(places))
    return pd.concat(made).sort_index()


def save_cases(path: Path, table: pd.DataFrame, decider: Decider, moves: Moves) -> None:
    """Each flip as a case that `replay` reads: the row as it stands, and then as it was changed."""
    require_free_names(decider.features)
    rows = table[decider.features].reset_index(drop=True)
    if len(rows):
        rows = pd.concat([rows, after_moves(table, moves)]).sort_index(kind="stable")
    outputs, reading = (
        decider.predict(rows.reset_index(drop=True)),
        Reading.of(decider).model_dump_json(exclude_none=True),
    )
    recorded = (rows.index, table.index.repeat(2), case_scores(decider, outputs), decided_as(decider, outputs), reading)
    columns = pd.DataFrame(dict(zip(RECORDED, recorded, strict=True)))
    write_cases(path, pd.concat([columns, rows.reset_index(drop=True)], axis=1))


def described(table: pd.DataFrame, decider: Decider, moves: Moves) -> list[FlipRow]:
    classes = [*(decider.outcomes.classes if decider.outcomes else []), None]
    rows = table.drop(columns=_FIELDS)
    return [
        FlipRow(
            **dict(moves[int(move)]),
            row=int(rows.index[position]),
            score_before=finite(score_before),
            score_after=finite(score_after),
            decision_before=classes[int(before)],
            decision_after=classes[int(after)],
            values=shown_values(rows, position),
        )
        for position, (move, score_before, score_after, before, after) in enumerate(table[_FIELDS].to_numpy())
    ]
