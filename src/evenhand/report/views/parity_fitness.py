"""Is the data fit to audit? Its shares against a population's, its blanks, and what the unknown group could hide."""

from evenhand.analyses.parity.metrics import METRICS
from evenhand.analyses.parity.result import Finding, ParityResult
from evenhand.analyses.parity.severity import severity
from evenhand.data.values import show
from evenhand.report.blocks import Block, Format, Heading, Table, named
from evenhand.report.shortening import shortened
from evenhand.report.views import parity_names as names
from evenhand.report.views.parity_gaps import gap_format
from evenhand.report.views.shared import filled, joined, top
from evenhand.stats.estimate import Estimate

_BRIEF, _GROUPS = 6, 14


def fitness_blocks(result: ParityResult, brief: bool = False) -> list[Block]:
    """In `brief`, long tables keep their leading rows."""
    tables = [
        representation_table(result),
        _blanks(result, brief),
        *(_bounds(result, it, brief) for it in result.metrics),
    ]
    found: list[Block] = [it for it in tables if it.rows]
    return named("fitness", [Heading("Is the data fit to audit?"), *found]) if found and not result.surrogate else []


def representation_table(result: ParityResult) -> Table:
    columns: dict[str, Format] = {"Group": "text", "People": "count", "Share of the data": "percent"}
    rows = [
        [f"{it.attribute}: {show(it.group)}", it.n, Estimate(value=it.share, low=it.low, high=it.high)]
        for it in result.representation
    ]
    tolerance = f"{result.ratio_tolerance:.3g} to {1 / result.ratio_tolerance:.3g}"
    return Table(
        "The groups' shares, against the stated population",
        columns | {"Share of the population": "percent", "Match": "verdict"},
        [[*row, it.expected, it.verdict] for row, it in zip(rows, result.representation, strict=True)],
        f"Shares are of those whose group is known. The tolerance is {tolerance} times the population's share. This "
        "judges the data and not the decisions, so it is no part of the audit's verdict.",
    )


def _blanks(result: ParityResult, brief: bool) -> Table:
    """Only the kinds of blank that occur."""
    most = sorted(
        result.blanks, key=lambda it: -(it.no_decision + (it.no_label or 0) + sum(it.unknown.values())) / it.n
    )
    groups = [it for it in result.blanks if not brief or it in most[:_GROUPS]]
    kinds: dict[str, list[float | None]] = {"No decision": [it.no_decision for it in groups]}
    kinds |= {"No recorded outcome": [it.no_label for it in groups]}
    kinds |= {f"Unknown {name}": [it.unknown.get(name) for it in groups] for name in result.sensitive_feature}
    kinds = {name: counts for name, counts in kinds.items() if any(counts)}
    rows = [
        [
            f"{it.attribute}: {show(it.group)}",
            it.n,
            *("" if (own := each[at]) is None else own / it.n for each in kinds.values()),
        ]
        for at, it in enumerate(groups)
    ]
    columns: dict[str, Format] = {"Group": "text", result.unit.title(): "count"}
    caption = joined(
        "Blanks that fall more on one group can hide a gap, or make one.", top(len(groups), len(most), "groups")
    )
    shown = rows if kinds else []
    return Table("What is blank in each group", columns | dict.fromkeys(kinds, "percent"), shown, caption)


def _bounds(result: ParityResult, metric: str, brief: bool) -> Table:
    found = [it for it in result.findings if it.metric == metric and it.with_unknown]
    found = sorted((it for it in found if len(it.attributes) == 1 or not brief), key=severity)
    form = gap_format(metric)
    columns: dict[str, Format] = {"Group": "text", "Reference": "text", "As measured": form, "Lowest": form}
    columns |= {"Highest": form, "Verdict": "verdict", "It could become": "text"}
    caption = (
        "Lowest and highest are extremes, in which everyone of unknown group falls where they would move the gap most. "
        "They are not likely values. A verdict could also change through another reference."
    )
    title = f"{METRICS[metric].name}: how far people of unknown group could move it"
    rows = [_bound_row(result, it) for it in found]
    table = Table(title, columns, rows, caption)
    return filled(shortened(table, _BRIEF) if brief else table)


def _bound_row(result: ParityResult, finding: Finding) -> list[object]:
    bounds = finding.with_unknown
    assert bounds is not None
    change: str = "no worse" if bounds.worst == finding.verdict else bounds.worst
    if finding.verdict == "disparity":
        change = "no different" if bounds.stands else "unconfirmed"
    high = "no limit" if bounds.high is None and bounds.low is not None else bounds.high
    pair = names.full_name(result, finding), names.group_name(finding.reference)
    return [*pair, finding.value, bounds.low, high, finding.verdict, change]
