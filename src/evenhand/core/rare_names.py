"""Names that are themselves a few people's data: a very small group's, and that of a 0/1 column which few have set."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.core.disclosure import is_few
from evenhand.core.result import Record
from evenhand.core.subject import Subject
from evenhand.data.grouping import read_weights
from evenhand.data.groups import FEWEST_PEOPLE, Attribute
from evenhand.data.onehot import binary_columns
from evenhand.data.people import ALONE, People
from evenhand.data.values import Value, meaning
from evenhand.errors import InputError

_GROUP_KEYS = ("group", "reference", "highest", "from_", "to", "reveals")
_NO_NAMES = (bool, int, float)


@dataclass(frozen=True)
class HeadCount:
    """Counts the people who hold each value: exactly where they are few, which is all that is asked of it."""

    weight: str | None
    sampled: bool
    people: People | None

    @classmethod
    def of(cls, subject: Subject) -> "HeadCount":
        return cls(subject.weight, is_sampled(subject), subject.people)

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.weight]), *([self.people.column] if self.people else [])]

    def rows(self, part: pd.DataFrame) -> pd.DataFrame:
        """Each row's person and heads, indexed from 0. A survey weight stands for one head."""
        weights = np.ones(len(part)) if self.weight is None else read_weights(part[self.weight])
        person = self.people.codes(part) if self.people else ALONE
        return pd.DataFrame({"heads": np.sign(weights) if self.sampled else weights, "person": person})

    @staticmethod
    def of_values(rows: pd.DataFrame, name: str, values: np.ndarray, places: Any = slice(None)) -> Counter:
        """`values` are those of the `rows` at `places`. Parts' counts add up, and `totals` then reads them."""
        heads, persons = (rows[it].to_numpy()[places] for it in ("heads", "person"))
        codes, distinct = pd.factorize(values[counted := heads > 0])
        width = int(persons.max(initial=ALONE)) - ALONE + 1
        cells, pairs = pd.factorize(codes * width + persons[counted] - ALONE, sort=True)
        sums, (codes, persons) = np.bincount(cells, heads[counted]), np.divmod(pairs, width)
        first = np.arange(len(codes)) - np.searchsorted(codes, codes) <= FEWEST_PEOPLE
        kept = (it.tolist() for it in (distinct[codes[first]], persons[first] + ALONE, sums[first]))
        return Counter({(name, value, person): total for value, person, total in zip(*kept, strict=True)})

    @staticmethod
    def totals(counts: Counter) -> Counter:
        found: Counter = Counter()
        for (name, value, person), heads in counts.items():
            found[name, value] += heads if person == ALONE else 1
        return found


def is_sampled(subject: Subject) -> bool:
    return getattr(subject.options, "weight_kind", None) == "sampling"


@dataclass(frozen=True)
class RareNames:
    """What stands in for each name: `groups[attribute][group]` and `columns[column]`."""

    groups: dict[str, dict[Value, str]]
    columns: dict[str, str]

    @classmethod
    def of(cls, subject: Subject, typed: Collection[str] = ()) -> "RareNames":
        """A bin's or a pool's name is nobody's value, and what the user `typed` stays."""
        listed = [it for it in subject.attributes if not it.edges]
        flags = [it for it in _flags(subject) if it not in typed]
        heads = HeadCount.of(subject)
        count = partial(_count, attributes=listed, flags=flags, heads=heads)
        columns = list(dict.fromkeys([*subject.options.sensitive, *flags, *heads.columns]))
        people, said = heads.totals(subject.source.reduce(count, columns)), set(map(meaning, typed))
        groups = {}
        for it in listed:
            small = [group for code, group in enumerate(it.known) if people[it.name, code] < FEWEST_PEOPLE]
            own = [group for group in small if meaning(group) in it.code_by_meaning.keys() - said]
            groups[it.name] = _stand_ins(own, "withheld")
        return cls(groups, _stand_ins([it for it in flags if is_few(people[it, "set"])], "withheld column"))

    def out_of(self, value: Any) -> Any:
        """A copy of a result with the stand-ins. Local Law 144's rows name no attribute, and so keep their names."""
        if isinstance(value, Record):
            own = ((key, it) for key, it in vars(value).items() if it is not None and type(it) not in _NO_NAMES)
            fields = {key: self.out_of(item) for key, item in own if key != "provenance"}
            return value.model_copy(update=fields | self._groups_in(value))
        if isinstance(value, list):
            return [self.out_of(item) for item in value]
        if isinstance(value, dict):
            return {self.out_of(key): self.out_of(item) for key, item in value.items()}
        return self._without_columns(value) if isinstance(value, str) else value

    def _groups_in(self, record: Record) -> dict[str, Any]:
        def shown(attribute: str, group: Any) -> Any:
            return self.groups.get(attribute, {}).get(group, group)

        named = {key: item for key, item in vars(record).items() if key in _GROUP_KEYS}
        if attribute := getattr(record, "attribute", None):
            return {key: shown(attribute, item) for key, item in named.items()}
        attributes = getattr(record, "attributes", None)
        return {key: list(map(shown, attributes, item)) for key, item in named.items()} if attributes else {}

    def _without_columns(self, text: str) -> str:
        """Within prose, a name that could be a word of ours counts only where a list or a clause goes on from it."""
        for name in sorted((it for it in self.columns if it in text), key=len, reverse=True):
            after = r"(?=$|[,.;:)'\"]| (and|or|=) | \()" if name.isalpha() else r"(?!\w)"
            text = re.sub(rf"(?<!\w){re.escape(name)}{after}", self.columns[name], text)
        return text


def _stand_ins(names: Sequence[Any], word: str) -> dict[Any, str]:
    return {name: f"[{word} {at}]" if len(names) > 1 else f"[{word}]" for at, name in enumerate(names, 1)}


def _flags(subject: Subject) -> list[str]:
    source = subject.source
    try:
        head = source.head(source.columns)
    except InputError:  # A column that the run never needed is unreadable.
        head = source.head(subject.features)
    flags = binary_columns(head, list(head.columns))
    return flags if subject.people else [it for it in flags if (head[it] == 1).sum() < FEWEST_PEOPLE]


def _count(part: pd.DataFrame, attributes: list[Attribute], flags: list[str], heads: HeadCount) -> Counter:
    rows, counts = heads.rows(part), Counter[Any]()
    for it in attributes:
        counts += heads.of_values(rows, it.name, it.codes(part[it.name]))
    for name in flags:
        places = np.flatnonzero((part[name] == 1).to_numpy(dtype=bool, na_value=False))
        counts += heads.of_values(rows, name, np.full(len(places), "set", dtype=object), places)
    return counts
