"""The two alternatives that a search against a gap names, in plain words."""

from evenhand.analyses.parity.sentences import metric_names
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
from evenhand.analyses.repair.result import Candidate, Figures, RepairResult
from evenhand.wording import capitalised, counted, listed, percent, points

_TELLING = 0.7
_NOTABLE_RATIO = 0.05


def alternatives(result: RepairResult, by_name: bool) -> list[str]:
    """Empty where there is neither a comparable one nor one within the tolerance. Page one does without names."""
    best, cheapest = result.named(result.best_comparable), result.named(result.cheapest_within_tolerance)
    named = list({it.name: it for it in (best, cheapest) if it}.values())
    if not named or any(it.focus and (it.focus.gap.value is None or it.focus.gap.low is None) for it in named):
        return []

    def told(opening: str, candidate: Candidate) -> str:
        name = f", '{candidate.name}'," if by_name else f", which is to {candidate.summary}," * bool(candidate.summary)
        return f"{opening}{name} {_effect(result, candidate)}"

    tried, rows = counted(len(result.candidates), "alternative"), result.rows.held_out
    own = "" if by_name or not result.focus else ", so the starting figure differs from the one above"
    lines = [f"We tried {tried}{_blind(result)}, and tested them on {rows:,} rows held out from the search{own}."]
    if best is not None:
        lines.append(told("The best with comparable accuracy" if best.comparable else "The best cheap one", best))
    elif result.before.accuracy is not None:
        lines.append(f"None is shown to narrow the gap for under {_margin(result)} of accuracy.")
    if cheapest is None:
        lines.append("None met the tolerance soundly.")
    elif cheapest is not best:
        held = holds(result, cheapest)
        lines.append(told("The cheapest to meet the tolerance" if held else "The one aimed at the tolerance", cheapest))
    lines += ["The run ended before every remedy had been tried, so a better one may exist."] * bool(result.stopped)
    return lines + _refit_alone(result, named) + ([] if by_name else _caution(result, named))


def _refit_alone(result: RepairResult, named: list[Candidate]) -> list[str]:
    """A remedy is not to be credited with what these labels would do without it."""
    plain, target = result.named("Refit"), result.target
    if plain is None or not any(it.remedy in ("refit", "drop_features") for it in named):
        return []
    before, after = figure(result.before, target), figure(plain, target)
    if before is None or after is None or abs(after - before) <= _NOTABLE_RATIO:
        return []
    return [
        f"A plain refit on these labels takes {lay_name(result, target)} from {size(before, target)} to "
        f"{size(after, target)} by itself, so the original may have learnt from another outcome or other people."
    ]


def _blind(result: RepairResult) -> str:
    names = result.focus.attributes if result.focus else result.attributes
    if result.taken is None or set(names) & set(result.taken):
        return ""
    return f" that also {'does' if len(result.candidates) == 1 else 'do'} not take {listed(names, 'or')}"


def holds(result: RepairResult, candidate: Candidate) -> bool:
    """Whether the gap is within the tolerance on the held-out rows too."""
    if result.focus and candidate.focus and candidate.focus.gap.value is not None:
        return result.focus.tolerance[0] <= candidate.focus.gap.value <= result.focus.tolerance[1]
    value, limit = figure(candidate, result.target), result.tolerance or 0
    return value is not None and (value >= limit if result.target == "disparate_impact" else value <= limit)


def _margin(result: RepairResult) -> str:
    return f"{100 * (result.margin or 0):g} point{'s' * (result.margin != 0.01)}"


