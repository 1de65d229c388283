"""The view of `parity`."""

from collections.abc import Hashable
from dataclasses import replace

import pandas as pd

from evenhand.analyses.parity.conclusion import Concluder
from evenhand.analyses.parity.metrics import METRICS, RATE_CELLS
from evenhand.analyses.parity.result import AboutGroup, Counts, Finding, Group, Means, ParityResult
from evenhand.analyses.parity.severity import severity, worst_findings
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.values import show
from evenhand.report.blocks import Bars, Block, Choice, Format, Heading, Label, Series, Table, Text, named, written
from evenhand.report.shortening import ROWS_AT_FIRST, SCREEN, SHEET, left_out, shortened
from evenhand.report.views import parity_names as names
from evenhand.report.views.ll144 import impact_blocks
from evenhand.report.views.parity_adjusted import adjusted_tables
from evenhand.report.views.parity_fitness import fitness_blocks, representation_table
from evenhand.report.views.parity_gaps import gap_chart, gap_table
from evenhand.report.views.parity_membership import as_estimates, range_tables
from evenhand.report.views.parity_reading import advice, cut_short, leading, reading_blocks
from evenhand.report.views.parity_scopes import pooled_remark, scope_blocks, tables
from evenhand.report.views.parity_scores import score_blocks, score_gap_tables
from evenhand.report.views.shared import filled, joined
from evenhand.stats.estimate import Estimate
from evenhand.wording import listed

_MEANS = ("mean_prediction", "mean_error", "mean_absolute_error")
_CELLS = ("True positives", "False positives", "False negatives", "True negatives")
_MOST_PAIRS = 28
# What an audit prints of a long list.
_GROUPS, _BARS, _FINDINGS = 14, 6, 5


def summary(result: ParityResult) -> Table:
    """A row for each group, with its verdict on each metric that decides."""
    groups = _worst_first(result.groups, _ranked(result, result.findings), SCREEN)
    table = _outcomes(result, groups)
    columns, rows = dict(table.columns), [list(row) for row in table.rows]
    if result.task == "regression":
        columns |= {METRICS[name].name: "number" for name in _MEANS[1:]}
    else:
        columns |= {"TP": "count", "FP": "count", "FN": "count", "TN": "count", "FPR": "percent", "FNR": "percent"}
    columns |= {f"Verdict: {METRICS[metric].name.lower()}": "verdict" for metric in result.metrics}
    verdicts = {(*_key(it), it.metric): names.verdict_shown(result, it) for it in result.findings}
    verdicts |= {(*_sides(it)[1], it.metric): "reference" for it in result.findings}
    for row, it in zip(rows, groups, strict=True):
        if result.task == "regression":
            row += [getattr(it.means or Means(), name).value for name in _MEANS[1:]]
        else:
            row += [getattr(it.counts, name, None) for name in Counts.model_fields]
            row += [it.rates.fpr.value, it.rates.fnr.value]
        judged = [verdicts.get((*_key(it), key), "withheld" if it.suppressed else None) for key in result.metrics]
        row += [None if result.surrogate else verdict for verdict in judged]
    flipped = result.positive_is_harmful and any(it.counts for it in result.groups)
    title = f"{table.title}. {names.positive(result, result.groups[0])}" if flipped else table.title
    title += ". All rows together" * bool(result.by)
    return as_estimates(result, [filled(Table(title, columns, rows, name="outcomes"))])[0]


def further_tables(result: ParityResult) -> list[Table]:
    """What the terminal prints after the summary."""
    ranked = [it for it in result.scores.gaps if it.auc_verdict] if result.scores else []
    return [
        *tables(result, brief=True),
        *_added_tables(result),
        *score_gap_tables(result, [it for it in ranked if len(it.attributes) == 1]),
        *[representation_table(result)] * bool(result.representation),
    ]


def _added_tables(result: ParityResult) -> list[Table]:
    """What an option adds about the whole table."""
    return [*range_tables(result), *adjusted_tables(result)]


def frame(result: ParityResult) -> pd.DataFrame:
    """Every finding."""
    findings = [*result.findings, *(it for scope in (*result.scopes, *result.strata) for it in scope.findings)]
    return pd.DataFrame([finding.model_dump(mode="json") for finding in findings])


