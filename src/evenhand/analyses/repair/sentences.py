"""A repair in plain words."""

from evenhand.analyses.parity.metrics import METRICS
from evenhand.analyses.repair.alternatives import alternatives, parity_verdict, proxies, who_gains
from evenhand.analyses.repair.focus import gap_target
from evenhand.analyses.repair.phrases import (
    figure,
    focus_verdict,
    gain_lost,
    gap_movement,
    goes,
    lay_name,
    movement,
    raised,
    size,
)
from evenhand.analyses.repair.result import (
    TARGET_NAMES,
    Candidate,
    Figures,
    Focus,
    RepairResult,
)
from evenhand.data.values import name_group
from evenhand.wording import capitalised, counted, listed, percent


def answer(result: RepairResult) -> list[str]:
    """A few sentences for the first page of an audit. They hold no figure of a surrogate's."""
    if result.surrogate is not None:
        return [
            "No model was given, so there is none to repair.",
            "Remedies were tried only on a network trained on the data, and may not hold for the real process.",
        ]
    return alternatives(result, by_name=False) or _answer(result, "model")


def sentences(result: RepairResult) -> list[str]:
    measure = f"{TARGET_NAMES[result.target]} by {listed(result.attributes)}"
    model = "model" if result.surrogate is None else "surrogate"
    rows = counted(result.rows.held_out, "held-out row")
    before, after, chosen = result.before, result.after, result.named(result.chosen)
    search = [" ".join(found)] if result.surrogate is None and (found := alternatives(result, by_name=True)) else []
    if chosen is None:
        level = f"The {model}'s {measure} is {size(figure(before, result.target), result.target)} on {rows}."
        lines = [*_answer(result, model), level] if result.focus else [level, *_unrepaired(result, model)]
        return [*lines, *search]
    f1 = "" if before.f1 is None or after.f1 is None else f" F1 goes from {before.f1:.3f} to {after.f1:.3f}."
    lines = [
        f"The remedy '{chosen.name}' takes the {model}'s {measure} {movement(before, after, result.target)}, "
        f"and {_cost(before, after)}.{_against_baseline(result, chosen)}",
        f"This remedy is to {chosen.description}. The figures come from {rows}.{f1}"
        + _beside_hiding(result, chosen.remedy == "hide"),
    ]
    if result.focus is not None:
        lines.insert(0, f"{_focus_change(result.focus, rows)} {_remaining(result.focus)}.")
    if result.target != "flips":
        verdict = [f"{it}." for it in [parity_verdict(result, chosen)] if it]
        lines += filter(None, [" ".join([*verdict, *who_gains(result, chosen), *proxies(chosen)])])
    if warnings := [*cautions(result), *_remaining_gap(result)]:
        lines.append(" ".join(warnings))
    if result.target != "flips":
        lines += search  # Last, since it names other remedies than the one that the warnings are about.
    if (attack := result.attack) is not None and (attack.before.found or attack.after.found):
        lines.append(
            f"A fresh search found {counted(attack.after.found, 'case')} among {attack.after.tried:,} candidates "
            f"after the repair, against {attack.before.found:,} among {attack.before.tried:,} before."
        )
    return lines


def _answer(result: RepairResult, model: str) -> list[str]:
    chosen, focus, before, after = result.named(result.chosen), result.focus, result.before, result.after
    if chosen is None:
        return _unrepaired(result, model)
    steps = [*[f"hide {listed(chosen.hides)} from the {model}"] * bool(chosen.hides), *filter(None, [chosen.summary])]
    remedy = listed(steps) or chosen.description
    remedy = remedy if chosen.hides or not steps else f"adjust the {model}: {remedy}"
    rows = f"{result.rows.held_out:,} rows held out from the repair"
    if before.accuracy is None or after.accuracy is None:
        cost = f"which changes {percent(1 - (after.agreement or 0))} of its decisions"
    else:
        cost = f"and its accuracy then {goes(percent(before.accuracy), percent(after.accuracy))}"
    lines = [f"The best remedy tried is to {remedy}, {cost}.{_against_baseline(result, chosen)}"]
    if focus is None:
        moves = goes(*(size(figure(it, result.target), result.target) for it in (before, after)))
        lines += [f"On {rows}, {lay_name(result, result.target)} {moves}.", *_remaining_gap(result)]
    else:
        lines += [_focus_change(focus, rows), f"{_remaining(focus)}."]
    return [*lines, *_lay_caution(result, chosen)]


def _unrepaired(result: RepairResult, model: str) -> list[str]:
    focus, target = result.focus, result.target
    level = focus.before.group_value if focus and target != "flips" else figure(result.before, target)
    if level is None:
        return ["The held-out rows hold no two groups to compare.", f"So the {model} is unchanged."]
    if level == (target == "disparate_impact") and (focus is None or target == "flips"):
        lines = [f"On the held-out rows, {lay_name(result, target)} is {level:g}.", "There is nothing to remove."]
        if focus is not None:
            lines[1] = (
                "That leaves the gap between groups as it is: a repair for "
                f"{gap_target(focus).replace('_', ' ')} aims at it."
            )
        return lines
    aim = lay_name(result, target) if focus is None or target == "flips" else "this gap"
    left = "the disparity remains" if focus and focus.after.verdict == "disparity" else f"the {model} is unchanged"
    verb = "raise" if focus is None and target == "disparate_impact" else "cut"
    lines = [f"No remedy tried is a sound way to {verb} {aim}, so {left}."]
    if not result.candidates and result.stopped:
        return [f"The run ended before any remedy had been tried, so {left}.", "A whole run may find one."]
    if not result.candidates:
        lines = [f"No remedy could be tried, so {left}."]
    if result.stopped:
        lines.append("The run ended before every remedy had been tried.")
    elif not result.candidates:
        lines.append(f"This kind of {model} cannot be trained again here, and it takes no attribute to hide.")
    else:
        lines += [_obstacles(result), "Other settings, or training the model again, may still narrow it."]
    return lines


