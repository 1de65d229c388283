"""A matrix model's inputs straight from candidates, with no table in between."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.search.space import Space
from evenhand.variants.engine import Variants

_MOST_CACHED_CELLS = 1 << 23


@dataclass(frozen=True)
class Lookup:
    """What each level of an axis, and each variant, puts in its places. `real` has the rows, if any input is still."""

    width: int
    places: list[Any]
    tables: list[np.ndarray]
    sensitive_places: np.ndarray
    sensitive_table: np.ndarray
    profiles: np.ndarray
    real: np.ndarray | None

    @classmethod
    def of(cls, variants: Variants, space: Space) -> "Lookup | None":
        """None if the model takes no matrix, or if the tables would be too large."""
        model, features, rows = variants.decider.model, variants.decider.features, space.rows
        if not model.takes_matrix or not variants.columns:
            return None
        telling = [
            *variants.columns,
            *(substitution.attribute.name for substitution in variants.substitutions if substitution.mixed),
        ]
        profiles = (
            rows.groupby(list(dict.fromkeys(telling)), dropna=False, observed=True, sort=False).ngroup().to_numpy()
        )
        examples = rows.iloc[pd.Series(profiles).drop_duplicates().sort_values().index]
        width, spans = model.encode(rows[features].iloc[:1]).shape[1], model.spans(features)
        longest = max((len(axis.levels) for axis in space.axes), default=1)
        if len(examples) * variants.count * width > _MOST_CACHED_CELLS or longest * width > 8 * _MOST_CACHED_CELLS:
            return None

        def places_of(columns: list[str]) -> np.ndarray:
            return np.concatenate([np.arange(width)[spans[column]] for column in columns])

        every_level = np.minimum(np.arange(longest)[:, None], [len(axis.levels) - 1 for axis in space.axes])
        encoded = model.encode(space.table(every_level, np.zeros(longest, dtype=np.intp))[features])
        places = [places_of(axis.feature.columns) for axis in space.axes]
        tables = [encoded[: len(axis.levels), at].copy(order="C") for axis, at in zip(space.axes, places, strict=True)]
        sensitive = places_of(variants.columns)
        settings = np.ascontiguousarray(variants.encode(examples)[:, :, sensitive].transpose(1, 0, 2))
        real = None if space.complete else model.encode(rows[features])
        return cls(width, [_as_slice(at) for at in places], tables, sensitive, settings, profiles, real)

    def matrix(self, codes: np.ndarray, origins: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
        """Inputs as (variants, rows, width): every variant, or the `chosen` ones, given as (variants, rows)."""
        profiles, table = self.profiles.take(origins), self.sensitive_table
        if chosen is None:
            settings = table.take(profiles, axis=1)
        else:
            settings = table.reshape(-1, table.shape[2]).take(
                chosen.astype(np.intp) * table.shape[1] + profiles, axis=0
            )
        matrix = np.empty((len(settings), len(codes), self.width), dtype=table.dtype)
        if self.real is not None:
            self.real.take(origins, axis=0, out=matrix[0], mode="clip")
        for position, (places, levels) in enumerate(zip(self.places, self.tables, strict=True)):
            matrix[0][:, places] = levels.take(codes[:, position], axis=0)
        matrix[1:] = matrix[0]
        for position, place in enumerate(self.sensitive_places):
            matrix[:, :, place] = settings[:, :, position]
        return matrix


def _as_slice(places: np.ndarray) -> Any:
    adjacent = len(places) and (np.diff(places) == 1).all()
    return slice(places[0], places[-1] + 1) if adjacent else places
