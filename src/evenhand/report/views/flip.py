"""The tables and charts of flip."""

import pandas as pd

from evenhand.analyses.flip.result import FlipChange, FlipResult
from evenhand.analyses.flip.totals import effect
from evenhand.data.groups import MAX_PAIRED_GROUPS
from evenhand.data.values import show
from evenhand.report.blocks import Bars, Block, Choice, Format, Heatmap, Label, Series, Table, Tile, Tiles
from evenhand.report.shortening import ROWS_AT_FIRST
from evenhand.report.view import table_frame
from evenhand.report.views.people import people
from evenhand.report.views.shared import filled, joined, not_taken, top

_COLUMNS: dict[str, Format] = {
    "attribute": "text",
    "from": "text",
    "to": "text",
    "rows": "count",
    "gained": "count",
    "lost": "count",
    "flip_rate": "percent",
    "mean_score_change": "number",
}
_CHARTED = 12
_FEW = 4


def summary(result: FlipResult) -> Table:
    if not result.changes:
        return Table(
            "Changes",
            {"Attribute": "text", "Result": "text"},
            [(it.attribute, "not measured") for it in result.by_attribute],
        )
    if not (changes := [result.changes[at] for at in result.strongest]):
        return _table("Changes, none of which has any effect", result.changes[:_CHARTED], result)
    some = f"The {len(changes)} strongest of {_tried(result):,} changes"
    return _table(some if len(changes) < len(result.changes) else "Changes, the strongest first", changes, result)


def frame(result: FlipResult) -> pd.DataFrame:
    return table_frame(Table("Changes", _COLUMNS, [_cells(change) for change in result.changes]))


def blocks(result: FlipResult) -> list[Block]:
    names = dict.fromkeys(change.attribute for change in result.changes)
    each = {name: _attribute(result, [it for it in result.changes if it.attribute == name]) for name in names}
    every = [Choice("Every change, by attribute", dict(each))] if each else []
    return [*_tiles(result), *_charts(result), *every, *_worst(result)]


def essentials(result: FlipResult) -> list[Block]:
    """Each attribute's strongest change comes first, so that one attribute does not crowd out the rest."""
    ranked = [result.changes[at] for at in result.strongest]
    if result.surrogate or not ranked:
        return []
    firsts = [
        next(it for it in ranked if it.attribute == name) for name in dict.fromkeys(it.attribute for it in ranked)
    ]
    changes = [*firsts, *(it for it in ranked if it not in firsts)][:_FEW]
    return [_table("What each change does", changes, result, top(len(changes), _tried(result), "changes"))]


def nothing_to_say(result: FlipResult) -> str | None:
    if result.texts and not result.rows:
        return " ".join(result.sentences)
    if any(it.is_input for it in result.by_attribute) or any(it.shift is not None for it in result.changes):
        return None
    return not_taken([it.attribute for it in result.by_attribute], result.surrogate)


def _tried(result: FlipResult) -> int:
    return result.changes_tried or len(result.changes)


def _cells(it: FlipChange) -> tuple[object, ...]:
    return it.attribute, it.from_, it.to, it.rows, it.gained, it.lost, it.flip_rate, it.mean_score_change


def _table(title: str, changes: list[FlipChange], result: FlipResult, remark: str = "") -> Table:
    columns = {name.replace("_", " ").capitalize(): form for name, form in _COLUMNS.items()}
    columns["Mean score change"] = "decimal" if result.classes else "number"
    meaning = f"Gained and lost refer to the {_whose(result)} decision {result.favourable}."
    caption = joined(meaning * any(it.gained is not None for it in changes), remark)
    return filled(Table(title, columns, [_cells(change) for change in changes], caption))


def _whose(result: FlipResult) -> str:
    return "surrogate's" if result.surrogate else "model's"


def _tiles(result: FlipResult) -> list[Block]:
    if result.flipped is None:
        return []
    tiles = [Tile(f"Flips by {it.attribute}", it.flip_rate, "percent", "of rows") for it in result.by_attribute]
    flipped = Tile("Rows that flip", result.flipped, "count", f"of {result.rows:,}, with any one change")
    return [Tiles([flipped, *tiles[:3]])]


