"""The variant engine: every version of a row that differs only in its sensitive values, scored in bounded memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand.analyses.levers import Lever, find_lever
from evenhand.analyses.subject import Subject
from evenhand.models.base import MatrixModel
from evenhand.models.decider import Decider, Outputs

MAX_COMBINATIONS = 4096
_VARIANTS_A_BATCH = 1 << 16
_CELLS_A_BATCH = 1 << 23


@dataclass(frozen=True)
class Variants:
    """Variant j of every row takes group `combinations[j, a]` of lever a. In its own group, a row keeps its own value.

    Rows need hold only the model's inputs. The engine pickles, and `dataclasses.replace` swaps its decider.
    """

    decider: Decider
    levers: Sequence[Lever]
    combinations: np.ndarray

    @classmethod
    def of(cls, subject: Subject, decider: Decider | None = None) -> "Variants":
        decider = decider or subject.decider
        levers = [find_lever(subject, attribute, decider.features) for attribute in subject.attributes]
        return cls(decider, levers, _combinations(levers, subject.options.seed))

    def only(self, lever: int) -> "Variants":
        """The engine that varies one attribute. Variant j is then that attribute's group j."""
        return Variants(self.decider, [self.levers[lever]], _combinations([self.levers[lever]], 0))

    @property
    def count(self) -> int:
        return len(self.combinations)

    @property
    def columns(self) -> list[str]:
        """The model inputs that variants change."""
        return list(dict.fromkeys(column for lever in self.levers for column in lever.columns))

    @property
    def notes(self) -> list[str]:
        notes = [note for lever in self.levers for note in lever.notes]
        possible = math.prod(len(lever.attribute.known) for lever in self.levers)
        if self.count < possible:
            notes.append(f"Each row has a random {self.count:,} of its {possible:,} possible variants.")
        return notes

    def make(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The model's inputs for every variant: those of the first row, then those of the second, and so on."""
        inputs = rows[self.decider.features]
        origin = np.repeat(np.arange(len(rows)), self.count)
        made = inputs.iloc[origin].reset_index(drop=True)
        for lever, groups in zip(self.levers, self.combinations.T, strict=True):
            choice = np.tile(groups, len(rows))
            if (own := _own_groups(lever, rows)) is not None:
                choice = np.where(own[origin] == choice, len(lever.settings) + origin, choice)
            for column in lever.columns:
                made[column] = _followed_by(lever.settings[column], inputs[column]).array.take(choice)
        return made

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """For a MatrixModel, every variant's encoded inputs, as (rows, variants, width)."""
        model = self.decider.model
        assert isinstance(model, MatrixModel)
        encoded = model.encode(rows[self.decider.features])
        made = np.repeat(encoded[:, None, :], self.count, axis=1)
        for lever, groups in zip(self.levers, self.combinations.T, strict=True):
            own = _own_groups(lever, rows)
            keeps = None if own is None else np.nonzero(own[:, None] == groups)
            for span, settings in self._encoded_settings(lever, rows):
                made[:, :, span] = settings[groups]
                if keeps is not None:
                    made[keeps[0], keeps[1], span] = encoded[keeps[0], span]
        return made

    def batches(self, rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Outputs]]:
        """Some rows at a time, with values as (rows, variants, classes) and decisions as (rows, variants)."""
        step = max(1, min(_VARIANTS_A_BATCH, _CELLS_A_BATCH // len(self.decider.features)) // self.count)
        for start in range(0, len(rows), step):
            batch = rows.iloc[start : start + step]
            if isinstance(self.decider.model, MatrixModel):
                flat = self.decider.predict_matrix(self.encode(batch).reshape(len(batch) * self.count, -1))
            else:
                flat = self.decider.predict(self.make(batch))
            decisions = None if flat.decisions is None else flat.decisions.reshape(len(batch), self.count)
            yield batch, Outputs(flat.values.reshape(len(batch), self.count, -1), decisions)

    def score(self, rows: pd.DataFrame) -> Outputs:
        """All of `batches` at once, for one or more rows."""
        return Outputs.join([outputs for _, outputs in self.batches(rows)])

    def _encoded_settings(self, lever: Lever, rows: pd.DataFrame) -> list[tuple[slice, np.ndarray]]:
        """Each carrying column's place in the matrix, and what each group puts there."""
        name, model, features = lever.attribute.name, self.decider.model, self.decider.features
        assert isinstance(model, MatrixModel)
        if name not in self._encoded:
            template = rows[features].iloc[[0] * len(lever.settings)].reset_index(drop=True)
            encoded, spans = model.encode(template.assign(**lever.settings)), model.spans(features)
            self._encoded[name] = [(spans[column], encoded[:, spans[column]]) for column in lever.columns]
        return self._encoded[name]

    @cached_property
    def _encoded(self) -> dict[str, list[tuple[slice, np.ndarray]]]:
        return {}


def _own_groups(lever: Lever, rows: pd.DataFrame) -> np.ndarray | None:
    """Each row's group, where a group holds several values and the row must keep its own."""
    attribute = lever.attribute
    if attribute.name not in lever.columns or not (attribute.edges or attribute.notes):
        return None
    return attribute.codes(rows[attribute.name])


def _followed_by(settings: pd.Series, own: pd.Series) -> pd.Series:
    """The settings and then the rows' own values, in the column's type wherever that holds them."""
    if isinstance(own.dtype, pd.CategoricalDtype):
        own = own.cat.add_categories(pd.Index(settings).dropna().unique().difference(own.cat.categories))
    if own.dtype.kind not in "iub" or settings.dtype.kind == own.dtype.kind:
        settings = settings.astype(own.dtype)
    return pd.concat([settings, own], ignore_index=True)


def _combinations(levers: Sequence[Lever], seed: int) -> np.ndarray:
    sizes = [len(lever.attribute.known) for lever in levers]
    if math.prod(sizes) <= MAX_COMBINATIONS:
        return np.indices(sizes).reshape(len(sizes), -1).T
    drawn = np.random.default_rng(seed).integers(sizes, size=(16 * MAX_COMBINATIONS, len(sizes)))
    first_seen = np.sort(np.unique(drawn, axis=0, return_index=True)[1])
    return np.unique(drawn[first_seen[:MAX_COMBINATIONS]], axis=0)
