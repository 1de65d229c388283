"""Parity's verdicts by segment, stage and stratum."""

from collections.abc import Sequence
from typing import Any

from evenhand.analyses.parity.metrics import METRICS, RATE_CELLS
from evenhand.analyses.parity.result import Finding, ParityResult, Scope
from evenhand.analyses.parity.severity import evidence, severity, worst_findings
from evenhand.analyses.parity.whereabouts import is_inside, segment_name, stage_gaps, verdict_on
from evenhand.core.comparison import place_name
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.report.blocks import Bars, Block, Format, Label, Series, Table, Text
from evenhand.report.shortening import ROWS_AT_FIRST, left_out
from evenhand.report.views import parity_names as names
from evenhand.report.views.parity_gaps import gap_estimate, gap_format, tolerance_text
from evenhand.report.views.shared import filled, joined
from evenhand.stats.estimate import WORST_FIRST, worst
from evenhand.wording import listed

NAME = "scopes"
_PRINTED, _STRATA, _BARS = 40, 8, 12
_WHOLE = "Whole funnel"


def tables(result: ParityResult, brief: bool = False) -> list[Table]:
    """If `brief`, long lists keep only their worst rows."""
    found = [_grid(result, brief)] if result.segments and (result.stages or len(result.metrics) > 1) else []
    by, lead = listed(result.by), next(iter(worst_findings(result)), None)
    strata = f"{result.strata_tested:,} strata were tested. One counts in the verdict only if its gap is beyond chance."
    for key in result.metrics:
        if result.segments:
            title = f"for each {by}" + ", over the whole funnel" * bool(result.stages)
            found.append(_worst(result, result.segments, key, title, _PRINTED * brief))
        if result.stages:
            found.append(
                _worst(result, result.stages, key, "at each stage" + f", for every {by} together" * bool(by), 0)
            )
        if result.stages and result.segments:
            own = [it for segment in result.segments for it in segment.stages]
            own = [it for it in own if not brief or it.verdicts.get(key) == "disparity"]
            found += (
                [_worst(result, own, key, f"by {by} and stage" + ", where it is a disparity" * brief, _PRINTED * brief)]
                if own
                else []
            )
        if result.strata:
            title = f"within strata of {listed(result.given)}"
            found.append(_worst(result, result.strata, key, title, _STRATA * brief, strata))
    return found + (_arising(result, lead) if lead else [])


def scope_blocks(result: ParityResult, brief: bool = False) -> list[Block]:
    if result.surrogate:
        return []
    return [*tables(result, brief), *([] if brief else _chart(result))]


def pooled_remark(result: ParityResult) -> list[Block]:
    """What the rest of the section is about."""
    parts = [f"every {listed(result.by)} together"] * bool(result.by) + ["the whole funnel"] * bool(result.stages)
    parts += [f"the strata of {listed(result.given)} together"] * bool(result.strata)
    lead = next(iter(worst_findings(result)), None)
    place = place_name(lead) if lead and lead.verdict == "disparity" else ""
    hidden = f" They can hide the disparity {place}." * bool(place)
    return [Text(f"The figures that follow are for {', over '.join(parts)}.{hidden}", name="pooled")] if parts else []


def _leader(scope: Scope, metric: str) -> Finding | None:
    return min(
        (it for it in scope.findings if it.metric == metric and None not in it.group), key=severity, default=None
    )


def _own_verdict(result: ParityResult, scope: Scope, metric: str) -> str:
    """Without that of its stages or strata, unless nobody could be compared or some figures are withheld."""
    whole, leader = scope.verdicts.get(metric, "inconclusive"), _leader(scope, metric)
    strata = [it for it in result.strata if it.stage == scope.stage and is_inside(it, scope)]
    inner = any(it.verdicts.get(metric) == whole for it in (*getattr(scope, "stages", []), *strata))
    return leader.verdict if leader and inner else whole


def _worst_first(scopes: Sequence[Scope], metrics: Sequence[str], most: int) -> Sequence[Scope]:
    if len(scopes) <= most:
        return scopes

    def rank(scope: Scope) -> tuple[object, ...]:
        verdict = verdict_on(scope, metrics)
        leaders = filter(None, (_leader(scope, it) for it in metrics)) if verdict == "disparity" else ()
        return WORST_FIRST.index(verdict), min(map(severity, leaders), default=(True,)), -(scope.n or 0)

    return sorted(scopes, key=rank)


def _foremost(scopes: Sequence[Scope], metrics: Sequence[str], most: int, what: str) -> tuple[Sequence[Any], str]:
    """The `most` worst, or with 0 all of them, and what a caption says of the rest."""
    ranked = _worst_first(scopes, metrics, most or ROWS_AT_FIRST)
    shown = ranked[: most or None]
    hidden = sum(verdict_on(it, metrics) == "disparity" for it in ranked[len(shown) :])
    return shown, left_out(len(shown), len(scopes), what, hidden)


