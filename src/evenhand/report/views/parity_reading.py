"""The words of parity's view: each metric's leading findings, and what to do next."""

from collections.abc import Sequence

from evenhand.analyses.parity.metrics import METRICS, RATE_CELLS
from evenhand.analyses.parity.result import Finding, ParityResult
from evenhand.analyses.parity.sentences import metric_names
from evenhand.analyses.parity.severity import deciding_findings, severity
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.report.blocks import Block, Choice, Format, Prose, Table, Text
from evenhand.report.shortening import more_disparities
from evenhand.stats.estimate import WORST_FIRST
from evenhand.wording import listed

_FEW, _MOST = 3, 8
_OUTCOMES = ("disparate_impact", "demographic_parity", "mean_prediction")


def reading_blocks(result: ParityResult) -> list[Block]:
    keys = sorted(result.verdicts, key=lambda it: (it not in result.metrics, WORST_FIRST.index(result.verdicts[it])))
    deciding = deciding_findings(result)
    found = {key: [it for it in deciding if it.metric == key] for key in keys}
    columns: dict[str, Format] = {"Metric": "text", "Decides the verdict": "number"}
    columns |= {f"Comparisons {'shown ' * result.suppressed}with a disparity": "number", "Verdict": "verdict"}
    rows = [[METRICS[key].name, key in result.metrics, _tally(found[key]), result.verdicts[key]] for key in keys]
    return [
        Table("Verdict by metric", columns, rows, name="verdicts"),
        *_absent(result),
        Choice("Findings on", {METRICS[it].name: _metric(result, it, found[it]) for it in keys}, False, name="metrics"),
        advice(result),
    ]


def advice(result: ParityResult) -> Prose:
    return Prose("What to do next", [*_advice(result, result.metrics), *_general_advice(result)], name="advice")


def _tally(findings: list[Finding]) -> str:
    return f"{sum(it.verdict == 'disparity' for it in findings):,} of {len(findings):,}"


def _absent(result: ParityResult) -> list[Block]:
    missing = [key for key in RATE_CELLS if key in METRICS and key not in result.verdicts]
    if result.task == "regression":
        return [Text("Rates need decisions, and this is a regression with no threshold.", name="absent")]
    reason = "Error rates need both true labels and decisions, and a group in which they are defined."
    reason += " They are not estimated from probabilities of a group." * bool(result.membership)
    opening = "No error rate could be computed." if len(missing) == 8 else f"Not computed: {metric_names(missing)}."
    return [Text(f"{opening} {reason}", name="absent")] if missing else []


def _metric(result: ParityResult, key: str, findings: list[Finding]) -> list[Block]:
    few = f"fewer than {FEWEST_PEOPLE} people"
    shown = leading(sorted(findings, key=severity), _FEW)
    said = [it.sentence for it in shown] or [f"Each comparison involves {few}, so none is shown."]
    remarks = {
        cut_short(shown, findings): len(shown) < len(findings),
        f"The verdict also covers any comparison with {few}, which is not shown.": result.suppressed and findings,
        METRICS[key].caution: True,
    }
    steps = [] if key in result.metrics else _advice(result, [key])
    return [
        Prose("", said, name=f"findings.{key}"),
        Text(" ".join(it for it, applies in remarks.items() if applies), "small", name=f"findings.{key}"),
        *(Text(it, name=f"advice.{key}") for it in steps),
    ]


def leading(ranked: list[Finding], count: int) -> list[Finding]:
    """The first for each attribute, so that one does not crowd out the others, and then the next up to the `count`."""
    leaders: dict[object, int] = {}
    for rank, it in enumerate(ranked):
        leaders.setdefault((*it.attributes, str(it.class_)), rank)
    wanted = list(dict.fromkeys([*leaders.values(), *range(len(ranked))]))
    return [ranked[rank] for rank in sorted(wanted[: min(_MOST, max(count, len(leaders)))])]


def cut_short(shown: list[Finding], findings: list[Finding]) -> str:
    said = f"These are {len(shown)} of {len(findings):,} comparisons: the leading ones, for each attribute and overall."
    hidden = sum(it.verdict == "disparity" and None not in it.group for it in findings)
    hidden -= sum(it.verdict == "disparity" and None not in it.group for it in shown)
    return (said + more_disparities(hidden)) * (len(shown) < len(findings))


def _advice(result: ParityResult, keys: Sequence[str]) -> list[str]:
    gaps = [key for key in keys if result.verdicts.get(key) == "disparity"]
    unsettled = [key for key in keys if result.verdicts.get(key) == "inconclusive"]
    said = []
    if (outcomes := [key for key in gaps if key in _OUTCOMES]) and not (
        result.given or result.adjust or result.membership
    ):
        said.append(
            f"Ask whether a legitimate factor accounts for the gap in {metric_names(outcomes)}: "
            "run again with that column held fixed."
        )
    if errors := [key for key in gaps if key not in _OUTCOMES]:
        said.append(
            f"For the gap in {metric_names(errors)}, check that the labels are equally reliable for each group, "
            "and that each is well represented in the training data."
        )
    if unsettled:
        said.append(
            f"Do not read the inconclusive result for {metric_names(unsettled)} as a pass. "
            "Test more rows, or pool small groups that belong together."
        )
    if result.membership and (gaps or unsettled):
        said.append(f"Record {listed(result.membership)} if you can: more rows remove only part of a range's width.")
    return said


def _general_advice(result: ParityResult) -> list[str]:
    following = {
        "disparity": ["A gap can arise without the sensitive column, since other columns can stand in for it."],
        "within_tolerance": ["Even rates between groups do not show that individuals are treated alike."],
    }
    again = "audit again when the decisions or the population change"
    return [*following.get(result.verdict, []), f"Record why these metrics and tolerances suit this use, and {again}."]