def blocks(result: ParityResult) -> list[Block]:
    groups, findings = names.by_split(result, result.groups), names.by_split(result, result.findings)
    splits = {name: _split_blocks(result, name, groups[name], findings.get(name, [])) for name in groups}
    scores: list[Block] = []
    if result.scores and result.scores.groups:
        meaning = f"Here a higher score points to the positive class. {names.positive(result, result.groups[0])}"
        scores = [Heading("Scores"), *named("scores", [Text(meaning), *score_blocks(result, result.scores)])]
    return [
        *scope_blocks(result),
        *pooled_remark(result),
        *as_estimates(result, [Choice("Groups", dict(splits), print_all=result.surrogate is None, name="splits")]),
        *_added_tables(result),
        *named("pairs", _pairs(result)),
        *([] if result.surrogate else reading_blocks(result)),
        *scores,
        *fitness_blocks(result),
        *_impact(result),
    ]


def essentials(result: ParityResult) -> list[Block]:
    """Single attributes, that of the leading finding first. An intersection comes in only if it holds that finding."""
    followed = None if result.surrogate else Concluder(result).conclude().finding
    leader = followed or next(iter(worst_findings(result)), None)
    split = names.split_name(result, leader or result.groups[0])

    findings = [it for it in result.findings if it.metric in result.metrics]
    findings.sort(key=lambda it: (it is not followed, severity(it)))
    deciding = [it for it in findings if len(it.attributes) == 1 or it is followed]
    pair = _sides(followed) if followed else []
    groups = [it for it in result.groups if len(it.attributes) == 1 or _key(it) in pair] or result.groups
    groups = sorted(groups, key=lambda it: names.split_name(result, it) != split)
    shown = _foremost(groups, deciding, _GROUPS)
    found = [*scope_blocks(result, brief=True), *pooled_remark(result)]
    found.append(_outcomes(result, shown, _others(result, shown, groups, deciding)))
    if result.surrogate:
        return found
    own = [it for it in result.groups if names.split_name(result, it) == split]
    charted = [it for it in findings if leader and it.metric == leader.metric and names.split_name(result, it) == split]
    if charted:
        bars = _foremost(own, charted, _BARS)
        found.append(gap_chart(result, bars, charted, _others(result, bars, own, charted)))
    for key in result.metrics:
        listing = [it for it in deciding if it.metric == key]
        sized = any(
            it.z is not None or it.standardised_difference is not None for it in listing
        )  # No chart shows those.
        if listing and (listing != charted or len(own) > _BARS or sized):
            cut = leading(listing, _FINDINGS)
            crossed = "Comparisons of combined attributes are in the full result." * (len(deciding) < len(findings))
            found.append(gap_table(result, cut, joined(cut_short(cut, listing), crossed)))
    if "demographic_parity" in result.metrics:
        counted = _foremost(own, findings, _BARS)
        found.append(_counts(result, counted, left_out(len(counted), len(own), "groups", 0, "")))
    gaps = [it for it in result.scores.gaps if len(it.attributes) == 1] if result.scores else []
    gaps.sort(key=lambda it: ("disparity" not in (it.auc_verdict, it.calibration_verdict), None in it.group))
    found = [*as_estimates(result, found), *_added_tables(result)]
    found += [shortened(it, _BARS) for it in score_gap_tables(result, gaps)]
    return [*found, advice(result), *fitness_blocks(result, brief=True), *_impact(result, jobs=False)]


def _key(about: AboutGroup) -> tuple[Hashable, Hashable]:
    """Its split and its values. Names will not do: a blank and the word 'unknown' read alike."""
    return (*about.attributes, str(about.class_)), tuple(about.group)


def _sides(finding: Finding) -> list[tuple[Hashable, Hashable]]:
    return [_key(finding), (_key(finding)[0], tuple(finding.reference))]


def _ranked(result: ParityResult, findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda it: (it.metric not in result.metrics, severity(it)))


def _worst_first(groups: list[Group], ranked: list[Finding], room: int) -> list[Group]:
    """In the order of the findings and their references, if there are too many for a page to show."""
    if len(groups) <= room:
        return groups
    ranks = {key: rank for rank, key in enumerate(dict.fromkeys(key for it in ranked for key in _sides(it)))}
    return sorted(groups, key=lambda it: ranks.get(_key(it), len(ranks)))


def _foremost(groups: list[Group], ranked: list[Finding], most: int) -> list[Group]:
    """The groups of the first findings, and their references, in the groups' own order."""
    kept = {_key(it) for it in _worst_first(groups, ranked, most)[:most]}
    return [it for it in groups if _key(it) in kept]


def _others(result: ParityResult, shown: list[Group], groups: list[Group], findings: list[Finding]) -> str:
    confirmed = {_key(it) for it in findings if names.verdict_shown(result, it) == "disparity"}
    return left_out(len(shown), len(groups), "groups", len(confirmed - set(map(_key, shown))))


