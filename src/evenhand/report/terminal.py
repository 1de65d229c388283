"""A result as a command prints it: a short table, its sentences and its notes."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from evenhand.analyses.result import Result
from evenhand.report.blocks import Table, written
from evenhand.report.view import summary
from evenhand.wording import printable

_MOST_ROWS = 40
_PIPED_WIDTH = 160
_VERDICT_STYLES = {"disparity": "bold red", "inconclusive": "yellow", "within_tolerance": "green"}


def print_result(result: Result) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    table = summary(result)
    if table.rows:
        console.print(_grid(table))
    if len(table.rows) > _MOST_ROWS:
        console.print(f"{len(table.rows) - _MOST_ROWS:,} more rows are in the --json output.\n", highlight=False)
    for sentence in result.sentences:
        console.print(Text(printable(sentence)), soft_wrap=True)
    if result.notes:
        console.print("\nNotes", style="bold")
    for note in result.notes:
        console.print(Text(f"- {printable(note)}", style="dim"), soft_wrap=True)


def _grid(table: Table) -> Grid:
    grid = Grid(title=Text(printable(table.title), style="bold"), title_justify="left", box=box.SIMPLE_HEAD)
    forms = list(table.columns.values())
    for heading, form in table.columns.items():
        justify = "left" if form in ("text", "verdict") else "right"
        grid.add_column(Text(printable(heading)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in table.rows[:_MOST_ROWS]:
        grid.add_row(
            *(
                Text(printable(written(cell, form)), style=_VERDICT_STYLES.get(cell, "") if form == "verdict" else "")
                for cell, form in zip(row, forms, strict=True)
            )
        )
    return grid
