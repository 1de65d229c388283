"""Chart blocks as Plotly figures.

Plotly reads tags in labels and `%{}` in templates, so all text passes through `_text`, and no template is used.
Names stand on numbered ticks, which keeps Plotly from merging equal ones or reading them as dates.
"""

import html
import math
import textwrap
from collections.abc import Sequence
from numbers import Real
from typing import Any

from evenhand.report.axes import axis_title
from evenhand.report.blocks import IN_POINTS, Bars, Format, Heatmap, Label, Plot, Points, Series, written
from evenhand.report.shortening import SHEET
from evenhand.stats.estimate import Estimate, finite

Figure = dict[str, Any]

_INK, _SOFT, _GRID, _MUTED = "#1a2230", "#556070", "#e6e9ee", "#c3c9d2"
_COLOURS = ["#4a7fb5", "#e0953c", "#3d8b78", "#9a6bb0", "#c8586a", "#8a93a0", "#a08a3c", "#58b0c9"]
COLOURS = len(_COLOURS)
# For bars that are no group's.
_SLATES = ["#7189a6", "#b9c8d9"]
_SYMBOLS = ["circle", "diamond", "square", "triangle-up", "cross", "x", "star"]
_DASHES = ["solid", "dash", "dot", "dashdot"]
_RISING = [[0, "#f3f6fa"], [0.5, "#8fb3d6"], [1, "#1f4e79"]]
_SIGNED = [[0, "#b8650f"], [0.5, "#f7f7f7"], [1, "#1f4e79"]]
_SHADES = [[0, "#2f6db0"], [0.5, "#b9b3bd"], [1, "#d9731a"]]
_VERDICTS = {"disparity": "#9b1c2c", "inconclusive": "#7a5200", "within_tolerance": "#1c6650"}
# In characters: a label beside its bar, and a line on a phone.
_LABEL_WIDTH, _PHONE_WIDTH = 40, 48
_MOST_TICKS = 30
_MOST_WRITTEN_CELLS = 120


def figure(chart: Bars | Plot | Heatmap) -> Figure:
    if isinstance(chart, Bars):
        return _upright(chart) if chart.upright else _bars(chart)
    return _plot(chart) if isinstance(chart, Plot) else _heatmap(chart)


def on_a_phone(chart: Bars | Plot | Heatmap) -> Figure:
    """What replaces parts of the figure where labels beside it would leave the marks no room."""
    if isinstance(chart, Bars) and not chart.upright:
        return _bars_under_labels(chart)
    layout = figure(chart)["layout"]
    if isinstance(chart, Bars):
        layout["xaxis"] = _named(chart.label_axis, chart.labels, 8, 3, 5)
    elif isinstance(chart, Heatmap):
        layout["xaxis"] = _named("", chart.columns, 12, 1, 10, tickangle=90)
        layout["yaxis"] = _named("", chart.rows, 12, 1, autorange="reversed")
    elif chart.y_ticks:
        layout["yaxis"] = _named(chart.y_axis, chart.y_ticks, 12, 1, showgrid=True)
    elif chart.band:
        layout["xaxis"] |= _named(chart.x_axis, x_names(chart), 8, 2, 4)
    if isinstance(chart, Plot):
        layout["xaxis"]["title"]["text"] = _text(axis_title(chart.x_axis, chart.x_format), _PHONE_WIDTH - 16)
    return {"layout": layout}


def value_span(chart: Bars) -> tuple[float, float]:
    """What the axis must hold. Beside a tolerance, one tiny group's interval may not flatten the other bars."""
    values = [estimate(value) for series in chart.series for value in series.values]
    held = [0, *(chart.band or ()), *(it.value for it in values if it.value is not None)]
    reach = 2 * max(map(abs, held)) if chart.band else math.inf
    held += [min(reach, max(-reach, end)) for it in values for end in (it.low, it.high) if end is not None]
    return min(held), max(held)


def height_span(chart: Plot) -> tuple[float, float]:
    """What the y axis of a chart with a `band` must hold. A thin window's long interval may not flatten the rest."""
    assert chart.band is not None
    held = [*chart.band, *(y for series in chart.series for y in series.y if y is not None)]
    low, high = min(held), max(held)
    ends = (end for series in chart.series for it in series.intervals if it for end in (it.low, it.high))
    held += [min(max(end, low - (high - low) / 3), high + (high - low) / 3) for end in ends if end is not None]
    return min(held), max(held)


