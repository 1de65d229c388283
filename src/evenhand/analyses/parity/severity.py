"""The one order of findings, which every sentence, table and chart follows."""

import math

from evenhand.analyses.parity.metrics import METRICS
from evenhand.analyses.parity.result import Finding, ParityResult, Scope
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.stats.estimate import STEADY_SIZE, WORST_FIRST


def distance(metric: str, gap: float) -> float:
    """How far a gap is from equality, alike in both directions."""
    return abs(_signed(metric, gap))


def _signed(metric: str, gap: float) -> float:
    return math.log(max(gap, 1e-9)) if METRICS[metric].form == "ratio" else gap


def evidence(finding: Finding) -> float:
    """The smallest gap that the interval allows, in tolerances. It is negative where the interval spans equality."""
    if finding.low is None:
        return -math.inf
    high = math.inf if finding.high is None else _signed(finding.metric, finding.high)
    least = max(_signed(finding.metric, finding.low), -high)
    if finding.low == 0 and METRICS[finding.metric].form != "ratio" and finding.value is not None:
        least = min(0, 2 * finding.value - high)  # A gap with no sign stops at 0, however wide its interval.
    return least / (distance(finding.metric, finding.tolerance[1]) or 1e-9)


def base(finding: Finding) -> float:
    """How many people the smaller side's figure is taken over."""
    sizes = finding.denominator, finding.reference_denominator, finding.people, finding.reference_people
    return min(finding.n, finding.reference_n, *(it for it in sizes if it is not None))


def severity(finding: Finding) -> tuple[object, ...]:
    """Known groups first, the worst verdict, enough people, one attribute, the whole table, the worse off, evidence."""
    return (
        None in finding.group,
        WORST_FIRST.index(finding.verdict),
        base(finding) < FEWEST_PEOPLE,
        len(finding.attributes),
        finding.verdict != "inconclusive" and (finding.segment is not None or finding.stage is not None),
        finding.better_off,
        -round(evidence(finding), 9),
        -distance(finding.metric, finding.value) if finding.value is not None and base(finding) >= STEADY_SIZE else 0,
        -finding.n,
    )


def is_beyond(finding: Finding) -> bool:
    """Whether the gap as measured is outside the tolerance."""
    return finding.value is not None and not finding.tolerance[0] <= finding.value <= finding.tolerance[1]


def counts(finding: Finding, stratum: Scope) -> bool:
    """Small strata are always open. One keeps the whole from clearing only if chance does not explain its gap."""
    shown = evidence(finding) > 0 or (stratum.uneven and finding.measure == "selection_rate")
    return None not in finding.group and (finding.verdict == "disparity" or (shown and is_beyond(finding)))


def deciding_findings(result: ParityResult) -> list[Finding]:
    """Those that count in their metric's verdict: on known groups, in the whole table or in any part of it."""
    found = [*result.findings, *(it for scope in result.scopes for it in scope.findings)]
    strata = [it for scope in result.strata for it in scope.findings if counts(it, scope)]
    return [*(it for it in found if None not in it.group), *strata]


def worst_findings(result: ParityResult) -> list[Finding]:
    """The worst finding about a known group on each metric that decides the verdict, the worst first."""
    known = deciding_findings(result)
    each = [[it for it in known if it.metric == metric] for metric in result.metrics]
    return sorted((min(found, key=severity) for found in each if found), key=severity)
