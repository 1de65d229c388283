"""One rule for every block that is too long for its page, whichever front end draws it.

Confirmed disparities and the reference come first, then open questions, and otherwise the view's own order stands. The
caption counts what is left out, and the disparities among it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from evenhand.report.blocks import Bars, Block, Choice, Heatmap, Label, Plot, Points, Table, leaves

# A list that fits one sheet of paper stays whole. A longer one keeps only its foremost rows.
SHEET, FOREMOST = 60, 25
# A table in the HTML report shows so many rows until the reader asks for more.
ROWS_AT_FIRST = 20
# On a screen with no way to show more.
SCREEN = 40
IN_JSON = "The result's JSON has them all."

_MOST_ALTERNATIVES = 40
_MOST_SERIES, _LARGEST_SERIES = 8, 5
_RANKS = {"disparity": 1, "inconclusive": 2}
_REFERENCE, _DISPARITY, _REST = 0, 1, 3

_B = TypeVar("_B", bound=Block)


def shortened(block: _B, room: int = SHEET, kept: int = FOREMOST, where: str = IN_JSON) -> _B:
    """The block itself if it has no more rows than there is `room` for, and otherwise the `kept` that matter most."""
    found: Any = block
    if isinstance(block, Table) and len(block.rows) > room:
        order, said = _chosen(_ranks(block), min(kept, room), "rows", where)
        found = replace(block, rows=_at(block.rows, order), caption=f"{block.caption} {said}".strip())
    elif isinstance(block, Bars) and not block.upright and len(block.labels) > max(1, room // _lanes(block)):
        order, said = _chosen(_ranks(block), max(1, min(kept, room // _lanes(block))), "bars", where)
        series = [replace(it, values=_at(it.values, order)) for it in block.series]
        found = replace(block, labels=_at(block.labels, order), series=series)
        found = replace(found, caption=f"{block.caption} {said}".strip())
    elif isinstance(block, Heatmap) and len(block.rows) > room:
        order, said = _chosen([_REST] * len(block.rows), min(kept, room), "rows", where)
        found = replace(block, rows=_at(block.rows, order), values=_at(block.values, order))
        found = replace(found, caption=f"{block.caption} {said}".strip())
    elif isinstance(block, Plot) and block.groups_of and not block.lines and len(block.series) > _MOST_SERIES:
        found = _pooled(block)
    elif isinstance(block, Choice) and len(block.alternatives) > _MOST_ALTERNATIVES:
        each = list(block.alternatives.items())
        ranks = [min((it for one in leaves(own) for it in _ranks(one) if it), default=_REST) for _, own in each]
        order, said = _chosen(ranks, _MOST_ALTERNATIVES, "choices", IN_JSON)
        found = replace(block, alternatives=dict(_at(each, order)), caption=said)
    return found


def foremost_first(table: Table) -> Table:
    ranks = _ranks(table)
    return replace(table, rows=_at(table.rows, sorted(range(len(ranks)), key=ranks.__getitem__)))


def disparities_after(table: Table, shown: int) -> str:
    return more_disparities(_ranks(table)[shown:].count(_DISPARITY))


def left_out(shown: int, count: int, what: str, disparities: int, where: str = IN_JSON) -> str:
    """A caption's sentences, if a list was cut short."""
    if shown >= count:
        return ""
    return f"These are the leading {shown:,} of {count:,} {what}.{more_disparities(disparities)} {where}".strip()


def more_disparities(count: int) -> str:
    return f" A disparity is confirmed in {count:,} more." * bool(count)


def _chosen(ranks: list[int], most: int, what: str, where: str) -> tuple[list[int], str]:
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    return order[:most], left_out(most, len(ranks), what, _at(ranks, order[most:]).count(_DISPARITY), where)


def _ranks(block: Block) -> list[int]:
    """For each row or bar. Only the first reference leads, since a table of many classes has one for each."""
    if isinstance(block, Table):
        judged = [at for at, form in enumerate(block.columns.values()) if form == "verdict"]
        words = [[str(row[at]).lower() for at in judged] for row in block.rows]
    elif isinstance(block, Bars):
        words = [[it.verdict or "", it.tag.lower()] if isinstance(it, Label) else [] for it in block.labels]
    else:
        return []
    ranks = [min((_RANKS.get(it, _REST) for it in own), default=_REST) for own in words]
    for at in [at for at, own in enumerate(words) if "reference" in own and ranks[at] != _DISPARITY][:1]:
        ranks[at] = _REFERENCE
    return ranks


def _lanes(chart: Bars) -> int:
    return max(1, len(chart.series))


def _at(items: Sequence[Any], order: Sequence[int]) -> list[Any]:
    return [items[at] for at in order]


def _pooled(chart: Plot) -> Plot:
    """Every point stays. The groups that could not be told apart share the next colour, which is grey."""
    ranked = sorted(chart.series, key=lambda it: -len(it.x))
    largest, rest = ranked[:_LARGEST_SERIES], ranked[_LARGEST_SERIES:]
    xs, ys = [x for it in rest for x in it.x], [y for it in rest for y in it.y]
    names = [it.name for it in rest for _ in it.x]
    pool = Points(f"{len(rest):,} other groups", xs, ys, names, colour=_LARGEST_SERIES)
    return replace(chart, series=[pool, *(replace(it, colour=at) for at, it in enumerate(largest))])
