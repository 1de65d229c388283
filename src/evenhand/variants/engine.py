"""The variant engine: every version of a row that differs only in its sensitive values, scored in bounded memory."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand.core.subject import Subject
from evenhand.core.surrogate import prepare_decider
from evenhand.data.values import Value
from evenhand.errors import InputError
from evenhand.models.base import Answer
from evenhand.models.decider import Decider, Outputs
from evenhand.models.outputs import as_columns, asking
from evenhand.spelling import opt
from evenhand.variants.substitutions import Substitution, find_substitution
from evenhand.variants.text import through_text
from evenhand.wording import listed

MAX_COMBINATIONS = 4096
_VARIANTS_A_BATCH = 1 << 18
_CELLS_A_BATCH = 1 << 22
_KEPT_BYTES = 1 << 24
# Matrix products are quickest on a multiple of this many rows.
_ALIGNED = 16
# With fewer variants a row, or more distinct rows, finding twins costs more than it saves.
_VARIANTS_FOR_TWINS, _MOSTLY_DISTINCT = 8, 0.95

# For each substitution, each row's own group where the row must keep its own values, or None.
OwnGroups = list[np.ndarray | None]


@dataclass(frozen=True)
class Variants:
    """Variant j of every row takes group `combinations[j, a]` of attribute a. In its own group, a row keeps its value.

    Rows need hold only the model's inputs. The engine pickles, and `dataclasses.replace` swaps its decider.
    """

    decider: Decider
    substitutions: Sequence[Substitution]
    combinations: np.ndarray

    @classmethod
    def of(cls, subject: Subject, decider: Decider | None = None) -> "Variants":
        decider = decider or prepare_decider(subject)
        substitutions = [find_substitution(subject, attribute, decider.features) for attribute in subject.attributes]
        _require_separate(substitutions)
        substitutions = through_text(subject, substitutions, decider.features)
        return cls(decider, substitutions, distinct_rows(substitutions, subject.options.seed))

    def with_values(self, extra: Mapping[str, Sequence[Value]], seed: int) -> "Variants":
        """The engine that also tries values that no row has, given by attribute."""
        names = [substitution.attribute.name for substitution in self.substitutions]
        if stray := [name for name in extra if name not in names]:
            raise InputError(
                f"{opt('extra_values')} names '{stray[0]}', which is not a sensitive column ({listed(names)})."
            )
        if not extra:
            return self
        substitutions = [
            it.with_values(extra[name]) if name in extra else it
            for name, it in zip(names, self.substitutions, strict=True)
        ]
        return Variants(self.decider, substitutions, distinct_rows(substitutions, seed))

    def only(self, substitution: int) -> "Variants":
        """The engine that varies one attribute. Variant j is then that attribute's group j."""
        return Variants(
            self.decider, [self.substitutions[substitution]], distinct_rows([self.substitutions[substitution]], 0)
        )

    @property
    def count(self) -> int:
        return len(self.combinations)

    @property
    def possible(self) -> int:
        """How many variants there would be if none were left out."""
        return math.prod(len(substitution.settings) for substitution in self.substitutions)

    @property
    def columns(self) -> list[str]:
        """The model inputs that variants change."""
        return list(dict.fromkeys(column for substitution in self.substitutions for column in substitution.columns))

    @property
    def notes(self) -> list[str]:
        notes = [note for substitution in self.substitutions for note in substitution.notes]
        if self.possible > MAX_COMBINATIONS:
            notes.append(f"Each row has a random sample of {self.count:,} of its {self.possible:,} possible variants.")
        return notes

    def make(self, rows: pd.DataFrame, chosen: np.ndarray | None = None) -> pd.DataFrame:
        """The model's inputs for every variant, or each row's `chosen`: the first row's, the second's, and so on."""
        inputs = rows[self.decider.features]
        origin = np.repeat(np.arange(len(rows)), self.count if chosen is None else chosen.shape[1])
        made = inputs.take(origin)
        made.index = pd.RangeIndex(len(origin))
        for substitution, groups, own in zip(
            self.substitutions, self.combinations.T, self._own_groups(rows), strict=True
        ):
            choice = np.tile(groups, len(rows)) if chosen is None else groups.take(chosen.reshape(-1))
            substitution.rewrite(made, rows, origin, choice)
            if own is not None:
                choice = np.where(own[origin] == choice, len(substitution.settings) + origin, choice)
            for column in substitution.settings:
                made[column] = (
                    _followed_by(substitution.settings[column], inputs[column]).take(choice).set_axis(made.index)
                )
        # A model of text says on which row it fails.
        return made.set_axis(rows.index[origin]) if self.decider.model.takes_text else made

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """For a MatrixModel, every variant's encoded inputs, as (rows, variants, width)."""
        return self._spread(rows, self.decider.model.encode(rows[self.decider.features]), self._own_groups(rows))

    def batches(self, rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Outputs]]:
        """Some rows at a time, with values as (rows, variants, classes) and decisions as (rows, variants)."""
        decider = self.decider
        width = max(len(decider.features), len(decider.outcomes.classes) if decider.outcomes else 1)
        step = max(1, min(_VARIANTS_A_BATCH, _CELLS_A_BATCH // width) // self.count)
        distinct, copies = self._distinct
        if len(rows) > step:
            # Once it has freed so large a block, glibc keeps a batch's memory for the next, and faults no page again.
            np.empty(_KEPT_BYTES, dtype=np.uint8)

        def score(some: pd.DataFrame) -> Outputs:
            with decider.naming_failures():
                return distinct._score_batch(some)

        models, twins = distinct._twins(rows, step)
        shared = score(rows.iloc[models]) if len(models) else None
        for start in range(0, len(rows), step):
            batch, known = rows.iloc[start : start + step], twins[start : start + step]
            if shared is None:
                outputs = score(batch)
            else:
                outputs = _take_rows(shared, known)
                if len(new := np.flatnonzero(known < 0)):
                    _put_rows(outputs, new, score(batch.iloc[new]))
            yield batch, outputs if copies is None else pick(outputs, slice(None), copies)

    def score(self, rows: pd.DataFrame) -> Outputs:
        """All of `batches` at once, for one or more rows."""
        return Outputs.join([outputs for _, outputs in self.batches(rows)])

    def alone(self, rows: pd.DataFrame, outputs: Outputs) -> list[Outputs]:
        """For each attribute, what `only(attribute).score(rows)` gives, taken from `outputs` where they hold it.

        The rows must hold the sensitive columns.
        """
        if len(self.substitutions) == 1:
            return [outputs]
        sizes = [len(substitution.settings) for substitution in self.substitutions]
        own = [
            substitution.groups_of(rows) if substitution.columns else np.zeros(len(rows), dtype=int)
            for substitution in self.substitutions
        ]
        if self.count < self.possible or min(groups.min() for groups in own) < 0:
            return [self.only(substitution).score(rows) for substitution in range(len(sizes))]
        unchanged = np.arange(len(rows)) * self.count + np.ravel_multi_index(own, sizes)
        steps = [math.prod(sizes[substitution + 1 :]) for substitution in range(len(sizes))]
        return [
            _take(outputs, (unchanged - step * groups)[:, None] + step * np.arange(size))
            for size, step, groups in zip(sizes, steps, own, strict=True)
        ]

    @cached_property
    def _distinct(self) -> tuple["Variants", np.ndarray | None]:
        """Variants that differ only in attributes that are no inputs are scored once, and so agree exactly."""
        moving = np.array([bool(substitution.columns) for substitution in self.substitutions])
        if moving.all():
            return Variants(self.decider, self.substitutions, self.combinations), None
        distinct, copies = np.unique(self.combinations * moving, axis=0, return_inverse=True)
        return Variants(self.decider, self.substitutions, distinct), copies.ravel()

    def _twins(self, rows: pd.DataFrame, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows that differ only in what variants replace have the same variants, which need scoring only once.

        Returns a row from each of the `most` largest sets of such twins, and each row's set or -1.
        """
        model, none = self.decider.model, (np.empty(0, dtype=np.intp), np.full(len(rows), -1))
        if self.count < _VARIANTS_FOR_TWINS or len(rows) <= most or not model.takes_matrix or model.draws:
            return none
        kept = {*self.decider.features} - {name for it in self.substitutions if not it.mixed for name in it.columns}
        own = [groups for groups in self._own_groups(rows) if groups is not None]
        sets = np.zeros(len(rows), dtype=np.int64)
        for cells in (*own, *(rows[name] for name in self.decider.features if name in kept)):
            codes, values = pd.factorize(cells, use_na_sentinel=False)
            sets, found = pd.factorize(sets * len(values) + codes)
            if len(found) > _MOSTLY_DISTINCT * len(rows):
                return none
        _, first, sizes = np.unique(sets, return_index=True, return_counts=True)
        largest = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes > 1))]
        return first[largest], pd.Index(largest).get_indexer(sets)

    def _score_batch(self, rows: pd.DataFrame) -> Outputs:
        if self.decider.model.takes_matrix:
            flat = self.decider.read(self._answer(rows), len(rows) * self.count)
        else:
            flat = self.decider.predict(self.make(rows))
        decisions = None if flat.decisions is None else flat.decisions.reshape(len(rows), self.count)
        return Outputs(flat.values.reshape(len(rows), self.count, -1), decisions)

    def _answer(self, rows: pd.DataFrame) -> Answer:
        """A MatrixModel's answers, joined so that they are checked and read in one go."""
        model, values, decisions = self.decider.model, [], []
        with getattr(model, "evaluating", nullcontext)():
            ask = model.matrix_answerer()
            for matrix in self._matrices(rows):
                answer = asking(ask, matrix)
                values.append(as_columns(answer.values, len(matrix)))
                if answer.decisions is not None:
                    decisions.append(as_columns(answer.decisions, len(matrix)))
        return Answer(asking(np.concatenate, values), np.concatenate(decisions) if decisions else None)

    def _matrices(self, rows: pd.DataFrame) -> Iterator[np.ndarray]:
        """The encoded variants in pieces of the model's own batch size, which stay in the processor's cache."""
        model = self.decider.model
        encoded, own = model.encode(rows[self.decider.features]), self._own_groups(rows)
        step = max(1, model.batch_rows // self.count)
        step -= step % _ALIGNED if step > _ALIGNED else 0
        for piece in (slice(start, start + step) for start in range(0, len(rows), step)):
            made = self._spread(rows, encoded[piece], [groups if groups is None else groups[piece] for groups in own])
            made = made.reshape(-1, encoded.shape[1])
            yield from (made[start : start + model.batch_rows] for start in range(0, len(made), model.batch_rows))

    def _spread(self, rows: pd.DataFrame, encoded: np.ndarray, own_groups: OwnGroups) -> np.ndarray:
        made = np.repeat(encoded[:, None, :], self.count, axis=1)
        for substitution, groups, own in zip(self.substitutions, self.combinations.T, own_groups, strict=True):
            keeps = None if own is None else np.nonzero(own[:, None] == groups)
            for span, settings in self._encoded_settings(substitution, groups, rows):
                made[:, :, span] = settings
                if keeps is not None:
                    made[keeps[0], keeps[1], span] = encoded[keeps[0], span]
        return made

    def _own_groups(self, rows: pd.DataFrame) -> OwnGroups:
        return [it.groups_of(rows) if it.mixed and it.attribute.name in rows else None for it in self.substitutions]

    def _encoded_settings(
        self, substitution: Substitution, groups: np.ndarray, rows: pd.DataFrame
    ) -> list[tuple[slice, np.ndarray]]:
        """Each carrying column's place in the matrix, and what each variant puts there."""
        name, model, features = substitution.attribute.name, self.decider.model, self.decider.features
        if name not in self._encoded:
            template = rows[features].take([0] * len(substitution.settings)).reset_index(drop=True)
            for column in substitution.columns:
                template[column] = substitution.settings[column]
            encoded, spans = model.encode(template), model.spans(features)
            self._encoded[name] = [(spans[column], encoded[groups, spans[column]]) for column in substitution.columns]
        return self._encoded[name]

    @cached_property
    def _encoded(self) -> dict[str, list[tuple[slice, np.ndarray]]]:
        return {}


def pick(outputs: Outputs, *index: np.ndarray | slice) -> Outputs:
    """Index the outputs by row, or by row and variant."""
    return Outputs(outputs.values[index], None if outputs.decisions is None else outputs.decisions[index])


def _take(outputs: Outputs, positions: np.ndarray) -> Outputs:
    """Variants by their positions among those of all rows. It is several times faster than `pick`."""
    values = [outputs.values[..., column].ravel().take(positions) for column in range(outputs.values.shape[2])]
    decisions = None if outputs.decisions is None else outputs.decisions.ravel().take(positions)
    return Outputs(np.moveaxis(np.array(values), 0, 2), decisions)


def _take_rows(outputs: Outputs, rows: np.ndarray) -> Outputs:
    """Each class's values stay together in memory, as a decider gives them."""
    values = np.moveaxis(np.moveaxis(outputs.values, 2, 0).take(rows, axis=1), 0, 2)
    return Outputs(values, None if outputs.decisions is None else outputs.decisions[rows])


def _put_rows(outputs: Outputs, rows: np.ndarray, new: Outputs) -> None:
    for column in range(new.values.shape[2]):
        outputs.values[rows, :, column] = new.values[..., column]
    if outputs.decisions is not None:
        outputs.decisions[rows] = new.decisions


def _followed_by(settings: pd.Series, own: pd.Series) -> pd.Series:
    """The settings and then the rows' own values, in the column's type wherever that holds them."""
    values = pd.Series(np.asarray(settings)) if isinstance(settings.dtype, pd.CategoricalDtype) else settings
    if isinstance(own.dtype, pd.CategoricalDtype):
        own = own.cat.add_categories([value for value in values.dropna().unique() if value not in own.cat.categories])
    return pd.concat([values.astype(own.dtype) if _fits(values, own) else values, own], ignore_index=True)


def _fits(values: pd.Series, own: pd.Series) -> bool:
    """Whether the column's type holds the values. Whole numbers may come as floats, from a part that had blanks."""
    if own.dtype.kind not in "iub" or values.dtype == own.dtype:
        return True
    return bool(values.notna().all() and (values.astype(float).to_numpy().astype(own.dtype.type) == values).all())


def _require_separate(substitutions: Sequence[Substitution]) -> None:
    for first, second in itertools.combinations(substitutions, 2):
        if shared := [column for column in first.columns if column in second.columns]:
            raise InputError(
                f"{first.attribute.name} and {second.attribute.name} both reach the model through {listed(shared)}, so "
                f"they cannot change apart. Name one of them with {opt('sensitive')}, or a one-hot block by its common "
                "prefix."
            )


def distinct_rows(substitutions: Sequence[Substitution], seed: int) -> np.ndarray:
    sizes = [len(substitution.settings) for substitution in substitutions]
    if math.prod(sizes) <= MAX_COMBINATIONS:
        return np.indices(sizes).reshape(len(sizes), -1).T
    drawn = np.random.default_rng(seed).integers(sizes, size=(16 * MAX_COMBINATIONS, len(sizes)))
    return np.unique(pd.DataFrame(drawn).drop_duplicates().to_numpy()[:MAX_COMBINATIONS], axis=0)
