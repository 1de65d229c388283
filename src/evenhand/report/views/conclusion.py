"""Page one, for an audit or for parity alone, and the grounds of its verdict. The words come from `Concluder`."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from evenhand.analyses.parity.conclusion import Concluder, Conclusion
from evenhand.analyses.parity.lay_wording import LayFinding, good_outcome
from evenhand.analyses.parity.membership_wording import EstimatedFinding
from evenhand.analyses.parity.metrics import METRICS, RATE_CELLS, benefit_frame
from evenhand.analyses.parity.result import Finding, Group, ParityResult
from evenhand.analyses.parity.sentences import metric_names
from evenhand.analyses.parity.severity import deciding_findings
from evenhand.core.comparison import place_name
from evenhand.core.tree import TreeChoice
from evenhand.data.values import name_group, show
from evenhand.report.blocks import Bars, Block, Format, Label, Prose, Series, Table, Text, written
from evenhand.report.released import brought_up_to_date
from evenhand.report.shortening import more_disparities
from evenhand.report.views.parity_gaps import gap_format
from evenhand.report.views.parity_membership import as_estimates
from evenhand.report.views.parity_names import group_name, size_columns, sizes
from evenhand.stats.estimate import WORST_FIRST, Estimate
from evenhand.wording import counted, listed

CAUTIONS = "Before you rely on this"
_WITHHELD = "Too few to show"
_MOST_GROUPS = 16
_KEPT_FIRST = ("disparity", "Reference", "inconclusive", "within_tolerance")
_RULINGS = {
    "disparity": "In {}, a gap lies beyond the tolerance, even allowing for chance.",
    "inconclusive": "In {}, these rows cannot settle whether every gap is within the tolerance.",
    "within_tolerance": "In {}, every gap between known groups lies inside the tolerance, even allowing for chance. "
    "The verdict covers nothing else.",
}


class PageOne:
    """Draws the conclusion of a `result` under any `tree`: the run's own, or one that is filled in afterwards."""

    def __init__(self, result: Any) -> None:
        self._audit = result if result.analysis == "audit" else None
        self.parity = brought_up_to_date(result.parity if self._audit else result, result.provenance)
        self._concluder = Concluder(self.parity)
        self._concluded, self._groups = cache(self._conclude), cache(self._group_table)

    def metrics(self, tree: TreeChoice | None) -> list[str]:
        """The metrics that decide. The intervals allow for a later choice only if the run made none."""
        picked = [it.metric for it in tree.picks if it.metric in self.parity.verdicts] if tree else []
        return picked if picked and not self.parity.metrics_fixed else self.parity.metrics

    def conclusion(self, tree: TreeChoice | None) -> Conclusion:
        return self._concluded(tuple(self.metrics(tree)), self._outcome_name(tree))

    def _conclude(self, metrics: Sequence[str], outcome_name: str | None) -> Conclusion:
        conclusion = self._concluder.conclude(metrics, outcome_name)
        if self._audit is None:
            return conclusion
        from evenhand.analyses.audit.conclusion import completed  # loads every analysis

        return completed(conclusion, self._audit)

    def blocks(self, conclusion: Conclusion, tree: TreeChoice | None) -> list[Block]:
        texts, questions = [it.text for it in conclusion.answers], [it.question for it in conclusion.answers]
        cautions = conclusion.cautions
        return [
            Text(conclusion.headline, name="headline"),
            self.verdict(conclusion),
            *(self._choice(tree, conclusion.metrics) if tree else []),
            Prose("", texts, "answers", terms=questions, name="answers"),
            *(
                [self._chart(conclusion.finding, self._outcome_name(tree), conclusion.period)]
                if conclusion.finding
                else []
            ),
            *(as_estimates(self.parity, [self._others(conclusion)]) if conclusion.others else []),
            *_more(conclusion),
            *([Prose(CAUTIONS, cautions, name="cautions")] if cautions else []),
        ]

    def verdict(self, conclusion: Conclusion) -> Prose:
        """It names the metrics that bear it out, and then what the other deciding ones show."""
        if conclusion.period and conclusion.finding:
            ruling = _RULINGS["disparity"].format(f"{metric_names([conclusion.finding.metric])}, {conclusion.period}")
            return Prose("", [ruling], "lead", conclusion.verdict, name="lead")
        each: dict[str, list[str]] = {conclusion.verdict: []}
        for key in conclusion.metrics:
            each.setdefault(self.parity.verdicts.get(key, "inconclusive"), []).append(key)
        ruling = _RULINGS[conclusion.verdict].format(metric_names(each.pop(conclusion.verdict)))
        rest = [f"{written(verdict, 'verdict').capitalize()}: {metric_names(keys)}." for verdict, keys in each.items()]
        return Prose("", [" ".join([ruling, *rest])], "lead", conclusion.verdict, name="lead")

    def grounds(self, tree: TreeChoice | None) -> list[Block]:
        """The tree's questions, answers and reasons."""
        if tree is None:
            return []
        deciding = self.metrics(tree)
        rows = [[it.name, it.aim, METRICS[it.metric].name, self._use(it.metric, deciding)] for it in tree.picks]
        mirrored = "The positive class is the unfavourable outcome here, so each aim is measured by its mirror image."
        columns: dict[str, Format] = dict.fromkeys(["Chosen", "The aim", "Measured as"], "text")
        asked: dict[str, Format] = dict.fromkeys(["Question", "Answer", "Reason given"], "text")
        terms, texts = [f"{it}:" for it in tree.context], [f"“{it}”" for it in tree.context.values()]
        return [
            *([Prose("", texts, "inline", terms=terms, name="context")] if texts else []),
            Table("", columns | {"Verdict": "verdict"}, rows, mirrored * self.parity.positive_is_harmful, name="picks"),
            *([Table("", asked, answers, name="steps")] if (answers := _answers(tree)) else []),
        ]

    def _use(self, metric: str, deciding: Sequence[str]) -> str:
        if metric not in self.parity.verdicts:
            return "Not computed"
        return self.parity.verdicts[metric] if metric in deciding else "Does not decide"

    def groups(self, tree: TreeChoice | None) -> Table:
        """Each attribute's groups, with their worst verdict on the metrics that decide."""
        return self._groups(tuple(self.metrics(tree)), self._outcome_name(tree))

    def _group_table(self, metrics: tuple[str, ...], outcome_name: str | None) -> Table:
        parity = self.parity
        amounts = parity.task == "regression"
        groups, measure = self._singles, METRICS[metrics[0]].measures[0]
        standings = [_standing(group, own, metrics) for group, own in groups]
        ranks = {standing: rank for rank, standing in enumerate(_KEPT_FIRST)}
        kept = sorted(range(len(groups)), key=lambda at: (ranks.get(standings[at], len(ranks)), -groups[at][0].n))
        hidden = sum(standings[at] == "disparity" for at in kept[_MOST_GROUPS:])
        rows: list[list[Any]] = []
        for at in sorted(kept[:_MOST_GROUPS]):
            group = groups[at][0]
            level = getattr(group.means if amounts else group.rates, "for_" if measure == "for" else measure, None)
            name = _name(group.attributes, group.group) + _of_class(parity, group)
            rows.append([name, *sizes(parity, group), level.value if level else None, standings[at]])
        title = self._measure(measure, outcome_name, "that class")
        columns: dict[str, Format] = {"Group": "text", **size_columns(parity), title: _level_format(measure)}
        caption = f"A group's verdict is its worst in {metric_names(metrics)}, against each metric's reference group."
        caption += " It may rest on another figure than the one shown." * (
            len(metrics) > 1 or "equalized_odds" in metrics
        )
        caption += f" It holds {listed(parity.given)} fixed, and the figure beside it does not." * bool(parity.given)
        caption += " It takes in every segment, stage and stratum." * bool(parity.scopes or parity.strata)
        if getattr(self._audit, "monitor", None):
            caption += " It is of all dates together, and takes no account of an alarm."
        caption += f" These are {len(rows)} of {len(groups):,} groups: those with the worst verdicts." * (
            len(rows) < len(groups)
        )
        caption += more_disparities(hidden)
        return as_estimates(parity, [Table("", columns | {"Verdict": "verdict"}, rows, caption, name="groups")])[0]

    @cached_property
    def _singles(self) -> list[tuple[Group, dict[str, str]]]:
        """The groups of single attributes, each with its standing on each metric."""
        found: dict[str, dict[str, str]] = {}
        for it in deciding_findings(self.parity):
            for group, standing in ((it.group, it.verdict), (it.reference, "Reference")):
                own = found.setdefault(_key(it, group), {})
                own[it.metric] = min(standing, own.get(it.metric, standing), key=(*WORST_FIRST, "Reference").index)
        return [(it, found.get(_key(it, it.group), {})) for it in self.parity.groups if len(it.attributes) == 1]

    def _outcome_name(self, tree: TreeChoice | None) -> str | None:
        return self.parity.outcome_name or (tree.outcome_name if tree else None)

    def _choice(self, tree: TreeChoice, deciding: list[str]) -> list[Block]:
        parity, picked = self.parity, [it.metric for it in tree.picks]
        names = [it.name + _measured_as(it.name, it.metric) for it in tree.picks]
        said = [f"{name};" for name in names[:-1]] + [f"{names[-1]}."]
        if absent := [it.name for it in tree.picks if it.metric not in parity.verdicts]:
            needs = "decisions, not amounts" if parity.task == "regression" else "both true outcomes and decisions"
            said.append(f"{listed(absent, most=10)} could not be computed: that needs {needs}.")
        usable = {it for it in picked if it in parity.verdicts}
        if usable != set(deciding):
            why = "The run had already fixed its metrics, so the" if usable else "So the"
            said.append(f"{why} verdict is on {metric_names(deciding)}, and the tree does not steer it.")
        reasons = [f"“{reason}”" for *_, reason in _answers(tree) if reason]
        return [
            Prose("Chosen in the fairness tree:", said, "inline", name="tree"),
            *([Prose("Reasons given:", reasons, "inline", name="reasons")] if reasons else []),
        ]

    def _measure(self, measure: str, name: str | None, class_: object) -> str:
        """What a group's own figure is."""
        parity = self.parity
        if measure not in RATE_CELLS:
            recorded = measure == "mean_prediction" and parity.predictor is None
            return f"Average {parity.outcome_column or 'amount'}" if recorded else METRICS[measure].name
        if parity.favourable_outcome is None:
            return f"{'Share given' if measure == 'selection_rate' else METRICS[measure].name + ' for'} {class_}"
        got = good_outcome(parity, name) + " from the model" * (parity.decided_by == "model")
        record = parity.recorded_outcome or "the good outcome"
        opposite = parity.recorded_opposite or f"not {record}"
        who = {"granted": f"who get {got}", "refused": f"who miss out on {got}"}
        who |= {"qualified": f"whose record is {record}", "unqualified": f"whose record is {opposite}"}
        among, counts = benefit_frame(measure, parity.positive_is_harmful)
        return f"Share {who[counts]}" + (
            f", among {'people' if parity.person is None else 'those'} {who[among]}" if among in who else ""
        )

    def _chart(self, finding: Finding, name: str | None, period: str) -> Bars:
        """Both groups' figures from zero. The tolerance is a band around the reference's."""
        mine, theirs, limit = finding.group_value or 0, finding.reference_value or 0, finding.tolerance[1]
        low, high = theirs - limit, theirs + limit
        if METRICS[finding.metric].form == "ratio":
            low, high = theirs * finding.tolerance[0], theirs * limit
        if finding.measure in RATE_CELLS:
            low, high = max(low, 0), min(high, 1)
        sizes = finding.denominator or finding.n, finding.reference_denominator or finding.reference_n
        labels = [
            Label(
                _name(finding.attributes, group),
                None if self.parity.sampled else size,
                muted=muted,
                group=group_name(group),
            )
            for group, size, muted in zip((finding.group, finding.reference), sizes, (False, True), strict=True)
        ]
        part = self.parity.within(finding)
        title = self._measure(finding.measure, part.outcome_name if finding.stage else name, f"class {finding.class_}")
        title += f", {place}" if (place := place_name(finding)) else ", over all rows" * bool(self.parity.by)
        title += f", with {listed(part.given)} held fixed" * bool(part.given)
        title += f", {period}" * bool(period)
        around = name_group(finding.attributes, finding.reference)
        caption = f"The shaded band is the tolerance around the figure of {around}."
        form = _level_format(finding.measure)
        ranges = finding.estimated and EstimatedFinding(finding, self.parity).ranges
        caption += " Each line is the range that a group's figure may lie in." * bool(ranges)
        chart = Bars(
            title,
            labels,
            [Series("", ranges or [mine, theirs])],
            "",
            form,
            (low, high),
            caption=caption,
            groups_of=listed(finding.attributes),
            name="finding",
        )
        return as_estimates(self.parity, [chart])[0]

    def _others(self, conclusion: Conclusion) -> Table:
        victims = all(LayFinding(it, self.parity).has_victim for it in conclusion.others)
        rows = []
        for it in map(_worse_off_first, conclusion.others):
            figures = (written(value, _level_format(it.measure)) for value in (it.group_value, it.reference_value))
            gap = written(Estimate(value=it.value, low=it.low, high=it.high), gap_format(it.metric), it.tolerance)
            measure = "Selection rate" if it.measure == "selection_rate" else METRICS[it.measure].name
            measure = f"Equalized odds ({it.measure.upper()})" if it.metric == "equalized_odds" else measure
            pair = _name(it.attributes, it.group), ", ".join(map(show, it.reference))
            gap = f"ratio {gap}" if gap_format(it.metric) == "ratio" else gap
            measure += _of_class(self.parity, it) + (f", {place}" if (place := place_name(it)) else "")
            rows.append([*pair, measure, " and ".join(figures), gap])
        interval = f"Gap ({100 * self.parity.confidence:g}% interval)"
        columns: dict[str, Format] = {"Worse off" if victims else "Group": "text", "Against": "text", "In": "text"}
        columns |= {"Their figures": "number", interval: "number"}
        return Table("Other confirmed disparities", columns, rows, name="others")


