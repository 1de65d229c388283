"""The view of `monitor`. A window gets no verdict, so that one which is out by chance is not taken for an alarm."""

from typing import Any

import pandas as pd

from evenhand.analyses.monitor.result import Alarm, MonitorResult, Trend
from evenhand.analyses.monitor.sentences import between, place
from evenhand.analyses.parity.metrics import METRICS, RATE_CELLS
from evenhand.data.values import describe_group, name_group
from evenhand.report.blocks import Block, Choice, Format, Plot, Points, Table, Text, written
from evenhand.report.shortening import SHEET
from evenhand.report.views.parity_gaps import gap_format
from evenhand.report.views.shared import filled, top
from evenhand.stats.estimate import Estimate
from evenhand.wording import capitalised, listed

_MOST_WINDOWS, _MOST_ALARMS = 36, 10


def summary(result: MonitorResult) -> Table:
    if not result.trends:
        return Table("Windows", {"Window": "text", "Rows": "count"}, [[it.start, it.n] for it in result.windows[-12:]])
    return _windows(result, result.trends[0], _MOST_WINDOWS)


def frame(result: MonitorResult) -> pd.DataFrame:
    """Every window's findings."""
    rows = ({"start": it.start, **finding.model_dump()} for it in result.windows for finding in it.findings)
    return pd.DataFrame(list(rows))


def essentials(result: MonitorResult) -> list[Block]:
    """The comparison that an audit follows, and the alarm that the sentences tell of, if that is another."""
    alarmed = [it for it in result.trends if it.alarms][:1]
    shown = [*result.trends[:1], *(it for it in alarmed if it is not result.trends[0])]
    return [*(_chart(result, it) for it in shown), *_alarms(result, _MOST_ALARMS)]


def blocks(result: MonitorResult) -> list[Block]:
    each: dict[str, Any] = {
        f"{METRICS[it.metric].name}: {_pair(it)}": [_chart(result, it), _windows(result, it, SHEET)]
        for it in result.trends
    }
    choice = [Choice("Comparison", each, print_all=False, name="trends")] if each else []
    return [Text(result.outcome, "small", name="outcome"), *choice, *_alarms(result, len(result.alarms))]


def _pair(trend: Trend) -> str:
    group, reference = (describe_group(trend.attributes, it) for it in (trend.group, trend.reference))
    return f"{group} against {reference}{place(trend)}" + f", class {trend.class_}" * (trend.class_ is not None)


def _title(trend: Trend) -> str:
    return f"The gap {between(trend)}"


def _held(result: MonitorResult, trend: Trend) -> str:
    given = [it for it in result.given if it not in trend.by]
    return f", with {listed(given)} held fixed" * bool(given)


def _gap_name(trend: Trend) -> str:
    return "Ratio" if METRICS[trend.metric].form == "ratio" else "Difference"


def _chart(result: MonitorResult, trend: Trend) -> Plot:
    names = [result.name(at, short=True) for at in range(len(result.windows))]
    gaps = [it.gap if it else None for it in trend.points]
    marked = _events(result, trend.alarms[-2:])
    marks = [(names[at], f"{words} ({names[at]})" if len(marked) < 3 else words) for at, words in marked.items()]
    group, reference = (name_group(trend.attributes, it) for it in (trend.group, trend.reference))
    caption = (
        f"Each point is one {result.every}'s figure for {group}, {'over' if _gap_name(trend) == 'Ratio' else 'less'} "
        f"that for {reference}, with its own {100 * result.confidence:g}% interval. The shaded band is the tolerance. "
        f"A {result.every} may fall outside it by chance: only an alarm shows a gap."
    )
    series = [Points(_gap_name(trend), names, [it.value if it else None for it in gaps], intervals=gaps)]
    return Plot(
        _title(trend) + _held(result, trend),
        series,
        y_axis=_gap_name(trend),
        lines=True,
        caption=caption + " This comparison raised none." * (not trend.alarms),
        y_format=gap_format(trend.metric),
        band=(trend.tolerance[0], trend.tolerance[1]),
        marks=marks,
        name="trend",
    )


def _events(result: MonitorResult, alarms: list[int]) -> dict[int, str]:
    found: dict[int, list[str]] = {}
    for alarm in (result.alarms[it] for it in alarms):
        since = "already there" if alarm.from_the_first else "gap opens"
        for at, words in ((alarm.since, since), (alarm.window, "alarm"), (alarm.closed, "closed")):
            if at is not None:
                found.setdefault(at, []).append(words)
    return {at: capitalised("; ".join(found[at])) for at in sorted(found)}


def _windows(result: MonitorResult, trend: Trend, most: int) -> Table:
    form: Format = "percent" if METRICS[trend.metric].measures[0] in RATE_CELLS else "number"
    events, rows = _events(result, trend.alarms), []
    for at, point in list(enumerate(trend.points))[-most:]:
        name = result.name(at, short=True) + " (so far)" * (at == len(trend.points) - 1 and not result.last_is_whole)
        figures = [sum(point.people), point.group_value, point.reference_value, point.gap] if point else [None] * 4
        rows.append([name, *figures, events.get(at, "")])
    group, reference = (describe_group(trend.attributes, it) for it in (trend.group, trend.reference))
    columns: dict[str, Format] = {capitalised(result.every): "text", "People": "count", group: form, reference: form}
    columns |= {f"{_gap_name(trend)}, taken alone": gap_format(trend.metric), "Watch": "text"}
    cut = f"These are the last {len(rows)} of {len(trend.points):,} windows." * (len(rows) < len(trend.points))
    title = f"{METRICS[trend.metric].name}{place(trend)}, {result.every} by {result.every}{_held(result, trend)}"
    return filled(Table(title, columns, rows, cut, name="windows"))


def _alarms(result: MonitorResult, most: int) -> list[Block]:
    if len(result.alarms) < 2:
        return []
    shown = sorted(result.alarms, key=lambda it: it.closed is not None)[:most]
    columns: dict[str, Format] = {"The gap": "text", "Since": "text", "Alarm": "text", "Closed": "text"}
    rows = [[capitalised(between(it.finding)), *_dates(result, it), _gap(it)] for it in shown]
    caption = "A gap is at its most striking when it raises an alarm, so that figure tends to overstate it."
    caption = f"{caption} {top(len(shown), len(result.alarms), 'alarms')}".strip()
    return [Table("The alarms", columns | {"Up to the alarm": "number"}, rows, caption, name="alarms")]


def _dates(result: MonitorResult, alarm: Alarm) -> list[str]:
    return ["open" if at is None else result.name(at, short=True) for at in (alarm.since, alarm.window, alarm.closed)]


def _gap(alarm: Alarm) -> str:
    finding, form = alarm.finding, gap_format(alarm.finding.metric)
    return "ratio " * (form == "ratio") + written(Estimate(value=finding.value), form, finding.tolerance)
