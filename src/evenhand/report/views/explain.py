"""explain, as tables and charts."""

from collections.abc import Sequence

from evenhand.analyses.explain.result import (
    Contribution,
    ExplainResult,
    FeatureBins,
    Gap,
    GlobalShap,
    Importance,
    RowExplanation,
    Swarm,
)
from evenhand.analyses.explain.sentences import by_size, gap_sentence, leading_gaps, named_value, row_sentence
from evenhand.data.values import describe_group, show
from evenhand.report.blocks import (
    Bars,
    Block,
    Choice,
    Format,
    Heatmap,
    Label,
    Plot,
    Points,
    Series,
    Table,
    Text,
    named,
    written,
)
from evenhand.report.views.shared import joined, top

_MOST_BARS = 15
_FEW_BARS = 6
_SWARM_HEIGHT = 0.38
_BINS = "Each point is the median of 5 or more rows with like values. Rarer categories are left out."


def summary(result: ExplainResult) -> Table:
    lime = {feature.name: feature.mean_abs for feature in result.lime.features}
    columns = {"Mean |LIME|": lime}
    for gap in leading_gaps(result.gap)[:2]:
        columns[f"Gap, {_pair(gap)}"] = {part.name: part.contribution for part in gap.features}
    for row in [row for row in result.rows if row_sentence(row, result.outcome) in result.sentences]:
        columns |= {f"Row {row.row} SHAP": row.shap, f"Row {row.row} LIME": row.lime}
    headings: dict[str, Format] = {"Feature": "text", "Mean |SHAP|": "number", **dict.fromkeys(columns, "number")}
    rows = [[it.name, it.mean_abs, *(cells[it.name] for cells in columns.values())] for it in result.shap.features]
    return Table(f"What moves the {_unit(result)}", headings, rows)


def blocks(result: ExplainResult) -> list[Block]:
    unit = _unit(result)
    gaps = [*leading_gaps(result.gap), *result.gap]
    found: list[Block] = []
    if gaps:
        charts: dict[str, list[Block]] = {_pair(gap): [_gap(gap, result)] for gap in gaps}
        found += [Choice("Gap", dict(charts), print_all=False), _gap_table(result)]
    features: list[Block] = [_importance(result)]
    if swarms := result.shap.swarms:
        each: dict[str, list[Block]] = {it.name: [_scatter(it, result.shap)] for it in swarms}
        features += [
            _beeswarm(result.shap, unit),
            Choice("Feature", dict(each), print_all=False),
            _heatmap(result.shap),
        ]
    if binned := result.shap.binned:
        each = {it.name: [_binned_dependence(it)] for it in binned}
        features += [_binned_effects(binned, unit), Choice("Feature", dict(each), print_all=False)]
    found += named("features", features)
    if result.rows:
        found.append(Choice("Row", {f"Row {row.row}": _row(row, result) for row in result.rows}, name="rows"))
    return found


def essentials(result: ExplainResult) -> list[Block]:
    """The followed gap, which comes first among the leading ones."""
    gap: list[Block] = [_gap(it, result, _FEW_BARS) for it in leading_gaps(result.gap)[:1]]
    return gap if gap and result.surrogate else [*gap, *named("features", [_importance(result, _FEW_BARS - 1)])]


def _effect(result: ExplainResult) -> Format:
    """Three decimals on the log-odds, so that a trace of an effect does not print as a power of ten."""
    return "decimal" if result.outcome else "number"


def _unit(result: ExplainResult) -> str:
    whose = "surrogate's" if result.surrogate else "model's"
    return f"{whose} log-odds of {result.outcome}" if result.outcome else f"{whose} prediction"


def _pair(gap: Gap) -> str:
    among = f", among those recorded as {gap.among}" if gap.among else ""
    return f"{describe_group([gap.attribute], [gap.group])} against {show(gap.reference)}{among}"


def _gap(gap: Gap, result: ExplainResult, most: int = _MOST_BARS) -> Bars:
    most += len(gap.features) == most + 1  # A lone one needs no pool.
    parts = [(Label(it.name, detail=_role(it)), it.contribution) for it in gap.features[:most]]
    if rest := gap.features[most:]:
        parts.append((Label(f"The other {_count(rest):,}"), sum(part.contribution for part in rest)))
    labels, values = zip(*parts, (Label("Total", muted=True), gap.total), strict=True)
    said = gap_sentence(gap, result.outcome)
    caption = joined(
        "The parts add up to the total. One with the total's sign widens the gap."
        if said in result.sentences
        else said,
        "This gap in scores runs against the gap in decisions, so it does not explain it." * (not gap.as_decided),
    )
    title = "What the surrogate leans on" if result.surrogate else "What carries the gap"
    axis, series = f"Part of the gap in the {_unit(result)}", [Series("Contribution", values)]
    return Bars(f"{title}: {_pair(gap)}", labels, series, axis, _effect(result), caption=caption)


def _count(parts: Sequence[Contribution | Importance]) -> int:
    return sum(it.pooled or 1 for it in parts)


def _role(part: Contribution) -> str:
    if part.restates is not None:
        return f"{'' if part.direct else 'nearly '}{part.restates} in another form"
    return "a sensitive attribute" * part.direct