def _grid(result: ParityResult, brief: bool) -> Table:
    shown, caption = _foremost(result.segments, result.metrics, _PRINTED * brief, "segments")
    columns: dict[str, Format] = {"Segment": "text", result.unit.title(): "count"}
    if result.stages:
        columns |= dict.fromkeys([*(f"At {it.stage}" for it in result.stages), _WHOLE], "verdict")
    else:
        columns |= {METRICS[key].name: "verdict" for key in result.metrics}
    rows = []
    for it in shown:
        own: list[Any] = [_own_verdict(result, it, key) for key in result.metrics]
        own = [*(verdict_on(stage, result.metrics) for stage in it.stages), worst(own)] if result.stages else own
        rows.append([segment_name(it), it.n, *own, verdict_on(it, result.metrics)])
    return Table(f"Verdict for each {listed(result.by)}", columns | {"Verdict": "verdict"}, rows, caption, name=NAME)


def _worst(result: ParityResult, scopes: Sequence[Scope], key: str, title: str, most: int, remark: str = "") -> Table:
    """A row for each scope, with its worst comparison on one metric."""
    metric, (shown, rest) = METRICS[key], _foremost(scopes, [key], most, "rows")
    level: Format = "percent" if metric.measures[0] in RATE_CELLS else "number"
    columns: dict[str, Format] = {"Segment": "text", "Stage": "text", result.unit.title(): "count", "Group": "text"}
    columns |= {"Reference": "text", "Larger gap in": "text", "Its figure": level, "Reference's": level}
    columns |= {"Ratio" if metric.form == "ratio" else "Gap": gap_format(key), "Verdict": "verdict"}
    rows, leaders = [], [_leader(it, key) for it in shown]
    for scope, it in zip(shown, leaders, strict=True):
        figures: list[Any] = ["", "", "", None, None, None]
        if it is not None:
            figures = [names.full_name(result, it), names.group_name(it.reference)]
            figures += [it.measure.upper() * (len(metric.measures) > 1), it.group_value, it.reference_value]
            figures += [gap_estimate(it)]
        stage = scope.stage or _WHOLE * any(it.stage for it in shown)
        rows.append([segment_name(scope), stage, scope.n, *figures, _own_verdict(result, scope, key)])
    first = next(filter(None, leaders), None)
    withheld = ", or is withheld so that subtraction does not give a smaller one away" * result.suppressed
    caption = joined(
        "Each row is the worst comparison there.",
        f"The tolerance is {tolerance_text(first)}." if first else "",
        "A stage counts only those who reached it." * any(it.stage for it in shown),
        f"A row with no figures has no two groups of {FEWEST_PEOPLE} or more to compare{withheld}." * (None in leaders),
        remark,
        rest,
    )
    fixed = names.held(result, True) * (not remark)
    return filled(Table(f"{metric.name} {title}{fixed}", columns, rows, caption, name=NAME))


def _arising(result: ParityResult, lead: Finding) -> list[Table]:
    if not (gaps := stage_gaps(result, lead)):
        return []
    worse, better = map(names.group_name, lead.sides)
    columns: dict[str, Format] = {"Stage": "text", f"{worse}: decided on": "count", f"{worse}: passed": "percent"}
    columns |= {f"{better}: decided on": "count", f"{better}: passed": "percent", "Ratio": "ratio"}
    rows = [[it.stage, it.groups[0].n, it.rates[0], it.groups[1].n, it.rates[1], it.ratio, it.share] for it in gaps]
    place = place_name(lead.model_copy(update={"stage": None}))
    caption = (
        "The stages' ratios multiply to the whole funnel's, but for people who skipped a stage or still wait. A share "
        "is the stage's part of that product's logarithm, with no allowance for chance; a negative one offsets the gap."
    )
    title = f"{'Where the gap arises' if evidence(lead) > 0 else 'Stage by stage'} {place}".strip() + names.held(
        result, True
    )
    return [filled(Table(title, columns | {"Share of the gap": "percent"}, rows, caption, name=NAME))]


def _chart(result: ParityResult) -> list[Block]:
    key, scopes = result.metrics[0], result.segments or result.stages
    shown, rest = _foremost(scopes, [key], _BARS, "segments")
    leaders = [_leader(it, key) for it in shown]
    if (first := next(filter(None, leaders), None)) is None:
        return []
    labels = [
        Label(
            scope.stage or segment_name(scope),
            scope.n,
            f"{names.group_name(it.group)} against {names.group_name(it.reference)}" if it else "",
            it.verdict if it else None,
            "" if it else "Not shown",
            it is None,
        )
        for scope, it in zip(shown, leaders, strict=True)
    ]
    title = f"The worst {METRICS[key].name.lower()} by {listed(result.by) or 'stage'}"
    title += ", over the whole funnel" * bool(result.by and result.stages)
    caption = joined(f"The shaded band is the tolerance, {tolerance_text(first)}.", rest)
    series, band = (
        [Series(METRICS[key].name, list(map(gap_estimate, leaders)))],
        (first.tolerance[0], first.tolerance[1]),
    )
    return [Bars(title, labels, series, METRICS[key].name, gap_format(key), band, caption=caption, name=NAME)]
