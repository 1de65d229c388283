"""What a parity result comes to: one finding to follow, and what could change it.

An inconclusive finding is followed only if its interval excludes equality, or if it compares groups of 30 or more of
one attribute and its own value is beyond the tolerance.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from heapq import merge
from itertools import islice

from pydantic import Field

from evenhand.analyses.parity.cautions import Cautions
from evenhand.analyses.parity.lay_wording import LayFinding, outcome_sentence
from evenhand.analyses.parity.membership_wording import lay_finding
from evenhand.analyses.parity.result import Finding, ParityResult
from evenhand.analyses.parity.sentences import all_alike, metric_names
from evenhand.analyses.parity.severity import base, deciding_findings, evidence, is_beyond, severity
from evenhand.analyses.parity.whereabouts import about_strata, comes_from_mix, where
from evenhand.core.comparison import Comparison, placed
from evenhand.core.result import Record
from evenhand.data.groups import FEWEST_PEOPLE
from evenhand.data.values import name_group
from evenhand.stats.estimate import STEADY_SIZE, Verdict, worst
from evenhand.wording import capitalised, counted, listed

MOST_OTHERS = 5
# Past this multiple of the rows at hand, the rows needed hang on the last digit of the gap.
_MOST_GROWTH = 10


class QuestionAnswer(Record):
    question: str
    text: str


class Conclusion(Record):
    verdict: Verdict
    metrics: list[str] = Field(description="The metrics that decide `verdict`.")
    headline: str
    finding: Finding | None = Field(description="The finding that the report follows; null if none bears following.")
    comparison: Comparison | None = Field(description="That finding's two groups, the worse off first.")
    period: str = Field(default="", description="Set where `finding` is an alarm's, and covers only these dates.")
    direct: bool | None = Field(default=None, description="Whether the user's own model uses the attribute itself.")
    answers: list[QuestionAnswer]
    others: list[Finding] = Field(description="The strongest of the other confirmed disparities.")
    more: int = Field(description="How many confirmed disparities there are beyond those.")
    cautions: list[str] = Field(description="What could change the conclusion.")


class Concluder:
    """Ranks the findings once, and then concludes on any metrics: the run's own, or whichever a tree picks."""

    def __init__(self, result: ParityResult) -> None:
        self._result = result
        found: dict[str, list[Finding]] = defaultdict(list)
        for finding in deciding_findings(result):
            found[finding.metric].append(finding)
        self._ranked = cache(lambda key: sorted(found[key], key=severity))
        self._confirmed = {key: sum(map(_is_disparity, it)) for key, it in found.items()}
        self._suspects = cache(lambda key: list(filter(_is_suspect, self._ranked(key))))
        self._cautions = Cautions(result)

    def conclude(self, metrics: Sequence[str] = (), outcome_name: str | None = None) -> Conclusion:
        result = self._result
        metrics, name = list(metrics or result.metrics), outcome_name or result.outcome_name
        verdict = worst(result.verdicts.get(it, "inconclusive") for it in metrics)
        first = list(islice(merge(*(self._ranked(it) for it in metrics), key=severity), 1 + MOST_OTHERS))
        shown = (
            self._plainest(first[0], metrics) if first and first[0].verdict == verdict and _can_lead(first[0]) else None
        )
        lay = lay_finding(shown, result, name) if shown else None
        followed = (
            lay if lay and (verdict == "disparity" or _is_suspect(lay.finding) or _is_real(lay.finding)) else None
        )
        others = [it for it in first if _is_disparity(it) and _can_lead(it) and it is not shown][:MOST_OTHERS]
        gap = [self._opening(verdict, metrics, lay), *([lay.levels(), lay.gap(), lay.largest_group()] if lay else [])]
        gap += [outcome_sentence(result, name, shown)]
        gap += [
            *([placed(lay.finding, it) for it in (lay.records(), lay.adjusted())] if lay else []),
            *about_strata(result, metrics, shown),
        ]
        texts = {"Is there a gap?": " ".join(filter(None, gap)), "Who is hit?": self._hit(verdict, metrics, lay)}
        texts |= {"Where?": " ".join(said)} if (said := where(result, metrics, shown)) else {}
        return Conclusion(
            verdict=verdict,
            metrics=metrics,
            headline=_headline(verdict, followed, result),
            finding=followed and followed.finding,
            comparison=followed and comparison_of(followed.finding),
            answers=[QuestionAnswer(question=question, text=text) for question, text in texts.items()],
            others=others,
            more=sum(self._confirmed.get(it, 0) for it in metrics) - len(others) - bool(shown and _is_disparity(shown)),
            cautions=self._cautions.on(verdict, metrics, followed),
        )

    def _plainest(self, strongest: Finding, metrics: list[str]) -> Finding:
        """Where the same two groups' rates of selection show the disparity too, a reader grasps that best."""
        pair = _pair(strongest)
        confirmed = (it for key in metrics for it in self._ranked(key)[: self._confirmed.get(key, 0)])
        plain = (it for it in confirmed if it.measure == "selection_rate" and _can_lead(it))
        same = (it for it in plain if _pair(it) == pair)
        return next(same, strongest)

    def _opening(self, verdict: Verdict, metrics: list[str], lay: LayFinding | None) -> str:
        if verdict == "within_tolerance":
            example = " One comparison follows, as an example." * (lay is not None)
            return f"None beyond the tolerance in {metric_names(metrics, 'or')}.{all_alike(self._result)}{example}"
        if lay is not None and verdict == "disparity":
            return "Yes."
        if lay is not None and _is_real(lay.finding):
            return "Yes, but these rows do not settle whether it is beyond the tolerance."
        if lay is not None or all_alike(self._result):
            return f"None is confirmed, but one beyond the tolerance is not ruled out.{all_alike(self._result)}"
        if verdict != "disparity" and self._result.membership:
            return "One cannot be ruled out, since the probabilities say too little about who is in some group."
        few = f"figures that rest on fewer than {FEWEST_PEOPLE} people"
        rest = worst(it.verdict for key in metrics for it in self._ranked(key) if _can_lead(it))
        others = "Every other gap is within tolerance." if rest == "within_tolerance" else "No other gap is confirmed."
        if verdict == "disparity":
            return f"Only in {few}. {others}"
        return f"One cannot be ruled out in {few}, or that are undefined. {others}"

    def _hit(self, verdict: Verdict, metrics: list[str], lay: LayFinding | None) -> str:
        if verdict == "disparity":
            few = f"A figure of fewer than {FEWEST_PEOPLE} people is not shown here."
            return placed(lay.finding, lay.who_is_hit()) + self._also_hit(metrics, lay.finding) if lay else few
        if verdict == "within_tolerance":
            return "No group is beyond the tolerance on these metrics."
        if all_alike(self._result):
            return "Everyone is treated alike in these rows."
        unsettled = [it for key in metrics for it in self._ranked(key) if it.verdict == "inconclusive"]
        single = {(*it.attributes, *it.group): it for it in unsettled if len(it.attributes) == 1}.values()
        if lay and lay.has_victim and 0 < len(single) <= 3:
            whom = listed(name_group(it.attributes, it.group) for it in single)
        elif single:
            whom = f"some groups by {listed(dict.fromkeys(it.attributes[0] for it in single))}"
        else:
            whom = "some combinations of groups" if unsettled else "a very small group"
        text = f"Whether a gap is beyond the tolerance stays open for {whom}."
        nobody = "No group is shown to be worse off."
        if lay is None:
            return f"{nobody} {text}"
        finding = lay.finding
        text = f"{placed(finding, lay.who_is_hit()) if _is_real(finding) else nobody} {text}"
        if not 0 < (finding.rows_to_settle or 0) <= _MOST_GROWTH * (finding.n + finding.reference_n):
            return text
        needed = f"{finding.rows_to_settle:,} {self._result.unit}"
        return f"{text} At the same figures, about {needed} in the two groups above would settle that comparison."

    def _also_hit(self, metrics: list[str], lead: Finding) -> str:
        """Groups that are as far out as a disparity on the lead's measure, but with too few people to confirm it.

        The confirmed ones are then counted first, or the lead would read as the only one.
        """

        def alike(findings: Iterable[Finding]) -> Iterator[Finding]:
            own = lead.measure, lead.class_, _place(lead)
            return (it for it in findings if (it.measure, it.class_, _place(it)) == own and not it.better_off)

        told = {
            (*it.attributes, *it.group) for key in metrics for it in self._ranked(key)[: self._confirmed.get(key, 0)]
        }
        others = (it for it in alike(self._suspects(lead.metric)) if (*it.attributes, *it.group) not in told)
        names = dict.fromkeys(name_group(it.attributes, it.group) for it in others)
        if not names or not LayFinding(lead, self._result).has_victim:
            return ""
        also = "is also beyond the tolerance as measured, but is not confirmed"
        confirmed = {(*it.attributes, *it.group) for it in alike(filter(_is_disparity, self._ranked(lead.metric)))}
        more = len(confirmed - {(*lead.attributes, *lead.group)})
        opening = f"a disparity is confirmed for {counted(more, 'other group')}. The" if more else "the"
        return f" On the same measure, {opening} gap for {listed(names, most=3)} {also}."


