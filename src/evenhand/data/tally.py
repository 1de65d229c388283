"""Sums by key, made in one pass. The tallies of two parts of a table add up to the tally of the whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError

_DENSE_CELLS = 1 << 20
_DENSE_RANGE = 256
_GLANCE = 4096


class TooManyValues(Exception):
    """A key has more distinct values than its limit."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key


@dataclass(frozen=True)
class Tally:
    """One entry for each combination of key values that occurs. `sums["rows"]` counts its rows."""

    keys: dict[str, np.ndarray]
    sums: dict[str, np.ndarray]
    limits: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        keys: Mapping[str, Any],
        sums: Mapping[str, np.ndarray] | None = None,
        limits: Mapping[str, int] | None = None,
    ) -> "Tally":
        sums, limits = sums or {}, limits or {}
        coded = {name: _factorize(cells) for name, cells in keys.items()}
        for name, (_, levels) in coded.items():
            if len(levels) > limits.get(name, len(levels)):
                raise TooManyValues(name)
        cells, size, codes_of = _combine([(codes, len(levels)) for codes, levels in coded.values()])
        rows = np.bincount(cells, minlength=size)
        used = np.flatnonzero(rows)
        totals = {name: np.bincount(cells, values, size)[used] for name, values in sums.items()}
        entries = {name: _take(coded[name][1], codes) for name, codes in zip(coded, codes_of(used), strict=True)}
        return cls(entries, {"rows": rows[used].astype(float)} | totals, limits)

    def __len__(self) -> int:
        return len(self.sums["rows"])

    def __add__(self, other: "Tally") -> "Tally":
        if not len(self) or not len(other):
            return self if len(self) else other
        keys = {name: _join(cells, other.keys[name]) for name, cells in self.keys.items()}
        sums = {name: np.concatenate([values, other.sums[name]]) for name, values in self.sums.items()}
        return Tally.of(keys, sums, self.limits)

    @property
    def weights(self) -> np.ndarray:
        return self.sums.get("weight", self.sums["rows"])

    @property
    def squares(self) -> np.ndarray:
        """Sums of squared survey weights. Each person in a count weighs 1, so there they are the weights."""
        return self.sums.get("square", self.weights)

    def where(self, keep: np.ndarray) -> "Tally":
        keys = {name: cells[keep] for name, cells in self.keys.items()}
        return Tally(keys, {name: values[keep] for name, values in self.sums.items()}, self.limits)


@dataclass(frozen=True)
class Pile:
    """Tallies of very many keys. They are joined only as they grow alike, so that adding a small one stays quick."""

    tallies: tuple[Tally, ...] = ()

    def __add__(self, other: "Pile") -> "Pile":
        tallies = [*self.tallies, *other.tallies]
        while len(tallies) > 1 and 2 * len(tallies[-1]) >= len(tallies[-2]):
            tallies[-2:] = [tallies[-2] + tallies[-1]]
        return Pile(tuple(tallies))

    def total(self) -> Tally:
        return sum(self.tallies[-2::-1], self.tallies[-1])


def _factorize(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    """Codes from 0, and the value of each code. Blanks share a code; some codes may be unused."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "bi" and len(cells):
        values = np.asarray(cells)
        low, high = int(values.min()), int(values.max())
        if high - low < _DENSE_RANGE:
            codes = np.subtract(values, low, dtype=np.intp) if low else values
            return codes, np.arange(low, high + 1).astype(values.dtype)
    try:
        codes, distinct = _codes(cells)
    except (TypeError, NotImplementedError) as error:
        raise InputError(
            f"Column '{getattr(cells, 'name', '')}' holds lists or records. Give each row one plain value."
        ) from error
    levels = np.asarray(distinct.astype(object) if isinstance(distinct.dtype, pd.CategoricalDtype) else distinct)
    if len(codes) and codes.min() < 0:
        blank = np.array([np.nan], dtype=levels.dtype if levels.dtype.kind == "f" else object)
        return codes + 1, _join(blank, levels)
    return codes, levels


def _codes(cells: Any) -> tuple[np.ndarray, Any]:
    """As `pd.factorize`, but with no hashing of what is coded already, or of one object again and again."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and len(cells.dtype.categories) < 127:
        return pd.Categorical(cells).codes, cells.dtype.categories.astype(object)
    if cells.dtype != object or len(cells) < 8 * _GLANCE:
        return pd.factorize(cells)
    values = np.asarray(cells)
    if 4 * len(pd.unique(_addresses(values[:_GLANCE]))) > _GLANCE:
        return pd.factorize(cells)
    objects, distinct = pd.factorize(_addresses(values), size_hint=_GLANCE)
    examples = np.empty(len(distinct), np.intp)
    examples[objects] = np.arange(len(objects))
    codes, distinct = pd.factorize(cells.take(examples))
    return objects if len(distinct) == len(examples) else codes[objects], distinct


def _addresses(objects: np.ndarray) -> np.ndarray:
    return np.frombuffer(objects.tobytes(), np.intp)


def _combine(coded: list[tuple[np.ndarray, int]]) -> tuple[np.ndarray, int, Any]:
    """One cell number for each row, the number of cells, and a function from cells back to each key's codes."""
    shape = [max(size, 1) for _, size in coded]
    dense = np.prod(shape, dtype=float) <= _DENSE_CELLS
    narrow = dense and np.prod(shape) < 2**15
    cells, size = coded[0][0].astype(np.int16 if narrow else np.intp), shape[0]
    for (codes, _), width in zip(coded[1:], shape[1:], strict=True):
        cells *= width
        cells += codes
        size *= width
        if not dense and size > _DENSE_CELLS:
            cells, distinct = pd.factorize(cells)
            size = len(distinct)
    if dense:
        return cells.astype(np.intp, copy=False), size, lambda used: np.unravel_index(used, shape)
    example = np.zeros(size, dtype=np.intp)
    example[cells] = np.arange(len(cells))
    return cells, size, lambda used: [codes[example[used]] for codes, _ in coded]


def _take(levels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return levels[codes.astype(np.intp, copy=False)]


def _join(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if first.dtype == second.dtype or {first.dtype.kind, second.dtype.kind} <= set("iuf"):
        return np.concatenate([first, second])
    return np.concatenate([pd.Series(part).astype(object).to_numpy() for part in (first, second)])