def _standing(group: Group, own: dict[str, str], metrics: Sequence[str]) -> str:
    if None in group.group:
        return "Counts in no verdict"
    found = {own.get(it, _WITHHELD) for it in metrics if it in own or not group.estimated} or {_WITHHELD}
    return next(it for it in ("disparity", "inconclusive", _WITHHELD, "within_tolerance", "Reference") if it in found)


def _more(conclusion: Conclusion) -> list[Block]:
    if not conclusion.more:
        return []
    more = counted(conclusion.more, "other comparison shows", "other comparisons show")
    return [Text(f"{more} a disparity. The full result lists every one.", "small", name="others")]


def _answers(tree: TreeChoice) -> list[list[str]]:
    """Each question that was asked, once, with all its answers and the reason."""
    asked: dict[tuple[str, ...], tuple[dict[str, None], str]] = {}
    for pick in tree.picks:
        for at, step in enumerate(pick.steps):
            place = (*(it.answer for it in pick.steps[:at]), step.question)
            asked.setdefault(place, ({}, step.reason))[0][step.answer] = None
    rows = []
    for (*before, question), (answers, reason) in asked.items():
        rows.append([f"{before[-1]}: {question}" if len(before) > 1 else question, "; ".join(answers), reason])
    return rows


def _measured_as(leaf: str, metric: str) -> str:
    """Later pages call a metric by its own name."""
    name = METRICS[metric].name.lower()
    return "" if name in leaf.lower() else f" (measured as {name})"