def x_names(chart: Plot) -> list[str]:
    """The categories along x, or none if it holds numbers."""
    across = [x for series in chart.series for x in series.x if x is not None]
    return [] if all(isinstance(x, Real) for x in across) else list(dict.fromkeys(map(str, across)))


def cells_written(chart: Heatmap) -> bool:
    return len(chart.columns) <= 10 and len(chart.rows) * len(chart.columns) <= _MOST_WRITTEN_CELLS


def estimate(value: float | Estimate | None) -> Estimate:
    return value if isinstance(value, Estimate) else Estimate(value=_number(value))


def _number(value: Any) -> float | None:
    return None if value is None else finite(value)


def _placed(value: float | None, form: Format) -> float | None:
    """Where a value stands on its axis."""
    return 100 * value if value is not None and form in IN_POINTS else value


def _text(text: Any, width: int = 70, lines: int = 6) -> str:
    wrapped = textwrap.wrap(str(text), width)
    if len(wrapped) > lines:
        wrapped = [*wrapped[: lines - 1], " ".join(wrapped[lines - 1 :])[: width - 1] + "…"]
    return "<br>".join(html.escape(line, quote=False) for line in wrapped)


def _hover(*lines: Any) -> str:
    return "<br>".join(_text(line) for line in lines if line != "")


def _axis(title: str = "", form: Format = "number", **settings: Any) -> Figure:
    ticks = {"percent": ".4~%", "count": ",~f"}.get(form, "")
    heading = {
        "text": _text(axis_title(title, form)),
        "font": {"size": 12},
        "standoff": 10,
    }
    plain = {"gridcolor": _GRID, "zerolinecolor": "#9aa3b0", "automargin": True, "exponentformat": "none"}
    return {"title": heading, "tickformat": ticks, "type": "linear"} | plain | settings


def _named(title: str, names: Sequence[Any], width: int, lines: int, most: int = _MOST_TICKS, **more: Any) -> Figure:
    places = range(0, len(names), max(1, math.ceil(len(names) / most)))
    ticks = {"tickvals": list(places), "ticktext": [_text(names[place], width, lines) for place in places]}
    look = {"showgrid": False, "zeroline": False, "ticks": "outside", "tickcolor": "#fff", "ticklabeloverflow": "allow"}
    return _axis(title) | look | ticks | more


