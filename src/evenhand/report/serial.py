"""An outline as JSON for the portal's widgets, which only lay it out.

Every figure is text, and every mark has its place on its axis. Keys with nothing to say are left out.
"""

from collections.abc import Collection, Sequence
from typing import Any

from evenhand.core.result import Result
from evenhand.report import charts, steering
from evenhand.report.axes import Axis, named_axis, number_axis
from evenhand.report.blocks import (
    Bars,
    Block,
    Choice,
    Format,
    Gallery,
    Glossary,
    Heatmap,
    Label,
    Plot,
    Table,
    Tiles,
    once_each,
    written,
    written_apart,
)
from evenhand.report.outline import Outline, Section
from evenhand.report.shortening import shortened
from evenhand.stats.estimate import WORST_FIRST, Estimate

Json = dict[str, Any]

# The widgets draw only this format. Raise it, in widgets/lib/host.js too, if they could not draw what is stored.
FORMAT = 1

_MOST_NAMES = 30


def serialised_report(result: Result, trees: Collection[frozenset[str]] | None = None) -> Json:
    """`sections` are the report as printed. `alone` has all of each part, with a number for a block of its section.

    `picks` has the sections under each of the `trees`, by default all, as a position in `store`.
    A name there stands for one of `sections`.
    """
    outline, store = Outline(result), _Store()
    sections = outline.sections()
    alone = {}
    for name in outline.parts:
        printed = serialised(next((it.blocks for it in sections if it.name == name), []))
        alone[name] = [printed.index(it) if it in printed else it for it in serialised(outline.alone(name))]
    report = {"format": FORMAT, "sections": [_section(it) for it in sections if it.blocks], "alone": alone}
    if outline.page is None:
        return report
    if outline.page.parity.ll144:
        report["ll144"] = serialised(steering.ll144_summary(outline))
    fixed = {id(it) for it in sections}
    picks = {
        key: store.keep_sections([it.name if id(it) in fixed else it for it in steered])
        for key, steered in steering.under_trees(outline, trees)
    }
    return report | {"picks": picks, "store": store.values, "defaults": steering.defaults(outline)}


def _section(section: Section) -> Json:
    return _terse(vars(section) | {"blocks": serialised(section.blocks), "detail": None})


class _Store:
    """Keeps each value once. A list or an object in it holds its members' positions."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._positions: dict[str, int] = {}
        self._known: dict[str, int] = {}
        self._keep_block = once_each(lambda block: self._keep(serialised([block])[0]))

    def keep_sections(self, sections: Sequence[Section | str]) -> int:
        return self._add([self._keep(it) if isinstance(it, str) else self._keep_section(it) for it in sections])

    def _keep_section(self, section: Section) -> int:
        """Most blocks recur under many trees, and are serialised only once."""
        places = {
            name: self._add(list(map(self._keep_block, it))) if name == "blocks" else self._keep(it)
            for name, it in _terse(vars(section) | {"detail": None}).items()
        }
        return self._add(places)

    def _keep(self, value: Any) -> int:
        if (key := repr(value)) not in self._known:
            if isinstance(value, dict):
                value = {name: self._keep(it) for name, it in value.items()}
            elif isinstance(value, list):
                value = [self._keep(it) for it in value]
            self._known[key] = self._add(value)
        return self._known[key]

    def _add(self, stored: Any) -> int:
        position = self._positions.setdefault(repr(stored), len(self.values))
        if position == len(self.values):
            self.values.append(stored)
        return position


def serialised(blocks: Sequence[Block]) -> list[Json]:
    found = []
    for whole in blocks:
        block = shortened(whole)
        shared = {key: getattr(block, key, "") for key in ("name", "title", "caption")}
        own = _SERIALISERS.get(type(block), vars)(block)
        found.append(_terse({"kind": type(block).__name__.lower(), **shared, **own, "shortened": block is not whole}))
    return found


def _terse(fields: Json) -> Json:
    """Without what is empty or false. A tuple becomes a list, since the host's worker drops tuples."""
    kept = {key: list(it) if isinstance(it, tuple) else it for key, it in fields.items()}
    return {key: it for key, it in kept.items() if it is not None and it is not False and it not in ("", [])}


def _cell(value: Any, form: Format) -> Any:
    """Text, a figure and its interval, or a verdict."""
    if form == "verdict" and value in WORST_FIRST:
        return {"verdict": value}
    text, interval = written_apart(value, form)
    return [text, interval] if interval else text


def _tiles(block: Tiles) -> Json:
    return {
        "tiles": [_terse({"name": it.name, "value": _cell(it.value, it.format), "note": it.note}) for it in block.tiles]
    }


def _table(table: Table) -> Json:
    forms = list(table.columns.values())
    return {
        "columns": [_terse({"title": title, "numeric": form != "text"}) for title, form in table.columns.items()],
        "rows": [[_cell(*pair) for pair in zip(row, forms, strict=True)] for row in table.rows],
    }


def _choice(choice: Choice) -> Json:
    return {
        "title": choice.title if len(choice.alternatives) > 1 else "",
        "print_all": choice.print_all,
        "alternatives": [
            {"label": label, "blocks": serialised(blocks)} for label, blocks in choice.alternatives.items()
        ],
    }


