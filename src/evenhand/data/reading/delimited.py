"""Delimited text. Arrow parses each regular block; a block with irregular rows is parsed row by row."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from evenhand.data.reading.blocks import Block, Lines, Parsed, in_parallel, quoted_cell, with_line_feeds
from evenhand.data.reading.columns import PADDING
from evenhand.data.reading.file_format import COMPRESSIONS, Look, scattered_share
from evenhand.data.reading.grid import GridSource
from evenhand.data.reading.layout import HEAD_ROWS, Row, commonest_width, find_layout, numeric_places, trimmed
from evenhand.data.reading.options import ReadOptions
from evenhand.data.reading.screening import TAIL_ROWS
from evenhand.data.reading.screening.words import opens_footnote, says_total, suspect_lines
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.wording import counted

BLOCK_CHARACTERS = 1 << 23
_RUN_LINES = 8
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
# The marks that are less likely to stand inside a cell come first, and win a tie.
DELIMITER_TIERS = ("\t;|,", " :")
ENCODED = pa.dictionary(pa.int32(), pa.string())


class DelimitedSource(GridSource):
    head_start: Callable[[Sequence[str]], Iterator[Parsed] | None] | None = None

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        with self.text() as stream:
            lines = list(islice(stream, HEAD_ROWS))
            is_utf8 = codecs.lookup(options.encoding).name in ("utf-8", "utf-8-sig")
            self._plain = is_utf8 and stream.newlines in ("\n", "\r\n")
        if lines and lines[0].count("\0") > len(lines[0]) // 3:
            raise InputError(
                f"{path.name} is not plain text. If it was saved as UTF-16, pass {opt('encoding', 'utf-16-le')}."
            )
        try:
            self.delimiter = _chosen_delimiter(options.delimiter) if options.delimiter else _find_delimiter(lines)
            reader = _split("".join(lines), self.delimiter)
            head = [(row, reader.line_num) for row in reader]
        except csv.Error as error:
            raise self.unreadable(error) from error
        self._adopt(find_layout([row for row, _ in head], options, path.name))
        # Each column costs something in each block, so a table of very many has larger blocks.
        self._stretch = min(max(self.layout.width / 150, 1), 16)
        self._first_suspects: dict[str, pa.Table] = {}
        self._lines_above = head[self.layout.start - 1][1] if self.layout.start else 0
        self._header_line = lines[self._lines_above - 1].strip().encode() if self.layout.header else None

    def tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        return self.screened(columns, None)

    def screened(self, columns: Sequence[str], look: Look | None) -> Iterator[pa.Table]:
        """One search of each block spares converting the columns that are not wanted."""
        skipped: Counter[str] = Counter()
        tail = ""
        for index, parsed in enumerate(self._parsed(columns, search=look is not None)):
            block, table = parsed.block, parsed.table
            skipped += parsed.skipped
            if table is None:
                table = self._gather(self._rows(block.text, index), columns, skipped)
            if look and parsed.suspects:
                look(self._suspects(parsed.suspects, index, block), False)
            tail = self._closing_lines(tail + parsed.ending)
            if look and block.last:
                look(self._suspects(tail, index, block), True)
            yield table
        self._note_skipped(skipped)

    def release(self) -> None:
        vars(self).pop("first", None)
        self._first_suspects.clear()
        if self.head_start:
            self.head_start([])

    def parse(self, block: Block, columns: Sequence[str], search: bool) -> Parsed:
        """The work on a block that any thread may do."""
        skipped: Counter[str] = Counter()
        table = self._parse_regular(block, columns, skipped)
        suspects = _lines_matching(pa.py_buffer(block.data), self._suspect_pattern) if search else ""
        kept = block if table is None or suspects or block.last else Block(b"")
        return Parsed(kept, table, skipped, suspects, self._ending(block) if search else "")

    def _parsed(self, columns: Sequence[str], search: bool) -> Iterator[Parsed]:
        if (first := self.first) is None:
            return
        yield first.only(columns)
        if not first.block.last:
            begun, self.head_start = self.head_start and self.head_start(columns), None
            yield from begun or in_parallel(lambda it: self.parse(it, columns, search), islice(self.blocks(), 1, None))

    @cached_property
    def first(self) -> Parsed | None:
        """Every column of the first block, at which callers glance again and again."""
        if (block := next(self.blocks(), None)) is None:
            return None
        parsed = self.parse(block, self.columns, search=self.options.people)
        if parsed.table is not None:
            return parsed
        return replace(parsed, table=self._gather(self._rows(block.text, 0), self.columns, parsed.skipped))

    def scattered(self, column: str) -> Iterator[pa.ChunkedArray]:
        """Short runs of lines from all along a large, plain file, which spares reading the rest."""
        size, encoding = self.path.stat().st_size, self.options.encoding
        table = None
        if size > BLOCK_CHARACTERS and self.path.suffix.lower() not in COMPRESSIONS:
            with self.path.open("rb") as file, suppress(UnicodeError):
                line = (1 << 16) / max(file.read(1 << 16).count(b"\n"), 1)
                run = int(_RUN_LINES * line)
                step, runs = int(run / scattered_share(size / line)), []
                starts = np.arange(1 << 16, size if step > 2 * run else 0, step)
                for start in starts + np.random.default_rng(0).random(len(starts)) * (step - run - line):
                    file.seek(int(start))
                    data = file.read(run + int(line))
                    runs.append(data[data.find(b"\n") + 1 : data.rfind(b"\n") + 1])
                if data := with_line_feeds(b"".join(runs).decode(encoding).encode()):
                    table = self._parse_regular(Block(data), [column], Counter())
        yield from super().scattered(column) if table is None else [table[column]]

    def _suspects(self, lines: str, index: int, block: Block) -> pa.Table:
        """Every column of some lines, or of their whole block if they may not be whole rows."""
        if index:
            return self._every_cell(lines, index, block)
        if self.first and lines.encode() == block.data:
            return self.first.table
        if lines not in self._first_suspects:
            self._first_suspects[lines] = self._every_cell(lines, index, block)
        return self._first_suspects[lines]

    def _every_cell(self, lines: str, index: int, block: Block) -> pa.Table:
        are_rows = '"' not in lines or not any(line.count('"') % 2 for line in lines.split("\n"))
        table = self._parse_regular(Block(lines.encode()), self.columns, Counter()) if are_rows else None
        table = self._parse_regular(block, self.columns, Counter()) if table is None else table
        return self._gather(self._rows(block.text, index), self.columns, Counter()) if table is None else table

    def _ending(self, block: Block) -> str:
        """The closing lines, found without decoding the whole block."""
        size = 1 << 16
        while True:
            text = block.data[-size:].decode(errors="ignore")  # The cut may fall within a letter.
            if len(lines := self._closing_lines(text)) < len(text) or size >= len(block.data):
                return lines
            size *= 8

    def _closing_lines(self, text: str) -> str:
        """The last lines, where a total or a footnote may have no sign of being one."""
        end = len(text.rstrip(PADDING + self.delimiter))
        for _ in range(TAIL_ROWS):
            end = text.rfind("\n", 0, max(end, 0))
        return text[end + 1 :]

    @cached_property
    def _suspect_pattern(self) -> str:
        texts = self.layout.width - len(numeric_places(self.layout.sample, self.options))
        # The fewest blank cells in a footnote, or in a total that has no label.
        blanks = max(1, min((texts + 1) // 2, len(self.columns) - 2))
        return suspect_lines(self.delimiter, blanks, self.options.missing)

    def _numbered_rows(self) -> Iterator[tuple[str, Row]]:
        above = self._lines_above
        for block in self.blocks():
            reader, start = _split(block.text, self.delimiter), 0
            for row in reader:
                yield f"Line {above + start + 1:,}", row
                start = reader.line_num
            above += block.data.count(b"\n")

    def _usual_mark(self, seen: str) -> str | None:
        marks = self.layout.decimal_marks
        if self.delimiter == ";" and not marks:  # semicolons are the habit of places that write 1.234,5
            return None
        if self.delimiter == "," and seen == "." and "," in marks:
            return "." if "." in marks else None
        return super()._usual_mark(seen)

    def blocks(self) -> Iterator[Block]:
        """The text below the header, cut between rows."""
        with self.text() as stream:
            lines = Lines(stream, self._plain)
            for _ in range(self._lines_above):
                lines.read()
            size = int(BLOCK_CHARACTERS * self._stretch) // 4 + 1
            mark = codecs.BOM_UTF8 * (self._plain and not self._lines_above)
            while lines.remain():
                data = lines.to_end_of_row(lines.read(size).removeprefix(mark), self.delimiter, self.path.name)
                yield Block(data, last=not lines.remain())
                size, mark = max(size, BLOCK_CHARACTERS), b""

    def _parse_regular(self, block: Block, columns: Sequence[str], skipped: Counter[str]) -> pa.Table | None:
        """The block's columns, or None if it has a row that Arrow would refuse or misread."""
        quoted, data = b'"' in block.data, pa.py_buffer(block.data)
        if self._needs_care(block.data, quoted):
            return None
        places = [self.layout.places[name] for name in columns]
        try:
            table = self._parse(data, places, quoted)
            if self._repeats_header(block, table.column(0), places[0]):
                return None
            if _blank_rows(table) is not None:  # only the other columns can tell whether those rows are blank
                blank = _blank_rows(self._parse(data, range(self.layout.width), quoted))
                if blank is not None:
                    skipped["blank row"] += pc.sum(blank).as_py()
                    kept = table.filter(pc.invert(blank)).rename_columns(list(columns))
                    # Encoded afresh, so that the dropped cells leave no trace in the dictionaries.
                    return self._encode({name: kept[name].cast(pa.string()) for name in columns})
        except pa.ArrowInvalid:
            return None
        return table.rename_columns(list(columns))

    def _repeats_header(self, block: Block, cells: pa.ChunkedArray, place: int) -> bool:
        """The text is searched only if one column's `cells` hold its own name."""
        if not self._header_line or not self.layout.header:
            return False
        distinct = (it.dictionary if it.type == ENCODED else it for it in cells.chunks)
        named = any(pc.match_substring(it, self.layout.header[place]).true_count for it in distinct)
        return named and self._header_line in block.data

    def _needs_care(self, data: bytes, quoted: bool) -> bool:
        if self.delimiter == " ":
            return data.startswith(b" ") or any(run in data for run in (b"  ", b"\n ", b" \n"))
        padded_quote = rf'(^|[\n{re.escape(self.delimiter)}]) +"'.encode()
        return quoted and b' "' in data and bool(re.search(padded_quote, data))

    def _parse(self, data: pa.Buffer, places: Sequence[int], quoted: bool) -> pa.Table:
        types = {str(place): ENCODED if self._repeats(place) else pa.string() for place in places}
        names = [str(place) for place in range(self.layout.width)]
        quoting = {"newlines_in_values": True} if quoted else {"quote_char": False}
        return arrow_csv.read_csv(
            data,
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=min(data.size + 1, 2**31 - 1)),
            arrow_csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False, **quoting),
            arrow_csv.ConvertOptions(include_columns=list(types), column_types=types, check_utf8=False),
        )

    def _remark(self, cells: Row) -> Row | None:
        """A footnote or a total has a length of its own. It becomes a row, and is screened like any other."""
        first, *others = filter(None, cells)
        values = {cell for row in self.layout.sample if first not in row for cell in row}
        if opens_footnote(first) and values.isdisjoint(others):
            return [self.delimiter.join(cells)]
        return cells if says_total(first) and len(cells) < self.layout.width else None

    def _rows(self, block: str, index: int) -> Iterator[Row]:
        """The rows of the block at `index`. Only empty cells at a row's end may be missing or spare."""
        reader = _split(block, self.delimiter)
        needed, width = max(self.layout.places.values()) + 1, self.layout.width
        try:
            for row in reader:
                if len(row) != width and (cells := trimmed(row)) and (len(row) < needed or len(cells) > width):
                    if remark := self._remark(cells):
                        yield remark
                        continue
                    above = self._lines_above + sum(it.data.count(b"\n") for it in islice(self.blocks(), index))
                    raise InputError(
                        f"Line {above + reader.line_num:,} of {self.path.name} has {counted(len(row), 'cell')} where "
                        f"the table has {needed}: {self.delimiter.join(row)[:80]!r}. Mend or delete the line, or pass "
                        f"{opt('delimiter')} if cells are not separated by {self.delimiter!r}."
                    )
                yield row
        except csv.Error as error:
            raise self.unreadable(error) from error


