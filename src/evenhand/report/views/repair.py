"""Views of a repair."""

from typing import Any

from evenhand.analyses.parity.metrics import METRICS
from evenhand.analyses.repair.alternatives import holds
from evenhand.analyses.repair.result import TARGET_FIGURES, TARGET_NAMES, Candidate, Figures, RepairResult
from evenhand.data.values import describe_group
from evenhand.report.blocks import Block, Format, Plot, Points, Table
from evenhand.report.shortening import ROWS_AT_FIRST, shortened
from evenhand.report.views.shared import filled, joined, top
from evenhand.wording import capitalised

_FIGURES: dict[str, tuple[str, Format]] = {
    "accuracy": ("Accuracy", "percent"),
    "f1": ("F1", "decimal"),
    "selection_rate": ("Selected", "percent"),
    "disparate_impact": ("Lowest ratio", "ratio"),
    "flip_rate": ("Flip rate", "percent"),
    "equalized_odds_difference": ("Equalized odds gap", "spread"),
    "demographic_parity_difference": ("Parity gap", "spread"),
}
_HARMS = {
    "levels_down": "ruled out: levels down",
    "worsens": "ruled out: no help to the group",
    "uses_attribute": "ruled out: uses the attribute",
    "moves_share": "ruled out: moves the share selected",
}
_FEW = 4


def summary(result: RepairResult) -> Table:
    return _outcomes(result, result.candidates)


def blocks(result: RepairResult) -> list[Block]:
    table = filled(summary(result))
    tried = [_trade_off(result), table, *_costs(result), _remedies(result)] if result.candidates else [table]
    return [*_focus(result), *_before_and_after(result), *_groups(result), *_score_changes(result), *tried]


def essentials(result: RepairResult) -> list[Block]:
    if result.surrogate:
        return []
    if result.target != "flips" and _named(result):
        table = filled(summary(result))  # A search has to be documented in full.
        groups = [shortened(it, ROWS_AT_FIRST, 2 * _FEW) for it in _groups(result)]
        return [*_focus(result), _trade_off(result), table, *groups, *_score_changes(result)]
    key, sign = TARGET_FIGURES[result.target], -1 if result.target == "disparate_impact" else 1
    ranked = sorted(
        result.candidates, key=lambda it: (not it.chosen, bool(it.harm), sign * (getattr(it.validation, key) or 0))
    )
    return [*_focus(result), filled(_outcomes(result, ranked[:_FEW]))]


def _named(result: RepairResult) -> list[Candidate]:
    names = dict.fromkeys([result.best_comparable, result.cheapest_within_tolerance, result.chosen])
    return list(filter(None, map(result.named, names)))


def nothing_to_say(result: RepairResult) -> str | None:
    if result.surrogate is not None:
        return "No model was given, so remedies were tried only on a surrogate. They may not hold for the real process."
    return None if result.candidates else " ".join(result.sentences)


def _outcomes(result: RepairResult, candidates: list[Candidate]) -> Table:
    models: list[tuple[str, Figures, str]] = [("Original", result.before, "")]
    models += [("Original, refitted", result.baseline, "baseline")] if result.baseline else []
    models += [(it.name, it, _status(result, it)) for it in candidates]
    shown = _shown(result)
    rows = [[name, *(getattr(it, key) for key in shown), it.verdict, status] for name, it, status in models]
    caption = joined(
        "Each gap is the widest between any two groups, and the verdict is parity's on all of them.",
        "The choice was made on other rows.",
        "To level down is to select fewer people without helping the group that is behind."
        * any(it.harm == "levels_down" for it in candidates),
        "Hiding tells the model that everyone has the same value, which may need legal review."
        * any(it.hides for it in candidates),
        top(len(candidates), len(result.candidates), "remedies"),
    )
    title = f"Remedies{' for the surrogate' * bool(result.surrogate)}, on held-out rows"
    return Table(
        title, {"Remedy": "text", **dict(shown.values()), "Verdict": "verdict", "Choice": "text"}, rows, caption
    )


