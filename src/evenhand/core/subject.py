"""The data and model under audit. Each part is loaded when first needed, and shared by all analyses of a run."""

import copy
import importlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from evenhand.core.comparison import Comparison
from evenhand.core.option_types import as_list, describe_options
from evenhand.core.options import ImageOptions, Options, SurrogateOptions, WeightOptions
from evenhand.core.progress import Listener, Progress
from evenhand.core.quantities import find_quantities, with_quantities
from evenhand.core.result import SurrogateQuality
from evenhand.core.sources import decode_blocks, open_source
from evenhand.core.stopping import Clock
from evenhand.data.binning import Binning
from evenhand.data.grouping import Grouping, require_two_groups
from evenhand.data.groups import Attribute
from evenhand.data.images import PATH_COLUMN
from evenhand.data.names import likely_sensitive, require_columns
from evenhand.data.notation import Notation
from evenhand.data.noticing import notice_person
from evenhand.data.outcomes import MAX_CLASSES
from evenhand.data.people import People, at_most_each
from evenhand.data.pictures import Folder
from evenhand.data.profile import Profile
from evenhand.data.sampling import Sample, draw_sample
from evenhand.data.source import Derived, DerivedSource, FilteredSource, Kind, RowFilter, Source
from evenhand.data.strays import require_settled_classes
from evenhand.data.where import Reading, WhereSource
from evenhand.errors import InputError
from evenhand.models.base import Model
from evenhand.models.binding import bind
from evenhand.models.decider import Decider
from evenhand.models.heads import Expectations
from evenhand.models.inputs import as_trained
from evenhand.models.ordering import require_trained_order
from evenhand.spelling import opt
from evenhand.wording import counted, listed

if TYPE_CHECKING:
    from evenhand.core.text import Text

_T = TypeVar("_T")


def _text() -> Any:
    """Loaded late, since a table of decisions needs none of it."""
    return importlib.import_module("evenhand.core.text")


