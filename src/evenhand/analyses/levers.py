"""How each sensitive attribute reaches the model: its own column, a code, one-hot columns, or not at all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.analyses.subject import Subject
from evenhand.data.columns import numbers, words
from evenhand.data.groups import MAX_GROUPS, Attribute
from evenhand.data.onehot import find_blocks
from evenhand.data.ranks import Ranks
from evenhand.data.source import Source
from evenhand.data.tally import Tally, TooManyValues
from evenhand.data.values import show
from evenhand.errors import InputError
from evenhand.wording import listed


@dataclass(frozen=True)
class Lever:
    """`settings` has a row for each known group and a column for each model input that carries the attribute."""

    attribute: Attribute
    settings: pd.DataFrame

    @property
    def columns(self) -> list[str]:
        return list(self.settings.columns)

    @property
    def notes(self) -> list[str]:
        name = self.attribute.name
        if not self.columns:
            return [
                f"{name} is no input of the model, so changing it alone changes nothing. "
                "Proxies may still carry it: scan and parity test for that."
            ]
        notes = [] if self.columns == [name] else [f"{name} reaches the model through {listed(self.columns)}."]
        if self.attribute.edges and name in self.columns:
            medians = listed(show(float(value)) for value in self.settings[name])
            notes.append(f"A variant in another bin of {name} takes that bin's median: {medians}.")
        return notes


def find_lever(subject: Subject, attribute: Attribute, features: list[str]) -> Lever:
    name, source = attribute.name, subject.source
    stated = subject.blocks[name].columns if name in subject.blocks else subject.options.encoded.get(name)
    candidates = stated or _candidates(subject, attribute, features)
    settings = pd.DataFrame(index=range(len(attribute.known)))
    for column in dict.fromkeys([name, *candidates]):
        if column not in features:
            continue
        if column == name and attribute.edges:
            settings[column] = _bin_medians(source, attribute)
        elif (values := _group_values(source, attribute, column, strict=column != name and not stated)) is not None:
            settings[column] = values
    _require_whole_block(subject, name, list(settings.columns), features)
    return Lever(attribute, settings)


def _candidates(subject: Subject, attribute: Attribute, features: list[str]) -> list[str]:
    """Inputs named after the attribute or one of its groups, and its one-hot siblings."""
    names = [words(attribute.name), *(words(group) for group in attribute.known if isinstance(group, str))]
    others = [column for column in features if column not in subject.options.sensitive]
    alike = [column for column in others if any(name and set(name) <= set(words(column)) for name in names)]
    return [*alike, *(column for column in _siblings(subject, attribute.name, features) if column in others)]


def _siblings(subject: Subject, name: str, features: list[str]) -> list[str]:
    if name not in features:
        return []
    blocks = find_blocks(subject.source.head(features)[features])
    return next(
        ([column for column in block.columns if column != name] for block in blocks if name in block.columns), []
    )


def _require_whole_block(subject: Subject, name: str, carriers: list[str], features: list[str]) -> None:
    if loose := [column for column in _siblings(subject, name, features) if column not in carriers]:
        (block,) = find_blocks(subject.source.head(features)[[name, *_siblings(subject, name, features)]])
        raise InputError(
            f"'{name}' is one level of a one-hot block with {listed(loose)}, so it cannot change alone. "
            f"Name the whole block: --sensitive {block.name}."
        )


def _group_values(source: Source, attribute: Attribute, column: str, strict: bool) -> np.ndarray | None:
    """Each group's commonest value in a column. If `strict`, None unless the attribute alone fixes the value."""
    name = attribute.name

    def summarise(part: pd.DataFrame) -> Tally:
        keys = {"group": attribute.codes(part[name]), "value": part[column]}
        return Tally.of(keys, None, {"value": 4 * MAX_GROUPS})

    try:
        tally = source.reduce(summarise, [name, column])
    except TooManyValues:
        if strict:
            return None
        raise InputError(f"Column '{column}' (--encoded) has too many values to be a code for {name}.") from None
    tally = tally.where(tally.keys["group"] < len(attribute.known))
    if strict and (len(tally) > len(attribute.known) or len(pd.unique(tally.keys["value"])) < 2):
        return None
    commonest_first = np.lexsort((tally.keys["value"].astype(str), -tally.weights, tally.keys["group"]))
    first = np.unique(tally.keys["group"][commonest_first], return_index=True)[1]
    return pd.Series(tally.keys["value"][commonest_first[first]]).infer_objects().to_numpy()


def _bin_medians(source: Source, attribute: Attribute) -> np.ndarray:
    """The lower of the two middle values where they differ, so that each median is a value that occurs."""
    name = attribute.name
    ranks = Ranks.of(source, [name], lambda part: (numbers(part[name], "--sensitive"), None))
    sizes = source.reduce(lambda part: Tally.of({"group": attribute.codes(part[name])}), [name])
    counts = np.bincount(sizes.keys["group"], sizes.weights)[: len(attribute.known)]
    starts = np.cumsum(counts) - counts
    medians = np.array([ranks.at(start + (count - 1) // 2).value for start, count in zip(starts, counts, strict=True)])
    return medians.astype(np.int64) if source.head([name])[name].dtype.kind in "iu" else medians