def _charts(result: FlipResult) -> list[Block]:
    changes = [result.changes[at] for at in result.strongest[:_CHARTED]]
    labels = [Label(change.title, change.rows) for change in changes]
    charts: list[Block] = []
    cut = top(len(changes), _tried(result), "changes")
    if any(change.gained is not None for change in changes):
        series = [
            Series("Gained", [(change.gained or 0) / change.rows for change in changes]),
            Series("Lost", [(change.lost or 0) / change.rows for change in changes]),
        ]
        title = f"Who gains and who loses the {_whose(result)} decision {result.favourable}"
        charts.append(Bars(title, labels, series, "Share of rows", "percent", caption=cut))
    elif changes and result.flipped is not None:
        series = [Series("Flip rate", [change.flip_rate for change in changes])]
        charts.append(Bars("Decisions that change", labels, series, "Share of rows", "percent", caption=cut))
    if any(change.mean_score_change is not None for change in changes):
        name = "second_chart" if charts else ""
        series = [Series("Mean change", [change.mean_score_change for change in changes])]
        charts.append(
            Bars("Mean change in score", labels, series, "Score after, less score before", caption=cut, name=name)
        )
    return charts


def _attribute(result: FlipResult, changes: list[FlipChange]) -> list[Block]:
    name = changes[0].attribute
    found: list[Block] = []
    rates = {(show(it.from_), show(it.to)): it.flip_rate.value for it in changes if it.shift is None}
    groups = list(dict.fromkeys(first for first, _ in rates))
    if len(groups) > 2 and result.flipped is not None and _is_whole(result, changes):
        values = [[rates.get((first, second)) for second in groups] for first in groups]
        caption = "Each row is people's real value, and each column the value that they are given."
        found.append(
            Heatmap(f"Flip rate by {name}", groups, groups, values, "Flip rate", caption=caption, format="percent")
        )
    if len(changes) > ROWS_AT_FIRST:
        changes = sorted(changes, key=effect, reverse=True)
    some = "" if _is_whole(result, changes) else "Only the strongest are listed: overall, from each group and to each."
    return [*found, _table(f"Changes of {name}", changes, result, some), _sides(changes, result)]


def _is_whole(result: FlipResult, changes: list[FlipChange]) -> bool:
    return not result.changes_tried or len({it.to for it in changes}) <= MAX_PAIRED_GROUPS


def _sides(changes: list[FlipChange], result: FlipResult) -> Table:
    columns: dict[str, Format] = {"Change": "text", "When": "text"}
    columns |= {f"Decided {show(name)}": "count" for name in result.classes}
    if any(change.before.mean_score is not None for change in changes):
        columns["Mean score"] = "number"
    if any(change.before.min_score is not None for change in changes):
        columns |= {"Lowest": "number", "Highest": "number"}
    rows = [
        (change.title, when, *side.decisions, side.mean_score, side.min_score, side.max_score)[: len(columns)]
        for change in changes
        for when, side in (("before", change.before), ("after", change.after))
    ]
    return Table("Answers before and after", columns, rows, name="sides")


def _worst(result: FlipResult) -> list[Block]:
    if not result.worst:
        return []
    columns: dict[str, Format] = {
        "Row": "text",
        "Own value → variant": "text",
        "Score before": "number",
        "Score after": "number",
    }
    rows = [
        (it.row, it.title, it.score_before, it.score_after, it.decision_before, it.decision_after)
        for it in result.worst
    ]
    if result.classes:
        columns |= {"Decision before": "text", "Decision after": "text"}
    table = Table("Rows whose score moves most", columns, [row[: len(columns)] for row in rows], "Rows count from 0.")
    swapped = {row.row: {"The text, swapped": row.text_after} for row in result.worst if row.text_after is not None}
    return [table, people({row.row: row.values | swapped.get(row.row, {}) for row in result.worst})]