def _effect(result: RepairResult, candidate: Candidate) -> str:
    focus, target, before = result.focus, result.target, result.before
    if focus and candidate.focus:
        gap = f"the {focus.form} {gap_movement(focus, candidate.focus)}"
        verdict = f"That is {focus_verdict(focus, candidate.focus)}"
        if candidate.focus.verdict != "disparity" and candidate.verdict == "disparity":
            failing = metric_names(_failing(candidate))
            verdict += f". Other comparisons {_still(result, candidate)} show a disparity in {failing}"
    else:
        ends = (size(figure(it, target), target) for it in (before, candidate))
        gap, verdict = f"{lay_name(result, target)} {goes(*ends)}", parity_verdict(result, candidate)
    worse = raised(result, candidate)
    if (before.disparate_impact or 0) - (candidate.disparate_impact or 0) > _NOTABLE_RATIO:
        worse.append("disparate_impact")
    text = f"{_cost(result, candidate)}: {gap}. {verdict}{'.' * bool(verdict)}".strip()
    changes = listed(f"{lay_name(result, it)} {movement(before, candidate, it)}" for it in worse)
    return f"{text} It worsens {changes}." if worse else text


def _failing(figures: Figures) -> list[str]:
    return [metric for metric, verdict in figures.verdicts.items() if verdict == "disparity"]


def _still(result: RepairResult, candidate: Candidate) -> str:
    """A remedy may open a disparity that the original did not show."""
    return "still" if set(_failing(candidate)) <= set(_failing(result.before)) else "then"


def parity_verdict(result: RepairResult, candidate: Candidate) -> str:
    if candidate.verdict == "disparity":
        return f"Parity {_still(result, candidate)} finds a disparity, in {metric_names(_failing(candidate))}"
    return {
        "inconclusive": "Parity then confirms no disparity, though these rows are too few to rule one out",
        "within_tolerance": "Parity then finds every gap within tolerance",
        None: "",
    }[candidate.verdict]


def _cost(result: RepairResult, candidate: Candidate) -> str:
    change = candidate.accuracy_change
    if change.value is None:
        return f"changes {percent(1 - (candidate.agreement or 0))} of the decisions"
    cost = f"{'costs' if change.value < 0 else 'gains'} {points(abs(change.value), signed=False)} points of accuracy"
    cost = "keeps the model's accuracy" if abs(change.value) < 0.0005 else cost
    if candidate.against_baseline:
        cost += " against a plain refit"
    if candidate.name != result.best_comparable:
        return cost
    if candidate.comparable:
        return f"{cost} (any loss is under {_margin(result)})"
    return f"{cost}, though these rows do not confirm it as comparable"


def _caution(result: RepairResult, named: list[Candidate]) -> list[str]:
    """On page one, all that speaks against either."""
    sides = ["the first", "the second"]
    found = [
        text
        if all(it.caution == text for it in named)
        else f"in {sides[[it.caution for it in named].index(text)]}, {text}"
        for text in dict.fromkeys(it.caution for it in named)
        if text
    ]
    if len(named) > 1:
        found = [it.replace("its training", "their training") if it.startswith("its") else it for it in found]
    reveals = max((it.score_change and it.score_change.reveals) or 0 for it in named)
    if reveals >= _TELLING:
        found.append("the change in scores largely follows the groups, through proxies")
    if any(gain_lost(result, it, it.focus) for it in named):
        found.append("a gain seen in the search did not hold on these rows")
    lines = [f"Caution: {'; '.join(found)}."] if found else []
    if result.file and (saved := next((at for at, it in enumerate(named) if it.chosen), None)) is not None:
        lines.append(f"{result.file} holds {sides[saved] if len(named) > 1 else 'this alternative'}.")
    elif result.file:
        lines.append(f"{result.file} holds another, '{result.chosen}'." if result.chosen else "")
    return list(filter(None, lines))


def who_gains(result: RepairResult, candidate: Candidate) -> list[str]:
    if candidate.selection_rate is None or result.before.selection_rate is None:
        return []
    moves = goes(percent(result.before.selection_rate), percent(candidate.selection_rate))
    return [f"The share of everyone selected {moves}."]


def proxies(candidate: Candidate) -> list[str]:
    change = candidate.score_change
    if change is None or not change.features:
        return []
    text = f"the change in its scores depends most on {listed(it.feature for it in change.features[:3])}"
    if change.reveals is not None:
        text += f", and tells the two groups apart with an AUC of {change.reveals:.2f}, where 0.5 is not at all"
    return [f"{capitalised(text)}."]