def _obstacles(result: RepairResult) -> str:
    """Each reason for which a remedy was not chosen."""
    worse_off = name_group(result.focus.attributes, result.focus.group) if result.focus else "the least selected group"
    reasons = {
        "levels_down": f"selects fewer people overall without helping {worse_off}",
        "worsens": f"does not help {worse_off}, or moves the groups further apart",
        "uses_attribute": "makes the model lean on the attribute itself",
        "moves_share": "changes how many are selected",
        "costly": "decides wrongly too often" if result.before.accuracy else "changes too many decisions",
        "weak": "does too little",
    }
    found = {it.harm or ("weak" if it.within_limit else "costly") for it in result.candidates}
    first, *others = result.candidates
    which = (
        "On the rows used to choose, each remedy"
        if others
        else f"The one remedy tried was to {first.summary or 'hide the attribute'}, but the setting tried"
    )
    return f"{which} {', or '.join(text for reason, text in reasons.items() if reason in found)}."


def _focus_change(focus: Focus, rows: str) -> str:
    before, after = focus.before, focus.after
    group, reference = (name_group(focus.attributes, it) for it in (focus.group, focus.reference))
    values = [before.group_value, after.group_value, before.reference_value, after.reference_value]
    if len(shares := [percent(it) for it in values if it is not None]) < len(values):
        return f"The {rows} include too few of {group} or {reference} to compare them."
    measure = (
        "share with a favourable decision" if focus.measure == "selection_rate" else METRICS[focus.measure].name.lower()
    )
    return f"On {rows}, the {measure} {goes(*shares[:2])} in {group}, and {goes(*shares[2:])} in {reference}."


def _remaining(focus: Focus) -> str:
    """The verdict after the repair, with the interval that decided it."""
    if focus.after.gap.value is None or focus.after.gap.low is None:
        return "Whether a disparity remains is not known"
    moves, verdict = gap_movement(focus, focus.after), focus_verdict(focus, focus.after)
    return f"The {focus.form} between them {moves}, which is {verdict}"


def _lay_caution(result: RepairResult, chosen: Candidate) -> list[str]:
    """One sentence, with all that speaks against the remedy."""
    found, before, after = list(filter(None, [_legal(result, chosen)])), result.before, result.after
    found += [f"it raises {lay_name(result, it)} {movement(before, after, it)}" for it in raised(result, result.after)]
    focus, errors = result.focus, after.intervals["equalized_odds_difference"]
    if (
        focus
        and focus.metric == "equalized_odds"
        and focus.after.verdict != "disparity"
        and (errors.low or 0) > focus.tolerance[1]
    ):
        found.append(f"{lay_name(result, 'equalized_odds')} is still {size(errors.value, 'equalized_odds')}")
    if not chosen.within_limit:
        found.append("it may make noticeably more wrong decisions")
    if gain_lost(result, result.after, result.focus.after if result.focus else None):
        found.append("its gain did not hold on these rows")
    return [f"Caution: {'; '.join(found)}."] if found else []


def _legal(result: RepairResult, chosen: Candidate) -> str | None:
    """A result stored by an earlier release has no `caution`."""
    if chosen.caution or not chosen.hides:
        return chosen.caution
    return f"hiding works by telling the model that everyone has the same {listed(chosen.hides)}"


def _cost(before: Figures, after: Figures) -> str:
    if before.accuracy is None or after.accuracy is None:
        return f"changes {percent(1 - (after.agreement or 0))} of its decisions"
    return f"its accuracy from {percent(before.accuracy)} to {percent(after.accuracy)}"


def _against_baseline(result: RepairResult, chosen: Candidate) -> str:
    if not chosen.against_baseline or result.baseline is None or result.baseline.accuracy is None:
        return ""
    return (
        " The original seems to have been trained on these rows: refitted without them, its accuracy is "
        f"{percent(result.baseline.accuracy)}."
    )


def _beside_hiding(result: RepairResult, is_hiding: bool) -> str:
    hiding = next((it for it in result.candidates if it.remedy == "hide"), None)
    if hiding is None or is_hiding:
        return ""
    accuracy = "" if hiding.accuracy is None else f", at an accuracy of {percent(hiding.accuracy)}"
    left = size(figure(hiding, result.target), result.target)
    return f" Hiding alone leaves {left}{accuracy}; it gives everyone one value, which may need legal review."


def cautions(result: RepairResult) -> list[str]:
    """What speaks against the chosen remedy."""
    before, after, found = result.before, result.after, []
    if (chosen := result.named(result.chosen)) and (legal := _legal(result, chosen)):
        found.append(f"{capitalised(legal)}.")
    if any(it.chosen and not it.within_limit for it in result.candidates):
        found.append(
            "On the validation rows, no remedy that helps was sure to keep 95% of F1, so this one may cost more."
        )
    if gain_lost(result, result.after, result.focus.after if result.focus else None):
        found.append("The gain seen on the validation rows did not hold on the held-out rows.")
    if worse := [f"the {TARGET_NAMES[it]} {movement(before, after, it)}" for it in raised(result, result.after)]:
        found.append(f"It raises {listed(worse)}.")
    return found


def _remaining_gap(result: RepairResult) -> list[str]:
    gap = result.after.intervals["demographic_parity_difference"]
    if result.target != "flips" or not gap.low or result.focus or raised(result, result.after):
        return []
    remaining = size(gap.value, "demographic_parity")
    return [f"The groups' outcomes still differ by {remaining}: removing flips does not close that gap."]
