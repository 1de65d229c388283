"""Choosing the few cases that tell the most, and describing them."""

from functools import cache

import numpy as np
import pandas as pd

from evenhand.analyses.search.cases import Checked
from evenhand.analyses.search.pairings import MOST_LEVELS, ValueRows, unseen_pairings
from evenhand.analyses.search.people import Reached
from evenhand.analyses.search.result import Case, Change, Reason, Variant
from evenhand.analyses.search.scoring import Scored, Scorer
from evenhand.analyses.search.seen import weights
from evenhand.data.values import Value, plain

_SHOWN: dict[Reason, int] = {"fewest_changes": 4, "widest_gap": 4, "most_clusters": 2}
_SHORTLIST = 4000


def choose(scorer: Scorer, cases: Scored, reached: Reached) -> dict[int, Reason]:
    """Positions among the cases, each from a different real row."""
    gaps = cases.gap / (cases.gap.max(initial=0) * 2 or 1)
    chosen: dict[int, Reason] = dict.fromkeys(_typical(scorer, cases, reached), "fewest_changes")
    merits: dict[Reason, np.ndarray] = {"most_clusters": cases.clusters + gaps} if scorer.groups > 2 else {}
    merits["widest_gap"] = gaps
    for reason, merit in merits.items():
        best = _highest(merit)
        best = best[~np.isin(cases.origins[best], cases.origins[list(chosen)])]
        firsts = best[~pd.Index(cases.origins[best]).duplicated()]
        chosen |= dict.fromkeys(firsts[: _SHOWN[reason]].tolist(), reason)
    return dict(sorted(chosen.items(), key=lambda item: list(_SHOWN).index(item[1])))


def _typical(scorer: Scorer, cases: Scored, reached: Reached) -> list[int]:
    """The widest gap among the people who flip as they are, and then for each of the commonest smallest changes."""
    own = reached.cases[cases.origins[reached.cases] == reached.rows]
    own = own[np.argsort(-cases.gap[own], kind="stable")]
    changed = cases.codes[own] != scorer.space.real(cases.origins[own])
    kinds, firsts, counts = np.unique(changed @ weights(changed.shape[1]), return_index=True, return_counts=True)
    return own[firsts[np.lexsort((-counts, kinds != 0))][: _SHOWN["fewest_changes"]]].tolist()


def _highest(merit: np.ndarray) -> np.ndarray:
    """The positions of about `_SHORTLIST` of the highest, in order. A sample sets the bar."""
    step = max(1, len(merit) // _SHORTLIST)
    bar = np.sort(merit[::step])[-max(1, _SHORTLIST // step) :][:1]
    best = np.concatenate([np.flatnonzero(merit > bar), np.flatnonzero(merit == bar)[:_SHORTLIST]])
    return best[np.argsort(-merit[best], kind="stable")]


def describe(scorer: Scorer, cases: Scored, checked: Checked, chosen: dict[int, Reason]) -> list[Case]:
    space, variants = scorer.space, scorer.variants
    if not chosen:
        return []
    shown = cases[numbers := np.array(list(chosen))]
    groups = [it.attribute.codes(space.rows[it.attribute.name]) for it in variants.substitutions]
    combinations, rows = variants.combinations, scorer.pair_rows(shown.codes, shown.origins, shown.pair)
    real = space.real(shown.origins)
    whole, carriers = scorer.score(shown.codes, shown.origins), variants.columns
    carried = [bool(substitution.columns) for substitution in variants.substitutions]
    cells = {name: list(map(plain, column.array)) for name, column in rows.items()}

    @cache
    def of_level(feature: int, code: int) -> ValueRows:
        axis = space.axes[feature]
        return ValueRows.of(axis.feature.name, axis.title(code), axis.real == code)

    @cache
    def of_group(substitution: int, group: int) -> ValueRows:
        attribute = variants.substitutions[substitution].attribute
        return ValueRows.of(attribute.name, [*attribute.known, None][group], groups[substitution] == group)

    def own(substitution: int, case: int) -> Value | None:
        return [*variants.substitutions[substitution].attribute.known, None][groups[substitution][shown.origins[case]]]

    def variant(row: int) -> Variant:
        combination = combinations[shown.pair.flat[row]]
        return Variant(
            group=[of_group(at, it).value if carried[at] else own(at, row // 2) for at, it in enumerate(combination)],
            inputs={name: cells[name][row] for name in carriers},
            score=float(checked.scores[numbers].flat[row]),
            prediction=plain(checked.predictions[numbers].flat[row]),
        )

    def case(at: int, number: int, reason: Reason) -> Case:
        codes = shown.codes[at]
        held = [each for combination in combinations[shown.pair[at]] for each in enumerate(combination)]
        values = [of_group(*each) for each in dict.fromkeys(held) if carried[each[0]]]
        values += [of_level(*each) for each in enumerate(codes) if len(space.axes[each[0]].levels) <= MOST_LEVELS]
        changed = [(space.axes[it], real[at, it], codes[it]) for it in np.flatnonzero(codes != real[at])]
        return Case(
            case=number,
            reason=reason,
            origin=int(space.rows.index[shown.origins[at]]),
            origin_inputs={name: plain(space.rows[name].iloc[shown.origins[at]]) for name in carriers},
            changes=[
                Change(feature=it.feature.name, before=it.title(old), after=it.title(new)) for it, old, new in changed
            ],
            inputs={name: column[2 * at] for name, column in cells.items() if name not in carriers},
            variants=sorted([variant(2 * at), variant(2 * at + 1)], key=lambda each: -each.score),
            gap=float(whole.gap[at]),
            clusters=int(whole.clusters[at]),
            unseen_pairings=unseen_pairings(values, len(space.rows)),
        )

    return [case(at, number, reason) for at, (number, reason) in enumerate(chosen.items())]
