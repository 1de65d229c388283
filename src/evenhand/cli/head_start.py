"""Parsing a large file on a spare core, while the command is still loading its libraries.

The columns are a guess. A pass that wants others, or reads the file in another way, starts from the beginning.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from evenhand.data.reading import delimited, table
from evenhand.data.reading.blocks import Parsed, in_parallel
from evenhand.data.reading.options import ReadOptions
from evenhand.errors import InputError

_MOST_BYTES = 1 << 25


def begin(words: Sequence[str]) -> None:
    """`words` are a command's arguments, among which are the file and its wanted columns."""
    path = next((Path(it) for it in words if it.lower().endswith((".csv", ".tsv"))), None)
    if path is None or "--model" in words or os.cpu_count() == 1:
        return
    with suppress(InputError, OSError):  # The run itself will say what is wrong.
        if path.is_file() and path.stat().st_size > delimited.BLOCK_CHARACTERS:
            source = delimited.DelimitedSource(path, ReadOptions())
            named = {it.rpartition("=")[2].casefold() for it in words}
            if columns := [it for it in source.columns if it.casefold() in named]:
                source.head_start = _HeadStart(source, columns)
                table.OPENED[path] = source


class _HeadStart:
    def __init__(self, source: delimited.DelimitedSource, columns: list[str]) -> None:
        self._source, self._columns = source, columns
        self._blocks = islice(source.blocks(), 1, None)
        self._done: list[Parsed] = []
        self._wanted = True
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._parse)
        self._thread.start()

    def _parse(self) -> None:
        held = 0
        try:
            _ = self._source.first
            while self._wanted and held < _MOST_BYTES and threading.main_thread().is_alive():
                if (block := next(self._blocks, None)) is None:
                    return
                self._done.append(parsed := self._source.parse(block, self._columns, search=True))
                held += parsed.size
        except Exception as error:
            self._error = error

    def __call__(self, columns: Sequence[str]) -> Iterator[Parsed] | None:
        """The blocks after the first, if these columns were foreseen. Otherwise the work stops."""
        if columns and set(columns) <= set(self._columns):
            return self._resumed(list(columns))
        self._wanted = False
        return None

    def _resumed(self, columns: list[str]) -> Iterator[Parsed]:
        try:
            while self._done or self._wanted:
                if self._done:
                    yield self._done.pop(0).only(columns)
                else:
                    self._wanted = False
                    self._thread.join()
        finally:
            self._wanted = False
        if self._error:
            raise self._error
        yield from in_parallel(lambda block: self._source.parse(block, columns, search=True), self._blocks)
