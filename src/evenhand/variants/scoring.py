"""One pass over the rows for qid and flip: which rows, whether the model is steady, and how far the pass has come."""

import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from evenhand.core.chance import CHECKED_ROWS, Chance, find_chance
from evenhand.core.option_types import Cell, CommaList, PerColumn, option
from evenhand.core.options import SurrogateOptions
from evenhand.core.progress import Listener
from evenhand.core.subject import Subject
from evenhand.data.sampling import Sample, draw_sample
from evenhand.data.source import S
from evenhand.data.values import Value, plain
from evenhand.stats.estimate import Estimate
from evenhand.variants.engine import Variants
from evenhand.variants.text import TextCounts, count_texts
from evenhand.wording import counted, listed, percent

# With more variants a row than this, rows are sampled so as to make about `_SCORES` scores.
_MANY_VARIANTS = 128
_SCORES = 1 << 22
_SHOWN_COLUMNS = 50


# Yields each batch's rows and their summary. Where people repeat, it is also given the rows' codes.
Summariser = Callable[[pd.DataFrame, pd.Series | None], Iterable[tuple[pd.DataFrame, S]]]


class ScoringOptions(SurrogateOptions):
    extra_values: PerColumn[CommaList[Cell]] = option(
        {}, "Values of a sensitive column to try although no row has them, as age=8.", "COL=A,B"
    )
    worst: int = option(10, "How many of the worst rows the result shows.", "N", ge=0, le=1000)


def prepare_variants(subject: Subject, options: ScoringOptions) -> Variants:
    with subject.progress.span(0, _training_share(subject)):
        return Variants.of(subject).with_values(options.extra_values, options.seed)


def _with_person(columns: list[str], subject: Subject) -> list[str]:
    return list(dict.fromkeys([*columns, subject.people.column])) if subject.people else columns


def _training_share(subject: Subject) -> float:
    return 0.5 if subject.options.model is None else 0


@dataclass(frozen=True)
class ScoringPass:
    """`sample` holds the rows that are scored if `sampled`, and otherwise a few on which the model was tried."""

    subject: Subject
    variants: Variants
    columns: list[str]
    sample: Sample
    sampled: bool
    chance: Chance | None
    texts: list[TextCounts]

    @classmethod
    def of(
        cls,
        subject: Subject,
        options: ScoringOptions,
        variants: Variants,
        cost: int,
        exporting: bool,
        also: Sequence[str] = (),
    ) -> "ScoringPass":
        """`cost` is the number of scores that each row takes, and `also` names further columns to read."""
        columns = list(dict.fromkeys([*variants.decider.features, *options.sensitive, *also]))
        limit = options.max_rows if "max_rows" in options.model_fields_set else None
        if limit is None and cost > _MANY_VARIANTS and not exporting:
            limit = max(CHECKED_ROWS, _SCORES // cost)
        if subject.text is not None:  # The subject has applied any limit, and its model remembers every text anyway.
            limit = sys.maxsize
        sample = draw_sample(subject.source, _with_person(columns, subject), limit or CHECKED_ROWS, options.seed)
        chance = find_chance(variants.decider, sample.rows)
        texts = count_texts(subject, variants.substitutions, variants.decider.features, sample.rows)
        return cls(subject, variants, columns, sample, limit is not None, chance, texts)

    def without_untested(self) -> "ScoringPass":
        """For text, which is all in the sample: only the rows in which something can change."""
        rows, every = self.sample.rows, self.variants.substitutions
        rows = rows[np.any([it.tested(rows) for it in [it for it in every if it.columns] or every], axis=0)]
        return replace(self, sample=replace(self.sample, rows=rows, total=len(rows)))

    @property
    def rows(self) -> int:
        return len(self.sample.rows) if self.sampled else self.sample.total

    @property
    def who(self) -> str:
        """What decides, as a sentence names it."""
        return "the surrogate" if self.subject.surrogate else "the model"

    def reduce(self, summarise: Summariser[S], activity: str) -> S:
        columns, meter = self.columns, _Meter(self.subject.progress, self.sample.total, activity)
        people = self.subject.people

        def summarise_part(part: pd.DataFrame) -> S:
            codes = None if people is None else pd.Series(people.codes(part), part.index)
            return reduce(operator.add, (meter.passed(*batch) for batch in summarise(part[columns], codes)))

        with self.subject.progress.span(_training_share(self.subject), 1):
            if self.sampled:
                return summarise_part(self.sample.rows)
            return self.subject.source.reduce(summarise_part, _with_person(columns, self.subject))

    @property
    def notes(self) -> list[str]:
        notes = [*self.subject.notes(self.variants.decider), *self.variants.notes]
        if self.sampled and self.sample.notes:
            notes.append(self.sample.notes[0])
        return notes if self.chance is None else [*notes, self.chance.sentence, self.chance.remedy]

    @property
    def text_sentences(self) -> list[str]:
        """How many texts were changed, and why the others were not."""
        return [it.sentence for it in self.texts]

    def text_cautions(self, flipped: int | None) -> list[str]:
        once = (
            "Each distinct text was scored once, so if the function answers at random, as a language model may, some "
            "flips are chance."
        )
        unmeasured = [it.sentence for it in self.texts if not it.swapped]
        return unmeasured + [once] * bool(flipped and self.variants.decider.model.hides_chance)

    @property
    def unseen_sentences(self) -> list[str]:
        """That some attributes are no inputs, so that a zero is not read as a clean bill."""
        decider = self.variants.decider
        inputs = {
            *set(decider.features) - decider.model.ignored.intersection(self.subject.options.sensitive),
            *(it.attribute.name for it in self.variants.substitutions if it.columns),
        }
        names = [name for name in self.columns if name not in inputs]
        if not names:
            return []
        verb, them = ("is no input", "it") if len(names) == 1 else ("are no inputs", "them")
        return [
            f"{listed(names)} {verb} of {self.who}, so changing {them} changes nothing; proxies may still carry {them}."
        ]


def flip_sentence(changed: str, who: str, flipped: int, rows: int, rate: Estimate) -> str:
    value, low, high = (percent(share or 0) for share in (rate.value, rate.low, rate.high))
    interval = "" if rate.low is None else f"; 95% interval {low} to {high}"
    return (
        f"Changing only {changed} changes {who}'s decision for {f'{flipped:,}' if flipped else 'none'} of "
        f"{counted(rows, 'row')} ({value}{interval})."
    )


def shown_values(rows: pd.DataFrame, position: int) -> dict[str, Value | None]:
    """A row's cells as a result shows them."""
    return {str(name): plain(rows[name].iloc[position]) for name in rows.columns[:_SHOWN_COLUMNS]}


@dataclass(frozen=True)
class _Meter:
    """Reports the last row reached. A copy that goes to another process reports nothing."""

    listener: Listener | None = None
    total: int = 1
    activity: str = ""

    def passed(self, rows: pd.DataFrame, summary: S) -> S:
        if self.listener is not None:
            self.listener(min((rows.index[-1] + 1) / self.total, 1), self.activity)
        return summary

    def __reduce__(self) -> tuple[Any, ...]:
        return _Meter, ()