def _split(text: str, delimiter: str) -> Any:
    """A reader of rows. Cells keep their padding, but spaces before an opening quotation mark are outside the cell."""
    text = text.replace("\0", "")
    if ' "' in text:
        text = re.sub(quoted_cell(delimiter), r"\g<cell>", text)
    aligned = delimiter == " "
    lines = (line.strip() + "\n" if aligned else line for line in io.StringIO(text))
    csv.field_size_limit(2**31 - 1)  # the default refuses a long letter or CV in a cell
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=aligned)


def _lines_matching(data: pa.Buffer, pattern: str) -> str:
    ends = pa.py_buffer(np.array([0, data.size - (data[-1] == ord("\n"))], np.int64))
    text = pa.Array.from_buffers(pa.large_string(), 1, [None, ends, data])
    if not pc.match_substring_regex(text, pattern).true_count:
        return ""
    lines = pc.split_pattern(text, "\n").flatten()
    return "\n".join([*lines.filter(pc.match_substring_regex(lines, pattern)).to_pylist(), ""])


def _chosen_delimiter(choice: str) -> str:
    delimiter = DELIMITER_NAMES.get(choice, choice)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise InputError(f"{opt('delimiter')} takes one ASCII character, or the word tab or space, not {choice!r}.")
    return delimiter