def _figure(traces: list[Figure], height: float, **layout: Any) -> Figure:
    legend = sum(trace["type"] != "heatmap" for trace in traces) > 1
    shared = {
        "height": round(height) + 26 * legend,
        "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
        "font": {"family": "-apple-system, 'Segoe UI', Roboto, Arial, sans-serif", "size": 12, "color": _SOFT},
        "colorway": _COLOURS,
        "minreducedheight": 16,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#fff", "bordercolor": "#9aa3b0", "font": {"color": _INK}, "align": "left"},
        "showlegend": legend,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    return {"data": traces, "layout": shared | layout}


def _bar_trace(chart: Bars, series: Series, places: Sequence[float], width: float) -> Figure:
    along, across = ("y", "x") if chart.upright else ("x", "y")
    values = [estimate(value) for value in series.values]
    trace: Figure = {
        "type": "bar",
        "name": _text(series.name, 48, 1),
        "orientation": "v" if chart.upright else "h",
        across: list(places),
        along: [_placed(each.value, chart.format) for each in values],
        "width": width,
        "hoverinfo": "text",
        "hovertext": [
            _hover(label, f"{series.name}: {written(each, chart.format, chart.band)}".removeprefix(": "))
            for label, each in zip(chart.labels, values, strict=False)
        ],
    }
    if len(chart.series) == 1:
        labels = _labels(chart)
        colours = [(_MUTED if it.muted else _SLATES[0]) if it.colour is None else _colour(it.colour) for it in labels]
        faded = [0.55 if it.muted and it.colour is not None else 1 for it in labels]
        trace["marker"] = {"color": colours, "opacity": faded}
    elif len(chart.series) == len(_SLATES):
        trace["marker"] = {"color": _SLATES[series is not chart.series[0]]}
    if any(each.low is not None or each.high is not None for each in values):
        reach = _reach(chart)
        above = [
            _gap(each.value, reach if each.high is None and each.low is not None else each.high) for each in values
        ]
        below = [_gap(each.low, each.value) for each in values]
        whisker = {"symmetric": False, "color": _INK, "thickness": 1.2, "width": 3}
        lengths = {"array": above, "arrayminus": below}
        placed = {side: [_placed(it, chart.format) for it in each] for side, each in lengths.items()}
        trace[f"error_{along}"] = placed | whisker
    return trace


def _labels(chart: Bars) -> list[Label]:
    return [it if isinstance(it, Label) else Label(str(it)) for it in chart.labels]


def _colour(order: int) -> str:
    return _COLOURS[order % len(_COLOURS)]


def _gap(low: float | None, high: float | None) -> float | None:
    return None if low is None or high is None else high - low


def _reach(chart: Bars) -> float:
    """Far beyond the axis, where an interval with no upper limit runs off the chart."""
    return 100 * (max(map(abs, value_span(chart))) or 1)


def _value_axis(chart: Bars) -> Figure:
    low, high = value_span(chart)
    pad = 0.04 * (high - low) or 1
    span = [_placed(end, chart.format) for end in (low - pad * (low < 0), high + pad)]
    return _axis(chart.axis, chart.format, range=span)


def _band(chart: Bars) -> list[Figure]:
    if chart.band is None:
        return []
    along, across = ("y", "x") if chart.upright else ("x", "y")
    look = {"type": "rect", "layer": "below", "fillcolor": "rgba(61,139,120,0.13)"}
    edge = {"line": {"color": "#4d7d6c", "width": 1, "dash": "dot"}}
    span = {f"{along}{at}": _placed(end, chart.format) for at, end in enumerate(chart.band)}
    return [look | edge | span | {f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}]


def _lanes(chart: Bars, fill: float, shift: float = 0) -> tuple[list[list[float]], float]:
    """Where each series' bars stand, and their width."""
    count, width = len(chart.series), fill / max(1, len(chart.series))
    labels = range(len(chart.labels))
    return [[label + shift + (lane - (count - 1) / 2) * width for label in labels] for lane in range(count)], width


def _bars(chart: Bars) -> Figure:
    labels = _labels(chart)
    needed = max((len(textwrap.wrap(str(label), _LABEL_WIDTH)) for label in labels), default=1)
    judged = any(it.verdict for it in labels)
    lines = max(1, min(max(needed, 2 * judged), 4, SHEET // max(1, len(labels))))
    row = max(9 + 16 * lines, 18 * len(chart.series))
    drawn = _sideways(chart, row, *_lanes(chart, min(0.8, 18 * len(chart.series) / row)))
    drawn["layout"]["yaxis"] |= _named("", labels, _LABEL_WIDTH, lines, SHEET)
    texts = drawn["layout"]["yaxis2"]["ticktext"]
    for at, label in enumerate(labels):
        if label.verdict:
            texts[at] = ("<br>" if lines > 1 else " ").join(_ruling(chart, at))
    return drawn


def _bars_under_labels(chart: Bars) -> Figure:
    labels = _labels(chart)
    texts = [_text(it, _PHONE_WIDTH, 3) for it in labels]
    texts = [
        f"{text}<br>{' '.join(_ruling(chart, at))}" if labels[at].verdict else text for at, text in enumerate(texts)
    ]
    thickness = 15 * len(chart.series)
    row = 12 + thickness + 16 * max((1 + it.count("<br>") for it in texts), default=1)
    top = 0.5 - (thickness + 4) / row
    drawn = _sideways(chart, row, *_lanes(chart, thickness / row, top + thickness / row / 2))
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "align": "left", "showarrow": False}
    drawn["layout"]["annotations"] = [above | {"y": at + top, "text": text} for at, text in enumerate(texts)]
    drawn["layout"]["xaxis"]["title"]["text"] = _text(axis_title(chart.axis, chart.format), _PHONE_WIDTH - 8)
    drawn["layout"]["yaxis"]["visible"] = False
    drawn["layout"]["xaxis"] |= {"nticks": 6, "tickangle": 0, "ticklabeloverflow": "allow"}
    drawn["layout"]["margin"]["l"] = 12
    return drawn


def _ruling(chart: Bars, at: int) -> tuple[str, str]:
    """A bar's figure with the interval that decided its verdict, and that verdict."""
    verdict = _labels(chart)[at].verdict or ""
    badge = f'<span style="color:{_VERDICTS.get(verdict, _INK)}"><b>{_text(written(verdict, "verdict"))}</b></span>'
    return written(estimate(chart.series[0].values[at]), chart.format, chart.band), badge


def _sideways(chart: Bars, row: int, lanes: list[list[float]], width: float) -> Figure:
    """The bars with no labels yet. Paper has no hover, so each one's value is written down the right-hand side."""
    count = len(chart.labels)
    fixed: Figure = {"range": [count - 0.5, -0.5], "fixedrange": True}
    values = [
        written(estimate(value).value, chart.format, chart.band) for series in chart.series for value in series.values
    ]
    beside = _named("", [], 0, 0, overlaying="y", side="right", **fixed)
    beside |= {"tickvals": [place for lane in lanes for place in lane], "ticktext": values}
    traces = [_bar_trace(chart, series, lane, width) for series, lane in zip(chart.series, lanes, strict=True)]
    axes = {"xaxis": _value_axis(chart), "yaxis": _named("", [], 0, 0, **fixed), "yaxis2": beside}
    drawn = _figure(traces, 46 + 20 * bool(chart.axis) + row * count, barmode="overlay", shapes=_band(chart), **axes)
    drawn["data"].append({"type": "scatter", "x": [], "y": [], "yaxis": "y2", "showlegend": False})
    return drawn


def _upright(chart: Bars) -> Figure:
    lanes, width = _lanes(chart, 0.86)
    traces = [_bar_trace(chart, series, lane, width) for series, lane in zip(chart.series, lanes, strict=True)]
    longest = min(16, max((len(str(label)) for label in chart.labels), default=0))
    axes = {"xaxis": _named(chart.label_axis, chart.labels, 16, 2, 100 // (longest + 2)), "yaxis": _value_axis(chart)}
    return _figure(traces, 270, barmode="overlay", shapes=_band(chart), **axes)


def _plot(chart: Plot) -> Figure:
    names = x_names(chart)
    places = {name: place for place, name in enumerate(names)}
    traces = [_points(chart, series, order, places) for order, series in enumerate(chart.series)]
    layout: Figure = {
        "xaxis": _named(chart.x_axis, names, 18, 2) if names else _axis(chart.x_axis, chart.x_format),
        "yaxis": _axis(chart.y_axis, chart.y_format),
        "coloraxis": {"colorscale": _SHADES, "colorbar": _colour_bar(chart.shade_name)},
    }
    if chart.y_ticks:
        layout["yaxis"] = _named(chart.y_axis, chart.y_ticks, 36, 1, showgrid=True)
    line = {"type": "line", "layer": "below", "line": {"color": "#9aa3b0", "dash": "dot"}}
    ends = [end for trace in traces for end in (*trace["x"], *trace["y"]) if end is not None]
    if (rule := _placed(chart.rule, chart.x_format)) is not None:
        layout["shapes"] = [line | {"x0": rule, "x1": rule, "yref": "paper", "y0": 0, "y1": 1}]
    elif chart.diagonal and ends and not names:
        corners = {"x0": min(ends), "y0": min(ends), "x1": max(ends), "y1": max(ends)}
        layout["shapes"] = [line | corners]
    elif chart.band:
        _add_band_and_marks(chart, layout, places)
    return _figure(traces, max(330, 70 + 28 * min(len(chart.y_ticks), _MOST_TICKS)), **layout)


def _add_band_and_marks(chart: Plot, layout: Figure, places: dict[str, int]) -> None:
    """The marks' words stand on two lines by turns, so that neighbours do not collide."""
    low, high = height_span(chart)
    pad = 0.04 * (high - low) or 1
    layout["yaxis"] |= {"range": [_placed(it, chart.y_format) for it in (low - pad, high + pad)], "zeroline": False}
    layout["xaxis"] = _named(chart.x_axis, list(places), 18, 2, 8, range=[-0.5, len(places) - 0.5])
    layout["shapes"] = _band(Bars("", [], [], format=chart.y_format, band=chart.band, upright=True))
    layout["margin"], layout["annotations"] = {"l": 8, "r": 40, "t": 40, "b": 8}, []
    for order, (name, words) in enumerate(chart.marks):
        top, line = 1 + 0.07 * (order % 2), {"color": _INK, "width": 1, "dash": "dash"}
        upright = {"type": "line", "x0": places[name], "x1": places[name], "yref": "paper", "y0": 0, "y1": top}
        layout["shapes"].append(upright | {"line": line})
        above = {"x": places[name], "yref": "paper", "y": top, "yanchor": "bottom", "showarrow": False}
        crossed = order % 2 == 0 and order + 1 < len(chart.marks) and places[name] > 0.15 * len(places)
        above["xanchor"] = "right" if crossed else "center"
        layout["annotations"].append(above | {"text": _text(words), "font": {"color": _INK}})


def _points(chart: Plot, series: Points, order: int, places: dict[str, int]) -> Figure:
    across = [places.get(str(x)) if places else _number(x) for x in series.x]
    up = [_number(y) for y in series.y]
    count = sum(len(each.x) for each in chart.series)
    few = count <= 60
    order = order if series.colour is None else series.colour
    colour = _colour(order)
    size = 6 if chart.lines else 9 if few else 7 if count <= 400 else 5
    marker: Figure = {"size": size, "opacity": 1 if few else 0.75, "symbol": _SYMBOLS[order % len(_SYMBOLS)]}
    marker["color"] = colour
    hover = []
    for at, (x, y) in enumerate(zip(series.x, up, strict=True)):
        lines = [series.labels[at] if len(series.labels) else series.name]
        lines.append(f"{chart.x_axis or 'x'}: {x if places else written(across[at], chart.x_format)}")
        lines.append("" if chart.y_ticks else f"{chart.y_axis or 'y'}: {written(y, chart.y_format)}")
        hover.append(_hover(*lines))
    if len(series.shade):
        marker |= {"color": [_number(shade) for shade in series.shade], "coloraxis": "coloraxis"}
    ends = [it or Estimate() for it in series.intervals]
    lengths = {
        "array": [_gap(it.value, 1e6 if it.high is None and it.low is not None else it.high) for it in ends],
        "arrayminus": [_gap(it.low, it.value) for it in ends],
    }
    whiskers = {side: [_placed(it, chart.y_format) for it in each] for side, each in lengths.items()}
    return ({"error_y": whiskers | {"color": "#9aa3b0", "thickness": 1, "width": 0}} if ends else {}) | {
        "type": "scatter",
        "mode": ("lines+markers" if few or ends else "lines") if chart.lines else "markers",
        "name": _text(series.name, 48, 1),
        "x": [_placed(x, chart.x_format) for x in across],
        "y": [_placed(y, chart.y_format) for y in up],
        "marker": marker,
        "line": {"color": colour, "dash": _DASHES[order % len(_DASHES)]},
        "hoverinfo": "text",
        "hovertext": hover,
    }


def _colour_bar(title: str) -> Figure:
    return {
        "title": {"text": _text(title, 36, 2), "side": "right", "font": {"size": 12}},
        "thickness": 10,
        "outlinewidth": 0,
    }


def _heatmap(chart: Heatmap) -> Figure:
    values = [[_number(value) for value in row] for row in chart.values]
    cells = [[written(value, chart.format) for value in row] for row in values]
    trace: Figure = {
        "type": "heatmap",
        "z": values,
        "colorscale": _SIGNED if chart.signed else _RISING,
        "colorbar": _colour_bar(chart.scale) | {"tickformat": _axis("", chart.format)["tickformat"]},
        "hoverinfo": "text",
        "hovertext": [
            [_hover(name, column, cell) for column, cell in zip(chart.columns, row, strict=True)]
            for name, row in zip(chart.rows, cells, strict=True)
        ],
    }
    if chart.signed:
        trace["zmid"] = 0
    elif all(value is None or value >= 0 for row in values for value in row):
        trace |= {"zmin": 0, "zmax": max((value or 0 for row in values for value in row), default=0) or 1}
    if cells_written(chart):
        # The one template is ours, and holds only numbers.
        trace |= {"text": cells, "texttemplate": "%{text}", "textfont": {"size": 12}, "xgap": 2, "ygap": 2}
    return _figure(
        [trace],
        max(190, 80 + 27 * min(len(chart.rows), _MOST_TICKS)),
        xaxis=_named("", chart.columns, 16, 2, 20 if len(chart.columns) <= 20 else 8),
        yaxis=_named("", chart.rows, 36, 1, autorange="reversed"),
    )
