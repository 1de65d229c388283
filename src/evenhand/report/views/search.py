"""Views of a search."""

from collections.abc import Sequence

import pandas as pd

from evenhand.analyses.search.result import Case, Pairing, People, SearchResult, Variant
from evenhand.analyses.search.sentences import SIZE
from evenhand.data.values import describe_group, show
from evenhand.report.blocks import (
    Bars,
    Block,
    Choice,
    Format,
    Plot,
    Points,
    Series,
    Table,
    Text,
    Tile,
    Tiles,
    histogram,
)
from evenhand.report.views.shared import not_taken
from evenhand.wording import counted, number

_MOST_INPUTS = 40
_MOST_CHANGES = 6
_REASONS = {"widest_gap": "widest gap", "most_clusters": "most clusters", "fewest_changes": "fewest changes"}


def summary(result: SearchResult) -> Table:
    """A result that was stored before searches counted people has only its cases."""
    return _people(result.people) if result.people and result.people.reached else _yields(result)


def further_tables(result: SearchResult) -> list[Table]:
    return [_yields(result)] if result.people and result.people.reached else []


def _people(people: People) -> Table:
    counts = {"None: as they are": people.as_they_are}
    counts |= {counted(it.columns, "column"): it.people for it in people.by_columns if it.people}
    rows = [[name, count, count / people.tested] for name, count in (counts | {"All reached": people.reached}).items()]
    columns: dict[str, Format] = {"Smallest change found": "text", "People": "count", "Share": "percent"}
    return Table(
        "People reached", columns, rows, f"Of {people.tested:,} tested." + f" {SIZE}" * bool(people.after_a_change)
    )


def _yields(result: SearchResult) -> Table:
    phases = ("Real rows and changes to them", "Further steps from their cases")
    names = phases if result.people else ("Its global phase", "Its local phase")
    parts = {
        "Search": result,
        names[0]: result.phases["global"],
        names[1]: result.phases["local"],
        "Uniform random rows": result.baseline,
    }
    rows = [[name, part.tried, part.found, part.share] for name, part in parts.items()]  # type: ignore[attr-defined]
    columns: dict[str, Format] = {"Method": "text", "Tried": "count", "Found": "count", "Share": "percent"}
    caption = "Most candidates are made up, and many are close relatives, so no share here is a rate among real people."
    return Table("Cases found", columns, rows, caption)


def frame(result: SearchResult) -> pd.DataFrame:
    """The cases shown, with two rows each, as in the case file."""
    return pd.DataFrame(
        {"_case": case.case, "_origin": case.origin, "_score": it.score, "_prediction": it.prediction}
        | it.inputs
        | case.inputs
        for case in result.cases
        for it in case.variants
    )


def blocks(result: SearchResult) -> list[Block]:
    if result.chance is not None:
        return []
    cases = Tile("Cases found", result.found, "count", f"of {result.tried:,} candidates; not a rate in the population")
    worst = [
        Tile("Most clusters", result.max_clusters, "count", f"of up to {result.combinations:,} variants"),
        Tile("Widest score gap", result.largest_gap, "number", "with or without a flip"),
    ]
    found: list[Block]
    if (reach := result.people) is None:
        found = [Tiles([cases, Tile("Real rows behind them", result.origins, "count"), *worst]), _yields(result)]
        found += [_course(result), _changed(result)] if result.found else []
    else:
        tiles = [
            Tile("People reached", reach.reached, "count", f"of {reach.tested:,} tested"),
            Tile("As they are", reach.as_they_are, "count", "their real row is a case"),
            Tile("After a small change", reach.after_a_change, "count", "a larger budget may reach more"),
            cases,
        ]
        found = [Tiles(tiles), summary(result), *_smallest(reach), *further_tables(result), Tiles(worst)]
    if result.found:
        found.append(histogram("Score gap of each case", result.gaps, "Cases", "Score gap"))
    if result.cases:
        people: dict[str, Sequence[Block]] = {f"Case {case.case}": _person(case) for case in result.cases}
        found += [_cases(result), Choice("One case in full", people, print_all=False, name="people")]
    return found


def essentials(result: SearchResult) -> list[Block]:
    return [summary(result)] if result.found and not result.surrogate else []