def _bars(chart: Bars) -> Json:
    axis = number_axis(chart.axis, charts.value_span(chart), chart.format)
    values = [[charts.estimate(it) for it in series.values] for series in chart.series]
    if chart.upright:
        edges = chart.edges or [at - 0.5 for at in range(len(chart.labels) + 1)]
        across = number_axis(chart.label_axis, edges, "number")
        across = across if chart.edges else named_axis(chart.label_axis, chart.labels, _MOST_NAMES)
        heights = [[axis.place(it.value) if it.value else None for it in each] for each in values]
        return {
            "kind": "columns",
            "x": across.serialised(),
            "y": axis.serialised(),
            "edges": [across.place(it) for it in edges],
            "series": [{"name": it.name, "heights": each} for it, each in zip(chart.series, heights, strict=True)],
            "narrow": True,
        }
    labels = [it if isinstance(it, Label) else Label(str(it)) for it in chart.labels]
    rows = [
        _terse(vars(label) | {"n": label.size, "bars": [_bar(each[at], chart, axis) for each in values]})
        for at, label in enumerate(labels)
    ]
    return {
        "axis": axis.serialised(),
        "zero": axis.place(0),
        "band": [axis.place(end) for end in chart.band or ()],
        "series": [it.name for it in chart.series],
        "rows": rows,
    }


def _bar(figure: Estimate, chart: Bars, axis: Axis) -> Json:
    text, interval = written_apart(figure, chart.format, chart.band)
    ends = [
        -1 if figure.low is None else axis.place(figure.low),
        101 if figure.high is None else axis.place(figure.high),
    ]
    whisker = {"interval": interval, "whisker": ends} if interval else {}
    return _terse({"text": text, "at": axis.place(figure.value), **whisker})


def _plot(chart: Plot) -> Json:
    names = charts.x_names(chart)
    xs = [[None if x is None else names.index(str(x)) if names else x for x in it.x] for it in chart.series]
    corners = [0, 1] if chart.diagonal else []
    x = number_axis(chart.x_axis, [*corners, chart.rule, *(it for each in xs for it in each)], chart.x_format)
    y = number_axis(chart.y_axis, [*corners, *(it for each in chart.series for it in each.y)], chart.y_format)
    y = number_axis(chart.y_axis, charts.height_span(chart), chart.y_format) if chart.band else y
    x = named_axis(chart.x_axis, names, 6) if names else x
    y = named_axis(chart.y_axis, chart.y_ticks, _MOST_NAMES) if chart.y_ticks else y
    series = [
        {
            "name": it.name,
            "colour": order if it.colour is None else it.colour,
            "x": [x.place(value) for value in across],
            "y": [y.place(value) for value in it.y],
            **_terse({"shade": _shades(it.shade, [each for own in chart.series for each in own.shade])}),
            **_terse({"whiskers": [_whisker(each or Estimate(), y) for each in it.intervals]}),
        }
        for order, (it, across) in enumerate(zip(chart.series, xs, strict=True))
    ]
    return {
        "x": x.serialised(),
        "y": y.serialised(),
        "series": series,
        "lines": chart.lines,
        "diagonal": [[x.place(end), y.place(end)] for end in corners],
        "rule": x.place(chart.rule),
        "band": [y.place(end) for end in chart.band or ()],
        "marks": [[x.place(names.index(name)), words] for name, words in chart.marks],
        "shade_name": chart.shade_name,
        "groups": bool(chart.groups_of),
        "narrow": not (names or chart.y_ticks),
    }


def _whisker(figure: Estimate, axis: Axis) -> list[float | None] | None:
    if figure.value is None or figure.low is None:
        return None
    return [axis.place(figure.low), 101 if figure.high is None else axis.place(figure.high)]


def _shades(values: Sequence[float | None], among: Sequence[float | None]) -> list[int | None]:
    """Each value as a percentage of the largest size among the others."""
    largest = max((abs(it) for it in among if it is not None), default=0) or 1
    return [None if it is None else round(100 * float(it / largest)) for it in values]


def _heatmap(chart: Heatmap) -> Json:
    values = [[charts.estimate(it).value for it in row] for row in chart.values]
    known = [it for row in values for it in row if it is not None]
    largest = max(map(abs, known), default=0)
    small = charts.cells_written(chart)
    rows = [
        _terse(
            {
                "label": label,
                "shades": _shades(row, [largest]),
                "cells": small and [written(it, chart.format) for it in row],
            }
        )
        for label, row in zip(chart.rows, values, strict=False)
    ]
    ends = [-1, 0, 1] if min(known, default=0) < 0 else [0, 1] if largest else [0]
    return {
        "columns": list(chart.columns) if small else [],
        "rows": rows,
        "scale": chart.scale,
        "ends": [[100 * end, written(end * largest, chart.format)] for end in ends],
    }


_SERIALISERS: dict[type, Any] = {
    Glossary: lambda block: {"definitions": [vars(it) for it in block.definitions]},
    Gallery: lambda block: {"pictures": [vars(it) for it in block.pictures]},
    Tiles: _tiles,
    Table: _table,
    Choice: _choice,
    Bars: _bars,
    Plot: _plot,
    Heatmap: _heatmap,
}
