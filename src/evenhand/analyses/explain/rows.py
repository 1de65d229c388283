"""One person's explanation, as the row stands or with some of its values edited."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.analyses.explain.local import fit_locally
from evenhand.analyses.explain.result import RowExplanation
from evenhand.analyses.explain.setting import Setting
from evenhand.analyses.explain.shapley import shapley_values
from evenhand.core.subject import Subject
from evenhand.data.domain import Category, Domain, Feature, Quantity
from evenhand.data.sampling import Sample
from evenhand.data.values import Value, meaning, plain, quoted, show
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.variants.attribute_inputs import follows
from evenhand.wording import listed

_COALITIONS = 1024
# As a share of the row's largest SHAP value.
_LARGE = 0.25


def fetch_rows(subject: Subject, numbers: Sequence[int], columns: list[str]) -> pd.DataFrame:
    """Rows by their numbers in the whole table, whether or not the sample holds them."""
    sample, wanted = subject.sample, list(dict.fromkeys(numbers))
    total = rows_in_table(subject)
    if beyond := [number for number in wanted if not 0 <= number < total]:
        raise InputError(f"There is no row {beyond[0]} ({opt('row')}). Rows count from 0 to {total - 1}.")
    if not pd.Index(wanted).isin(sample.rows.index).all():
        sample = subject.source.reduce(
            lambda part: Sample(part.loc[part.index.isin(wanted), columns], len(part), len(wanted), 0), columns
        )
    if absent := [number for number in wanted if number not in sample.rows.index]:
        some = listed(subject.sample.rows.index[:3])
        raise InputError(f"Row {absent[0]} is not among the rows that are audited, which include {some}.")
    return sample.rows.loc[wanted, columns]


def rows_in_table(subject: Subject) -> int:
    return subject.sample.total + (subject.filtered.left_out if subject.filtered else 0)


def explain_one(subject: Subject, setting: Setting, row: pd.DataFrame, edits: Mapping[str, Value]) -> RowExplanation:
    """`row` holds one row of the model's inputs, indexed by its number."""
    if row.index[0] not in subject.sample.rows.index:
        known = pd.concat([subject.sample.rows[row.columns], row])
        setting = replace(setting, domain=Domain.of(known, list(subject.blocks.values())))
    setting, domain, original = setting.also_leading(edits), setting.domain, row
    row, notes = edit_row(row, domain, edits)
    notes += _left_behind(setting, edits)
    background = len(setting.background)
    masker = setting.masker(setting.background, row)
    names = [feature.name for feature in masker.features]
    values, explainer, noise = shapley_values(masker, background, _COALITIONS, setting.seed)
    local = fit_locally(setting.masker(setting.pool, row), len(setting.pool), len(setting.pool), setting.seed)
    if local.poor:
        notes.append(
            f"LIME's local fit is poor for row {row.index[0]}: it explains {max(local.r2 or 0, 0):.0%} of the "
            "variation nearby, so its weights may mislead. Rely on the SHAP values."
        )
    large = _LARGE * np.abs(values[0]).max()
    opposed = (values[0] * local.weights < 0) & (np.abs(values[0] - local.weights) > large)
    if opposed.any() and not local.poor:
        these = listed(np.array(names)[opposed])
        notes.append(f"For row {row.index[0]}, LIME and SHAP disagree on the direction of {these}. Rely on SHAP.")
    shown = {feature.name: cells(feature, row)[0] for feature in domain.features}
    return RowExplanation(
        row=int(row.index[0]),
        log_odds=masker.own[-1],
        base_value=masker.own[:-1].mean(),
        score=setting.output.scores(row)[0],
        shap=dict(zip(names, values[0], strict=True)),
        lime=dict(zip(names, local.weights, strict=True)),
        lime_r2=local.r2,
        lime_prediction=local.prediction,
        lime_poor=local.poor,
        explainer=explainer,
        noise=round(noise, 4),
        values=shown,
        edits={name: shown[name] for name in edits},
        unedited_score=setting.output.scores(original)[0] if edits else None,
        decision_only=setting.output.decider.head == "labels",
        notes=notes,
    )


def _left_behind(setting: Setting, edits: Mapping[str, Value]) -> list[str]:
    """Notes on inputs, such as a square or a band, that an edit ought to change too."""
    if not edits:
        return []
    coded = pd.DataFrame(setting.domain.encode(setting.pool), columns=setting.domain.names)
    return [
        f"The edit changes {name} but not {listed(stale)}, which may be computed from it, so the edited row may be "
        "impossible. Set them together."
        for name in edits
        if (stale := [other for other in coded if other not in edits and follows(coded[other], coded[name])])
    ]


def cells(feature: Feature, rows: pd.DataFrame) -> list[Value | None]:
    """A feature's values as a reader knows them. Those of a one-hot block are its levels."""
    if isinstance(feature, Category) and len(feature.columns) > 1:
        return [plain(feature.titles[int(code)]) for code in feature.encode(rows)]
    return [plain(cell) for cell in rows[feature.columns[0]].array]


def edit_row(row: pd.DataFrame, domain: Domain, edits: Mapping[str, Value]) -> tuple[pd.DataFrame, list[str]]:
    """A copy of one row with `--set` applied, and a note for each number beyond the data's range."""
    features, notes = dict(zip(domain.names, domain.features, strict=True)), []
    for name, value in edits.items():
        feature = features.get(name) or _refuse(name, domain)
        code = _number(feature, value) if isinstance(feature, Quantity) else _level(feature, value)
        if code < feature.low or code > feature.high:
            span = f"{show(float(feature.low))} to {show(float(feature.high))}"
            notes.append(f"{name} = {show(code)} lies outside the data's range, {span}, so the model extrapolates.")
        row = row.assign(**feature.decode(np.array([code])))
    return row, notes


def _refuse(name: str, domain: Domain) -> Feature:
    for feature in domain.features:
        if name in feature.columns:
            raise InputError(
                f"'{name}' is one level of a one-hot block, so it cannot change alone. Set the block: "
                f"{opt('set', {feature.name: 'LEVEL'})}."
            )
    raise InputError(
        f"'{name}' ({opt('set')}) is no input of the model. Its inputs are {listed(domain.names, most=30)}."
    )


def _number(feature: Quantity, value: Value) -> float:
    storage = feature.dtype if isinstance(feature.dtype, np.dtype) else None
    if plain(value) is None and (storage is None or storage.kind == "f"):
        return math.nan
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{opt('set')} gives {feature.name} the value '{value}', but it holds numbers.")
    if feature.dtype.kind in "iu":
        limits = np.iinfo(storage or feature.dtype.numpy_dtype)
        if not number.is_integer() or not limits.min <= number <= limits.max:
            raise InputError(
                f"{opt('set')} gives {feature.name} the value {value}, but it holds whole numbers ({limits.dtype})."
            )
    return number


def _level(feature: Category, value: Value) -> float:
    """The level spelt just so, or else one that means the same."""
    titles = [plain(title) for title in feature.titles]
    for same in (plain, meaning):
        keys = [same(title) for title in titles]
        if same(value) in keys:
            return float(keys.index(same(value)))
    raise InputError(f"{feature.name} has no value '{value}' ({opt('set')}). It has {quoted(titles)}.")
