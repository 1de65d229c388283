"""A table in a file, read whole or in batches with the same result."""

import codecs
import copy
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.data.reading.columns import CategoricalColumn, Column, InferredColumn, WrittenColumn, is_text
from evenhand.data.reading.file_format import COMPRESSIONS, PARQUET_NAME, FileFormat
from evenhand.data.reading.options import ReadOptions
from evenhand.data.reading.screening import Screen
from evenhand.errors import InputError
from evenhand.spelling import opt

# Imported on demand. Any other suffix is delimited text.
FORMATS = {
    "parquet.ParquetSource": (".parquet",),
    "excel.ExcelSource": (".xlsx", ".xlsm"),
    "records.JsonSource": (".jsonl", ".ndjson", ".json"),
    "records.PickleSource": (".pkl", ".pickle", ".joblib", ".sav"),
}
UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".dta", ".sas7bdat", ".rds", ".feather", ".npy", ".npz", ".pdf")
# Files that a head start has opened, with the default options.
OPENED: dict[Path, FileFormat] = {}


class TypesChanged(Exception):
    """A batch proved that earlier ones gave a column the wrong type, or held subtotals. Start the pass again."""


class TableFile:
    def __init__(self, path: str | Path, options: ReadOptions | None = None) -> None:
        self.path = Path(path).expanduser()
        self.options = options or ReadOptions()
        _check(self.options)
        self._source = _open(self.path, self.options)
        self._known = set(self._source.columns)
        self._skipped = np.zeros(0, int)  # the positions of totals and footnotes
        self._screen = _screen(self._source) if self.options.people else None  # until it has seen every row
        self._cleared = 0  # how many of a pass's looks are known to find nothing
        self._readers: dict[str, Column] = {}
        self._column_notes: dict[str, list[str]] = {}

    @property
    def columns(self) -> list[str]:
        return list(self._source.columns)

    @property
    def index_columns(self) -> list[str]:
        return list(self._source.index_columns)

    @property
    def notes(self) -> list[str]:
        """What was tidied in the columns read so far. Complete after a read or a full pass."""
        finished = [name for name in self._source.columns if name in self._column_notes]
        padded = ", ".join(repr(name) for name in finished if name in self.padded)
        return [
            *self._source.notes,
            *([f"Removed spaces around the values of {padded}."] if padded else []),
            *(note for name in finished for note in self._column_notes[name]),
        ]

    @property
    def padded(self) -> set[str]:
        """The columns whose values have needed trimming so far."""
        return {name for name, reader in self._readers.items() if reader.padded}

    @contextmanager
    def without_notes(self) -> Iterator[None]:
        kept = dict(self._column_notes)
        try:
            yield
        finally:
            self._column_notes = kept

    def read(self, columns: Sequence[str] | None = None, compact: bool = False) -> pd.DataFrame:
        """The named columns, or all. With `compact`, text comes as unordered categoricals with sorted categories."""
        readers = self._select(columns)
        try:
            tables = list(self._tables(readers))
        except TypesChanged:
            return self.read(columns, compact)
        frame = _convert(pa.concat_tables(tables, promote_options="permissive"), readers, compact)
        self._finish(readers)
        return frame if columns is None else frame[list(dict.fromkeys(columns))]

    def batches(self, columns: Sequence[str] | None = None, compact: bool = False) -> Iterator[pd.DataFrame]:
        """The rows of `read` in pieces, each indexed by its rows' positions in the table.

        Raises `TypesChanged` when the pass has to start again. Blanks never cause that: as in pandas, a batch of
        integers that has blanks is float64.
        """
        readers = self._select(columns)
        start, readings = 0, None
        for table in self._tables(readers):
            frame = _convert(table, readers, compact)
            earlier, readings = readings, [reader.reading for reader in readers]
            if earlier not in (None, readings):
                raise TypesChanged
            frame.index = pd.RangeIndex(start, start + len(frame))
            start += len(frame)
            yield frame if columns is None or len(columns) else frame[[]]
        self._finish(readers)

    def may_repeat(self, column: str) -> bool:
        seen: set[object] = set()
        for piece in self._source.scattered(column):
            cells = [it for it in piece.to_pylist() if it not in (None, "")]
            if len(seen) + len(cells) > len(seen := seen.union(cells)):
                return True
        return False

    def as_written(self, columns: Sequence[str]) -> "TableFile":
        """This file with the text of those columns left as it is, where it would be read as numbers or blanks."""
        readers = self._select(columns) if columns else []
        marked = [it for it in readers if type(it) is Column and it.options.missing]
        if not (names := [it.name for it in readers if isinstance(it, InferredColumn) or it in marked]):
            return self
        written = copy.copy(self)
        written._readers = self._readers | {name: WrittenColumn(name, self.options) for name in names}
        written._column_notes = {}
        written._screen = self._screen and _screen(self._source)
        return written

    def split(self, columns: Sequence[str]) -> list[tuple["TableFile", int]]:
        """Parquet in pieces that other processes can read as this one would, in order, with their numbers of rows."""
        sources = list(self._source.split())
        readers = self._select(columns)
        if self._screen:
            next(self._tables(readers[:1]))
        pieces, start = [], 0
        for source, rows in sources:
            piece = copy.copy(self)
            piece._source, piece._column_notes = source, {}
            piece._readers = {reader.name: copy.copy(reader) for reader in readers}
            piece._screen, piece._skipped = None, _within(self._skipped, start, rows)
            start += rows
            if rows > len(piece._skipped):
                pieces.append((piece, rows - len(piece._skipped)))
        return pieces

    def finish_elsewhere(self, columns: Sequence[str], padded: Collection[str]) -> None:
        """Complete `notes` after a pass over the pieces of `split`, given what they found `padded`."""
        readers = self._select(columns)
        for reader in readers:
            reader.padded |= reader.name in padded
        self._finish(readers)

    def _select(self, columns: Sequence[str] | None) -> list[Column]:
        known = self._source.columns
        names = known if columns is None else list(dict.fromkeys(columns)) or known[:1]
        for name in names:
            if name not in self._known:
                raise InputError(f"{self.path.name} has no column {name!r}. Its columns are {', '.join(known)}.")
            if name not in self._readers:
                self._readers[name] = self._source.column(name)
        return [self._readers[name] for name in names]

    def _tables(self, readers: list[Column]) -> Iterator[pa.Table]:
        names, start, known = [reader.name for reader in readers], 0, self._skipped
        look = partial(self._look, count())
        for table in self._source.screened(names, look) if self._screen else self._source.tables(names):
            if known is not self._skipped and len(_within(known := self._skipped, 0, start)):
                self._readers.update({name: self._afresh(name) for name in self._readers})
                raise TypesChanged
            skipped = _within(self._skipped, start, len(table))
            start += len(table)
            if len(table) > len(skipped):
                yield _without(table, skipped, readers) if len(skipped) else table
        if start == len(self._skipped):
            raise self._no_rows()
        self._screen = None

    def _afresh(self, name: str) -> Column:
        """A reader that has not seen the rows that are now skipped."""
        return self._readers[name] if isinstance(self._readers[name], WrittenColumn) else self._source.column(name)

    def _look(self, turns: Iterator[int], rows: pa.Table, last: bool) -> None:
        if (turn := next(turns)) < self._cleared or not self._screen:
            return
        if findings := self._screen.look(rows, last):
            self._skipped, self._screen = findings.skipped, None
            self._source.notes += findings.notes
        else:
            self._cleared = turn + 1

    def _no_rows(self) -> InputError:
        return InputError(f"{self.path.name} has column names but no rows. Export the table again.")

    def _finish(self, readers: list[Column]) -> None:
        self._column_notes.update({reader.name: reader.finish() for reader in readers})