def nothing_to_say(result: SearchResult) -> str | None:
    return not_taken(result.attributes, result.surrogate) if result.taken == [] else None


def _course(result: SearchResult) -> Plot:
    series = [Points("Search", [point.tried for point in result.history], [point.found for point in result.history])]
    if result.baseline.share is not None:
        series.append(
            Points("Random rows, at their rate", [0, result.tried], [0, result.tried * result.baseline.share])
        )
    caption = f"The line for random rows extends their rate among {result.baseline.tried:,} to the search's length."
    return Plot("Cases found as the search went on", series, "Candidates tried", "Cases", lines=True, caption=caption)


def _smallest(people: People) -> list[Block]:
    labels, counts = (
        [it.feature for it in people.by_feature],
        [Series("People", [it.people for it in people.by_feature])],
    )
    caption = "A change to several columns counts under each. The search favours columns that have served it before."
    bars = Bars("What the smallest change alters", labels, counts, "People", "count", caption=caption, name="smallest")
    return [bars] if labels else []


def _changed(result: SearchResult) -> Bars:
    shares = [Series("Share of cases", [it.share for it in result.changed])]
    caption = "The search moves most along features that keep a flip alive, so this is no measure of their importance."
    labels = [it.feature for it in result.changed]
    return Bars(
        "What differs from the real row", labels, shares, "Share of cases", "percent", caption=caption, name="changed"
    )


def _cases(result: SearchResult) -> Table:
    reasons = _REASONS | ({"fewest_changes": "smallest change"} if result.people else {})
    rows = [
        [it.case, reasons[it.reason], _origin(it), _changes(it), *map(_variant, it.variants), it.clusters]
        for it in result.cases
    ]
    columns = ["Case", "Shown for", "Real row", "What changed", "Higher variant", "Lower variant", "Clusters"]
    caption = "A variant is made up, and need not have the person's own value. Rows count from 0."
    return Table("The most telling cases", dict.fromkeys(columns, "text"), rows, caption)


def _origin(case: Case) -> str:
    own = describe_group(case.origin_inputs, case.origin_inputs.values())
    return f"{case.origin} ({own})" if own else str(case.origin)


def _changes(case: Case) -> str:
    changes = "; ".join(f"{it.feature}: {show(it.before)} to {show(it.after)}" for it in case.changes[:_MOST_CHANGES])
    changes += f"; and {more} more" if (more := len(case.changes[_MOST_CHANGES:])) else "" if changes else "nothing"
    rare = [
        f". Rarely or never seen: {_pairing(it)} ({counted(it.rows, 'real row')})" for it in case.unseen_pairings[:1]
    ]
    return "".join([changes, *rare])


def _pairing(pairing: Pairing) -> str:
    return " with ".join(
        f"{name} = {show(value)}" for name, value in zip(pairing.features, pairing.values, strict=True)
    )


def _variant(variant: Variant) -> str:
    decided = "" if variant.prediction == variant.score else f", decided {show(variant.prediction)}"
    return f"{', '.join(map(show, variant.group))}: {number(variant.score)}{decided}"


def _person(case: Case) -> list[Block]:
    high, low = case.variants
    before = {change.feature: show(change.before) for change in case.changes}
    own = {name: show(value) for name, value in case.origin_inputs.items()}
    rows = [[name, value, low.inputs[name], own.get(name, "not recorded")] for name, value in high.inputs.items()]
    names = sorted(sorted(case.inputs, key=lambda it: it not in before)[:_MOST_INPUTS], key=list(case.inputs).index)
    rows += [[name, case.inputs[name], case.inputs[name], before.get(name, "")] for name in names]
    more = f"The result's JSON has the other {left:,} inputs." if (left := len(case.inputs) - len(names)) else ""
    rows += [["Score", number(high.score), number(low.score), ""], ["Prediction", high.prediction, low.prediction, ""]]
    headings = ["Input", "Higher variant", "Lower variant", "In the real row, if different"]
    table = Table(f"Case {case.case}, from row {case.origin}", dict.fromkeys(headings, "text"), rows, more)
    unseen = [
        Text(f"{_pairing(it)} occurs in {counted(it.rows, 'real row')}, where {number(it.expected)} would be expected.")
        for it in case.unseen_pairings
    ]
    return [table, *unseen]
