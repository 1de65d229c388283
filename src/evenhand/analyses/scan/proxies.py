"""How well each feature, and all of them together, predict a sensitive attribute on held-out rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from evenhand.analyses.scan.columns import CodedColumn, halves
from evenhand.analyses.scan.result import Proxy, Strength
from evenhand.data.groups import Attribute
from evenhand.deadline import check_time

FEWEST_ROWS = 10
MOST_GROUPS = 50
NEGLIGIBLE = 0.05

# Each value's share of a group is drawn towards the overall share, as if by this many rows.
_PRIOR_ROWS = 5
# A small table is halved several ways, until about this many rows have been scored.
_STEADY_ROWS = 40_000
_MOST_SPLITS = 6
_MOST_LEVELS = 5000
_BOOSTED_ROWS = 8000
_BOOSTED_GROUPS = 6
_BOOSTED_FEATURES = 40


@dataclass(frozen=True)
class Skill:
    """For each group against the others, Somers' D (twice the AUC, minus 1), its standard error and its weight."""

    values: np.ndarray
    errors: np.ndarray
    weights: np.ndarray

    @property
    def value(self) -> float:
        return float(self.weights @ self.values)

    @property
    def error(self) -> float:
        """Exact for two groups, whose errors move together, and an upper bound for more."""
        return float(self.weights @ self.errors)

    def figures(self) -> dict[str, float]:
        figures = np.clip(self.value + special.ndtri([0.5, 0.025, 0.975]) * self.error, 0, 1)
        return dict(zip(("strength", "low", "high"), figures.tolist(), strict=True))


