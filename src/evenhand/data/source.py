"""Where rows come from. An analysis summarises each part and adds the summaries, so size and place do not matter."""

import copy
import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from evenhand.data.columns import as_numbers, is_number
from evenhand.data.reading import TableFile, TypesChanged
from evenhand.data.reading.file_format import scattered_places
from evenhand.data.reading.frames import index_levels
from evenhand.errors import InputError
from evenhand.wording import counted

HEAD_ROWS = 2048

Kind = Literal["table", "images", "text"]


class Summary(Protocol):
    def __add__(self, other: Any) -> Any: ...


S = TypeVar("S", bound=Summary)


class Source(ABC):
    """A table in parts. Each part's index holds its rows' numbers in the whole table, counted from 0."""

    columns: list[str]
    kind: Kind = "table"
    index_columns: list[str] = []  # those of the columns that were a DataFrame's index, and so no default input

    @property
    def notes(self) -> list[str]:
        """What was tidied in the columns read so far."""
        return []

    @abstractmethod
    def reduce(self, summarise: Callable[[pd.DataFrame], S], columns: Sequence[str], compact: bool = False) -> S:
        """Add up `summarise(part)` over the parts, in order.

        `summarise` may run in another process and more than once, so it must pickle and have no side effects. A part
        holds at least `columns`. With `compact`, text may arrive as categoricals, which is faster but unfit for models.
        """

    @abstractmethod
    def head(self, columns: Sequence[str]) -> pd.DataFrame:
        """The first `HEAD_ROWS` rows, for telling what kind of values a column or model gives."""

    def spread(self, columns: Sequence[str]) -> pd.DataFrame:
        """As many rows from across all that are at hand, since a sorted table's first rows are unlike the rest."""
        return self.head(columns)

    def without_notes(self) -> AbstractContextManager[None]:
        """For a pass over columns that the result may not use, which then adds nothing to the `notes`."""
        return nullcontext()

    def may_repeat(self, column: str) -> bool:
        """False only where it is known, without a pass, that hardly any of its values come twice."""
        return True

    def as_written(self, columns: Sequence[str]) -> "Source":
        """This table with those columns as the text of its file, if it has one: no numbers, and no marked blanks."""
        return self

    def category_order(self, column: str) -> list[Any] | None:
        """The categories of a categorical column."""
        dtype = self.head([column])[column].dtype
        return list(dtype.categories) if isinstance(dtype, pd.CategoricalDtype) else None


class FrameSource(Source):
    def __init__(
        self, frame: pd.DataFrame, notes: Sequence[str] = (), missing: Sequence[str] = (), kind: Kind = "table"
    ) -> None:
        self.kind = kind
        levels = index_levels(frame)
        self.index_columns = list(levels)
        self.columns = [*map(str, frame.columns), *levels]
        if repeated := sorted(name for name, times in Counter(self.columns).items() if times > 1):
            raise InputError(f"The data has more than one column named '{repeated[0]}'. Rename one of them.")
        if not len(frame) or not self.columns:
            raise InputError("The data is empty: it has no rows to audit.")
        self.frame = frame.copy(deep=False)
        self.frame.columns = pd.Index(self.columns[: frame.shape[1]])
        self.frame.index = pd.RangeIndex(len(frame))
        for name, values in levels.items():
            self.frame[name] = values
        self.frame, marked = blank_markers(self.frame, missing)
        self._notes = [*notes, *marker_notes(marked)]

    @property
    def notes(self) -> list[str]:
        return self._notes

    def reduce(self, summarise: Callable[[pd.DataFrame], S], columns: Sequence[str], compact: bool = False) -> S:
        return summarise(self.frame)

    def head(self, columns: Sequence[str]) -> pd.DataFrame:
        return self.frame.iloc[:HEAD_ROWS]

    def spread(self, columns: Sequence[str]) -> pd.DataFrame:
        return self._spread[list(dict.fromkeys(columns))]

    @cached_property
    def _spread(self) -> pd.DataFrame:
        return _spaced(self.frame, self.columns)

    def may_repeat(self, column: str) -> bool:
        cells = self.frame[column].take(scattered_places(len(self.frame), len(self.frame)))
        return bool(cells[cells.duplicated()].notna().any())


