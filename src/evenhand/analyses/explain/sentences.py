"""An explanation in plain words."""

from collections.abc import Sequence

from evenhand.analyses.explain.result import Gap, GlobalShap, RowExplanation
from evenhand.data.values import describe_group, show
from evenhand.stats.estimate import STEADY_SIZE
from evenhand.wording import counted, listed, number, percent

# Below this share of the largest, a feature is not worth naming.
_MINOR = 0.1
_NOTABLE = 0.3
_NOTHING = 1e-6


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value)


def prominence(gap: Gap) -> tuple[float, bool, float]:
    """Gaps rank by the least size that their interval allows, so that a tiny group's noise does not lead."""
    return least_size(gap), gap.group_rows.rows >= STEADY_SIZE, abs(gap.total)


def leading_gaps(gaps: Sequence[Gap]) -> list[Gap]:
    """Each attribute's most prominent gap, in order of prominence."""
    best: dict[str, Gap] = {}
    for gap in sorted(gaps, key=prominence, reverse=True):
        best.setdefault(gap.attribute, gap)
    return list(best.values())


def least_size(gap: Gap) -> float:
    low, high = gap.all_rows.low, gap.all_rows.high
    return 0 if low is None or high is None else max(low, -high, 0)


def gap_sentence(gap: Gap, outcome: str | None) -> str:
    group, reference = (describe_group([gap.attribute], [value]) for value in (gap.group, gap.reference))
    measure = f"mean log-odds of {outcome}" if outcome else "mean prediction"
    measured, held = (
        getattr(gap.group_rows, count) + getattr(gap.reference_rows, count) for count in ("measured", "rows")
    )
    rows = counted(held, "row") if measured == held else f"{measured:,} of {held:,} rows"
    largest = abs(gap.features[0].contribution)
    if largest < _NOTHING:
        return f"Rows with {group} and {reference} get the same {measure} ({rows}), and no feature separates them."
    side = "lower" if gap.total < 0 else "higher"
    size = f"For {group}, the {measure} is {number(abs(gap.total))} {side} than for {reference} ({rows})"
    if not least_size(gap):
        size += ", which chance could explain"
    named = {
        f"{part.name}{' itself' if part.direct else ''} ({signed(part.contribution)})": part.contribution * gap.total
        for part in gap.features
        if abs(part.contribution) >= _MINOR * largest
    }
    carry = [name for name, direction in named.items() if direction >= 0][:3]
    against = [name for name, direction in named.items() if direction <= -_NOTABLE * largest * abs(gap.total) < 0][:1]
    clauses = [f"{listed(carry)} {'carries' if len(carry) == 1 else 'carry'} the most"] if carry else []
    clauses += [f"{name} works the other way" for name in against]
    return f"{size}: {', and '.join(clauses)}."


def importance_sentence(shap: GlobalShap, outcome: str | None) -> str:
    measure = f"the log-odds of {outcome}" if outcome else "the prediction"
    largest = shap.features[0].mean_abs
    if largest < _NOTHING:
        return f"No feature moves {measure}: the model gives every row tried the same output."
    named = [f"{it.name} ({number(it.mean_abs)})" for it in shap.features[:3] if it.mean_abs >= _MINOR * largest]
    return f"On average, {listed(named)} {'moves' if len(named) == 1 else 'move'} {measure} most."


def row_sentence(row: RowExplanation, outcome: str | None) -> str:
    written = percent if outcome else number
    who = f"Row {row.row}" + (f", edited to {describe_group(row.edits, row.edits.values())}," if row.edits else "")
    gets = f"a probability of {outcome} of" if outcome else "a prediction of"
    before = "" if row.unedited_score is None else f" (unedited: {written(row.unedited_score)})"
    leading = sorted(row.shap.items(), key=lambda item: -abs(item[1]))[:3]
    named = [
        f"{name} = {show(row.values[name])} ({signed(value)})"
        for name, value in leading
        if abs(value) >= max(_MINOR * abs(leading[0][1]), _NOTHING)
    ]
    why = f", moved most by {listed(named)}{' in log-odds' if outcome else ''}" if named else ""
    if row.decision_only:
        before = "" if row.unedited_score is None else f" (unedited, it does{'' if row.unedited_score else ' not'})"
        return f"{who} {'gets' if row.score else 'does not get'} {outcome}{before}{why}."
    return f"{who} gets {gets} {written(row.score)}{before}{why}."