@dataclass(frozen=True)
class ProxyTarget:
    """The rows whose group is known and large enough. `codes` are positions in `groups`; each split marks a half."""

    attribute: Attribute
    groups: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    splits: np.ndarray

    @classmethod
    def of(cls, attribute: Attribute, codes: np.ndarray, seed: int, usable: np.ndarray) -> "ProxyTarget | None":
        sizes = np.bincount(codes[usable], minlength=len(attribute.groups))[: len(attribute.known)]
        groups = np.argsort(-sizes, kind="stable")[: min(MOST_GROUPS, np.count_nonzero(sizes >= FEWEST_ROWS))]
        if len(groups) < 2:
            return None
        places = np.full(len(attribute.groups), -1)
        places[groups] = np.arange(len(groups))
        rows = np.flatnonzero((places[codes] >= 0) & usable)
        splits = np.empty((np.clip(_STEADY_ROWS // len(rows), 1, _MOST_SPLITS), len(rows)), dtype=bool)
        random = np.random.default_rng(seed)
        for group in groups:
            splits[:, codes[rows] == group] = [halves(sizes[group], random) for _ in splits]
        return cls(attribute, groups, rows, places[codes[rows]], splits)

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.codes) / len(self.codes)


def find_proxies(target: ProxyTarget, columns: list[CodedColumn], seed: int) -> tuple[list[Proxy], Strength]:
    skills = [_skill(target, column) for column in columns]
    order = sorted(range(len(columns)), key=lambda at: -skills[at].value)
    useful = [columns[at] for at in order][:_BOOSTED_FEATURES]
    together = [skills[order[0]], *([_boosted(target, useful, seed)] if len(useful) > 1 else [])]
    best = max(together, key=lambda skill: skill.value)
    proxies = [as_proxy(target, columns[at].name, skills[at], len(columns)) for at in order]
    return proxies, Strength(attribute=target.attribute.name, **best.figures())


def as_proxy(target: ProxyTarget, name: str, skill: Skill, tried: int) -> Proxy:
    """A feature that picks out one small group is evident too, although its strength over everyone is low."""
    margin = -special.ndtri(0.005 / tried / (len(target.groups) - 1))
    least = np.append(skill.values - margin * skill.errors, skill.value - margin * skill.error)
    evident = bool(((least > 0) & (np.append(skill.values, skill.value) >= NEGLIGIBLE)).any())
    surest, several = int(least[:-1].argmax()), evident and len(target.groups) > 2
    return Proxy(
        attribute=target.attribute.name,
        feature=name,
        reveals=target.attribute.groups[target.groups[surest]] if several else None,
        reveals_strength=max(skill.values[surest], 0) if several else None,
        evident=evident,
        **skill.figures(),
    )


def _skill(target: ProxyTarget, column: CodedColumn) -> Skill:
    """The better of two readings of a number: as an amount, in bins, and as a code, each value apart."""
    check_time()
    repeats = column.distinct.max() < min(_MOST_LEVELS, len(column.codes) / 2)
    readings = [column.distinct] if repeats or not column.numeric else []
    if column.numeric:
        readings.append(column.bins(int(np.clip(np.sqrt(len(target.rows)) / 3, 4, 64))))
    return max((_looked_up(target, codes[target.rows]) for codes in readings), key=lambda skill: skill.value)


def _looked_up(target: ProxyTarget, levels: np.ndarray) -> Skill:
    """Each half learns how the groups share each level, and is scored on the other."""
    count, size = len(target.groups), levels.max() + 1
    cells = levels * count + target.codes
    whole = np.bincount(cells, minlength=size * count).reshape(size, count)
    tables = [np.bincount(cells[half], minlength=size * count).reshape(size, count) for half in target.splits]
    found = []
    for learnt in [*tables, *(whole - table for table in tables)]:
        held = whole - learnt
        shares = learnt.sum(axis=0) / learnt.sum()
        totals = learnt.sum(axis=1, keepdims=True)
        scores = (learnt - totals * shares) / (totals + _PRIOR_ROWS)
        everyone = held.sum(axis=1)
        found.append(somers(scores.T, held.T, everyone - held.T))
    values, errors = np.mean(found, axis=0)
    # Each half teaches the other, so their errors are not independent, and averaging does not shrink them.
    return Skill(values, errors, target.shares)


def _boosted(target: ProxyTarget, columns: list[CodedColumn], seed: int) -> Skill:
    """Boosted trees learn from one half and are scored on the other. The smallest groups are pooled."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    matrix = np.column_stack([column.bins(63)[target.rows] for column in columns])
    codes = np.minimum(target.codes, _BOOSTED_GROUPS - 1)
    random = np.random.default_rng(seed)
    learnt, held = (
        _at_most(np.flatnonzero(half), codes, most, random)
        for half, most in ((target.splits[0], _BOOSTED_ROWS), (~target.splits[0], 2 * _BOOSTED_ROWS))
    )
    trees = HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_iter=40 if codes.max() == 1 else 25,
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(len(learnt) // 10, 2, 20)),
        l2_regularization=5,
        categorical_features=[not column.numeric for column in columns],
        early_stopping=False,
        random_state=seed,
    )
    scores = trees.fit(matrix[learnt], codes[learnt]).predict_proba(matrix[held])
    found = [somers(scores[:, at], codes[held] == at, codes[held] != at) for at in range(scores.shape[1])]
    values, errors = np.transpose(found)
    return Skill(values, errors, np.bincount(codes) / len(codes))


def _at_most(rows: np.ndarray, codes: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """A random sample that keeps a few rows of every group."""
    shuffled = random.permutation(rows)
    few = [shuffled[codes[shuffled] == code][:FEWEST_ROWS] for code in range(codes.max() + 1)]
    return np.unique(np.concatenate([shuffled[:most], *few]))


def somers(scores: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> tuple[Any, Any]:
    """Somers' D and DeLong's standard error, from how many rows in and outside a group have each score.

    With two axes, the first is the group.
    """
    order = np.argsort(scores)
    ranked = np.take_along_axis(scores, order, -1)
    ranks = np.cumsum(np.diff(ranked, prepend=ranked[..., :1]) > 0, axis=-1)
    ranks = ranks + np.arange(scores.size).reshape(scores.shape)[..., :1]
    ours, theirs = (
        np.bincount(ranks.ravel(), np.take_along_axis(it, order, -1).ravel(), scores.size).reshape(scores.shape)
        for it in (inside, outside)
    )
    sizes = ours.sum(axis=-1), theirs.sum(axis=-1)
    ours, theirs = ours / sizes[0][..., None], theirs / sizes[1][..., None]
    beaten, beating = np.cumsum(theirs, axis=-1) - theirs / 2, 1 - np.cumsum(ours, axis=-1) + ours / 2
    area = (ours * beaten).sum(axis=-1)
    first, second = (
        (it * (own - area[..., None]) ** 2).sum(axis=-1) for it, own in ((ours, beaten), (theirs, beating))
    )
    return 2 * area - 1, 2 * np.sqrt(first / (sizes[0] - 1) + second / (sizes[1] - 1))