def _screen(source: FileFormat) -> Screen:
    return Screen(source.every_column, replace(source.options, decimal=source.decimal_mark), source.locate)


def _within(positions: np.ndarray, start: int, size: int) -> np.ndarray:
    return positions[(positions >= start) & (positions < start + size)] - start


def _without(table: pa.Table, rows: np.ndarray, readers: list[Column]) -> pa.Table:
    """Text is encoded afresh, so that the dropped cells leave no trace in its dictionary."""
    table = table.take(np.delete(np.arange(len(table)), rows))
    for at, reader in enumerate(readers):
        cells = table.column(at)
        if pa.types.is_dictionary(cells.type) and is_text(cells.type) and not isinstance(reader, CategoricalColumn):
            table = table.set_column(at, reader.name, cells.cast(pa.string()).dictionary_encode())
    return table


def _convert(table: pa.Table, readers: list[Column], compact: bool) -> pd.DataFrame:
    return pd.DataFrame({reader.name: reader.convert(table[reader.name], compact) for reader in readers}, copy=False)


def _check(options: ReadOptions) -> None:
    try:
        codecs.lookup(options.encoding)
    except LookupError as error:
        raise InputError(f"{opt('encoding', options.encoding)} is unknown. Try utf-8, cp1252 or utf-16.") from error
    if options.decimal not in (None, ".", ","):
        raise InputError(f"{opt('decimal')} takes a point or a comma, not {options.decimal!r}.")
    if len(set(options.columns) - {""}) < len(options.columns):
        raise InputError(f"{opt('columns')} has a blank or repeated name. Give each column a name of its own.")


def _is_wrapped_parquet(path: Path, inner: Path) -> bool:
    with path.open("rb") as file:
        return bool(PARQUET_NAME.fullmatch(inner.name)) and file.read(4) != b"PAR1"


def _open(path: Path, options: ReadOptions) -> FileFormat:
    if opened := OPENED.pop(path, None):
        if replace(options, decimal=None, verbatim=False, outcomes=(), weight=None, known=()) == opened.options:
            opened.options = options
            return opened
        opened.release()
    if not path.exists():
        raise InputError(f"There is no file {path}. Check the path.")
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device, which cannot be read twice. Save the table to a file first.")
    if path.is_dir() and (folder := import_module(f"{__package__}.folder")).logs_in(path):
        return folder.FolderSource(path, options, _open)
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    suffix = ".parquet" if path.is_dir() or PARQUET_NAME.fullmatch(path.name) else inner.suffix.lower()
    if suffix in UNSUPPORTED:
        raise InputError(f"Cannot read {suffix} files. Save {path.name} as CSV, Parquet or .xlsx.")
    if inner != path and (suffix in (".xlsx", ".xlsm") or (path.is_file() and _is_wrapped_parquet(path, inner))):
        raise InputError(f"{path.name} is an archive. Unpack it and name the file inside.")
    target = next((name for name, suffixes in FORMATS.items() if suffix in suffixes), "delimited.DelimitedSource")
    module, source = target.split(".")
    if options.columns and module in ("parquet", "records"):
        raise InputError(f"{path.name} names its own columns. Leave out {opt('columns')}.")
    return getattr(import_module(f"{__package__}.{module}"), source)(path, options)