def _place(finding: Finding) -> tuple[object, ...]:
    return finding.by, finding.segment, finding.stage


def _pair(finding: Finding) -> tuple[object, ...]:
    return finding.attributes, finding.group, finding.reference, finding.class_, finding.better_off, _place(finding)


def _is_disparity(finding: Finding) -> bool:
    return finding.verdict == "disparity"


def _can_lead(finding: Finding) -> bool:
    known = None not in (finding.group_value, finding.reference_value, finding.low)
    return known and base(finding) >= FEWEST_PEOPLE and (finding.value is not None or _is_disparity(finding))


def _is_suspect(finding: Finding) -> bool:
    """An open question: two sizeable groups of one attribute, whose gap as measured is beyond the tolerance."""
    beyond = finding.verdict == "inconclusive" and is_beyond(finding)
    return beyond and len(finding.attributes) == 1 and base(finding) >= STEADY_SIZE


def _is_real(finding: Finding) -> bool:
    """Chance does not explain the gap, and only its side of the tolerance is open."""
    return finding.verdict == "inconclusive" and evidence(finding) > 0


def _headline(verdict: Verdict, followed: LayFinding | None, result: ParityResult) -> str:
    if followed and verdict == "disparity" and comes_from_mix(result, followed.finding):
        text = followed.headline()
        return f"Over all rows, {text[0].lower()}{text[1:]} With {listed(result.by)} held fixed, that gap is gone."
    if followed and verdict == "disparity":
        return followed.headline()
    if followed and _is_real(followed.finding):
        return f"{followed.headline()} Whether that is beyond the tolerance is not settled."
    between = " between {} and {}".format(*followed.names) if followed else ""
    text = {
        "disparity": f"a gap is confirmed only for fewer than {FEWEST_PEOPLE} people",
        "inconclusive": f"these rows neither show nor rule out a gap beyond the tolerance{between}",
        "within_tolerance": "on the metrics that decide this audit, no gap that was tested is beyond the tolerance",
    }[verdict]
    given = (followed.result if followed else result).given
    text = capitalised(f"with {listed(given)} held fixed, " * bool(given) + text + ".")
    return placed(followed.finding, text) if followed else text


def comparison_of(finding: Finding) -> Comparison:
    group, reference = finding.sides
    about = finding.model_dump(include={"attributes", "metric", "measure", "by", "segment", "stage"})
    return Comparison.model_validate(about | {"group": group, "reference": reference})
