"""What delimited text and spreadsheets share: rows of untyped cells under a header."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pyarrow as pa

from evenhand.data.reading.columns import Column, InferredColumn
from evenhand.data.reading.file_format import FileFormat
from evenhand.data.reading.layout import Layout, Row, trimmed
from evenhand.wording import counted


class GridSource(FileFormat):
    layout: Layout

    @abstractmethod
    def _numbered_rows(self) -> Iterator[tuple[str, Row]]:
        """Each row below the header, with what the file's own program calls it."""

    def locate(self, position: int) -> str:
        kept = (name for name, row in self._numbered_rows() if not self._filler(row))
        return f"{next(islice(kept, position, None))} of {self.path.name}"

    @property
    def decimal_mark(self) -> str:
        return self.options.decimal or ("," if self.layout.decimal_marks == {","} else ".")

    def column(self, name: str) -> Column:
        return InferredColumn(name, self.options, self._usual_mark)

    def _usual_mark(self, seen: str) -> str | None:
        """The decimal mark that the other columns prove. Where they prove none, 1.234 has a decimal point."""
        marks = self.layout.decimal_marks or {"."} & {seen}
        return next(iter(marks)) if len(marks) == 1 else None

    def _adopt(self, layout: Layout) -> None:
        self.layout = layout
        self.columns = list(self.layout.places)
        self._header = [] if self.options.header_once else trimmed(self.layout.header or [])
        self.notes += self.layout.notes

    def _filler(self, row: Row) -> str | None:
        """What a row is, if it is plainly no data."""
        cells = trimmed(row)
        return "blank row" if not cells else "repeated header" if cells == self._header else None

    def _gather(self, rows: Iterable[Row], columns: Sequence[str], skipped: Counter[str]) -> pa.Table:
        """The named columns of those rows that hold data. The other rows are counted in `skipped`."""
        kept = []
        for row in rows:
            if kind := self._filler(row):
                skipped[kind] += 1
            else:
                kept.append(row + [""] * (self.layout.width - len(row)))
        places = self.layout.places
        return self._encode({name: pa.array([row[places[name]] for row in kept], pa.string()) for name in columns})

    def _encode(self, columns: dict[str, pa.Array]) -> pa.Table:
        encoded = {name for name in columns if self._repeats(self.layout.places[name])}
        return pa.table(
            {name: cells.dictionary_encode() if name in encoded else cells for name, cells in columns.items()}
        )

    def _repeats(self, place: int) -> bool:
        """Whether a column's cells repeat enough for a dictionary to save work."""
        return self.layout.distinct[place] < 0.9 * len(self.layout.sample) if self.layout.sample else False

    def _note_skipped(self, skipped: Counter[str]) -> None:
        for kind, count in sorted(skipped.items()):
            if count:
                self.note_once(f"Skipped {counted(count, kind)}.")
