"""A result as a command prints it: a short table, its sentences, cautions and notes. An audit prints page one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from evenhand.analyses.parity.result import ParityResult
from evenhand.core.result import Provenance, Result
from evenhand.report.blocks import Prose, Table, written
from evenhand.report.shortening import SCREEN, shortened
from evenhand.report.view import further_tables, summary
from evenhand.report.views import ll144
from evenhand.report.views.conclusion import CAUTIONS
from evenhand.wording import printable

_PIPED_WIDTH = 160
_VERDICT_STYLES = {"disparity": "bold red", "inconclusive": "yellow", "within_tolerance": "green"}


def print_result(result: Result) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    cautions = result.cautions
    if conclusion := getattr(result, "conclusion", None):
        _print_conclusion(console, conclusion)
        cautions = conclusion.cautions
    else:
        for table in [summary(result), *further_tables(result)]:
            _print_table(console, table)
        for sentence in result.sentences:
            _say(console, sentence)
    _print_list(console, CAUTIONS, cautions)
    if isinstance(parity := getattr(result, "parity", result), ParityResult) and parity.ll144:
        _print_ll144(console, ll144.for_publishing(parity), result.provenance)
    if baseline := conclusion and getattr(result, "baseline", None):
        _print_list(console, "Since the baseline", baseline.sentences)
    if skipped := conclusion and getattr(result, "skipped", None):
        _print_list(console, "Not run", [f"{name}: {reason}" for name, reason in skipped.items()], "dim")
    _print_list(console, "Notes", [it for it in result.notes if it not in cautions], "dim")


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable(text), style), soft_wrap=True)


def _print_conclusion(console: Console, conclusion: Any) -> None:
    _say(console, conclusion.headline, "bold")
    _say(console, f"Verdict: {written(conclusion.verdict, 'verdict')}", _VERDICT_STYLES[conclusion.verdict])
    for answer in conclusion.answers:
        console.print()
        _say(console, answer.question, "bold")
        _say(console, answer.text)


def _print_ll144(console: Console, parity: ParityResult, origin: Provenance | None) -> None:
    console.print(f"\nLocal Law 144. {ll144.TITLE}", style="bold")
    for block in ll144.summary_blocks(parity, ll144.stated(parity.about), origin):
        if isinstance(block, Table):
            _say(console, f"{block.title}. {block.caption}", "bold")
            _print_table(console, replace(block, title=""), len(block.rows))  # The rule asks for every category.
        elif isinstance(block, Prose):
            for term, sentence in zip(block.terms, block.sentences, strict=True):
                _say(console, f"{term}: {sentence}")
        else:
            _say(console, getattr(block, "text", ""))
            console.print()
    _print_list(console, "Before you publish", ll144.before_publishing(parity))


def _print_list(console: Console, title: str, items: Sequence[str], style: str = "") -> None:
    if items:
        console.print(f"\n{title}", style="bold")
    for item in items:
        _say(console, f"- {item}", style)


def _print_table(console: Console, table: Table, room: int = SCREEN) -> None:
    shown = shortened(replace(table, caption=""), room)
    for position, columns in enumerate(_panels(shown, console.width) if shown.rows else ()):
        console.print(_grid(shown, columns, titled=not position))
    if shown.caption:
        _say(console, shown.caption)
        console.print()


def _panels(table: Table, width: int) -> list[list[int]]:
    """The columns in runs that fit the terminal, each led by the rows' names, so that no number is ever folded."""
    needs = [
        2 + min(max(map(len, [*heading.split(), *(written(row[at], form) for row in table.rows)])), 32)
        for at, (heading, form) in enumerate(table.columns.items())
    ]
    names = range(_naming_columns(table))
    panels = [[*names]]
    for column in range(len(names), len(needs)):
        if len(panels[-1]) > len(names) and sum(needs[at] for at in [*panels[-1], column]) > width:
            panels.append([*names])
        panels[-1].append(column)
    return panels


def _naming_columns(table: Table) -> int:
    """How many leading columns of text it takes to tell the rows apart, or 1 if they cannot."""
    texts = len(list(takewhile("text".__eq__, table.columns.values())))
    enough = (n for n in range(1, texts + 1) if len({tuple(row[:n]) for row in table.rows}) == len(table.rows))
    return next(enough, 1)


def _grid(table: Table, columns: list[int], titled: bool) -> Grid:
    title = Text(printable(table.title), style="bold") if titled and table.title else None
    grid = Grid(title=title, title_justify="left", box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False)
    headings, forms = list(table.columns), list(table.columns.values())
    for at in columns:
        cells = [printable(written(row[at], forms[at])) for row in table.rows]
        widest = max(map(len, [*headings[at].split(), *cells]))
        wordy = forms[at] in ("text", "verdict")
        limits: dict[str, Any] = {"max_width": max(widest, 18)} if widest > 32 else {"width": widest}
        grid.add_column(Text(printable(headings[at])), justify="left" if wordy else "right", overflow="fold", **limits)
    for row in table.rows:
        styles = [_VERDICT_STYLES.get(row[at], "") if forms[at] == "verdict" else "" for at in columns]
        grid.add_row(
            *(Text(printable(written(row[at], forms[at])), it) for at, it in zip(columns, styles, strict=True))
        )
    return grid
