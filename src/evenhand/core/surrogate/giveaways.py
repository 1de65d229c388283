"""Columns that are no cause of anything: IDs, and copies of the decision, the outcome or an attribute."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from evenhand.core.result import Record
from evenhand.core.subject import Subject
from evenhand.data.columns import is_continuous, is_identifier, is_number
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.names import named_as, names_rows, words
from evenhand.data.sampling import Sample
from evenhand.data.values import meaning
from evenhand.deadline import check_time
from evenhand.wording import listed

Kind = Literal["attribute", "decision", "outcome", "identifier"]

# The share of the original's variance that a copy explains. A close proxy is a finding, so an attribute needs more.
_LEAST: dict[Kind, float] = {"attribute": 0.95, "decision": 0.85, "outcome": 0.85}
# A strong cause also follows the original, so a coarser or rescaled copy must do so all but exactly.
_DERIVED = 0.98
_MOST_LEVELS = 50
_MOST_ROWS = 10_000
_NAMES = {"name", "first", "last", "surname", "forename", "firstname", "lastname", "fullname"}
_WHOSE_NAMES = {"full", "given", "family", "middle", "applicant", "candidate", "customer", "employee", "person"}


class Giveaway(Record):
    column: str
    kind: Kind = Field(description="What it is a copy of, or that it only tells rows or people apart.")
    of: str | None = Field(default=None, description="The column that it copies.")
    exact: bool = Field(default=False, description="It tells the original's class or group in every row tried.")
    kept: bool = Field(description="It is still an input: the model takes it, or it was named as a feature.")


def find_giveaways(subject: Subject, sample: Sample, features: Sequence[str], own_model: bool) -> list[Giveaway]:
    """Those among `features`. With `own_model`, they are its inputs, which may well fix its decisions."""
    key = "giveaways", own_model, *features
    return list(subject.remembered(key, sample, lambda: _search(subject, sample, features, own_model)))


def _search(subject: Subject, sample: Sample, features: Sequence[str], own_model: bool) -> list[Giveaway]:
    options, rows = subject.options, sample.at_most(_MOST_ROWS).rows
    originals: list[tuple[Kind, str, list[pd.Series]]] = []
    for attribute in subject.attributes:
        codes = pd.Series(attribute.codes(rows[attribute.name]), rows.index)
        known = codes.between(0, len(attribute.known) - 1)
        originals.append(("attribute", attribute.name, [codes[known].astype(str), rows[attribute.name][known]]))
    roles: dict[Kind, str | None] = {"decision": None if own_model else options.prediction, "outcome": options.label}
    for kind, name in roles.items():
        if name is not None:
            cells = rows[name].dropna()
            cut = [cells >= options.threshold] if options.threshold is not None and is_number(cells) else []
            originals.append((kind, name, [cells, *cut]))
    forms = [
        (kind, name, [(rows.index.isin(it.index), _Cells.of(it)) for it in each]) for kind, name, each in originals
    ]
    stated = {*options.sensitive, *(it for block in subject.blocks.values() for it in block.columns)}
    stated |= {name for names in options.encoded.values() for name in names}
    # A column that marks one group of several, as a language may, is a proxy. Only an amount has bands.
    unbanded = {it.name for it in subject.attributes if not it.edges}
    found = []
    for column in (name for name in features if name not in stated):
        check_time()
        kept = own_model or column in options.feature
        own = _Cells.of(rows[column])
        identifier = identifies(sample.rows[column])
        # An ID's order copies whatever the table is sorted by. Only its blanks tell, as in a date of hiring.
        own = _Cells(np.sign(own.levels), False) if identifier else own
        for kind, name, each in forms:
            pairs = [(own.among(known), form) for known, form in each]
            tells = max(ours.explains(theirs) for ours, theirs in pairs)
            if tells >= _LEAST[kind] or (name not in unbanded and any(ours.derives_from(it) for ours, it in pairs)):
                # With the attribute itself excluded, its copy is all that a surrogate has of it.
                kept |= kind == "attribute" and name not in [*features, *subject.blocks]
                found.append(Giveaway(column=column, kind=kind, of=name, exact=tells > 1 - 1e-9, kept=kept))
                break
        else:
            if identifier and not (own_model and column in subject.prose):
                found.append(Giveaway(column=column, kind="identifier", kept=kept))
    return found


def identifies(column: pd.Series) -> bool:
    """Whether a column tells rows or people apart, allowing for people who come more than once."""
    if is_continuous(column):
        return False
    if is_identifier(column):
        return True
    name, distinct, count = str(column.name), column.nunique(), column.count()
    if distinct <= _MOST_LEVELS:
        return False
    said = set(words(name))
    if names_rows(name):
        return distinct >= count / 5
    if is_number(column):
        return words(name)[-1:] in (["number"], ["no"]) and distinct > count / 2
    personal = bool(said & _NAMES) and said <= _NAMES | _WHOSE_NAMES
    return personal or (distinct > count / 2 and named_as(name) != "code")


def left_out(found: Collection[Giveaway]) -> set[str]:
    return {it.column for it in found if not it.kept}


def cautions(found: Collection[Giveaway]) -> list[str]:
    """A sentence for each column that is copied. An ID changes a conclusion only if it is an input."""
    copies: dict[tuple[Kind, str, bool], list[str]] = {}
    for it in found:
        if it.of is not None:
            copies.setdefault((it.kind, it.of, it.kept), []).append(it.column)
    taken = [it.column for it in found if it.kind == "identifier" and it.kept]
    ids = f"An ID is among the inputs ({listed(taken)}). It is no real cause, and may reflect how the table was sorted."
    return [_caution(*key, columns) for key, columns in copies.items()] + [ids] * bool(taken)


def _caution(kind: Kind, original: str, kept: bool, columns: list[str]) -> str:
    who = listed(columns) if len(columns) == 1 else f"Each of {listed(columns)}"
    if kind == "attribute":
        use = f"using it is much like using {original}" if kept else "it is not counted as a separate cause or proxy"
        return f"{who} is {original} in another form, or nearly so: {use}."
    opening = f"{who} looks like a copy of the {'decision' if kind == 'decision' else 'recorded outcome'} ({original})"
    if not kept:
        return (
            f"{opening} and is left out of the causes. If it came before and was used to decide, it is the main cause."
        )
    if kind == "decision":
        return f"{opening}, yet is an input, so it may hide the real causes."
    return f"{opening}, yet is an input: unless it is known before the decision, accuracy and error rates mislead."


def giveaway_notes(found: Collection[Giveaway]) -> list[str]:
    notes = cautions(found)
    if identifiers := [it.column for it in found if it.kind == "identifier" and not it.kept]:
        notes.append(f"Taken for IDs, and left out: {listed(identifiers, most=20)}.")
    return notes + ["A column that was left out is kept if the features are listed by name."] * bool(left_out(found))


@dataclass(frozen=True)
class _Cells:
    """A column as `levels`, numbered from 1 with 0 for a blank. Those of numbers are in order."""

    levels: np.ndarray
    ordered: bool

    @classmethod
    def of(cls, column: pd.Series) -> "_Cells":
        ordered = is_number(column) or column.dtype.kind == "M"
        codes, distinct = pd.factorize(column, sort=ordered)
        if not ordered:
            codes = pd.factorize(pd.Series([*map(meaning, distinct), None], dtype=object))[0][codes]
        return cls(codes + 1, ordered)

    def among(self, rows: np.ndarray) -> "_Cells":
        return _Cells(self.levels[rows], self.ordered)

    @property
    def few(self) -> bool:
        return bool(self.levels.max(initial=0) <= _MOST_LEVELS)

    @property
    def ranks(self) -> np.ndarray:
        """Among the cells that are not blank. Ties share their middle rank."""
        sizes = np.bincount(self.levels, self.levels > 0)
        return (sizes.cumsum() - sizes / 2)[self.levels]

    def explains(self, other: "_Cells") -> float:
        """Goodman and Kruskal's tau: the share of the variance in the other's classes, less what chance would give."""
        classes, count = other.levels, len(other.levels)
        if not other.few or count - np.bincount(classes, minlength=1).max() < FEWEST_PEOPLE:
            return 0.0
        cells = self._cut_like(classes) if self.ordered else self.levels if self.few else np.sign(self.levels)
        width = classes.max() + 1
        table = np.bincount(cells * width + classes, minlength=(cells.max() + 1) * width).reshape(-1, width) * 1.0
        table = table[table.any(axis=1)]
        if (spare := count - len(table)) < count / 2:
            return 0.0
        within = count - ((table**2).sum(axis=1) / table.sum(axis=1)).sum()
        return float(1 - within / spare / ((count - (table.sum(axis=0) ** 2).sum() / count) / (count - 1)))

    def _cut_like(self, classes: np.ndarray) -> np.ndarray:
        """Numbers cut into one run for each class, as a score is cut into decisions. Blanks stay apart."""
        filled, ranks = self.levels > 0, self.ranks
        sizes = np.bincount(classes, filled)
        order = np.argsort(np.bincount(classes, ranks * filled) / np.maximum(sizes, 1))
        return np.where(filled, 1 + np.searchsorted(sizes[order].cumsum(), ranks), 0)

    def derives_from(self, other: "_Cells") -> bool:
        """Whether it is the other in bands, or on another scale."""
        if other.explains(self) >= _DERIVED:
            return True
        both = (self.levels > 0) & (other.levels > 0)
        if not (self.ordered and other.ordered) or both.sum() < max(len(both) / 2, 4 * FEWEST_PEOPLE):
            return False
        ranks = [it.among(both).ranks for it in (self, other)]
        return all(map(np.ptp, ranks)) and bool(np.corrcoef(ranks[0], ranks[1])[0, 1] ** 2 >= _DERIVED)
