"""From cells to values. Each column remembers what it has seen, so every batch is read in the same way."""

import re
from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.reading.forms import AMBIGUOUS, FORMS, MAYBE_CODE, NUMBERS, PROOFS, form_of, proven_marks
from evenhand.data.reading.options import ReadOptions
from evenhand.errors import InputError
from evenhand.spelling import opt

PADDING = " \t\r\n\0\u00a0\u2007\u202f\u3000\u200b\ufeff"
FEW_WORDS = 3  # up to this many distinct words among numbers look like a slip, and get a note
_FEW_CELLS = 200


class Distinct(NamedTuple):
    """A column's distinct cells, and each row's place among them."""

    raw: pa.Array
    values: pa.Array  # trimmed, and null for a blank
    places: pa.Array


class Column:
    """A column whose file states its type. Text is trimmed and markers become blanks; nothing is inferred."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name = name
        self.options = options
        self.padded = False
        self._markers = ["", *(marker.strip(PADDING) for marker in options.missing)]
        self._numeric_markers = [float(m) for m in self._markers if re.fullmatch(r"[-+]?\d+(\.\d*)?", m)]

    @property
    def reading(self) -> Hashable:
        """How cells are being read. When this changes, batches read earlier are wrong."""
        return None

    def convert(self, cells: pa.ChunkedArray, compact: bool) -> pd.Series:
        if is_text(cells.type):
            return self._text(self._distinct(cells), compact)
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.string()).cast(pa.float64())  # a direct cast does not give the nearest float
        elif pa.types.is_null(cells.type):
            cells = cells.cast(pa.float64())
        elif pa.types.is_integer(cells.type) and cells.type != pa.uint64():
            cells = cells.cast(pa.int64())
        return self._series(cells)

    def finish(self) -> list[str]:
        """Notes on the column, once all of it has been seen."""
        return []

    def _series(self, values: pa.Array | pa.ChunkedArray) -> pd.Series:
        series = values.to_pandas()
        if series.dtype == object:
            return series.where(series.notna(), np.nan)
        if self._numeric_markers and series.dtype.kind in "iuf":
            return series.mask(series.isin(self._numeric_markers))
        return series

    def _distinct(self, cells: pa.ChunkedArray) -> Distinct:
        encoded = encoded_once(cells)
        raw = encoded.dictionary.cast(pa.string())
        values = pc.utf8_trim(raw, PADDING)
        self.padded = self.padded or not (self.options.verbatim or values.equals(raw))
        return Distinct(raw, self._without_markers(values), encoded.indices)

    def _text(self, cells: Distinct, compact: bool) -> pd.Series:
        values = pc.if_else(cells.values.is_valid(), cells.raw, None) if self.options.verbatim else cells.values
        names = values.drop_null().unique()
        if compact:
            names = names.sort()
        codes = pc.index_in(values, names).fill_null(-1).to_numpy()
        places = cells.places.fill_null(len(codes)) if cells.places.null_count else cells.places
        codes = np.append(codes, -1).astype(np.int8 if len(names) < 127 else np.int32).take(places.to_numpy())
        categories = pd.Index(names.to_pandas())
        series = pd.Series(pd.Categorical.from_codes(codes, categories, validate=False), copy=False)
        return series if compact else series.astype(categories.dtype)

    def _without_markers(self, cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
        marked = pc.is_in(cells, _texts(*self._markers))
        return pc.if_else(marked, None, cells) if pc.any(marked).as_py() else cells


class WrittenColumn(Column):
    """A column whose text stays text, markers included."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        super().__init__(name, options)
        self._markers = [""]


class CategoricalColumn(Column):
    """A stored categorical, which keeps its categories and their order. Its cells are the categories or their codes."""

    def __init__(self, name: str, options: ReadOptions, dtype: pd.CategoricalDtype) -> None:
        super().__init__(name, options)
        self._dtype = dtype

    def convert(self, cells: pa.ChunkedArray, compact: bool) -> pd.Series:
        if pa.types.is_dictionary(cells.type):
            values = cells.to_pandas().array
        else:
            values = pd.Categorical.from_codes(cells.to_numpy(), dtype=self._dtype)
        markers = [*self._markers, *self._numeric_markers]
        kept = self._dtype.categories[~self._dtype.categories.astype(object).isin(markers)]
        return pd.Series(values.set_categories(kept, ordered=self._dtype.ordered))


class Reading(NamedTuple):
    kind: str  # text, truth, integer or real
    decimal: str = "."


