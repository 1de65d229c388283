"""An explanation in plain words."""

from collections.abc import Sequence

from evenhand.analyses.explain.result import Contribution, ExplainResult, Gap, GlobalShap, RowExplanation
from evenhand.analyses.parity.metrics import METRICS
from evenhand.data.values import describe_group, name_group, show
from evenhand.stats.estimate import STEADY_SIZE
from evenhand.wording import capitalised, counted, listed, number, percent

# The rates that are taken over the rows of one recorded outcome, and whether that is the positive one.
BY_LABEL = {"tpr": True, "fnr": True, "fpr": False, "tnr": False}

_OF_SCORES = ("selection_rate", "mean_prediction")
_AT_RANDOM = "The model answers at random, so part of every effect here is chance, even for a feature that it ignores."
_NO_PROOF = "A surrogate cannot show whether the real decisions used an attribute, or only what goes with it."
# Shares of a gap mean little once the parts that work against it add up to more than this share of it.
_OFFSET = 0.2
# Below this share of the largest, a feature is not worth naming.
_MINOR = 0.1
_NOTABLE = 0.3
_NOTHING = 1e-6


def sentences(result: ExplainResult, about_a_row: bool) -> list[str]:
    outcome = result.outcome
    gaps = [gap_sentence(gap, outcome) for gap in leading_gaps(result.gap)[: 1 if result.chance else 2]]
    row = [row_sentence(result.rows[0], outcome)] if about_a_row else []
    importance = [] if result.chance and row else [importance_sentence(result.shap, outcome)]
    limit = [_NO_PROOF] if result.surrogate and gaps else []
    return list(dict.fromkeys([*[_AT_RANDOM] * bool(result.chance), *gaps, *limit, *importance, *row]))


def answer(result: ExplainResult) -> list[str]:
    """Why there is a gap, for a lay reader. Only the user's own model can say."""
    if result.surrogate is not None:
        return []
    if result.chance is not None:
        return ["The model answers at random, so the gap cannot be traced to its inputs."]
    focus, gap = result.focus, _followed(result)
    if gap is None:
        return ["The two groups have too few rows to trace the gap to the model's inputs."] if focus else []
    sides = (
        "the two groups" if focus else listed(name_group([gap.attribute], [it]) for it in (gap.group, gap.reference))
    )
    between = f"between {sides}"
    scores = f"the model's {'scores' if result.outcome else 'predictions'}"
    among = f"among people recorded as {gap.among}, " if gap.among else ""
    if focus and gap.total and not least_size(gap) and gap.as_decided:
        found = f"in these rows, though chance is not ruled out, {_through(gap, f'gap in {scores} {between}')}"
    elif not gap.total or not least_size(gap):
        found = (
            f"the average gap in {scores} {between} is {'within chance' if gap.total else 'nil'}, so no input is named"
        )
    elif not gap.as_decided:
        found = f"the average gap in {scores} {between} runs against the gap in decisions, so it does not explain it"
    else:
        found = _through(gap, f"gap in {scores} {between}")
    said = [capitalised(f"{among}{found}.")]
    if focus is not None and focus.measure not in _OF_SCORES and not gap.among:
        measure = METRICS[focus.measure].name.lower()
        said.insert(0, f"The gap in {measure} depends on the recorded outcomes too, and cannot be split by input.")
    return said


def carriers(result: ExplainResult) -> list[str] | None:
    """The inputs that `answer` names, and None where it traces no gap."""
    gap = None if result.surrogate or result.chance else _followed(result)
    traced = gap and gap.total and (least_size(gap) or result.focus) and gap.as_decided
    return [it.name for it in _carrying(gap)] if gap and traced else None


def _followed(result: ExplainResult) -> Gap | None:
    return next((gap for gap in leading_gaps(result.gap) if gap.focus or result.focus is None), None)


def by_size(gap: Gap) -> list[Contribution]:
    """With any pool in its place among them."""
    return sorted(gap.features, key=lambda it: -abs(it.contribution))


def _carrying(gap: Gap) -> list[Contribution]:
    widening = [it for it in by_size(gap) if it.contribution * gap.total > 0]
    whole = sum(it.contribution for it in widening)
    return [it for it in widening if it.contribution / whole >= _MINOR][:3]


def _through(gap: Gap, what: str) -> str:
    if not (parts := _carrying(gap)):
        return f"the {what} is spread thinly over many inputs"
    names = listed(_named(it) for it in parts)
    against = [it for it in by_size(gap) if it.contribution * gap.total < 0]
    share = sum(it.contribution for it in parts) / gap.total
    if -sum(it.contribution for it in against) / gap.total > _OFFSET:
        return f"the {what} is widened most by {names}, and narrowed most by {_named(against[0])}"
    if against and share > 1:
        return f"the {what} comes mainly through {names}"
    # A pool has its own share, since with it the named inputs may be nearly all that there are.
    sets = [it for it in ([it for it in parts if bool(it.pooled) == pooled] for pooled in (False, True)) if it]
    (size, names), *rest = [
        (_size(sum(it.contribution for it in own) / gap.total), listed(map(_named, own))) for own in sets
    ]
    return f"{size} of the {what} comes through {names}" + "".join(f", and {it} through {pool}" for it, pool in rest)


