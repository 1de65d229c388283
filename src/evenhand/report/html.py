"""A result as one HTML file that needs no network."""

import base64
import gzip
import json
from dataclasses import dataclass, field, replace
from typing import Any

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from evenhand.core.result import Result
from evenhand.data.export import as_text
from evenhand.data.values import Value, plain
from evenhand.report import charts, view
from evenhand.report.blocks import Bars, Heatmap, Plot, Table, written_apart
from evenhand.report.outline import outline
from evenhand.report.pages import render, script, scripting
from evenhand.report.shortening import FOREMOST, ROWS_AT_FIRST, SHEET, disparities_after, foremost_first, shortened
from evenhand.report.spreadsheet import workbook
from evenhand.report.views import ll144

_MOST_ROWS = 1000
_IN_WORKBOOK = "The Excel workbook has them all."
_MOST_UNPACKED = 1_000_000


def render_report(result: Result) -> str:
    """The report for an audit, or for any single result."""
    exhibits = _Exhibits()
    saved, packed = _embedded(result)
    subject = getattr(getattr(result, "provenance", None), "data", None)
    return render(
        "report.html",
        sections=outline(result),
        name=result.analysis,
        subject=subject if isinstance(subject, str) else "",
        exhibits=exhibits,
        packed=packed,
        saved=Markup(saved.replace("<", "\\u003c")),
        **scripting([get_plotlyjs(), script("saving.js", "charts.js", "tables.js", "report.js")]),
    )


def _embedded(result: Result) -> tuple[str, bool]:
    """The result's JSON, and whether it was so long that it is gzipped and in base64."""
    stored = result.model_dump(mode="json")
    if len(text := json.dumps(stored, allow_nan=False)) <= _MOST_UNPACKED:
        return json.dumps(stored, indent=2), False
    return base64.b64encode(gzip.compress(f"{text}\n".encode(), 6, mtime=0)).decode(), True


def render_ll144(result: Any, rows: bool) -> str:
    """Local Law 144's summary, which holds nothing but what it shows."""
    blocks = ll144.summary_blocks(
        result if rows else ll144.for_publishing(result), ll144.stated(result.about), result.provenance
    )
    return render("ll144.html", title=ll144.TITLE, blocks=blocks, missing=ll144.NOT_STATED, **scripting([]))


@dataclass
class _Exhibits:
    """The charts and tables that the page has placed so far, for its script and its workbook."""

    figures: list[charts.Figure] = field(default_factory=list)
    tables: list[tuple[str, Table]] = field(default_factory=list)
    on_page: list[Table] = field(default_factory=list)
    shortened = staticmethod(shortened)
    disparities_after = staticmethod(disparities_after)
    rows_at_first = ROWS_AT_FIRST
    cell = staticmethod(written_apart)

    def add_chart(self, chart: Bars | Plot | Heatmap) -> tuple[int, int]:
        """The chart's number and height."""
        self.figures.append(charts.figure(chart) | {"phone": charts.on_a_phone(chart)})
        return len(self.figures) - 1, self.figures[-1]["layout"]["height"]

    def add_table(self, table: Table, place: list[str]) -> tuple[int, Table]:
        """The table's number, and the table as the page holds it."""
        shown = foremost_first(table) if len(table.rows) > SHEET else table
        shown = shortened(shown, _MOST_ROWS, _MOST_ROWS, _IN_WORKBOOK)
        self.tables.append((": ".join(place), replace(table, title=table.title or place[0])))
        self.on_page.append(replace(shown, title=table.title or place[0]))
        return len(self.tables) - 1, shown

    def data(self) -> dict[str, Any]:
        return {
            "figures": self.figures,
            "tables": [self._table_data(table) for table in self.on_page],
            "workbook": base64.b64encode(workbook(self.tables)).decode(),
            "rowsAtFirst": ROWS_AT_FIRST,
        }

    def _table_data(self, table: Table) -> dict[str, Any]:
        """`exact` holds the columns of the CSV file, and `places` says where each of the table's own stands in it."""
        forms, exact = list(table.columns.values()), view.table_columns(table)
        return {
            "title": table.title,
            "forms": forms,
            "onPaper": SHEET if len(table.rows) <= SHEET else FOREMOST,
            "rows": [[self.cell(*pair) for pair in zip(row, forms, strict=True)] for row in table.rows],
            "exact": [[_exported(cell) for cell in [name, *cells]] for name, cells in exact.items()],
            "places": [list(exact).index(name) for name in table.columns],
        }


def _exported(cell: Any) -> Value | None:
    value = plain(cell)
    return as_text(value) if isinstance(value, str) else value
