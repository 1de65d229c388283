"""A folder of logs, such as one CSV file a day, as one table. Columns are matched by name."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from evenhand.data.reading.columns import Column, InferredColumn
from evenhand.data.reading.file_format import COMPRESSIONS, PARQUET_NAME, FileFormat, Look, files_in
from evenhand.data.reading.grid import GridSource
from evenhand.data.reading.options import ReadOptions
from evenhand.errors import InputError
from evenhand.wording import counted, listed

_TEXT = (".csv", ".tsv", ".jsonl", ".ndjson")
_LOGS = (*_TEXT, ".xlsx")
_OTHER_DATA = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
# A file whose first lines stand in another, in the same order, repeats it. A few lines could be alike by chance.
_OPENING_LINES, _FEWEST_DISTINCT = 40, 8


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def logs_in(folder: Path) -> list[Path]:
    """None in a folder of Parquet files or images, where a table only describes those."""
    files = [it for it in files_in(folder) if not it.name.startswith("~$")]
    other = any(PARQUET_NAME.fullmatch(it.name) or it.suffix.lower() in _OTHER_DATA for it in files)
    return [] if other else [it for it in files if _suffix(it) in _LOGS]


class FolderSource(FileFormat):
    """Cells are read as text, so that a column has one type in all the files."""

    def __init__(self, path: Path, options: ReadOptions, open_file: Callable[[Path, ReadOptions], FileFormat]) -> None:
        super().__init__(path, options)
        paths = logs_in(path)
        self._files = [open_file(it, options) for it in paths if it.stat().st_size]
        if not self._files:
            raise InputError(f"The files in {path} are all empty. Export the table again.")
        self.columns = self._files[0].columns
        for file in self._files:
            if differing := set(file.columns) ^ set(self.columns):
                raise InputError(
                    f"{file.path.name} and {self._files[0].path.name} do not have the same columns: only one has "
                    f"{min(differing)!r}. Keep one table's files in the folder."
                )
        _require_no_overlap([it for it in self._files if _suffix(it.path) in _TEXT])
        self.notes.append(f"Read {counted(len(self._files), 'file')} in the folder as one table.")
        if others := sorted({it.suffix or it.name for it in files_in(path) if it not in paths}):
            self.notes.append(f"Files that end in {listed(others, 'or')} were not read.")

    def tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        return self._each(lambda file: file.tables(columns), columns)

    def screened(self, columns: Sequence[str], look: Look) -> Iterator[pa.Table]:
        def in_order(rows: pa.Table, last: bool) -> None:
            look(_as_text(rows, self.columns), last)

        return self._each(lambda file: file.screened(columns, in_order), columns)

    def _each(self, read: Callable[[FileFormat], Iterator[pa.Table]], columns: Sequence[str]) -> Iterator[pa.Table]:
        for file in self._files:
            yield from (_as_text(it, columns) for it in read(file))
            file.release()
            for note in file.notes:
                self.note_once(f"In {file.path.name}: {note}")

    @property
    def decimal_mark(self) -> str:
        return self._files[0].decimal_mark

    def locate(self, position: int) -> str:
        for file in self._files:
            if position < (rows := sum(map(len, file.tables(self.columns[:1])))):
                break
            file.release()
            position -= rows
        return file.locate(position)

    def column(self, name: str) -> Column:
        first = self._files[0]
        return first.column(name) if isinstance(first, GridSource) else InferredColumn(name, self.options)


def _as_text(table: pa.Table, columns: Sequence[str]) -> pa.Table:
    return pa.table({name: table[name].cast(pa.string()) for name in columns})


def _lines(file: FileFormat) -> Iterator[str]:
    with file.text() as stream:
        yield from (line.rstrip() for line in stream)


def _require_no_overlap(files: Sequence[FileFormat]) -> None:
    """A second copy of a file, or an export that begins before the last one ended, would count rows twice."""
    openings: dict[str, list[tuple[FileFormat, list[str]]]] = {}
    for file in files if len(files) > 1 else ():
        if opening := list(islice(_lines(file), 1, 1 + _OPENING_LINES)):
            openings.setdefault(opening[0], []).append((file, opening))
    for file in files if openings else ():
        begun: list[tuple[FileFormat, list[str], int]] = []
        for line in _lines(file):
            if begun or line in openings:
                begun += [(other, opening, 0) for other, opening in openings.get(line, ()) if other is not file]
                begun = [(other, opening, at + 1) for other, opening, at in begun if opening[at] == line]
                _refuse_repeats(file, [it for it in begun if it[2] == len(it[1])])
                begun = [it for it in begun if it[2] < len(it[1])]
        _refuse_repeats(file, begun)


def _refuse_repeats(file: FileFormat, matched: Sequence[tuple[FileFormat, list[str], int]]) -> None:
    for other, opening, lines in matched:
        if len(set(opening[:lines])) >= _FEWEST_DISTINCT:
            raise InputError(
                f"The first rows of {other.path.name} are also in {file.path.name}, so they would count twice. Remove "
                "the rows that are repeated, or the file."
            )
