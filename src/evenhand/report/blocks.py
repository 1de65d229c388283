"""Tables and charts, described once and drawn by the terminal, the HTML report, notebooks, spreadsheets
and the portal's widgets.

All text is plain: renderers escape it.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from evenhand import wording
from evenhand.core.result import Definition
from evenhand.data.values import show
from evenhand.stats.estimate import Estimate

Format = Literal["text", "count", "number", "decimal", "percent", "points", "spread", "ratio", "p_value", "verdict"]

# Differences between shares, shown in percentage points. A spread has no direction, and so no sign.
IN_POINTS: tuple[Format, ...] = ("points", "spread")

UNDEFINED = "n/a"

_T = TypeVar("_T")


@dataclass(frozen=True)
class Named:
    """Widgets pick blocks by `name`. Several blocks may share one."""

    name: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Text(Named):
    text: str
    tone: Literal["plain", "small", "aside", "warning"] = "plain"


@dataclass(frozen=True)
class Prose(Named):
    """Sentences, each after its `term` if there are any. A lead opens a section, with its `verdict` if it has one.

    An `inline` block is one small paragraph, title and all. In a `form`, each sentence is a line to write on.
    """

    title: str
    sentences: Sequence[str]
    style: Literal["list", "lead", "answers", "notes", "inline", "form"] = "list"
    verdict: str | None = None
    terms: Sequence[str] = ()


@dataclass(frozen=True)
class Glossary(Named):
    title: str
    definitions: Sequence[Definition]


@dataclass(frozen=True)
class Heading(Named):
    """Starts a part of a long section."""

    text: str


@dataclass(frozen=True)
class Tile:
    """A headline value or Estimate, with a few words under it."""

    name: str
    value: Any
    format: Format = "number"
    note: str = ""


@dataclass(frozen=True)
class Tiles(Named):
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Table(Named):
    """`columns` maps each heading to its format. Cells are raw values or Estimates."""

    title: str
    columns: dict[str, Format]
    rows: Sequence[Sequence[Any]]
    caption: str = ""


@dataclass(frozen=True)
class Series:
    """One value or Estimate for each label of the chart."""

    name: str
    values: Sequence[float | Estimate | None]


@dataclass(frozen=True)
class Label:
    """A bar's name, with its `n` people and a `detail`. A `muted` bar is there only for comparison.

    In a chart of the `groups_of` an attribute, it takes the `colour` of its `group`, which by default is its label.
    """

    label: str
    n: float | None = None
    detail: str = ""
    verdict: str | None = None
    tag: str = ""
    muted: bool = False
    group: str = ""
    colour: int | None = None

    @property
    def size(self) -> str:
        return "" if self.n is None else f"n = {self.n:,.0f}"

    def __str__(self) -> str:
        more = ", ".join(filter(None, [self.size, self.detail, self.tag.lower() * self.muted]))
        return f"{self.label} ({more})" if more else self.label


@dataclass(frozen=True)
class Bars(Named):
    """Horizontal bars, or upright ones for a histogram, whose bins have `edges`. `band` shades the tolerance."""

    title: str
    labels: Sequence[str | Label]
    series: Sequence[Series]
    axis: str = ""
    format: Format = "number"
    band: tuple[float, float] | None = None
    upright: bool = False
    caption: str = ""
    label_axis: str = ""
    edges: Sequence[float] = ()
    groups_of: str = ""


@dataclass(frozen=True)
class Points:
    """`shade` colours each point by a number, and `labels` names each one."""

    name: str
    x: Sequence[Any]
    y: Sequence[float | None]
    labels: Sequence[str] = ()
    shade: Sequence[float | None] = ()
    colour: int | None = None
    intervals: Sequence[Estimate | None] = ()


@dataclass(frozen=True)
class Plot(Named):
    """A scatter plot, or with `lines` a line chart. `y_ticks` names the heights 0, 1, 2 and so on.

    `rule` marks a value of x. Where the series are the `groups_of` an attribute, each keeps its colour in a report.
    `band` shades the tolerance of y, and `marks` gives some of the names along x an upright line with a few words.
    """

    title: str
    series: Sequence[Points]
    x_axis: str = ""
    y_axis: str = ""
    lines: bool = False
    diagonal: bool = False
    y_ticks: Sequence[str] = ()
    shade_name: str = ""
    caption: str = ""
    x_format: Format = "number"
    y_format: Format = "number"
    rule: float | None = None
    groups_of: str = ""
    band: tuple[float, float] | None = None
    marks: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Heatmap(Named):
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    scale: str = ""
    signed: bool = False
    caption: str = ""
    format: Format = "number"


@dataclass(frozen=True)
class Thumbnail:
    """`image` is a JPEG in base64, with `lines` of text under it."""

    image: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Gallery(Named):
    title: str
    pictures: Sequence[Thumbnail]
    caption: str = ""


@dataclass(frozen=True)
class Choice(Named):
    """Alternatives that a reader switches between, such as one for each attribute. The first is shown at the start.

    Paper gets them all, or without `print_all` only the one on show.
    """

    title: str
    alternatives: dict[str, Sequence["Block"]] = field(default_factory=dict)
    print_all: bool = True
    caption: str = ""


Block = Text | Prose | Glossary | Heading | Tiles | Table | Bars | Plot | Heatmap | Gallery | Choice


def histogram(title: str, bins: Sequence[Any], counted: str, measure: str, caption: str = "") -> Bars:
    """Each of the bins has a `low`, a `high` and a `count`."""
    labels = [f"{wording.number(it.low)} to {wording.number(it.high)}" for it in bins]
    edges = [*(it.low for it in bins), *(it.high for it in bins[-1:])]
    series = [Series(counted, [it.count for it in bins])]
    return Bars(title, labels, series, counted, "count", None, True, caption, measure, edges)


def named(name: str, blocks: Iterable[Block]) -> list[Block]:
    return [replace(block, name=name) for block in blocks]


def leaves(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, with each choice replaced by those of all its alternatives."""
    for block in blocks:
        if isinstance(block, Choice):
            yield from leaves(inner for each in block.alternatives.values() for inner in each)
        else:
            yield block


