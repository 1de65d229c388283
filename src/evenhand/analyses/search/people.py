"""Who is reached: the real rows from which a confirmed case is no change, or a small one."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from evenhand.analyses.search.result import ColumnsChanged, FeatureChanged, People
from evenhand.analyses.search.scoring import Scored
from evenhand.analyses.search.space import MOST_CHANGES, Space

_FEATURES_SHOWN = 10


@dataclass(frozen=True)
class Reached:
    """Real rows, those with the smallest change first, and the position of each one's case."""

    rows: np.ndarray
    cases: np.ndarray

    @classmethod
    def of(cls, space: Space, cases: Scored, smallest: np.ndarray) -> "Reached":
        """`smallest` is each real row's case, or -1."""
        rows = np.flatnonzero(smallest >= 0)
        rows = rows[space.is_small(cases.codes[smallest[rows]], rows)]
        rows = rows[np.argsort(space.size_of_change(cases.codes[smallest[rows]], rows), kind="stable")]
        return cls(rows, smallest[rows])

    def count(self, space: Space, cases: Scored, tested: np.ndarray, persons: np.ndarray | None) -> People:
        """`persons` numbers each real row's person, who counts once, with the smallest change of any of their rows."""
        whose = np.arange(len(tested)) if persons is None else persons
        changed = cases.codes[self.cases] != space.real(self.rows)
        each = changed[~pd.Index(whose[self.rows]).duplicated()]
        by_number, by_feature = np.bincount(each.sum(axis=1), minlength=MOST_CHANGES + 1), each.sum(axis=0)
        commonest = np.argsort(-by_feature, kind="stable")[:_FEATURES_SHOWN]
        return People(
            tested=np.count_nonzero(np.bincount(whose[tested])),
            reached=len(each),
            as_they_are=by_number[0],
            after_a_change=by_number[1:].sum(),
            by_columns=[ColumnsChanged(columns=at, people=count) for at, count in enumerate(by_number) if at],
            by_feature=[
                FeatureChanged(feature=space.axes[at].feature.name, people=by_feature[at])
                for at in commonest
                if by_feature[at]
            ],
            rows_tested=np.count_nonzero(tested),
            rows_reached=len(self.rows),
            rows_as_they_are=np.count_nonzero(~changed.any(axis=1)),
        )

    def told(self, space: Space, cases: Scored) -> list[str | None]:
        """For each case, the rows whose smallest change it is, with that change: `{"17": {"hours": [40, 45]}}`."""
        title = cache(lambda feature, code: space.axes[feature].title(code))
        told: dict[int, dict[str, dict]] = {}
        real, codes = space.real(self.rows).tolist(), cases.codes[self.cases].tolist()
        for row, case, old, new in zip(space.rows.index[self.rows], self.cases.tolist(), real, codes, strict=True):
            told.setdefault(case, {})[str(row)] = {
                axis.feature.name: [title(at, old[at]), title(at, new[at])]
                for at, axis in enumerate(space.axes)
                if old[at] != new[at]
            }
        return [
            json.dumps(told[it], ensure_ascii=False, default=str) if it in told else None for it in range(len(cases))
        ]