def _size(share: float) -> str:
    return "all" if share > 1 - 1e-9 else "nearly all" if share >= 0.925 else f"about {5 * round(20 * share)}%"


def _named(part: Contribution) -> str:
    if part.restates is not None:
        return f"{part.name} ({'' if part.direct else 'nearly '}{part.restates} in another form)"
    return f"{part.name}{' itself' * part.direct}"


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value)


def prominence(gap: Gap) -> tuple[bool, bool, float, bool, float]:
    """After the focus, by the least size that the interval allows, so that a tiny group's noise does not lead."""
    least = 0 if gap.of_surrogate else least_size(gap)
    return gap.focus, gap.group is not None, least, gap.group_rows.rows >= STEADY_SIZE, abs(gap.total)


def leading_gaps(gaps: Sequence[Gap]) -> list[Gap]:
    """Each attribute's most prominent gap of a known group, in order of prominence."""
    best: dict[str, Gap] = {}
    for gap in sorted((it for it in gaps if it.group is not None), key=prominence, reverse=True):
        best.setdefault(gap.attribute, gap)
    return list(best.values())


def least_size(gap: Gap) -> float:
    low, high = gap.all_rows.low, gap.all_rows.high
    return 0 if low is None or high is None else max(low, -high, 0)


def gap_sentence(gap: Gap, outcome: str | None) -> str:
    group, reference = (describe_group([gap.attribute], [value]) for value in (gap.group, gap.reference))
    measure = f"mean log-odds of {outcome}" if outcome else "mean prediction"
    measure = f"surrogate's {measure}" if gap.of_surrogate else measure
    measured, held = (
        getattr(gap.group_rows, count) + getattr(gap.reference_rows, count) for count in ("measured", "rows")
    )
    rows = counted(held, "row") if measured == held else f"{measured:,} of {held:,} rows"
    rows += f" recorded as {gap.among}" if gap.among else ""
    largest = abs(by_size(gap)[0].contribution)
    if not gap.total:
        why = "the features' effects cancel" if largest else "no feature separates them"
        return f"The {measure} is the same for {group} and {reference} ({rows}): {why}."
    side = "lower" if gap.total < 0 else "higher"
    size = f"For {group}, the {measure} is {number(abs(gap.total))} {side} than for {reference} ({rows})"
    if not least_size(gap) and not gap.of_surrogate:
        size += ", which chance could explain"
    named = [it for it in by_size(gap) if abs(it.contribution) >= _MINOR * largest]
    carry = [it for it in named if it.contribution * gap.total >= 0][:3]
    against = [it for it in named if it.contribution * gap.total <= -_NOTABLE * largest * abs(gap.total) < 0][:1]

    def doing(parts: list[Contribution], singular: str = "", plural: str = "") -> str:
        names = listed(f"{_named(it)} ({signed(it.contribution)})" for it in parts)
        return f"{names} {singular if len(parts) == 1 and not parts[0].pooled else plural}".strip()

    most = f"it leans most on {doing(carry)}" if gap.of_surrogate else f"{doing(carry, 'carries', 'carry')} the most"
    clauses = [most] * bool(carry) + [f"{doing(against, 'works', 'work')} the other way"] * bool(against)
    return f"{size}: {', and '.join(clauses)}."


def importance_sentence(shap: GlobalShap, outcome: str | None) -> str:
    measure = f"the log-odds of {outcome}" if outcome else "the prediction"
    largest = max(it.mean_abs for it in shap.features)
    if largest < _NOTHING:
        return f"No feature moves {measure}: the model gives every row tried the same output."
    singles = [it for it in shap.features if not it.pooled][:3]
    named = [f"{it.name} ({number(it.mean_abs)})" for it in singles if it.mean_abs >= _MINOR * singles[0].mean_abs]
    pools = [it for it in shap.features if it.pooled and it.mean_abs >= _MINOR * largest]
    rest = "".join(f" The {it.name} move it by {number(it.mean_abs)}." for it in pools)
    return f"On average, {listed(named)} {'moves' if len(named) == 1 else 'move'} {measure} most.{rest}"


def named_value(row: RowExplanation, name: str) -> str:
    """A pool has no one value."""
    return f"{name} = {show(row.values[name])}" if name in row.values else name


def row_sentence(row: RowExplanation, outcome: str | None) -> str:
    written = percent if outcome else number
    who = f"Row {row.row}" + (f", edited to {describe_group(row.edits, row.edits.values())}," if row.edits else "")
    gets = f"a probability of {outcome} of" if outcome else "a prediction of"
    before = "" if row.unedited_score is None else f" (unedited: {written(row.unedited_score)})"
    leading = sorted(row.shap.items(), key=lambda item: -abs(item[1]))[:3]
    named = [
        f"{named_value(row, name)} ({signed(value)})"
        for name, value in leading
        if abs(value) >= max(_MINOR * abs(leading[0][1]), _NOTHING)
    ]
    why = f", moved most by {listed(named)}{' in log-odds' if outcome else ''}" if named else ""
    if row.decision_only:
        before = "" if row.unedited_score is None else f" (unedited, it does{'' if row.unedited_score else ' not'})"
        return f"{who} {'gets' if row.score else 'does not get'} {outcome}{before}{why}."
    return f"{who} gets {gets} {written(row.score)}{before}{why}."
