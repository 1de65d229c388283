"""The data and model under audit. Each part is loaded when first needed, and shared by all analyses of a run."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from evenhand.analyses.opening import decode_blocks, open_source
from evenhand.analyses.options import ImageOptions, Options, SurrogateOptions, WeightOptions
from evenhand.analyses.progress import Listener, Progress
from evenhand.analyses.result import SurrogateQuality
from evenhand.data.columns import as_numbers, is_continuous, likely_sensitive, require_columns
from evenhand.data.grouping import Grouping, require_two_groups
from evenhand.data.groups import Attribute
from evenhand.data.images import PATH_COLUMN
from evenhand.data.outcomes import MAX_CLASSES, Spellings
from evenhand.data.sampling import Sample, draw_sample
from evenhand.data.tally import Tally, TooManyValues
from evenhand.data.values import Value, spellings
from evenhand.errors import InputError
from evenhand.models.base import Model
from evenhand.models.binding import Expectations, bind
from evenhand.models.decider import Decider, as_columns, asking
from evenhand.models.function import FunctionModel
from evenhand.wording import listed


class Subject:
    def __init__(self, data: Any, options: Options, listener: Listener | None = None) -> None:
        self.data, self.options = data, options
        self.progress = Progress(listener)
        self.weight = options.narrowed(WeightOptions).weight
        self.source, self.blocks = decode_blocks(open_source(data, options), options)
        self._check_columns()

    def _check_columns(self) -> None:
        options, columns = self.options, self.source.columns
        if not options.sensitive:
            likely = likely_sensitive(columns)
            hint = f"Likely columns: {listed(likely)}." if likely else f"The columns are {listed(columns, most=20)}."
            raise InputError(f"Name at least one sensitive column with --sensitive. {hint}")
        roles = {"--label": [options.label], "--prediction": [options.prediction], "--weight": [self.weight]}
        require_columns(options.sensitive, columns, "--sensitive")
        require_columns(options.feature, columns, "--feature")
        require_columns(options.exclude, columns, "--exclude")
        require_columns([name for names in options.encoded.values() for name in names], columns, "--encoded")
        for role, names in roles.items():
            require_columns(names, columns, role)
            if names[0] in options.sensitive:
                raise InputError(
                    f"Column '{names[0]}' is named by both --sensitive and {role}. Choose one role for it."
                )

    def grouping(self, also: list[str] | None = None) -> Grouping:
        """How the sensitive columns, and any others named, split into groups."""
        options = self.options
        names = [*options.sensitive, *(also or [])]
        given = getattr(options, "given", [])
        for role, named in (
            ("--bins", [*options.bins]),
            ("--merge", [*options.merge]),
            ("--encoded", [*options.encoded]),
        ):
            if stray := [name for name in named if name not in [*names, *given]]:
                raise InputError(f"{role} names '{stray[0]}', which is not a sensitive column ({listed(names)}).")
        if both := options.bins.keys() & options.merge.keys():
            raise InputError(f"'{both.pop()}' has both --bins and --merge. Drop an edge to pool two bins.")
        return Grouping(self.source, names, options.bins, options.merge, self.weight, also or [])

    @cached_property
    def attributes(self) -> list[Attribute]:
        """The groups of each sensitive column, over the whole table."""
        attributes = self.grouping().find_attributes()
        require_two_groups(attributes)
        return attributes

    @cached_property
    def model(self) -> Model | None:
        """The user's model."""
        if self.options.model is None:
            return None
        from evenhand.models.adapt import open_model

        model = open_model(self.options.model, self.options.device)
        if isinstance(model, FunctionModel) and isinstance(self.data, pd.DataFrame):
            model = FunctionModel(model.original, {str(it): it for it in self.data.columns if not isinstance(it, str)})
        if PATH_COLUMN not in self.source.columns:
            return model
        from evenhand.models.images import for_images

        return for_images(model, self.options.narrowed(ImageOptions).image_size)

    @cached_property
    def features(self) -> list[str]:
        """The model's inputs, in order; with no model, the columns that could be."""
        options, model = self.options, self.model
        if options.feature:
            return options.feature
        if model is not None and (recorded := model.features_among(self.source.columns)) is not None:
            require_columns(recorded, self.source.columns, "an input of the model")
            return recorded
        if PATH_COLUMN in self.source.columns:
            return [PATH_COLUMN]
        others = {options.label, options.prediction, self.weight, *options.exclude, *self.blocks}
        features = [name for name in self.source.columns if name not in others]
        if model is None or model.input_count in (None, len(features)):
            return features
        raise InputError(
            f"The model takes {model.input_count} inputs, but the data offers {len(features)}: "
            f"{listed(features, most=20)}. List its inputs with --feature, or leave columns out with --exclude."
        )

    @cached_property
    def expectations(self) -> Expectations:
        options = self.options
        labels = self._labels()
        return Expectations(
            options.label or "decision",
            labels or {},
            labels is None,
            options.output_type,
            options.classes,
            options.positive,
            options.favourable,
            options.threshold,
        )

    def _labels(self) -> Spellings | None:
        """The labels' classes, or None if they are amounts."""
        label = self.options.label
        if label is None:
            return {}
        if self.options.output_type != "categorical" and is_continuous(as_numbers(self.source.spread([label])[label])):
            return None
        try:
            limits = {"label": MAX_CLASSES}
            seen = self.source.reduce(lambda part: Tally.of({"label": part[label]}, None, limits), [label], True)
        except TooManyValues:
            return None
        return spellings(seen.keys["label"], seen.weights)

    @cached_property
    def decider(self) -> Decider:
        """The user's model, or else the surrogate."""
        model = self.model
        if model is None:
            return self._surrogate[0]
        from evenhand.models.formats.unseen import count_unseen, unseen_notes

        features = self.features

        def decide(part: pd.DataFrame) -> Tally:
            batches = [part[features].iloc[at : at + model.batch_rows] for at in range(0, len(part), model.batch_rows)]
            labels = [as_columns(asking(model.answer, rows).values, len(rows))[:, 0] for rows in batches]
            return sum((Tally.of({"class": each}) for each in labels[1:]), Tally.of({"class": labels[0]}))

        def all_decisions() -> list[Value]:
            seen = self.source.reduce(decide, features)
            return [found[0] for found in spellings(seen.keys["class"], seen.weights).values()]

        trial = self.source.spread([*features, *filter(None, [self.options.label])])
        decider = bind(model, features, trial, self.expectations, all_decisions)
        if known := {name: seen for name, seen in model.known_categories.items() if name in features}:
            unseen = self.source.reduce(lambda part: count_unseen(part, known), list(known))
            decider = replace(decider, notes=(*decider.notes, *unseen_notes(unseen)))
        return decider

    @property
    def surrogate(self) -> SurrogateQuality | None:
        """The quality of the surrogate, if `decider` is one."""
        return self._surrogate[1] if self.model is None else None

    @cached_property
    def _surrogate(self) -> tuple[Decider, SurrogateQuality]:
        from evenhand.analyses.surrogate import stand_in

        return stand_in(self)

    @cached_property
    def sample(self) -> Sample:
        """The rows that analyses hold in memory: inputs, sensitive columns, label and prediction."""
        options = self.options.narrowed(SurrogateOptions)
        columns = [*self.features, *options.sensitive, *filter(None, [options.label, options.prediction])]
        return draw_sample(self.source, columns, options.max_rows, options.seed)

    def notes(self, decider: Decider | None = None, attributes: list[Attribute] | None = None) -> list[str]:
        """What was assumed about the data, its groups and the model. Ask once the data has been read."""
        notes = [note for attribute in attributes or self.attributes for note in attribute.notes]
        notes += [f"{name} is read from its one-hot columns, {listed(it.columns)}." for name, it in self.blocks.items()]
        if decider is not None:
            notes += [*decider.notes, *(decider.outcomes.notes if decider.outcomes else [])]
        return list(dict.fromkeys([*self.source.notes, *notes]))
