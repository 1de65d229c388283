"""A result as a notebook shows it: a few kilobytes of HTML, with no script and no style sheet."""

from dataclasses import dataclass, replace

from evenhand.core.result import Result
from evenhand.report import view
from evenhand.report.blocks import Bars, Block, Choice, written
from evenhand.report.charts import estimate
from evenhand.report.outline import describe_surrogate, heading
from evenhand.report.pages import render
from evenhand.report.shortening import SCREEN, shortened
from evenhand.report.views.conclusion import CAUTIONS

_MOST_BARS = 20


@dataclass(frozen=True)
class _Bar:
    """`start` and `length` are percentages of the track."""

    label: str
    text: str
    start: float
    length: float


def display_html(result: Result) -> str:
    chart = _first_bars(view.blocks(result))
    surrogate = getattr(result, "surrogate", None)
    conclusion = getattr(result, "conclusion", None)
    answers = getattr(result, "answers", [])
    cautions = (conclusion or result).cautions
    return render(
        "notebook.html",
        sentences=[it for it in result.sentences if it not in {answer.text for answer in answers}],
        cautions=cautions,
        cautions_title=CAUTIONS,
        notes=[it for it in result.notes if it not in cautions],
        title=heading(result.analysis)[0],
        verdict=None if surrogate else getattr(result, "verdict", None),
        answers=answers,
        surrogate=describe_surrogate(surrogate, result.analysis) if surrogate else "",
        table=None if conclusion else shortened(replace(view.summary(result), caption=""), SCREEN),
        chart=chart,
        bars=_bars(chart) if chart else [],
    )


def _first_bars(blocks: list[Block]) -> Bars | None:
    """The first bar chart that is small enough to show whole."""
    for block in blocks:
        if isinstance(block, Choice) and block.alternatives:
            name, inner = next(iter(block.alternatives.items()))
            if found := _first_bars(list(inner)):
                return found if found.title.endswith(name) else replace(found, title=f"{found.title} ({name})")
        elif isinstance(block, Bars) and 0 < len(block.labels) * len(block.series) <= _MOST_BARS:
            return block
    return None


def _bars(chart: Bars) -> list[_Bar]:
    named = [
        (f"{label}: {series.name}" if len(chart.series) > 1 else str(label), estimate(series.values[position]))
        for position, label in enumerate(chart.labels)
        for series in chart.series
    ]
    values = [each.value or 0 for _, each in named]
    low = min(0, *values)
    scale = 100 / (max(0, *values) - low or 1)
    return [
        _Bar(label, written(each, chart.format), (min(value, 0) - low) * scale, abs(value) * scale)
        for (label, each), value in zip(named, values, strict=True)
    ]
