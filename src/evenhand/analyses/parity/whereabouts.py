"""Where a gap lies: in which segments, at which stage, and whether the strata agree."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evenhand import wording
from evenhand.analyses.parity.metrics import METRICS, RATE_CELLS
from evenhand.analyses.parity.result import Finding, Group, GroupValues, ParityResult, Scope
from evenhand.analyses.parity.severity import counts, deciding_findings, evidence, is_beyond
from evenhand.core.comparison import place_name, placed
from evenhand.data.values import describe_group, name_group, show
from evenhand.stats.estimate import Verdict, worst
from evenhand.wording import counted, listed, percent

_STANDS = {"disparity": "a disparity", "inconclusive": "inconclusive", "within_tolerance": "within tolerance"}


class StageGap(NamedTuple):
    """Two groups at a stage. `share` is its part in the logarithm of the product of all the stages' ratios."""

    stage: str
    groups: list[Group]
    rates: list[float]
    ratio: float
    share: float | None


def verdict_on(scope: Scope, metrics: Sequence[str]) -> Verdict:
    return worst(scope.verdicts.get(key, "inconclusive") for key in metrics)


def segment_name(scope: Scope | Finding) -> str:
    return ", ".join(map(show, scope.segment or []))


def is_inside(stratum: Scope, scope: Scope) -> bool:
    own = scope.segment or []
    return len(stratum.by) > len(scope.by) and (stratum.segment or [])[: len(own)] == own


def stage_gaps(result: ParityResult, lead: Finding) -> list[StageGap]:
    """The lead's two groups at each stage of its segment, the worse off first. Empty if a ratio is undefined."""
    segment = lead.segment[: len(result.by)] if lead.segment and result.by else None
    stages = next((it.stages for it in result.segments if it.segment == segment), []) if segment else result.stages
    found = []
    for stage in stages if lead.measure == "selection_rate" and lead.by in ([], result.by) else ():
        groups = [it for side in lead.sides if (it := _group(stage.groups, lead, side))]
        rates = [(it.standardised_rate if result.given else it.rates.selection_rate.value) or 0 for it in groups]
        if len(rates) < 2 or not all(rates):
            return []
        found.append(StageGap(str(stage.stage), groups, rates, rates[0] / rates[1], None))
    whole = sum(math.log(it.ratio) for it in found)
    # Parts of a gap that is mostly chance would be noise.
    if whole >= 0 or evidence(lead) <= 0 or (lead.stage and math.exp(whole) >= result.ratio_tolerance):
        return found
    return [it._replace(share=math.log(it.ratio) / whole) for it in found]


def _group(groups: Sequence[Group], lead: Finding, side: GroupValues) -> Group | None:
    key = lead.attributes, lead.class_, side
    return next((it for it in groups if (it.attributes, it.class_, it.group) == key), None)


def where(result: ParityResult, metrics: Sequence[str], lead: Finding | None) -> list[str]:
    """What the segments and stages show, beside the finding that leads."""
    said = _segments(result, metrics) + _stages(result, metrics)
    if lead is not None and said and evidence(lead) > 0 and lead.verdict != "within_tolerance":
        said += (
            _other_way(result, metrics, lead)
            + _arising(result, lead)
            + _pooled(result, metrics, lead)
            + _mix(result, lead)
        )
    elif lead is not None and said:
        said += _pooled(result, metrics, lead)
    return said


def _segments(result: ParityResult, metrics: Sequence[str]) -> list[str]:
    """The largest come first, since a long list is cut. Quotes keep a name with a comma in one piece."""
    names = [(verdict_on(it, metrics), segment_name(it)) for it in sorted(result.segments, key=lambda it: -(it.n or 0))]
    names = [(verdict, f'"{name}"' if "," in name else name) for verdict, name in names]
    return _verdicts(f"By {listed(result.by)}", names)


def _stages(result: ParityResult, metrics: Sequence[str]) -> list[str]:
    """A stage's verdict here is its worst, in any segment or in all together."""
    each = zip(result.stages, *(it.stages for it in result.segments), strict=True)
    names = [(worst(verdict_on(it, metrics) for it in same), str(same[0].stage)) for same in each]
    return _verdicts("By stage" + f", at its worst over {listed(result.by)}" * bool(result.by), names)


