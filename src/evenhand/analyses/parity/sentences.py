"""Findings in plain words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evenhand import wording
from evenhand.analyses.parity.adjust_wording import adjusted_for, adjusted_sentence, odds_sentence
from evenhand.analyses.parity.metrics import ERRORS, METRICS, RATE_CELLS
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.parity.result import Finding, ParityResult
from evenhand.analyses.parity.severity import severity, worst_findings
from evenhand.analyses.parity.side_checks import SideChecks
from evenhand.analyses.parity.whereabouts import about_strata, where
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.values import describe_group
from evenhand.stats.estimate import STEADY_SIZE
from evenhand.wording import counted, listed, number, percent

_DENOMINATORS = {
    "tpr": "whose true outcome is",
    "fnr": "whose true outcome is",
    "tnr": "whose true outcome is other than",
    "fpr": "whose true outcome is other than",
    "ppv": "predicted",
    "fdr": "predicted",
    "npv": "predicted other than",
    "for": "predicted other than",
}


@dataclass(frozen=True)
class Context:
    """The outcomes as sentences name them, and the columns held fixed, and who predicts."""

    favourable: str
    positive: str
    given: Sequence[str]
    predictor: str | None


def predictor(options: ParityOptions, outcome_column: str | None) -> str | None:
    """Who predicts, as sentences name them. None where the outcome is named by the column that holds the decisions."""
    if options.prediction is not None:
        return None if outcome_column == options.prediction else options.prediction
    return None if options.model is None else "the model"


def finding_sentence(finding: Finding, context: Context, settles: bool = True) -> str:
    """Unless it `settles`, the rows that would settle it were not worked out."""
    group, reference = (describe_group(finding.attributes, it) for it in (finding.group, finding.reference))
    fixed = f"With {listed(context.given)} held fixed, the" if context.given else "The"
    opening = f"{fixed} {measure_name(finding.measure, context)}"
    if finding.group_value is None or finding.reference_value is None:
        lacking = group if finding.group_value is None else reference
        return f"{opening} cannot be compared between {group} and {reference}: {_lack(finding, lacking, context)}."
    write = percent if finding.measure in RATE_CELLS else number
    figures = (
        f"{opening} is {write(finding.group_value)} for {group} and {write(finding.reference_value)} for {reference}"
    )
    if finding.value is None and finding.verdict != "disparity":
        undefined = "their ratio" if METRICS[finding.metric].form == "ratio" else "the other rate of equalized odds"
        return f"{figures}. This is inconclusive, since {undefined} is undefined: its denominator is 0."
    return f"{', '.join(filter(None, [figures, gap_clause(finding)]))}. {_verdict(finding, settles)}"


def overlap_sentence(compared: float, both: float, unit: str) -> str:
    who = "people who" if unit == "people" else "rows that"
    return f"It rests on the {compared:,.0f} of the two groups' {both:,.0f} {who} are in strata that they share."


def selected_phrase(predictor: str | None, outcome: str) -> str:
    """What follows "the share", so that a prediction is never taken for the outcome."""
    return f"for whom {predictor} predicts {outcome}" if predictor else f"with {outcome}"


def measure_name(measure: str, context: Context) -> str:
    if measure == "selection_rate":
        return f"share {selected_phrase(context.predictor, context.favourable)}"
    name = "mean" if context.predictor is None and measure == "mean_prediction" else METRICS[measure].name.lower()
    return f"{name} ({context.positive} as positive)" if measure in RATE_CELLS else f"{name} of {context.positive}"


def _lack(finding: Finding, lacking: str, context: Context) -> str:
    if context.given:
        return "they share no stratum in which it is defined"
    if finding.measure in _DENOMINATORS:
        return f"{lacking} has nobody {_DENOMINATORS[finding.measure]} {context.positive}"
    return f"{lacking} has no labelled rows"


def gap_scale(finding: Finding) -> tuple[Callable[[float], str], str]:
    """How the gap is written, and its unit."""
    form = METRICS[finding.metric].form
    if form == "ratio":
        return lambda ratio: wording.ratio(ratio, finding.tolerance), ""
    if finding.measure not in RATE_CELLS:
        return number, ""
    return lambda gap: wording.points(gap, finding.tolerance[1], signed=form != "largest gap"), " points"


def gap_clause(finding: Finding, interval: str = "interval", lay: bool = False) -> str:
    """The gap with the interval that decided its verdict. Empty if both are undefined."""
    write, unit = gap_scale(finding)
    form = METRICS[finding.metric].form
    if lay and write is number and abs(finding.value or 0) >= 100:
        write = "{:,.0f}".format
    kind = "a ratio" if form == "ratio" else "a gap" if lay or form == "difference" else "an equalized odds gap"
    if finding.low is None:
        return "" if finding.value is None else f"{kind} of {write(finding.value)}{unit}"
    if finding.value is None:
        return f"{kind} of at least {write(finding.low)}{unit}"
    high = "no limit" if finding.high is None else write(finding.high)
    return f"{kind} of {write(finding.value)}{unit} ({interval} {write(finding.low)} to {high})"


def tolerance_name(finding: Finding) -> str:
    floor, ceiling = finding.tolerance
    if METRICS[finding.metric].form == "ratio":
        return f"{floor:.3g} to {ceiling:.3g}"
    return f"{100 * ceiling:g} points" if finding.measure in RATE_CELLS else number(ceiling)


def _verdict(finding: Finding, settles: bool) -> str:
    tolerance = tolerance_name(finding)
    if finding.verdict == "disparity":
        return f"This is a disparity: the whole interval is beyond the tolerance of {tolerance}."
    if finding.verdict == "within_tolerance":
        return f"This is within the tolerance of {tolerance}{_rare_ratio(finding)}."
    opening = f"This is inconclusive against the tolerance of {tolerance}"
    if finding.rows_to_settle is not None:
        return f"{opening}; about {finding.rows_to_settle:,} rows in these two groups would settle it."
    if finding.low is not None and not settles:
        return f"{opening}."
    if finding.low is None:
        return f"{opening}: an interval needs at least two rows in each group."
    return f"{opening}; the gap is so near its edge that no practical number of rows would settle it."


def _rare_ratio(finding: Finding) -> str:
    """A small difference between rare events can be a large ratio."""
    if finding.measure not in RATE_CELLS or METRICS[finding.metric].form == "ratio":
        return ""
    assert finding.group_value is not None and finding.reference_value is not None
    mine, theirs, subject = finding.group_value, finding.reference_value, "the rate"
    if finding.measure not in ERRORS and finding.measure != "selection_rate":
        mine, theirs, subject = 1 - mine, 1 - theirs, "the matching error rate"
    if min(mine, theirs) > 0.1 or not theirs or 0.8 <= mine / theirs <= 1.25:
        return ""
    return f", though {subject} is {wording.ratio(mine / theirs)} times the reference's"


def metric_names(metrics: Sequence[str], joiner: str = "and") -> str:
    return listed((METRICS[metric].name.lower() for metric in metrics), joiner, most=len(METRICS))


def headline(result: ParityResult) -> list[str]:
    if result.surrogate is not None:
        return ["A surrogate's gaps get no verdict.", *dict.fromkeys(it.sentence for it in worst_findings(result))]
    deciding = metric_names([metric for metric in result.metrics if result.verdicts[metric] == result.verdict])
    verdict = {
        "disparity": f"There is a disparity in {deciding}.",
        "inconclusive": f"The audit is inconclusive: these rows neither show nor rule out a disparity in {deciding}.",
        "within_tolerance": f"Every gap in {deciding} is within tolerance.",
    }[result.verdict]
    leading = worst_findings(result)
    lead = next(iter(leading), None)
    found = [" ".join(filter(None, [it.sentence, _size(it, result)])) for it in leading]
    found += [*where(result, result.metrics, lead), *about_strata(result, result.metrics, lead)]
    return [
        verdict + all_alike(result),
        *unlisted_grounds(result),
        *found,
        *_adjusted(result),
        *_four_fifths(result),
        *other_disparities(result),
        *SideChecks(result).on(result.verdict, result.metrics, lead),
    ]


def _adjusted(result: ParityResult) -> list[str]:
    """For the worst comparison of each attribute."""
    outcome = result.favourable_outcome or result.outcome_column or "the outcome"
    measure = "mean_prediction" if result.task == "regression" else "selection_rate"
    what = f"the {measure_name(measure, Context(outcome, outcome, [], result.predictor))}"
    own = [it for it in result.findings if it.measure == measure and None not in it.group] if result.adjusted else []
    leaders = {it.attributes[0]: it for it in sorted(own, key=severity, reverse=True) if len(it.attributes) == 1}
    found = filter(None, (adjusted_for(result, it) for it in sorted(leaders.values(), key=severity)))
    return [adjusted_sentence(result, it, what) + odds_sentence(result, it) for it in found]


def _size(finding: Finding, result: ParityResult) -> str:
    if finding.z is None:
        return ""
    text = f"The gap is {abs(finding.z):.2f} standard deviations"
    if round(finding.shortfall or 0) < 1 or result.favourable_outcome is None or finding.better_off:
        return f"{text}."
    nouns = ("person", "people") if result.person is None else ("row", "rows")
    return f"{text}, and a shortfall of {counted(round(finding.shortfall or 0), *nouns)} at the reference's rate."


def all_alike(result: ParityResult) -> str:
    """A verdict on decisions that are all the same says little."""
    rates = {it.rates.selection_rate.value for it in result.groups if not it.suppressed}
    if result.task != "binary" or rates not in ({0}, {1}):
        return ""
    return " All the groups shown get one and the same decision, so no gap in selection can appear."


def unlisted_grounds(result: ParityResult) -> list[str]:
    """Where no finding that is listed bears the verdict out, say what does."""
    if not result.grounds_suppressed:
        return []
    grounds = f"This verdict rests on a comparison over fewer than {FEWEST_PEOPLE} people, whose figures are withheld"
    if not (shown := worst_findings(result)):
        return [f"{grounds}."]
    rest = "every gap is within tolerance" if shown[0].verdict == "within_tolerance" else "the result is inconclusive"
    return [f"{grounds}; in the comparisons shown, {rest}."]


def other_disparities(result: ParityResult) -> list[str]:
    if others := [key for key, it in result.verdicts.items() if it == "disparity" and key not in result.metrics]:
        return [f"Outside the metrics that decide the verdict, there is a disparity in {metric_names(others)}."]
    return []


def _four_fifths(result: ParityResult) -> list[str]:
    if not result.four_fifths:
        return []
    rule = f"By the plain four-fifths rule{', with nothing held fixed' if result.given else ''}"
    among = f", among groups of {FEWEST_PEOPLE} or more" if any(it.suppressed for it in result.groups) else ""
    rule += ", on all rows together" * bool(result.by) + ", over the whole funnel" * bool(result.stages) + among
    rule += f", which leaves out {listed(result.membership)}" * bool(result.membership)
    if all(row.ratio is None for row in result.four_fifths):
        return [f"{rule}, no ratio is defined, since nobody{' in them' * bool(among)} is selected."]
    below = [row for row in result.four_fifths if row.below_four_fifths and None not in row.group]
    if not below:
        return [f"{rule}, no known group is below 0.8 of the highest selection rate."]
    sizes = {(*it.attributes, *it.group): it.n for it in result.groups}
    steady = [row for row in below if sizes[(*row.attributes, *row.group)] >= STEADY_SIZE]
    lowest = min(steady or below, key=lambda row: row.ratio or 0)
    which = "the lowest" + f" of those with {STEADY_SIZE} or more {result.unit}" * (0 < len(steady) < len(below))
    groups = len({(*row.attributes, *row.group) for row in below})
    fisher = "" if lowest.p_value is None else f" (Fisher's exact {wording.p_value(lowest.p_value)})"
    of_class = "" if lowest.class_ is None or result.favourable is not None else f" on class {lowest.class_}"
    top = sizes[(*lowest.attributes, *lowest.highest)]
    against = f"against {describe_group(lowest.attributes, lowest.highest)}"
    against += f", a group of only {top:,.0f}" * (top < STEADY_SIZE)
    return [
        f"{rule}, {counted(groups, 'group is', 'groups are')} below 0.8 of the highest selection rate; {which} is "
        f"{describe_group(lowest.attributes, lowest.group)}{of_class}, at {wording.ratio(lowest.ratio or 0)}{fisher} "
        f"{against}."
    ]