def _gap_table(result: ExplainResult) -> Table:
    score: Format = "percent" if result.outcome else "number"
    columns: dict[str, Format] = {"Gap": "text", "Mean score": score, "Reference's": score, "Rows measured": "count"}
    columns |= {"Total": "number", "On all rows": "number", "Largest part": "text"}
    rows = []
    for gap in result.gap:
        group, reference = gap.group_rows, gap.reference_rows
        scores = group.mean_score, reference.mean_score
        measured = group.measured + reference.measured
        rows.append([_pair(gap), *scores, measured, gap.total, gap.all_rows, by_size(gap)[0].name])
    caption = f"Gaps are in the {_unit(result)}. The total is what was split, on the rows measured; beside it is "
    caption += f"the same gap on all of the groups' rows{'' if result.surrogate else ', with its interval'}."
    return Table("Every gap", columns, rows, caption)


def _importance(result: ExplainResult, most: int = _MOST_BARS) -> Bars:
    leading, lime = result.shap.features[:most], {it.name: it.mean_abs for it in result.lime.features}
    series = [Series("SHAP", [it.mean_abs for it in leading]), Series("LIME", [lime[it.name] for it in leading])]
    caption = joined(
        f"SHAP over {result.shap.n:,} rows, and LIME over {result.lime.n:,}, "
        f"whose mean local fit is {written(result.lime.mean_r2, 'percent')}.",
        top(_count(leading), _count(result.shap.features), "features"),
    )
    axis = f"Mean size of the effect on the {_unit(result)}"
    return Bars("Feature importance", [it.name for it in leading], series, axis, _effect(result), caption=caption)


def _labels(swarm: Swarm, shap: GlobalShap) -> list[str]:
    pairs = zip(shap.plotted_rows, swarm.values, strict=True)
    return [f"Row {row}: {describe_group([swarm.name], [value])}" for row, value in pairs]


def _beeswarm(shap: GlobalShap, unit: str) -> Plot:
    swarms = shap.swarms[::-1]
    points = Points(
        "Rows",
        [value for swarm in swarms for value in swarm.shap],
        [line + _SWARM_HEIGHT * offset for line, swarm in enumerate(swarms) for offset in swarm.offset],
        [label for swarm in swarms for label in _labels(swarm, shap)],
        [shade for swarm in swarms for shade in swarm.shade],
    )
    return Plot(
        "SHAP values, row by row",
        [points],
        f"Effect on the {unit}",
        y_ticks=[swarm.name for swarm in swarms],
        rule=0,
        shade_name="Rank of the value",
        caption="Each point is one row. Categories and blanks have no rank, and so no shade.",
    )


def _scatter(swarm: Swarm, shap: GlobalShap) -> Plot:
    title, labels = f"How {swarm.name} moves the output", _labels(swarm, shap)
    caption = "Spread at one value means that the feature's effect depends on other features."
    if swarm.numeric:
        return Plot(
            title, [Points("Rows", swarm.values, swarm.shap, labels)], swarm.name, "SHAP value", caption=caption
        )
    # Categories run down the side, where their names have room.
    names = sorted(set(map(show, swarm.values)), reverse=True)
    points = Points("Rows", swarm.shap, [names.index(show(it)) for it in swarm.values], labels)
    return Plot(title, [points], "SHAP value", y_ticks=names, caption=caption, rule=0)


def _bin_labels(feature: FeatureBins) -> list[str]:
    values = [f"{'' if it.shade is None else 'about '}{show(it.value)}" for it in feature.bins]
    return [f"{feature.name} = {value} ({it.n:,} rows)" for value, it in zip(values, feature.bins, strict=True)]


def _binned_effects(features: list[FeatureBins], unit: str) -> Plot:
    features = features[::-1]
    lines, bins = zip(*((line, it) for line, feature in enumerate(features) for it in feature.bins), strict=True)
    labels = [label for feature in features for label in _bin_labels(feature)]
    return Plot(
        "SHAP values, by bins of people",
        [Points("Bins", [it.shap for it in bins], lines, labels, [it.shade for it in bins])],
        f"Effect on the {unit}",
        y_ticks=[it.name for it in features],
        rule=0,
        shade_name="Rank of the value",
        caption=f"{_BINS} Categories and blanks have no rank, and so no shade.",
    )


def _binned_dependence(feature: FeatureBins) -> Block:
    title = f"How {feature.name} moves the output"
    if not feature.numeric:
        labels = [Label(show(it.value), it.n) for it in feature.bins]
        series = [Series("Median", [it.shap for it in feature.bins])]
        return Bars(title, labels, series, "Median SHAP value", caption=_BINS.replace("point", "bar"))
    bins = [it for it in feature.bins if it.shade is not None]
    points = Points("Bins", [it.value for it in bins], [it.shap for it in bins], _bin_labels(feature)[: len(bins)])
    return Plot(title, [points], feature.name, "Median SHAP value", lines=True, caption=_BINS)


def _heatmap(shap: GlobalShap) -> Heatmap:
    return Heatmap(
        "SHAP values across the rows",
        [swarm.name for swarm in shap.swarms],
        [f"Row {row}" for row in shap.plotted_rows],
        [swarm.shap for swarm in shap.swarms],
        "SHAP value",
        signed=True,
        caption="Rows run from the lowest output to the highest.",
    )


def _row(row: RowExplanation, result: ExplainResult) -> list[Block]:
    names = sorted(row.shap, key=lambda name: -abs(row.shap[name]))[:_MOST_BARS]
    series = [Series("SHAP", [row.shap[name] for name in names]), Series("LIME", [row.lime[name] for name in names])]
    labels = [Label(named_value(row, it), detail="edited" * (it in row.edits)) for it in names]
    caption = f"{row_sentence(row, result.outcome)} LIME's local fit is {written(row.lime_r2, 'percent')}."
    chart = Bars(f"Row {row.row}", labels, series, f"Effect on the {_unit(result)}", _effect(result), caption=caption)
    return [chart, *map(Text, row.notes)]