def _verdicts(opening: str, names: list[tuple[Verdict, str]]) -> list[str]:
    found = {stands: [name for it, name in names if it == verdict] for verdict, stands in _STANDS.items()}
    parts = [f"{stands} for {listed(each, most=6)}" for stands, each in found.items() if each]
    return [f"{opening}, the verdict is {'; '.join(parts)}."] if parts else []


def _arising(result: ParityResult, lead: Finding) -> list[str]:
    if not (gaps := stage_gaps(result, lead)):
        return []
    worse, better = (name_group(lead.attributes, it) for it in lead.sides)
    ratios = listed((f"{wording.ratio(it.ratio)} at {it.stage}" for it in gaps), most=len(gaps))
    said = f"The pass rate of {worse} over that of {better} is {ratios}"
    if (most := max(gaps, key=lambda it: it.share or 0)).share is not None:
        part = "about all" if 0.95 <= most.share <= 1.1 else f"about {most.share:.0%}"
        part = "all" if most.share > 1.1 else part
        offset = ", and other stages offset some" * (most.share > 1.1)
        said += f": {part} of the whole funnel's gap arises at {most.stage}{offset}"
    return [placed(lead.model_copy(update={"stage": None}), f"{said}.")]


def _other_way(result: ParityResult, metrics: Sequence[str], lead: Finding) -> list[str]:
    """Lest a list of disparities be read as all against one group."""
    segments = [it for it in result.segments if verdict_on(it, metrics) == "disparity"]
    deciding = deciding_findings(result.model_copy(update={"segments": segments}))
    found = (it for it in deciding if it.metric in metrics and it.verdict == "disparity")
    reverse = (
        it for it in found if (it.attributes, it.measure, it.class_) == (lead.attributes, lead.measure, lead.class_)
    )
    places = {place_name(it): None for it in reverse if it.sides == lead.sides[::-1]}
    return [f"The disparity runs the other way {listed((it or 'overall' for it in places), most=2)}."] if places else []


def _pooled(result: ParityResult, metrics: Sequence[str], lead: Finding) -> list[str]:
    """A gap in a part, beside the verdict that pooling alone would give."""
    if lead.segment is None and lead.stage is None:
        return []
    own = [it for it in result.findings if it.metric in metrics and None not in it.group]
    pooled = worst(it.verdict for it in own)
    if not own or pooled in ("disparity", lead.verdict):
        return []
    together = ["all rows together"] * bool(result.by) + ["the whole funnel"] * bool(result.stages)
    opening = "Pooling hides it: for" if lead.verdict == "disparity" else "For"
    return [f"{opening} {' over '.join(together)}, the result is {_STANDS[pooled]}."]


def _same_pair(findings: Sequence[Finding], lead: Finding) -> list[Finding]:
    key, pair = (lead.metric, lead.attributes, lead.class_), [lead.group, lead.reference]
    alike = (it for it in findings if (it.metric, it.attributes, it.class_) == key)
    return [it for it in alike if it.group in pair and it.reference in pair]


def _figures(finding: Finding, lead: Finding) -> list[float]:
    """In the order of the lead's two sides."""
    figures = [finding.group_value or 0, finding.reference_value or 0]
    return figures if finding.group == lead.sides[0] else figures[::-1]


def _held_fixed(result: ParityResult, lead: Finding) -> Finding | None:
    found = _same_pair(result.across_segments.findings, lead) if result.across_segments else []
    usable = found and lead.segment is None and lead.stage is None and found[0].low is not None
    return found[0] if usable and found[0].measure == lead.measure else None


def comes_from_mix(result: ParityResult, lead: Finding) -> bool:
    """Simpson's paradox: no segment shows the pooled gap, and with them held fixed it is surely smaller."""
    fixed = _held_fixed(result, lead)
    if fixed is None or lead.value is None or fixed.low is None or _shown_in_a_segment(result, lead):
        return False
    pooled = lead.value if fixed.group == lead.group else _reversed(lead)
    gone = not is_beyond(fixed) or _lower_first(fixed, lead) != _lower_first(lead, lead)
    return gone and not fixed.low <= pooled <= (math.inf if fixed.high is None else fixed.high)


