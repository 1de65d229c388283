"""What delimited text and spreadsheets share: rows of untyped cells under a header."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa

from evenhand.data.reading.columns import Column, InferredColumn
from evenhand.data.reading.layout import Layout, Row, find_layout, trimmed
from evenhand.data.reading.source import Source
from evenhand.data.reading.totals import Foot
from evenhand.wording import counted


class GridSource(Source):
    layout: Layout
    _has_totals: bool | None = None

    def column(self, name: str) -> Column:
        return InferredColumn(name, self.options, self._usual_mark)

    def _usual_mark(self, seen: str) -> str | None:
        """The decimal mark that the other columns prove. Where they prove none, 1.234 has a decimal point."""
        marks = self.layout.decimal_marks or {"."} & {seen}
        return next(iter(marks)) if len(marks) == 1 else None

    def _lay_out(self, head: list[Row]) -> None:
        self.layout = find_layout(head, self.options, self.path.name)
        self.columns = list(self.layout.places)
        self.notes += self.layout.notes

    def _ends_in_totals(self, last: Row, tables: Callable[[Sequence[str]], Iterable[pa.Table]]) -> bool:
        """Whether the last row is to be skipped. `tables` gives every row, that one too."""
        if self._has_totals is None:
            self._has_totals, notes = Foot(self.layout, self.column, tables).judge(last, self.path.name)
            self.notes += notes
        return self._has_totals

    def _gather(self, rows: Iterable[Row], columns: Sequence[str], skipped: Counter[str]) -> pa.Table:
        """The named columns of those rows that hold data. The other rows are counted in `skipped`."""
        header = trimmed(self.layout.header or [])
        kept = []
        for row in rows:
            cells = trimmed(row)
            if cells and cells != header:
                kept.append(row + [""] * (self.layout.width - len(row)))
            elif cells:
                skipped["repeated header"] += 1
            else:
                skipped["blank row"] += 1
        places = self.layout.places
        return self._encode({name: pa.array([row[places[name]] for row in kept], pa.string()) for name in columns})

    def _encode(self, columns: dict[str, pa.Array]) -> pa.Table:
        encoded = {name for name in columns if self._repeats(self.layout.places[name])}
        return pa.table(
            {name: cells.dictionary_encode() if name in encoded else cells for name, cells in columns.items()}
        )

    def _repeats(self, place: int) -> bool:
        """Whether a column's cells repeat enough for a dictionary to save work."""
        return len({row[place] for row in self.layout.sample}) < 0.9 * len(self.layout.sample)

    def _note_skipped(self, skipped: Counter[str]) -> None:
        for kind, count in sorted(skipped.items()):
            if count:
                self.note_once(f"Skipped {counted(count, kind)}.")