def _worse_off_first(finding: Finding) -> Finding:
    """The same comparison, seen from the other side if that is the worse off."""
    if not finding.better_off:
        return finding
    swapped: dict[str, Any] = {"group": finding.reference, "reference": finding.group}
    swapped |= {"group_value": finding.reference_value, "reference_value": finding.group_value}
    ends = {"value": finding.value, "low": finding.high, "high": finding.low}
    if METRICS[finding.metric].form == "ratio":  # With no upper limit, or over a rate of 0, the inverse is 0.
        swapped |= {key: 0.0 if it is None else 1 / it if it else None for key, it in ends.items()}
    elif METRICS[finding.metric].form == "difference":
        swapped |= {key: None if it is None else -it for key, it in ends.items()}
    return finding.model_copy(update=swapped)


def _level_format(measure: str) -> Format:
    return "percent" if measure in RATE_CELLS else "number"


def _name(attributes: Sequence[str], group: Sequence[Any]) -> str:
    return ", ".join(f"{attribute}: {show(value)}" for attribute, value in zip(attributes, group, strict=True))


def _of_class(parity: ParityResult, about: Group | Finding) -> str:
    return f" (class {about.class_})" if parity.task == "multiclass" and parity.favourable is None else ""


def _key(about: Group | Finding, group: Sequence[Any]) -> str:
    return repr((about.attributes, group, about.class_))