def _reversed(finding: Finding) -> float:
    value, form = finding.value or 0, METRICS[finding.metric].form
    return (1 / value if value else math.inf) if form == "ratio" else -value if form == "difference" else value


def _lower_first(finding: Finding, lead: Finding) -> bool:
    first, second = _figures(finding, lead)
    return first < second


def _shown_in_a_segment(result: ParityResult, lead: Finding) -> bool:
    scopes = (scope for it in result.segments for scope in (it, *it.stages))
    confirmed = (it for scope in scopes for it in scope.findings if it.verdict == "disparity")
    return any((it.attributes, it.sides[0]) == (lead.attributes, lead.sides[0]) for it in confirmed)


def _mix(result: ParityResult, lead: Finding) -> list[str]:
    """A pooled gap, beside the same figures with the segments held fixed."""
    if result.across_segments is None or lead.segment is not None or lead.stage is not None:
        return []
    by, sides = listed(result.by), [name_group(lead.attributes, it) for it in lead.sides]
    if fixed := _held_fixed(result, lead):
        figures: Sequence[float | None] = _figures(fixed, lead)
    else:
        groups = (_group(result.across_segments.groups, lead, it) for it in lead.sides)
        figures = [it.standardised_rate if it and lead.measure == "selection_rate" else None for it in groups]
    write = percent if lead.measure in RATE_CELLS else wording.number
    known = [f"{write(it)} for {side}" for it, side in zip(figures, sides, strict=True) if it is not None]
    said = [f"With {by} held fixed, the figures are {listed(known)}."] * (len(known) == 2)
    if comes_from_mix(result, lead):
        said.append(f"So the pooled gap comes from how the groups are spread over {by}, which may itself be unequal.")
    elif fixed and fixed.verdict == "disparity" and _lower_first(fixed, lead) == _lower_first(lead, lead):
        said.append(f"That is still a disparity, so the groups' spread over {by} does not account for it.")
    return said


def _averages(result: ParityResult, lead: Finding) -> str:
    """The standardised rates of the lead's two groups."""
    for it in result.findings if lead.measure == "selection_rate" and lead.stage is None else ():
        alike = (it.attributes, it.class_, it.measure) == (lead.attributes, lead.class_, lead.measure)
        if alike and it.sides in (lead.sides, lead.sides[::-1]) and None not in (it.group_value, it.reference_value):
            sides = (it.group_value, it.group), (it.reference_value, it.reference)
            rates = (
                f"{wording.percent(rate or 0)} for {describe_group(it.attributes, group)}" for rate, group in sides
            )
            return f", at {listed(rates)}"
    return ""


def about_strata(result: ParityResult, metrics: Sequence[str], lead: Finding | None) -> list[str]:
    """What the average over the strata of `given` leaves out."""
    given = listed(result.given)
    said = []
    if any(it.uneven for it in result.strata if it.by == result.given and it.stage is None):
        tests = [it.agreement for it in result.odds_ratios if it.agreement and None not in it.group]
        chance = f" (Breslow-Day test, {wording.p_value(min(it.p_value for it in tests))})" if tests else ""
        said.append(f"The gap is not the same in every stratum of {given}{chance}.")
    for verdict, text in (
        ("disparity", "A disparity is confirmed"),
        ("inconclusive", "A gap is beyond the tolerance as measured, but not confirmed,"),
    ):
        each = ((scope, it) for scope in result.strata for it in scope.findings if it.metric in metrics)
        found = {
            describe_group(scope.by, scope.segment or []): None
            for scope, it in each
            if it.verdict == verdict and None not in it.group and counts(it, scope)
        }
        if found:
            strata = counted(len(found), "stratum", "strata")
            said.append(f"{text} within {strata}: {listed(found, most=3)}.")
            said += _other_way(result, metrics, lead) if lead and not (result.by or result.stages) else []
            break
    own = [it.verdict for it in result.findings if it.metric in metrics and None not in it.group]
    if lead is not None and len(lead.by) > len(result.by) and own and worst(own) != lead.verdict:
        said.append(
            f"Averaged over all strata of {given}, the result would be {_STANDS[worst(own)]}{_averages(result, lead)}."
        )
    return said
