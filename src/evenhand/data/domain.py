"""What a valid row is, and a numeric form of rows in which each of the user's features is one column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.columns import is_number, require_plain
from evenhand.data.onehot import OneHot, exclusive_sets, find_blocks
from evenhand.deadline import check_time
from evenhand.wording import listed

# With more features than this, a table is screened.
WIDE = 60

_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Quantity:
    """A number within the data's range, with no more decimals than the data has."""

    name: str
    low: float
    high: float
    decimals: int | None
    dtype: Any

    @property
    def columns(self) -> list[str]:
        return [self.name]

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        return rows[self.name].to_numpy(dtype=float, na_value=np.nan)

    def decode(self, codes: np.ndarray) -> dict[str, Any]:
        fits = isinstance(self.dtype, np.dtype) and (self.dtype.kind == "f" or not np.isnan(codes).any())
        return {self.name: codes.astype(self.dtype) if fits else pd.array(codes, dtype="Float64").astype(self.dtype)}

    def snap(self, codes: np.ndarray) -> np.ndarray:
        return np.clip(codes if self.decimals is None else codes.round(self.decimals), self.low, self.high)


@dataclass(frozen=True)
class Category:
    """One of the levels seen, coded by position. A one-hot block is one Category with several columns."""

    name: str
    levels: pd.DataFrame
    titles: list[Any]

    @property
    def columns(self) -> list[str]:
        return list(self.levels.columns)

    @property
    def low(self) -> float:
        return 0

    @property
    def high(self) -> float:
        return len(self.levels) - 1

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """-1 for a level that was not seen."""
        numbered = self.levels.assign(**{"\0code": np.arange(len(self.levels))})
        return (
            rows[self.columns].merge(numbered, how="left", on=self.columns)["\0code"].fillna(-1).to_numpy(dtype=float)
        )

    def decode(self, codes: np.ndarray) -> dict[str, Any]:
        positions = codes.astype(np.intp)
        return {column: self.levels[column].array.take(positions) for column in self.columns}

    def snap(self, codes: np.ndarray) -> np.ndarray:
        return np.clip(codes.round(), self.low, self.high)


Feature = Quantity | Category


@dataclass(frozen=True)
class Domain:
    """A coded matrix has one column for each of `features`. A blank is NaN in a Quantity and a level of a Category."""

    features: list[Feature]
    columns: list[str]

    @classmethod
    def of(cls, rows: pd.DataFrame, blocks: Sequence[OneHot] = ()) -> "Domain":
        """The domain of rows that hold exactly the model's inputs. `blocks` adds to those that names reveal."""
        for column in rows.columns:
            require_plain(rows[column])
        stated = [block for block in blocks if set(block.columns) <= set(rows.columns)]
        rest = rows.drop(columns=[column for block in stated for column in block.columns])
        block_of = {column: block for block in [*stated, *find_blocks(rest)] for column in block.columns}
        features: list[Feature] = []
        for column in rows.columns:
            if column not in block_of:
                features.append(_feature(rows[column]))
            elif column == block_of[column].columns[0]:
                features.append(_block_feature(rows, block_of[column]))
        return cls(features, list(rows.columns))

    def keeping_apart(self, rows: pd.DataFrame) -> "Domain":
        """This domain, in which 0/1 columns that no row sets together vary only as the rows show them."""
        features = list(self.features)
        alone = [it.name for it in features if it.columns == [it.name]]
        for columns in exclusive_sets(rows[alone]):
            first = next(place for place, it in enumerate(features) if it.columns == columns[:1])
            features[first] = _joint_feature(rows, columns)
            features = [it for it in features if it.columns != [it.name] or it.name not in columns]
        return Domain(features, self.columns)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        return np.column_stack([feature.encode(rows) for feature in self.features])

    def decode(self, coded: np.ndarray) -> pd.DataFrame:
        """Rows as the model takes them, in the data's own types."""
        decoded: dict[str, Any] = {}
        for feature, codes in zip(self.features, coded.T, strict=True):
            decoded |= feature.decode(codes)
        return pd.DataFrame({column: decoded[column] for column in self.columns})

    def snap(self, coded: np.ndarray) -> np.ndarray:
        """The nearest valid rows."""
        return np.column_stack([feature.snap(codes) for feature, codes in zip(self.features, coded.T, strict=True)])


def _feature(column: pd.Series) -> Feature:
    check_time()
    name = str(column.name)
    values = column.to_numpy(dtype=float, na_value=np.nan) if is_number(column) else np.empty(0)
    values = values[np.isfinite(values)]
    # A float cannot hold such whole numbers exactly, and they are record numbers rather than amounts.
    if not len(values) or (column.dtype.kind in "iu" and np.abs(values).max() >= 2**53):
        levels = column.drop_duplicates().sort_values(key=lambda cells: cells.astype(str)).reset_index(drop=True)
        return Category(name, levels.to_frame(), levels.tolist())
    stored = values.astype(column.dtype if isinstance(column.dtype, np.dtype) else float)
    exact = (
        places for places in range(_MOST_DECIMALS + 1) if (values.round(places).astype(stored.dtype) == stored).all()
    )
    return Quantity(name, float(values.min()), float(values.max()), next(exact, None), column.dtype)


def _block_feature(rows: pd.DataFrame, block: OneHot) -> Category:
    levels = rows[block.columns].drop_duplicates().sort_values(block.columns, ascending=False).reset_index(drop=True)
    return Category(block.name, levels, block.decode(levels).tolist())


def _joint_feature(rows: pd.DataFrame, columns: list[str]) -> Category:
    levels = rows[columns].drop_duplicates().sort_values(columns, ascending=False).reset_index(drop=True)
    titles = [" and ".join(level.index[level.fillna(0) == 1]) or "none" for _, level in levels.iterrows()]
    return Category(listed(columns, "or"), levels, titles)
