"""The inputs of a wide model on which remedies spend their time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.analyses.explain.output import Output
from evenhand.analyses.explain.screening import Screening, in_turns
from evenhand.analyses.repair.splitting import Part
from evenhand.data.columns import is_number
from evenhand.data.domain import WIDE, Domain

COARSE_LEVELS = 8

_LEADING, _TELLING = 24, 32


@dataclass(frozen=True)
class Shortlist:
    """`leading` inputs move the model or carry its gaps, `telling` ones tell groups apart, and the rest are `lesser`.

    Unless the model is wide, every input is both.
    """

    leading: list[str]
    telling: list[str]
    lesser: list[str]

    @classmethod
    def of(cls, part: Part, seed: int) -> "Shortlist":
        decider = part.variants.decider
        inputs, rows = decider.features, part.rows[decider.features]
        if len(inputs) <= WIDE or len((domain := Domain.of(rows)).features) <= WIDE:
            return cls(inputs, inputs, [])
        screening = Screening.of(Output.of(decider, rows), domain, rows, part.people.aimed.groups, seed)
        leading, telling = (
            [column for at in sorted(chosen) for column in domain.features[at].columns]
            for chosen in (screening.leading(_LEADING), in_turns(screening.ties + 1, _TELLING))
        )
        kept = {*leading, *telling}
        return cls(leading, telling, [name for name in inputs if name not in kept])

    @property
    def chosen(self) -> list[str]:
        return list(dict.fromkeys([*self.leading, *self.telling]))

    def coarsened(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With each lesser number moved to the middle value of its band. That leaves trees few cuts to try."""
        lesser = set(self.lesser)
        return pd.DataFrame({name: _banded(it) if name in lesser else it for name, it in rows.items()})


def _banded(column: pd.Series) -> pd.Series:
    """A value that most rows share keeps a band to itself, so that rarer ones stay apart from it."""
    if not is_number(column):
        return column
    codes, values = pd.factorize(column, sort=True)
    if len(values) <= COARSE_LEVELS:
        return column
    bands = np.arange(len(values)) * COARSE_LEVELS // len(values)
    common = np.bincount(codes + 1)[1:] > len(codes) / COARSE_LEVELS
    middles = np.where(common, np.arange(len(values)), (bands + 0.5) * len(values) // COARSE_LEVELS).astype(np.intp)
    return pd.Series(values.array.take(np.where(codes < 0, -1, middles[codes]), allow_fill=True), column.index)
