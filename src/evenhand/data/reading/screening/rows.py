"""Rows of any format as matrices of what their cells hold."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.reading.columns import PADDING, encoded_once, is_text
from evenhand.data.reading.options import ReadOptions
from evenhand.data.reading.screening.words import ANY_SIGN, FOOTNOTE, GAP, LABELS

WINDOW_CELLS = 1 << 20
_CACHED_CELLS = 1 << 14  # so many numbers stay in the processor's cache


@dataclass
class Rows:
    """Each matrix has a row for each row and a column for each column."""

    position: np.ndarray  # in the table, from 0
    text: np.ndarray  # trimmed; empty where the file stores a number
    number: np.ndarray  # NaN for a word or a blank
    key: np.ndarray  # equal for equal cells, and 0 for a blank
    label: np.ndarray
    footnote: np.ndarray  # whether the cell opens as a footnote does

    @classmethod
    def of(cls, table: pa.Table, start: int, options: ReadOptions, only: Collection[int] | None = None) -> "Rows":
        """With `only`, the other columns are left blank, and so is all text."""
        shape = (table.num_columns, len(table))
        text = np.broadcast_to("", shape)
        if only is None:
            (text := np.empty(shape, object)).fill("")
        number, key = np.full(shape, np.nan), np.zeros(shape, np.uint64)
        label, footnote = np.zeros(shape, np.int8), np.zeros(shape, bool)
        encoded, plain, columns = {}, [], table.columns
        for at in range(table.num_columns) if only is None else map(int, only):
            if (found := _plain_numbers(columns[at], options)) is None:
                encoded[at] = _encoded(columns[at])
            else:
                number[at] = found
                plain.append(at)
        markers, step = pd.to_numeric(options.missing, errors="coerce"), _CACHED_CELLS // max(len(table), 1) + 1
        for some in (plain[at : at + step] for at in range(0, len(plain), step)):
            found = number[some]
            found[np.isinf(found) | np.isin(found, markers)] = np.nan
            number[some], key[some] = found, _number_keys(found.ravel()).reshape(found.shape)
        # All columns' distinct cells at once, since compiling a pattern costs more than using it. The first is a blank.
        distinct = [pa.array([""]), *(it.dictionary.cast(pa.string()) for it in encoded.values())]
        matrices: list[np.ndarray] = [text, number, key, label, footnote]
        described = list(zip(matrices, _describe(distinct, options), strict=True))
        for (at, cells), first in zip(encoded.items(), accumulate(map(len, distinct)), strict=False):
            indices = cells.indices.cast(pa.int64()).fill_null(-first) if cells.null_count else cells.indices
            places = indices.to_numpy().astype(np.intp) + first
            for matrix, values in described[only is not None :]:
                matrix[at] = values[places]
        return cls(start + np.arange(len(table)), text.T, number.T, key.T, label.T, footnote.T)

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(*(np.concatenate([getattr(part, it.name) for part in parts]) for it in fields(cls)))

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Rows":
        return Rows(*(getattr(self, it.name)[chosen] for it in fields(self)))

    def without(self, positions: np.ndarray) -> "Rows":
        return self[~among] if (among := np.isin(self.position, positions)).any() else self

    @cached_property
    def filled(self) -> np.ndarray:
        return self.key != 0

    @cached_property
    def numeric(self) -> np.ndarray:
        return ~np.isnan(self.number)

    @property
    def words(self) -> np.ndarray:
        return self.filled & ~self.numeric

    def quote(self, row: int) -> str:
        cells = zip(self.text[row], self.number[row], self.filled[row], strict=True)
        return ", ".join([text[:60] or f"{number:.10g}" for text, number, filled in cells if filled][:4])


def windows(tables: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, int]]:
    """The tables' rows, a bounded number at a time, with the position of the first."""
    start = 0
    for table in tables:
        step = max(1, WINDOW_CELLS // table.num_columns)
        for at in range(0, len(table), step):
            yield table.slice(at, step), start + at
        start += len(table)


def without_names(table: pa.Table, columns: Iterable[int]) -> pa.Table:
    """One word in place of all ordinary ones in these columns, where telling them apart is most of the work."""
    for at in (it for it in columns if is_text(table.column(it).type)):
        cells = table.column(at).cast(pa.string())
        kept = pc.match_substring_regex(pc.utf8_trim(cells, PADDING), rf"{ANY_SIGN}|(?i)^(?:{GAP}|[^a-z]*)$")
        table = table.set_column(at, str(at), pc.if_else(kept, cells, "name"))
    return table


def keys_of(words: Iterable[str]) -> np.ndarray:
    return pd.util.hash_array(np.array([word.casefold() for word in words], dtype=object), categorize=False)


def combined(keys: np.ndarray) -> np.ndarray:
    """One key for each row of a matrix."""
    weights = pd.util.hash_array(np.arange(1, keys.shape[1] + 1)) | np.uint64(1)
    return keys.astype(np.uint64) @ weights


def rounding_of(numbers: np.ndarray) -> np.ndarray:
    """Half of each number's last decimal place."""
    with np.errstate(all="ignore"):
        return np.select([numbers.round(at) == numbers for at in range(7)], [0.5 / 10**at for at in range(7)], 0)


def tolerance(numbers: np.ndarray) -> np.ndarray:
    """The same, where a large number may also have been rounded to tens, hundreds or thousands."""
    steps = (1000, 100, 10)
    coarse = np.select([numbers % it == 0 for it in steps], [it / 2 for it in steps], 0)
    return np.fmax(rounding_of(numbers), np.minimum(coarse, 0.01 * np.abs(numbers))) + 1e-9 * np.abs(numbers)


def has_signs(table: pa.Table, options: ReadOptions) -> bool:
    """A quick test for any blank, label or footnote, among the cells or in their dictionaries."""
    if any(cells.null_count for cells in table.columns):
        return True
    texts = [cells for cells in table.columns if is_text(cells.type)]
    for coded in (True, False):  # Text that is not yet coded takes longer, and is mostly numbers or names.
        some = [cells.dictionary_encode() for cells in texts if pa.types.is_dictionary(cells.type) == coded]
        if distinct := [chunk.dictionary.cast(pa.string()) for cells in some for chunk in cells.chunks]:
            text = _trimmed(pa.concat_arrays(distinct), options)
            if text.null_count or _matches(text, ANY_SIGN).any():
                return True
    return False


def _encoded(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    try:
        return encoded_once(cells if is_text(cells.type) else cells.cast(pa.string()))
    except pa.ArrowException:  # lists, bytes and the like
        return pc.if_else(cells.is_valid(), "...", None).dictionary_encode().combine_chunks()


def _describe(cells: list[pa.Array], options: ReadOptions) -> tuple[np.ndarray, ...]:
    shared = pa.concat_arrays(cells).dictionary_encode(null_encoding="encode")
    distinct = _trimmed(shared.dictionary, options)
    number = _numbers(distinct, options.decimal or ".")
    text = distinct.fill_null("").to_numpy(zero_copy_only=False)
    key, label, footnote = _number_keys(number), np.zeros(len(text), np.int8), np.zeros(len(text), bool)
    is_word = np.isnan(number) & (text != "")
    key[is_word] = keys_of(text[is_word])
    if (signed := is_word & _matches(distinct, ANY_SIGN) & ~np.isin(key, keys_of(options.known))).any():
        words = distinct.filter(signed)
        label[signed] = np.select([_matches(words, pattern) for pattern in LABELS.values()], list(LABELS))
        footnote[signed] = _matches(words, FOOTNOTE)
    places = shared.indices.to_numpy()
    return tuple(it[places] for it in (text, number, key, label, footnote))


def _plain_numbers(cells: pa.ChunkedArray, options: ReadOptions) -> np.ndarray | None:
    """A short cut for a column of numbers that need no tidying."""
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.to_numpy().astype(float)
    if cells.type != pa.string() or options.decimal == ",":
        return None
    try:
        cells[:10].cast(pa.float64())  # a column of words fails slowly
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64()).to_numpy()
        return pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _trimmed(text: pa.Array, options: ReadOptions) -> pa.Array:
    text = pc.utf8_trim(text.cast(pa.string()), PADDING)
    blank = _matches(text, f"(?i)^(?:{GAP})$") | np.asarray(pc.is_in(text, pa.array(options.missing, pa.string())))
    return pc.if_else(blank, None, text)


def _matches(text: pa.Array, pattern: str) -> np.ndarray:
    if not len(text):
        return np.zeros(0, bool)
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def _numbers(text: pa.Array, decimal: str) -> np.ndarray:
    """What a spreadsheet could add up or count: sums of money too, and yes and no."""
    spare = rf"[\p{{Sc}}\p{{Zs}}%'\x{{2019}}{',' if decimal == '.' else '.'}]"
    text = pc.replace_substring(pc.replace_substring_regex(text, spare, ""), ",", ".")
    plain = _matches(text, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?$")
    number = np.array(pc.if_else(plain, text, None).cast(pa.float64()), dtype=float)
    answer = pc.index_in(pc.ascii_lower(text), pa.array(["n", "y", "no", "yes", "false", "true"]))
    return np.where(plain, number, np.array(answer, dtype=float) % 2)


def _number_keys(number: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(number), np.uint64(0), pd.util.hash_array(number + 0.0) | np.uint64(1))
