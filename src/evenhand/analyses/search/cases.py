"""Cases as table rows: rebuilt in the data's own types, checked against the model again, and saved."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.analyses.search.scoring import Scored, Scorer
from evenhand.variants.case_file import RECORDED, SMALLEST, Reading, case_scores, decided_as, write_cases

_CELLS_A_CHECK = 1 << 22


@dataclass(frozen=True)
class Checked:
    """What the model says of each case's two rows, as (cases, 2).

    `same` is the first case with the same two rows, most often itself, and -1 for one that no longer flips.
    """

    scores: np.ndarray
    predictions: np.ndarray
    same: np.ndarray

    def only(self, cases: np.ndarray) -> "Checked":
        return Checked(*(part.compress(cases, axis=0) for part in vars(self).values()))


def check(scorer: Scorer, cases: Scored) -> Checked:
    """Score every case's rows afresh, through the model's ordinary call."""
    decider, parts = scorer.decider, []
    # Rows that differ only within a bin or a pool are separate candidates, but may flip between the same two variants.
    mixed = any(it.mixed for it in scorer.variants.substitutions)
    step = max(1, _CELLS_A_CHECK // (2 * len(decider.features)))
    for start in range(0, max(len(cases), 1), step):
        part = slice(start, start + step)
        rows = scorer.pair_rows(cases.codes[part], cases.origins[part], cases.pair[part])
        with scorer.steady():
            outputs = decider.predict(rows)
        scores = case_scores(decider, outputs)
        if outputs.decisions is None:
            holds = np.abs(scores[::2] - scores[1::2]) > scorer.clustering.width
        else:
            holds = outputs.decisions[::2] != outputs.decisions[1::2]
        keys = pd.util.hash_pandas_object(rows, index=False).to_numpy() if mixed else np.empty(0, dtype=np.uint64)
        parts.append((scores, decided_as(decider, outputs), holds, keys[::2] + keys[1::2]))
    scores, predictions, holds, keys = map(np.concatenate, zip(*parts, strict=True))
    same = np.where(holds, np.arange(len(holds)), -1)
    if mixed:
        _, firsts, copies = np.unique(keys[holds], return_index=True, return_inverse=True)
        same[holds] = same[holds][firsts][copies]
    return Checked(scores.reshape(-1, 2), predictions.reshape(-1, 2), same)


def save(path: Path, scorer: Scorer, cases: Scored, checked: Checked, smallest: list[str | None]) -> pd.DataFrame:
    """Write the cases, numbered from 0. Returns the model's inputs."""
    rows = scorer.pair_rows(cases.codes, cases.origins, cases.pair).reset_index(drop=True)
    recorded = (
        np.arange(len(rows)) // 2,
        np.repeat(scorer.space.rows.index.to_numpy()[cases.origins], 2),
        checked.scores.reshape(-1),
        checked.predictions.reshape(-1),
        Reading.of(scorer.decider).model_dump_json(exclude_none=True),
        np.repeat(np.array(smallest, dtype=object), 2),
    )
    write_cases(path, pd.concat([pd.DataFrame(dict(zip((*RECORDED, SMALLEST), recorded, strict=True))), rows], axis=1))
    return rows