def _outcomes(result: ParityResult, groups: list[Group], remark: str = "") -> Table:
    """What was decided for each group, beside what the records hold."""
    amounts = result.task == "regression"
    form: Format = "number" if amounts else "percent"
    own = "Decided" if result.decided_by == "column" else "Mean" if amounts else "Share"
    own = "Predicted" if result.predictor or result.surrogate else own
    columns: dict[str, Format] = {"Group": "text", **names.size_columns(result), own: form}
    columns |= {f"With {listed(result.given)} fixed": "percent", "Recorded": form}
    rows = [
        [
            names.full_name(result, it),
            *names.sizes(result, it),
            _level(it, amounts),
            it.standardised_rate,
            result.recorded(it),
        ]
        for it in groups
    ]
    records = "mean" if amounts else f"share with {result.recorded_outcome or 'that class'}"
    caption = joined(
        f"Recorded is the {records} in the records." * any(row[-1] is not None for row in rows),
        f"Selection here means {result.outcome_name}." if result.outcome_name and not amounts else "",
        _small_remark(groups),
        names.unknown_remark(result, groups),
        remark,
    )
    title = names.amount(result) if amounts else f"Share {names.selected(result)}"
    return filled(Table(title, columns, rows, caption, name="outcomes"))


def _level(group: Group, amounts: bool) -> Estimate | float | None:
    """An estimated group's figure means little without its range."""
    level = (group.means or Means()).mean_prediction if amounts else group.rates.selection_rate
    return level if group.estimated else level.value


def _small_remark(groups: list[Group]) -> str:
    return f"A group of fewer than {FEWEST_PEOPLE} people shows only its size." * any(it.suppressed for it in groups)


def _split_blocks(result: ParityResult, name: str, groups: list[Group], findings: list[Finding]) -> list[Block]:
    ranked, gaps = _ranked(result, findings), dict[str, list[Block]]()
    charted, listed_ = (_worst_first(groups, ranked, room) for room in (SHEET, ROWS_AT_FIRST))
    for key in result.verdicts:
        if found := [it for it in findings if it.metric == key]:
            own = [it for it in ranked if it.metric == key]
            chart = gap_chart(result, _worst_first(groups, own, SHEET), found)
            counts = [_counts(result, listed_)] if key == "demographic_parity" else []
            gaps[key] = [chart, gap_table(result, own if len(own) > ROWS_AT_FIRST else found), *counts]
    others = {METRICS[key].name: shown for key, shown in gaps.items() if key not in result.metrics}
    return [
        _levels_chart(charted, result),
        *(block for key in result.metrics for block in gaps.get(key, [])),
        *named("plain_tests", _plain_tests(result, name, listed_)),
        *named("confusion", _confusion_tables(listed_, result)),
        *([Choice("Other metrics", dict(others), print_all=False, name="other_metrics")] if others else []),
    ]


def _levels_chart(groups: list[Group], result: ParityResult) -> Bars:
    form: Format = "number" if result.task == "regression" else "percent"
    labels = [
        Label(names.group_name(it.group), it.n, "" if value is None else f"recorded {written(value, form)}")
        for it, value in zip(groups, map(result.recorded, groups), strict=True)
    ]
    if result.task == "regression":
        title, series = names.amount(result), Series("Mean", [(it.means or Means()).mean_prediction for it in groups])
    else:
        title = f"Share {names.selected(result, groups[0])}"
        series = Series("Selection rate", [it.rates.selection_rate for it in groups])
    lines = f"Lines show each group's own {100 * result.confidence:g}% interval, which decides no verdict."
    chart = Bars(title + names.held(result, False), labels, [series], series.name, form, name="levels")
    caption = joined("" if result.surrogate else lines, _small_remark(groups))
    return replace(chart, caption=caption, groups_of=listed(groups[0].attributes))


def _counts(result: ParityResult, groups: list[Group], remark: str = "") -> Table:
    columns: dict[str, Format] = {"Group": "text", result.unit.title(): "count", "Selected": "count"}
    rows = [[names.group_name(it.group), it.n, it.selected, it.share_of_selected] for it in groups]
    title = f"{result.unit.title()} selected, by {names.split_name(result, groups[0])}"
    caption = joined(f"The selected are those {names.selected(result, groups[0])}.", remark)
    return Table(title, columns | {"Share of all selected": "percent"}, rows, caption, name="selected")