def _shown(result: RepairResult) -> dict[str, tuple[str, Format]]:
    """A model that takes no attribute has no flips to show, unless they are the target."""
    blind = (result.taken == [] and result.target != "flips") or result.before.flip_rate is None
    # A page holds six figures, so the one that says least about the target is left out.
    spare = {"flips": "selection_rate", "demographic_parity": "disparate_impact"}
    left_out = "flip_rate" if blind else spare.get(result.target, "demographic_parity_difference")
    return {key: it for key, it in _FIGURES.items() if key != left_out}


def _status(result: RepairResult, candidate: Candidate) -> str:
    """A role is given on the validation rows, and the held-out rows beside it may not bear it out."""
    roles = {
        "chosen": result.chosen,
        "best comparable" if candidate.comparable else "best cheap one": result.best_comparable,
        "cheapest within tolerance" if holds(result, candidate) else "aimed at the tolerance": (
            result.cheapest_within_tolerance
        ),
    }
    if found := [role for role, name in roles.items() if name == candidate.name]:
        return ", ".join(found)
    return _HARMS[candidate.harm] if candidate.harm else "" if candidate.within_limit else "costs too much"


def _costs(result: RepairResult) -> list[Block]:
    if all(it.comparable is None for it in result.candidates):
        return []
    rows = [
        [it.name, it.accuracy_change, it.auc_change, it.comparable, *_moved(result, it)] for it in result.candidates
    ]
    columns: dict[str, Format] = {"Remedy": "text", "Accuracy": "points", "AUC": "decimal", "Comparable": "number"}
    caption = joined(
        f"Changes with paired 95% intervals. A remedy is comparable if neither interval reaches a loss of "
        f"{result.margin:g}, which for accuracy is {100 * (result.margin or 0):g} in points.",
        "Refits from scratch are compared with the original refitted." * (result.baseline is not None),
    )
    return [filled(Table("What each costs", columns | {"Gain": "count", "Lose": "count"}, rows, caption, name="costs"))]


def _moved(result: RepairResult, candidate: Candidate) -> list[int | None]:
    """How many of everyone gain and lose, from the decisions changed and the net change."""
    before, after, rows = result.before.selection_rate, candidate.selection_rate, result.rows.held_out
    if before is None or after is None or candidate.auc_change.value is None:
        return [None, None]
    return [round(rows * (1 - (candidate.agreement or 0) + sign * (after - before)) / 2) for sign in (1, -1)]


def _groups(result: RepairResult) -> list[Block]:
    named = _named(result)
    if not named or not result.before.groups:
        return []
    unit = "Rows" if any(it.people for it in result.before.groups) else "People"
    columns: dict[str, Format] = {"Group": "text", unit: "count", "Original": "percent"}
    rows: list[list[Any]] = [
        [describe_group([it.attribute], [it.group]), it.n, it.selection_rate] for it in result.before.groups
    ]
    for candidate in named:
        columns |= {candidate.name: "percent", f"{candidate.name}: gain, lose": "text"}
        for row, it in zip(rows, candidate.groups, strict=True):
            row += [it.selection_rate, f"+{it.gained:,}, -{it.lost:,}"]
    if len(rows) > ROWS_AT_FIRST:
        focus = result.focus
        pair = (
            [it for side in (focus.group, focus.reference) for it in zip(focus.attributes, side, strict=True)]
            if focus
            else []
        )
        ranks = [((it.attribute, it.group) not in pair, -it.n) for it in result.before.groups]
        rows = [rows[at] for at in sorted(range(len(rows)), key=ranks.__getitem__)]
    caption = "The share selected among the held-out rows, and how many gain or lose the favourable decision."
    return [Table("Who gains and who loses", columns, rows, caption, name="groups")]


def _score_changes(result: RepairResult) -> list[Block]:
    rows = [
        [it.name, ", ".join(f"{each.feature} ({each.share:.0%})" for each in change.features), change.reveals]
        for it in _named(result)
        if (change := it.score_change)
    ]
    columns: dict[str, Format] = {"Remedy": "text", "Inputs behind the change": "text", "Reveals the group": "decimal"}
    caption = (
        "A remedy can lean on proxies in reverse. The last column is the AUC with which the change in score tells the "
        "two groups apart: 0.5 is not at all, and 1 is perfectly."
    )
    return [filled(Table("How the scores change", columns, rows, caption, name="score_changes"))] if rows else []