class InferredColumn(Column):
    """A column of text cells that may spell numbers or truth values.

    `usual_mark` is given the mark in a number such as 1,234 when nothing else in the column settles its meaning. It
    returns the file's decimal mark, or None if the file does not settle it either.
    """

    def __init__(
        self, name: str, options: ReadOptions, usual_mark: Callable[[str], str | None] = {".": "."}.get
    ) -> None:
        super().__init__(name, options)
        self._usual_mark = usual_mark
        self._examples: dict[str, str] = {}  # the first cell of each form
        self._words: list[str] = []

    @property
    def reading(self) -> Reading:
        forms = self._examples.keys()
        refused_comma = self.options.decimal == "." and "," in proven_marks(forms)
        if self._words or "code" in forms or forms == {"gap"} or refused_comma:
            return Reading("text")
        if "truth" in forms and not forms & NUMBERS:
            return Reading("truth")
        mark = self._decimal_mark() or "."
        return Reading("real" if forms & {"real", "point", "comma", AMBIGUOUS[mark]} else "integer", mark)

    def convert(self, cells: pa.ChunkedArray, compact: bool) -> pd.Series:
        if (decimals := self._plain_decimals(cells)) is not None:
            return self._series(decimals)
        distinct = self._distinct(cells)
        if len(self._words) > FEW_WORDS:
            return self._text(distinct, compact)
        values = distinct.values
        plain = values if pc.all(pc.string_is_ascii(values)).as_py() else pc.utf8_normalize(values, "NFKC")
        self._observe(plain.drop_null())
        if self.reading.kind == "text":
            return self._text(distinct, compact)
        return self._series(self._parse(plain).take(distinct.places))

    def finish(self) -> list[str]:
        if self.reading.kind == "text":
            return self._notes_on_text()
        if self._decimal_mark() is None:
            raise self._unclear_mark()
        seen, notes = self._examples, []
        if "gap" in seen:
            notes.append(f"Cells such as {seen['gap']!r} among the values of {self.name!r} were read as blank.")
        if "truth" in seen and self.reading.kind != "truth":
            notes.append(f"True and false among the numbers of {self.name!r} were read as 1 and 0.")
        if self.reading.decimal == ",":
            notes.append(f"Numbers in {self.name!r} were read with a comma for decimals and a point for thousands.")
        elif seen.keys() & {"thousands_commas", "comma_or_thousands"}:
            notes.append(f"Commas in the numbers of {self.name!r} were read as thousands separators.")
        return notes

    def _plain_decimals(self, cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """A short cut for columns such as scores, whose cells rarely repeat and need no tidying."""
        if cells.type != pa.string() or self.reading.kind == "text":
            return None
        cells = self._without_markers(cells)
        try:
            decimals = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        if pc.any(pc.or_(pc.is_nan(decimals), pc.match_substring_regex(cells, MAYBE_CODE))).as_py():
            return None
        self._observe(cells[:100].combine_chunks().drop_null())
        return decimals if "point" in self._examples and self.reading == Reading("real") else None

    def _observe(self, values: pa.Array) -> None:
        # Arrow compiles each pattern on each call, which costs more than matching a few cells here.
        if len(values) <= _FEW_CELLS and all(map(str.isascii, cells := values.to_pylist())):
            for cell in dict.fromkeys(cells):
                if (form := form_of(cell)) != "word":
                    self._examples.setdefault(form, cell)
                elif cell not in self._words and len(self._words) <= FEW_WORDS:
                    self._words = [*self._words, cell]
            return
        for form, pattern in FORMS.items():
            if not len(values):
                return
            fits = pc.match_substring_regex(values, pattern)
            if fits.true_count:
                self._examples.setdefault(form, values[pc.index(fits, True).as_py()].as_py())
                values = values.filter(pc.invert(fits))
        self._words = list(dict.fromkeys(self._words + values.unique()[: FEW_WORDS + 1].to_pylist()))

    def _decimal_mark(self) -> str | None:
        marks: set[str | None] = {*proven_marks(self._examples)}
        if not marks:
            unclear = [mark for mark, form in AMBIGUOUS.items() if form in self._examples]
            marks = {self.options.decimal or self._usual_mark(mark) for mark in unclear} or {"."}
        return marks.pop() if len(marks) == 1 else None

    def _parse(self, values: pa.Array) -> pa.Array:
        kind, decimal = self.reading
        if "gap" in self._examples:
            values = pc.if_else(pc.match_substring_regex(values, FORMS["gap"]), None, values)
        if kind == "truth":
            return values.cast(pa.bool_())
        target = pa.float64() if kind == "real" else pa.int64()
        if decimal == ".":
            try:
                return values.cast(target)
            except pa.ArrowInvalid:
                pass  # some cells need respelling first
        thousands = "," if decimal == "." else "."
        values = pc.replace_substring_regex(pc.utf8_lower(values), f"^\\+|[ '\u2019{thousands}]", "")
        for old, new in ((",", "."), ("\u2212", "-"), ("true", "1"), ("false", "0")):
            values = pc.replace_substring(values, old, new)
        if self._decimal_mark() is None:  # `finish` will refuse the column, unless a later word makes it text
            return pa.nulls(len(values), target)
        return values.cast(target)

    def _notes_on_text(self) -> list[str]:
        if not self._words and "code" in self._examples:
            return [f"Column {self.name!r} was read as text, to keep the leading zeros or many digits of its codes."]
        if 0 < len(self._words) <= FEW_WORDS and self._examples.keys() & NUMBERS:
            is_marks = not any(character.isalnum() for word in self._words for character in word)
            found = ", ".join(map(repr, self._words)) if is_marks else "text"  # a word may be one person's
            return [
                f"Column {self.name!r} holds {found} among its numbers, so it was read as text. If that stands for a "
                f"missing value, name it with {opt('missing')}."
            ]
        return []

    def _unclear_mark(self) -> InputError:
        seen = self._examples
        if proven_marks(seen):
            point, comma = (next(seen[form] for form in forms if form in seen) for forms in PROOFS.values())
            return InputError(
                f"Column {self.name!r} holds both {point!r} and {comma!r}. Write its numbers with one decimal mark, or "
                f"pass {opt('decimal', '.')} to read it as text."
            )
        example = seen.get("comma_or_thousands") or seen["point_or_thousands"]
        return InputError(
            f"Column {self.name!r} holds {example!r}, which could be {example.replace(',', '.')} or "
            f"{re.sub('[.,]', '', example)}. Name the file's decimal mark with {opt('decimal', '.')} or "
            f"{opt('decimal', ',')}"
        )


@cache
def _texts(*texts: str) -> pa.Array:
    return pa.array(texts)


def encoded_once(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    """With one dictionary for all the chunks."""
    encoded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    return encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()


def is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())
