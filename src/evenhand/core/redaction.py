"""The last step for a result without rows: take out of its prose each value that only a few people hold.

A value is looked for wherever one can be told from our own words: in quotes, after `column =`, in a note's list of
values of a column, and anywhere in the message of a model's or a library's error. The table says who holds it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from evenhand.core.disclosure import LEFT_OUT
from evenhand.core.prose import edited
from evenhand.core.rare_names import HeadCount, RareNames
from evenhand.core.result import Same
from evenhand.core.subject import Subject
from evenhand.data.columns import is_number
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.values import show
from evenhand.errors import InputError

WITHHELD = "[withheld]"

# Notes list values. In sentences, a number that follows no column's name is a figure of ours.
_NOTES, _SENTENCES = ("notes", "cautions", "skipped", "absent"), ("sentences", "description")
_NO_LEAVES = {*_NOTES, *_SENTENCES, "sentence", "answers", "provenance", "threshold"}
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_ANY_NUMBER = re.compile(rf"(?<![\w.])(?<!\d,){_NUMBER}(?![\w%]|[.,]\d)")
_ENDS_AN_ITEM = re.compile(r"$|[,.;:)]| (and|or|to|for) ")
_OPENING_QUOTE = re.compile(r"""(?<!\w)['"]""")
_FOREIGN = re.compile(r"(?:failed with \w+|\b\w*(?:Error|Exception|Warning)): ")
_WORD = re.compile(r"\w+|[^\w\s]")
_MOST_WORDS = 12
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_BEFORE_AN_ITEM = re.compile(r"(?:[:,]| and| or) ")
_LONGEST_ITEM = 200
_MIDNIGHT = " 00:00:00"
_IN_SENTENCE = r"(?:(?!\. ).)*"
_ADVICE = re.compile(rf"(?:^|(?<=\. ))If {_IN_SENTENCE}, pass {_IN_SENTENCE}{re.escape(WITHHELD)}.*?(?:\.(?= |$)|$)")
_RUN = re.compile(rf"{re.escape(WITHHELD)}(?:(?:, | and | or | ){re.escape(WITHHELD)})+")
# Quoted text that no cell holds may be one as the file spelt it, such as $52,000, or the start of a line.
_LIKE_A_CELL = re.compile(r"[\d\\]|.{40}")


class _Span(NamedTuple):
    start: int
    end: int
    value: str


@dataclass
class Holders:
    """How many people hold each of some values, as `people[folded value][column][spelling]`.

    `fragments` are the words, of those asked about, that are part of a text which only a few hold.
    """

    people: dict[str, dict[str, Counter[str]]] = field(default_factory=dict)
    fragments: frozenset[str] = frozenset()

    @classmethod
    def count(cls, subject: Subject, values: Iterable[str], words: Collection[str] = ()) -> "Holders":
        """One pass over the table. A word of four letters or more may have been cut short."""
        wanted, columns = {_folded(it) for it in values}, subject.source.columns
        starts = {word: re.compile(rf"(?<![^\W\d_]){word}" + r"(?![^\W\d_])" * (len(word) < 4)) for word in words}
        heads = HeadCount.of(subject)
        count = partial(_count, wanted=wanted, patterns=list(starts.values()), columns=columns, heads=heads)
        people: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for (column, cell), size in heads.totals(subject.source.reduce(count, columns, True)).items() if wanted else ():
            people[_folded(cell)][column][cell] += size
        sizes = ((cell, sum(it.values())) for cell, holding in people.items() for it in holding.values())
        rare = "\n".join(cell for cell, size in sizes if size < FEWEST_PEOPLE)
        return cls(people, frozenset(word for word, pattern in starts.items() if pattern.search(rare)))

    def rare(self, value: str, columns: Iterable[str] = ()) -> bool | None:
        """Whether only a few hold it: in those `columns` if any of them has it, else anywhere. None if nobody does."""
        sizes = {
            column: cells[value.strip()] or sum(cells.values())
            for column, cells in self.people.get(_folded(value), {}).items()
        }
        if named := [sizes[column] for column in columns if column in sizes]:
            return min(named) < FEWEST_PEOPLE
        return max(sizes.values()) < FEWEST_PEOPLE if sizes else None

    def rare_in(self, value: str, columns: Iterable[str]) -> bool:
        holding = self.people.get(_folded(value), {})
        return any(self.rare(value, [column]) for column in columns if column in holding)


def _folded(value: str) -> str:
    return value.strip().casefold().removesuffix(".0").removesuffix(_MIDNIGHT)


def _count(
    part: pd.DataFrame, wanted: set[str], patterns: list[re.Pattern[str]], columns: list[str], heads: HeadCount
) -> Counter:
    rows = heads.rows(part)
    search = re.compile("|".join(it.pattern for it in patterns) or "(?!)").search
    numbers = np.array([float(it) for it in wanted if re.fullmatch(_NUMBER, it)])
    with np.errstate(over="ignore"):
        amounts = pd.Index(np.union1d(numbers, numbers.astype(np.float32)))
    counts: Counter = Counter()
    for name in columns:
        if is_number(cells := part[name]):
            places = np.flatnonzero(amounts.get_indexer(cells.to_numpy(float, na_value=np.nan)) >= 0)
            texts = [it.removesuffix(".0") for it in cells.take(places).astype(str)] if len(places) else []
        else:
            cells = cells.reset_index(drop=True).dropna()
            cells = cells if cells.dtype.kind == "M" else cells.astype(str)
            found = [it for it in cells.unique() if (text := _folded(str(it))) in wanted or search(text)]
            cells = cells[cells.isin(found)]
            places, texts = cells.index.to_numpy(), [str(it).strip() for it in cells]
        if texts:
            counts.update(heads.of_values(rows, name, np.array(texts, dtype=object), places))
    return counts


def without_people(result: Same, subject: Subject) -> Same:
    """A copy that is fit to pass on: no rows, no figures of very small groups, and no rare value in its prose."""
    kept = _redacted(RareNames.of(subject, _typed(subject)).out_of(result.without_rows()), subject)
    law = any(getattr(subject.options, it, False) for it in ("ll144", "ll144_exclude_small"))
    note = f"{LEFT_OUT}, except for values typed in the settings{' and the tables of Local Law 144' * law}."
    return kept.model_copy(update={"notes": [*kept.notes, note]})


def _redacted(result: Same, subject: Subject) -> Same:
    found: set[str] = set()
    words: set[str] = set()
    shown, typed = _shown(result, subject), _typed(subject)

    def collect(text: str, note: bool) -> str:
        reading = _Passage(text, subject.source.columns, note)
        found.update(span.value for span in reading.candidates(shown))
        words.update(span.value for span in reading.words())
        return text

    _each_text(result, collect)
    try:
        holders: Holders | None = Holders.count(subject, found, words)
    except InputError:  # A column that the run never needed is unreadable, so nothing is known to be common.
        holders = None
    return _each_text(
        result, lambda text, note: _Passage(text, subject.source.columns, note).without(holders, shown, typed)
    )


def _each_text(result: Same, edit: Any) -> Same:
    return edited(edited(result, _NOTES, partial(edit, note=True)), _SENTENCES, partial(edit, note=False))


def _shown(result: Same, subject: Subject) -> set[str]:
    """The names in the result's tables, the options given, the numbers in either, and the edges of bins."""
    names = _leaves(result, str) | _typed(subject)
    edges = {show(it.notation.edge(edge)) for it in subject.attributes for edge in it.edges}
    return names | edges | {number for name in names for number in _ANY_NUMBER.findall(name)}


def _typed(subject: Subject) -> set[str]:
    given = [getattr(subject.options, name) for name in subject.options.model_fields_set]
    known = [it.known for it in subject.text.defined.values()] if subject.text else []
    return _leaves([given, known], (str, int, float))


def _leaves(value: Any, kinds: Any) -> set[str]:
    """As text, the values of those `kinds` at any depth, outside prose."""
    found, pending = list[Any](), [value]
    while pending:
        if isinstance(value := pending.pop(), kinds):
            found.append(value)
        elif isinstance(value, list | dict):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, BaseModel):
            fields = vars(value) | (value.model_extra or {})
            found += [show(fields["threshold"])] if fields.get("threshold") is not None else []
            pending += [it for key, it in fields.items() if it is not None and key not in _NO_LEAVES]
    return {it if isinstance(it, str) else show(it) for it in found}


