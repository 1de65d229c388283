"""The gap between two groups' mean outputs, split by feature: the difference between their mean Shapley values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.analyses.explain.masker import Pool, pooled_count
from evenhand.analyses.explain.options import ExplainOptions
from evenhand.analyses.explain.permutation import walk
from evenhand.analyses.explain.result import Contribution, Gap, GapSide
from evenhand.analyses.explain.sentences import BY_LABEL, prominence
from evenhand.analyses.explain.setting import Setting, own_inputs, spread
from evenhand.core.decisions import DecisionReader, decide_rows
from evenhand.core.focus import pair_of
from evenhand.core.subject import Subject
from evenhand.core.surrogate.giveaways import Giveaway
from evenhand.data.groups import FEWEST_PEOPLE, Attribute
from evenhand.data.values import meaning
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.estimate import STEADY_SIZE, Estimate
from evenhand.stats.intervals import Bounds, difference
from evenhand.stats.repeats import among, clustered_bounds
from evenhand.wording import listed

MOST_GROUPS = 20

_FEWEST_WALKS = 1000
# A difference under this share of the outputs' size is rounding.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class _GroupRows:
    """`values` are the mean Shapley values of the rows measured, and `bounds` the mean output of all rows."""

    side: GapSide
    values: np.ndarray
    bounds: Bounds


@dataclass(frozen=True)
class _Division:
    """Rows by group, with -1 for those left out. `pair` is the group and the reference that an audit follows."""

    attribute: Attribute
    codes: np.ndarray
    parts: list[Attribute]
    pair: tuple[int, int] | None = None
    among: str | None = None


def split_gaps(
    subject: Subject, setting: Setting, options: ExplainOptions, giveaways: Sequence[Giveaway]
) -> tuple[list[Gap], list[str]]:
    """Each group against its attribute's reference, the most prominent first, and notes on what was left out."""
    if stray := [name for name in options.reference if name not in options.sensitive]:
        raise InputError(
            f"{opt('reference')} names '{stray[0]}', which is not a sensitive column ({listed(options.sensitive)})."
        )
    rows, decider = subject.sample.rows, setting.output.decider
    inputs, clusters = rows[decider.features], subject.clusters(rows)
    outputs, scores = setting.output(inputs), setting.output.scores(inputs)
    merits = -outputs if _low_is_good(setting, options) else outputs
    decides = subject.focus is not None and decider.outcomes is not None and decider.outcomes.favourable
    favoured = decider.favoured(decider.predict(inputs)) if decides else merits
    most = options.gap_rows or int(np.clip(70_000 // len(setting.features), 500, 5000))
    divisions = sorted(_divisions(subject, rows), key=lambda it: it.pair is None)
    alpha = 0.05 / sum(math.comb(min(len(it.attribute.groups), MOST_GROUPS), 2) for it in divisions)
    gaps: list[Gap] = []
    notes: list[str] = []
    for position, division in enumerate(divisions):
        subject.progress(position / len(divisions), f"Splitting the gaps by {division.attribute.name}")
        reference, others = _choose_groups(division, merits, options, notes)
        if reference is None:
            continue
        members = {code: np.flatnonzero(division.codes == code) for code in (reference, *others)}
        groups = {
            code: _measure(setting, inputs.iloc[at], outputs[at], scores[at], among(clusters, at), most, alpha)
            for code, at in members.items()
        }
        blank = _blank_parts(subject, division, setting, giveaways)
        found = [_gap(division, (code, reference), groups, blank, np.abs(outputs).max()) for code in others]
        for code, gap in zip(others, found, strict=True):
            leans = [it[members[code]].mean() - it[members[reference]].mean() for it in (merits, favoured)]
            gap.as_decided, gap.of_surrogate = bool(leans[0] * leans[1] >= 0), subject.surrogate is not None
        gaps += sorted(found, key=prominence, reverse=True)
    return gaps, notes


def _low_is_good(setting: Setting, options: ExplainOptions) -> bool:
    """Log-odds are the favourable outcome's, so only an amount can be."""
    decider = setting.output.decider
    if decider.outcomes is None:
        return [*map(meaning, options.favourable)] == ["low"]
    return decider.regression and decider.outcomes.positive not in decider.outcomes.favourable


def _divisions(subject: Subject, rows: pd.DataFrame) -> Iterator[_Division]:
    focus, attributes = subject.focus, subject.attributes
    for attribute in attributes:
        division = _Division(attribute, attribute.codes(rows[attribute.name]), [attribute])
        if focus is not None and focus.attributes == [attribute.name]:
            group, reference = (attribute.find(side[0], "the focus") for side in (focus.group, focus.reference))
            division = _for_measure(replace(division, pair=(group, reference)), focus.measure, subject)
        yield division
    if focus is not None and len(focus.attributes) > 1:
        pair, codes = pair_of(focus, attributes, rows)
        parts = [it for it in attributes if it.name in focus.attributes]
        yield _for_measure(_Division(pair, np.where(codes < 2, codes, -1), parts, (0, 1)), focus.measure, subject)


def _for_measure(division: _Division, measure: str, subject: Subject) -> _Division:
    """A rate over the rows of one recorded outcome differs between groups only through those rows' scores."""
    if measure not in BY_LABEL:
        return division
    rows = subject.sample.rows
    reader = DecisionReader.of(subject).for_labels(lambda name: rows[name].nunique())
    coded = decide_rows(reader, rows)[1]
    if coded is None or coded.labels is None or not coded.outcomes.binary or coded.outcomes.positive is None:
        return division
    outcome = coded.outcomes.positive if BY_LABEL[measure] else 1 - coded.outcomes.positive
    name = coded.outcomes.names[outcome].replace(f"{reader.column} ", f"{reader.label} ", 1)
    return replace(division, codes=np.where(coded.labels == outcome, division.codes, -1), among=name)


def _choose_groups(
    division: _Division, merits: np.ndarray, options: ExplainOptions, notes: list[str]
) -> tuple[int | None, list[int]]:
    """The reference is the focus's, the one named, or the best off among groups of 30 or more, if there are any."""
    attribute, inside = division.attribute, division.codes >= 0
    name, count = attribute.name, len(attribute.groups)
    sizes = np.bincount(division.codes[inside], minlength=count)
    first = [code for code in division.pair or () if sizes[code]]
    largest = [*first, *(int(it) for it in np.argsort(-sizes, kind="stable") if sizes[it] and it not in first)]
    if len(largest) > MOST_GROUPS:
        notes.append(f"Gaps are split for the {MOST_GROUPS} largest of the {len(largest):,} groups of {name}.")
    chosen = largest[:MOST_GROUPS]
    known = [code for code in chosen if attribute.groups[code] is not None]
    if division.pair or name in options.reference:
        named = division.pair[1] if division.pair else attribute.find(options.reference[name], opt("reference"))
        known = [named] if sizes[named] else []
    if not known or len(largest) < 2:
        notes.append(f"No gap is given for {name}: the rows sampled hold no reference and group to compare.")
        return None, []
    totals = np.bincount(division.codes[inside], merits[inside], count)
    reference = max(
        known, key=lambda it: (sizes[it] >= STEADY_SIZE, sizes[it] >= FEWEST_PEOPLE, totals[it] / sizes[it])
    )
    return reference, [code for code in chosen if code != reference]


def _measure(
    setting: Setting,
    rows: pd.DataFrame,
    outputs: np.ndarray,
    scores: np.ndarray,
    clusters: np.ndarray | None,
    most: int,
    alpha: float,
) -> _GroupRows:
    random = np.random.default_rng(setting.seed)
    measured = spread(outputs, most, random)
    background = len(setting.background)
    masker = setting.masker(setting.background, rows.iloc[measured])
    rounds = -(-_FEWEST_WALKS // (len(measured) + background))
    pairings = [_pair_evenly(background, len(measured), random) for _ in range(rounds)]
    starts, ends, weights = map(np.concatenate, zip(*pairings, strict=True))
    values = weights @ walk(masker, starts, background + ends, random) / rounds
    side = GapSide(
        rows=len(rows), measured=len(measured), mean=masker.own[background:].mean(), mean_score=scores.mean()
    )
    side.people = None if clusters is None else len(np.unique(clusters[measured]))
    return _GroupRows(side, values, clustered_bounds(outputs, clusters, alpha))


def _pair_evenly(first: int, second: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weighted random pairs in which all members of a side weigh the same, so that both sides' means are exact.

    Each side is laid in equal lengths along one line, and a pair is a stretch where two lengths overlap.
    """
    cuts = np.union1d(np.arange(first + 1) * second, np.arange(second + 1) * first)
    starts, ends = random.permutation(first)[cuts[:-1] // second], random.permutation(second)[cuts[:-1] // first]
    return starts, ends, np.diff(cuts) / (first * second)


def _blank_parts(
    subject: Subject, division: _Division, setting: Setting, giveaways: Sequence[Giveaway]
) -> list[Contribution]:
    """What each feature is to the division's attributes. A surrogate cannot show that they were used."""
    names = [it.name for it in division.parts]
    copies = {it.column: it for it in giveaways if it.kind == "attribute" and it.of in names}
    own = {name for name, it in copies.items() if it.exact}
    own.update(name for it in division.parts for name in own_inputs(subject, it, setting.output.decider.features))
    return [
        Contribution(
            name=feature.name,
            contribution=0,
            direct=subject.surrogate is None and not isinstance(feature, Pool) and not own.isdisjoint(feature.columns),
            restates=copies[feature.name].of if feature.name in copies else None,
            pooled=pooled_count(feature),
        )
        for feature in setting.features
    ]


def _gap(
    division: _Division, pair: tuple[int, int], groups: dict[int, _GroupRows], blank: list[Contribution], scale: float
) -> Gap:
    def real(value: float) -> float:
        return 0.0 if abs(value) <= _ROUNDING * scale else float(value)

    group, reference, attribute = groups[pair[0]], groups[pair[1]], division.attribute
    values = group.values - reference.values
    parts = [it.model_copy(update={"contribution": real(value)}) for it, value in zip(blank, values, strict=True)]
    return Gap(
        attribute=attribute.name,
        group=attribute.groups[pair[0]],
        reference=attribute.groups[pair[1]],
        total=real(sum(part.contribution for part in parts)),
        features=sorted(parts, key=lambda part: (part.pooled, -abs(part.contribution))),
        all_rows=Estimate.of(*(real(float(it)) for it in difference(group.bounds, reference.bounds))),
        group_rows=group.side,
        reference_rows=reference.side,
        focus=pair == division.pair,
        among=division.among,
    )