def _spaced(rows: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The same rows every time, in no order, so that any run of them is spread out too."""
    if len(rows) > HEAD_ROWS:
        rows = rows.iloc[np.random.default_rng(0).choice(len(rows), HEAD_ROWS, replace=False)]
    return rows[list(dict.fromkeys(columns))]


def blank_markers(frame: pd.DataFrame, missing: Sequence[str]) -> tuple[pd.DataFrame, Counter[str]]:
    """The frame with marked cells made blank, and how many there were in each column."""
    counts: Counter[str] = Counter()
    numeric = pd.to_numeric(pd.Series(missing, dtype=object), errors="coerce").dropna().tolist()
    for name in frame.columns if missing else ():
        column = frame[name]
        marked = column.isin(numeric) if is_number(column) else column.astype(str).str.strip().isin(missing)
        marked &= column.notna()
        if marked.any():
            frame = frame.assign(**{name: as_numbers(column.mask(marked).infer_objects())})
            counts[name] = int(marked.sum())
    return frame, counts


def marker_notes(counts: Counter[str]) -> list[str]:
    return [f"In {name}, {counted(counts[name], 'cell')} marked as missing became blank." for name in sorted(counts)]


class FileSource(Source):
    """A file that is read again, a batch at a time, for each pass."""

    def __init__(self, table: TableFile) -> None:
        self.table = table
        self.columns, self.index_columns = table.columns, table.index_columns
        self._head = pd.DataFrame()

    @property
    def notes(self) -> list[str]:
        return self.table.notes

    def reduce(self, summarise: Callable[[pd.DataFrame], S], columns: Sequence[str], compact: bool = False) -> S:
        return self._settled(lambda: reduce(operator.add, map(summarise, self._parts(columns, compact))))

    def head(self, columns: Sequence[str]) -> pd.DataFrame:
        if not set(columns) <= set(self._head.columns):
            wanted = [*self._head.columns, *columns]
            self._head = self._settled(lambda: next(self._parts(wanted, False)).iloc[:HEAD_ROWS].copy())
        return self._head

    def spread(self, columns: Sequence[str]) -> pd.DataFrame:
        return self._settled(lambda: _spaced(next(self._parts(columns, False)), columns))

    def as_written(self, columns: Sequence[str]) -> Source:
        if (table := self.table.as_written(columns)) is self.table:
            return self
        written = copy.copy(self)
        written.table, written._head = table, pd.DataFrame()
        return written

    def without_notes(self) -> AbstractContextManager[None]:
        return self.table.without_notes()

    def may_repeat(self, column: str) -> bool:
        return self.table.may_repeat(column)

    def _settled(self, read: Callable[[], Any]) -> Any:
        """Start again whenever a late row widens a column's type."""
        while True:
            with suppress(TypesChanged):
                return read()
            self._head = pd.DataFrame()

    def _parts(self, columns: Sequence[str], compact: bool) -> Iterator[pd.DataFrame]:
        start = 0
        for part in self.table.batches(list(dict.fromkeys(columns)), compact=compact):
            if len(part):
                part.index = pd.RangeIndex(start, start + len(part))
                start += len(part)
                yield part
        if not start:
            raise InputError("The data is empty: it has no rows to audit.")


@dataclass(frozen=True)
class Derived:
    """A column computed from others."""

    inputs: list[str]
    compute: Callable[[pd.DataFrame], Any]

    @classmethod
    def of(cls, name: str, change: Callable[[pd.Series], pd.Series]) -> "Derived":
        """One column, changed."""
        return cls([name], lambda part: change(part[name]))


class DerivedSource(Source):
    """Another source, with computed columns added or put in the place of their namesakes."""

    def __init__(self, source: Source, derived: dict[str, Derived], notes: Sequence[str] = ()) -> None:
        self.source, self.derived, self._notes, self.kind = source, derived, notes, source.kind
        self.columns, self.index_columns = list(dict.fromkeys([*source.columns, *derived])), source.index_columns

    @property
    def notes(self) -> list[str]:
        return [*self.source.notes, *self._notes]

    def as_written(self, columns: Sequence[str]) -> Source:
        source = self.source.as_written([name for name in columns if name not in self.derived])
        return self if source is self.source else DerivedSource(source, self.derived, self._notes)

    def without_notes(self) -> AbstractContextManager[None]:
        return self.source.without_notes()

    def may_repeat(self, column: str) -> bool:
        return column in self.derived or self.source.may_repeat(column)

    def category_order(self, column: str) -> list[Any] | None:
        kept = column not in self.derived or (column in self.source.columns and super().category_order(column))
        return self.source.category_order(column) if kept else None

    def reduce(self, summarise: Callable[[pd.DataFrame], S], columns: Sequence[str], compact: bool = False) -> S:
        stored, extend = self._plan(columns)
        return self.source.reduce(lambda part: summarise(extend(part)), stored, compact)

    def head(self, columns: Sequence[str]) -> pd.DataFrame:
        stored, extend = self._plan(columns)
        return extend(self.source.head(stored))

    def spread(self, columns: Sequence[str]) -> pd.DataFrame:
        stored, extend = self._plan(columns)
        return extend(self.source.spread(stored))

    def _plan(self, columns: Sequence[str]) -> tuple[list[str], Callable[[pd.DataFrame], pd.DataFrame]]:
        wanted = {name: self.derived[name] for name in columns if name in self.derived}
        stored = [name for name in columns if name not in wanted]
        stored += [name for column in wanted.values() for name in column.inputs]

        def extend(part: pd.DataFrame) -> pd.DataFrame:
            extended = part.copy(deep=False)
            for name, column in wanted.items():
                extended[name] = column.compute(part)
            return extended

        return list(dict.fromkeys(stored)), extend


class RowFilter(NamedTuple):
    """`test` says which of a part's rows to keep, from their numbers and their `columns`."""

    test: Callable[[pd.DataFrame], Any]
    columns: Sequence[str] = ()


class FilteredSource(Source):
    """Some of another source's rows, which keep their numbers. A part may be left with none."""

    def __init__(self, source: Source, keep: RowFilter) -> None:
        self.source, self.keep = source, keep
        self.columns, self.index_columns, self.kind = source.columns, source.index_columns, source.kind

    @property
    def notes(self) -> list[str]:
        return self.source.notes

    def reduce(self, summarise: Callable[[pd.DataFrame], S], columns: Sequence[str], compact: bool = False) -> S:
        test = self.keep.test
        return self.source.reduce(lambda part: summarise(part[test(part)]), [*columns, *self.keep.columns], compact)

    def head(self, columns: Sequence[str]) -> pd.DataFrame:
        return self._some(self.source.head([*columns, *self.keep.columns]))

    def spread(self, columns: Sequence[str]) -> pd.DataFrame:
        return self._some(self.source.spread([*columns, *self.keep.columns]))

    def as_written(self, columns: Sequence[str]) -> Source:
        source = self.source.as_written(columns)
        return self if source is self.source else FilteredSource(source, self.keep)

    def without_notes(self) -> AbstractContextManager[None]:
        return self.source.without_notes()

    def may_repeat(self, column: str) -> bool:
        return self.source.may_repeat(column)

    def _some(self, rows: pd.DataFrame) -> pd.DataFrame:
        kept = rows[self.keep.test(rows)]
        return kept if len(kept) else rows
