"""Scoring rows put together from real ones, a whole feature at a time, so that every cell is a value that occurs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand.analyses.explain.output import Output
from evenhand.data.domain import Domain
from evenhand.models.base import MatrixModel

_CELLS_A_BATCH = 1 << 20


@dataclass(frozen=True)
class Mixer:
    """A mixed row is a list of donors: for each feature, the position in `rows` of the row that gives its value."""

    output: Output
    domain: Domain
    rows: pd.DataFrame

    @property
    def width(self) -> int:
        return len(self.domain.features)

    @cached_property
    def coded(self) -> np.ndarray:
        return self.domain.encode(self.rows)

    @cached_property
    def own(self) -> np.ndarray:
        """The output for each of `rows` as it stands."""
        return self.output(self.rows)

    def differ(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Which features differ between rows, pair by pair. Two blanks are alike."""
        ours, theirs = self.coded[first], self.coded[second]
        return (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))

    def __call__(self, donors: np.ndarray) -> np.ndarray:
        """The output for each mixed row."""
        model = self.output.decider.model
        if isinstance(model, MatrixModel):
            step, mix = min(model.batch_rows, max(256, _CELLS_A_BATCH // self._encoded_width)), self._matrix
        else:
            step, mix = max(256, _CELLS_A_BATCH // len(self.rows.columns)), self.frame
        batches = [self.output(mix(donors[start : start + step])) for start in range(0, len(donors), step)]
        return np.concatenate([np.empty(0), *batches])

    def frame(self, donors: np.ndarray) -> pd.DataFrame:
        cells = {name: self.rows[name].array.take(donors[:, feature]) for name, feature in self._owners.items()}
        return pd.DataFrame(cells, columns=self.rows.columns)

    def _matrix(self, donors: np.ndarray) -> np.ndarray:
        matrix = np.empty((len(donors), self._encoded_width), dtype=self._pieces[0][2].dtype)
        for feature, span, piece in self._pieces:
            matrix[:, span] = piece.take(donors[:, feature], axis=0)
        return matrix

    @cached_property
    def _owners(self) -> dict[str, int]:
        return {name: position for position, feature in enumerate(self.domain.features) for name in feature.columns}

    @cached_property
    def _pieces(self) -> list[tuple[int, slice, np.ndarray]]:
        """For a MatrixModel, each input's feature, its place in the matrix, and what each row puts there."""
        model = self.output.decider.model
        assert isinstance(model, MatrixModel)
        encoded, spans = model.encode(self.rows), model.spans(list(self.rows.columns))
        return [(self._owners[name], span, np.ascontiguousarray(encoded[:, span])) for name, span in spans.items()]

    @cached_property
    def _encoded_width(self) -> int:
        return sum(piece.shape[1] for _, _, piece in self._pieces)