def _focus(result: RepairResult) -> list[Block]:
    """The comparison that the audit follows."""
    focus = result.focus
    if focus is None or not _named(result) or focus.before.group_value is None:
        return []
    named = [(it.name, it.focus) for it in _named(result) if it.focus] or [("After", focus.after)]
    group, reference = (describe_group(focus.attributes, it) for it in (focus.group, focus.reference))
    columns: dict[str, Format] = {"Model": "text", group: "percent", reference: "percent"}
    columns |= {focus.form.capitalize(): "ratio" if focus.form == "ratio" else "points", "Verdict": "verdict"}
    rows = [
        [when, it.group_value, it.reference_value, it.gap, None if result.surrogate else it.verdict]
        for when, it in (("Original", focus.before), *named)
    ]
    selection = focus.measure == "selection_rate"
    measure = "Share with a favourable decision" if selection else METRICS[focus.measure].name
    caption = (
        f"On {result.rows.held_out:,} held-out rows, so the figures before differ a little from those on all rows."
    )
    return [filled(Table(f"{measure}, before and after", columns, rows, caption, name="focus"))]


def _before_and_after(result: RepairResult) -> list[Block]:
    if result.chosen is None:
        return []
    sides = {"Before": result.before, "After": result.after}
    rows = [[when, *(it.intervals.get(key, getattr(it, key)) for key in _shown(result))] for when, it in sides.items()]
    caption = f"On rows that the repair never saw{'' if result.surrogate else ', with 95% intervals'}."
    return [
        filled(Table(f"The remedy '{result.chosen}'", {"When": "text", **dict(_shown(result).values())}, rows, caption))
    ]


def _trade_off(result: RepairResult) -> Plot:
    """Against a gap in an audit, the gap is that of the comparison followed."""
    cost, key = "agreement" if result.before.accuracy is None else "accuracy", TARGET_FIGURES[result.target]
    focus = result.focus if result.target != "flips" and all(it.focus for it in result.candidates) else None
    focus = focus if focus and focus.before.gap.value is not None else None  # Of many groups, few may be held out.
    ratio = focus.form == "ratio" if focus else result.target == "disparate_impact"

    def gap(figures: Figures) -> float | None:
        if focus is None:
            return getattr(figures, key)
        value = (getattr(figures, "focus", None) or focus.before).gap.value
        return value and abs(value)

    sets: dict[str, list[tuple[str, Figures]]] = {"Original": [("Original", result.before)]}
    if result.baseline and focus is None:
        sets["Original"].append(("Original, refitted", result.baseline))
    for it in [*_named(result), *(it for it in result.candidates if it not in _named(result))]:
        others = {"hide": "Hiding", "priced": "Other prices"}.get(it.remedy, "Other remedies")
        name = capitalised(_status(result, it)) if it in _named(result) else others
        sets.setdefault(name, []).append((it.name, it))
    series = [
        Points(name, [gap(it) for _, it in models], [getattr(it, cost) for _, it in models], [it for it, _ in models])
        for name, models in sets.items()
    ]
    axis = TARGET_NAMES[result.target].capitalize()
    if focus is not None:
        axis = f"{focus.form.capitalize()} between the two groups"
    tolerance = focus.tolerance[0 if ratio else 1] if focus else result.tolerance
    return Plot(
        "What each remedy removes, and what it costs",
        series,
        axis,
        "Accuracy" if cost == "accuracy" else "Decisions kept",
        x_format="ratio" if ratio else "spread" if focus else _FIGURES[key][1],
        y_format="percent",
        rule=tolerance,
        caption=joined(
            f"Better remedies lie further {'right' if ratio else 'left'} and higher.",
            "The line marks the tolerance." * (tolerance is not None),
            "The choice was made on other rows than these.",
        ),
    )


def _remedies(result: RepairResult) -> Table:
    key = TARGET_FIGURES[result.target]
    rows = [
        [
            it.name,
            it.description + (f"; {it.caution}" if it.caution else ""),
            getattr(it.validation, key),
            it.validation.f1,
            it.within_limit,
        ]
        for it in result.candidates
    ]
    columns: dict[str, Format] = {"Remedy": "text", "What it does": "text", **dict([_FIGURES[key]]), "F1": "decimal"}
    return Table("The choice, on validation rows", columns | {"Keeps enough F1": "number"}, rows, name="validation")
