"""Scoring rows put together from real ones, a whole feature at a time, so that every cell is a value that occurs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.explain.output import Output
from evenhand.data.domain import Domain, Feature

_CELLS_A_BATCH = 1 << 20
# Each column of a frame costs pandas a fixed time, which only a long batch repays.
_FEWEST_FRAME_ROWS, _MOST_FRAME_CELLS = 4096, 1 << 23


@dataclass(frozen=True)
class Pool:
    """The lesser features of a wide table, which move as one."""

    members: list[Feature]

    @property
    def name(self) -> str:
        return f"{len(self.members):,} lesser features together"

    @property
    def columns(self) -> list[str]:
        return [column for feature in self.members for column in feature.columns]

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """Equal only for rows that agree in every member."""
        return (pd.util.hash_pandas_object(rows[self.columns], index=False, categorize=False).to_numpy() >> 11) * 1.0


def with_pool(domain: Domain, pool: Pool | None) -> list[Feature | Pool]:
    """The features, with the pool last in place of its members."""
    pooled = {it.name for it in pool.members} if pool else set()
    return [*(it for it in domain.features if it.name not in pooled), *filter(None, [pool])]


def pooled_count(feature: Feature | Pool) -> int:
    return len(feature.members) if isinstance(feature, Pool) else 0


@dataclass(frozen=True)
class Masker:
    """A mixed row is a list of donors: for each feature, the position in `rows` of the row that gives its value.

    A `pool` counts as one feature, and comes last.
    """

    output: Output
    domain: Domain
    rows: pd.DataFrame
    pool: Pool | None = None

    @cached_property
    def features(self) -> list[Feature | Pool]:
        return with_pool(self.domain, self.pool)

    @property
    def width(self) -> int:
        return len(self.features)

    @cached_property
    def coded(self) -> np.ndarray:
        return np.column_stack([feature.encode(self.rows) for feature in self.features])

    @cached_property
    def own(self) -> np.ndarray:
        """The output for each of `rows` as it stands."""
        return self.output(self.rows)

    def differ(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Which features differ between rows, pair by pair. Two blanks are alike."""
        ours, theirs = self.coded[first], self.coded[second]
        return (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))

    @cached_property
    def batch_rows(self) -> int:
        model = self.output.decider.model
        width = self._encoded.shape[1] if model.takes_matrix else len(self.rows.columns)
        fewest = 256 if model.takes_matrix else min(_FEWEST_FRAME_ROWS, _MOST_FRAME_CELLS // width)
        return min(model.batch_rows, max(fewest, _CELLS_A_BATCH // width))

    def __call__(self, donors: np.ndarray) -> np.ndarray:
        """The output for each mixed row."""
        step, mix = self.batch_rows, self._matrix if self.output.decider.model.takes_matrix else self.frame
        batches = [self.output(mix(donors[start : start + step])) for start in range(0, len(donors), step)]
        return np.concatenate([np.empty(0), *batches])

    def between(
        self, starts: np.ndarray, ends: np.ndarray, coalitions: np.ndarray, places: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Blocks for `in_batches`: for each coalition, every start row with those features taken from its end row.

        A pair's feature f is column `places[pair, f]` of the coalitions. One in which it agrees may be anywhere.
        """
        if self._is_numeric:
            first, last, places = self._encoded[starts], self._encoded[ends], places[:, self._encoded_owners]
        else:
            first, last = (np.repeat(it[:, None].astype(np.int32), self.width, axis=1) for it in (starts, ends))
        # Choosing by bits is exact, and several times as fast as np.where.
        bits = first.view(f"u{first.itemsize}")
        changes, step = bits ^ last.view(bits.dtype), max(1, self.batch_rows // len(starts))
        for at in range(0, len(coalitions), step):
            block = coalitions[at : at + step].take(places, axis=1, mode="clip") * changes
            block ^= bits
            yield block.view(first.dtype).reshape(-1, first.shape[1])

    def in_batches(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        """The output for each row of the blocks. Small ones are joined, since a call costs some models much."""
        score = self.output if self._is_numeric else self
        outputs = [np.empty(0)]
        waiting: list[np.ndarray] = []
        for block in blocks:
            if waiting and sum(map(len, waiting)) + len(block) > self.batch_rows:
                outputs.append(score(np.concatenate(waiting)))
                waiting = []
            waiting.append(block)
        return np.concatenate([*outputs, score(np.concatenate(waiting))] if waiting else outputs)

    def frame(self, donors: np.ndarray) -> pd.DataFrame:
        by_feature = np.ascontiguousarray(donors.T)
        if self.pool is None:
            return pd.DataFrame({name: cells.take(by_feature[feature]) for name, feature, cells in self._cells})
        mixed = self.rows.take(by_feature[-1])
        mixed.index = pd.RangeIndex(len(mixed))
        for place, (_, feature, cells) in enumerate(self._cells):
            if feature < self.width - 1:
                mixed.isetitem(place, cells.take(by_feature[feature]))
        return mixed

    @cached_property
    def _cells(self) -> list[tuple[str, int, Any]]:
        """Each input's name, feature and values: plain arrays where those keep the type, since they are quicker."""
        return [
            (str(name), self._owners[str(name)], cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array)
            for name, cells in self.rows.items()
        ]

    def _matrix(self, donors: np.ndarray) -> np.ndarray:
        width = self._encoded.shape[1]
        return self._encoded.take(donors.take(self._encoded_owners, axis=1) * width + np.arange(width))

    @cached_property
    def _owners(self) -> dict[str, int]:
        return {name: position for position, feature in enumerate(self.features) for name in feature.columns}

    @cached_property
    def _encoded(self) -> np.ndarray:
        return np.ascontiguousarray(self.output.decider.model.encode(self.rows))

    @cached_property
    def _is_numeric(self) -> bool:
        """Whether blocks are the model's own matrix. Otherwise they are donors."""
        return self.output.decider.model.takes_matrix and self._encoded.dtype.kind in "biuf"

    @cached_property
    def _encoded_owners(self) -> np.ndarray:
        """For a MatrixModel, the feature behind each column of its matrix."""
        owners = np.zeros(self._encoded.shape[1], dtype=np.intp)
        for name, span in self.output.decider.model.spans(list(self.rows.columns)).items():
            owners[span] = self._owners[name]
        return owners