def once_each(work: Callable[[Block], _T]) -> Callable[[Block], _T]:
    """`functools.cache` for blocks, which cannot be hashed: one is known by its identity, or else by its content."""
    met: dict[int, tuple[Block, _T]] = {}  # It holds each block, so that no other takes its id.
    done: dict[bytes, _T] = {}

    def cached(block: Block) -> _T:
        if id(block) not in met:
            if (content := pickle.dumps(block)) not in done:
                done[content] = work(block)
            met[id(block)] = block, done[content]
        return met[id(block)][1]

    return cached


def written(cell: Any, form: Format, tolerance: Sequence[float] | None = None) -> str:
    """A cell as people read it. A gap gets the decimals that keep it on its own side of the `tolerance`."""
    if isinstance(cell, Estimate):
        return " ".join(filter(None, written_apart(cell, form, tolerance)))
    if cell is None or cell != cell:
        return UNDEFINED
    if isinstance(cell, bool) and form != "text":
        return "yes" if cell else "no"
    if form in ("text", "verdict") or isinstance(cell, str):
        return show(cell).replace("_", " ") if form == "verdict" else show(cell)
    limit = tolerance[1] if tolerance else 0.1
    return {
        "count": "{:,.0f}".format,
        "number": lambda value: wording.number(round(value, 10) or 0),
        "decimal": lambda value: f"{round(value, 3) or 0:,.3f}",
        "percent": wording.percent,
        "points": lambda share: f"{wording.points(share, limit, signed=share != 0)} points",
        "spread": lambda share: f"{wording.points(share, limit, signed=False)} points",
        "ratio": lambda value: wording.ratio(value, tolerance or (0.8, 1.25)),
        "p_value": lambda chance: wording.p_value(chance).removeprefix("p ").removeprefix("= "),
    }[form](cell)


def written_apart(cell: Any, form: Format, tolerance: Sequence[float] | None = None) -> tuple[str, str]:
    """A cell's value, and its interval in brackets if it has one."""
    if not isinstance(cell, Estimate):
        return written(cell, form, tolerance), ""
    value, low, high = (written(it, form, tolerance) for it in (cell.value, cell.low, cell.high))
    if cell.value is None or (cell.low is None and cell.high is None):
        return value, ""
    high = "no limit" if cell.high is None else high
    return value, f"({low.removesuffix(' points')} to {high.removesuffix(' points')})"
