"""From a subject and its limits to what a search may vary."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.search.limits import Limit, read_limits
from evenhand.analyses.search.scoring import Scorer
from evenhand.analyses.search.space import Space
from evenhand.core.subject import Subject
from evenhand.data.domain import Domain, Feature, Quantity
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.association import associations
from evenhand.variants.case_file import case_scores
from evenhand.variants.clusters import Clustering
from evenhand.variants.engine import Variants
from evenhand.variants.substitutions import Substitution
from evenhand.wording import counted, listed

MOST_MOVED = 32

_SCREENED_ROWS = 4096


def set_up(subject: Subject, variants: Variants, clustering: Clustering, stated: Any) -> tuple[Scorer, list[str]]:
    """A scorer of the variants and the space that `--domain` leaves, and notes of what is left out."""
    rows = subject.sample.rows
    domain = free_domain(rows, variants)
    sensitive = [substitution.attribute.name for substitution in variants.substitutions]
    limits = read_limits(stated, [*domain.names, *domain.columns, *sensitive])
    limits = _by_feature(limits, domain)
    for position, substitution in enumerate(variants.substitutions):
        if (limit := limits.get(substitution.attribute.name)) is not None:
            variants, rows = _narrow_groups(variants, rows, position, substitution, limit)
    notes = [f"The stated domain sets {listed((f'{name} {limit}' for name, limit in limits.items()), most=20)}."]
    notes *= bool(limits)
    taken = [it for it in variants.substitutions if it.columns]
    if taken and (blank := np.all([it.unknown_in(rows)[0] for it in taken], axis=0)).any():
        rows, names = rows[~blank], listed(it.attribute.name for it in taken)
        notes.append(f"As in flip, the search leaves out the {counted(blank.sum(), 'row')} with a blank for {names}.")
    if not len(rows):
        raise InputError(f"No row is left to search from. Widen {opt('domain')}, or raise {opt('max_rows')}.")
    variants, spare = _with_own_values(variants, rows)
    if names := listed(it.attribute.name for it in variants.substitutions if isinstance(it, _WithOwnValue)):
        notes.append(f"A row that has a value for {names}, but no known group, keeps that value as one more variant.")
    space = space_of(rows, variants, domain, limits)
    if (free := sum(not limits.get(name, Limit()).frozen for name in domain.names)) > len(space.axes) and taken:
        notes.append(
            f"Of {free:,} columns, the search moves the {len(space.axes)} with which the real rows' scores vary most."
        )
    return Scorer(variants, space, clustering, spare), notes


def free_domain(rows: pd.DataFrame, variants: Variants) -> Domain:
    """The domain of the inputs that carry no sensitive attribute."""
    carriers = variants.columns
    free = rows[[name for name in variants.decider.features if name not in carriers]]
    return Domain.of(free).keeping_apart(free)


def space_of(rows: pd.DataFrame, variants: Variants, domain: Domain, limits: Mapping[str, Limit]) -> Space:
    """Of a wide table, only the features that matter most move, and those that a limit forces some row to change."""
    moving = [it for it in domain.features if not limits.get(it.name, Limit()).frozen]
    if len(moving) > MOST_MOVED:
        leading = np.argsort(-_relevance(rows, variants, moving), kind="stable")[:MOST_MOVED]
        moving = [it for at, it in enumerate(moving) if at in leading or _forced(it, rows, limits.get(it.name))]
    names = {it.name for it in moving}
    still = [column for it in domain.features if it.name not in names for column in it.columns]
    own = [name for it in variants.substitutions if it.mixed for name in (it.attribute.name, *it.columns)]
    return Space.of(rows, moving, limits, still, own)


def _forced(feature: Feature, rows: pd.DataFrame, limit: Limit | None) -> bool:
    if limit is None or not limit.narrows:
        return False
    return not isinstance(feature, Quantity) or not limit.allows(rows[feature.name], feature.name).all()


def _relevance(rows: pd.DataFrame, variants: Variants, features: list[Feature]) -> np.ndarray:
    """How closely each feature goes with the quartile of the real rows' scores. It costs one pass of the model."""
    rows = rows.iloc[:: -(-len(rows) // _SCREENED_ROWS)]
    scores = case_scores(variants.decider, variants.decider.predict(rows))
    quartiles = (pd.Series(scores).rank().to_numpy() - 1) * 4 // len(scores)
    return associations(np.column_stack([it.encode(rows) for it in features]), quartiles)


@dataclass(frozen=True)
class _WithOwnValue(Substitution):
    """Its last group is that of the rows that say something such as "Declined". In it, they keep their values."""

    def groups_of(self, rows: pd.DataFrame) -> np.ndarray:
        codes = self.attribute.codes(rows[self.attribute.name])
        return np.minimum(codes, len(self.settings) - 1)


def _with_own_values(variants: Variants, rows: pd.DataFrame) -> tuple[Variants, np.ndarray | None]:
    """The flip test sets a row of no known group against every group, so such a row needs variants of its own.

    They come first. Also returns, for each of them, the rows that have a group, and so no use for it.
    """
    substitutions, combinations, unknown = list(variants.substitutions), variants.combinations, {}
    for at, it in enumerate(substitutions):
        if it.columns and None in it.attribute.groups and (held := it.groups_of(rows) < 0).any():
            unknown[at], last = held, len(it.settings)
            settings = it.settings.take([*range(last), 0]).reset_index(drop=True)
            substitutions[at] = _WithOwnValue(it.attribute, settings, True, it.notes)
            own = combinations[combinations[:, at] == combinations[0, at]]
            own[:, at] = last
            combinations = np.concatenate([own, combinations])
    if not unknown:
        return variants, None
    added = combinations[: -variants.count]
    spare = [np.outer(added[:, at] == len(substitutions[at].settings) - 1, ~held) for at, held in unknown.items()]
    return Variants(variants.decider, substitutions, combinations), np.any(spare, axis=0)


def _by_feature(limits: dict[str, Limit], domain: Domain) -> dict[str, Limit]:
    """Freezing any column of a one-hot block freezes the block."""
    owners = {column: it.name for it in domain.features for column in it.columns if column not in domain.names}
    found = {name: limit for name, limit in limits.items() if name not in owners}
    for column in [name for name in limits if name in owners]:
        limit, block = limits[column], owners[column]
        if not limit.allows([0, 1], column).all():
            raise InputError(
                f"'{column}' is one level of a one-hot block. In {opt('domain')}, list the values of '{block}'."
            )
        if limit.frozen:
            found[block] = Limit(frozen=True)
    return found


def _narrow_groups(
    variants: Variants, rows: pd.DataFrame, position: int, substitution: Substitution, limit: Limit
) -> tuple[Variants, pd.DataFrame]:
    """Keep the variants, and the real rows, whose sensitive value lies within the limit."""
    name = substitution.attribute.name
    binned = bool(substitution.attribute.edges) and name in substitution.columns
    values = substitution.settings[name] if binned else pd.Series(substitution.attribute.known)
    limit.require_known(values, name)
    allowed = limit.allows(values, name)
    if limit.frozen or np.count_nonzero(allowed) < 2:
        raise InputError(
            f"{opt('domain')} leaves the sensitive column '{name}' fewer than two groups to compare. Widen its limit, "
            f"or leave it out of {opt('sensitive')}."
        )
    combinations = variants.combinations[allowed[variants.combinations[:, position]]]
    if limit.narrows:
        rows = rows[np.append(allowed, False)[substitution.groups_of(rows)]]
        rows = rows[limit.allows(rows[name], name)] if binned else rows
    return replace(variants, combinations=combinations), rows