def _find_delimiter(lines: list[str]) -> str:
    """The mark that cuts the most rows into the same number of cells."""
    best, best_share = ",", 0.0
    for tier in DELIMITER_TIERS:
        for delimiter in (mark for mark in tier if any(mark in line for line in lines)):
            rows = [row for row in _split("".join(lines), delimiter) if trimmed(row)]
            width, count = commonest_width(rows)
            share = count / len(rows) if width > 1 else 0
            if share > best_share and (tier == DELIMITER_TIERS[0] or share > 0.9):
                best, best_share = delimiter, share
        if best_share >= 0.5:
            break
    return best


def _blank_rows(table: pa.Table) -> pa.ChunkedArray | None:
    """Which rows are blank in every column, or None if no row is."""
    blank = None
    for column in table.columns:
        rows = pa.chunked_array([_blank_cells(chunk) for chunk in column.chunks], pa.bool_())
        blank = rows if blank is None else pc.and_(blank, rows)
        if not pc.any(blank).as_py():
            return None
    return blank


def _blank_cells(cells: pa.Array) -> pa.Array:
    if cells.type != ENCODED:
        return pc.equal(pc.utf8_trim(cells, PADDING), "")
    blank = _blank_cells(cells.dictionary)
    return blank.take(cells.indices) if blank.true_count else pa.repeat(False, len(cells))