def _plain_tests(result: ParityResult, name: str, groups: list[Group]) -> list[Block]:
    """Their p-values and intervals are uncorrected, so no verdict stands beside them."""
    tables = []
    if plain := names.by_split(result, result.four_fifths).get(name):
        columns: dict[str, Format] = {
            "Group": "text",
            result.unit.title(): "count",
            "Selected": "count",
            "Rate": "percent",
        }
        columns |= {"Ratio": "ratio", "Below four-fifths": "number", "Fisher's exact p": "p_value"}
        plain = sorted(plain, key=lambda it: (it.ratio is None, it.ratio)) if len(plain) > ROWS_AT_FIRST else plain
        own = {tuple(it.group): [it.n, it.selected, it.rates.selection_rate.value] for it in groups}
        rows = [
            [names.group_name(it.group), *own[tuple(it.group)], it.ratio, it.below_four_fifths, it.p_value]
            for it in plain
        ]
        title = f"The plain four-fifths rule, against {names.group_name(plain[0].highest)}{names.held(result, False)}"
        caption = f"The selected are those {names.selected(result, plain[0])}. The rule makes no allowance for chance"
        fisher = "" if result.surrogate else ", and Fisher's test none for the number of comparisons"
        tables.append(Table(title, columns, rows, f"{caption}{fisher}."))
    if odds := names.by_split(result, result.odds_ratios).get(name):
        tables.append(
            Table(
                f"Odds ratios, against {names.group_name(odds[0].reference)}",
                {"Group": "text", "Crude": "number", "Mantel-Haenszel": "number", "p-value": "p_value"},
                [[names.group_name(it.group), it.crude_odds_ratio, it.odds_ratio, it.p_value] for it in odds],
                f"The odds of being among those {names.selected(result, odds[0])}: crude, and with "
                f"{listed(result.given)} held fixed.",
            )
        )
    return list(map(filled, tables))


def _pairs(result: ParityResult) -> list[Block]:
    """The two metrics that the Fairness Metrics Toolbox gives for every pair of groups."""
    width, found = len(result.sensitive_feature), list[Block]()
    audited = result.favourable if isinstance(result.favourable, list) else [result.favourable]
    columns: dict[str, Format] = {"First": "text", "Second": "text", "Disparate impact, first over second": "ratio"}
    for outcome, metrics in zip(result.output_classes, result.results, strict=False):
        title, pairs = f"Pairs of groups, for class {show(outcome)}", metrics.disparate_impact
        if not pairs or (result.favourable is not None and outcome not in audited):
            continue
        if len(pairs) > _MOST_PAIRS:
            found.append(Text(f"{title}: too many to print. The result file lists {len(pairs):,}.", "small"))
            continue
        counts = {tuple(it.group): it.metric for it in metrics.equal_selection_parity}
        rows = [
            [*map(names.group_name, (it.group[:width], it.group[width:])), it.metric, counts.get(tuple(it.group))]
            for it in pairs
        ]
        caption = "Nothing is held fixed here." if result.given else ""
        found.append(Table(title, columns | {"Equal selection parity": "count"}, rows, caption))
    return found


def _confusion_tables(groups: list[Group], result: ParityResult) -> list[Block]:
    groups = [it for it in groups if not it.suppressed]
    if any(it.means for it in groups):
        headings = [*(METRICS[name].name for name in _MEANS), "Root mean squared error", "Mean recorded"]
        rows = [[names.group_name(it.group), *dict(it.means).values()] for it in groups if it.means]
        return [filled(Table("Predictions and errors", {"Group": "text", **dict.fromkeys(headings, "number")}, rows))]
    if not any(it.counts for it in groups):
        return []
    rates: dict[str, Format] = dict.fromkeys(["Base rate", *map(str.upper, list(RATE_CELLS)[1:])], "percent")
    counts = [[names.group_name(it.group), *it.counts.model_dump().values()] for it in groups if it.counts]
    values = [
        [names.group_name(it.group), it.base_rate, *(rate.value for _, rate in list(it.rates)[1:])] for it in groups
    ]
    caption = names.positive(result, groups[0])
    return [
        Table("Confusion matrices", {"Group": "text", **dict.fromkeys(_CELLS, "count")}, counts, caption),
        Table("Rates within each group", {"Group": "text", **rates}, values, caption),
    ]


def _impact(result: ParityResult, jobs: bool = True) -> list[Block]:
    result = result if jobs else result.model_copy(update={"ll144": [it for it in result.ll144 if it.segment is None]})
    return [Heading("Local Law 144"), *named("ll144", impact_blocks(result))] if result.ll144 else []
