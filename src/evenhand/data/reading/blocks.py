"""Delimited text in blocks of whole rows, as UTF-8 with line feeds, and work on several blocks at once."""

import io
import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from evenhand.errors import InputError

_MOST_THREADS = 4

T = TypeVar("T")


@dataclass(frozen=True)
class Block:
    data: bytes
    last: bool = False

    @property
    def text(self) -> str:
        return self.data.decode()


@dataclass(frozen=True)
class Parsed:
    """What is kept of a block. One that has irregular rows has no `table` yet."""

    block: Block  # emptied, unless it has irregular rows or suspects
    table: pa.Table | None
    skipped: Counter[str]
    suspects: str  # the lines that may be totals or footnotes
    ending: str  # its closing lines, and any blank ones after them

    def only(self, columns: Sequence[str]) -> "Parsed":
        return self if self.table is None else replace(self, table=self.table.select(columns))

    @property
    def size(self) -> int:
        return len(self.block.data) + len(self.ending) + (0 if self.table is None else self.table.nbytes)


class Lines:
    """A stream's lines. If it is `plain`, which is UTF-8 with line feeds, ASCII passes through undecoded."""

    def __init__(self, stream: io.TextIOWrapper, plain: bool) -> None:
        self._text, self._ahead = stream, ""
        raw: Any = stream.buffer
        self._bytes = (raw if hasattr(raw, "peek") else io.BufferedReader(raw)) if plain else None
        self._on_disk = isinstance(getattr(raw, "raw", None), io.FileIO)

    def remain(self) -> bool:
        if self._bytes:
            return bool(self._bytes.peek(1))
        self._ahead = self._ahead or self._text.readline()
        return bool(self._ahead)

    def read(self, size: int = 0) -> bytes:
        """A line and, with a `size`, so much more and the rest of the line that it ends in."""
        if (stream := self._bytes) is None:
            line, self._ahead = self._ahead or self._text.readline(), ""
            return ("".join([line, self._text.read(size), self._text.readline()]) if size else line).encode()
        data = stream.readline()
        if size and self._on_disk:  # Finding the end first spares a copy.
            start = stream.tell() - len(data)
            end = stream.seek(size, os.SEEK_CUR) + len(stream.readline())
            data = stream.read(end - stream.seek(start))
        elif size:
            data = b"".join([data, stream.read(size), stream.readline()])
        if not data.isascii():
            data.decode()  # refuses any other encoding
        return with_line_feeds(data)

    def to_end_of_row(self, data: bytes, delimiter: str, file: str) -> bytes:
        """With the further lines of a quoted cell that is still open."""
        if b'"' not in data or np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')) % 2 == 0:
            return data
        pattern = re.compile(quoted_cell(delimiter).encode())
        while (cells := deque(pattern.finditer(data), 1)) and not cells[0]["close"]:
            if not (more := self._through_next_quote()):
                opening = cells[0][0].decode()[:40]
                raise InputError(f"A quotation mark in {file} is never closed, at {opening!r}. Close it or remove it.")
            data += more
        return data

    def _through_next_quote(self) -> bytes:
        lines = []
        for line in iter(self.read, b""):
            lines.append(line)
            if b'"' in line:
                return b"".join(lines)
        return b""


def quoted_cell(delimiter: str) -> str:
    return rf'(?:^|(?<=[\n{re.escape(delimiter)}])) *(?P<cell>"[^"]*(?:""[^"]*)*(?P<close>"?))'


def with_line_feeds(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    cells = np.frombuffer(data, np.uint8)
    returns = np.flatnonzero(cells == ord("\r"))
    if (cells.take(returns + 1, mode="clip") == ord("\n")).all():
        return data.replace(b"\r", b"")  # three times as quick
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def in_parallel(work: Callable[[Block], T], blocks: Iterable[Block]) -> Iterator[T]:
    """The work on each block, in order. Only a few are held at once."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    begun: deque[Future[T]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for block in blocks:
            begun.append(pool.submit(work, block))
            if len(begun) > threads + 1:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
