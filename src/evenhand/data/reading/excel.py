"""Excel workbooks. Cells go through the same inference as text, since numbers are often stored as text there."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa

from evenhand.data.reading.grid import GridSource
from evenhand.data.reading.layout import HEAD_ROWS, Row, trimmed
from evenhand.data.reading.options import ReadOptions
from evenhand.errors import InputError


class ExcelSource(GridSource):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        try:
            with path.open("rb") as file, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                self._rows = list(self._cells(self._choose(book.worksheets)))
        except InputError:
            raise
        except Exception as error:  # a damaged workbook fails in the zip, XML or cell layer
            raise self.unreadable(error) from error
        width = max(map(len, self._rows), default=0)
        self._lay_out([row + [""] * (width - len(row)) for row in self._rows[:HEAD_ROWS]])
        while not self._rows[-1]:
            self._rows.pop()
        if self._ends_in_totals(self._rows[-1], lambda names: [self._gather(self._body, names, Counter())]):
            self._rows.pop()

    @property
    def _body(self) -> list[Row]:
        return self._rows[self.layout.start :]

    def tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        skipped: Counter[str] = Counter()
        yield self._gather(self._body, columns, skipped)
        self._note_skipped(skipped)

    def _usual_mark(self, seen: str) -> str | None:
        return "." if seen == "." else super()._usual_mark(seen)

    def _choose(self, sheets: list[Any]) -> Any:
        if self.options.sheet is not None:
            found = [sheet for sheet in sheets if sheet.title == self.options.sheet]
            if not found:
                raise InputError(
                    f"{self.path.name} has no sheet {self.options.sheet!r}. Its sheets are {_titles(sheets)}."
                )
            return found[0]
        tables = [sheet for sheet in sheets if sheet.sheet_state == "visible" and self._holds_table(sheet)]
        if len(tables) > 1:
            raise InputError(f"{self.path.name} has tables on the sheets {_titles(tables)}. Pick one with --sheet.")
        chosen = (tables or sheets)[0]
        if len(sheets) > 1:
            self.notes.append(f"Read the sheet {chosen.title!r}.")
        return chosen

    def _holds_table(self, sheet: Any) -> bool:
        return sum(sum(map(bool, row)) > 1 for row in islice(self._cells(sheet), HEAD_ROWS)) > 1

    def _cells(self, sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        for values in sheet.iter_rows(values_only=True):
            row = [self._spell(value) for value in values]
            yield row[: len(trimmed(row))]

    def _spell(self, value: object) -> str:
        if isinstance(value, float):
            return repr(value).replace(".", self.options.decimal or ".")
        if isinstance(value, datetime) and value.time() == time():
            return value.date().isoformat()
        return "" if value is None else str(value)


def _titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)