class _Passage:
    """One text, the columns that it names, and the places in it where a value may stand."""

    def __init__(self, text: str, columns: list[str], note: bool) -> None:
        self.text, self.note = text, note
        self.named = [it for it in columns if it in text and re.search(rf"(?<!\w){re.escape(it)}(?!\w)", text)]
        self.foreign = found.end() if (found := _FOREIGN.search(text)) else len(text)

    def candidates(self, shown: set[str]) -> Iterator[_Span]:
        quoted = (it for found in _OPENING_QUOTE.finditer(self.text) for it in self._quoted(found.start()))
        yield from (it for it in quoted if it.value not in self.named)
        yield from (span for span, _ in self._numbers(shown))
        yield from (span for spans, _ in self._items() for span in spans)
        yield from self._phrases()

    def words(self) -> Iterator[_Span]:
        """The words of an error's own message, which may quote only part of a value."""
        ours = {word for name in self.named for word in _LETTERS.findall(name)}
        found = (it for it in _LETTERS.finditer(self.text, self.foreign) if it[0] not in ours)
        return (_Span(*it.span(), it[0].casefold()) for it in found)

    def without(self, holders: Holders | None, shown: set[str], typed: set[str]) -> str:
        spans = [it for it in self._secret_quotes(holders, shown) if _folded(it.value) not in map(_folded, typed)]
        spans += [again for it in spans for again in self._repeats(it.value)]
        spans += [it for it, columns in self._numbers(shown) if holders is None or holders.rare_in(it.value, columns)]
        spans += self._secret_items(holders, shown)
        spans += [it for it in self.words() if holders and it.value in holders.fragments]
        for span in self._phrases():
            # A library may print a number in a form of its own.
            if holders is None or holders.rare(span.value) or re.fullmatch(r"(?=(\D*\d){4})" + _NUMBER, span.value):
                spans.append(span)
        pieces, reached = [], 0
        for start, end, _ in sorted(spans):
            if start >= reached:
                pieces += [self.text[reached:start], WITHHELD]
            reached = max(reached, end)
        text = _RUN.sub(WITHHELD, "".join([*pieces, self.text[reached:]]))
        # An option with a withheld value cannot be typed in.
        return _ADVICE.sub("A run that keeps rows shows the value, and what to do about it.", text)

    def _quoted(self, start: int) -> list[_Span]:
        """Each way to close the quote that opens here, the shortest first, since a value may hold quotes itself."""
        closing = re.compile(rf"{self.text[start]}(?!\w)").finditer(self.text, start + 2, start + 500)
        return [_Span(start, it.end(), self.text[start + 1 : it.start()]) for it in closing]

    def _secret_quotes(self, holders: Holders | None, shown: set[str]) -> Iterator[_Span]:
        reached = 0
        for start in (it.start() for it in _OPENING_QUOTE.finditer(self.text)):
            if start < reached or not (spans := self._quoted(start)):
                continue
            rarity = {it: holders.rare(it.value, self.named) if holders else None for it in spans}
            known = [it for it in spans if rarity[it] is not None or it.value in shown or it.value in self.named]
            span = known[-1] if known else spans[0]
            reached = span.end
            if span.value in self.named or self.text.endswith("sheet ", 0, start):
                continue
            if rarity[span] or (not known and (holders is None or _LIKE_A_CELL.search(span.value))):
                yield span

    def _repeats(self, value: str) -> Iterator[_Span]:
        """A value again without its quotes, as in a suggested option. A short one could be a word of ours elsewhere."""
        before = r"(?<!\w)" if len(value) > 3 else "(?<=[=,])"
        return (_Span(*it.span(), value) for it in re.finditer(rf"{before}{re.escape(value)}(?!\w)", self.text))

    def _numbers(self, shown: set[str]) -> Iterator[tuple[_Span, list[str]]]:
        """Numbers that may be values, each with the columns that it may be a value of."""
        for found in _ANY_NUMBER.finditer(self.text) if self.named else ():
            columns = [it for it in self.named if self.text.endswith(f"{it} = ", 0, found.start())]
            if not columns and self.note and _ENDS_AN_ITEM.match(self.text, found.end()):
                columns = self.named
            if columns and found[0] not in shown:
                yield _Span(*found.span(), found[0]), columns

    def _items(self) -> Iterator[tuple[list[_Span], list[str]]]:
        """Unquoted text that may be a value, such as a date: each place where it may end, and its possible columns."""
        starts = {it.end(): self.named for it in _BEFORE_AN_ITEM.finditer(self.text) if self.note and self.named}
        for name in self.named:
            starts |= {it.end(): [name] for it in re.finditer(rf"(?<!\w){re.escape(name)} = ", self.text)}
        for start, columns in starts.items():
            ends = (it.end() for it in _WORD.finditer(self.text, start, start + _LONGEST_ITEM))
            assigned = self.text.endswith(" = ", 0, start)
            ends = (it for it in ends if assigned or _ENDS_AN_ITEM.match(self.text, it))
            spans = (_Span(start, end, self.text[start:end]) for end in ends)
            yield [it for it in spans if it.value not in self.named and not re.fullmatch(_NUMBER, it.value)], columns

    def _secret_items(self, holders: Holders | None, shown: set[str]) -> Iterator[_Span]:
        for spans, columns in self._items():
            if holders is None:
                yield from [it for it in spans if _LIKE_A_CELL.search(it.value)][-1:]
                continue
            known = [it for it in spans if it.value in shown or holders.rare(it.value) is not None]
            if known and known[-1].value not in shown and holders.rare_in(known[-1].value, columns):
                yield known[-1]

    def _phrases(self) -> Iterator[_Span]:
        """Every short run of words in an error's own message."""
        words = list(_WORD.finditer(self.text, self.foreign))
        for at, first in enumerate(words):
            for last in words[at : at + _MOST_WORDS]:
                value = self.text[first.start() : last.end()]
                if value not in self.named and re.search(r"\w", value):
                    yield _Span(first.start(), last.end(), value)