class Subject:
    """Its `options` name each column as the table does, so analyses take those and not the ones that it was given."""

    def __init__(self, data: Any, options: Options, listener: Listener | None = None) -> None:
        self.clock = Clock(getattr(options, "time_limit", None))
        stored = open_source(data, options)
        self.data, self.options = data, options.among(stored.columns)
        self.progress = Progress(listener)
        self.weight = self.options.narrowed(WeightOptions).weight
        self._stored, self.blocks = decode_blocks(stored, self.options)
        self.filtered = None
        if options.where:
            reading = Reading(options.decimal, options.date_order, options.missing)
            self._stored = self.filtered = WhereSource(self._stored, options.where, reading)
        self.text: Text | None = None
        if options.text is not None or options.terms is not None:
            self._stored, self.options, self.text = _text().open_text(self._stored, self.options)
        self._profiles: dict[str, Profile] = {}
        self._groups: dict[str, Attribute] = dict(self.text.defined) if self.text else {}
        self._found: dict[Hashable, tuple[object, Any]] = {}
        self.stand_in: tuple[Decider, SurrogateQuality] | None = None
        self.focus: Comparison | None = None  # In an audit, what the conclusion compares.
        self._check_columns()

    def narrowed(self, keep: RowFilter) -> "Subject":
        """Some of the rows, with the groups, classes and model of the whole table."""
        if self.model is not None:
            with suppress(InputError):  # Beside a prediction column, the model may never be needed.
                _ = self.decider
        _ = self.people
        part = self._copy("sample")
        part._groups = {it.name: it for it in self.attributes}
        part.attributes, part.source = self.attributes, FilteredSource(self.source, keep)
        part._stored = FilteredSource(self._stored, keep)
        return part

    def with_options(self, options: Options, columns: dict[str, Derived] | None = None) -> "Subject":
        """The same rows and groups, with other decisions: another cut, model or column, which `columns` may add."""
        same_model = options.model is self.options.model
        other = self._copy(
            "source", "_quantities", "_inputs", "features", "prose", "decider", "sample", *["model"] * (not same_model)
        )
        other.options, other.stand_in, other._profiles = options, None, {}
        other._stored = DerivedSource(self._stored, columns) if columns else self._stored
        other._check_columns()
        return other

    def _copy(self, *stale: str) -> "Subject":
        other = copy.copy(self)
        other._found = {}
        for name in stale:
            vars(other).pop(name, None)
        return other

    def remembered(self, key: Hashable, about: object, find: Callable[[], _T]) -> _T:
        """What several analyses ask of the same rows and options. It is found again if it is `about` another object."""
        if key not in self._found or self._found[key][0] is not about:
            self._found[key] = about, find()
        return self._found[key][1]

    @property
    def kind(self) -> Kind:
        return self._stored.kind

    @property
    def columns(self) -> list[str]:
        return self._stored.columns

    def _check_columns(self) -> None:
        options, columns = self.options, self._stored.columns
        self._check_membership()
        if not options.sensitive and not self.membership:
            likely = likely_sensitive(columns)
            hint = f"Likely columns: {listed(likely)}." if likely else f"The columns are {listed(columns, most=20)}."
            raise InputError(f"Name at least one sensitive column with {opt('sensitive')}. {hint}")
        roles = {opt("label"): [options.label], opt("prediction"): [options.prediction], opt("weight"): [self.weight]}
        roles[opt("person")] = [self._stated_person]
        require_columns(options.sensitive, columns, opt("sensitive"))
        require_columns(options.feature, columns, opt("feature"))
        require_columns(options.exclude, columns, opt("exclude"))
        require_columns([name for names in options.encoded.values() for name in names], columns, opt("encoded"))
        for role in (it for it, names in roles.items() if it != opt("person") and names == [self._stated_person or ""]):
            raise InputError(f"Column '{options.person}' is named by both {role} and {opt('person')}. Choose one role.")
        for role, names in roles.items():
            require_columns(names, columns, role)
            if names[0] in options.sensitive:
                raise InputError(
                    f"Column '{names[0]}' is named by both {opt('sensitive')} and {role}. Choose one role for it."
                )

    @property
    def membership(self) -> dict[str, list[str]]:
        """Attributes that were never recorded, with their columns of probabilities."""
        return getattr(self.options, "membership", {})

    @property
    def probabilities(self) -> list[str]:
        return [name for names in self.membership.values() for name in names]

    def _check_membership(self) -> None:
        options = self.options
        require_columns(self.probabilities, self._stored.columns, opt("membership"))
        roles: dict[str, Any] = {"sensitive": options.sensitive, "label": [options.label]}
        for role, names in (roles | {"prediction": [options.prediction], "weight": [self.weight]}).items():
            if both := [it for it in [*self.membership, *self.probabilities] if it in names]:
                raise InputError(f"'{both[0]}' is named by both {opt('membership')} and {opt(role)}. Choose one.")

    @property
    def _stated_person(self) -> str | None:
        name = self.options.person
        return None if name not in self._stored.columns and str(name).casefold() == "none" else name

    @cached_property
    def person(self) -> str | None:
        """The column that tells whose each row is, as declared or noticed."""
        options, specs = self.options, describe_options(type(self.options))
        if options.person is not None or self._counts is not None:
            return self._stated_person
        roles = [it.name for it in specs if it.metavar == "COL" and it.name not in ("feature", "exclude")]
        taken = [name for role in roles for name in as_list(getattr(options, role))]
        found = notice_person(self._stored, options.sensitive, [*taken, *[PATH_COLUMN] * (self.kind == "images")])
        # Prose that repeats is a model's input, and no ID.
        return (
            None
            if found and options.model is not None and _text().prose_columns(self._stored.head([found])[[found]])
            else found
        )

    @property
    def _counts(self) -> str | None:
        return None if getattr(self.options, "weight_kind", None) == "sampling" else self.weight

    @cached_property
    def people(self) -> People | None:
        """Those with several rows, if there are any."""
        if self.person is None:
            return None
        found = People.of(self.source if self._counts else self._stored, self.person, self._counts)
        return found if len(found.repeated) else None

    def clusters(self, rows: pd.DataFrame) -> np.ndarray | None:
        """For rows of the sample, a number from 0 for each one's person. None if nobody in the table repeats."""
        return self.people.clusters(rows) if self.people else None

    def one_each(self, rows: pd.DataFrame) -> np.ndarray:
        """Marks one of each person's rows, among rows of the sample."""
        clusters = self.clusters(rows)
        return np.ones(len(rows), dtype=bool) if clusters is None else at_most_each(clusters, 1, self.options.seed)

    @cached_property
    def source(self) -> Source:
        """The table, with amounts as numbers and the model's inputs as it was trained on them."""
        source, options = with_quantities(self._stored, self._quantities), self.options
        if not self._inputs or self.model is None:
            return source
        return as_trained(source, self.model, self._inputs, options.missing, not isinstance(self.data, pd.DataFrame))

    @cached_property
    def _inputs(self) -> list[str]:
        """The columns of a table that the user's model takes."""
        with suppress(InputError):  # Beside a prediction column, the model may never be needed.
            return self.features if self.model and self.kind != "images" and not self.model.takes_text else []
        return []

    @cached_property
    def _quantities(self) -> dict[str, Notation]:
        options = self.options
        outcomes = [it for it in (options.label, options.prediction, self.weight) if it and it not in self._inputs]
        trains = options.model is None and "architecture" in type(options).model_fields
        return find_quantities(self._stored, outcomes, self.features if trains else [], options)

    def profile(self, name: str) -> Profile:
        """A column's values. Scores show themselves at a glance; for anything else, every row is read."""
        if name not in self._profiles:
            glance = self.glance(name)
            plain = glance.fractional and len(glance.tally) > 100
            found = glance if plain else Profile.of(self.source, name, self.weight)
            self._profiles[name] = replace(found, has_units=self._quantities.get(name, Notation()).kind != "number")
        return self._profiles[name]

    def glance(self, name: str) -> Profile:
        return Profile.of_cells(self.source.spread([name])[name])

    def grouping(self, also: list[str] | None = None) -> Grouping:
        """How the sensitive columns, and any others named, split into groups."""
        options = self.options
        names = [*options.sensitive, *(also or [])]
        given = [*getattr(options, "given", []), *getattr(options, "by", [])]
        for role, named in (
            (opt("bins"), [it for it in options.bins if it not in getattr(options, "adjust", [])]),
            (opt("merge"), [it for it in options.merge if it not in self.membership]),
            (opt("encoded"), [*options.encoded]),
        ):
            if stray := [name for name in named if name not in [*names, *given]]:
                raise InputError(f"{role} names '{stray[0]}', which is not a sensitive column ({listed(names)}).")
        if both := options.bins.keys() & options.merge.keys():
            raise InputError(
                f"'{both.pop()}' has both {opt('bins')} and {opt('merge')}. Drop an edge to pool two bins."
            )
        binnings = {
            name: Binning(
                options.bins.get(name, ()), name not in options.sensitive, options.decimal, options.date_order
            )
            for name in names
        }
        real = [*options.known, *getattr(options, "reference", {}).values()]
        return Grouping(
            self.source, binnings, options.merge, self.weight, real, options.missing, self._groups, people=self.people
        )

    @cached_property
    def attributes(self) -> list[Attribute]:
        """The groups of each sensitive column, over the whole table."""
        attributes = self.grouping().find_attributes() if self.options.sensitive else []
        require_two_groups(attributes)
        return attributes

    @cached_property
    def model(self) -> Model | None:
        """The user's model."""
        options = self.options
        if options.model is None:
            return None
        from evenhand.models.adapt import open_model

        device = options.device or ("auto" if self.kind == "images" else None)
        model = open_model(options.model, device, options.model_output, options.seed)
        if isinstance(self.data, pd.DataFrame):
            model.names = {str(it): it for it in self.data.columns if not isinstance(it, str)}
        if self.kind != "images":
            return _text().fed_text(model, self._stored, self.text, lambda: self._candidates(model), options)
        from evenhand.models.images import for_images

        images = options.narrowed(ImageOptions)
        return for_images(model, self.folder, images.image_size, images.preprocess, self.progress)

    @cached_property
    def folder(self) -> Folder:
        """For images, their files."""
        return Folder(self._stored.reduce(lambda part: part[PATH_COLUMN].tolist(), [PATH_COLUMN]))

    @cached_property
    def features(self) -> list[str]:
        """The model's inputs, in order; with no model, the columns that could be."""
        features, options = self._named_features(), self.options
        if self.model is None or not self.model.takes_groups:
            return features
        columns = [name for name in self._stored.columns if name not in (options.label, *options.exclude)]
        return [*features, *self.model.further_inputs(features, self._stored.spread(columns), options.sensitive)]

    def _named_features(self) -> list[str]:
        options, model, table = self.options, self.model, self._stored
        if options.feature:
            return options.feature
        if model is not None and (recorded := model.features_among(table.columns)) is not None:
            require_columns(recorded, table.columns, "an input of the model")
            return recorded
        if self.kind == "images":
            return [PATH_COLUMN]
        features = self._candidates(model)
        if model is None or model.input_count in (None, len(features)):
            return features
        raise InputError(
            f"The model takes {model.input_count} inputs, but the data offers {len(features)}: "
            f"{listed(features, most=20)}. List its inputs with {opt('feature')}, or leave columns out with "
            f"{opt('exclude')}."
        )

    def _candidates(self, model: Model | None) -> list[str]:
        """The columns that have no other role."""
        options, table = self.options, self._stored
        others = {options.label, options.prediction, self.weight, *options.exclude, *self.blocks}
        # A surrogate is there to test the attribute, wherever the table keeps it.
        others |= set(table.index_columns) - set(options.sensitive if model is None else ())
        others |= set(self.text.defined if self.text else ())
        features = [name for name in table.columns if name not in others]
        if model is None or model.input_count != len(features):
            features = [name for name in features if name not in self.probabilities]
        if model is None or model.input_count != len(features):
            features = [name for name in features if name not in (self.person, getattr(options, "time", None))]
        return features

    @cached_property
    def prose(self) -> list[str]:
        """The model's inputs, other than the text, that hold prose on which its answers depend."""
        if self.model is None or self.model.takes_text or self.kind == "images":
            return []
        options, features = self.options, self.decider.features
        others = [name for name in features if name not in (options.text, *options.sensitive)]
        names = [group for attribute in self.attributes for group in attribute.known]
        return _text().prose_inputs(self.decider.model, self.source.spread(features)[features], others, names)

    def expectations(self, labels: Profile | None) -> Expectations:
        options = self.options
        as_classes = labels is not None and options.output_type == "categorical" and not labels.fractional
        countable = labels is not None and not labels.fractional and len(labels.tally) <= 2 * MAX_CLASSES
        return Expectations(
            options.label or "decision",
            labels.spellings if labels is not None and countable else {},
            "classes" if labels is None or as_classes else labels.kind,
            options.output_type,
            options.classes,
            options.positive,
            options.favourable,
            options.threshold,
        )

    @cached_property
    def decider(self) -> Decider:
        """The user's model, bound to this table. `prepare_decider` trains a surrogate where there is none."""
        model, options = self.model, self.options
        assert model is not None
        labels = self.profile(options.label) if options.label else None
        expected = self.expectations(labels)
        if self.kind == "images":
            from evenhand.models.images.trial import settle_scaling

            settle_scaling(model, self.source, expected, ranked=getattr(options, "top", None) is not None)
        if self.text is not None:
            self.text.settle_labels(model, self.source, len(expected.classes or expected.labels))
        with _text().asking_for_text(self._stored, self.features if self.kind == "table" else []):
            decider = bind(model, self.features, self.source, expected, options.max_unseen)
        if labels and not options.feature:
            require_trained_order(decider, self.source.spread([*decider.features, labels.name]), labels.name)
        if labels and decider.outcomes and not decider.regression and options.output_type != "categorical":
            decided = [decider.outcomes.classes[position] for position in decider.order]
            require_settled_classes([labels], decided, two_decided=len(decided) == 2)
        return decider

    @property
    def surrogate(self) -> SurrogateQuality | None:
        """The quality of the surrogate, if one has been trained."""
        return self.stand_in and self.stand_in[1]

    @cached_property
    def sample(self) -> Sample:
        """The rows that analyses hold in memory: inputs, sensitive columns, label, prediction and person."""
        options = self.options.narrowed(SurrogateOptions)
        columns = [*self.features, *options.sensitive, *filter(None, [options.label, options.prediction, self.person])]
        columns += filter(None, [options.text])
        return draw_sample(self.source, columns, options.max_rows, options.seed)

    def notes(self, decider: Decider | None = None, attributes: list[Attribute] | None = None) -> list[str]:
        """What was assumed about the data, its groups and the model. Ask once the data has been read."""
        notes = [note for attribute in attributes or self.attributes for note in attribute.notes]
        notes += [f"{name} is read from its one-hot columns, {listed(it.columns)}." for name, it in self.blocks.items()]
        if decider is not None:
            notes += [*decider.notes, *(decider.outcomes.notes if decider.outcomes else [])]
        return list(dict.fromkeys([*self.source.notes, *self._person_notes(), *notes]))

    def _person_notes(self) -> list[str]:
        if (people := self.people) is None:
            return []
        noticed = ", since the rows that share a value share their attributes" * (self.options.person is None)
        blank = f" Each of the {people.blank:,} rows in which it is blank is taken as one more." * bool(people.blank)
        return [
            f"{people.column} is taken to tell people apart{noticed}: the table's {people.rows:,} rows are those of "
            f"{counted(people.count, 'person', 'people')}.{blank} Every row counts in the figures, and intervals and "
            "tests allow for one person's rows being alike."
        ]
