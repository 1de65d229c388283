"""What every file format gives to `TableFile`."""

import io
import lzma
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from evenhand.data.reading.columns import Column
from evenhand.data.reading.options import ReadOptions
from evenhand.errors import InputError
from evenhand.spelling import opt

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz", ".zip": "zip"}
# A codec's name may follow, as in people.parquet.gzip. It compresses the pages inside the file.
PARQUET_NAME = re.compile(r"(?i).*\.(parquet|parq|pq)(\.(gzip|gz|snappy|sz|zstd|zst|brotli|br|lz4|bz2))?")

# A program wrote a typed table, and left a total at one end if it wrote any. So a long one is looked at only there.
LONG_ROWS, END_ROWS = 100_000, 1000

Look = Callable[[pa.Table, bool], None]


def scattered_share(total: float) -> float:
    """So many of a table's rows, drawn at random, hold about 13 pairs if one person in twenty comes twice."""
    return 1.0 if total <= LONG_ROWS else 16 / total**0.5


def scattered_places(rows: int, total: int) -> np.ndarray:
    """That share of a piece's rows, from all along it."""
    step = int(1 / scattered_share(total))
    starts = np.arange(0, rows - step + 1, step)
    return starts + np.random.default_rng(total).integers(step, size=len(starts))


class FileFormat(ABC):
    """One file's cells, untidied. `notes` lists what was done to find them."""

    columns: list[str]
    index_columns: list[str] = []  # those of the columns that were a DataFrame's index

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self.options = options
        self.notes: list[str] = []

    @abstractmethod
    def tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """The named columns in pieces of bounded size. The rows do not depend on which columns are named."""

    def screened(self, columns: Sequence[str], look: Look) -> Iterator[pa.Table]:
        """The same, after showing `look` every column of the rows that may be totals or footnotes."""
        for table in self.every_column():
            look(table, True)
        yield from self.tables(columns)

    def scattered(self, column: str) -> Iterator[pa.ChunkedArray]:
        """At least the `scattered_share` of a column's cells."""
        total = 0
        for table in self.tables([column]):
            total += len(table)
            yield table[column].take(scattered_places(len(table), total))

    def every_column(self) -> Iterator[pa.Table]:
        return self.tables(self.columns)

    @property
    def decimal_mark(self) -> str:
        return self.options.decimal or "."

    def locate(self, position: int) -> str:
        """Where the user will find a row of `tables`."""
        return f"Row {position + 1:,} of {self.path.name}"

    @abstractmethod
    def column(self, name: str) -> Column:
        """What turns this column's cells into values."""

    def split(self) -> Iterator[tuple["FileFormat", int]]:
        """Sources for runs of rows that can be read apart, in order, each with its number of rows."""
        raise InputError(
            f"{opt('scheduler')} shares out a Parquet file or folder, which {self.path.name} is not. Convert it, or "
            f"leave {opt('scheduler')} out."
        )

    def release(self) -> None:  # noqa: B027
        """Let go of any rows that were kept for the next pass."""

    def note_once(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        """The file decompressed and decoded, with every kind of line end as a line feed."""
        encoding = self.options.encoding
        try:
            with _decompressed(self.path) as raw, io.TextIOWrapper(raw, encoding=encoding) as stream:
                yield stream
        except UnicodeError as error:
            raise InputError(
                f"{self.path.name} is not {encoding.removesuffix('-sig')} text. Pass {opt('encoding')} with the "
                "encoding that it was saved in, such as cp1252 or utf-16, or save it again as UTF-8."
            ) from error
        except (OSError, EOFError, BadZipFile, lzma.LZMAError) as error:
            raise self.unreadable(error) from error

    def unreadable(self, error: Exception) -> InputError:
        return InputError(
            f"Cannot read {self.path.name}: {str(error).rstrip('.')}. "
            "Check that the file is complete and that its suffix matches its format."
        )


def files_in(folder: Path) -> list[Path]:
    """Those that are not hidden, with 2.csv before 10.csv."""

    def natural(path: Path) -> list[str]:
        return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", str(path))]

    shown = (it for it in folder.rglob("*") if not any(part[0] in "._" for part in it.relative_to(folder).parts))
    return sorted(filter(Path.is_file, shown), key=natural)


def _decompressed(path: Path) -> IO[bytes]:
    compression = COMPRESSIONS.get(path.suffix.lower())
    if compression is None:
        return path.open("rb")
    if compression == "xz":
        return lzma.open(path)
    if compression != "zip":
        return pa.input_stream(path, compression=compression)
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {len(names)} files. Unpack it and name the table to read.")
        return archive.open(names[0])
