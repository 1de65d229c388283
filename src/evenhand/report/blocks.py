"""Tables and charts, described once and drawn by the terminal, the HTML report, notebooks and spreadsheets.

All text is plain: renderers escape it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from evenhand import wording
from evenhand.data.values import show
from evenhand.stats.estimate import Estimate

Format = Literal["text", "count", "number", "percent", "points", "spread", "ratio", "p_value", "verdict"]

# Differences between shares, shown in percentage points. A spread has no direction, and so no sign.
IN_POINTS: tuple[Format, ...] = ("points", "spread")

UNDEFINED = "n/a"


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Heading:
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
class Tiles:
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Table:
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
class Bars:
    """Horizontal bars, or upright ones for a histogram. `band` shades a range, such as the tolerance."""

    title: str
    labels: Sequence[str]
    series: Sequence[Series]
    axis: str = ""
    format: Format = "number"
    band: tuple[float, float] | None = None
    upright: bool = False
    caption: str = ""


@dataclass(frozen=True)
class Points:
    """`shade` colours each point by a number, and `labels` names each one."""

    name: str
    x: Sequence[Any]
    y: Sequence[float | None]
    labels: Sequence[str] = ()
    shade: Sequence[float | None] = ()


@dataclass(frozen=True)
class Plot:
    """A scatter plot, or with `lines` a line chart. `y_ticks` names the heights 0, 1, 2 and so on."""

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


@dataclass(frozen=True)
class Heatmap:
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    scale: str = ""
    signed: bool = False
    caption: str = ""
    format: Format = "number"


@dataclass(frozen=True)
class Choice:
    """Alternatives that a reader switches between, such as one for each attribute. The first is shown at the start.

    Paper gets them all, or without `print_all` only the one on show.
    """

    title: str
    alternatives: dict[str, Sequence["Block"]] = field(default_factory=dict)
    print_all: bool = True


Block = Text | Heading | Tiles | Table | Bars | Plot | Heatmap | Choice


def written(cell: Any, form: Format) -> str:
    """A cell as people read it."""
    if isinstance(cell, Estimate):
        if cell.value is None or (cell.low is None and cell.high is None):
            return written(cell.value, form)
        low, high = (written(end, form).removesuffix(" points") for end in (cell.low, cell.high))
        return f"{written(cell.value, form)} ({low} to {'no limit' if cell.high is None else high})"
    if cell is None:
        return UNDEFINED
    if isinstance(cell, bool) and form != "text":
        return "yes" if cell else "no"
    if form in ("text", "verdict") or isinstance(cell, str):
        return show(cell).replace("_", " ") if form == "verdict" else show(cell)
    return {
        "count": "{:,.0f}".format,
        "number": wording.number,
        "percent": wording.percent,
        "points": lambda share: f"{wording.points(share)} points",
        "spread": lambda share: f"{wording.points(share, signed=False)} points",
        "ratio": wording.ratio,
        "p_value": lambda chance: wording.p_value(chance).removeprefix("p ").removeprefix("= "),
    }[form](cell)
